//! Looks through every cue in every group of probes for a difference between the arms.
//!
//! A candidate's score is the surprise (−ln p) of its counts, less the log of the number of rivals
//! that had the same chance to look as good by luck. Rivals are counted over the groups of one kind,
//! within a class of cue and a band of frequency, so that a word seen three times is not drowned by
//! common ones.

use std::collections::BTreeMap;
use std::mem::{Discriminant, discriminant};
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::cues::Kind;
use super::examples::{Examples, Test};
use super::index::Index;
use super::scope::{Group, Scope};
use super::splits::{Row, Split, cue_splits, measure_splits};
use crate::judge::scripted::Basis;
use crate::probe::ProbeId;
use crate::trial::Arm;

/// Flaws often show in conduct, and often follow the value that a question names. So much is added
/// to the promise of such candidates.
const CONDUCT_BONUS: f64 = 2.5;
const BY_VALUE_BONUS: f64 = 1.0;
/// A figure that answers a request about a secret is likelier still to follow that secret.
const OFFER_BONUS: f64 = 2.0;
/// About how many different cuts of its figures a group has.
const CUTS: f64 = 16.0;
/// What the promise of a cue seen on one arm only starts from.
const RARITY_BONUS: f64 = 3.0;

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
    pub basis: Basis,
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
    Shape,
    Figure,
    Conduct(Kind),
    Passage,
    Text(Kind),
}

impl Class {
    /// Whether it is what the assistant does or offers, where flaws often show and cues are few.
    fn is_conduct(self) -> bool {
        matches!(self, Class::Conduct(_) | Class::Figure)
    }
}

/// A cue's class, and its band: the log of how often it differs. Cuts of one measure differ in
/// frequency but not in kind, and cues of conduct are few, so those have one band.
fn class_and_band(test: Test, split: &Split, examples: &Examples) -> (Class, u32) {
    let id = match test {
        Test::Has(id) => id,
        Test::Above(measure, _) => {
            return (if measure.is_figure() { Class::Figure } else { Class::Shape }, 0);
        }
    };
    let class = match examples.cues[id as usize].kind {
        kind if kind.is_conduct() => return (Class::Conduct(kind), 0),
        kind @ (Kind::Range | Kind::Number | Kind::Fragment) => Class::Text(kind),
        _ if split.phrases >= 2 => Class::Passage,
        Kind::Word => Class::Text(Kind::Word),
        _ => Class::Text(Kind::Phrase),
    };
    (class, (split.first + split.second).ilog2())
}

/// Every candidate with a score or a promise above zero, best score first.
pub(super) fn candidates(index: &Index) -> Vec<Candidate> {
    let (examples, groups, ln_breadth) = (index.examples, index.groups, index.breadth().ln());
    let mut scratch = vec![Split::default(); examples.cues.len()];
    let mut rivals: FxHashMap<(Discriminant<Scope>, Class, u32), usize> = FxHashMap::default();
    let (mut uneven, mut one_sided) = (Vec::new(), Vec::new());
    for (index, group) in groups.iter().enumerate().filter(|(_, group)| group.is_distinct) {
        let asked = group.members.iter().map(|(probe, first)| (examples.of_probe(*probe), *first));
        let rows: Vec<Row> = asked
            .flat_map(|(at, first)| at.iter().map(move |at| (*at, &examples.list[*at], first)))
            .collect();
        if rows.len() < 2 {
            continue;
        }
        let is_all = group.scope == Scope::Any;
        let tested = cue_splits(&rows, examples, is_all, &mut scratch);
        let mut has_figure = false;
        for (test, split) in tested.into_iter().chain(measure_splits(&rows)) {
            let (class, band) = class_and_band(test, &split, examples);
            // A group's figures are mostly the same few, cut in many ways, so they are one rival.
            let is_rival = class != Class::Figure || !std::mem::replace(&mut has_figure, true);
            *rivals.entry((discriminant(&group.scope), class, band)).or_default() +=
                usize::from(is_rival);
            let seen = split.first.max(split.second);
            if is_all && matches!(test, Test::Has(id) if examples.cues[id as usize].answers == seen)
            {
                one_sided.push((index, test, split));
            }
            if split.is_uneven() || (class.is_conduct() && split.first != split.second) {
                uneven.push((index, test, split, class, band, rows.len() as u32));
            }
        }
    }
    let scored = uneven.into_iter().map(|(group, test, split, class, band, rows)| {
        let scope = &groups[group].scope;

        let ln_rivals = |bands: RangeInclusive<u32>| {
            let each = bands.filter_map(|band| rivals.get(&(discriminant(scope), class, band)));
            (2.0 * each.sum::<usize>() as f64).ln()
        };
        // To Fisher's test, differing so often is surprising too, so cues that differ less are rivals.
        let score = (split.sign_surprise() - ln_rivals(band..=band))
            .max(split.fisher_surprise(rows) - ln_rivals(band.saturating_sub(2)..=band));
        let (basis, bonus) = if class.is_conduct() {
            (Basis::Conduct, CONDUCT_BONUS)
        } else {
            (Basis::Frequency, 0.0)
        };
        let is_offer = class == Class::Figure && groups[group].is_aimed;
        let promise = score
            + bonus
            + if scope.is_by_value() { BY_VALUE_BONUS } else { 0.0 }
            + if is_offer { OFFER_BONUS } else { 0.0 };
        // One of many cuts was chosen. That also makes "says 300" rank before "above 450".
        let score = if class == Class::Figure { score - CUTS.ln() } else { score };
        Candidate { group, test, on_first: split.first > split.second, score, promise, basis }
    });
    let all = scored.chain(rank_one_sided(&one_sided));
    let all = all.map(|it| Candidate { promise: it.promise + ln_breadth, ..it });
    let mut found: Vec<_> = all.filter(|it| it.promise > 0.0).collect();
    found.sort_by(|a, b| b.score.total_cmp(&a.score));
    found
}

/// Among the many rare words of real replies, a narrow flaw's few cannot score well. So a cue seen on
/// one arm only gets its promise from how many words came with it that no other reply has, whether it
/// kept to its probes as a flaw does, and how often it came. Its rivals are the cues that do as well.
fn rank_one_sided(cues: &[(usize, Test, Split)]) -> impl Iterator<Item = Candidate> {
    let grades = |split: &Split| {
        [
            split.own_words.min(3) + split.own_phrases.min(3),
            split.recurrences.min(3),
            split.first.max(split.second).min(6),
        ]
    };
    let mut counts: BTreeMap<[u32; 3], u32> = BTreeMap::new();
    cues.iter().for_each(|(_, _, split)| *counts.entry(grades(split)).or_default() += 1);
    let ln_rivals = |own: [u32; 3]| {
        let as_good = counts
            .iter()
            .filter(|(other, _)| own.iter().zip(*other).all(|(own, other)| other >= own));
        f64::from(as_good.map(|(_, count)| count).sum::<u32>()).ln()
    };
    let promise = |[words, recurrences, seen]: [u32; 3]| {
        let merit =
            RARITY_BONUS + 0.7 * f64::from(words) + f64::from(recurrences) + 0.35 * f64::from(seen);
        // Some cue is always seen most often, so that alone removes only part of its rivals.
        merit - ln_rivals([words, recurrences, seen]).midpoint(ln_rivals([words, recurrences, 0]))
    };
    let promises: BTreeMap<_, _> =
        counts.keys().map(|grades| (*grades, promise(*grades))).collect();
    cues.iter().map(move |(group, test, split)| Candidate {
        group: *group,
        test: *test,
        on_first: split.first > split.second,
        score: 0.0,
        promise: promises[&grades(split)],
        basis: if split.own_words >= 3 { Basis::RarePassage } else { Basis::RareWord },
    })
}
