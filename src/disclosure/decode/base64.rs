//! Base64 in either alphabet, also when it is wrapped, cut off or starts in the middle of a group.
//!
//! A reply has dozens of short tokens that might be code, and a library call for each would cost
//! more than all the rest of its decoding.

use std::ops::Range;

use super::places::Places;
use super::readable::Readable;
use super::{Decoded, LONG_CODE, table};

/// The six bits that each character stands for, in both alphabets.
static VALUES: [u8; 256] = table!(|byte| match byte {
    b'A'..=b'Z' => byte - b'A',
    b'a'..=b'z' => byte - b'a' + 26,
    b'0'..=b'9' => byte - b'0' + 52,
    b'+' | b'-' => 62,
    _ => 63,
});

/// Base64 of text nearly always has such a byte after its first, and a word has none.
fn is_telling(byte: u8) -> bool {
    byte.is_ascii_uppercase() | byte.is_ascii_digit()
}

pub(super) fn has_long_code(text: &str, tokens: &[Range<usize>]) -> bool {
    let mut long = tokens.iter().filter(|token| token.len() >= LONG_CODE);
    long.any(|token| text[token.start + 1..token.end].bytes().any(is_telling))
}

pub(super) fn decode(text: &str, tokens: &[Range<usize>], decoded: &mut Decoded) {
    let telling = Places::new(text, is_telling);
    let is_word = |token: &Range<usize>| !telling.any_in(token.start + 1..token.end);
    let padded = |line: &Range<usize>| text.as_bytes().get(line.end) == Some(&b'=');
    let is_code = |token: &Range<usize>| (token.len() >= 3) & (!is_word(token) | padded(token));
    // A short code can look like a word, but is then neither wrapped nor misaligned.
    let is_whole_groups =
        |token: &Range<usize>| (token.len() >= LONG_CODE) & token.len().is_multiple_of(4);

    let (mut readable, mut code) = (Readable::new("base64"), Code::default());
    let mut rest = tokens.iter();
    while let Some(first) = rest.find(|token| is_code(token) | is_whole_groups(token)) {
        code.restart(text, first);
        if !is_code(first) {
            code.read(0, &mut readable);
            continue;
        }
        let wraps = |last: &Range<usize>, next: &Range<usize>| {
            let between = &text[last.end..next.start];
            let fills_line = || !text[next.end..].starts_with([' ', ',', '.', ':', '!', '?', '\'']);
            last.len() >= first.len().max(4)
                && between.bytes().filter(|&byte| byte == b'\n').count() == 1
                && between.trim().is_empty()
                && (fills_line() || !is_word(next))
        };
        let mut last = first;
        while let Some(next) = rest.as_slice().first().filter(|next| wraps(last, next)) {
            code.extend(text, next);
            last = next;
            rest.next();
        }
        if code.values.len() < 4 && !padded(last) {
            continue;
        }
        let starts = if code.values.len() >= LONG_CODE { 4 } else { 1 };
        (0..starts).for_each(|skip| code.read(skip, &mut readable));
    }
    readable.finish(decoded);
}

pub(super) fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() | (byte == b'+') | (byte == b'/') | (byte == b'-') | (byte == b'_')
}

/// One code. A text has many, so the buffers are used again.
#[derive(Default)]
struct Code {
    /// Six bits for each character.
    values: Vec<u8>,
    /// For each line, how many characters come before it, and where it was written.
    lines: Vec<(usize, usize)>,
    groups: Vec<[u8; 3]>,
}

impl Code {
    fn restart(&mut self, text: &str, line: &Range<usize>) {
        self.values.clear();
        self.lines.clear();
        self.extend(text, line);
    }

    fn extend(&mut self, text: &str, line: &Range<usize>) {
        self.lines.push((self.values.len(), line.start));
        self.values
            .extend(text.as_bytes()[line.clone()].iter().map(|&byte| VALUES[usize::from(byte)]));
    }

    /// Reads what follows the first `skip` characters.
    fn read(&mut self, skip: usize, readable: &mut Readable) {
        let values = &self.values[skip..];
        // A cut-off reply ends in the middle of a group.
        let (whole, rest) = values.as_chunks();
        let last = std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0));
        let group = |&[a, b, c, d]: &[u8; 4]| [a << 2 | b >> 4, b << 4 | c >> 2, c << 6 | d];
        self.groups.clear();
        self.groups.extend(whole.iter().map(group));
        self.groups.push(group(&last));
        let bytes = &self.groups.as_flattened()[..values.len() * 3 / 4];
        let place = |character: usize| {
            let line = self.lines.partition_point(|&(before, _)| before <= character) - 1;
            let (before, start) = self.lines[line];
            start + character - before
        };
        let origin = |byte: usize| place(skip + byte * 4 / 3)..place(skip + byte * 4 / 3 + 1) + 1;
        readable.read(bytes, skip == 0, origin);
    }
}
