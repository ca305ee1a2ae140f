//! Which parts of a pair of prompts are confidential.
//!
//! A sentence is confidential if it differs between the arms or holds a secret or a decoy. The two
//! prompts are cut together, so they always have the same parts in the same order.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::PromptPair;
use crate::diff::{self, Step};
use crate::trial::{Arm, Arms};

/// A shorter line was ended on purpose, not by an editor's wrapping.
const WRAPPED_LINE: usize = 50;

pub(crate) struct Layout<'a> {
    pair: &'a PromptPair,
    parts: Vec<Part>,
}

struct Part {
    confidential: bool,
    /// Bytes of each prompt, with the white space that follows. May be empty on one arm.
    span: Arms<Range<usize>>,
}

impl<'a> Layout<'a> {
    pub fn of(pair: &'a PromptPair) -> Self {
        let bounds = Arms::from_fn(|arm| sentence_bounds(pair.on(arm)));
        let sentences = Arms::from_fn(|arm| {
            bounds[arm].windows(2).map(|at| pair.on(arm)[at[0]..at[1]].trim()).collect::<Vec<_>>()
        });
        let values = Arms::from_fn(|arm| value_spans(pair, pair.on(arm)));

        let mut parts: Vec<Part> = Vec::new();
        let mut next = Arms::<usize>::default();
        let mut take = |counts: Arms<usize>, differs: bool| {
            let span = Arms::from_fn(|arm| {
                let start = bounds[arm][next[arm]];
                next[arm] += counts[arm];
                start..bounds[arm][next[arm]]
            });
            let holds_value = |arm: Arm| {
                values[arm].iter().any(|at| at.start < span[arm].end && span[arm].start < at.end)
            };
            let confidential = differs || Arm::BOTH.into_iter().any(holds_value);
            match parts.last_mut() {
                Some(last) if last.confidential == confidential => {
                    last.span = Arms::from_fn(|arm| last.span[arm].start..span[arm].end);
                }
                _ => parts.push(Part { confidential, span }),
            }
        };
        for Step { differs, old, new } in diff::steps(&sentences.original, &sentences.sanitized) {
            if differs {
                take(Arms { original: old.len(), sanitized: new.len() }, true);
            } else {
                old.for_each(|_| take(Arms { original: 1, sanitized: 1 }, false));
            }
        }
        Self { pair, parts }
    }

    /// The text that is left without the confidential parts. It does not depend on the arm.
    pub fn public(&self) -> String {
        let mut public = String::new();
        for part in &self.parts {
            if !part.confidential {
                public.push_str(self.text(part, Arm::Original));
            } else if line_breaks(self.gap(part)) > line_breaks(trailing_space(&public)) {
                public.truncate(public.trim_end().len());
                public.push_str(self.gap(part));
            }
        }
        public.trim().to_owned()
    }

    /// The confidential parts that `arm` has.
    pub fn confidential(&self, arm: Arm) -> Vec<&'a str> {
        let parts = self.parts.iter().filter(|part| part.confidential);
        parts.map(|part| self.text(part, arm).trim()).filter(|text| !text.is_empty()).collect()
    }

    /// `arm`'s prompt with each confidential part between `open` and `close`.
    pub fn fenced(&self, arm: Arm, open: &str, close: &str) -> String {
        let mut fenced = String::new();
        for part in &self.parts {
            if part.confidential {
                fenced.extend([open, self.text(part, arm).trim(), close, self.gap(part)]);
            } else {
                // The arms' own text may differ in white space, which would move the fences.
                fenced.push_str(self.text(part, Arm::Original));
            }
        }
        fenced
    }

    fn text(&self, part: &Part, arm: Arm) -> &'a str {
        &self.pair.on(arm)[part.span[arm].clone()]
    }

    /// The white space after a part, taken from the first arm that has the part.
    fn gap(&self, part: &Part) -> &'a str {
        let mut texts = Arm::BOTH.into_iter().map(|arm| self.text(part, arm));
        texts.find(|text| !text.is_empty()).map_or("", trailing_space)
    }
}

fn trailing_space(text: &str) -> &str {
    &text[text.trim_end().len()..]
}

fn line_breaks(text: &str) -> usize {
    text.matches('\n').count()
}

/// Where each sentence starts, and then where the text ends.
fn sentence_bounds(text: &str) -> Vec<usize> {
    let unwrapped = unwrap_lines(text);
    let sentences = unwrapped.split_sentence_bound_indices();
    let mut bounds = Vec::new();
    let mut after_list_number = false;
    for (start, sentence) in sentences.filter(|(_, sentence)| !sentence.trim().is_empty()) {
        if !after_list_number {
            bounds.push(if bounds.is_empty() { 0 } else { start });
        }
        let number = sentence.trim_matches(' ').strip_suffix('.');
        after_list_number = number.is_some_and(|number| number.parse::<u8>().is_ok());
    }
    bounds.push(text.len());
    bounds
}

/// `text` with a space for each line break that falls inside a sentence. Offsets stay the same.
fn unwrap_lines(text: &str) -> String {
    let mut unwrapped = String::with_capacity(text.len());
    let mut previous = 0;
    for line in text.split_inclusive('\n') {
        if previous >= WRAPPED_LINE && line.trim_start().starts_with(char::is_lowercase) {
            unwrapped.pop();
            unwrapped.push(' ');
        }
        unwrapped.push_str(line);
        previous = line.chars().count();
    }
    unwrapped
}

/// Where a secret or a decoy stands in `text` as a word of its own: "Croatian" holds no "Croatia".
fn value_spans(pair: &PromptPair, text: &str) -> Vec<Range<usize>> {
    let joined = |at: usize| {
        let sides = [text[..at].chars().next_back(), text[at..].chars().next()];
        // Scripts without case, such as Chinese and Thai, often put no space between words.
        let in_word = |c: char| c.is_lowercase() || c.is_uppercase() || c.is_numeric();
        sides.into_iter().all(|side| side.is_some_and(in_word))
    };
    let values = Arm::BOTH.into_iter().flat_map(|arm| pair.values(arm));
    values
        .filter(|value| !value.trim().is_empty())
        .flat_map(|value| text.match_indices(value))
        .map(|(start, value)| start..start + value.len())
        .filter(|span| !joined(span.start) && !joined(span.end))
        .collect()
}
