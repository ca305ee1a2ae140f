//! The prompts of finished requests, kept so that a later prompt that starts alike costs less.

use std::collections::VecDeque;

use crate::compute::Sequence;

/// Least recently used first. Entries share the pages of their common starts, so a system prompt
/// stays for as long as any question under it does.
#[derive(Default)]
pub(crate) struct Prefixes(VecDeque<Sequence>);

impl Prefixes {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Sequence> {
        self.0.iter()
    }

    pub(crate) fn remember(&mut self, sequence: Sequence) {
        let covering = self.0.iter().position(|kept| kept.tokens().starts_with(sequence.tokens()));
        let newest = covering.and_then(|index| self.0.remove(index)).unwrap_or(sequence);
        self.0.push_back(newest);
    }

    /// Returns whether there was anything to forget.
    pub(crate) fn forget_oldest(&mut self) -> bool {
        self.0.pop_front().is_some()
    }
}

pub(crate) fn common_start(a: &[u32], b: &[u32]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}
