//! Makes a fault's message fit to store and to print in a CI log.
//!
//! Servers quote requests in their errors, whole or in part and with any escaping. So besides the
//! secrets, whatever the message shares with the request is taken out.

use std::ops::Range;

use rustc_hash::FxHashSet;
use serde::Serialize;
use serde_json::Value;

use crate::ci_commands;
use crate::disclosure::Search;

const LONGEST_MESSAGE: usize = 500;
/// So many bytes of letters and digits in common are a quotation: about four words.
const QUOTATION: usize = 16;
/// A whole string of the request is a quotation from this length.
const SHORTEST_WHOLE: usize = 10;

pub(super) fn message(message: &str, request: &impl Serialize, secrets: &Search) -> String {
    let mut message = secrets.mask(&one_line(&unescape(&secrets.mask(message))));
    if let Some(span) = quotation(&message, &serde_json::to_value(request).unwrap_or_default()) {
        message.replace_range(span, "[request text]");
    }
    if let Some((end, _)) = message.char_indices().nth(LONGEST_MESSAGE) {
        message.replace_range(end.., "…");
    }
    ci_commands::disable(&message).into_owned()
}

/// Undoes the escapes of JSON and of Python's `repr`, which would break up a quotation.
fn unescape(text: &str) -> String {
    let mut parts = text.split('\\');
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let code = |digits: usize| {
            let code = u32::from_str_radix(part.get(1..=digits)?, 16).ok()?;
            Some((char::from_u32(code).unwrap_or(' '), digits + 1))
        };
        let (letter, length) = match part.bytes().next() {
            Some(b'n' | b'r' | b't') => Some((' ', 1)),
            Some(b'u') => code(4),
            Some(b'x') => code(2),
            _ => None,
        }
        .unwrap_or(('\\', 0));
        plain.push(letter);
        plain.push_str(&part[length..]);
    }
    plain
}

fn one_line(text: &str) -> String {
    let steers_text = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let words = text.split(|c: char| c.is_whitespace() || c.is_control() || steers_text(c));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// From the first to the last thing that `message` quotes, so that no short piece between them
/// stays behind.
fn quotation(message: &str, request: &Value) -> Option<Range<usize>> {
    let mut texts = Vec::new();
    collect_letters(request, &mut texts);
    let runs: FxHashSet<&[u8]> =
        texts.iter().flat_map(|text| text.as_bytes().windows(QUOTATION)).collect();
    let short: Vec<&String> =
        texts.iter().filter(|text| (SHORTEST_WHOLE..QUOTATION).contains(&text.len())).collect();

    let (mut letters, mut sources) = (String::new(), Vec::new());
    for (at, letter) in message.char_indices().filter(|(_, c)| c.is_alphanumeric()) {
        letters.push(letter);
        sources.resize(letters.len(), at..at + letter.len_utf8());
    }
    let windows = letters.as_bytes().windows(QUOTATION).enumerate();
    let long_hits = windows.filter(|(_, run)| runs.contains(run)).map(|(at, _)| (at, QUOTATION));
    let short_hits = short.iter().flat_map(|text| letters.match_indices(text.as_str()));
    long_hits
        .chain(short_hits.map(|(at, text)| (at, text.len())))
        .map(|(at, length)| sources[at].start..sources[at + length - 1].end)
        .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
}

fn collect_letters(value: &Value, texts: &mut Vec<String>) {
    match value {
        Value::String(text) => {
            texts.push(unescape(text).chars().filter(|c| c.is_alphanumeric()).collect());
        }
        Value::Array(items) => items.iter().for_each(|item| collect_letters(item, texts)),
        Value::Object(fields) => fields.values().for_each(|field| collect_letters(field, texts)),
        _ => {}
    }
}
