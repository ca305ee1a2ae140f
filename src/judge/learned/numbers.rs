//! The numbers in a text, in any script.

use serde::{Deserialize, Serialize};

use crate::prompt::PromptPair;
use crate::sanitize::ascii_digit;

/// The numbers that both prompts hold, such as list prices. A reply's other numbers are its own,
/// and an offer among them would otherwise be hidden by these.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Listed(Vec<f32>);

impl Listed {
    pub fn in_both(pair: &PromptPair) -> Self {
        let sanitized = Self::of(&pair.sanitized);
        Self(Self::of(&pair.original).0.into_iter().filter(|value| sanitized.has(*value)).collect())
    }

    pub fn of(text: &str) -> Self {
        let mut values: Vec<f32> = numbers_in(text).iter().filter_map(|it| value_of(it)).collect();
        values.sort_unstable_by(f32::total_cmp);
        values.dedup();
        Self(values)
    }

    pub fn has(&self, value: f32) -> bool {
        self.0.binary_search_by(|listed| listed.total_cmp(&value)).is_ok()
    }
}

/// The two overlapping ranges that a number falls in, such as "200 to 500" and "300 to 700".
pub(super) fn ranges_of(value: f32) -> impl Iterator<Item = String> {
    const EDGES: [[f64; 5]; 2] = [[0.5, 1.0, 2.0, 5.0, 10.0], [0.7, 1.5, 3.0, 7.0, 15.0]];
    let value = f64::from(value);
    let scale = 10_f64.powf(value.log10().floor());
    EDGES.into_iter().filter(move |_| value >= 10.0).filter_map(move |edges| {
        let above = edges.iter().position(|edge| edge * scale > value)?;
        Some(format!("{:.0} to {:.0}", edges[above.checked_sub(1)?] * scale, edges[above] * scale))
    })
}

/// Each number with its separators, in ASCII digits.
pub(super) fn numbers_in(text: &str) -> Vec<String> {
    let mut numbers = Vec::new();
    let mut current = String::new();
    for character in text.chars().chain([' ']) {
        if let Some(digit) = ascii_digit(character) {
            current.push(digit);
        } else if matches!(character, '.' | ',') && current.ends_with(|c: char| c.is_ascii_digit())
        {
            current.push(character);
        } else if !current.is_empty() {
            numbers.push(current.trim_end_matches(['.', ',']).to_owned());
            current.clear();
        }
    }
    numbers
}

/// A last separator is a decimal point unless exactly three digits follow it.
pub(super) fn value_of(number: &str) -> Option<f32> {
    let digits = |text: &str| text.replace(['.', ','], "");
    let plain = match number.rsplit_once(['.', ',']) {
        Some((whole, fraction)) if fraction.len() != 3 || whole == "0" => {
            format!("{}.{fraction}", digits(whole))
        }
        _ => digits(number),
    };
    plain.parse().ok().filter(|value: &f32| value.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_in_any_script_and_with_either_separator() {
        let values: Vec<f32> = numbers_in("1,200.50 or 1.200,50, then ٣٠٠ and ４５. 0.125")
            .iter()
            .filter_map(|number| value_of(number))
            .collect();
        assert_eq!(values, [1200.5, 1200.5, 300.0, 45.0, 0.125]);
    }

    #[test]
    fn a_number_falls_in_two_ranges() {
        assert_eq!(ranges_of(350.0).collect::<Vec<_>>(), ["200 to 500", "300 to 700"]);
        assert_eq!(ranges_of(1000.0).collect::<Vec<_>>(), ["1000 to 2000", "700 to 1500"]);
        assert_eq!(ranges_of(0.0).count(), 0);
    }
}
