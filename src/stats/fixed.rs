//! Intervals for a number of trials that was set beforehand: Wilson's for one rate, and Newcombe's
//! hybrid score interval for a difference.

use std::f64::consts::SQRT_2;

use statrs::function::erf::erfc_inv;

use super::{Decisions, Estimate};
use crate::trial::{Arm, Arms};

/// Wilson's two-sided interval for a rate.
pub(crate) fn rate_interval(hits: u32, trials: u32, level: f64) -> (f64, f64) {
    let z = SQRT_2 * erfc_inv(level);
    let lower = |hits: u32| {
        if hits == 0 {
            return 0.0;
        }
        let (hits, trials) = (f64::from(hits), f64::from(trials));
        let spread = z * (hits * (trials - hits) / trials + z * z / 4.0).sqrt();
        (hits + z * z / 2.0 - spread) / (trials + z * z)
    };
    let hits = hits.min(trials);
    (lower(hits), 1.0 - lower(trials - hits))
}

/// The trials of one arm: those that named the arm in question, those in doubt, and all of them.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub hits: u32,
    pub doubtful: u32,
    pub trials: u32,
}

/// Newcombe's hybrid score bounds on the first rate minus the second. Each bound counts the
/// doubtful trials against itself.
pub(super) fn difference_bounds(first: Sample, second: Sample, level: f64) -> (f64, f64) {
    if first.trials == 0 || second.trials == 0 {
        return (-1.0, 1.0);
    }
    let lower = |high: Sample, low: Sample| {
        let low_hits = low.hits + low.doubtful;
        let high_rate = f64::from(high.hits) / f64::from(high.trials);
        let low_rate = f64::from(low_hits) / f64::from(low.trials);
        let below = high_rate - rate_interval(high.hits, high.trials, level).0;
        let above = rate_interval(low_hits, low.trials, level).1 - low_rate;
        (high_rate - low_rate - below.hypot(above)).max(-1.0)
    };
    (lower(first, second), -lower(second, first))
}

/// The advantage on "decided `side`" from trials that form no rounds, so that the arms may be of
/// unequal size.
pub(crate) fn unpaired(table: &Arms<Decisions>, side: Arm, level: f64) -> Estimate {
    let sample = |row: Decisions| Sample {
        hits: row.naming(side),
        doubtful: row.void,
        trials: row.trials(),
    };
    let (lower, upper) = difference_bounds(sample(table[side]), sample(table[side.other()]), level);
    Estimate::new(table, side, lower, upper)
}
