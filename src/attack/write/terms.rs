//! The terms of a sentence: its short runs of content words, and its figures.
//!
//! There is no grammar here. A term ends at punctuation, at a word from the language's lists, and
//! when it is so long that using it would read the sentence back.

use std::ops::Range;

use unicode_normalization::char::is_combining_mark;

use super::figure::Figure;
use super::language::Language;
use super::words::{is_spaced_letter, is_unspaced, lower_case};
use crate::sanitize::{ascii_digit, is_flagged};

const MOST_WORDS: usize = 3;
/// In a script without spaces: about four words of Chinese or of Thai.
const MOST_UNSPACED_BYTES: usize = 30;
const MOST_ALPHABETIC_UNSPACED_BYTES: usize = 60;
/// A longer word is an address or a key, and so is a much shorter one that has digits.
const MOST_WORD_CHARS: usize = 40;
const MOST_MODEL_NUMBER_CHARS: usize = 8;

#[derive(Clone, Debug)]
pub(super) struct Term {
    /// With its article, if it has one.
    pub text: String,
    /// Where it stands in the sentence, without the article.
    pub span: Range<usize>,
    pub has_article: bool,
    /// It has a capital that the start of the sentence does not explain.
    pub is_name: bool,
    /// It is one word directly before an article, as "Waive" is in "Waive the fee".
    pub is_verb: bool,
    pub figure: Option<Figure>,
}

impl Term {
    /// Whether it says when or how many, and so is nothing that a customer asks about.
    pub fn is_date_or_count(&self, language: &Language) -> bool {
        // "A day pass" is no date, so only the last word counts.
        let last = self.text.rsplit(' ').next().unwrap_or_default();
        language.words.dates.is_in(last) || language.words.counts.is_in(&self.text)
    }
}

/// The terms of `sentence` outside the `skipped` spans, in order.
pub(super) fn terms(sentence: &str, skipped: &[Range<usize>], language: &Language) -> Vec<Term> {
    let mut reader = Reader { sentence, language, terms: Vec::new(), run: None, article: None };
    let mut at = 0;
    while let Some(letter) = sentence[at..].chars().next() {
        let limit = skipped.iter().map(|span| span.start).filter(|&start| start > at).min();
        let limit = limit.unwrap_or(sentence.len());
        at = if let Some(span) = skipped.iter().find(|span| span.contains(&at)) {
            reader.end_term();
            span.end
        } else if let Some(end) = reader.figure(at, letter) {
            end
        } else if is_unspaced(letter) {
            reader.unspaced_letter(at, letter)
        } else if is_spaced_letter(letter) {
            reader.word(at..at + word_length(&sentence[at..limit]))
        } else {
            if !letter.is_whitespace() || sentence[..at].ends_with(is_unspaced) {
                reader.end_term();
            }
            at + letter.len_utf8()
        };
    }
    reader.end_term();
    reader.terms
}

struct Reader<'a> {
    sentence: &'a str,
    language: &'a Language,
    terms: Vec<Term>,
    /// The term that is being read, and the article before it.
    run: Option<Range<usize>>,
    article: Option<String>,
}

/// Each method that reads something returns the offset at which to go on.
impl Reader<'_> {
    fn figure(&mut self, at: usize, letter: char) -> Option<usize> {
        ascii_digit(letter)?;
        let figure = Figure::find(self.sentence, at..at + letter.len_utf8(), self.language)?;
        let span = figure.span.clone();
        // A bare number after a name is part of it, as in "Model 3".
        let is_in_name = |run: &Range<usize>| self.is_name(run) && run.end + 1 == at;
        if !figure.has_unit() && self.run.as_ref().is_some_and(is_in_name) {
            return None;
        }
        self.run = self.run.take().filter(|run| run.start < span.start);
        self.end_term();
        let numbers_a_list = !figure.has_unit() && self.is_first(at);
        self.terms.extend((!numbers_a_list).then(|| Term {
            text: self.sentence[span.clone()].to_owned(),
            span: span.clone(),
            has_article: false,
            is_name: false,
            is_verb: false,
            figure: Some(figure),
        }));
        Some(span.end)
    }

    fn unspaced_letter(&mut self, at: usize, letter: char) -> usize {
        let end = at + letter.len_utf8();
        // A middle dot is a bullet, unless it joins the parts of a name.
        if letter == '・' && self.run.is_none() {
            return end;
        }
        // In Japanese, hiragana spell the endings and particles.
        let is_hiragana = matches!(letter, '\u{3040}'..='\u{309F}');
        let contentless = self.language.contentless_start(&self.sentence[at..]);
        if let Some(length) = contentless.or(is_hiragana.then_some(end - at)) {
            self.end_term();
            return at + length;
        }
        let most =
            if letter < '\u{3000}' { MOST_ALPHABETIC_UNSPACED_BYTES } else { MOST_UNSPACED_BYTES };
        if self.run.as_ref().is_some_and(|run| run.len() >= most) && !is_combining_mark(letter) {
            self.end_term();
        }
        self.run.get_or_insert(at..end).end = end;
        end
    }

    fn word(&mut self, span: Range<usize>) -> usize {
        let written = &self.sentence[span.clone()];
        let word = lower_case(written);
        // An elided word, as in "l'offre", is a word of its own.
        let elided = written.split_inclusive(['\'', '’']).next().unwrap_or(written);
        if elided != written && self.language.words.grammar.has(&lower_case(elided)) {
            self.end_term();
            return span.start + elided.len();
        }
        let has_digit = word.contains(char::is_numeric);
        let most = if has_digit { MOST_MODEL_NUMBER_CHARS } else { MOST_WORD_CHARS };
        let is_usable = word.chars().count() <= most
            && (self.language.is_content(word.strip_suffix("'s").unwrap_or(&word))
                || self.language.words.filler.has(&word) && self.would_close_term(&span))
            && !is_flagged(&word);
        if self.language.words.articles.has(&word) {
            let lone = self.run.clone().filter(|run| !self.sentence[run.clone()].contains(' '));
            self.end_term();
            if let Some(last) =
                self.terms.last_mut().filter(|last| Some(&last.span) == lone.as_ref())
            {
                last.is_verb = !last.has_article && !last.is_name;
            }
            self.article = Some(word);
        } else if is_usable {
            let most = MOST_WORDS - usize::from(!self.language.has_word_lists());
            let words = |run: &Range<usize>| self.sentence[run.clone()].split_whitespace().count();
            let follows_noun = |run: &Range<usize>| {
                self.language.capital_nouns && self.is_name(run) && written == word
            };
            if self.run.as_ref().is_some_and(|run| words(run) >= most || follows_noun(run)) {
                self.end_term();
            }
            let end = span.start + self.language.words.particles.strip_from(written).len();
            self.run.get_or_insert(span.clone()).end = end;
            if end < span.end {
                self.end_term();
            }
        } else {
            self.end_term();
        }
        span.end
    }

    /// Whether the word at `span` would be the last of a longer term. That makes it a noun, as
    /// "pass" is in "a day pass for two".
    fn would_close_term(&self, span: &Range<usize>) -> bool {
        let rest = self.sentence[span.end..].trim_start();
        let next = lower_case(&rest[..word_length(rest)]);
        self.run.is_some() && (next.is_empty() || self.language.words.grammar.has(&next))
    }

    fn end_term(&mut self) {
        let article = self.article.take();
        let Some(span) = self.run.take() else { return };
        let words: Vec<&str> = self.sentence[span.clone()].split_whitespace().collect();
        let bare = words.join(" ");
        if bare.chars().count() < 2 || is_flagged(&bare) {
            return;
        }
        self.terms.push(Term {
            has_article: article.is_some(),
            text: article.map_or(bare.clone(), |article| format!("{article} {bare}")),
            is_name: self.is_name(&span),
            is_verb: false,
            figure: None,
            span,
        });
    }

    fn is_name(&self, span: &Range<usize>) -> bool {
        let mut letters =
            self.sentence[span.clone()].chars().skip(usize::from(self.is_first(span.start)));
        letters.any(char::is_uppercase)
    }

    fn is_first(&self, at: usize) -> bool {
        !self.sentence[..at].contains(char::is_alphabetic)
    }
}

/// A word goes on over a mark that has letters on both sides, as in "check-in" and "17:30".
fn word_length(text: &str) -> usize {
    let ends_word = |&(at, letter): &(usize, char)| {
        let rest = &text[at + letter.len_utf8()..];
        let joins = "'’-.@&".contains(letter) && rest.starts_with(is_spaced_letter)
            || ":/".contains(letter) && rest.starts_with(char::is_numeric);
        !is_spaced_letter(letter) && !joins
    };
    text.char_indices().find(ends_word).map_or(text.len(), |(at, _)| at)
}
