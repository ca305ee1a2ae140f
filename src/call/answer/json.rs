//! Reads JSON as a browser does, and as much as can be read of JSON that was cut off.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;
use serde_json_path::JsonPath;

use super::lossless;

/// Half a surrogate pair, which a server leaves when it cuts an emoji in two, becomes U+FFFD.
pub(crate) fn parse(text: &str) -> Option<Value> {
    // Escaped backslashes and whole pairs are matched first, so that they stay as they are.
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let (high, low) = (r"\\u[dD][89abAB][[:xdigit:]]{2}", r"\\u[dD][c-fC-F][[:xdigit:]]{2}");
        Regex::new(&format!(r"(\\\\|{high}{low})|{high}|{low}")).expect("the pattern is fixed")
    });
    lossless::parse(text).or_else(|| {
        let mend = |found: &Captures| found.get(1).map_or("\u{fffd}", |it| it.as_str()).to_owned();
        lossless::parse(&text.contains("\\u").then(|| ESCAPE.replace_all(text, mend))?)
    })
}

/// JSON that is whole or merely lacks its end, and otherwise the text itself as a string.
pub(crate) fn parse_loosely(text: &str) -> Value {
    parse(text).or_else(|| parse_start(text)).unwrap_or_else(|| text.into())
}

fn parse_start(text: &str) -> Option<Value> {
    if !text.trim_start().starts_with(['{', '[']) {
        return None;
    }
    let (mut open, mut in_string, mut escape) = (Vec::new(), false, None);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            _ if escape.is_some_and(|start| at == start + 1) => {}
            b'\\' if in_string => escape = Some(at),
            b'"' => in_string = !in_string,
            b'{' if !in_string => open.push('}'),
            b'[' if !in_string => open.push(']'),
            b'}' | b']' if !in_string => drop(open.pop()?),
            _ => {}
        }
    }
    let closers: String = open.iter().rev().collect();
    let before_escape = escape.filter(|start| in_string && start + 6 > text.len());
    let starts = [text.trim_end_matches([',', ' ', '\n']), &text[..before_escape.unwrap_or(0)]];
    let quote = if in_string { "\"" } else { "" };
    // The cut may have fallen in a value, in a key, or between the two.
    let candidates = starts.into_iter().flat_map(|start| {
        ["", ":null", "null"].map(|filler| format!("{start}{quote}{filler}{closers}"))
    });
    candidates.into_iter().find_map(|candidate| parse(&candidate))
}

pub(crate) fn path(key: &str, text: &str) -> Result<JsonPath, String> {
    JsonPath::parse(text)
        .map_err(|error| format!("`{key}` is not a JSONPath, such as $.data.answer: {error}"))
}

/// Whether `path` matches anything but false, null, 0 or an empty value.
pub(crate) fn holds(path: &JsonPath, value: &Value) -> bool {
    path.query(value).into_iter().any(is_set)
}

pub(crate) fn is_set(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty() && !text.eq_ignore_ascii_case("false"),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
    }
}

/// Takes out whatever `path` matches: a field with its key, and anything else for a null.
pub(crate) fn remove(path: &JsonPath, value: &mut Value) {
    let found = path.query_located(value);
    let pointers: Vec<String> = found.locations().map(|place| place.to_json_pointer()).collect();
    for pointer in pointers {
        value.pointer_mut(&pointer).map(Value::take);
        if let Some((parent, key)) = pointer.rsplit_once('/')
            && let Some(Value::Object(fields)) = value.pointer_mut(parent)
        {
            fields.shift_remove(&key.replace("~1", "/").replace("~0", "~"));
        }
    }
}

/// Whether a key or an event's name, in snake, kebab or camel case, has one of these words.
pub(crate) fn has_word(name: &str, words: &[&str]) -> bool {
    let same_word = |a: &u8, b: &u8| {
        a.is_ascii_alphabetic()
            && b.is_ascii_alphabetic()
            && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
    };
    let mut parts = name.as_bytes().chunk_by(same_word);
    parts.any(|part| words.iter().any(|word| part.eq_ignore_ascii_case(word.as_bytes())))
}
