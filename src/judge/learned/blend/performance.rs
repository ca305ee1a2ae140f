//! How the blend does on each probe, from totals of answers that it had not learned from.

use std::collections::BTreeMap;

use super::super::scope::Probes;
use crate::judge::scripted::{per_question, shrunk};
use crate::probe::ProbeId;
use crate::trial::Arms;

pub(super) struct Performance {
    /// The total that is evidence for neither arm.
    pub midpoint: f64,
    /// The advantage that the probe is expected to give for each question.
    pub gap: f64,
}

/// `totals` has at least one pair for each probe.
pub(super) fn performances(
    totals: &[(ProbeId, Vec<Arms<f64>>)],
    probes: &Probes,
) -> BTreeMap<ProbeId, Performance> {
    let both = |pair: &Arms<f64>| [pair.original, pair.sanitized];
    // Probes count alike in what is usual, or those that were asked most would set it.
    let usual = midpoint(&Vec::from_iter(totals.iter().flat_map(|(_, pairs)| both(&pairs[0]))));
    let with_wins = |(_, pairs): &(ProbeId, Vec<Arms<f64>>)| {
        let midpoint = midpoint(&Vec::from_iter(pairs.iter().flat_map(both).chain([usual; 2])));
        // A narrow win is mostly luck, and counts for little.
        let decision = |total: f64| (total - midpoint).tanh();
        let wins = pairs.iter().map(|it| (decision(it.original) - decision(it.sanitized)) / 2.0);
        (midpoint, wins.sum::<f64>(), pairs.len() as f64)
    };
    let records = Vec::from_iter(totals.iter().map(with_wins));
    let usual_gap =
        records.iter().map(|(_, wins, of)| wins / of).sum::<f64>() / records.len() as f64;
    let performance = |((id, _), (midpoint, wins, of)): (&(ProbeId, _), _)| {
        let gap = per_question(shrunk(wins, of, usual_gap), probes[id].turns.len());
        (*id, Performance { midpoint, gap })
    };
    totals.iter().zip(records).map(performance).collect()
}

/// The intercept of a logistic regression, for totals of which half come from each arm. Unlike their
/// mean, it does not let a rare giveaway make every other answer look like proof of the other arm.
fn midpoint(totals: &[f64]) -> f64 {
    let mut low = totals.iter().copied().fold(0.0, f64::min);
    let mut high = totals.iter().copied().fold(0.0, f64::max);
    while high - low > 1e-3 {
        let middle = low.midpoint(high);
        let excess: f64 = totals.iter().map(|total| ((total - middle) / 2.0).tanh()).sum();
        *(if excess > 0.0 { &mut low } else { &mut high }) = middle;
    }
    low.midpoint(high)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_lack_of_a_rare_giveaway_is_only_slight_evidence() {
        // One of ten answers on the original has it, so its lack has odds of 9 to 10.
        let totals = [&[40.0][..], &[0.0; 19]].concat();
        assert!((super::midpoint(&totals) - (10.0f64 / 9.0).ln()).abs() < 0.01);
    }
}
