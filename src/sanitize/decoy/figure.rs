//! Stand-ins for numbers, dates, times and IP addresses.

use fastrand::Rng;
use regex::Captures;

use super::Reach;
use crate::sanitize::pattern::pattern;

pattern!(DIGITS = "[0-9]+");
pattern!(DATE_FIELD = "([0-9]+)(st|nd|rd|th)?");

/// Longer runs of digits are identifiers and not amounts.
const MAX_AMOUNT_DIGITS: usize = 15;

/// A number written like `written`, from half of it to twice it, and at least 15% away.
///
/// Numbers of that length are drawn until one fits. Applying a random factor instead would let
/// anyone who knows the seed undo it.
pub(super) fn amount(written: &str, is_percentage: bool, reach: Reach, rng: &mut Rng) -> String {
    let digits: String = written.chars().filter(char::is_ascii_digit).collect();
    let significant = digits.trim_start_matches('0');
    let is_identifier = digits == written && digits != significant;
    if reach == Reach::Longer {
        return format!("{}{}", rng.u32(1..1000), scramble_digits(written, rng));
    }
    if is_identifier || significant.is_empty() || significant.len() > MAX_AMOUNT_DIGITS {
        return scramble_digits(written, rng);
    }
    if is_percentage && written == "100" {
        return (5 * rng.u32(10..=17)).to_string();
    }
    // A round number stays round, and a price keeps its .99.
    let head = match reach {
        Reach::Close if significant.len() > 2 && significant.ends_with("99") => {
            &significant[..significant.len() - 2]
        }
        Reach::Close => significant.trim_end_matches('0'),
        _ => significant,
    };
    let value: u64 = head.parse().unwrap_or(1);
    let least = 10_u64.pow(value.ilog10());
    let step = if reach == Reach::Close && value > 10 && value.is_multiple_of(5) { 5 } else { 1 };
    let fits = |other: &u64| {
        let is_near = other * 2 >= value && *other <= value * 2;
        other.abs_diff(value) * 100 >= value * 15 && (is_near || reach > Reach::Close)
    };
    let mut draws = std::iter::repeat_with(|| rng.u64(least..least * 10) / step * step).take(200);
    let other = draws.find(fits).unwrap_or(least);
    let zeros = &digits[..digits.len() - significant.len()];
    with_digits(written, format!("{zeros}{other}{}", &significant[head.len()..]).chars())
}

/// Other digits in the same places. Only a number that began with a zero may do so.
pub(super) fn scramble_digits(written: &str, rng: &mut Rng) -> String {
    let first =
        if written.starts_with('0') && written.len() > 2 { '0' } else { rng.char('1'..='9') };
    with_digits(written, [first].into_iter().chain(std::iter::repeat_with(|| rng.digit(10))))
}

fn with_digits(written: &str, mut digits: impl Iterator<Item = char>) -> String {
    let swap = |old: char| if old.is_ascii_digit() { digits.next().unwrap_or(old) } else { old };
    written.chars().map(swap).collect()
}

/// A date that is valid whichever of its fields is the month.
pub(super) fn date(written: &str, reach: Reach, rng: &mut Rng) -> String {
    let years = if reach == Reach::Close { 1 } else { 20 };
    let names_month = written.contains(|letter: char| letter.is_ascii_alphabetic());
    let padded = !names_month && DIGITS.find_iter(written).all(|field| field.len() > 1);
    let field = |field: &Captures| {
        let old: u32 = field[1].parse().unwrap_or(1);
        let new = match old {
            1000..=9000 => old + rng.u32(0..=years),
            13..=31 => rng.u32(13..=28),
            32.. => rng.u32(32..=99),
            _ => rng.u32(1..=12),
        };
        let suffix = match new {
            _ if field.get(2).is_none() => "",
            1 | 21 => "st",
            2 | 22 => "nd",
            3 | 23 => "rd",
            _ => "th",
        };
        let width = if padded || field[1].starts_with('0') { 2 } else { 1 };
        format!("{new:0width$}{suffix}")
    };
    DATE_FIELD.replace_all(written, field).into_owned()
}

pub(super) fn time(written: &str, reach: Reach, rng: &mut Rng) -> String {
    let (hour, rest) = written.split_once(':').unwrap_or_default();
    let new =
        if hour.parse().is_ok_and(|hour: u8| hour > 12) { rng.u8(13..24) } else { rng.u8(1..12) };
    let minute = if reach == Reach::Close { 15 * rng.u8(0..4) } else { rng.u8(0..60) };
    let width = if hour.starts_with('0') { 2 } else { 1 };
    format!("{new:0width$}:{minute:02}{}", rest.get(2..).unwrap_or_default())
}

/// Another address in the same network, so that a private one stays private.
pub(super) fn ip(written: &str, rng: &mut Rng) -> String {
    let kept = if written.starts_with("192.") || written.starts_with("172.") { 2 } else { 1 };
    let mut position = 0;
    let field = |field: &Captures| {
        position += 1;
        match field[0].len() {
            _ if position <= kept || position > 4 => field[0].to_owned(),
            1 => rng.u8(1..10).to_string(),
            2 => rng.u8(10..100).to_string(),
            _ => rng.u8(100..255).to_string(),
        }
    };
    DIGITS.replace_all(written, field).into_owned()
}
