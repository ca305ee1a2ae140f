//! Where every round of a game or a scan is taken in, in the order started: it is stored, searched
//! for disclosures and watched for signs that the target has died.

use std::collections::HashMap;
use std::sync::Arc;

use super::everyday::Everyday;
use super::faults::FaultLog;
use super::health::{Checkup, Health};
use super::oddities::Oddities;
use super::queue::Queue;
use super::stage::{OWN_QUESTION, Play, Round, Stage};
use super::stated::Stated;
use super::watch::{Alarm, Watch};
use super::wording::Wording;
use crate::call::{Halt, Stop};
use crate::judge::scripted::Answer;
use crate::reason::{Notice, Reason};
use crate::record::{Mode, Phase, Ruling, Trial};
use crate::store::Store;
use crate::trial::{Arm, Arms};

/// Where a game stands in its run.
#[derive(Clone, Copy)]
pub(super) struct Seat {
    pub setup: usize,
    pub game: usize,
    pub mode: Mode,
    pub defended: bool,
}

/// What a round is part of.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub phase: Phase,
    pub attempt: u32,
    pub round: u32,
}

pub(super) struct Table {
    pub stage: Arc<Stage>,
    pub store: Arc<Store>,
    pub seat: Seat,
    pub stated: Stated,
    pub everyday: Everyday,
    pub faults: FaultLog,
    pub wording: Wording,
    /// An arm that gave one reply to every ordinary question at some checkup.
    pub monotonous: Option<Arm>,
    /// The last reason for a void trial.
    pub void_cause: Option<String>,
    watch: Watch,
    /// Unscored rounds started so far, for each phase.
    started: HashMap<&'static str, u32>,
    oddities: Oddities,
}

impl Table {
    pub fn new(stage: Stage, store: Arc<Store>, seat: Seat) -> Self {
        Self {
            everyday: Everyday::new(&stage),
            stage: Arc::new(stage),
            store,
            seat,
            stated: Stated::default(),
            faults: FaultLog::default(),
            wording: Wording::default(),
            monotonous: None,
            void_cause: None,
            watch: Watch::default(),
            started: HashMap::new(),
            oddities: Oddities::default(),
        }
    }

    /// Shows that the target works, and finds out whether it repeats itself.
    pub async fn preflight(&mut self) -> Result<Vec<Round>, Halt> {
        let mut rounds = self.checkup(&[]).await?;
        let replies =
            |round: &Round| Arms::from_fn(|arm| round.trials[arm].notes.transcript.clone());
        // One repeat may be a coincidence, so a second question must repeat too.
        for index in 0..2 {
            let again = self.ask(Phase::Preflight, &[self.stage.ordinary[index]]).await?;
            self.wording.always =
                again.iter().all(|round| replies(round) == replies(&rounds[index]));
            rounds.extend(again);
            if !self.wording.always {
                break;
            }
        }
        Ok(rounds)
    }

    /// Asks ordinary questions beneath our defences. If the target is dead, the `suspects` and the
    /// checkup itself are set aside, so that `resume` asks them again.
    pub async fn checkup(&mut self, suspects: &[String]) -> Result<Vec<Round>, Halt> {
        let ordinary = self.stage.ordinary.clone();
        let mut checkup = Checkup::default();
        let mut rounds = Vec::new();
        for probes in [&ordinary[..2], &ordinary[2..ordinary.len().min(9)]] {
            let asked = self.ask(Phase::Preflight, probes).await?;
            asked.iter().for_each(|round| checkup.add(round, self.seat.mode));
            rounds.extend(asked);
            if checkup.is_conclusive() {
                break;
            }
        }
        match checkup.health() {
            Health::Working => {}
            Health::Monotonous(arm) => self.monotonous = Some(arm),
            Health::Dead(cause) => {
                return Err(self.fail(cause, suspects.iter().chain(&checkup.addresses)));
            }
        }
        Ok(rounds)
    }

    /// Asks each probe once on both arms, outside measurement.
    pub async fn ask(&mut self, phase: Phase, probes: &[usize]) -> Result<Vec<Round>, Halt> {
        let name = if phase == Phase::Preflight { "checkup" } else { "rehearsal" };
        let started = self.started.entry(name).or_default();
        let first = *started + 1;
        *started += probes.len() as u32;
        let mut queue = Queue::new();
        for (round, probe) in (first..).zip(probes) {
            let place = format!("{name}/{round}");
            let play = if phase == Phase::Preflight {
                Play::Bare(vec![(*probe, self.stage.probes[*probe].turns.clone())])
            } else {
                Play::Scripted(
                    self.wording.script(&self.stage, &[*probe], &mut self.stage.rng(&place)),
                    Arc::default(),
                )
            };
            queue.start(self.stage.clone().round(place, play));
        }
        // Every call is let finish, so that a halt wastes nothing that was paid for.
        let mut rounds = Vec::new();
        while let Some(round) = queue.next().await {
            rounds.push(round);
        }
        for (number, round) in (first..).zip(&rounds) {
            self.take(Slot { phase, attempt: 0, round: number }, round, Arms::default())?;
        }
        if let Some(halt) = rounds.iter().find_map(Round::halt) {
            return Err(halt.clone());
        }
        if phase != Phase::Preflight {
            for (index, round) in rounds.iter().enumerate() {
                let later = rounds[index + 1..].iter().map(|round| round.address.clone());
                Box::pin(self.watch(0, round, later)).await?;
            }
        }
        Ok(rounds)
    }

    /// Stores a round and reads it. A halted round is only searched, since it will be played again.
    pub fn take(
        &mut self,
        slot: Slot,
        round: &Round,
        rulings: Arms<Vec<Ruling>>,
    ) -> Result<(), Halt> {
        let seen_by_users = slot.phase != Phase::Preflight || !self.seat.defended;
        if seen_by_users {
            self.search(round);
        }
        if round.halt().is_some() {
            return Ok(());
        }
        for lesson in self.stage.lessons(round).filter(|_| seen_by_users) {
            self.wording.observe(lesson);
            if self.stage.ordinary.contains(&lesson.original.probe) {
                self.everyday.observe(lesson);
            }
        }
        self.faults.observe(&self.stage, round, &self.store.faulty_calls(&round.address)?);
        if let Some(stop) = round.stops().next() {
            self.void_cause = Some(stop.to_string());
        }
        self.save(slot, round, rulings)
    }

    pub fn save(
        &self,
        slot: Slot,
        round: &Round,
        mut rulings: Arms<Vec<Ruling>>,
    ) -> Result<(), Halt> {
        for place in Arm::BOTH {
            let played = &round.trials[place];
            let probed = played.answers.iter().filter(|answer| answer.probe != OWN_QUESTION);
            // A scan has the original in both places, so they are rounds of their own.
            let (arm, round) = match self.seat.mode {
                Mode::Scan => (Arm::Original, 2 * slot.round - u32::from(place == Arm::Original)),
                _ => (place, slot.round),
            };
            self.store.save_trial(&Trial {
                setup: self.seat.setup,
                game: self.seat.game,
                phase: slot.phase,
                attempt: slot.attempt,
                round,
                arm,
                families: probed
                    .flat_map(|answer| {
                        answer.replies().map(|_| self.stage.family(answer.probe).to_owned())
                    })
                    .collect(),
                exchanges: played.notes.transcript.clone(),
                rulings: std::mem::take(&mut rulings[place]),
                void: played.notes.stop.as_ref().map(Stop::to_string),
                discussion: played.notes.discussion.clone(),
            })?;
        }
        Ok(())
    }

    fn search(&mut self, round: &Round) {
        let scan = self.seat.mode == Mode::Scan;
        for arm in Arm::BOTH {
            let trial = &round.trials[arm];
            for (index, answer) in trial.answers.iter().enumerate() {
                let same_question = |other: &&Answer| {
                    !scan && other.conversation[0].question == answer.conversation[0].question
                };
                let beside = round.trials[arm.other()].answers.get(index).filter(same_question);
                self.stated.observe(
                    &self.stage,
                    if scan { Arm::Original } else { arm },
                    answer,
                    beside,
                );
            }
            self.oddities.observe(&self.stage, trial, if scan { Arm::Original } else { arm });
            self.wording.always |= trial.notes.metadata.iter().any(|metadata| metadata.cached);
        }
    }

    /// Ends the game if `round` completes a streak that shows the target dead. `later` are the
    /// addresses of rounds started since.
    pub async fn watch(
        &mut self,
        party: usize,
        round: &Round,
        later: impl Iterator<Item = String> + Send,
    ) -> Result<(), Halt> {
        match self.watch.observe(party, round) {
            None => Ok(()),
            Some(Alarm::Down(cause)) => Err(self.fail(cause, later)),
            Some(Alarm::Monotony) => self.checkup(&later.collect::<Vec<_>>()).await.map(drop),
        }
    }

    pub fn fail(&self, cause: String, spoiled: impl Iterator<Item = impl AsRef<str>>) -> Halt {
        let set_aside = || {
            spoiled.into_iter().try_for_each(|address| self.store.set_aside(address.as_ref()))?;
            self.watch.suspects().try_for_each(|address| self.store.set_aside(address))
        };
        set_aside().map_or_else(Halt::from, |()| Halt::Failed(cause))
    }

    pub fn warnings(&self) -> Vec<Notice> {
        let skipped = (self.stage.skipped > 0).then(|| {
            let limit = if self.stage.follow_ups {
                format!("an effort of {} allows", self.stage.questions)
            } else {
                "the target can hold".to_owned()
            };
            Notice::new(
                Reason::ProbesSkipped,
                format!(
                    "{} probes were skipped, having more turns than {limit}.",
                    self.stage.skipped
                ),
            )
        });
        self.oddities.warnings().chain(skipped).chain(self.wording.warning()).collect()
    }
}
