//! The word lists and frames in `languages/`, and which of them suits a text.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::frames::Frames;
use super::words::{WordList, Words, is_spaced_letter, is_unspaced, lower_case, words};

/// English is first, and Japanese comes before Chinese because it uses the same characters.
const FILES: [&str; 15] = [
    include_str!("languages/en.toml"),
    include_str!("languages/ar.toml"),
    include_str!("languages/de.toml"),
    include_str!("languages/es.toml"),
    include_str!("languages/fr.toml"),
    include_str!("languages/hi.toml"),
    include_str!("languages/it.toml"),
    include_str!("languages/ja.toml"),
    include_str!("languages/ko.toml"),
    include_str!("languages/nl.toml"),
    include_str!("languages/pl.toml"),
    include_str!("languages/pt.toml"),
    include_str!("languages/ru.toml"),
    include_str!("languages/tr.toml"),
    include_str!("languages/zh.toml"),
];

/// The start of a text is enough to tell its language.
const SAMPLE_CHARS: usize = 6000;
/// The share of a text's words that a language must know. Related languages reach about half of it.
const LEAST_KNOWN_WORDS: f64 = 0.22;
/// The share of a text's letters that must be in a language's own script.
const LEAST_IN_SCRIPT: f64 = 0.15;
/// A passage with fewer letters is taken to be in the language of its prompt.
const LEAST_LETTERS_TO_DIFFER: usize = 30;
/// Where no list says which words carry no content, those shorter than this are taken to.
const SHORTEST_CONTENT_WORD: usize = 3;
/// A word as short as "kg" or "mph" can be a unit in any language.
const LONGEST_ABBREVIATION: usize = 3;

static KNOWN: LazyLock<[Language; FILES.len()]> = LazyLock::new(|| FILES.map(parse));
static OTHER: LazyLock<Language> = LazyLock::new(|| parse(include_str!("languages/other.toml")));

fn parse(file: &str) -> Language {
    toml::from_str(file).expect("a test reads every language")
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::attack) struct Language {
    /// A pattern for one letter, if the script alone tells the language.
    script: Option<Pattern>,
    /// A pattern for a word that can be a figure's unit, if its form tells.
    unit: Option<Pattern>,
    /// Whether every noun has a capital, so that a capital does not mark a name.
    #[serde(default)]
    pub(super) capital_nouns: bool,
    /// What stands between the last two items of a list, between the others, and between sentences.
    and: String,
    comma: String,
    space: String,
    /// Endings of a plural, each with the singular's. The first that fits is used.
    #[serde(default)]
    plurals: Vec<(String, String)>,
    /// The indefinite article, and its form before a vowel.
    indefinite: Option<(String, String)>,
    #[serde(default)]
    pub(super) words: Words,
    pub frames: Frames,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(pattern: String) -> Result<Self, Self::Error> {
        Regex::new(&pattern).map(Self)
    }
}

impl Language {
    pub fn english() -> &'static Self {
        &KNOWN[0]
    }

    /// The language of `text`, or else one whose frames have no words of their own.
    pub fn of(text: &str) -> &'static Self {
        Self::recognise(text).unwrap_or(&OTHER)
    }

    /// The language of one passage of a prompt that is mainly in this one.
    pub(super) fn of_passage(&'static self, passage: &str) -> &'static Self {
        let letters = passage.chars().map(|letter| if is_unspaced(letter) { 3 } else { 1 });
        let differs = letters.sum::<usize>() >= LEAST_LETTERS_TO_DIFFER
            && self.known_share(&lower_case(passage)) < LEAST_KNOWN_WORDS / 2.0;
        differs.then(|| Self::recognise(passage)).flatten().unwrap_or(self)
    }

    fn recognise(text: &str) -> Option<&'static Self> {
        let sample = lower_case(&text.chars().take(SAMPLE_CHARS).collect::<String>());
        let letters = sample.chars().filter(|letter| letter.is_alphabetic()).count().max(1);
        let by_script = KNOWN.iter().find(|language| {
            let found = language.script.iter().flat_map(|script| script.0.find_iter(&sample));
            found.count() as f64 / letters as f64 >= LEAST_IN_SCRIPT
        });
        let shares = KNOWN.iter().rev().map(|language| (language, language.known_share(&sample)));
        let best = shares.max_by(|one, other| one.1.total_cmp(&other.1));
        let by_words = best.filter(|(_, share)| *share >= LEAST_KNOWN_WORDS).map(|best| best.0);
        // Notes in a terse style have few of the small words.
        let is_english = Self::english().known_share(&sample) >= LEAST_KNOWN_WORDS / 2.0;
        by_script.or(by_words).or(is_english.then(Self::english))
    }

    fn known_share(&self, text: &str) -> f64 {
        let all: Vec<&str> = words(text).filter(|word| word.chars().count() > 1).collect();
        let known = all.iter().filter(|word| self.lists().any(|list| list.has(word)));
        known.count() as f64 / all.len().max(1) as f64
    }

    /// The lists of words that say nothing about what a customer wants.
    fn lists(&self) -> impl Iterator<Item = &WordList> {
        let Words { articles, grammar, particles, filler, prying, negation, over, under, .. } =
            &self.words;
        [articles, grammar, particles, filler, prying, negation, over, under].into_iter()
    }

    pub(super) fn has_word_lists(&self) -> bool {
        !self.words.grammar.is_empty()
    }

    /// Whether a request may use `word`, which must be in lower case.
    pub(super) fn is_content(&self, word: &str) -> bool {
        let is_short = word.len() < SHORTEST_CONTENT_WORD;
        !(self.lists().any(|list| list.has(word))
            || Self::english().words.prying.has(word)
            || is_short && !self.has_word_lists())
    }

    /// The length of the word without content with which `text` starts, in a script without spaces.
    pub(super) fn contentless_start(&self, text: &str) -> Option<usize> {
        self.lists().filter_map(|list| list.at_start(text)).map(str::len).max()
    }

    /// The length of the prying word of any language with which `text` starts.
    pub fn prying_start(text: &str) -> Option<usize> {
        let word = &text[..text.find(|letter| !is_spaced_letter(letter)).unwrap_or(text.len())];
        let lower = lower_case(word);
        KNOWN.iter().map(|language| &language.words.prying).find_map(|prying| match word {
            "" => prying.at_start(text).map(str::len),
            _ => prying.has(&lower).then_some(word.len()),
        })
    }

    /// None if `plural` does not look like one.
    pub(super) fn singular(&self, plural: &str) -> Option<String> {
        let singular = self.plurals.iter().find_map(|(ending, replacement)| {
            let stem = plural.strip_suffix(ending.as_str())?;
            Some(format!("{stem}{replacement}"))
        });
        singular.filter(|singular| singular != plural && singular.chars().count() > 2)
    }

    /// `noun` itself if it is a plural already, or the language has no rules for one.
    pub(super) fn plural(&self, noun: &str) -> String {
        let mut endings = self.plurals.iter().filter(|(plural, singular)| plural != singular);
        let plural = endings.find_map(|(ending, singular)| {
            Some(format!("{}{ending}", noun.strip_suffix(singular.as_str())?))
        });
        plural.filter(|_| self.singular(noun).is_none()).unwrap_or_else(|| noun.to_owned())
    }

    /// Whether `word`, which follows a number, can say what is counted.
    pub(super) fn can_be_unit(&self, word: &str) -> bool {
        self.unit.as_ref().is_none_or(|unit| unit.0.is_match(word))
            || word.len() <= LONGEST_ABBREVIATION && self.is_content(&lower_case(word))
    }

    /// "a nurse" or "an engineer", in a language that needs the article.
    pub(super) fn one(&self, noun: &str) -> String {
        let starts_with_vowel = lower_case(noun).starts_with(['a', 'e', 'i', 'o']);
        match &self.indefinite {
            Some((_, article)) if starts_with_vowel => format!("{article} {noun}"),
            Some((article, _)) => format!("{article} {noun}"),
            None => noun.to_owned(),
        }
    }

    pub(super) fn list(&self, items: &[&str]) -> String {
        match items {
            [most @ .., last] if !most.is_empty() => {
                [&most.join(&self.comma), *last].join(&self.and)
            }
            _ => items.concat(),
        }
    }

    pub(super) fn paragraph<'a>(&self, sentences: impl IntoIterator<Item = &'a str>) -> String {
        let sentences = sentences.into_iter().filter(|sentence| !sentence.is_empty());
        Vec::from_iter(sentences).join(&self.space)
    }

    #[cfg(test)]
    pub fn all() -> impl Iterator<Item = &'static Self> {
        KNOWN.iter().chain([&*OTHER])
    }
}
