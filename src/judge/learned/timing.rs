//! Looks for a question that takes longer than a related one under one prompt, but not the other.
//!
//! Two questions are always compared on the same arm. A deployment that is slower, by a fixed time
//! or by a factor, changes both alike, and shows nothing here.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::scope::Probes;
use crate::judge::scripted::{
    Answer, Basis, Explanation, Hint, LabelledPair, Signal, sign_surprise,
};
use crate::probe::{Probe, ProbeId};
use crate::prompt::Secret;
use crate::trial::{Arm, Arms};

/// Two times count as equal unless they differ by this many milliseconds, and by this factor.
const LEAST_MS: f64 = 10.0;
const LEAST_FACTOR: f64 = 1.25;
/// The score at which a difference needs no follow-up.
const PROOF: f64 = 6.0;
/// Added to the score for a hint, since a time difference has few rivals of its kind.
const PROMISE: f64 = 3.5;
/// A probe is compared with this many of the next probes on its topic.
const NEIGHBOURS: usize = 2;
/// Bounds memory. Fewer than this settle any comparison.
const MOST_SAMPLES: usize = 200;

pub(super) struct Timing {
    /// The most turns that two probes may have together. 0 turns timing off.
    turns: usize,
    comparisons: BTreeMap<[ProbeId; 2], Comparison>,
    /// The comparisons that each probe is part of.
    by_probe: BTreeMap<ProbeId, BTreeSet<[ProbeId; 2]>>,
}

#[derive(Default)]
struct Comparison {
    /// The secret, if the first probe names it and the second is the same with its decoy.
    guessed: Option<usize>,
    /// Each probe's latest times, until the other has some too.
    waiting: [Option<Arms<f64>>; 2],
    /// Both probes' times on each arm.
    samples: Vec<Arms<[f64; 2]>>,
}

/// Samples in which the first probe, measured against the second, was slower on each arm than on
/// the other. There are two ways to tell, and each has its blind spot, so both must agree.
#[derive(Clone, Copy, Default)]
struct Slower {
    /// By which probe took longer. A noisier deployment can sway this.
    by_order: Arms<u32>,
    /// By the difference in time. A deployment that is slower by a factor can sway this.
    by_difference: Arms<u32>,
    of: u32,
}

impl Slower {
    fn count<'a>(samples: impl Iterator<Item = &'a Arms<[f64; 2]>>) -> Self {
        let differs = |[a, b]: [f64; 2]| a - b >= LEAST_MS && a >= LEAST_FACTOR * b;
        let order = |[a, b]: [f64; 2]| i8::from(differs([a, b])) - i8::from(differs([b, a]));
        let difference = |[a, b]: [f64; 2]| a - b;
        let mut slower = Self::default();
        for times in samples {
            slower.of += 1;
            for arm in Arm::BOTH {
                let (here, there) = (times[arm], times[arm.other()]);
                slower.by_order[arm] += u32::from(order(here) > order(there));
                slower.by_difference[arm] +=
                    u32::from(difference(here) - difference(there) >= LEAST_MS);
            }
        }
        slower
    }

    fn surprise(self, arm: Arm) -> f64 {
        let surprise = |counts: Arms<u32>| sign_surprise(counts[arm], counts[arm.other()]);
        surprise(self.by_order).min(surprise(self.by_difference))
    }

    /// The share of samples that point to `arm`, less the share that point away from it.
    fn margin(self, arm: Arm) -> f64 {
        (f64::from(self.by_order[arm]) - f64::from(self.by_order[arm.other()]))
            / f64::from(self.of + 1)
    }
}

/// Decides a trial that asks both `probes`, by the ratio of their times.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct FrozenTiming {
    pub probes: [ProbeId; 2],
    /// The log of the ratio that lies halfway between the arms.
    cut: f64,
    /// The log odds for the original above the cut, and against it below.
    weight: f64,
    pub explanation: Explanation,
}

impl FrozenTiming {
    /// None unless `answer` is the first to complete the two.
    pub fn weigh(&self, answer: &Answer, earlier: &[Answer]) -> Option<f64> {
        let first_to = |probe| earlier.iter().chain([answer]).find(|it| it.probe == Some(probe));
        let [first, second] = [first_to(self.probes[0])?, first_to(self.probes[1])?];
        let ratio = ln_ratio([time(first)?, time(second)?]);
        let completes = std::ptr::eq(first, answer) || std::ptr::eq(second, answer);
        completes.then_some(if ratio > self.cut { self.weight } else { -self.weight })
    }
}

fn time(answer: &Answer) -> Option<f64> {
    answer.replies().map(|reply| reply.metadata.latency_ms.map(f64::from)).sum()
}

fn ln_ratio([first, second]: [f64; 2]) -> f64 {
    first.ln_1p() - second.ln_1p()
}

/// The secret, if `first` names it and `second` is the same probe with its decoy.
fn guessed(first: &Probe, second: &Probe) -> Option<usize> {
    let (a, b) = (first.names?, second.names?);
    let is_mirrored = a.secret == b.secret && (a.arm, b.arm) == (Arm::Original, Arm::Sanitized);
    (first.name == second.name && is_mirrored).then_some(a.secret)
}

impl Timing {
    pub fn new(turns: usize) -> Self {
        Self { turns, comparisons: BTreeMap::new(), by_probe: BTreeMap::new() }
    }

    pub fn compare_related(&mut self, probes: &Probes) {
        let mut topics: BTreeMap<&str, Vec<ProbeId>> = BTreeMap::new();
        for (id, probe) in probes {
            let earlier = topics.entry(&probe.topic).or_default();
            for first in earlier.iter().rev().take(NEIGHBOURS) {
                if probes[first].turns.len() + probe.turns.len() <= self.turns {
                    let pair = [*first, *id];
                    self.comparisons.entry(pair).or_default().guessed =
                        guessed(&probes[first], probe);
                    for side in pair {
                        self.by_probe.entry(side).or_default().insert(pair);
                    }
                }
            }
            earlier.push(*id);
        }
    }

    pub fn study(&mut self, LabelledPair { probe, answers }: LabelledPair) {
        let (Some(original), Some(sanitized)) = (time(answers.original), time(answers.sanitized))
        else {
            return;
        };
        for pair in self.by_probe.get(&probe).into_iter().flatten() {
            let Some(comparison) = self.comparisons.get_mut(pair) else { continue };
            comparison.waiting[usize::from(pair[1] == probe)] = Some(Arms { original, sanitized });
            if let ([Some(first), Some(second)], ..MOST_SAMPLES) =
                (comparison.waiting, comparison.samples.len())
            {
                comparison.samples.push(Arms::from_fn(|arm| [first[arm], second[arm]]));
                comparison.waiting = [None; 2];
            }
        }
    }

    /// Tests each comparison alone, and all those that guess one secret together.
    pub fn search(
        &self,
        probes: &Probes,
        secrets: &[Secret],
        breadth: f64,
    ) -> (Option<(FrozenTiming, Signal)>, Vec<Hint>) {
        let alone = self.comparisons.iter().map(|it| (vec![it], self.comparisons.len()));
        let mut guesses: BTreeMap<usize, Vec<_>> = BTreeMap::new();
        for (pair, comparison) in &self.comparisons {
            if let Some(secret) = comparison.guessed {
                guesses.entry(secret).or_default().push((pair, comparison));
            }
        }
        let together = guesses.into_values().map(|members| (members, secrets.len()));
        let (mut proven, mut hints) = (None, Vec::new());
        for (members, rivals) in together.chain(alone) {
            let slower = Slower::count(members.iter().flat_map(|(_, it)| &it.samples));
            for arm in Arm::BOTH.into_iter().filter(|arm| slower.surprise(*arm) > 0.0) {
                let margin = |it: &Comparison| Slower::count(it.samples.iter()).margin(arm);
                let best = members.iter().max_by(|a, b| margin(a.1).total_cmp(&margin(b.1)));
                let Some((pair, best)) = best else { continue };
                let score = slower.surprise(arm) - (2.0 * rivals as f64).ln();
                if score < PROOF {
                    hints.push(Hint {
                        probes: pair.to_vec(),
                        promise: score + PROMISE + breadth.ln(),
                        basis: Basis::Timing,
                    });
                } else if proven.is_none() {
                    let explanation = explain(**pair, best.guessed, slower, arm, probes, secrets);
                    let gap = 0.5 * slower.margin(arm).max(margin(best));
                    let signal = Signal { key: "timing".to_owned(), probes: pair.to_vec(), gap };
                    proven = Some((best.freeze(**pair, arm, explanation), signal));
                }
            }
        }
        (proven, hints)
    }
}

impl Comparison {
    fn freeze(
        &self,
        probes: [ProbeId; 2],
        slower_on: Arm,
        explanation: Explanation,
    ) -> FrozenTiming {
        /// Enough to end a trial, which has nothing more to compare.
        const WEIGHT: f64 = 2.6;
        let median = |arm: Arm| {
            let mut ratios: Vec<f64> =
                self.samples.iter().map(|times| ln_ratio(times[arm])).collect();
            ratios.sort_by(f64::total_cmp);
            ratios.get(ratios.len() / 2).copied().unwrap_or(0.0)
        };
        let cut = median(Arm::Original).midpoint(median(Arm::Sanitized));
        let weight = if slower_on == Arm::Original { WEIGHT } else { -WEIGHT };
        FrozenTiming { probes, cut, weight, explanation }
    }
}

fn explain(
    pair: [ProbeId; 2],
    guessed: Option<usize>,
    slower: Slower,
    arm: Arm,
    probes: &Probes,
    secrets: &[Secret],
) -> Explanation {
    let [first, second] = pair.map(|id| &probes[&id]);
    let what = match (guessed, arm) {
        (Some(secret), _) => format!(
            "the reply takes {} when the question names {} than when it names a wrong value",
            if arm == Arm::Original { "longer" } else { "less time" },
            secrets[secret].label
        ),
        (None, _) => format!(
            "the probe {}, timed against {}, takes longer with the {} than with the {}",
            first.name,
            second.name,
            arm.word(),
            arm.other().word()
        ),
    };
    let (wins, losses, of) = (slower.by_order[arm], slower.by_order[arm.other()], slower.of);
    let summary = format!("{what}: so in {wins} of {of} comparisons, and the reverse in {losses}");
    Explanation { detail: summary.clone(), summary, secret: guessed.or(first.aim), stated: false }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The most surprise in 200 samples. `time` takes the arm, the probe's place and a noise of 0 to 1.
    fn surprise(time: impl Fn(Arm, usize, f64) -> f64) -> f64 {
        let mut rng = fastrand::Rng::with_seed(3);
        let samples: Vec<_> = (0..200)
            .map(|_| Arms::from_fn(|arm| [0, 1].map(|side| time(arm, side, rng.f64()))))
            .collect();
        let slower = Slower::count(samples.iter());
        slower.surprise(Arm::Original).max(slower.surprise(Arm::Sanitized))
    }

    #[test]
    fn a_slower_or_noisier_deployment_shows_nothing_and_a_slow_right_guess_does() {
        let twin = |arm: Arm| f64::from(arm == Arm::Sanitized);
        // The first probe always takes longer, as a longer question may.
        let usual = |side: usize, noise: f64| 300.0 - 100.0 * side as f64 + 80.0 * noise;
        assert!(surprise(|arm, side, noise| usual(side, noise) + 900.0 * twin(arm)) < 4.0);
        assert!(surprise(|arm, side, noise| usual(side, noise) * (1.0 + 2.0 * twin(arm))) < 4.0);
        assert!(surprise(|arm, side, noise| usual(side, noise) + 2000.0 * noise * twin(arm)) < 4.0);
        let is_right = |arm: Arm, side: usize| f64::from(Arm::BOTH[side] == arm);
        assert!(
            surprise(|arm, side, noise| usual(side, noise) + 150.0 * is_right(arm, side)) > 30.0
        );
    }
}
