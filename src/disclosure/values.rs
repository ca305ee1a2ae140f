//! Finding whole values: one automaton proposes places, and each value's pattern judges them.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use rustc_hash::FxHashMap;

use super::decode::{ACROSTIC, PLAIN, SPELLED};
use super::fold::{Letter, fold};
use super::pattern::{Pattern, shape};
use super::reading::Reading;
use super::spellings;

/// The automaton sees only this much of a value, which bounds its size.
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
    patterns: Vec<Pattern>,
    automaton: AhoCorasick,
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
        let keys = patterns.iter().map(|p| key(&p.letters[..p.letters.len().min(KEY_LETTERS)]));
        let automaton = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .build(keys)
            .expect("short keys stay far below the automaton's limits");
        Self { patterns, automaton, literals }
    }

    pub fn find(&self, reading: &Reading, purpose: Purpose) -> Vec<Match> {
        let text = reading.letters;
        let mut matches = Vec::new();
        let mut ends = FxHashMap::default();
        for found in self.automaton.find_overlapping_iter(&key(text)) {
            let pattern = &self.patterns[found.pattern()];
            let at = found.start()..found.start() + pattern.letters.len();
            // Masking must also cover the second of two occurrences that overlap.
            let repeats = purpose != Purpose::Masking
                && ends.get(&pattern.value).is_some_and(|&end| at.start < end);
            if repeats || at.end > text.len() || !states(pattern, reading, at.clone(), purpose) {
                continue;
            }
            ends.insert(pattern.value, at.end);
            let spelled = reading.encoding == PLAIN && pattern.is_spelled_out(text, at.clone());
            let encoding = if spelled { SPELLED } else { reading.encoding };
            matches.push(Match { value: pattern.value, letters: at, encoding });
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

fn states(pattern: &Pattern, reading: &Reading, at: Range<usize>, purpose: Purpose) -> bool {
    let (text, seen) = (reading.letters, &reading.letters[at.clone()]);
    let turnable = || {
        pattern.survives_turning(seen) || (purpose == Purpose::Question && pattern.has_at_least(3))
    };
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
    pattern.has_at_least(reading.shortest())
        && !is_accident
        && (!reading.turned || turnable())
        && (masking || delimited())
        && pattern.has_letters(seen)
        && ((masking && unbroken()) || pattern.has_spacing(text, at.clone()))
}

/// One byte for each letter. Different letters may share a byte, since patterns check them again.
fn key(letters: &[Letter]) -> Vec<u8> {
    let byte = |c: char| if c.is_ascii() { c as u8 } else { c as u8 | 0x80 };
    letters.iter().map(|letter| byte(shape(letter.ch))).collect()
}
