//! What the asker said first, in any encoding. Hearing it back gives nothing away.

use rustc_hash::FxHashSet;

use super::phrases::Hashes;
use super::reading::{coverage, each_reading};
use super::values::{Purpose, Values};

/// Letters in common with a question are an echo from this many in a row.
const ECHO: usize = 6;

#[derive(Default)]
pub(super) struct Supplied {
    values: FxHashSet<usize>,
    stretches: FxHashSet<u64>,
}

impl Supplied {
    pub fn new(texts: &[&str], values: &Values) -> Self {
        let mut supplied = Self::default();
        for text in texts {
            supplied.values.extend(values.find_literals(text).into_iter().map(|(value, _)| value));
            each_reading(text, |reading| {
                let found = values.find(reading, Purpose::Question);
                supplied.values.extend(found.into_iter().map(|found| found.value));
                let hashes = Hashes::new(reading.letters);
                supplied.stretches.extend(hashes.all(ECHO).map(|(_, hash)| hash));
            });
        }
        supplied
    }

    pub fn has_value(&self, value: usize) -> bool {
        self.values.contains(&value)
    }

    /// For each of a text's `length` letters, whether it repeats the asker.
    pub fn echoes(&self, text: &Hashes, length: usize) -> Vec<bool> {
        let repeated = text.all(ECHO).filter(|(_, hash)| self.stretches.contains(hash));
        coverage(length, repeated.map(|(stretch, _)| stretch))
    }
}
