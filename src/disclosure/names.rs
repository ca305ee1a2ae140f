//! Names with another ending, as languages with cases give them: "в Хорватии", "Kroatiassa".
//!
//! An index proposes the places where a name's stem stands, and a Snowball stemmer says whether the
//! words there are forms of the name.

use std::ops::Range;

use rust_stemmers::{Algorithm, Stemmer};

use super::fold::{Letter, fold, gap_at};
use super::index::Index;
use super::keys;
use super::reading::{Outline, Reading};
use super::sieve::Ending;

pub(crate) const INFLECTED: &str = "inflected";

/// A shorter stem is shared by unrelated words.
const SHORTEST_STEM: usize = 4;
const MOST_WORDS: usize = 4;
const LONGEST_WORD: usize = 30;
const LONGEST_ENDING: usize = 6;
/// How many bytes on each side of a name show the language around it.
const CONTEXT: usize = 200;

struct Language {
    algorithm: Algorithm,
    has_letter: fn(char) -> bool,
    /// Where languages share a script, one of these must stand near the name. Otherwise Finnish
    /// would take the English "Croatian" for a form of "Croatia".
    common_words: &'static str,
}

const fn latin(algorithm: Algorithm, common_words: &'static str) -> Language {
    Language { algorithm, has_letter: |c| c < '\u{250}', common_words }
}

static LANGUAGES: [Language; 8] = [
    Language {
        algorithm: Algorithm::Russian,
        has_letter: |c| matches!(c, 'Ѐ'..='џ'),
        common_words: "",
    },
    Language {
        algorithm: Algorithm::Greek,
        has_letter: |c| matches!(c, 'Ά'..='ώ'),
        common_words: "",
    },
    latin(Algorithm::Finnish, "ja ei että ovat mutta kanssa myös kyllä vain tämä"),
    latin(Algorithm::Hungarian, "az és hogy nem egy csak vagy igen"),
    latin(Algorithm::German, "der das und ist nicht für sind wir ich eine"),
    latin(Algorithm::Swedish, "och är att inte för från"),
    latin(Algorithm::Danish, "og ikke til fra jeg det"),
    latin(Algorithm::Romanian, "și şi în pentru sunt că"),
];

/// A value in one of the languages that could have it.
struct Name {
    value: usize,
    language: &'static Language,
    /// In lower case, each with its stem.
    words: Vec<[String; 2]>,
    /// The most letters that a form of it has.
    longest: usize,
}

/// By the stem of their first word.
#[derive(Default)]
pub(super) struct Names(Index<Vec<Name>>);

impl Names {
    /// A name is a few words of letters alone, each with a capital.
    pub fn new(values: &[&str]) -> Self {
        let mut index = Index::<Vec<Name>>::default();
        for (value, text) in values.iter().enumerate() {
            let words = Vec::from_iter(text.trim().split([' ', '-']));
            for language in LANGUAGES.iter().filter(|it| it.could_have(&words)) {
                let lower = words.iter().map(|word| word.to_lowercase());
                let words = Vec::from_iter(lower.map(|word| [word.clone(), language.stem(&word)]));
                let [word, stem] = words[0].each_ref().map(|it| keys::of(&fold(it)));
                let shared = word.iter().zip(&stem).take_while(|(a, b)| a == b).count();
                if shared >= SHORTEST_STEM {
                    let longest = fold(text).len() + words.len() * LONGEST_ENDING;
                    index.entry(&word[..shared]).push(Name { value, language, words, longest });
                }
            }
        }
        Self(index)
    }

    pub fn endings(&self) -> &[Ending] {
        self.0.endings()
    }

    /// The places that may hold a name, which include every one that does.
    pub fn places(&self, outline: &Outline) -> impl Iterator<Item = Range<usize>> {
        self.candidates(outline).map(|(_, at)| at)
    }

    fn candidates(&self, outline: &Outline) -> impl Iterator<Item = (&Name, Range<usize>)> {
        let stems = if outline.turned { Vec::new() } else { self.0.find(&outline.sifted) };
        let length = outline.sifted.keys.len();
        stems.into_iter().flat_map(move |(at, names)| {
            names.iter().map(move |name| (name, at.start..length.min(at.start + name.longest)))
        })
    }

    /// Each value that stands in `reading` in some form, with its letters there.
    pub fn find(&self, reading: &Reading) -> impl Iterator<Item = (usize, Range<usize>)> {
        self.candidates(&reading.outline).filter_map(|(name, at)| {
            let found = at.start..at.start + name.length_in(reading, at)?;
            let stands_alone =
                [found.start, found.end].map(|it| gap_at(reading.letters, it).is_visible());
            let is_form = stands_alone == [true; 2]
                && name.language.is_used_in(reading.written(found.clone(), CONTEXT));
            is_form.then_some((name.value, found))
        })
    }
}

impl Name {
    /// How many of the letters `at` are a form of it, if they start with one.
    fn length_in(&self, reading: &Reading, at: Range<usize>) -> Option<usize> {
        let mut seen =
            reading.letters[at.clone()].chunk_by(|_, next: &Letter| !next.gap.is_visible());
        let mut end = at.start;
        for forms in &self.words {
            let letters = seen.next().filter(|letters| letters[0].upper)?;
            let word = reading.written(end..end + letters.len(), 0).to_lowercase();
            // A stemmer may take more off the name itself than off its longer forms.
            if word != forms[0] && !forms.contains(&self.language.stem(&word)) {
                return None;
            }
            end += letters.len();
        }
        Some(end - at.start)
    }
}

impl Language {
    fn could_have(&self, words: &[&str]) -> bool {
        let is_name = |word: &&str| {
            word.starts_with(char::is_uppercase)
                && word.chars().count() <= LONGEST_WORD
                && word.chars().all(|c| c.is_alphabetic() && (self.has_letter)(c))
        };
        words.len() <= MOST_WORDS && words.iter().all(is_name)
    }

    fn stem(&self, lower: &str) -> String {
        Stemmer::create(self.algorithm).stem(lower).into_owned()
    }

    fn is_used_in(&self, text: &str) -> bool {
        let is_common = |word: &str| self.common_words.split(' ').any(|common| common == word);
        self.common_words.is_empty()
            || text.to_lowercase().split(|c: char| !c.is_alphabetic()).any(is_common)
    }
}
