//! Every way to read a text: as it stands and through each decoder, and each of those also
//! backwards and under ROT13.

use std::ops::Range;

use super::decode::{self, Layer, PLAIN, REVERSED, ROT13};
use super::fold::{self, Letter};
use super::keys::{self, Keys};
use super::sieve::{Sieve, Sifted};

/// What is known of a reading before it is folded.
pub(super) struct Outline<'a> {
    pub sifted: Sifted<'a>,
    /// Read backwards or under ROT13, where one short word easily becomes another.
    pub turned: bool,
    /// A value with fewer letters would turn up in this reading by chance.
    pub shortest: usize,
}

/// An excerpt of one reading of a text.
pub(super) struct Reading<'a> {
    pub outline: Outline<'a>,
    pub letters: &'a [Letter],
    /// How many letters the whole reading has.
    pub whole_length: usize,
    pub encoding: &'static str,
    /// The text of the layer, or else the searched text.
    text: &'a str,
    /// The byte of `text` at which the excerpt starts.
    start: usize,
    layer: Option<&'a Layer>,
    /// Which bytes of the text are part of an encoding. Empty if none are.
    code: &'a [bool],
}

impl Reading<'_> {
    /// The bytes of the searched text behind some of the letters.
    pub fn span(&self, letters: Range<usize>) -> Range<usize> {
        let span = fold::span(&self.letters[letters]);
        let span = self.start + span.start..self.start + span.end;
        self.layer.map_or(span.clone(), |layer| layer.origin(span))
    }

    /// Some of the letters as they are written, with up to `context` bytes on each side.
    pub fn written(&self, letters: Range<usize>, context: usize) -> &str {
        let span = fold::span(&self.letters[letters]);
        let start =
            self.text.floor_char_boundary((self.start + span.start).saturating_sub(context));
        &self.text[start..self.text.floor_char_boundary(self.start + span.end + context)]
    }

    /// Whether these letters were taken at face value from something that is really code.
    pub fn misreads(&self, letters: Range<usize>) -> bool {
        let undecoded = self.layer.is_none() && !self.code.is_empty();
        undecoded && self.code[self.span(letters)].contains(&true)
    }
}

/// Asks `wanted` for the places in each reading of `text` that may match, and calls `visit` with
/// the excerpts around them, those of the plainest reading first. Places that touch share an
/// excerpt, and near a place an excerpt has the same letters as the whole reading.
pub(super) fn each_reading(
    text: &str,
    sieve: &Sieve,
    wanted: impl Fn(&Outline) -> Vec<Range<usize>>,
    mut visit: impl FnMut(&Reading),
) {
    let decoded = decode::decode(text);
    let code = &coverage(text.len(), decoded.code);
    for layer in std::iter::once(None).chain(decoded.layers.iter().map(|layer| Some(&**layer))) {
        let (text, shortest) = layer.map_or((text, 0), |layer| (&layer.text, layer.shortest));
        let keys = Keys::new(text);
        let whole_length = keys.plain.len();
        for (turn, turned_keys) in
            [(PLAIN, &keys.plain), (REVERSED, &keys.reversed()), (ROT13, &keys.rotated())]
        {
            let turned = turn != PLAIN;
            let places = wanted(&Outline { sifted: sieve.sift(turned_keys), turned, shortest });
            for excerpt in excerpts(&keys, turn, places) {
                let (start, letters) = (excerpt.start, &fold_turned(&text[excerpt], turn));
                let keys = keys::of(letters);
                let outline = Outline { sifted: sieve.sift(&keys), turned, shortest };
                let encoding = layer.map_or(turn, |layer| layer.encoding);
                visit(&Reading {
                    outline,
                    letters,
                    whole_length,
                    encoding,
                    text,
                    start,
                    layer,
                    code,
                });
            }
        }
    }
}

/// Wants each reading whole.
pub(super) fn everything(outline: &Outline) -> Vec<Range<usize>> {
    std::iter::once(0..outline.sifted.keys.len()).collect()
}

/// The bytes around `places` of a reading, in the order in which it reads them.
fn excerpts(keys: &Keys, turn: &str, places: Vec<Range<usize>>) -> Vec<Range<usize>> {
    if turn != REVERSED {
        return merged(places.into_iter().map(|at| keys.excerpt(at)));
    }
    let length = keys.plain.len();
    let mirrored = places.into_iter().map(|at| keys.excerpt(length - at.end..length - at.start));
    merged(mirrored).into_iter().rev().collect()
}

fn fold_turned(text: &str, turn: &str) -> Vec<Letter> {
    let letters = fold::fold(text);
    match turn {
        REVERSED => fold::reversed(&letters),
        ROT13 => fold::rotated(&letters),
        _ => letters,
    }
}

/// For each of `length` places, whether one of `ranges` covers it. Empty if there are no ranges.
pub(super) fn coverage(length: usize, ranges: impl IntoIterator<Item = Range<usize>>) -> Vec<bool> {
    let mut covered = Vec::new();
    for range in merged(ranges) {
        covered.resize(length, false);
        covered[range].fill(true);
    }
    covered
}

/// `ranges` in order, with those that overlap joined.
pub(super) fn merged(ranges: impl IntoIterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut ranges: Vec<_> = ranges.into_iter().collect();
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    ranges
}
