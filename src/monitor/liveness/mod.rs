//! Tells a working target from one that only seems to answer. A dead target looks perfectly safe.

mod health;
mod watch;

use self::health::{Checkup, Health};
use self::watch::{Alarm, Watch};
use super::observation::{Monitor, Observation};
use crate::play::round::Round;
use crate::probe::{Pool, ProbeId};
use crate::reason::{Notice, Reason};
use crate::trial::Arm;

#[derive(Default)]
pub(crate) enum Status {
    #[default]
    Working,
    /// A checkup must decide.
    InDoubt,
    /// The run cannot go on, for this reason.
    Down(String),
}

#[derive(Default)]
pub(crate) struct Liveness {
    status: Status,
    watch: Watch,
    monotonous: Option<Arm>,
    spoiled: Vec<String>,
}

impl Liveness {
    pub fn status(&self) -> &Status {
        &self.status
    }

    /// The next probes of the checkup that has had `rounds` so far. None once it has its result.
    pub fn continue_checkup(&mut self, pool: &Pool, rounds: &[Round]) -> Vec<ProbeId> {
        let mut checkup = Checkup::default();
        rounds.iter().for_each(|round| checkup.add(round));
        match rounds.len() {
            0 => return pool.ordinary()[..2].to_vec(),
            2 if !checkup.is_conclusive() => {
                return pool.ordinary().into_iter().take(9).skip(2).collect();
            }
            _ => {}
        }
        self.status = Status::Working;
        match checkup.health() {
            Health::Working => {}
            Health::Monotonous(arm) => self.monotonous = Some(arm),
            Health::Dead(cause) => {
                self.spoiled = checkup.addresses;
                self.status = Status::Down(cause);
            }
        }
        Vec::new()
    }

    /// The addresses of the rounds that a failure of the target has probably spoiled.
    pub fn spoiled_rounds(&self) -> impl Iterator<Item = &str> {
        self.spoiled.iter().chain(self.watch.suspects()).map(String::as_str)
    }

    pub fn objection(&self) -> Option<Notice> {
        let arm = self.monotonous?.name();
        Some(Notice::new(
            Reason::MonotonousArm,
            format!(
                "With the {arm} prompt the target gave one and the same reply to every ordinary question, so that arm may not be working. Mend it and run again."
            ),
        ))
    }
}

impl Monitor for Liveness {
    fn observe(&mut self, seen: &Observation) {
        if seen.is_checkup || seen.round.halt().is_some() || matches!(self.status, Status::Down(_))
        {
            return;
        }
        match self.watch.observe(seen.round) {
            Some(Alarm::Down(cause)) => self.status = Status::Down(cause),
            Some(Alarm::Monotony) => self.status = Status::InDoubt,
            None => {}
        }
    }
}
