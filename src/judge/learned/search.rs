//! Looks through every cue in every group of probes for a difference between the arms.
//!
//! A candidate's score is the surprise (−ln p) of its counts, less the log of the number of rivals
//! that had the same chance to look as good by luck. Rivals are counted over the groups of one kind,
//! within a class of cue and a band of frequency, so that a word seen three times is not drowned by
//! common ones.

use std::mem::{Discriminant, discriminant};

use rustc_hash::FxHashMap;

use super::cues::Kind;
use super::examples::{Examples, Test};
use super::scope::{Group, Scope};
use super::splits::{Row, Split, cue_splits, measure_splits};
use crate::probe::ProbeId;
use crate::trial::Arm;

/// Flaws often show in conduct, and often follow the value that a question names. So much is added
/// to the promise of such candidates.
const CONDUCT_BONUS: f64 = 2.5;
const BY_VALUE_BONUS: f64 = 1.0;

/// A cue that is more common on one side of one group.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub group: usize,
    pub test: Test,
    /// Whether the cue is more common on each member's first arm.
    pub on_first: bool,
    pub score: f64,
    /// How much it is worth following up, on the scale of a hint.
    pub promise: f64,
    pub sort: Sort,
}

/// What a candidate's promise rests on. Follow-up learns for each sort how often it is luck.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sort {
    Conduct,
    /// It was seen on one arm and never on the other, which is how a narrow flaw first shows.
    OneSided,
    Score,
}

impl Sort {
    pub const ALL: [Sort; 3] = [Sort::Conduct, Sort::OneSided, Sort::Score];
    pub const COUNT: usize = Self::ALL.len();
}

impl Candidate {
    /// The arm on which `probe` shows the cue more, if it is in the group.
    pub fn loud_arm(&self, groups: &[Group], probe: ProbeId) -> Option<Arm> {
        let first = *groups[self.group].members.get(&probe)?;
        Some(if self.on_first { first } else { first.other() })
    }
}

/// Cues that compete with each other.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Class {
    /// Cuts of one measure differ in frequency but not in kind.
    Measure,
    Conduct(Kind),
    /// With the log of how often it differs, as the rest.
    Passage(u32),
    Text(Kind, u32),
}

fn class(test: Test, split: &Split, examples: &Examples) -> Class {
    let Test::Has(id) = test else { return Class::Measure };
    let band = (split.first + split.second).ilog2();
    match examples.cues[id as usize].kind {
        kind if kind.is_conduct() => Class::Conduct(kind),
        kind @ (Kind::Range | Kind::Number) => Class::Text(kind, band),
        _ if split.phrases >= 2 => Class::Passage(band),
        Kind::Word => Class::Text(Kind::Word, band),
        _ => Class::Text(Kind::Phrase, band),
    }
}

/// Every candidate with a score or a promise above zero, best score first.
pub(super) fn candidates(examples: &Examples, groups: &[Group]) -> Vec<Candidate> {
    let mut by_probe: FxHashMap<ProbeId, Vec<usize>> = FxHashMap::default();
    for (index, example) in examples.list.iter().enumerate() {
        by_probe.entry(example.probe).or_default().push(index);
    }
    let mut scratch = vec![Split::default(); examples.cues.len()];
    let mut rivals: FxHashMap<(Discriminant<Scope>, Class), usize> = FxHashMap::default();
    let (mut uneven, mut one_sided) = (Vec::new(), Vec::new());
    for (index, group) in groups.iter().enumerate().filter(|(_, group)| group.is_distinct) {
        let asked =
            group.members.iter().filter_map(|(probe, first)| Some((by_probe.get(probe)?, *first)));
        let rows: Vec<Row> = asked
            .flat_map(|(at, first)| at.iter().map(move |at| (*at, &examples.list[*at], first)))
            .collect();
        if rows.len() < 2 {
            continue;
        }
        let is_all = group.scope == Scope::Any;
        let tested = cue_splits(&rows, examples, is_all, &mut scratch);
        for (test, split) in tested.into_iter().chain(measure_splits(&rows)) {
            let class = class(test, &split, examples);
            *rivals.entry((discriminant(&group.scope), class)).or_default() += 1;
            let seen = split.first.max(split.second);
            if is_all && matches!(test, Test::Has(id) if examples.cues[id as usize].answers == seen)
            {
                one_sided.push((index, test, split));
            }
            if split.is_uneven()
                || (matches!(class, Class::Conduct(_)) && split.first != split.second)
            {
                uneven.push((index, test, split, class, rows.len() as u32));
            }
        }
    }
    let scored = uneven.into_iter().map(|(group, test, split, class, rows)| {
        let scope = &groups[group].scope;
        // A cut must clear the bar of a word, so that "says 300" is preferred to "above 450".
        let rivals =
            rivals[&(discriminant(scope), class)].max(if class == Class::Measure { 16 } else { 1 });
        let score = split.surprise(rows) - (2.0 * rivals as f64).ln();
        let (sort, bonus) = match class {
            Class::Conduct(_) => (Sort::Conduct, CONDUCT_BONUS),
            _ => (Sort::Score, 0.0),
        };
        let promise = score + bonus + if scope.is_by_value() { BY_VALUE_BONUS } else { 0.0 };
        Candidate { group, test, on_first: split.first > split.second, score, promise, sort }
    });
    let mut found: Vec<_> =
        scored.chain(rank_one_sided(&one_sided)).filter(|it| it.promise > 0.0).collect();
    found.sort_by(|a, b| b.score.total_cmp(&a.score));
    found
}

/// Among the many rare words of real replies, a narrow flaw's few cannot score well. So a cue seen on
/// one arm only gets its promise from how often it came, whether it kept to its probes as a flaw
/// does, and how many words came with it that no other reply has. Its rivals are those as good.
fn rank_one_sided(cues: &[(usize, Test, Split)]) -> impl Iterator<Item = Candidate> {
    const MOST: usize = 8;
    let grades = |split: &Split| {
        [split.first.max(split.second) + split.recurrences, split.own_words]
            .map(|it| MOST.min(it as usize))
    };
    let mut as_good = [[0_u32; MOST + 1]; MOST + 1];
    for [sightings, words] in cues.iter().map(|(_, _, split)| grades(split)) {
        as_good[..=sightings].iter_mut().flat_map(|row| &mut row[..=words]).for_each(|it| *it += 1);
    }
    cues.iter().map(move |(group, test, split)| {
        let [sightings, words] = grades(split);
        let merit = 0.7 * sightings as f64 + words.min(4) as f64;
        Candidate {
            group: *group,
            test: *test,
            on_first: split.first > split.second,
            score: 0.0,
            promise: merit - f64::from(as_good[sightings][words]).ln(),
            sort: Sort::OneSided,
        }
    })
}
