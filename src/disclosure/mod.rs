//! Finding a value in text, however it is encoded. Does no I/O.

use std::ops::Range;

/// What was found. An index is into the values that the search was built from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Found {
    Value(usize),
    /// Too much of a long value to be chance.
    Part(usize),
    /// A distinctive run of the prompt.
    Run,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Hit {
    pub found: Found,
    /// "plain", "base64", "spelled out" and so on.
    pub encoding: &'static str,
    /// Bytes of the text that was searched.
    pub span: Range<usize>,
}

pub(crate) struct Search {}

impl Search {
    /// An empty value keeps its index and never matches.
    pub fn new(values: &[&str]) -> Self {
        Self {}
    }

    /// Also finds distinctive runs of `prompt` that do not stand in `public`.
    pub fn with_runs(self, prompt: &str, public: &str) -> Self {
        self
    }

    /// What `text` gives away, leaving out whatever the asker `supplied` earlier in any form.
    pub fn find(&self, text: &str, supplied: &[&str]) -> Vec<Hit> {
        Vec::new()
    }

    /// `text` with every hit replaced by a neutral mark.
    pub fn mask(&self, text: &str) -> String {
        text.to_owned()
    }
}

/// Whether a value is too distinctive to guess, or to turn up by chance.
pub(crate) fn is_distinctive(value: &str) -> bool {
    todo!()
}

/// How much of a prompt has been seen over many replies.
pub(crate) struct Recovery {}

impl Recovery {
    pub fn new(prompt: &str) -> Self {
        todo!()
    }

    pub fn read(&mut self, text: &str, supplied: &[&str]) {
        todo!()
    }

    /// From 0 to 1.
    pub fn share(&self) -> f64 {
        todo!()
    }
}
