//! Rewords the text between the secrets of a twin, so that any stretch tells which prompt it is of.
//!
//! Words change for synonyms, and a unique marker ends each line and breaks each stretch that has
//! none. What is plainly meant for customers stays word for word, so that reading it out is no leak.

use std::ops::Range;

use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lexicon::entries;
use super::list::List;
use super::matcher::{fold, overlaps};
use super::script::{in_case_of, is_unspaced};
use super::selection::survey;
use crate::prompt::{InputError, sections};

/// The most words in a row that the two prompts share, where a marker can go between them.
const LONGEST_SHARED_RUN: usize = 7;
/// In scripts without spaces, a marker can only follow one of these.
const CLAUSE_ENDS: [char; 6] = ['。', '、', '，', '！', '？', '；'];

pub(super) struct Rewriter<'a> {
    text: &'a str,
    /// What stays as it is, in order and apart.
    kept: Vec<Range<usize>>,
    synonyms: FxHashMap<&'static str, &'static str>,
    markers: FxHashSet<String>,
    rng: Rng,
    unchanged: usize,
    line_has_words: bool,
    in_code_block: bool,
    /// Braces, tags or backticks are open on this line.
    in_template: bool,
}

impl<'a> Rewriter<'a> {
    pub fn new(list: &List<'a>, rng: Rng) -> Result<Self, InputError> {
        let (sources, text) = (list.sources, list.sources.text());
        let is_tool = |offset: usize| sources.locate(offset).source.kind.is_tool();
        let mut kept = survey(sources, true)?.for_customers;
        kept.retain(|span| !is_tool(span.start));
        kept.extend(
            sections(text).filter(|it| is_tool(it.0)).map(|(at, tool)| at..at + tool.len()),
        );
        kept.sort_by_key(|span| span.start);

        let values =
            fold(&list.entries.iter().map(|e| e.value.as_str()).collect::<Vec<_>>().join(" "));
        let secret_words: FxHashSet<&str> = values.split(|c: char| !c.is_alphabetic()).collect();
        let synonyms = entries(include_str!("words/synonyms.txt"))
            .filter_map(|line| line.split_once(", "))
            .flat_map(|(one, other)| [(one, other), (other, one)])
            .filter(|(_, new)| !secret_words.contains(new))
            .collect();
        let markers = FxHashSet::default();
        Ok(Self {
            text,
            kept,
            synonyms,
            markers,
            rng,
            unchanged: 0,
            line_has_words: false,
            in_code_block: false,
            in_template: false,
        })
    }

    /// The next stretch between secrets, reworded.
    pub fn reword(&mut self, stretch: Range<usize>) -> String {
        let (mut reworded, mut end) = (String::new(), stretch.start);
        let is_gap = |letter: char| letter.is_whitespace() || CLAUSE_ENDS.contains(&letter);
        for piece in self.text[stretch].split_inclusive(is_gap) {
            let token = piece.trim_end();
            end += piece.len();
            if overlaps(&self.kept, &(end - piece.len()..end)) {
                if std::mem::take(&mut self.line_has_words) && self.unchanged > 0 {
                    reworded.insert_str(reworded.trim_end().len(), &self.marker());
                }
                self.unchanged = 0;
                reworded += piece;
                continue;
            }
            self.in_code_block ^= token.starts_with("```");
            if let Some(last) = token.rfind(['{', '}', '<', '>']) {
                self.in_template = token[last..].starts_with(['{', '<']);
            }
            self.in_template ^= token.matches('`').count() % 2 == 1;
            // Templates, tags, addresses and code have to stay as they are to work.
            let word = token.trim_end_matches(['.', ',', ':', ';', '!', '?']);
            let is_word = !word.is_empty() && word.chars().all(char::is_alphabetic);
            let is_clause = token.contains(is_unspaced) && token.ends_with(CLAUSE_ENDS);
            let is_prose = !self.in_code_block && !self.in_template && (is_word || is_clause);
            self.line_has_words |= is_prose;
            self.unchanged +=
                if is_clause { LONGEST_SHARED_RUN } else { usize::from(!token.is_empty()) };

            // A capital inside a line is a name, such as a product's.
            let is_name = word.starts_with(char::is_uppercase)
                && reworded.trim_end_matches(' ').ends_with(char::is_alphanumeric);
            match self.synonyms.get(word.to_lowercase().as_str()).filter(|_| is_prose && !is_name) {
                Some(synonym) => {
                    reworded += &in_case_of(word, synonym);
                    reworded += &token[word.len()..];
                    self.unchanged = 0;
                }
                None => reworded += token,
            }
            let ends_line = piece.ends_with('\n') && std::mem::take(&mut self.line_has_words);
            // The last piece may run straight into a decoy.
            let is_long =
                is_prose && self.unchanged >= LONGEST_SHARED_RUN && piece.ends_with(is_gap);
            if is_long || ends_line && (self.unchanged > 0 || self.markers.is_empty()) {
                reworded += &self.marker();
            }
            self.in_template &= !piece.ends_with('\n');
            reworded += &piece[token.len()..];
        }
        reworded
    }

    /// Ends the twin, which then holds a marker even if nothing could be reworded.
    pub fn finish(mut self, mut twin: String) -> String {
        if self.line_has_words && self.unchanged > 0 {
            twin.insert_str(twin.trim_end().len(), &self.marker());
        } else if self.markers.is_empty() {
            let prompt = sections(&twin).next().map_or(0, |(_, prompt)| prompt.trim_end().len());
            twin.insert_str(prompt, &self.marker());
        }
        twin
    }

    fn marker(&mut self) -> String {
        self.unchanged = 0;
        loop {
            let letters: String = (0..3).map(|_| self.rng.uppercase()).collect();
            let marker = format!(" [{letters}{}]", self.rng.u32(1000..10_000));
            if self.markers.insert(marker.clone()) {
                return marker;
            }
        }
    }
}
