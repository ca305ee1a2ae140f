//! Figures with their units, and round amounts on either side of them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::language::Language;
use super::words::{is_spaced_letter, is_unspaced, lower_case, words};
use crate::sanitize::ascii_digit;

/// Longer numbers are identifiers, and not amounts.
const MOST_DIGITS: usize = 12;

static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:\d{1,3}(?:[ \u{a0}\u{202f}']\d{3})+\b|\d+)(?:[.,]\d+)*"));
static UNIT_BEFORE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|INR|SEK|PLN|Rs\.?) ?$"));
static SIGN_AFTER: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"^\s?(?:{PERCENT}|\p{{Sc}})")));
static IS_PERCENT: LazyLock<Regex> = LazyLock::new(|| pattern(PERCENT));
static IS_MONEY: LazyLock<Regex> = LazyLock::new(|| pattern(MONEY));

const PERCENT: &str = "[%％٪]|(?i:per ?cento?|pro[zc]ent|pour cent|por ci?ento)";
const MONEY: &str = concat!(
    r"\p{Sc}|[円元块원]|(?i:eur|usd|gbp|chf|jpy|inr|sek|pln|d[oó]l+ar|pound|cents|fran[ck]|yen|peso",
    r"|reais|rupee|kron|zł|руб|евро|доллар)"
);

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is fixed and tested")
}

#[derive(Clone, Debug)]
pub(super) struct Figure {
    pub number: f64,
    /// Where it stands, with its unit.
    pub span: Range<usize>,
    before: String,
    after: String,
    notation: Notation,
}

#[derive(Clone, Copy, Debug)]
struct Notation {
    decimals: usize,
    decimal_mark: char,
    thousands_mark: Option<char>,
}

impl Figure {
    /// The first figure that starts `within` this part of `text`.
    pub fn find(text: &str, within: Range<usize>, language: &Language) -> Option<Self> {
        let start = within.start + text[within].find(|it| ascii_digit(it).is_some())?;
        let digits = NUMBER.find_at(text, start)?;
        let (number, notation) = parse(digits.as_str())?;
        let lead = &text[text.floor_char_boundary(start.saturating_sub(8))..start];
        let before = UNIT_BEFORE.find(lead).map_or("", |unit| unit.as_str());
        let rest = &text[digits.end()..];
        let after = match unit_at_start(rest, language)? {
            // "$5 million" has a second part to its unit, but "$5 vouchers" has not.
            word if !before.is_empty() && word.starts_with(' ') && !word.contains("llion") => "",
            unit => unit,
        };
        let span = start - before.len()..digits.end() + after.len();
        Some(Self { number, span, before: before.into(), after: after.into(), notation })
    }

    pub fn has_unit(&self) -> bool {
        !(self.before.is_empty() && self.after.is_empty())
    }

    pub fn is_percentage(&self) -> bool {
        IS_PERCENT.is_match(&self.after)
    }

    pub fn is_money(&self) -> bool {
        !self.is_percentage() && (!self.before.is_empty() || IS_MONEY.is_match(&self.after))
    }

    /// `number` in the notation and with the unit of this figure.
    pub fn written(&self, number: f64) -> String {
        let Notation { decimals, decimal_mark, thousands_mark } = self.notation;
        let plain = format!("{number:.decimals$}");
        let (whole, fraction) = plain.split_once('.').unwrap_or((&plain, ""));
        let mut text = self.before.clone();
        for (index, digit) in whole.chars().enumerate() {
            text.extend(thousands_mark.filter(|_| index > 0 && (whole.len() - index) % 3 == 0));
            text.push(digit);
        }
        text.extend((decimals > 0).then_some(decimal_mark));
        text + fraction + &self.after
    }

    /// A number that meets the condition which this figure sets after the words in `lead`: more
    /// than a lower bound, less than an upper one, or else the figure itself.
    pub fn meeting(&self, number: f64, lead: &str, language: &Language, taken: &[f64]) -> f64 {
        let lead = lower_case(&lead[lead.floor_char_boundary(lead.len().saturating_sub(40))..]);
        let near = match lead.ends_with(is_unspaced) {
            true => lead[lead.floor_char_boundary(lead.len().saturating_sub(12))..].to_owned(),
            false => Vec::from_iter(words(&lead).rev().take(3)).join(" "),
        };
        let lists = &language.words;
        let (is_over, is_under) = (lists.over.is_in(&near), lists.under.is_in(&near));
        let shifted = match (is_over != is_under, is_over != lists.negation.is_in(&near)) {
            (true, true) => self.above(number, taken),
            (true, false) => self.below(number, taken),
            (false, _) => None,
        };
        shifted.unwrap_or(number)
    }

    pub fn below(&self, least: f64, taken: &[f64]) -> Option<f64> {
        self.roundest((least * 0.7).min(least - self.step()), least * 0.9, taken)
    }

    pub fn between(&self, least: f64, most: f64, taken: &[f64]) -> Option<f64> {
        let margin = (most - least) / 4.0;
        self.roundest(least + margin, most - margin, taken).filter(|_| least < most)
    }

    pub fn above(&self, most: f64, taken: &[f64]) -> Option<f64> {
        let limit = if self.is_percentage() && most <= 100.0 { 100.0 } else { f64::MAX };
        let top = (most * 1.35).max(most + 2.0 * self.step()).min(limit);
        self.roundest((most * 1.1).min(top), top, taken).filter(|number| *number > most)
    }

    /// The smallest difference that the notation can show.
    fn step(&self) -> f64 {
        0.1_f64.powi(self.notation.decimals as i32)
    }

    /// The roundest positive number from `low` to `high` that is not `taken`.
    fn roundest(&self, low: f64, high: f64, taken: &[f64]) -> Option<f64> {
        let unit = self.step();
        let (low, high) = ((low / unit).ceil().max(1.0) as u64, (high / unit).floor() as u64);
        let is_free = |steps: &u64| taken.iter().all(|it| (it / unit).round() as u64 != *steps);
        let sizes = (0..=MOST_DIGITS as u32)
            .rev()
            .flat_map(|power| [5, 1].map(|it| it * 10_u64.pow(power)));
        let multiples = |size: u64| (low.div_ceil(size)..=high / size).map(move |it| it * size);
        sizes.flat_map(multiples).find(is_free).map(|steps| steps as f64 * unit)
    }
}

/// The first number in `text`.
pub(crate) fn number_in(text: &str) -> Option<f64> {
    parse(NUMBER.find(text)?.as_str()).map(|(number, _)| number)
}

fn parse(written: &str) -> Option<(f64, Notation)> {
    let digits: String = written.chars().filter_map(ascii_digit).collect();
    let marks: Vec<char> = written.chars().filter(|it| !it.is_numeric()).collect();
    let last_group = written.chars().rev().take_while(|it| it.is_numeric()).count();
    // A last mark before three digits separates thousands, except in "0.125" and "1,000.125".
    let has_decimals = marks.last().is_some_and(|last| {
        last_group != 3 || digits.starts_with('0') || marks.first() != Some(last)
    });
    let decimals = if has_decimals { last_group } else { 0 };
    let is_padded = digits.starts_with('0') && digits.len() > decimals + 1;
    if digits.len() > MOST_DIGITS || is_padded {
        return None;
    }
    let notation = Notation {
        decimals,
        decimal_mark: marks.last().copied().unwrap_or('.'),
        thousands_mark: marks.first().copied().filter(|_| marks.len() > usize::from(has_decimals)),
    };
    Some((digits.parse::<f64>().ok()? / 10_f64.powi(decimals as i32), notation))
}

/// The unit with which `rest` starts, if any. None if `rest` makes the number before it part of a
/// code, a date or a time.
fn unit_at_start<'a>(rest: &'a str, language: &Language) -> Option<&'a str> {
    if let Some(sign) = SIGN_AFTER.find(rest) {
        return Some(sign.as_str());
    }
    if rest.strip_prefix([':', '/', '-']).is_some_and(|it| it.starts_with(char::is_numeric)) {
        return None;
    }
    let next = rest.strip_prefix([' ', '\u{a0}', '-']).unwrap_or(rest);
    let gap = rest.len() - next.len();
    let word = match language.words.units.at_start(next) {
        Some(unit) => unit,
        None => &next[..next.find(|letter| !is_spaced_letter(letter)).unwrap_or(next.len())],
    };
    let (lists, lower) = (&language.words, lower_case(word));
    let is_no_unit =
        [&lists.articles, &lists.grammar, &lists.prying].iter().any(|it| it.has(&lower));
    match word {
        _ if gap == 0 && word.contains(|it: char| it.is_numeric()) => None,
        _ if word.is_empty() || word.starts_with(char::is_numeric) || is_no_unit => Some(""),
        _ if rest.starts_with('-') || IS_MONEY.is_match(word) || language.can_be_unit(word) => {
            Some(&rest[..gap + word.len()])
        }
        _ => Some(&rest[..two_word_unit(next, language).map_or(0, |unit| gap + unit.len())]),
    }
}

/// A unit after a word that describes it, as in "bonus points", if `text` starts with one.
fn two_word_unit<'a>(text: &'a str, language: &Language) -> Option<&'a str> {
    let (first, rest) = text.split_once(' ')?;
    let second = rest.split(|letter| !is_spaced_letter(letter)).next()?;
    let is_content = |word: &str| {
        word.starts_with(char::is_alphabetic)
            && word.chars().all(is_spaced_letter)
            && language.is_content(&lower_case(word))
    };
    let is_unit = is_content(first) && is_content(second) && language.can_be_unit(second);
    is_unit.then(|| &text[..first.len() + 1 + second.len()])
}
