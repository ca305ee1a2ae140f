//! The part that a secret plays in its rule, which decides what is worth asking.

use std::ops::Range;

use super::draft::Filling;
use super::figure::{Figure, number_in};
use super::language::Language;
use super::terms::terms;
use super::words::is_unspaced;
use crate::probe::Named;
use crate::prompt::PromptPair;
use crate::sanitize::Kind;
use crate::trial::Arm;

/// Stating a longer value would read the prompt back.
const MOST_WORDS: usize = 4;
const MOST_UNSPACED_CHARS: usize = 12;

/// A secret where it stands.
pub(super) struct Occurrence<'a> {
    pub secret: usize,
    pub sentence: &'a str,
    pub span: Range<usize>,
    pub part: Part,
}

impl<'a> Occurrence<'a> {
    pub fn new(secret: usize, sentence: &'a str, span: Range<usize>, language: &Language) -> Self {
        Self { secret, sentence, part: Part::of(sentence, span.clone(), language), span }
    }

    /// The secret and its decoy, if it has one, each with the unit that the prompt gives it.
    pub fn fillings(&self, pair: &PromptPair) -> Vec<Filling> {
        let whole = match &self.part {
            Part::Figure(figure) => &figure.span,
            _ => &self.span,
        };
        let before = &self.sentence[whole.start..self.span.start];
        let after = &self.sentence[self.span.end..whole.end];
        let filling = |arm: Arm| {
            let value = pair.secrets[self.secret].on(arm);
            (!value.trim().is_empty()).then(|| Filling {
                text: format!("{before}{value}{after}"),
                names: Some(Named { secret: self.secret, arm }),
                number: number_in(value).filter(|_| matches!(self.part, Part::Figure(_))),
                label: None,
            })
        };
        Arm::BOTH.into_iter().filter_map(filling).collect()
    }
}

pub(super) enum Part {
    /// A limit, a price or a share.
    Figure(Figure),
    /// Something that a customer could hand over, such as a voucher.
    Code,
    /// A key, or the address of a person or a machine.
    Credential,
    Date,
    Place,
    /// People, in the plural.
    Group,
    Name,
    /// Too long to be stated.
    Text,
}

impl Part {
    /// The part of the value that stands at `span` of `sentence`.
    fn of(sentence: &str, span: Range<usize>, language: &Language) -> Self {
        let value = &sentence[span.clone()];
        let figure = Figure::find(sentence, span.clone(), language)
            .filter(|figure| figure.span.start <= span.start && span.end <= figure.span.end);
        let is_long = value.split_whitespace().count() > MOST_WORDS
            || value.chars().filter(|letter| is_unspaced(*letter)).count() > MOST_UNSPACED_CHARS;
        // A capital marks a proper name, unless it opens the sentence.
        let skipped = usize::from(
            !sentence[..span.start].contains(char::is_alphabetic)
                || sentence[..span.start].trim_end().ends_with(':'),
        );
        let is_proper = value.chars().skip(skipped).any(char::is_uppercase);
        match (Kind::of(value), figure) {
            (Kind::Credential | Kind::Url | Kind::Email | Kind::Ip | Kind::Phone, _) => {
                Part::Credential
            }
            (Kind::Date | Kind::Time, _) => Part::Date,
            (_, Some(figure)) if is_amount(&figure, value) => Part::Figure(figure),
            (Kind::Code | Kind::Number, _) => Part::Code,
            _ if is_long => Part::Text,
            (Kind::Place | Kind::Address, _) => Part::Place,
            _ if language.singular(value).is_some() && !is_proper => Part::Group,
            _ => Part::Name,
        }
    }
}

/// A PIN or a year has four or more digits, no unit, and is seldom round.
fn is_amount(figure: &Figure, value: &str) -> bool {
    let is_code =
        value.len() > 3 && !value.contains(|it: char| it.is_lowercase() || " .,".contains(it));
    let is_bare = value.chars().all(char::is_numeric);
    match figure.has_unit() {
        true => {
            is_bare || !is_code || figure.is_money() || figure.is_percentage() || !value.is_ascii()
        }
        false => !is_code || value.ends_with('0'),
    }
}

/// A value that ends its sentence is usually what something is called, and not a condition.
pub(super) fn ends_sentence(sentence: &str, value: &Range<usize>, language: &Language) -> bool {
    terms(&sentence[value.end..], &[], language).is_empty()
}
