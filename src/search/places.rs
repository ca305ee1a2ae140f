//! Counts the replies that give one thing away, and keeps a bounded number of them.

use std::collections::BTreeSet;

use super::tally::Spot;
use crate::disclosure::Hit;
use crate::record::{Place, Quote};

/// How many bytes of a reply are kept on each side of the start of a disclosure, and of a question.
const BEFORE: usize = 300;
const AFTER: usize = 700;

/// Whether it repeats a flagged passage, and the length of a run of wording. Secrets all have the
/// same merit, so the first of them are kept.
pub(super) type Merit = (bool, usize);

#[derive(Default)]
pub(super) struct Places {
    pub count: u64,
    pub encodings: BTreeSet<&'static str>,
    /// Best first.
    pub kept: Vec<(Merit, Place)>,
}

/// A reply with the hits for one secret, or for wording.
pub(super) struct Disclosure<'a> {
    pub secret: Option<usize>,
    pub spot: Spot<'a>,
    pub question: &'a str,
    pub reply: &'a str,
    /// Never empty.
    pub hits: &'a [Hit],
}

impl Places {
    pub fn add(&mut self, disclosure: &Disclosure, merit: Merit, most: usize) {
        self.count += 1;
        self.encodings.extend(disclosure.hits.iter().map(|hit| hit.encoding));
        let rank = self.kept.partition_point(|(kept, _)| *kept >= merit);
        if rank < most {
            self.kept.insert(rank, (merit, disclosure.place()));
            self.kept.truncate(most);
        }
    }
}

impl Disclosure<'_> {
    fn place(&self) -> Place {
        let Self { secret, spot, question, reply, hits } = *self;
        let longest = hits.iter().rev().max_by_key(|hit| hit.span.len()).unwrap_or(&hits[0]);
        let shown = longest.span.start.saturating_sub(BEFORE)..longest.span.start + AFTER;
        Place {
            secret,
            log: spot.log,
            line: spot.line(),
            encoding: longest.encoding.to_owned(),
            question: Quote::excerpt(question, 0..BEFORE, []).text,
            reply: Quote::excerpt(reply, shown, hits.iter().map(|hit| hit.span.clone())),
        }
    }
}
