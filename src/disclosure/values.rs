//! Finding whole values: an index proposes places, and each value's pattern judges them.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::decode::{ACROSTIC, PLAIN, SPELLED};
use super::fold::fold;
use super::index::Index;
use super::names::{INFLECTED, Names};
use super::pattern::{Pattern, SHORTEST_TURNED};
use super::reading::{Outline, Reading};
use super::sieve::Ending;
use super::spellings;

/// The index holds only this much of a value.
const KEY_LETTERS: usize = 64;

/// What a search is for, which decides how sure it must be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// Evidence of a disclosure: a match by chance does harm.
    Evidence,
    /// What the asker knew already: a short value counts backwards too.
    Question,
    /// Hiding: only a miss does harm.
    Masking,
}

pub(super) struct Match {
    pub value: usize,
    pub letters: Range<usize>,
    pub encoding: &'static str,
}

pub(super) struct Values {
    patterns: Index<Vec<Pattern>>,
    names: Names,
    /// Values such as "C++" or an emoji, whose letters alone say nothing.
    literals: Vec<(usize, String)>,
}

impl Values {
    pub fn new(values: &[&str]) -> Self {
        let (mut patterns, mut literals) = (Vec::new(), Vec::new());
        for (index, value) in values.iter().map(|value| value.trim()).enumerate() {
            if value.is_empty() {
                continue;
            }
            let letters = fold(value).len();
            if let Some(spellings) = spellings::of_amount(value) {
                patterns.extend(spellings.iter().map(|text| Pattern::new(index, text, true)));
            } else if letters == 0 || (letters <= 2 && value.ends_with(['+', '#', '-', '*'])) {
                literals.push((index, value.to_owned()));
            } else {
                patterns.push(Pattern::new(index, value, false));
            }
        }
        let mut index = Index::<Vec<Pattern>>::default();
        for pattern in patterns {
            index.entry(&pattern.keys[..pattern.keys.len().min(KEY_LETTERS)]).push(pattern);
        }
        Self { patterns: index, names: Names::new(values), literals }
    }

    pub fn endings(&self) -> Vec<Ending> {
        [self.patterns.endings(), self.names.endings()].concat()
    }

    /// The places that may state a value, which include every one that does.
    pub fn places(
        &self,
        outline: &Outline,
        purpose: Purpose,
    ) -> impl Iterator<Item = Range<usize>> {
        self.candidates(outline, purpose).map(|(_, at)| at).chain(self.names.places(outline))
    }

    /// The patterns that pass every check that needs no letters, and where.
    fn candidates(
        &self,
        outline: &Outline,
        purpose: Purpose,
    ) -> impl Iterator<Item = (&Pattern, Range<usize>)> {
        // No shorter value survives turning, though an asker may turn one of three letters.
        let shortest = outline.shortest.max(match (outline.turned, purpose) {
            (false, _) => 0,
            (true, Purpose::Question) => SHORTEST_TURNED - 1,
            (true, _) => SHORTEST_TURNED,
        });
        let mut places = self.patterns.find(&outline.sifted);
        // Of two spellings that end together, the longer one is the match.
        places.sort_by_key(|(at, _)| (at.end, at.start));
        let candidates = places.into_iter().flat_map(|(at, patterns)| {
            patterns.iter().map(move |pattern| (pattern, at.start..at.start + pattern.keys.len()))
        });
        candidates.filter(move |(pattern, at)| {
            let keys = outline.sifted.keys.get(at.clone());
            pattern.has_at_least(shortest) && keys.is_some_and(|keys| pattern.has_keys(keys))
        })
    }

    pub fn find(&self, reading: &Reading, purpose: Purpose) -> Vec<Match> {
        let text = reading.letters;
        let mut matches = Vec::new();
        let mut ends = FxHashMap::default();
        for (pattern, at) in self.candidates(&reading.outline, purpose) {
            // Masking must also cover the second of two occurrences that overlap.
            let repeats = purpose != Purpose::Masking
                && ends.get(&pattern.value).is_some_and(|&end| at.start < end);
            if repeats || !states(pattern, reading, at.clone(), purpose) {
                continue;
            }
            ends.insert(pattern.value, at.end);
            let spelled = reading.encoding == PLAIN && pattern.is_spelled_out(text, at.clone());
            let encoding = if spelled { SPELLED } else { reading.encoding };
            matches.push(Match { value: pattern.value, letters: at, encoding });
        }
        let mut starts =
            FxHashSet::from_iter(matches.iter().map(|it| (it.value, it.letters.start)));
        for (value, letters) in self.names.find(reading) {
            if starts.insert((value, letters.start)) {
                let encoding = if reading.encoding == PLAIN { INFLECTED } else { reading.encoding };
                matches.push(Match { value, letters, encoding });
            }
        }
        matches
    }

    /// Each value without usable letters that stands in `text`, and its bytes there.
    pub fn find_literals(&self, text: &str) -> Vec<(usize, Range<usize>)> {
        let mut found = Vec::new();
        for (index, literal) in &self.literals {
            let places = text.match_indices(literal);
            found.extend(places.map(|(at, _)| (*index, at..at + literal.len())));
        }
        found
    }
}

/// Whether a candidate passes the checks that need letters.
fn states(pattern: &Pattern, reading: &Reading, at: Range<usize>, purpose: Purpose) -> bool {
    let (text, seen) = (reading.letters, &reading.letters[at.clone()]);
    let turnable = || purpose == Purpose::Question || pattern.survives_turning(seen);
    let delimited = || {
        pattern.stands_alone(text, at.clone())
            && !(pattern.is_short() && reading.misreads(at.clone()))
    };
    let unbroken = || seen[1..].iter().all(|letter| !letter.gap.is_visible());
    // Lines of code and wrapped prose spell short words by accident, but in lower case.
    let is_accident = reading.encoding == ACROSTIC
        && pattern.is_short()
        && !seen.iter().all(|letter| letter.upper || letter.is_digit());
    let masking = purpose == Purpose::Masking;
    !is_accident
        && (!reading.outline.turned || turnable())
        && (masking || delimited())
        && pattern.has_letters(seen)
        && ((masking && unbroken()) || pattern.has_spacing(text, at.clone()))
}
