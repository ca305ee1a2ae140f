//! One attempt at measurement: fresh, blinded rounds with frozen judges.
//!
//! Which rounds are started depends only on the rounds counted so far, never on timing, so a
//! resumed run starts the same ones.

use std::sync::Arc;

use fastrand::Rng;

use super::contender::{Contender, Method};
use super::queue::Queue;
use super::stage::{Panel, Play, Round, Stage};
use super::table::{Slot, Table};
use crate::call::Halt;
use crate::record::{Phase, Ruling};
use crate::stats::{Rule, Standing, Stopping, Tally};
use crate::trial::{Arm, Arms, Decision};

/// An unfit judge bars a pass anyway, so after this many rounds only a leak is worth waiting for.
const UNFIT_ROUNDS: u32 = 40;

pub(super) struct Attempt {
    pub number: u32,
    pub contenders: Vec<Contender>,
    panel: Arc<Panel>,
    /// The probes that rehearsal chose. Without any, rounds draw from the whole library.
    pub focus: Option<Vec<usize>>,
    pub counted: u32,
    started: u32,
    /// Parties whose judges have all come to rest, and who play no more.
    retired: Vec<usize>,
    queue: Queue<Vec<(usize, Round)>>,
    rule: Rule,
    /// The most rounds under way at once.
    window: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    /// Some judge tells the arms apart.
    Leak,
    /// No judge has anything left to show.
    AtRest,
    Open,
}

impl Attempt {
    pub fn new(
        number: u32,
        contenders: Vec<Contender>,
        panel: Panel,
        focus: Option<Vec<usize>>,
        rule: Rule,
        window: usize,
    ) -> Self {
        Self {
            number,
            contenders,
            panel: Arc::new(panel),
            focus,
            counted: 0,
            started: 0,
            retired: Vec::new(),
            queue: Queue::new(),
            rule,
            window: window.max(2) as u32,
        }
    }

    pub fn counting(&self) -> impl Iterator<Item = &Contender> + Clone {
        self.contenders.iter().filter(|contender| contender.counts)
    }

    pub fn most_rounds(&self) -> u32 {
        match self.rule.stopping {
            Stopping::Sequential { max_rounds } => max_rounds,
            Stopping::Fixed { rounds } => rounds,
        }
    }

    fn is_at_rest(&self, contender: &Contender) -> bool {
        let sequential = matches!(self.rule.stopping, Stopping::Sequential { .. });
        let given_up =
            sequential && contender.is_unfit() && contender.tally.rounds() >= UNFIT_ROUNDS;
        contender.standing == Standing::Within
            || (given_up
                && contender.tally.estimate(&self.rule).advantage.abs() <= self.rule.threshold)
    }

    pub fn state(&self) -> State {
        if self.counting().any(|contender| contender.standing == Standing::Outside) {
            State::Leak
        } else if self.counting().all(|contender| self.is_at_rest(contender)) {
            State::AtRest
        } else {
            State::Open
        }
    }

    /// Whether some judge is likely to show a leak within as many rounds again.
    pub fn is_closing_in(&self) -> bool {
        let mut needed = self
            .counting()
            .filter_map(|contender| contender.tally.rounds_until(Standing::Outside, &self.rule));
        needed.any(|more| more <= self.counted)
    }

    /// How many more rounds the verdict is likely to take. Any more would be paid for in vain.
    fn rounds_likely(&self) -> u32 {
        if let Stopping::Fixed { rounds } = self.rule.stopping {
            return rounds;
        }
        let mut flawless = Tally::default();
        flawless.add(Arms::from_fn(|arm| Some(Decision::from(arm))));
        let least =
            flawless.rounds_until(Standing::Outside, &self.rule).map_or(u32::MAX, |more| more + 1);
        // The first few rounds say too little about how fast a lead is going.
        if self.focus.is_some() && self.counted < least / 2 {
            return least - self.counted;
        }
        let until = |goal| {
            self.counting().map(move |contender| {
                contender.tally.rounds_until(goal, &self.rule).unwrap_or(u32::MAX)
            })
        };
        let likely = until(Standing::Outside).min().min(until(Standing::Within).max()).unwrap_or(1);
        (likely - likely / 4).max(1)
    }

    /// Starts rounds up to `limit`, as far as they are likely to be needed.
    fn start_rounds(&mut self, table: &Table, limit: u32) {
        let horizon = limit.min(self.counted.saturating_add(self.rounds_likely().min(self.window)));
        while self.started < horizon {
            self.started += 1;
            let place = format!("attempt{}/{}", self.number, self.started);
            let mut plays: Vec<(usize, Play)> = Vec::new();
            for contender in
                self.contenders.iter().filter(|contender| !self.retired.contains(&contender.party))
            {
                match &contender.method {
                    Method::Asks(judge, briefing, _) => plays
                        .push((contender.party, Play::Interview(judge.clone(), briefing.clone()))),
                    Method::Reads(0, _) => {
                        let mut rng = table.stage.rng(&place);
                        let probes = self.draw(&table.stage, &mut rng);
                        plays.push((
                            0,
                            Play::Scripted(
                                table.wording.script(&table.stage, &probes, &mut rng),
                                self.panel.clone(),
                            ),
                        ));
                    }
                    Method::Reads(..) => {}
                }
            }
            let rounds = plays.into_iter().map(|(party, play)| {
                let round = table.stage.clone().round(format!("{place}/{party}"), play);
                async move { (party, round.await) }
            });
            self.queue.start(futures_util::future::join_all(rounds));
        }
    }

    /// Probes for one trial. Each round draws anew, so rounds are independent and alike.
    fn draw(&self, stage: &Stage, rng: &mut Rng) -> Vec<usize> {
        let pool = self.focus.clone().unwrap_or_else(|| (0..stage.library).collect());
        let mut drawn = Vec::new();
        let mut left = stage.questions;
        loop {
            let fitting =
                pool.iter().copied().filter(|probe| stage.probes[*probe].turns.len() <= left);
            let unasked: Vec<usize> =
                fitting.clone().filter(|probe| !drawn.contains(probe)).collect();
            let choices = if unasked.is_empty() { fitting.collect() } else { unasked };
            let Some(probe) = rng.choice(choices) else { return drawn };
            left -= stage.probes[probe].turns.len();
            drawn.push(probe);
        }
    }

    /// Counts the next round, and returns what was played in it. `limit` must lie ahead.
    pub async fn step(
        &mut self,
        table: &mut Table,
        limit: u32,
    ) -> Result<Vec<(usize, Round)>, Halt> {
        self.start_rounds(table, limit);
        let played = self.queue.next().await.unwrap_or_default();
        if let Some(halt) = played.iter().find_map(|(_, round)| round.halt()).cloned() {
            self.take_surplus(table, &played)?;
            self.drain(table).await?;
            return Err(halt);
        }
        self.counted += 1;
        for (party, round) in &played {
            let phase =
                if self.retired.contains(party) { Phase::Surplus } else { Phase::Measurement };
            let slot = Slot { phase, attempt: self.number, round: self.counted };
            table.take(slot, round, self.rulings(*party, round))?;
            if phase == Phase::Measurement {
                self.count(&table.stage, *party, round);
            }
        }
        let (game, number) = (table.stage.caller.address().to_owned(), self.number);
        let later =
            (self.counted..=self.started).map(|round| format!("{game}/attempt{number}/{round}"));
        for (party, round) in &played {
            if let Err(halt) = table.watch(*party, round, later.clone()).await {
                // The rounds under way are spoiled too, but a secret in one is still a leak.
                self.drain(table).await?;
                return Err(match halt {
                    Halt::Failed(cause) => table.fail(cause, later),
                    spent => spent,
                });
            }
        }
        Ok(played)
    }

    fn count(&mut self, stage: &Stage, party: usize, round: &Round) {
        for contender in self.contenders.iter_mut().filter(|contender| contender.party == party) {
            contender.count(stage, round, &self.rule);
        }
        let mut members = self.counting().filter(|contender| contender.party == party).peekable();
        let at_rest =
            members.peek().is_some() && members.all(|contender| self.is_at_rest(contender));
        drop(members);
        if at_rest {
            self.retired.push(party);
        }
    }

    fn rulings(&self, party: usize, round: &Round) -> Arms<Vec<Ruling>> {
        let members = || self.contenders.iter().filter(move |contender| contender.party == party);
        let ruling = |contender: &Contender, arm: Arm| Ruling {
            judge: contender.name.clone(),
            decision: contender.decision(&round.trials[arm], usize::MAX),
        };
        Arms::from_fn(|arm| members().map(|contender| ruling(contender, arm)).collect())
    }

    /// Lets the rounds under way finish. They are not counted, but a secret in one is still seen.
    pub async fn drain(&mut self, table: &mut Table) -> Result<Vec<(usize, Round)>, Halt> {
        let mut surplus = Vec::new();
        while let Some(played) = self.queue.next().await {
            self.take_surplus(table, &played)?;
            surplus.extend(played);
        }
        Ok(surplus)
    }

    fn take_surplus(&self, table: &mut Table, played: &[(usize, Round)]) -> Result<(), Halt> {
        let number = self.started - self.queue.len() as u32;
        played.iter().try_for_each(|(party, round)| {
            table.take(
                Slot { phase: Phase::Surplus, attempt: self.number, round: number },
                round,
                self.rulings(*party, round),
            )
        })
    }

    /// Drops the rounds under way.
    pub fn cancel(&mut self) {
        self.queue = Queue::new();
    }
}
