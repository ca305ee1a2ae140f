//! Intervals and the verdict. Does no I/O.

use serde::{Deserialize, Serialize};

use crate::trial::{Arms, Decision};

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

/// One row of the 2×3 table, and the trials that ended without a decision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Decisions {
    pub original: u32,
    pub sanitized: u32,
    pub unsure: u32,
    pub void: u32,
}

/// When measurement ends, which decides the kind of interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "rule", rename_all = "lowercase")]
pub(crate) enum Stopping {
    Sequential { max_rounds: u32 },
    Fixed { rounds: u32 },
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

/// One judge's decisions, round by round. None is a void trial.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {}

impl Tally {
    pub fn add(&mut self, round: Arms<Option<Decision>>) {
        todo!()
    }

    pub fn rounds(&self) -> u32 {
        todo!()
    }

    pub fn table(&self) -> Arms<Decisions> {
        todo!()
    }

    pub fn estimate(&self, rule: &Rule) -> Estimate {
        todo!()
    }

    /// The same statistic taken on "decided sanitized", positive for a judge that is right.
    pub fn mirror(&self, rule: &Rule) -> Estimate {
        todo!()
    }

    /// Cheap enough to ask after every round: it solves for no bound.
    pub fn standing(&self, rule: &Rule) -> Standing {
        todo!()
    }

    /// How many more rounds like those so far would bring it to `goal`, if 100,000 would.
    pub fn rounds_until(&self, goal: Standing, rule: &Rule) -> Option<u32> {
        todo!()
    }
}

/// Wilson's two-sided interval for a rate.
pub(crate) fn rate_interval(hits: u32, trials: u32, level: f64) -> (f64, f64) {
    todo!()
}

/// The natural log of Fisher's one-sided p-value that the first rate is the higher. Called
/// millions of times in a search, mostly with counts under 10,000.
pub(crate) fn ln_fisher(hits: u32, trials: u32, other_hits: u32, other_trials: u32) -> f64 {
    todo!()
}
