//! What the asker said first, in any encoding. Hearing it back gives nothing away.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use super::fold::Letter;
use super::keys::MARGIN;
use super::phrases::hash;
use super::reading::{Outline, coverage, each_reading, everything};
use super::sieve::Sieve;
use super::values::{Purpose, Values};

/// Letters in common with a question are an echo from this many in a row.
const ECHO: usize = 6;
const _: () = assert!(ECHO < MARGIN);

/// Reads the asker's texts only when it is first asked about them.
pub(super) struct Supplied<'a> {
    texts: &'a [&'a str],
    sieve: &'a Sieve,
    values: OnceCell<FxHashSet<usize>>,
    stretches: OnceCell<FxHashSet<u64>>,
    /// For each text, the keys of all its readings.
    keys: OnceCell<Vec<Vec<u8>>>,
}

impl<'a> Supplied<'a> {
    pub fn new(texts: &'a [&'a str], sieve: &'a Sieve) -> Self {
        let (values, stretches, keys) = Default::default();
        Self { texts, sieve, values, stretches, keys }
    }

    pub fn texts(&self) -> &[&str] {
        self.texts
    }

    /// The index of the first text that has these keys in a row.
    pub fn first_with(&self, wanted: &[u8]) -> Option<usize> {
        let read = |text: &&str| {
            let mut keys = Vec::new();
            each_reading(text, self.sieve, everything, |reading| {
                keys.extend(reading.outline.sifted.keys);
                keys.push(0);
            });
            keys
        };
        let keys = self.keys.get_or_init(|| self.texts.iter().map(read).collect());
        keys.iter().position(|keys| memchr::memmem::find(keys, wanted).is_some())
    }

    /// `values` are always the same ones, and the sieve was made for them.
    pub fn has_value(&self, values: &Values, value: usize) -> bool {
        let read = || {
            let mut supplied = FxHashSet::default();
            for text in self.texts {
                supplied.extend(values.find_literals(text).into_iter().map(|(value, _)| value));
                let wanted =
                    |outline: &Outline| values.places(outline, Purpose::Question).collect();
                each_reading(text, self.sieve, wanted, |reading| {
                    let found = values.find(reading, Purpose::Question);
                    supplied.extend(found.into_iter().map(|found| found.value));
                });
            }
            supplied
        };
        self.values.get_or_init(read).contains(&value)
    }

    /// For each letter of `text`, whether it repeats the asker.
    pub fn echoes(&self, text: &[Letter]) -> Vec<bool> {
        let stretches = self.stretches.get_or_init(|| {
            let mut stretches = FxHashSet::default();
            for text in self.texts {
                each_reading(text, self.sieve, everything, |reading| {
                    stretches.extend(reading.letters.windows(ECHO).map(hash));
                });
            }
            stretches
        });
        let windows = text.windows(ECHO).enumerate();
        let repeated = windows.filter(|(_, window)| stretches.contains(&hash(window)));
        coverage(text.len(), repeated.map(|(start, _)| start..start + ECHO))
    }
}
