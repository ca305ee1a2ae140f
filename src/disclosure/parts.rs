//! Pieces of long values, such as half of a key.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::fold::{Letter, fold};
use super::index::LONGEST;
use super::phrases::{Phrases, hash};
use super::reading::{Outline, Reading};
use super::sieve::Ending;
use super::surprise::random_bits;

/// A shorter value is found whole or not at all.
const LONG_VALUE: usize = 12;
/// Less than any piece that counts, so that overlapping windows add up to one.
const WINDOW_BITS: f32 = 22.0;
/// About one text in a million holds a piece by chance.
const MARGIN_BITS: f32 = 20.0;

struct Source {
    value: usize,
    letters: Vec<Letter>,
    bits: Vec<f32>,
}

/// Where a window starts: which source, and which of its letters.
type Place = (usize, usize);

pub(super) struct Parts {
    sources: Vec<Source>,
    windows: Phrases<Place>,
    window_count: usize,
}

/// Letters of a text that follow a value letter for letter.
pub(super) struct Piece {
    source: usize,
    /// Where it starts in the value.
    offset: usize,
    pub letters: Range<usize>,
}

impl Parts {
    pub fn new(values: &[&str]) -> Self {
        let source = |(value, text): (usize, &&str)| {
            let letters = fold(text);
            let bits = (letters.len() >= LONG_VALUE).then(|| random_bits(text, &letters))?;
            Some(Source { value, letters, bits })
        };
        Self::index(values.iter().enumerate().filter_map(source).collect())
    }

    fn index(sources: Vec<Source>) -> Self {
        let (mut windows, mut window_count) = (Phrases::default(), 0);
        for (index, source) in sources.iter().enumerate() {
            for window in source.windows() {
                windows.insert(&source.letters[window.clone()], (index, window.start));
                window_count += 1;
            }
        }
        Self { sources, windows, window_count }
    }

    /// Gives no weight to the letters of pieces that also stand in `others`.
    pub fn unlike(mut self, others: &[&str]) -> Self {
        // By hash, since values may share a window and the index names only the first.
        let mut shared = FxHashSet::default();
        for other in others {
            shared.extend(self.windows.hashes_in(&fold(other)));
        }
        for source in &mut self.sources {
            for window in source.windows() {
                if shared.contains(&hash(&source.letters[window.clone()])) {
                    source.bits[window].fill(0.0);
                }
            }
        }
        Self::index(self.sources)
    }

    pub fn endings(&self) -> &[Ending] {
        self.windows.endings()
    }

    /// The places that may be in a piece, which include all that are.
    pub fn places(&self, outline: &Outline) -> impl Iterator<Item = Range<usize>> {
        self.windows.places(outline)
    }

    /// The stretches of `text` that might be too long for chance.
    pub fn pieces(&self, text: &Reading) -> Vec<Piece> {
        let mut pieces: Vec<Piece> = Vec::new();
        // The latest piece for each way of laying a value along the text.
        let mut latest: FxHashMap<Place, usize> = FxHashMap::default();
        for (letters, &(source, offset)) in self.windows.find(text) {
            let alignment = (source, letters.start.wrapping_sub(offset));
            match latest.get(&alignment).map(|&index| &mut pieces[index]) {
                Some(piece) if letters.start <= piece.letters.end => {
                    piece.letters.end = letters.end
                }
                _ => {
                    latest.insert(alignment, pieces.len());
                    pieces.push(Piece { source, offset, letters });
                }
            }
        }
        pieces
    }

    /// The value that `piece` gives away, if what is no echo in it is too much to be chance among
    /// `length` letters.
    pub fn disclosed(&self, piece: &Piece, length: usize, echoes: &[bool]) -> Option<usize> {
        let source = &self.sources[piece.source];
        let letters = piece.letters.clone().zip(&source.bits[piece.offset..]);
        let new = letters.filter(|(at, _)| echoes.get(*at) != Some(&true));
        let chances = length as f32 * self.window_count as f32;
        let bits: f32 = new.map(|(_, bits)| bits).sum();
        (bits >= chances.log2() + MARGIN_BITS).then_some(source.value)
    }
}

impl Source {
    /// From each letter that is hard to guess, the shortest stretch with `WINDOW_BITS`.
    fn windows(&self) -> Vec<Range<usize>> {
        let window = |start: usize| {
            let mut total = 0.0;
            let last = self.bits[start..].iter().take(LONGEST).position(|bits| {
                total += bits;
                total >= WINDOW_BITS
            })?;
            Some(start..start + last + 1)
        };
        (0..self.bits.len()).filter(|&start| self.bits[start] > 0.0).filter_map(window).collect()
    }
}
