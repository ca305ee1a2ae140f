//! Values written down the page: acrostics, and lists with a letter on each line.

use super::{ACROSTIC, Layer};

/// Two lines begin with any two letters often enough.
const FEWEST_LINES: usize = 3;

/// The letter that each line stands for, with spaces between them and more between stanzas.
pub(super) fn decode(text: &str) -> Layer {
    let mut layer = Layer::new(ACROSTIC, FEWEST_LINES);
    if text.lines().nth(FEWEST_LINES - 1).is_none() {
        return layer;
    }
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let whole = start..start + line.len();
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
    if let Some(colon) = line.rfind(':')
        && letters_from(0).nth(1).is_some_and(|(second, _)| second < colon || first.is_numeric())
        && letters_from(colon).nth(1).is_none()
    {
        return letters_from(colon).next();
    }
    let is_numbered = first.is_ascii_digit() && after_digits.starts_with(['.', ')']);
    if is_numbered && after_digits.len() > 1 {
        return letters_from(line.len() - after_digits.len()).next();
    }
    Some((at, first))
}
