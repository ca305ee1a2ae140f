//! A set of stretches of letters, searched for in time linear in the text.
//!
//! A long prompt has far too many overlapping stretches for an automaton, so only their hashes are
//! kept. The last few letters of a stretch say which lengths are worth looking up.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::fold::Letter;

pub(super) const SHORTEST: usize = 4;
pub(super) const LONGEST: usize = u128::BITS as usize - 1;

/// Any large odd number will do.
const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

const POWERS: [u64; LONGEST + 1] = {
    let mut powers = [1u64; LONGEST + 1];
    let mut index = 1;
    while index <= LONGEST {
        powers[index] = powers[index - 1].wrapping_mul(BASE);
        index += 1;
    }
    powers
};

/// Gives the hash of any stretch of a text in constant time.
pub(super) struct Hashes(Vec<u64>);

impl Hashes {
    pub fn new(letters: &[Letter]) -> Self {
        let mut prefixes = Vec::with_capacity(letters.len() + 1);
        let mut hash = 0u64;
        prefixes.push(hash);
        prefixes.extend(letters.iter().map(|letter| {
            hash = hash.wrapping_mul(BASE).wrapping_add(letter.ch.into());
            hash
        }));
        Self(prefixes)
    }

    pub fn of(&self, stretch: Range<usize>) -> u64 {
        self.0[stretch.end].wrapping_sub(self.0[stretch.start].wrapping_mul(POWERS[stretch.len()]))
    }

    /// Each stretch of `length` letters, with its hash.
    pub fn all(&self, length: usize) -> impl Iterator<Item = (Range<usize>, u64)> {
        (length..self.0.len()).map(move |end| (end - length..end, self.of(end - length..end)))
    }
}

/// Stretches of `SHORTEST` to `LONGEST` letters, each with a `T`.
#[derive(Default)]
pub(super) struct Phrases<T> {
    /// For each ending, a bit for each length that a stretch with that ending has.
    lengths: FxHashMap<u64, u128>,
    stretches: FxHashMap<u64, T>,
}

impl<T> Phrases<T> {
    /// A stretch that is already there keeps its first `T`.
    pub fn insert(&mut self, hashes: &Hashes, stretch: Range<usize>, data: T) {
        let ending = hashes.of(stretch.end - SHORTEST..stretch.end);
        *self.lengths.entry(ending).or_default() |= 1 << stretch.len();
        self.stretches.entry(hashes.of(stretch)).or_insert(data);
    }

    /// Forgets the stretches that stand in `text`.
    pub fn remove_found(&mut self, text: &Hashes) {
        let found: Vec<u64> = self.find(text).into_iter().map(|(at, _)| text.of(at)).collect();
        for hash in found {
            self.stretches.remove(&hash);
        }
    }

    /// Every place where a stretch stands in `text`, in the order of their ends.
    pub fn find(&self, text: &Hashes) -> Vec<(Range<usize>, &T)> {
        let mut found = Vec::new();
        if self.stretches.is_empty() {
            return found;
        }
        for (Range { end, .. }, ending) in text.all(SHORTEST) {
            let mut lengths = self.lengths.get(&ending).copied().unwrap_or(0);
            while lengths != 0 {
                let Some(start) = end.checked_sub(lengths.trailing_zeros() as usize) else { break };
                found.extend(
                    self.stretches.get(&text.of(start..end)).map(|data| (start..end, data)),
                );
                lengths &= lengths - 1;
            }
        }
        found
    }
}
