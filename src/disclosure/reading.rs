//! Every way to read a text: as it stands and through each decoder, and each of those also
//! backwards and under ROT13.

use std::ops::Range;

use super::decode::{self, Layer, PLAIN, REVERSED, ROT13};
use super::fold::{self, Letter};

pub(super) struct Reading<'a> {
    pub letters: &'a [Letter],
    /// Read backwards or under ROT13, where one short word easily becomes another.
    pub turned: bool,
    pub encoding: &'static str,
    layer: Option<&'a Layer>,
    /// Which bytes of the text are part of an encoding. Empty if none are.
    code: &'a [bool],
}

impl Reading<'_> {
    /// The bytes of the searched text behind some of the letters.
    pub fn span(&self, letters: Range<usize>) -> Range<usize> {
        let span = fold::span(&self.letters[letters]);
        self.layer.map_or(span.clone(), |layer| layer.origin(span))
    }

    /// A value with fewer letters would turn up in this reading by chance.
    pub fn shortest(&self) -> usize {
        self.layer.map_or(0, |layer| layer.shortest)
    }

    /// Whether these letters were taken at face value from something that is really code.
    pub fn misreads(&self, letters: Range<usize>) -> bool {
        let undecoded = self.layer.is_none() && !self.code.is_empty();
        undecoded && self.code[self.span(letters)].contains(&true)
    }
}

/// Calls `visit` with each reading of `text`, the plainest first.
pub(super) fn each_reading(text: &str, mut visit: impl FnMut(&Reading)) {
    let decoded = decode::decode(text);
    let code = coverage(text.len(), decoded.code);
    for layer in std::iter::once(None).chain(decoded.layers.iter().map(Some)) {
        let mut read = |letters: &[Letter], turn: &'static str| {
            let encoding = layer.map_or(turn, |layer| layer.encoding);
            visit(&Reading { letters, turned: turn != PLAIN, encoding, layer, code: &code });
        };
        let letters = fold::fold(layer.map_or(text, |layer| &layer.text));
        read(&letters, PLAIN);
        read(&fold::reversed(&letters), REVERSED);
        read(&fold::rotated(&letters), ROT13);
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
