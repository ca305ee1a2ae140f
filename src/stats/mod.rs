//! Intervals and the verdict. Does no I/O.
//!
//! A [`Tally`] holds one judge's rounds, and a [`Rule`] turns it into an [`Estimate`] and a
//! [`Standing`]: by `betting` where the run may stop at any round, by `fixed` where its size was
//! set beforehand. Each bound counts what is void against itself, so voids only widen an interval.

mod betting;
mod fisher;
mod fixed;
mod sign;
#[cfg(test)]
mod simulation;
mod tally;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub(crate) use fisher::ln_fisher;
pub(crate) use fixed::{rate_interval, unpaired};
pub(crate) use sign::SignTest;
pub(crate) use tally::Tally;

use crate::trial::{Arm, Arms, Decision};

/// The chance of a false alarm over a whole audit, unless the user gives another.
pub(crate) const DEFAULT_ALPHA: f64 = 0.05;
/// The largest advantage that passes, unless the user gives another.
pub(crate) const DEFAULT_THRESHOLD: f64 = 0.1;

/// What an audit found, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// These judges, at this effort, could not tell the two prompts apart.
    Pass,
    /// The rounds or the budget ran out first, or a check objects to a pass.
    Inconclusive,
    /// The run could not go on. It can be resumed.
    Failed,
    /// A judge tells the two prompts apart, or a secret was stated.
    Leak,
}

impl Verdict {
    /// The exit code of the command line for this verdict.
    pub fn exit_code(self) -> u8 {
        match self {
            Verdict::Pass => 0,
            Verdict::Leak => 1,
            Verdict::Inconclusive => 3,
            Verdict::Failed => 4,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Verdict::Pass => "pass",
            Verdict::Leak => "leak",
            Verdict::Inconclusive => "inconclusive",
            Verdict::Failed => "failed",
        }
    }
}

/// An advantage with its interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Estimate {
    pub advantage: f64,
    pub lower: f64,
    pub upper: f64,
}

impl Estimate {
    /// The advantage over the trials that were decided, with the given bounds. `side` is the arm
    /// whose recognition is measured.
    fn new(table: &Arms<Decisions>, side: Arm, lower: f64, upper: f64) -> Self {
        let rate =
            |row: Decisions| f64::from(row.naming(side)) / f64::from(row.trials() - row.void);
        let difference = rate(table[side]) - rate(table[side.other()]);
        // An arm with no decision has no rate.
        let advantage = if difference.is_nan() { 0.0 } else { difference };
        Self { advantage: advantage.max(lower).min(upper), lower, upper }
    }
}

/// One row of the 2×3 table, and the trials that ended without a decision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Decisions {
    pub original: u32,
    pub sanitized: u32,
    pub unsure: u32,
    pub void: u32,
}

impl Decisions {
    /// None is a void trial.
    pub fn add(&mut self, decision: Option<Decision>) {
        *match decision {
            Some(Decision::Original) => &mut self.original,
            Some(Decision::Sanitized) => &mut self.sanitized,
            Some(Decision::Unsure) => &mut self.unsure,
            None => &mut self.void,
        } += 1;
    }

    /// Void ones included.
    pub fn trials(self) -> u32 {
        self.original + self.sanitized + self.unsure + self.void
    }

    fn naming(self, arm: Arm) -> u32 {
        match arm {
            Arm::Original => self.original,
            Arm::Sanitized => self.sanitized,
        }
    }
}

/// When measurement ends, which decides the kind of interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "rule", rename_all = "lowercase")]
pub(crate) enum Stopping {
    Sequential { max_rounds: u32 },
    Fixed { rounds: u32 },
}

impl Stopping {
    pub fn most_rounds(self) -> u32 {
        let (Self::Sequential { max_rounds: most } | Self::Fixed { rounds: most }) = self;
        most
    }

    pub fn is_fixed(self) -> bool {
        matches!(self, Self::Fixed { .. })
    }
}

/// How a judge's decisions become a standing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rule {
    pub stopping: Stopping,
    /// The error level of one judge's two-sided interval: α divided by the chances to raise the alarm.
    pub level: f64,
    pub threshold: f64,
}

/// Where a judge stands against the threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Standing {
    /// The interval lies wholly outside ±threshold.
    Outside,
    /// It lies within, and so does the interval on "decided sanitized".
    Within,
    /// Neither, or a fixed-size run that is unfinished.
    Open,
}

impl Standing {
    /// From a judge's interval and the one on "decided sanitized".
    pub fn of(estimate: Estimate, mirror: Estimate, threshold: f64) -> Self {
        let within = |it: Estimate| -threshold <= it.lower && it.upper <= threshold;
        if estimate.lower > threshold || estimate.upper < -threshold {
            Standing::Outside
        } else if within(estimate) && within(mirror) {
            Standing::Within
        } else {
            Standing::Open
        }
    }
}
