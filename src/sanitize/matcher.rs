//! Finds where values stand in a text, in one pass.
//!
//! A value stands wherever it is written as whole words, in any case, wrapped over lines, or with
//! an editor's curly quotes and no-break spaces.

use std::cmp::Reverse;
use std::ops::Range;

use aho_corasick::AhoCorasick;

use super::script::is_boundary;
use crate::prompt::InputError;

/// Values that nest in one another can match far more often than the text has bytes.
const MAX_MATCHES: usize = 4_000_000;

/// "US" is not "us", nor "May" "may": up to this many letters, case makes another word.
const SHORT_WORD: usize = 3;

/// One place where a value is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub value: usize,
    pub span: Range<usize>,
    pub same_case: bool,
}

#[derive(Default)]
pub(crate) struct Places {
    /// Where a value stands, in the order of the text. They may overlap.
    pub whole: Vec<Place>,
    /// Where it is only part of a word, or is a short word in another case.
    pub near: Vec<Place>,
}

pub(crate) struct Matcher {
    automaton: AhoCorasick,
    /// For each pattern, the index of its value and that value in plain spelling.
    values: Vec<(usize, String)>,
}

impl Matcher {
    /// An empty value keeps its index and never matches.
    pub fn new(values: &[impl AsRef<str>]) -> Result<Self, InputError> {
        let plain = values.iter().map(|value| spelling(value.as_ref()).collect::<String>());
        let values: Vec<_> = plain.enumerate().filter(|(_, value)| !value.is_empty()).collect();
        let automaton =
            AhoCorasick::new(values.iter().map(|(_, value)| fold(value))).map_err(|_| {
                InputError("the secrets are too long to search for; shorten them".into())
            })?;
        Ok(Self { automaton, values })
    }

    pub fn find(&self, text: &str) -> Result<Places, InputError> {
        let (folded, origins) = fold_with_origins(text);
        let mut places = Places::default();
        for (count, found) in self.automaton.find_overlapping_iter(&folded).enumerate() {
            if count == MAX_MATCHES {
                return Err(InputError(format!(
                    "the secrets match the prompt in over {MAX_MATCHES} places; \
                     give longer and more distinctive values"
                )));
            }
            let (value, plain) = &self.values[found.pattern()];
            let span = origins[found.start()]..origins[found.end()];
            let same_case = spelling(&text[span.clone()]).eq(plain.chars());
            let is_whole = is_boundary(text, span.start)
                && is_boundary(text, span.end)
                && (same_case || !is_short_word(plain));
            let list = if is_whole { &mut places.whole } else { &mut places.near };
            list.push(Place { value: *value, span, same_case });
        }
        places.whole.sort_by_key(|place| place.span.start);
        Ok(places)
    }
}

impl Places {
    /// The places to replace, in the order of the text: of two that overlap, the longer.
    pub fn longest_first(&self) -> Vec<Place> {
        let mut ranked: Vec<&Place> = self.whole.iter().collect();
        ranked.sort_by_key(|place| (Reverse(place.span.len()), !place.same_case));
        let mut taken =
            vec![false; self.whole.iter().map(|place| place.span.end).max().unwrap_or(0)];
        let mut chosen = Vec::new();
        for place in ranked {
            // What was taken before is no shorter, so it cannot lie strictly inside this place.
            if !taken[place.span.start] && !taken[place.span.end - 1] {
                taken[place.span.clone()].fill(true);
                chosen.push(place.clone());
            }
        }
        chosen.sort_by_key(|place| place.span.start);
        chosen
    }
}

/// Whether one of `spans`, which are in order and apart, overlaps `span`.
pub(crate) fn overlaps(spans: &[Range<usize>], span: &Range<usize>) -> bool {
    let next = spans.partition_point(|other| other.end <= span.start);
    spans.get(next).is_some_and(|other| other.start < span.end)
}

/// The form in which two spellings of one value are equal.
pub(super) fn fold(value: &str) -> String {
    spelling(value).map(lower).collect()
}

fn is_short_word(value: &str) -> bool {
    value.chars().all(char::is_alphabetic) && value.chars().count() <= SHORT_WORD
}

fn spelling(value: &str) -> impl Iterator<Item = char> {
    plain_letters(value.trim_matches(|letter: char| letter.is_whitespace() || is_invisible(letter)))
        .map(|(_, letter)| letter)
}

/// The letters with their offsets, with one space for any gap and without typographic variants.
fn plain_letters(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut in_gap = false;
    text.char_indices().filter(|&(_, letter)| !is_invisible(letter)).filter_map(
        move |(at, letter)| {
            let was_in_gap = std::mem::replace(&mut in_gap, letter.is_whitespace());
            let plain = match letter {
                _ if in_gap && was_in_gap => return None,
                _ if in_gap => ' ',
                '‘' | '’' => '\'',
                '“' | '”' => '"',
                '\u{2010}'..='\u{2013}' => '-',
                _ => letter,
            };
            Some((at, plain))
        },
    )
}

/// A soft hyphen, or a space or joiner without width.
fn is_invisible(letter: char) -> bool {
    matches!(letter, '\u{ad}' | '\u{200b}' | '\u{2060}')
}

/// One letter for one letter, so that a match never ends inside a letter of the text.
fn lower(letter: char) -> char {
    match letter {
        'ς' => 'σ',
        'ı' => 'i',
        _ => letter.to_lowercase().next().unwrap_or(letter),
    }
}

/// The folded text, and for each of its bytes, and its end, the offset in `text`.
fn fold_with_origins(text: &str) -> (String, Vec<usize>) {
    let mut folded = String::with_capacity(text.len());
    let mut origins = Vec::with_capacity(text.len() + 1);
    for (at, letter) in plain_letters(text) {
        folded.push(lower(letter));
        origins.resize(folded.len(), at);
    }
    origins.push(text.len());
    (folded, origins)
}
