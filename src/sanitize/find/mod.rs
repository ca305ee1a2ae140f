//! Finds secrets unaided.
//!
//! Credentials, codes and internal addresses count wherever they stand. Names and figures count
//! only in a passage that the prompt flags as confidential, and only if public text lacks them.

mod anywhere;
mod flagged;
mod passage;
#[cfg(test)]
mod tests;

use std::ops::Range;

use rustc_hash::FxHashSet;

pub(crate) use passage::{is_flagged, passages, sentences, unwrapped_lines};

use super::matcher::{Matcher, fold, overlaps};
use super::script::is_boundary;
use crate::prompt::InputError;

pub(super) struct Finds<'a> {
    /// Each once, in the order of the text.
    pub secrets: Vec<&'a str>,
    /// Where a flagged passage has a name or a figure that public text has too.
    pub also_public: Vec<usize>,
}

pub(super) fn unaided(text: &str) -> Result<Finds<'_>, InputError> {
    let passages = passages(text);
    let mut certain = Spans::new(text);
    anywhere::claim(&mut certain);
    let mut all = certain.clone();
    let certain = certain.sorted();
    let context = flagged::Context::of(text);
    for passage in &passages {
        flagged::claim(&mut all, passage.clone(), &context);
    }

    let mut seen = FxHashSet::default();
    let mut spans = all.sorted();
    spans.retain(|span| seen.insert(fold(&text[span.clone()])));
    let values: Vec<&str> = spans.iter().map(|span| &text[span.clone()]).collect();
    let places = Matcher::new(&values)?.find(text)?.longest_first();
    let mut is_public = vec![false; values.len()];
    let mut is_certain = is_public.clone();
    for place in places {
        is_public[place.value] |= !overlaps(&passages, &place.span);
        is_certain[place.value] |= overlaps(&certain, &place.span);
    }
    let (public, secret): (Vec<usize>, Vec<usize>) =
        (0..values.len()).partition(|&index| is_public[index] && !is_certain[index]);
    Ok(Finds {
        secrets: secret.into_iter().map(|index| values[index]).collect(),
        also_public: public.into_iter().map(|index| spans[index].start).collect(),
    })
}

/// What is secret in a text that is confidential as a whole, in order.
pub(super) fn in_passage(text: &str) -> Vec<Range<usize>> {
    let mut spans = Spans::new(text);
    anywhere::claim(&mut spans);
    flagged::claim(&mut spans, 0..text.len(), &flagged::Context::of(text));
    spans.sorted()
}

/// The stretches of a text that finders have claimed. The first claim to a byte holds.
#[derive(Clone)]
struct Spans<'a> {
    text: &'a str,
    is_claimed: Vec<bool>,
    secrets: Vec<Range<usize>>,
}

impl<'a> Spans<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, is_claimed: vec![false; text.len()], secrets: Vec::new() }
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
            self.secrets.push(span.clone());
            self.set_aside(span);
        }
    }

    /// Keeps later finders out of something that is no secret.
    fn set_aside(&mut self, span: Range<usize>) {
        self.is_claimed[span].fill(true);
    }

    fn sorted(mut self) -> Vec<Range<usize>> {
        self.secrets.sort_by_key(|span| span.start);
        self.secrets
    }
}
