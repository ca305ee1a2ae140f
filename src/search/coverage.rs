//! How much of the logs could be read, whatever is searched for.

use std::collections::BTreeMap;

use super::log::Flaw;
use super::tally::Tally;
use crate::record::Log;

#[derive(Default)]
pub(super) struct Coverage {
    pub logs: Vec<Log>,
    pub flaws: BTreeMap<Flaw, Tally>,
    pub unknown_speakers: Tally,
    /// Spans that tell of an answer without its text.
    pub unrecorded: Tally,
    /// The logs in which the assistant says nothing in words.
    pub without_replies: Vec<usize>,
    /// The text in the first of those that could not be placed.
    pub other_text: Tally,
    /// The first log with many replies that are all the same.
    pub monotonous: Option<usize>,
    /// The first log that is not in Unicode, and the guess at its encoding.
    pub guessed_encoding: Option<(usize, &'static str)>,
}

impl Coverage {
    pub fn replies(&self) -> u64 {
        self.logs.iter().map(|log| log.replies).sum()
    }
}
