//! A set of stretches of letters that must match exactly.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::fold::Letter;
use super::index::Index;
use super::keys;
use super::reading::{Outline, Reading};
use super::sieve::{Ending, Sifted};

/// Any large odd number will do.
const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

/// Stands for `letters` wherever they are only compared.
pub(super) fn hash(letters: &[Letter]) -> u64 {
    letters.iter().fold(0, |hash, letter| extended(hash, letter.ch))
}

/// The hash of some letters once `ch` follows them.
pub(super) fn extended(hash: u64, ch: char) -> u64 {
    hash.wrapping_mul(BASE).wrapping_add(ch.into())
}

/// Stretches that fit an [`Index`], each with a `T`.
#[derive(Default)]
pub(super) struct Phrases<T> {
    index: Index<()>,
    by_hash: FxHashMap<u64, T>,
}

impl<T> Phrases<T> {
    /// A stretch that is already there keeps its first `T`.
    pub fn insert(&mut self, letters: &[Letter], data: T) {
        self.by_hash.entry(hash(letters)).or_insert_with(|| {
            self.index.entry(&keys::of(letters));
            data
        });
    }

    pub fn endings(&self) -> &[Ending] {
        self.index.endings()
    }

    /// The places that may be a stretch, which include every one that is.
    pub fn places(&self, outline: &Outline) -> impl Iterator<Item = Range<usize>> {
        self.index.find(&outline.sifted).into_iter().map(|(at, ())| at)
    }

    /// Every place where a stretch stands in `reading`, in the order of their ends.
    pub fn find(&self, reading: &Reading) -> Vec<(Range<usize>, &T)> {
        let data = |at: Range<usize>| self.by_hash.get(&hash(&reading.letters[at]));
        self.places(&reading.outline).filter_map(|at| Some((at.clone(), data(at)?))).collect()
    }

    /// The hashes of what may be a stretch in `text`, which include those of every one that is.
    pub fn hashes_in(&self, text: &[Letter]) -> impl Iterator<Item = u64> {
        let unsifted = Sifted { keys: &keys::of(text), ends: (1..=text.len()).collect() };
        self.index.find(&unsifted).into_iter().map(|(at, ())| hash(&text[at]))
    }
}

impl<'a> FromIterator<&'a [Letter]> for Phrases<()> {
    fn from_iter<I: IntoIterator<Item = &'a [Letter]>>(stretches: I) -> Self {
        let mut phrases = Self::default();
        stretches.into_iter().for_each(|letters| phrases.insert(letters, ()));
        phrases
    }
}
