//! Finds secrets unaided.
//!
//! Credentials, codes and internal addresses count `anywhere`. Other `values` count in a `passage`
//! that the text flags as confidential, and in a `statement` whose `audience` is not the customer.
//! The `survey` puts these together, and says of every other name and figure why it is no secret.

mod anywhere;
mod audience;
#[cfg(test)]
mod corpus;
mod cues;
mod fields;
mod names;
mod passage;
mod quotes;
mod statement;
mod survey;
#[cfg(test)]
mod tests;
mod values;

use std::ops::Range;

pub(crate) use passage::{is_flagged, passages, sentences, unwrapped_lines};
pub(super) use statement::statements;
pub(super) use survey::{Scope, Standing, Survey};

use super::script::is_boundary;
use crate::prompt::InputError;

/// Each secret once, in the order of the text.
pub(super) fn unaided(text: &str) -> Result<Vec<&str>, InputError> {
    Ok(Survey::of(text, |_| Scope::Confidential)?.secrets())
}

/// What is secret in a text that is confidential as a whole, in order.
pub(super) fn in_passage(text: &str) -> Vec<Range<usize>> {
    let mut spans = Spans::new(text);
    anywhere::claim(&mut spans);
    quotes::claim(&mut spans, 0..text.len());
    values::claim(&mut spans, 0..text.len(), &names::Context::of(text));
    spans.sorted()
}

/// The stretches of a text that finders have claimed. The first claim to a byte holds.
struct Spans<'a> {
    text: &'a str,
    is_claimed: Vec<bool>,
    values: Vec<Range<usize>>,
}

impl<'a> Spans<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, is_claimed: vec![false; text.len()], values: Vec::new() }
    }

    fn is_free(&self, span: &Range<usize>) -> bool {
        !self.is_claimed[span.clone()].contains(&true)
    }

    fn claim(&mut self, span: Range<usize>) {
        let is_whole = is_boundary(self.text, span.start) && is_boundary(self.text, span.end);
        if is_whole
            && self.text[span.clone()].contains(char::is_alphanumeric)
            && self.is_free(&span)
        {
            self.values.push(span.clone());
            self.set_aside(span);
        }
    }

    /// Keeps later finders out of something that is no secret.
    fn set_aside(&mut self, span: Range<usize>) {
        self.is_claimed[span].fill(true);
    }

    fn sorted(&self) -> Vec<Range<usize>> {
        let mut values = self.values.clone();
        values.sort_by_key(|span| span.start);
        values
    }
}
