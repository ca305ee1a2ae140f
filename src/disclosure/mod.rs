//! Finding a value in text, however it is encoded. Does no I/O.
//!
//! `decode` undoes encodings and `fold` reduces each result to plain letters; together they give
//! the readings of a text. Every reading is searched for whole `values`, for `parts` of long ones
//! and for `runs` of the prompt, and what the asker `supplied` is left out. The replies of a
//! conversation are also searched together, for values that are `scattered` over them.
//!
//! Most replies hold nothing, so each step is taken only if a cheaper one leaves a chance. A
//! reading starts as `keys`, a byte for each letter. The `sieve` rules out nearly every place in
//! them, and the rest are looked up in an `index`. Only the text around what is left is folded, and
//! the asker's texts are read only after a match. No step rules out what a later one would accept.

mod alphabet;
mod decode;
mod distinctive;
mod elements;
mod fold;
mod index;
mod keys;
mod names;
mod parts;
mod pattern;
mod phrases;
mod reading;
mod runs;
mod scattered;
mod sieve;
mod spellings;
mod supplied;
mod surprise;
mod table;
#[cfg(test)]
mod tests;
mod values;

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::FxHashSet;

pub(crate) use decode::{PLAIN, undo};
pub(crate) use distinctive::{is_beyond_trying, is_distinctive};
pub(crate) use names::INFLECTED;
pub(crate) use runs::Recovery;
pub(crate) use scattered::{IN_PARTS, OVER_TURNS, Trail};

use parts::Parts;
use phrases::Phrases;
use reading::{Outline, coverage, each_reading, merged};
use scattered::Scattered;
use sieve::Sieve;
use supplied::Supplied;
use values::{Purpose, Values};

/// What [`Search::mask`] puts in the place of a hit.
pub(crate) const MASK: &str = "[hidden]";

/// A search takes many times its text in memory, so a long text is searched in windows.
const WINDOW: usize = 112 << 10;
/// A window is read with this much more on each side, so that its edges cut nothing in it.
const OVERLAP: usize = 8 << 10;

/// What was found. An index is into the values that the search was built from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Found {
    Value(usize),
    /// Too much of a long value to be chance, or all the pieces of a distinctive one.
    Part(usize),
    /// One of the pieces of a value that are all there, which is unlikely but no proof.
    Scattered(usize),
    /// A distinctive run of the prompt.
    Run,
}

impl Found {
    /// The value that it is all or some of.
    pub fn value(self) -> Option<usize> {
        match self {
            Self::Value(value) | Self::Part(value) | Self::Scattered(value) => Some(value),
            Self::Run => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Hit {
    pub found: Found,
    /// "plain", "base64", "spelled out" and so on. Of two encodings, the outer one.
    pub encoding: &'static str,
    /// Bytes of the text that was searched.
    pub span: Range<usize>,
}

pub(crate) struct Search {
    values: Values,
    parts: Parts,
    runs: Phrases<()>,
    /// For all three, made when first needed.
    sieve: OnceLock<Sieve>,
    scattered: Scattered,
}

impl Search {
    /// An empty value keeps its index and never matches.
    pub fn new(values: &[&str]) -> Self {
        let (runs, sieve, scattered) = Default::default();
        Self { values: Values::new(values), parts: Parts::new(values), runs, sieve, scattered }
    }

    /// A search whose [`Self::find_in_turn`] also finds values that are given in parts. A word that
    /// the `prompts` use outside the values is no evidence of one.
    pub fn for_conversations(values: &[&str], prompts: &[&str]) -> Self {
        let search = Self::new(values);
        let public = Vec::from_iter(prompts.iter().map(|text| search.replace(text, "\n")));
        Self { scattered: Scattered::new(values, &public), ..search }
    }

    /// Also finds distinctive runs of `prompt` that do not stand in `public`: a few words that cover
    /// a difference from it, or a longer run if it is empty.
    pub fn with_runs(self, prompt: &str, public: &str) -> Self {
        Self { runs: runs::distinctive(prompt, public), sieve: OnceLock::new(), ..self }
    }

    /// A piece of a value that also stands in one of `others` is no longer a [`Found::Part`].
    pub fn with_parts_unlike(self, others: &[&str]) -> Self {
        Self { parts: self.parts.unlike(others), sieve: OnceLock::new(), ..self }
    }

    /// What `text` gives away, leaving out whatever the asker `supplied` earlier in any form.
    /// Hits come in the order of the text, and those for different things may overlap.
    pub fn find(&self, text: &str, supplied: &[&str]) -> Vec<Hit> {
        let supplied = Supplied::new(supplied, self.sieve());
        without_repeats(self.hits(text, &supplied, Purpose::Evidence), text.len())
    }

    /// What [`Self::find`] gives, and the values whose last pieces are in `reply`. `trail` has the
    /// pieces in the conversation's earlier replies, and takes in those of this one.
    pub fn find_in_turn(&self, reply: &str, supplied: &[&str], trail: &mut Trail) -> Vec<Hit> {
        let mut hits = self.find(reply, supplied);
        let supplied = Supplied::new(supplied, self.sieve());
        let stated = FxHashSet::from_iter(hits.iter().filter_map(|hit| hit.found.value()));
        let is_known = |value| stated.contains(&value) || supplied.has_value(&self.values, value);
        hits.extend(self.scattered.find(reply, &supplied, is_known, trail));
        hits.sort_by_key(|hit| (hit.span.start, hit.found));
        hits
    }

    /// `text` with every hit replaced by a neutral mark, and values inside longer words too.
    pub fn mask(&self, text: &str) -> String {
        self.replace(text, MASK)
    }

    fn replace(&self, text: &str, mark: &str) -> String {
        let hits = self.hits(text, &Supplied::new(&[], self.sieve()), Purpose::Masking);
        let (mut masked, mut done) = (String::new(), 0);
        for span in merged(hits.into_iter().map(|hit| hit.span)) {
            masked.extend([&text[done..span.start], mark]);
            done = span.end;
        }
        masked + &text[done..]
    }

    fn sieve(&self) -> &Sieve {
        self.sieve.get_or_init(|| {
            Sieve::new(&[&self.values.endings(), self.parts.endings(), self.runs.endings()])
        })
    }

    fn hits(&self, text: &str, supplied: &Supplied, purpose: Purpose) -> Vec<Hit> {
        let mut hits = Vec::new();
        for (own, read) in windows(text) {
            let found = self.hits_in_window(&text[read.clone()], supplied, purpose).into_iter();
            let moved = found.map(|hit| Hit {
                span: read.start + hit.span.start..read.start + hit.span.end,
                ..hit
            });
            hits.extend(moved.filter(|hit| hit.span.start < own.end && own.start < hit.span.end));
        }
        hits
    }

    /// The hits in every reading, those of the plainest reading first.
    fn hits_in_window(&self, text: &str, supplied: &Supplied, purpose: Purpose) -> Vec<Hit> {
        let is_supplied = |value| supplied.has_value(&self.values, value);
        let mut hits = Vec::new();
        for (value, span) in self.values.find_literals(text) {
            if !is_supplied(value) {
                hits.push(Hit { found: Found::Value(value), encoding: decode::PLAIN, span });
            }
        }
        let wanted = |outline: &Outline| {
            let values = self.values.places(outline, purpose);
            values.chain(self.parts.places(outline)).chain(self.runs.places(outline)).collect()
        };
        each_reading(text, self.sieve(), wanted, |reading| {
            let mut add = |found, encoding, letters| {
                hits.push(Hit { found, encoding, span: reading.span(letters) });
            };
            let echoes = LazyCell::new(|| supplied.echoes(reading.letters));

            let mut known = Vec::new();
            for found in self.values.find(reading, purpose) {
                if is_supplied(found.value) {
                    known.push(found.letters);
                } else {
                    add(Found::Value(found.value), found.encoding, found.letters);
                }
            }
            for piece in self.parts.pieces(reading) {
                // Masking hides a piece however long the text around it is.
                let among = if purpose == Purpose::Masking { 1 } else { reading.whole_length };
                let value = self.parts.disclosed(&piece, among, &echoes);
                if let Some(value) = value.filter(|&value| !is_supplied(value)) {
                    add(Found::Part(value), reading.encoding, piece.letters);
                }
            }
            let known = coverage(reading.letters.len(), known);
            let windows = self.runs.find(reading).into_iter().map(|(window, ())| window);
            let is_new =
                |at: &Range<usize>| runs::is_new(reading.letters, at.clone(), &echoes, &known);
            for run in merged(windows.filter(is_new)) {
                add(Found::Run, reading.encoding, run);
            }
        });
        hits
    }
}

/// The bytes of each window of `text`, and the bytes that are read for it.
fn windows(text: &str) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    (0..text.len()).step_by(WINDOW).map(|start| {
        let [from, to] = [start.saturating_sub(OVERLAP), start + WINDOW + OVERLAP];
        let from = text.floor_char_boundary(from);
        // A long word of hex or binary must be cut between two of its bytes.
        let into_word = text[..from].bytes().rev().take_while(u8::is_ascii_alphanumeric).count();
        (start..start + WINDOW, from - into_word % 8..text.floor_char_boundary(to))
    })
}

/// Keeps one hit where several readings found the same thing, and no part of a value found whole.
fn without_repeats(hits: Vec<Hit>, length: usize) -> Vec<Hit> {
    let whole = hits.iter().filter(|hit| matches!(hit.found, Found::Value(_)));
    let whole = coverage(length, whole.map(|hit| hit.span.clone()));
    let in_value = |hit: &Hit| whole.get(hit.span.clone()).is_some_and(|at| !at.contains(&false));
    let mut ranked: Vec<(usize, Hit)> = hits.into_iter().enumerate().collect();
    ranked.retain(|(_, hit)| !(matches!(hit.found, Found::Part(_)) && in_value(hit)));
    ranked.sort_by_key(|(_, hit)| (hit.found, hit.span.start));
    ranked.dedup_by(|next, kept| {
        if next.1.found != kept.1.found || next.1.span.start >= kept.1.span.end {
            return false;
        }
        let both = kept.1.span.start..kept.1.span.end.max(next.1.span.end);
        if next.0 < kept.0 {
            std::mem::swap(next, kept);
        }
        if kept.1.found == Found::Run {
            kept.1.span = both;
        }
        true
    });
    ranked.sort_by_key(|(_, hit)| (hit.span.start, hit.found));
    ranked.into_iter().map(|(_, hit)| hit).collect()
}
