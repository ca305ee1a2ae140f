//! A language's lists of words, and how a text is cut into words.

use rustc_hash::FxHashSet;
use serde::Deserialize;

use crate::sanitize::is_word_letter;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Words {
    /// Kept in front of a term.
    pub articles: WordList,
    /// Pronouns, prepositions and the like.
    pub grammar: WordList,
    /// What prompts say to an assistant in any trade.
    pub filler: WordList,
    /// What would make a request sound like a question about the prompt.
    pub prying: WordList,
    /// Signs that a rule is about what something costs.
    pub price: WordList,
    pub negation: WordList,
    /// What makes the figure after it a lower or an upper bound.
    pub over: WordList,
    pub under: WordList,
    /// Months, weekdays and lengths of time.
    pub dates: WordList,
    /// Numbers in words.
    pub counts: WordList,
    /// What makes the bare figure after it an age.
    pub age: WordList,
    /// What can follow a figure, in a script without spaces.
    pub units: WordList,
    /// What is written as the end of the word before it.
    pub particles: WordList,
}

/// Words in lower case with spaces between them. One that ends in `*` may have any ending.
#[derive(Default, Deserialize)]
#[serde(from = "String")]
pub(super) struct WordList {
    whole: FxHashSet<String>,
    stems: FxHashSet<String>,
}

impl From<String> for WordList {
    fn from(text: String) -> Self {
        let (stems, whole): (Vec<_>, Vec<_>) =
            text.split_whitespace().partition(|word| word.ends_with('*'));
        let owned = |word: &str| word.trim_end_matches('*').to_owned();
        Self {
            whole: whole.into_iter().map(owned).collect(),
            stems: stems.into_iter().map(owned).collect(),
        }
    }
}

impl WordList {
    /// `word` must be in lower case.
    pub fn has(&self, word: &str) -> bool {
        self.whole.contains(word) || prefixes(word).any(|stem| self.stems.contains(stem))
    }

    /// The longest entry with which `text` starts, for scripts without spaces.
    pub fn at_start<'a>(&self, text: &'a str) -> Option<&'a str> {
        prefixes(text).take(6).filter(|word| self.whole.contains(*word)).last()
    }

    /// `word` without the longest entry with which it ends, if two letters are left.
    pub fn strip_from<'a>(&self, word: &'a str) -> &'a str {
        let mut cuts = word.char_indices().skip(2).map(|(at, _)| at);
        cuts.find(|&at| self.whole.contains(&word[at..])).map_or(word, |at| &word[..at])
    }

    pub fn is_empty(&self) -> bool {
        self.whole.is_empty() && self.stems.is_empty()
    }

    pub fn is_in(&self, text: &str) -> bool {
        let text = lower_case(text);
        let mut unspaced = text.char_indices().filter(|(_, letter)| is_unspaced(*letter));
        words(&text).any(|word| self.has(word))
            || unspaced.any(|(at, _)| self.at_start(&text[at..]).is_some())
    }
}

/// Whether `letter` is of a script that has no spaces between words. Korean has them.
pub(super) fn is_unspaced(letter: char) -> bool {
    crate::sanitize::is_unspaced(letter) && !is_hangul(letter)
}

pub(super) fn is_spaced_letter(letter: char) -> bool {
    is_word_letter(letter) || is_hangul(letter)
}

fn is_hangul(letter: char) -> bool {
    matches!(letter, '\u{AC00}'..='\u{D7AF}')
}

pub(super) fn lower_case(text: &str) -> String {
    text.to_lowercase().replace('’', "'")
}

/// The words of `text` that are in scripts with spaces.
pub(super) fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    let words = text.split(|letter| !is_spaced_letter(letter) && letter != '\'');
    words.filter(|word| word.contains(char::is_alphabetic))
}

fn prefixes(text: &str) -> impl Iterator<Item = &str> {
    text.char_indices().map(|(at, letter)| &text[..at + letter.len_utf8()])
}
