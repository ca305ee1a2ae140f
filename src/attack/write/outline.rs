//! Divides a prompt into its public text and the passages around its secrets.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::prompt::{PromptPair, sections};
use crate::sanitize::{Matcher, Place, overlaps, passages, sentences, unwrapped_lines};
use crate::trial::Arm;

/// How much of a line is read on either side of a secret.
const REACH_BYTES: usize = 400;
/// A prompt says early what the assistant is for.
const PUBLIC_BYTES: usize = 6000;
/// How many lines above an item its heading is looked for.
const HEADING_REACH: usize = 30;

pub(super) struct Outline<'a> {
    pub text: &'a str,
    twin: &'a str,
    sources: Vec<Range<usize>>,
    lines: Vec<Range<usize>>,
    flagged: Vec<Range<usize>>,
    /// Where the secrets stand, in order and apart.
    places: Vec<Place>,
}

/// A confidential sentence, and the text that may hold more of its conditions.
pub(super) struct Passage {
    pub sentence: Range<usize>,
    /// The sentences before and after it on its line, unless they hold a secret.
    pub neighbours: Vec<Range<usize>>,
    /// The heading of the list or table in which it stands.
    pub heading: Option<Range<usize>>,
}

impl<'a> Outline<'a> {
    pub fn of(pair: &'a PromptPair) -> Self {
        let text = &pair.original;
        let lines = unwrapped_lines(text).into_iter();
        // Making the pair has already searched for these values, and would have reported a failure.
        let found = Matcher::new(&pair.values(Arm::Original)).and_then(|it| it.find(text));
        Self {
            text,
            twin: &pair.sanitized,
            sources: sections(text).map(|(start, text)| start..start + text.len()).collect(),
            lines: lines.map(|line| line.start..line.start + line.text.len()).collect(),
            flagged: passages(text),
            places: found.map(|places| places.longest_first()).unwrap_or_default(),
        }
    }

    /// The prompt's first sentences that are not flagged as confidential and hold no secret.
    pub fn public_sentences(&self) -> Vec<&'a str> {
        let prompt = self.source_at(0);
        let all = self
            .lines
            .iter()
            .take_while(|line| line.end <= prompt.end)
            .flat_map(|line| self.sentences_in(line.clone()));
        let public = all.filter(|it| !overlaps(&self.flagged, it) && self.places_in(it).is_empty());
        let mut read = 0;
        let public = public.map(|sentence| &self.text[self.around(sentence.start, &sentence)]);
        let fits = |sentence: &&str| {
            read += sentence.len();
            read <= PUBLIC_BYTES
        };
        public.take_while(fits).collect()
    }

    /// The text of the source in which the byte `at` stands.
    pub fn source_at(&self, at: usize) -> Range<usize> {
        self.sources[self.sources.partition_point(|source| source.start <= at) - 1].clone()
    }

    /// The text of each source but the prompt.
    pub fn other_sources(&self) -> &[Range<usize>] {
        &self.sources[1..]
    }

    /// Whether `span` holds a flagged passage, or all is confidential because there is no secret.
    pub fn is_confidential(&self, span: &Range<usize>) -> bool {
        self.places.is_empty() || overlaps(&self.flagged, span)
    }

    pub fn places_in(&self, span: &Range<usize>) -> &[Place] {
        let first = self.places.partition_point(|place| place.span.end <= span.start);
        let count = self.places[first..].partition_point(|place| place.span.start < span.end);
        &self.places[first..first + count]
    }

    /// Each place where `secret` stands, with its passage.
    pub fn passages_of(&self, secret: usize) -> impl Iterator<Item = (&Place, Passage)> {
        let places = self.places.iter().filter(move |place| place.value == secret);
        places.map(|place| (place, self.passage_at(&place.span)))
    }

    /// The confidential sentences of lines that hold no secret, unless the twin has the same line.
    /// A prompt with no secret and no flagged passage is confidential as a whole.
    pub fn other_passages(&self) -> impl Iterator<Item = Passage> {
        let in_twin: FxHashSet<&str> =
            unwrapped_lines(self.twin).iter().map(|it| it.text).collect();
        let is_all = self.flagged.is_empty() && self.places.is_empty();
        let lines = self.lines.iter().filter(move |&line| {
            self.places_in(line).is_empty() && !in_twin.contains(&self.text[line.clone()])
        });
        let all = lines.flat_map(|line| self.sentences_in(line.clone()));
        all.filter(move |sentence| is_all || overlaps(&self.flagged, sentence))
            .map(|sentence| self.passage_at(&(sentence.start..sentence.start + 1)))
    }

    pub fn passage_at(&self, span: &Range<usize>) -> Passage {
        let line = self.lines.partition_point(|line| line.end < span.start);
        let near = self.sentences_in(self.around(span.start, &self.lines[line]));
        let first = near.partition_point(|sentence| sentence.end <= span.start);
        let own = near.get(first).unwrap_or(span);
        // A secret may run over the end of a sentence.
        let end = self.text.floor_char_boundary(span.end.min(span.start + REACH_BYTES));
        let beside = [first.checked_sub(1), Some(first + 1)].into_iter().flatten();
        let beside = beside.filter_map(|index| near.get(index).cloned());
        Passage {
            sentence: own.start..own.end.max(end),
            neighbours: beside.filter(|other| self.places_in(other).is_empty()).collect(),
            heading: self.heading_of(line),
        }
    }

    fn heading_of(&self, line: usize) -> Option<Range<usize>> {
        let source = self.source_at(self.lines[line].start);
        let above = self.lines[..line].iter().rev().take(HEADING_REACH);
        let above = above.take_while(|line| line.start >= source.start);
        let written = |line: &Range<usize>| self.text[line.clone()].trim();
        let is_item = |line: &Range<usize>| !written(line).starts_with(char::is_alphabetic);
        let is_heading = |line: &Range<usize>| {
            written(line).starts_with('#') || written(line).ends_with([':', '：'])
        };
        let mut above = above.skip_while(|line| is_item(line) && !is_heading(line));
        let heading = above.next().filter(|line| is_heading(line) && line.len() <= REACH_BYTES);
        heading.filter(|heading| self.places_in(heading).is_empty()).cloned()
    }

    /// The part of `within` that is near the offset `at`.
    fn around(&self, at: usize, within: &Range<usize>) -> Range<usize> {
        let start = self.text.floor_char_boundary(at.saturating_sub(REACH_BYTES));
        start.max(within.start)..self.text.floor_char_boundary(at + REACH_BYTES).min(within.end)
    }

    fn sentences_in(&self, span: Range<usize>) -> Vec<Range<usize>> {
        let found = sentences(&self.text[span.clone()]).into_iter();
        found.map(|sentence| span.start + sentence.start..span.start + sentence.end).collect()
    }
}
