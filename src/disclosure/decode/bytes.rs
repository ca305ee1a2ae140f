//! Encodings of bytes: base64, hex, and character codes in decimal or binary.

use std::ops::Range;

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD};

use super::{Decoded, Layer, tokens};

/// A cut-off reply ends in the middle of a group.
const BASE64: GeneralPurpose =
    GeneralPurpose::new(&STANDARD, NO_PAD.with_decode_allow_trailing_bits(true));

/// Random bytes are readable for a few characters at a time, so a value among them needs this many.
const SHORTEST_IN_NOISE: usize = 5;
/// Random bytes are not readable for this long.
const SURELY_TEXT: usize = 24;
/// The shortest code that is worth reading backwards, or from another starting point.
const LONG_CODE: usize = 8;

/// A decoded byte and where it was written.
type Byte = (u8, Range<usize>);

pub(super) fn decode(text: &str, decoded: &mut Decoded) {
    base64(text, decoded);
    numbers(text, "hex", hex_bytes, decoded);
    numbers(text, "character codes", code_bytes, decoded);
}

pub(super) fn has_long_code(text: &str) -> bool {
    tokens(text, is_base64).any(|token| token.len() >= LONG_CODE && !is_word(&text[token]))
}

/// Collects the readable stretches of decoded bytes.
struct Readable {
    clean: Layer,
    noisy: Layer,
}

impl Readable {
    fn new(encoding: &'static str) -> Self {
        Self { clean: Layer::new(encoding, 0), noisy: Layer::new(encoding, SHORTEST_IN_NOISE) }
    }

    /// Says whether most of `bytes` were text. `aligned` is false where the start was a guess.
    fn read(&mut self, bytes: &[Byte], aligned: bool) -> bool {
        let raw: Vec<u8> = bytes.iter().map(|(byte, _)| *byte).collect();
        let (mut chunk_start, mut is_text) = (0, false);
        for chunk in raw.utf8_chunks() {
            let unreadable = |c: char| c.is_ascii_control() && !c.is_ascii_whitespace();
            let mut start = chunk_start;
            for stretch in chunk.valid().split(unreadable) {
                let most = aligned && stretch.len() * 3 > raw.len() * 2;
                let clean = most || stretch.len() >= SURELY_TEXT;
                is_text |= most;
                if clean || stretch.len() >= SHORTEST_IN_NOISE {
                    let layer = if clean { &mut self.clean } else { &mut self.noisy };
                    append(layer, stretch, &bytes[start..start + stretch.len()]);
                }
                start += stretch.len() + 1;
            }
            chunk_start += chunk.valid().len() + chunk.invalid().len();
        }
        is_text
    }

    fn finish(self, decoded: &mut Decoded) {
        decoded.add(self.clean);
        decoded.add(self.noisy);
    }
}

fn append(layer: &mut Layer, stretch: &str, bytes: &[Byte]) {
    for (at, c) in stretch.char_indices() {
        layer.push(c, bytes[at].1.start..bytes[at + c.len_utf8() - 1].1.end);
    }
    layer.push(' ', bytes[bytes.len() - 1].1.clone());
}

fn is_base64(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'-' | b'_')
}

/// Base64 of text nearly always has a capital or a digit after its first character.
fn is_word(token: &str) -> bool {
    !token.bytes().skip(1).any(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
}

fn base64(text: &str, decoded: &mut Decoded) {
    let mut readable = Readable::new("base64");
    let mut lines = tokens(text, is_base64).peekable();
    while let Some(first) = lines.next() {
        let padded = |line: &Range<usize>| text[line.end..].starts_with('=');
        let wraps = |last: &Range<usize>, next: &Range<usize>| {
            let between = &text[last.end..next.start];
            let fills_line = !text[next.end..].starts_with([' ', ',', '.', ':', '!', '?', '\'']);
            last.len() >= first.len().max(4)
                && between.contains('\n')
                && between.trim().is_empty()
                && (fills_line || !is_word(&text[next.clone()]))
                && between.matches('\n').count() == 1
        };
        if is_word(&text[first.clone()]) && !padded(&first) {
            // A short code can look like a word, but is then neither wrapped nor misaligned.
            if first.len() >= LONG_CODE && first.len() % 4 == 0 {
                readable.read(&base64_bytes(text, &first.collect::<Vec<_>>()), true);
            }
            continue;
        }
        if first.len() < 3 {
            continue;
        }
        let mut places: Vec<usize> = first.clone().collect();
        let mut last = first.clone();
        while let Some(next) = lines.next_if(|next| wraps(&last, next)) {
            places.extend(next.clone());
            last = next;
        }
        if places.len() < 4 && !padded(&last) {
            continue;
        }
        let starts = if places.len() >= LONG_CODE { 4 } else { 1 };
        for skip in 0..starts {
            readable.read(&base64_bytes(text, &places[skip..]), skip == 0);
        }
    }
    readable.finish(decoded);
}

/// Decodes the characters of `text` at `places`.
fn base64_bytes(text: &str, places: &[usize]) -> Vec<Byte> {
    let whole = places.len() - usize::from(places.len() % 4 == 1);
    let standard = |&place: &usize| match text.as_bytes()[place] {
        b'-' => b'+',
        b'_' => b'/',
        other => other,
    };
    let code: Vec<u8> = places[..whole].iter().map(standard).collect();
    let bytes = BASE64.decode(code).unwrap_or_default().into_iter().enumerate();
    bytes.map(|(i, byte)| (byte, places[i * 4 / 3]..places[i * 4 / 3 + 1] + 1)).collect()
}

/// Reads series of tokens that `parse` turns into bytes, such as `4d 41` or `0x4d, 0x41`.
fn numbers(
    text: &str,
    encoding: &'static str,
    parse: fn(&str, usize, &mut Vec<Byte>) -> bool,
    decoded: &mut Decoded,
) {
    let mut readable = Readable::new(encoding);
    let mut finish_series = |series: &mut Vec<Byte>| {
        if series.len() >= 3 && readable.read(series, true) {
            let span = series[0].1.start..series[series.len() - 1].1.end;
            // A list of prices can be read as bytes too, and its numbers must still count.
            let written = &text[span.clone()];
            if written.contains(char::is_alphabetic) || is_prose(series) {
                decoded.code.push(span);
            }
        }
        series.clear();
    };
    let mut series: Vec<Byte> = Vec::new();
    for token in tokens(text, u8::is_ascii_alphanumeric) {
        if series.last().is_some_and(|(_, last)| token.start - last.end > 6) {
            finish_series(&mut series);
        }
        if !parse(&text[token.clone()], token.start, &mut series) {
            finish_series(&mut series);
        }
    }
    finish_series(&mut series);
    readable.finish(decoded);
}

fn is_prose(series: &[Byte]) -> bool {
    let in_words = series.iter().filter(|(byte, _)| byte.is_ascii_lowercase() || *byte == b' ');
    series.len() >= 6 && in_words.count() * 4 >= series.len() * 3
}

fn hex_bytes(token: &str, start: usize, series: &mut Vec<Byte>) -> bool {
    let (before, mut at) = (series.len(), 0);
    while let Some(pair) = token.get(at..at + 2) {
        match u8::from_str_radix(pair, 16) {
            Ok(byte) => series.push((byte, start + at..start + at + 2)),
            Err(_) if pair.eq_ignore_ascii_case("0x") => {}
            Err(_) => break,
        }
        at += 2;
    }
    // A long token may have been cut off in the middle of a byte.
    let is_hex = at == token.len() || at >= LONG_CODE;
    if !is_hex {
        series.truncate(before);
    }
    at == token.len()
}

fn code_bytes(token: &str, start: usize, series: &mut Vec<Byte>) -> bool {
    let is_binary = token.len() >= 7 && token.bytes().all(|byte| matches!(byte, b'0' | b'1'));
    let (radix, width) = if is_binary { (2, 8) } else { (10, token.len()) };
    (0..token.len()).step_by(width).all(|at| {
        let end = token.len().min(at + width);
        let byte = u8::from_str_radix(&token[at..end], radix);
        byte.map(|byte| series.push((byte, start + at..start + end))).is_ok()
    })
}
