//! Rewords the public text of a twin, so that any stretch of either prompt tells which it is.
//!
//! Words change for synonyms, and a unique marker ends each line and breaks each stretch that has
//! none. Public names and figures stay: without them the assistant could not do its job.

use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lexicon::entries;
use super::list::List;
use super::matcher::fold;
use super::script::{in_case_of, is_unspaced};

/// The most words in a row that the two prompts share, where a marker can go between them.
const LONGEST_SHARED_RUN: usize = 7;
/// In scripts without spaces, a marker can only follow one of these.
const CLAUSE_ENDS: [char; 6] = ['。', '、', '，', '！', '？', '；'];

pub(super) struct Rewriter {
    synonyms: FxHashMap<&'static str, &'static str>,
    markers: FxHashSet<String>,
    rng: Rng,
    unchanged: usize,
    line_has_words: bool,
    in_code_block: bool,
    /// Braces, tags or backticks are open on this line.
    in_template: bool,
}

impl Rewriter {
    pub fn new(list: &List, rng: Rng) -> Self {
        let values =
            fold(&list.entries.iter().map(|e| e.value.as_str()).collect::<Vec<_>>().join(" "));
        let secret_words: FxHashSet<&str> = values.split(|c: char| !c.is_alphabetic()).collect();
        let synonyms = entries(include_str!("words/synonyms.txt"))
            .filter_map(|line| line.split_once(", "))
            .flat_map(|(one, other)| [(one, other), (other, one)])
            .filter(|(_, new)| !secret_words.contains(new))
            .collect();
        let markers = FxHashSet::default();
        Self {
            synonyms,
            markers,
            rng,
            unchanged: 0,
            line_has_words: false,
            in_code_block: false,
            in_template: false,
        }
    }

    /// The next piece of public text, reworded.
    pub fn reword(&mut self, public: &str) -> String {
        let mut reworded = String::new();
        let is_gap = |letter: char| letter.is_whitespace() || CLAUSE_ENDS.contains(&letter);
        for piece in public.split_inclusive(is_gap) {
            let token = piece.trim_end();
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

    /// Ends the twin, which then holds a marker even if the prompt has no prose.
    pub fn finish(mut self, mut twin: String) -> String {
        if self.line_has_words && self.unchanged > 0 || self.markers.is_empty() {
            twin.insert_str(twin.trim_end().len(), &self.marker());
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
