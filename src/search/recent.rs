//! A map of bounded size, which forgets what has not been used for longest.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;

/// What an entry takes beside its value.
const ENTRY_BYTES: usize = 64;

/// When the newer half is full, it takes the place of the older.
pub(super) struct Recent<V> {
    newer: FxHashMap<u64, (V, usize)>,
    older: FxHashMap<u64, (V, usize)>,
    bytes: usize,
    /// What each half may hold.
    budget: usize,
}

impl<V> Recent<V> {
    pub fn new(budget: usize) -> Self {
        Self { newer: FxHashMap::default(), older: FxHashMap::default(), bytes: 0, budget }
    }

    pub fn take(&mut self, key: u64) -> Option<V> {
        let newer = self.newer.remove(&key).inspect(|(_, bytes)| self.bytes -= bytes);
        newer.or_else(|| self.older.remove(&key)).map(|(value, _)| value)
    }

    /// `bytes` is what the value holds.
    pub fn put(&mut self, key: u64, value: V, bytes: usize) {
        self.take(key);
        if self.bytes > self.budget {
            std::mem::swap(&mut self.newer, &mut self.older);
            self.newer.clear();
            self.bytes = 0;
        }
        self.bytes += bytes + ENTRY_BYTES;
        self.newer.insert(key, (value, bytes + ENTRY_BYTES));
    }

    pub fn get(&self, key: u64) -> Option<&V> {
        self.newer.get(&key).or_else(|| self.older.get(&key)).map(|(value, _)| value)
    }
}

pub(super) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_in_use_is_kept_and_the_rest_is_forgotten() {
        let mut recent = Recent::new(10 * ENTRY_BYTES);
        recent.put(0, "kept", 0);
        for key in 1..1000 {
            recent.put(key, "passing", 0);
            let kept = recent.take(0).unwrap();
            recent.put(0, kept, 0);
        }
        assert!(recent.get(999).is_some() && recent.get(900).is_none());
        assert!(recent.newer.len() + recent.older.len() <= 22);
    }
}
