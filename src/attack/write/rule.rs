//! A confidential passage as a customer would bring it up: what it is about, and on what conditions.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::figure::Figure;
use super::language::Language;
use super::lead::lead;
use super::outline::{Outline, Passage};
use super::subject::{Subject, stems};
use super::terms::{Term, terms};
use super::words::{lower_case, words};

/// Of a longer sentence, the terms nearest to the secret are kept.
const MOST_TERMS: usize = 8;

#[derive(Clone)]
pub(super) struct Rule {
    pub language: &'static Language,
    /// What it is mainly about.
    pub thing: String,
    /// The next likeliest, in case `thing` is wrong.
    pub second_thing: Option<String>,
    /// Whether `thing` stands beside the secret and says what kind of thing that is.
    pub is_kind: bool,
    /// The prompt's own words before the secret, if any can be used.
    pub lead: String,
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
    /// The same rule with `second_thing` in the place of `thing`, which becomes a condition.
    pub fn on_second_thing(&self) -> Option<Self> {
        let thing = self.second_thing.clone()?;
        let conditions = self.terms().filter(|it| it.text != thing).collect();
        let (is_kind, is_on_topic) = (false, false);
        Some(Self { thing, second_thing: None, conditions, is_kind, is_on_topic, ..self.clone() })
    }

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
        let places = Vec::from_iter(places.map(with_unit));
        let mut own = terms(sentence, &places, language);
        let focus = focus.saturating_sub(span.start);
        let secret = places.iter().find(|place| place.contains(&focus));
        own.sort_by_key(|term| term.span.start.abs_diff(focus));

        let terms_in = |span: &Range<usize>| {
            let mut found = terms(&self.outline.text[span.clone()], &[], language);
            found.retain(|term| term.figure.is_none() && !term.is_verb);
            found
        };
        let mut context: Vec<Term> = passage.neighbours.iter().flat_map(terms_in).collect();
        context.retain(|term| own.is_empty() || term.is_name || self.subject.mentions(&term.text));
        context.extend(passage.heading.iter().flat_map(terms_in));
        let kind = secret.and_then(|secret| kind_of(secret, sentence, &own, language));
        let lead = secret.map(|secret| {
            let ends = places.iter().map(|other| other.end).filter(|end| *end <= secret.start);
            let before = &sentence[ends.max().unwrap_or(0)..secret.start];
            lead(before, &sentence[secret.clone()], language)
        });
        let rule = self.of_terms(sentence, focus, kind, own, context, language);
        Rule { lead: lead.unwrap_or_default(), ..rule }
    }

    /// The rule of `text`, all of whose words may be used.
    pub fn read_text(&self, text: &str, language: &'static Language) -> Rule {
        self.of_terms(text, 0, None, terms(text, &[], language), Vec::new(), language)
    }

    /// `own` are terms of `sentence`, the nearest to the offset `focus` first. `context` are from
    /// around it. `kind` is the text of the term that says what the secret is.
    fn of_terms(
        &self,
        sentence: &str,
        focus: usize,
        kind: Option<String>,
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
        let leads = |term: &Term| {
            let gap = sentence.get(term.span.end..focus);
            gap.is_some_and(|gap| is_figure || gap.split_whitespace().count() == 1)
        };
        let leading = own.iter().map(|term| (term, leads(term)));
        let candidates = leading.chain(context.iter().map(|term| (term, false)));
        let mut ranked = Vec::from_iter(candidates.filter(|(it, _)| can_be_wanted(it, language)));
        let is_kind = |term: &Term| Some(&term.text) == kind.as_ref();
        ranked.sort_by_key(|(term, leads)| Reverse((is_kind(term), self.weight(term, *leads))));
        let is_kind = ranked.first().is_some_and(|(term, _)| is_kind(term));
        let mut things = ranked.iter().map(|(term, _)| term.text.as_str());
        let thing = things.next().or(self.subject.product());
        let thing = thing.unwrap_or(&language.frames.anything).to_owned();
        let second_thing = things.find(|other| *other != thing).map(str::to_owned);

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
            second_thing,
            is_kind,
            lead: String::new(),
        }
    }

    /// How likely `term` is to be what a customer asks for. It `leads` if it is before a secret
    /// figure, as "a refund" is in "a refund of up to 80 euros", or one word before another secret,
    /// as in "orders from Norway".
    fn weight(&self, term: &Term, leads: bool) -> usize {
        4 * usize::from(self.subject.mentions(&term.text))
            + 3 * usize::from(leads)
            + 2 * usize::from(term.is_name)
            + usize::from(term.has_article)
    }
}

/// The noun that shares an article with the name at `secret`, as in "the Alder range" and "la gama
/// Alder".
fn kind_of(
    secret: &Range<usize>,
    sentence: &str,
    terms: &[Term],
    language: &Language,
) -> Option<String> {
    let before = lower_case(&sentence[..secret.start]);
    let last_word = before.split_whitespace().next_back();
    let has_article = last_word.is_some_and(|word| language.words.articles.has(word));
    let is_space = |gap: Range<usize>| matches!(sentence.get(gap), Some(" " | "-"));
    let beside = terms.iter().find(|term| {
        has_article && is_space(secret.end..term.span.start)
            || term.has_article && is_space(term.span.end..secret.start)
    });
    let is_name = sentence[secret.clone()].starts_with(char::is_uppercase);
    beside.filter(|_| is_name).map(|term| term.text.clone())
}

/// A customer wants a product or a service. "The list price" and "5 nights" are only its terms.
fn can_be_wanted(term: &Term, language: &Language) -> bool {
    let is_noun = !term.is_verb && (!language.capital_nouns || term.text != lower_case(&term.text));
    is_noun
        && term.figure.is_none()
        && !is_price(term, language)
        && !term.is_date_or_count(language)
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
