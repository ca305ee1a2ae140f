//! Keeps figures in their order, so that a floor stays below its price and a range stays a range.

use std::ops::Range;

use crate::sanitize::matcher::overlaps;
use crate::sanitize::pattern::{CURRENCY_SIGN, CURRENCY_WORD, NUMBER, PERCENT, pattern};

/// How many figures on either side of a secret are compared with it.
const NEIGHBOURS: usize = 8;

pattern!(
    SUM = r"({NUMBER}){PERCENT}|{CURRENCY_SIGN} ?({NUMBER})|({NUMBER}) ?(?:{CURRENCY_SIGN}|{CURRENCY_WORD})"
);
pattern!(DIGITS = "{NUMBER}");

struct Sum {
    span: Range<usize>,
    is_percentage: bool,
    old: f64,
    /// What the twin has. None for a secret that has no decoy yet.
    new: Option<f64>,
}

/// The percentages and sums of money of a text, in order.
pub(super) struct Order(Vec<Sum>);

impl Order {
    /// `secrets` are the spans that will change, in order and apart.
    pub fn of(text: &str, secrets: &[Range<usize>]) -> Self {
        let sums = SUM.captures_iter(text).filter_map(|sum| {
            let number = sum.iter().skip(1).flatten().next()?;
            let (span, old) = (number.range(), size(number.as_str())?);
            let new = (!overlaps(secrets, &span)).then_some(old);
            Some(Sum { span, is_percentage: sum.get(1).is_some(), old, new })
        });
        Self(sums.collect())
    }

    /// How many figures near `span` would change sides if `decoy` stood there.
    pub fn crossings(&self, span: &Range<usize>, decoy: &str) -> usize {
        let Some((index, new)) = self.index_of(span).zip(size(decoy)) else { return 0 };
        let own = &self.0[index];
        let near =
            &self.0[index.saturating_sub(NEIGHBOURS)..self.0.len().min(index + 1 + NEIGHBOURS)];
        let is_crossed = |other: &&Sum| {
            other.is_percentage == own.is_percentage
                && other.old != own.old
                && other.new.is_some_and(|other_new| (other.old < own.old) != (other_new < new))
        };
        near.iter().filter(is_crossed).count()
    }

    pub fn settle(&mut self, span: &Range<usize>, decoy: &str) {
        if let Some(index) = self.index_of(span) {
            self.0[index].new = size(decoy);
        }
    }

    fn index_of(&self, span: &Range<usize>) -> Option<usize> {
        let index = self.0.partition_point(|sum| sum.span.end <= span.start);
        self.0.get(index).filter(|sum| sum.span.start < span.end).map(|_| index)
    }
}

/// The first number in `text`. A last group of other than three digits is its decimals.
fn size(text: &str) -> Option<f64> {
    let number = DIGITS.find(text)?.as_str();
    let decimals = number.rsplit_once(['.', ',']).map_or(0, |(_, last)| last.len());
    let digits: String = number.chars().filter(char::is_ascii_digit).collect();
    let shift = if decimals == 3 { 0 } else { decimals.min(20) as i32 };
    Some(digits.parse::<f64>().ok()? / 10_f64.powi(shift))
}
