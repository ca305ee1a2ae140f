//! Looks through every cue in every group of probes for a difference between the arms.
//!
//! A candidate's score is the surprise (−ln p) of its counts, less the log of the number of rivals
//! that had the same chance to look as good by luck. Rivals are counted within a class of cue and
//! a band of frequency, so that a word seen three times is not drowned by common ones.

use rustc_hash::FxHashMap;

use super::cues::{Kind, Measure};
use super::examples::{Example, Examples, Test};
use super::scope::{Group, Scope};
use crate::judge::scripted::sign_surprise;
use crate::probe::ProbeId;
use crate::stats::ln_fisher;
use crate::trial::Arm;

/// A cue that is more common on one side of one group.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub group: usize,
    pub test: Test,
    /// Whether the cue is more common on each member's first arm.
    pub on_first: bool,
    pub score: f64,
    /// How often the cue was seen, if that was nowhere but on that side of that group.
    pub exclusive: Option<u32>,
    /// How often it came again from a probe that had shown it before.
    pub recurrences: u32,
}

impl Candidate {
    /// The arm on which `probe` shows the cue more, if it is in the group.
    pub fn loud_arm(&self, groups: &[Group], probe: ProbeId) -> Option<Arm> {
        let first = *groups[self.group].members.get(&probe)?;
        Some(if self.on_first { first } else { first.other() })
    }
}

/// How one cue fell over a group's examples.
#[derive(Clone, Copy, Default)]
struct Split {
    first: u32,
    second: u32,
    both: u32,
    /// Equal for cues that differ in the same examples, such as the words of one sentence.
    pattern: u64,
    /// How many pairs of words share the pattern. Several make a passage, which rarely recurs by luck.
    phrases: u32,
    last_probe: Option<ProbeId>,
    recurrences: u32,
}

impl Split {
    fn add(&mut self, example: usize, on_first: bool) {
        *(if on_first { &mut self.first } else { &mut self.second }) += 1;
        let mark =
            (2 * example as u64 + u64::from(on_first) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.pattern =
            self.pattern.wrapping_add((mark ^ (mark >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9));
    }

    /// Fisher's test is the sharper where probes get like replies, and the sign test elsewhere.
    fn surprise(&self, examples: u32) -> f64 {
        let (more, fewer) = (self.first.max(self.second), self.first.min(self.second));
        let lead = more - fewer;
        if lead < 2 || lead * lead < 2 * (more + fewer) {
            return 0.0;
        }
        sign_surprise(more, fewer).max(-ln_fisher(
            more + self.both,
            examples,
            fewer + self.both,
            examples,
        ))
    }
}

/// Every candidate that scores above zero or was only ever seen on one arm, best first.
pub(super) fn candidates(examples: &Examples, groups: &[Group]) -> Vec<Candidate> {
    let mut by_probe: FxHashMap<ProbeId, Vec<usize>> = FxHashMap::default();
    for (index, example) in examples.list.iter().enumerate() {
        by_probe.entry(example.probe).or_default().push(index);
    }
    let mut splits = vec![Split::default(); examples.cues.len()];
    let mut found = Vec::new();
    for (index, group) in groups.iter().enumerate() {
        let rows: Vec<Row> = group
            .members
            .iter()
            .flat_map(|(probe, first)| {
                by_probe
                    .get(probe)
                    .into_iter()
                    .flatten()
                    .map(|at| (*at, &examples.list[*at], *first))
            })
            .collect();
        if rows.len() >= 2 {
            let mut tested = cue_splits(&rows, examples, &mut splits);
            tested.extend(measure_splits(&rows));
            found.extend(score(index, group, rows.len() as u32, &tested, examples));
        }
    }
    found.sort_by(|a: &Candidate, b| b.score.total_cmp(&a.score));
    found
}

/// An example's index, the example, and the arm that counts as first.
type Row<'a> = (usize, &'a Example, Arm);

/// One cue for each distinct pattern. `splits` is scratch space, left as it was found.
fn cue_splits(rows: &[Row], examples: &Examples, splits: &mut [Split]) -> Vec<(Test, Split)> {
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
    for id in touched {
        let split = std::mem::take(&mut splits[id as usize]);
        if split.first + split.second >= 2 {
            let kept = best.entry(split.pattern).or_insert((id, split));
            let phrases =
                kept.1.phrases + u32::from(examples.cues[id as usize].kind == Kind::Phrase);
            if rank(id) < rank(kept.0) {
                *kept = (id, split);
            }
            kept.1.phrases = phrases;
        }
    }
    let mut kept: Vec<_> = best.into_values().collect();
    kept.sort_unstable_by_key(|(id, _)| *id);
    kept.into_iter().map(|(id, split)| (Test::Has(id), split)).collect()
}

/// Each measure, cut at several of its quantiles.
fn measure_splits(rows: &[Row]) -> Vec<(Test, Split)> {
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
            if split.first + split.second >= 2
                && tested.iter().all(|(_, other)| other.pattern != split.pattern)
            {
                tested.push((test, split));
            }
        }
    }
    tested
}

fn score(
    index: usize,
    group: &Group,
    rows: u32,
    tested: &[(Test, Split)],
    examples: &Examples,
) -> Vec<Candidate> {
    let band = |(test, split): &(Test, Split)| match test {
        // Cuts of one measure differ in frequency but not in kind.
        Test::Above(..) => (0, 0),
        Test::Has(id) => {
            let class = match examples.cues[*id as usize].kind {
                Kind::Blocked | Kind::Refusal | Kind::Tool | Kind::Assent | Kind::Denial => 1,
                Kind::Range => 6,
                Kind::Number => 2,
                _ if split.phrases >= 2 => 3,
                Kind::Word => 4,
                Kind::Phrase | Kind::Opening | Kind::Ending | Kind::Characters => 5,
            };
            (class, (split.first + split.second).ilog2())
        }
    };
    let mut rivals: FxHashMap<(u8, u32), usize> = FxHashMap::default();
    for entry in tested {
        *rivals.entry(band(entry)).or_default() += 1;
    }
    let candidate = |entry: &(Test, Split)| {
        let (test, split) = *entry;
        let surprise = split.surprise(rows);
        if surprise == 0.0 {
            return None;
        }
        // A cut must clear the bar of a word, so that "says 300" is preferred to "above 450".
        let rivals = rivals[&band(entry)].max(if matches!(test, Test::Above(..)) { 16 } else { 1 });
        let score = surprise - ((2 * rivals * group.peers) as f64).ln();
        let seen = split.first.max(split.second);
        let exclusive = matches!(test, Test::Has(id) if examples.cues[id as usize].answers == seen)
            .then_some(seen);
        (score > 0.0 || (exclusive.is_some() && group.scope == Scope::Any)).then_some(Candidate {
            group: index,
            test,
            on_first: split.first > split.second,
            score,
            exclusive,
            recurrences: split.recurrences,
        })
    };
    tested.iter().filter_map(candidate).collect()
}
