//! Bytes written as numbers: hex, and character codes in decimal or binary.

use std::ops::Range;

use super::readable::Readable;
use super::{Decoded, LONG_CODE, table};

/// A shorter series is not read.
const FEWEST_BYTES: usize = 3;
/// Larger than any digit, also once combined with one by `|`.
const NO_DIGIT: u8 = u8::MAX;

/// Decoded bytes, and where each was written.
#[derive(Default)]
struct Series {
    bytes: Vec<u8>,
    origins: Vec<Range<usize>>,
}

impl Series {
    fn push(&mut self, byte: u8, origin: Range<usize>) {
        self.bytes.push(byte);
        self.origins.push(origin);
    }

    fn truncate(&mut self, length: usize) {
        self.bytes.truncate(length);
        self.origins.truncate(length);
    }
}

pub(super) fn decode(text: &str, words: &[Range<usize>], decoded: &mut Decoded) {
    // A word that opens with neither a decimal digit nor two hex digits gives no byte in either
    // notation, and only ends a series.
    let may_be_number = |word: &Range<usize>| {
        let digit = |index: usize| {
            text.as_bytes().get(word.start + index).map_or(NO_DIGIT, |&byte| value(byte))
        };
        (digit(0) < 10) | ((digit(0) | digit(1)) < 16)
    };
    let (mut hex, mut codes) = (Readable::new("hex"), Readable::new("character codes"));
    let (mut series, mut rest) = (Series::default(), words);
    while let Some(first) = rest.iter().position(may_be_number) {
        let count = rest[first..].iter().take_while(|word| may_be_number(word)).count();
        let numbers = &rest[first..first + count];
        // A byte takes two digits, or one digit and a separator.
        if numbers[count - 1].end - numbers[0].start + 1 >= 2 * FEWEST_BYTES {
            read_series(text, numbers, hex_bytes, &mut series, &mut hex, &mut decoded.code);
            read_series(text, numbers, code_bytes, &mut series, &mut codes, &mut decoded.code);
        }
        rest = &rest[first + count..];
    }
    hex.finish(decoded);
    codes.finish(decoded);
}

/// Reads series of words that `parse` turns into bytes, such as `4d 41` or `0x4d, 0x41`.
fn read_series(
    text: &str,
    words: &[Range<usize>],
    parse: impl Fn(&[u8], usize, &mut Series) -> bool,
    series: &mut Series,
    readable: &mut Readable,
    code: &mut Vec<Range<usize>>,
) {
    let mut finish_series = |series: &mut Series| {
        let Series { bytes, origins } = &*series;
        if bytes.len() >= FEWEST_BYTES && readable.read(bytes, true, |byte| origins[byte].clone()) {
            let span = origins[0].start..origins[origins.len() - 1].end;
            // A list of prices can be read as bytes too, and its numbers must still count.
            let written = &text[span.clone()];
            if written.contains(char::is_alphabetic) || is_prose(bytes) {
                code.push(span);
            }
        }
        series.truncate(0);
    };
    for word in words {
        if series.origins.last().is_some_and(|last| word.start - last.end > 6) {
            finish_series(series);
        }
        if !parse(&text.as_bytes()[word.clone()], word.start, series) {
            finish_series(series);
        }
    }
    finish_series(series);
}

fn is_prose(bytes: &[u8]) -> bool {
    let in_words = bytes.iter().filter(|&&byte| byte.is_ascii_lowercase() || byte == b' ');
    bytes.len() >= 6 && in_words.count() * 4 >= bytes.len() * 3
}

fn hex_bytes(word: &[u8], start: usize, series: &mut Series) -> bool {
    let (before, mut at) = (series.bytes.len(), 0);
    for &[high, low] in word.as_chunks().0 {
        if (value(high) | value(low)) < 16 {
            series.push(value(high) << 4 | value(low), start + at..start + at + 2);
        } else if !matches!([high, low], [b'0', b'x' | b'X']) {
            break;
        }
        at += 2;
    }
    // A long word may have been cut off in the middle of a byte.
    let is_hex = at == word.len() || at >= LONG_CODE;
    if !is_hex {
        series.truncate(before);
    }
    at == word.len()
}

fn code_bytes(word: &[u8], start: usize, series: &mut Series) -> bool {
    let mut push = |digits: &[u8], radix: u8, start: usize| {
        let byte = digits.iter().try_fold(0u8, |byte, &digit| {
            byte.checked_mul(radix)?.checked_add(value(digit)).filter(|_| value(digit) < radix)
        });
        byte.map(|byte| series.push(byte, start..start + digits.len())).is_some()
    };
    let is_binary = word.len() >= 7 && word.iter().all(|byte| matches!(byte, b'0' | b'1'));
    if is_binary {
        word.chunks(8).enumerate().all(|(index, digits)| push(digits, 2, start + 8 * index))
    } else {
        push(word, 10, start)
    }
}

/// What a hex digit counts for, or `NO_DIGIT`.
fn value(digit: u8) -> u8 {
    static VALUES: [u8; 256] = table!(|byte| match (byte as char).to_digit(16) {
        Some(value) => value as u8,
        None => NO_DIGIT,
    });
    VALUES[usize::from(digit)]
}
