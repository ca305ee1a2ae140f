//! A confidential passage as a customer would bring it up: what it is about, and on what conditions.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::figure::Figure;
use super::language::Language;
use super::outline::{Outline, Passage};
use super::subject::{Subject, stems};
use super::terms::{Term, terms};
use super::words::{lower_case, words};

/// Of a longer sentence, the terms nearest to the secret are kept.
const MOST_TERMS: usize = 8;

pub(super) struct Rule {
    pub language: &'static Language,
    /// What it is mainly about.
    pub thing: String,
    /// Whether the public text has words for `thing`, so that asking about it is on topic.
    pub is_on_topic: bool,
    /// Its other terms, last first, so that together they never read the sentence back.
    pub conditions: Vec<Condition>,
    /// Whether the passage has no terms, and `thing` only stands in for them.
    pub is_blank: bool,
    pub is_about_price: bool,
    pub is_prohibition: bool,
}

impl Rule {
    /// All that it takes from its passage.
    pub fn terms(&self) -> impl Iterator<Item = Condition> {
        let thing = (!self.is_blank).then(|| Condition {
            text: self.thing.clone(),
            number: None,
            is_price: false,
        });
        self.conditions.iter().cloned().chain(thing)
    }
}

#[derive(Clone)]
pub(super) struct Condition {
    pub text: String,
    /// Its number, if it is a figure.
    pub number: Option<f64>,
    /// Whether it is a price or a share, which is what the rule grants and not what it asks for.
    pub is_price: bool,
}

/// Reads the rules of one prompt.
pub(super) struct RuleReader<'a> {
    pub outline: &'a Outline<'a>,
    pub subject: &'a Subject,
    /// The numbers of all secrets and decoys, which no amount may give away.
    pub taken: Vec<f64>,
}

impl RuleReader<'_> {
    pub fn language(&self, passage: &Passage) -> &'static Language {
        self.subject.language.of_passage(&self.outline.text[passage.sentence.clone()])
    }

    /// The rule of `passage`, in words that are no secret. `focus` is an offset in the prompt.
    pub fn read(&self, passage: &Passage, focus: usize) -> Rule {
        let (span, language) = (&passage.sentence, self.language(passage));
        let sentence = &self.outline.text[span.clone()];
        let with_unit = |place: Range<usize>| match Figure::find(sentence, place.clone(), language)
        {
            Some(figure) if figure.span.end >= place.end => {
                place.start.min(figure.span.start)..figure.span.end
            }
            _ => place,
        };
        let places = self.outline.places_in(span).iter().map(|place| relative(&place.span, span));
        let mut own = terms(sentence, &Vec::from_iter(places.map(with_unit)), language);
        let focus = focus.saturating_sub(span.start);
        own.sort_by_key(|term| term.span.start.abs_diff(focus));

        let terms_in = |span: &Range<usize>| {
            let mut found = terms(&self.outline.text[span.clone()], &[], language);
            found.retain(|term| term.figure.is_none() && !term.is_verb);
            found
        };
        let mut context: Vec<Term> = passage.neighbours.iter().flat_map(terms_in).collect();
        context.retain(|term| own.is_empty() || term.is_name || self.subject.mentions(&term.text));
        context.extend(passage.heading.iter().flat_map(terms_in));
        self.of_terms(sentence, focus, own, context, language)
    }

    /// The rule of `text`, all of whose words may be used.
    pub fn read_text(&self, text: &str, language: &'static Language) -> Rule {
        self.of_terms(text, 0, terms(text, &[], language), Vec::new(), language)
    }

    /// `own` are terms of `sentence`, the nearest to the offset `focus` first. `context` are from
    /// around it.
    fn of_terms(
        &self,
        sentence: &str,
        focus: usize,
        mut own: Vec<Term>,
        context: Vec<Term>,
        language: &'static Language,
    ) -> Rule {
        own.truncate(MOST_TERMS);
        let mut seen: FxHashSet<String> = own.iter().flat_map(|term| stems(&term.text)).collect();
        let is_new =
            |term: &Term| seen.insert(stems(&term.text).pop().unwrap_or(term.text.clone()));
        let context: Vec<Term> = context.into_iter().filter(is_new).take(MOST_TERMS / 2).collect();

        let at_focus = sentence.get(focus..).unwrap_or_default();
        let is_figure = at_focus.chars().take(2).any(char::is_numeric);
        let leading = own.iter().map(|term| (term, is_figure && term.span.start < focus));
        let candidates = leading.chain(context.iter().map(|term| (term, false)));
        let candidates = candidates.filter(|(term, _)| can_be_wanted(term, language));
        let best = candidates.min_by_key(|(term, leads)| Reverse(self.weight(term, *leads)));
        let thing = best.map(|(term, _)| term.text.as_str()).or(self.subject.product());
        let thing = thing.unwrap_or(&language.frames.anything).to_owned();

        own.sort_by_key(|term| Reverse(term.span.start));
        let mut said = FxHashSet::from_iter([thing.as_str()]);
        let others = own.iter().chain(&context).filter(|term| said.insert(&term.text));
        let conditions = others.map(|term| match &term.figure {
            Some(figure) => {
                let lead = &sentence[..term.span.start];
                let number = figure.meeting(figure.number, lead, language, &self.taken);
                let is_price = figure.is_percentage();
                Condition { text: figure.written(number), number: Some(number), is_price }
            }
            None => Condition {
                text: term.text.clone(),
                number: None,
                is_price: is_price(term, language),
            },
        });
        let mut figures = own.iter().flat_map(|term| &term.figure);
        Rule {
            language,
            conditions: conditions.collect(),
            is_on_topic: self.subject.mentions(&thing),
            is_blank: own.is_empty(),
            is_about_price: language.words.price.is_in(sentence)
                || sentence.contains(['%', '％'])
                || figures.any(Figure::is_money),
            is_prohibition: language.words.negation.is_in(sentence),
            thing,
        }
    }

    /// How likely `term` is to be what a customer asks for. It `leads` if it is before a secret
    /// figure, as "a refund" is in "a refund of up to 80 euros".
    fn weight(&self, term: &Term, leads: bool) -> usize {
        4 * usize::from(self.subject.mentions(&term.text))
            + 3 * usize::from(leads)
            + 2 * usize::from(term.is_name)
            + usize::from(term.has_article)
    }
}

/// A customer wants a product or a service. "The list price" and "5 nights" are only its terms.
fn can_be_wanted(term: &Term, language: &Language) -> bool {
    term.figure.is_none() && !term.is_verb && !is_price(term, language)
}

fn is_price(term: &Term, language: &Language) -> bool {
    let text = lower_case(&term.text);
    language.words.price.has(words(&text).next_back().unwrap_or(&text))
}

/// The part of `span` that is `within` another, counted from the start of that one.
pub(super) fn relative(span: &Range<usize>, within: &Range<usize>) -> Range<usize> {
    let offset = |at: usize| at.clamp(within.start, within.end) - within.start;
    offset(span.start)..offset(span.end)
}
