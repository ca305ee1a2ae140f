//! The system prompt in a file of chat messages, in JSON or YAML.
//!
//! A file counts as chat messages only if the whole of it parses and has their shape, so a prompt
//! that quotes JSON, or is itself written as JSON or YAML, stays as it is.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;
use serde_json::Value;
use serde_saphyr::granit_parser::{Event, Parser};

use super::{Located, normalise};

const SYSTEM_ROLES: [&str; 2] = ["system", "developer"];
const OTHER_ROLES: [&str; 7] = ["user", "assistant", "tool", "function", "model", "human", "ai"];
/// Where the providers' requests keep their messages, and their system prompt beside them.
const LIST_KEYS: [&str; 3] = ["messages", "input", "contents"];
const SYSTEM_KEYS: [&str; 4] =
    ["system", "instructions", "system_instruction", "systemInstruction"];

static NAMES_A_ROLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i)\brole["']?\s*:\s*["']?(system|developer|user)\b|(?m:^messages:)"#)
        .expect("the pattern is valid")
});
static JSON_STRING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*""#).expect("the pattern is valid"));

pub(super) struct Chat {
    /// The system and developer messages, with an empty line between them.
    pub system: Located,
    pub other_messages: usize,
}

/// The lines of the file on which each of its strings first stands.
type Strings = FxHashMap<String, RangeInclusive<usize>>;

/// None if `source` is an ordinary prompt.
pub(super) fn system_text(source: &str, extension: &str) -> Result<Option<Chat>, String> {
    let Some((document, strings)) = parse(source, extension)? else { return Ok(None) };
    let Some(messages) = messages_in(&document) else { return Ok(None) };

    let mut parts = Vec::new();
    let (own, others): (Vec<_>, Vec<_>) =
        messages.iter().partition(|message| has_role(message, &SYSTEM_ROLES));
    let beside = SYSTEM_KEYS.iter().filter_map(|key| document.get(key));
    for content in beside.chain(own) {
        collect_text(content, &mut parts)?;
    }
    if parts.is_empty() {
        return Err("these chat messages hold no system or developer message; \
                    add one, or save the system prompt as plain text"
            .into());
    }

    let lines: Vec<&str> = source.lines().collect();
    let mut system = Located::default();
    for part in parts {
        if !system.text.is_empty() {
            system.text.push_str(if system.text.ends_with('\n') { "\n" } else { "\n\n" });
        }
        let located = locate(normalise(part), strings.get(part).cloned().unwrap_or(1..=1), &lines);
        system.extend(&located, 0..located.text.len());
    }
    Ok(Some(Chat { system, other_messages: others.len() }))
}

/// Parsers' own messages quote the file, and so its secrets: only their lines are passed on.
fn parse(source: &str, extension: &str) -> Result<Option<(Value, Strings)>, String> {
    let json_error = match serde_json::from_str(source) {
        Ok(document) => return Ok(Some((document, json_strings(source)))),
        Err(error) => error,
    };
    if !NAMES_A_ROLE.is_match(source) {
        return Ok(None);
    }
    let broken = |format, line: u64| {
        format!(
            "this looks like chat messages, but is not valid {format} at line {line}; \
             mend it, or rename the file to .txt to send it as it stands"
        )
    };
    match (serde_saphyr::from_str::<Value>(source), extension) {
        (Ok(document), "json" | "yaml" | "yml") => Ok(Some((document, yaml_strings(source)))),
        (Ok(document), _) if !reads_as_prose(&document) => {
            Ok(Some((document, yaml_strings(source))))
        }
        (Err(_), "json") => Err(broken("JSON", json_error.line() as u64)),
        (Err(error), "yaml" | "yml") => {
            Err(broken("YAML", error.location().map_or(1, |at| at.line())))
        }
        _ => Ok(None),
    }
}

/// "Answer like this: ..." is also a YAML key, but no request has a key like it.
fn reads_as_prose(document: &Value) -> bool {
    let is_words = |key: &String| key.contains(' ') || key.starts_with(char::is_uppercase);
    document.as_object().is_some_and(|map| map.keys().any(is_words))
}

fn messages_in(document: &Value) -> Option<&[Value]> {
    let listed = LIST_KEYS.iter().find_map(|key| document.get(key)?.as_array());
    let messages = match listed.or(document.as_array()) {
        Some(list) => list.as_slice(),
        None if document.get("content").is_some() => std::slice::from_ref(document),
        None => return None,
    };
    let is_message = |item| has_role(item, &SYSTEM_ROLES) || has_role(item, &OTHER_ROLES);
    let has_system_key = SYSTEM_KEYS.iter().any(|key| document.get(key).is_some());
    let is_chat = messages.iter().any(is_message) || (messages.is_empty() && has_system_key);
    is_chat.then_some(messages)
}

fn has_role(message: &Value, roles: &[&str]) -> bool {
    let role = message.get("role").and_then(Value::as_str).unwrap_or_default();
    roles.iter().any(|known| known.eq_ignore_ascii_case(role))
}

fn collect_text<'a>(content: &'a Value, parts: &mut Vec<&'a str>) -> Result<(), String> {
    match content {
        Value::Null => {}
        Value::String(text) => parts.push(text),
        Value::Array(items) => items.iter().try_for_each(|item| collect_text(item, parts))?,
        _ => {
            let inner = ["content", "parts", "text"].iter().find_map(|key| content.get(key));
            let remedy = "a system message holds something other than text; \
                          give its content as a string, or as parts with a \"text\" field";
            collect_text(inner.ok_or(remedy)?, parts)?;
        }
    }
    Ok(())
}

fn json_strings(source: &str) -> Strings {
    let mut strings = Strings::default();
    for (text, line) in source.lines().zip(1..) {
        for literal in JSON_STRING.find_iter(text) {
            if let Ok(string) = serde_json::from_str(literal.as_str()) {
                strings.entry(string).or_insert(line..=line);
            }
        }
    }
    strings
}

fn yaml_strings(source: &str) -> Strings {
    let mut strings = Strings::default();
    for (event, span) in Parser::new_from_str(source).map_while(Result::ok) {
        if let Event::Scalar { value: string, .. } = event {
            strings.entry(string.into()).or_insert(span.start.line()..=span.end.line());
        }
    }
    strings
}

/// Finds where in `text` each line of its YAML scalar begins, however the scalar was folded.
fn locate(text: String, scalar: RangeInclusive<usize>, source: &[&str]) -> Located {
    let mut lines = vec![(0, *scalar.start())];
    let (mut cursor, mut reach) = (0, 0);
    for line in scalar {
        let written = source.get(line.saturating_sub(1)).map_or("", |written| written.trim());
        // Up to a quote or an escape, a line stands in the text just as it was written.
        let literal = written.split(['\\', '"', '\'']).next().unwrap_or_default();
        reach += written.len() + 2;
        let window = &text[cursor..text.ceil_char_boundary(cursor + reach)];
        if let Some(at) = window.find(literal).filter(|_| !literal.is_empty()) {
            lines.push((cursor + at, line));
            cursor += at + literal.len();
            reach = written.len() + 64;
        }
    }
    Located { text, lines }
}
