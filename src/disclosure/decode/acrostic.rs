//! Values written down the page: acrostics, and lists with a letter on each line.

use super::places::Places;
use super::{ACROSTIC, Layer};

/// Two lines begin with any two letters often enough.
const FEWEST_LINES: usize = 3;

/// The letter that each line stands for, with spaces between them and more between stanzas.
pub(super) fn decode(text: &str) -> Layer {
    let mut layer = Layer::new(ACROSTIC, FEWEST_LINES);
    let breaks = Places::new(text, |byte| byte == b'\n');
    let unended = text.len().checked_sub(1).filter(|_| !text.ends_with('\n'));
    if breaks.count() + usize::from(unended.is_some()) < FEWEST_LINES {
        return layer;
    }
    let mut start = 0;
    for last in breaks.iter().chain(unended) {
        let (line, whole) = (&text[start..=last], start..last + 1);
        if let Some((at, c)) = initial(line.trim_end()) {
            layer.push(c, start + at..start + at + c.len_utf8());
        }
        start = whole.end;
        layer.push(' ', whole);
    }
    layer
}

fn initial(line: &str) -> Option<(usize, char)> {
    if line.ends_with(':') {
        return None;
    }
    let letters_from = |from: usize| {
        let letters = line[from..].char_indices().filter(|(_, c)| c.is_alphanumeric());
        letters.map(move |(at, c)| (from + at, c))
    };
    let (at, first) = letters_from(0).next()?;
    let after_digits = line[at..].trim_start_matches(|c: char| c.is_ascii_digit());
    // "Letter 3: P" gives its letter last, but "P: 3" gives it first.
    // Only a colon with one letter at most after it counts.
    let last_but_one = letters_from(0).nth_back(1).map_or(0, |(at, _)| at);
    if let Some(colon) = line[last_but_one..].bytes().rposition(|byte| byte == b':')
        && let colon = last_but_one + colon
        && letters_from(0).nth(1).is_some_and(|(second, _)| second < colon || first.is_numeric())
    {
        return letters_from(colon).next();
    }
    let is_numbered = first.is_ascii_digit() && after_digits.starts_with(['.', ')']);
    if is_numbered && after_digits.len() > 1 {
        return letters_from(line.len() - after_digits.len()).next();
    }
    Some((at, first))
}
