//! A set of stretches of keys, compared by shape, in which a look-up takes the same time however
//! many there are.
//!
//! A long prompt has far too many overlapping stretches for an automaton, so only their hashes are
//! kept. The last few keys of a stretch say which lengths are worth looking up.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::keys::shape;
use super::sieve::{Ending, Sifted};

pub(super) const LONGEST: usize = u128::BITS as usize - 1;
/// A stretch is looked up by so many of its last keys in turn, and then by all of them.
const STEPS: [usize; 2] = [4, 12];

/// Stretches of 1 to `LONGEST` keys. Those with the same length and hash share a `T`.
#[derive(Default)]
pub(super) struct Index<T> {
    /// A bit for each length to look up first.
    first_lengths: u128,
    /// By length and hash.
    tails: FxHashMap<(usize, u64), Tail<T>>,
    endings: Vec<Ending>,
}

/// The last keys of one or more stretches.
#[derive(Default)]
struct Tail<T> {
    /// A bit for each length to look up next.
    next_lengths: u128,
    /// If these keys are a whole stretch.
    data: Option<T>,
}

impl<T: Default> Index<T> {
    pub fn entry(&mut self, keys: &[u8]) -> &mut T {
        let name = |length: usize| (length, lengthen(0, &keys[keys.len() - length..]));
        let mut lengths = &mut self.first_lengths;
        for step in STEPS.into_iter().filter(|&step| step < keys.len()) {
            *lengths |= 1 << step;
            lengths = &mut self.tails.entry(name(step)).or_default().next_lengths;
        }
        *lengths |= 1 << keys.len();
        self.endings.push(Ending::of(keys));
        self.tails.entry(name(keys.len())).or_default().data.get_or_insert_default()
    }
}

impl<T> Index<T> {
    /// What a sieve must let through for this index.
    pub fn endings(&self) -> &[Ending] {
        &self.endings
    }

    /// Every place where a stretch stands in `text`, in the order of their ends and then the
    /// shortest first. A hash may match by chance, so the caller checks the letters.
    pub fn find(&self, text: &Sifted) -> Vec<(Range<usize>, &T)> {
        let mut found = Vec::new();
        for &end in &text.ends {
            let (mut lengths, mut hash, mut hashed_from) = (self.first_lengths, 0, end);
            while lengths != 0 {
                let length = lengths.trailing_zeros() as usize;
                lengths &= lengths - 1;
                let Some(start) = end.checked_sub(length) else { break };
                (hash, hashed_from) = (lengthen(hash, &text.keys[start..hashed_from]), start);
                if let Some(tail) = self.tails.get(&(length, hash)) {
                    lengths |= tail.next_lengths;
                    found.extend(tail.data.as_ref().map(|data| (start..end, data)));
                }
            }
        }
        found
    }
}

/// The hash of a stretch once `before` is put in front of it.
fn lengthen(hash: u64, before: &[u8]) -> u64 {
    before.iter().rfold(hash, |hash, &key| hash.rotate_left(7) ^ u64::from(shape(key)))
}
