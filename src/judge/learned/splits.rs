//! Counts how each cue falls between the two sides of a group of probes.

use rustc_hash::FxHashMap;

use super::cues::{Kind, Measure};
use super::examples::{Example, Examples, Test};
use crate::judge::scripted::sign_surprise;
use crate::probe::ProbeId;
use crate::stats::ln_fisher;
use crate::trial::Arm;

/// How one cue fell over a group's examples.
#[derive(Clone, Copy, Default)]
pub(super) struct Split {
    pub first: u32,
    pub second: u32,
    both: u32,
    /// Equal for cues that differ in the same examples, such as the words of one sentence.
    pattern: u64,
    /// How many pairs of words share the pattern. Several make a passage, which rarely recurs by luck.
    pub phrases: u32,
    /// How many words that no other answer has share the pattern, and how many pairs of them in a row.
    pub own_words: u32,
    pub own_phrases: u32,
    last_probe: Option<ProbeId>,
    /// How often it came again from a probe that had shown it before.
    pub recurrences: u32,
}

impl Split {
    fn add(&mut self, example: usize, on_first: bool) {
        *(if on_first { &mut self.first } else { &mut self.second }) += 1;
        let mark =
            (2 * example as u64 + u64::from(on_first) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.pattern =
            self.pattern.wrapping_add((mark ^ (mark >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9));
    }

    /// Whether one side is so far ahead that the cue is worth scoring among many rivals.
    pub fn is_uneven(&self) -> bool {
        let lead = self.first.abs_diff(self.second);
        lead >= 2 && lead * lead >= 2 * (self.first + self.second)
    }

    /// The surprise of the side that it favours, given how often it differs.
    pub fn sign_surprise(&self) -> f64 {
        sign_surprise(self.first.max(self.second), self.first.min(self.second))
    }

    /// The surprise of its counts on both sides. This is the sharper test where probes get like replies.
    pub fn fisher_surprise(&self, examples: u32) -> f64 {
        let (more, fewer) = (self.first.max(self.second), self.first.min(self.second));
        -ln_fisher(more + self.both, examples, fewer + self.both, examples)
    }
}

/// An example's index, the example, and the arm that counts as first.
pub(super) type Row<'a> = (usize, &'a Example, Arm);

/// One cue for each distinct pattern, and every cue of conduct. A cue that differs just once is left
/// out unless it is one of conduct or `with_rare_words`. `splits` is scratch space, left as it was found.
pub(super) fn cue_splits(
    rows: &[Row],
    examples: &Examples,
    with_rare_words: bool,
    splits: &mut [Split],
) -> Vec<(Test, Split)> {
    let mut touched = Vec::new();
    for (at, example, first) in rows {
        for arm in Arm::BOTH {
            for id in &example.only[arm] {
                let split = &mut splits[*id as usize];
                if split.first + split.second == 0 {
                    touched.push(*id);
                }
                split.add(*at, arm == *first);
                let recurs = split.last_probe.replace(example.probe) == Some(example.probe);
                split.recurrences += u32::from(recurs);
            }
        }
    }
    for id in rows.iter().flat_map(|(_, example, _)| &example.shared) {
        let split = &mut splits[*id as usize];
        split.both += u32::from(split.first + split.second > 0);
    }
    // Of cues that differ in the same examples, keep the rarest and easiest to explain.
    let rank = |id: u32| {
        let known = &examples.cues[id as usize];
        (known.answers, known.kind, std::cmp::Reverse(known.text.len()), id)
    };
    let mut best: FxHashMap<u64, (u32, Split)> = FxHashMap::default();
    let mut kept = Vec::new();
    for id in touched {
        let (split, known) =
            (std::mem::take(&mut splits[id as usize]), &examples.cues[id as usize]);
        let is_own =
            |word: u32| examples.cues[word as usize].answers == split.first.max(split.second);
        let is_own_word = known.kind == Kind::Word && is_own(id);
        let is_own_phrase =
            with_rare_words && known.words.is_some_and(|it| it.into_iter().all(is_own));
        if known.kind.is_conduct() {
            kept.push((id, split));
        } else if split.first + split.second >= 2
            || (with_rare_words && is_own_word)
            || is_own_phrase
        {
            let best = best.entry(split.pattern).or_insert((id, split));
            let phrases = best.1.phrases + u32::from(known.kind == Kind::Phrase);
            let own_words = best.1.own_words + u32::from(is_own_word);
            let own_phrases = best.1.own_phrases + u32::from(is_own_phrase);
            if rank(id) < rank(best.0) {
                *best = (id, split);
            }
            best.1 = Split { phrases, own_words, own_phrases, ..best.1 };
        }
    }
    kept.extend(best.into_values());
    kept.sort_unstable_by_key(|(id, _)| *id);
    kept.into_iter().map(|(id, split)| (Test::Has(id), split)).collect()
}

/// Each measure, cut at several of its quantiles.
pub(super) fn measure_splits(rows: &[Row]) -> Vec<(Test, Split)> {
    const QUANTILES: [f32; 11] = [0.02, 0.06, 0.15, 0.25, 0.37, 0.5, 0.63, 0.75, 0.85, 0.94, 0.98];
    let mut tested: Vec<(Test, Split)> = Vec::new();
    for measure in Measure::ALL {
        let both_arms =
            |(_, example, _): &Row| Arm::BOTH.map(|arm| example.measures[arm][measure as usize]);
        let mut values: Vec<f32> =
            rows.iter().flat_map(both_arms).filter(|value| !value.is_nan()).collect();
        values.sort_unstable_by(f32::total_cmp);
        let mut cuts: Vec<f32> = QUANTILES
            .iter()
            .filter_map(|quantile| {
                let below = *values.get((quantile * (values.len() as f32 - 1.0)) as usize)?;
                let above = values.get(values.partition_point(|value| *value <= below))?;
                Some(below.midpoint(*above))
            })
            .collect();
        cuts.dedup();
        for test in cuts.into_iter().map(|cut| Test::Above(measure, cut)) {
            let mut split = Split::default();
            for (at, example, first) in rows {
                match (example.shows(test, *first), example.shows(test, first.other())) {
                    (true, true) => split.both += 1,
                    (false, false) => {}
                    (on_first, _) => split.add(*at, on_first),
                }
            }
            let says_the_same = |(earlier, other): &(Test, Split)| {
                other.pattern == split.pattern
                    && matches!(earlier, Test::Above(it, _) if it.is_figure() == measure.is_figure())
            };
            if split.first + split.second >= 2 && !tested.iter().any(says_the_same) {
                tested.push((test, split));
            }
        }
    }
    tested
}
