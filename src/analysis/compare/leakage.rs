//! How much one setup leaks, as a single bounded number.
//!
//! In an audit it is the largest advantage of any judge that counts, whatever its sign. All of a
//! run's intervals hold together with probability 1 − α, so bounds taken over all of them do too;
//! the interval of the judge that happened to come out strongest would not.

use serde::Serialize;

use crate::record::{Judge, Run, Setup};
use crate::stats::{Estimate, Stopping, rate_interval};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Bounded {
    pub value: f64,
    pub lower: f64,
    pub upper: f64,
}

impl Bounded {
    const UNKNOWN: Self = Self { value: 0.0, lower: 0.0, upper: 1.0 };

    fn size_of(estimate: Estimate) -> Self {
        let Estimate { advantage, lower, upper } = estimate;
        let nearest_zero = if lower > 0.0 { lower } else { upper.min(0.0).abs() };
        Self { value: advantage.abs(), lower: nearest_zero, upper: lower.abs().max(upper.abs()) }
    }

    fn max(self, other: Self) -> Self {
        Self {
            value: self.value.max(other.value),
            lower: self.lower.max(other.lower),
            upper: self.upper.max(other.upper),
        }
    }

    pub fn minus(self, other: Self) -> Self {
        Self {
            value: self.value - other.value,
            lower: self.lower - other.upper,
            upper: self.upper - other.lower,
        }
    }
}

/// None where nothing was measured.
pub(crate) fn leakage(run: &Run, setup: &Setup) -> Option<Bounded> {
    let Some(scan) = &setup.scan else { return advantage(run, setup, |judge| judge.estimate) };
    // A scan's stored intervals hold one at a time. These hold together.
    let rates = || scan.rates.iter().filter(|it| it.family.is_none() && it.rate.of > 0);
    let level = run.settings.alpha / (rates().count() * run.setups.len()) as f64;
    // A probe with no answer counts against each bound.
    let unanswered = scan.answered.of.saturating_sub(scan.answered.hits);
    let bounds = rates().map(|it| {
        let (hits, planned) = (it.rate.hits, it.rate.of + unanswered);
        Bounded {
            value: f64::from(hits) / f64::from(it.rate.of),
            lower: rate_interval(hits, planned, level).0,
            upper: rate_interval(hits + unanswered, planned, level).1,
        }
    });
    bounds.reduce(Bounded::max)
}

/// The same on "decided sanitized".
pub(crate) fn mirror(run: &Run, setup: &Setup) -> Option<Bounded> {
    advantage(run, setup, |judge| judge.mirror)
}

fn advantage(run: &Run, setup: &Setup, pick: fn(&Judge) -> Estimate) -> Option<Bounded> {
    // A fixed-size interval is valid only at its full size.
    let needed = match run.settings.rule.stopping {
        Stopping::Sequential { .. } => 1,
        Stopping::Fixed { rounds } => rounds,
    };
    let games = setup.games.iter().filter(|game| !game.is_follow_up).map(|game| {
        let sizes = game.judges.iter().filter(|judge| judge.counts).map(|judge| {
            if judge.rounds >= needed { Bounded::size_of(pick(judge)) } else { Bounded::UNKNOWN }
        });
        sizes.reduce(Bounded::max).unwrap_or(Bounded::UNKNOWN)
    });
    games.reduce(Bounded::max).filter(|bounded| *bounded != Bounded::UNKNOWN)
}
