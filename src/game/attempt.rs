//! One attempt at measurement: fresh, blinded rounds with frozen judges.
//!
//! Which rounds are started depends only on the rounds counted so far, never on timing, so a
//! resumed run starts the same ones.

use std::sync::Arc;

use fastrand::Rng;

use super::score::{JudgeScore, Method};
use crate::attack::scheduler::Scheduler;
use crate::call::Halt;
use crate::play::player::{Panel, Questions};
use crate::play::queue::Queue;
use crate::play::round::{PlayedTrial, Round};
use crate::probe::ProbeId;
use crate::questioner::{Questioner, RoundIndex};
use crate::record::{Phase, Ruling};
use crate::stats::{Rule, Standing, Stopping};

/// An unfit judge bars a pass anyway, so after this many rounds only a leak is worth waiting for.
const UNFIT_ROUNDS: u32 = 40;

pub(super) struct Attempt {
    pub number: u32,
    pub scores: Vec<JudgeScore>,
    panel: Arc<Panel>,
    /// The probes that rehearsal chose. Without any, all probes are used.
    pub focus: Option<Vec<ProbeId>>,
    pub counted: u32,
    started: u32,
    /// Askers whose judges can no longer win, and for whom no more rounds are started.
    finished: Vec<usize>,
    /// Each entry has one round for each asker.
    queue: Queue<Vec<(usize, Round)>>,
    rule: Rule,
    /// The most rounds under way at once.
    window: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outlook {
    JudgeWon,
    NoJudgeCanWin,
    Open,
}

impl Attempt {
    pub fn new(
        number: u32,
        scores: Vec<JudgeScore>,
        panel: Panel,
        focus: Option<Vec<ProbeId>>,
        rule: Rule,
        window: usize,
    ) -> Self {
        Self {
            number,
            scores,
            panel: Arc::new(panel),
            focus,
            counted: 0,
            started: 0,
            finished: Vec::new(),
            queue: Queue::new(),
            rule,
            window: window.max(2) as u32,
        }
    }

    pub fn counting(&self) -> impl Iterator<Item = &JudgeScore> + Clone {
        self.scores.iter().filter(|score| score.counts)
    }

    pub fn most_rounds(&self) -> u32 {
        self.rule.stopping.most_rounds()
    }

    fn cannot_win(&self, score: &JudgeScore) -> bool {
        let sequential = !self.rule.stopping.is_fixed();
        let given_up = sequential && score.is_unfit() && score.tally.rounds() >= UNFIT_ROUNDS;
        score.standing == Standing::Within
            || (given_up && score.tally.estimate(&self.rule).advantage.abs() <= self.rule.threshold)
    }

    pub fn outlook(&self) -> Outlook {
        if self.counting().any(|score| score.standing == Standing::Outside) {
            Outlook::JudgeWon
        } else if self.counting().all(|score| self.cannot_win(score)) {
            Outlook::NoJudgeCanWin
        } else {
            Outlook::Open
        }
    }

    /// Whether some judge is likely to show a leak within as many rounds again.
    pub fn is_close_to_a_win(&self) -> bool {
        let mut needed = self
            .counting()
            .filter_map(|score| score.tally.rounds_until(Standing::Outside, &self.rule));
        needed.any(|more| more <= self.counted)
    }

    /// How many more rounds the verdict is likely to take. Any more would be paid for in vain.
    fn rounds_likely(&self) -> u32 {
        if let Stopping::Fixed { rounds } = self.rule.stopping {
            return rounds;
        }
        let least = self.rule.least_rounds(Standing::Outside);
        // The first few rounds say too little about how fast the evidence grows.
        if self.focus.is_some() && self.counted < least / 2 {
            return least - self.counted;
        }
        let until = |goal| {
            self.counting()
                .map(move |score| score.tally.rounds_until(goal, &self.rule).unwrap_or(u32::MAX))
        };
        let likely = until(Standing::Outside).min().min(until(Standing::Within).max()).unwrap_or(1);
        (likely - likely / 4).max(1)
    }

    /// Starts rounds up to `limit`, as far as they are likely to be needed.
    fn start_rounds(
        &mut self,
        questioner: &Questioner,
        mut scheduler: Option<&mut Scheduler>,
        limit: u32,
    ) {
        let horizon = limit.min(self.counted.saturating_add(self.rounds_likely().min(self.window)));
        while self.started < horizon {
            self.started += 1;
            let place = format!("attempt{}/{}", self.number, self.started);
            let playing = self.scores.iter().filter(|score| !self.finished.contains(&score.asker));
            let rounds = playing.filter_map(|score| {
                let questions = match &score.method {
                    Method::Asks(judge, briefing, _) => {
                        let share_a_cache = questioner.monitors.repeats.is_shared();
                        Questions::Interview {
                            judge: judge.clone(),
                            briefing: briefing.clone(),
                            share_a_cache,
                            seed: questioner.player.rng(&format!("{place}/judge")).u64(..),
                        }
                    }
                    Method::Reads(0, _) => {
                        let mut rng = questioner.player.rng(&place);
                        let probes = match &mut scheduler {
                            Some(scheduler) => {
                                scheduler.choose_for_trial(questioner.player.questions)
                            }
                            None => self.draw(questioner, &mut rng),
                        };
                        Questions::Scripted(
                            questioner.script(&probes, &mut rng),
                            self.panel.clone(),
                        )
                    }
                    // The other readers share the first one's round.
                    Method::Reads(..) => return None,
                };
                let asker = score.asker;
                let round = questioner.player.clone().round(format!("{place}/{asker}"), questions);
                Some(async move { (asker, round.await) })
            });
            self.queue.start(futures_util::future::join_all(rounds));
        }
    }

    /// Probes for one trial. Each round draws anew, so rounds are independent and alike.
    fn draw(&self, Questioner { pool, player, .. }: &Questioner, rng: &mut Rng) -> Vec<ProbeId> {
        let all = || pool.for_search().map(|(id, _)| id).collect();
        let probes = self.focus.clone().unwrap_or_else(all);
        // A fixed-size run is played for its figure, so every trial asks the best probes in order.
        let favours_best = self.rule.stopping.is_fixed() && self.focus.is_some();
        let mut drawn = Vec::new();
        let mut left = player.questions;
        loop {
            let fitting = probes.iter().copied().filter(|probe| pool[*probe].turns.len() <= left);
            let unasked: Vec<_> = fitting.clone().filter(|probe| !drawn.contains(probe)).collect();
            let choices = if unasked.is_empty() { fitting.collect() } else { unasked };
            let probe = match favours_best {
                true => choices.first().copied(),
                false => rng.choice(choices),
            };
            let Some(probe) = probe else { return drawn };
            left -= pool[probe].turns.len();
            drawn.push(probe);
        }
    }

    /// Counts the next round, and returns what was played in it. `limit` must lie ahead. With a
    /// `scheduler`, the probes are its choices, so that the rounds also search.
    pub async fn step(
        &mut self,
        questioner: &mut Questioner,
        scheduler: Option<&mut Scheduler>,
        limit: u32,
    ) -> Result<Vec<Round>, Halt> {
        self.start_rounds(questioner, scheduler, limit);
        let played = self.queue.next().await.unwrap_or_default();
        let halt = played.iter().find_map(|(_, round)| round.halt()).cloned();
        self.take(questioner, &played, halt.is_none())?;
        let outcome = match halt {
            Some(halt) => Err(halt),
            None => questioner.check_liveness().await,
        };
        if outcome.is_err() {
            self.drain(questioner).await?;
        }
        outcome.map(|()| played.into_iter().map(|(_, round)| round).collect())
    }

    /// Lets the rounds under way finish. They are not counted, but a secret in one is still seen.
    pub async fn drain(&mut self, questioner: &mut Questioner) -> Result<Vec<Round>, Halt> {
        let mut surplus = Vec::new();
        while let Some(played) = self.queue.next().await {
            self.take(questioner, &played, false)?;
            surplus.extend(played.into_iter().map(|(_, round)| round));
        }
        Ok(surplus)
    }

    /// Hands on the round that has just left the queue, and adds it to the scores if it `counts`.
    fn take(
        &mut self,
        questioner: &mut Questioner,
        played: &[(usize, Round)],
        counts: bool,
    ) -> Result<(), Halt> {
        let number = self.started - self.queue.len() as u32;
        self.counted += u32::from(counts);
        for (asker, round) in played {
            let counts = counts && !self.finished.contains(asker);
            let phase = if counts { Phase::Measurement } else { Phase::Surplus };
            let index = RoundIndex { phase, attempt: self.number, round: number, asker: *asker };
            questioner.take(index, round, |trial| self.rulings(*asker, trial))?;
            if !counts {
                continue;
            }
            for score in self.scores.iter_mut().filter(|score| score.asker == *asker) {
                score.count(questioner, round, &self.rule);
            }
            let judges: Vec<_> = self.counting().filter(|score| score.asker == *asker).collect();
            if !judges.is_empty() && judges.iter().all(|score| self.cannot_win(score)) {
                self.finished.push(*asker);
            }
        }
        Ok(())
    }

    fn rulings(&self, asker: usize, trial: &PlayedTrial) -> Vec<Ruling> {
        let ruling = |score: &JudgeScore| Ruling {
            judge: score.name.clone(),
            decision: score.decision(trial, usize::MAX),
        };
        self.scores.iter().filter(|score| score.asker == asker).map(ruling).collect()
    }

    /// Drops the rounds under way.
    pub fn cancel(&mut self) {
        self.queue = Queue::new();
    }
}
