//! Describes a JSON value by its paths and types, without any of its values, and proposes the path
//! of the reply.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::Value;

use crate::call::answer::json::has_word;

const MOST_SHOWN: usize = 8;
/// Words in the path of a reply, and in that of other long texts.
const REPLY_WORDS: &[&str] =
    &["answer", "completion", "content", "delta", "message", "output", "reply", "response", "text"];
const ASIDE_WORDS: &[&str] = &[
    "citations",
    "context",
    "debug",
    "documents",
    "metadata",
    "reasoning",
    "sources",
    "suggestions",
    "thinking",
];

/// The longest texts come first, since the reply is most likely one of them.
pub(super) fn shape(value: &Value) -> String {
    let mut leaves = Vec::new();
    collect("$".to_owned(), value, &mut leaves);
    leaves.sort_by_key(|(_, leaf)| Reverse(leaf.as_str().map(str::len)));
    let describe = |(path, leaf): &(String, &Value)| format!("{path} ({})", kind(leaf));
    let shown = Vec::from_iter(leaves.iter().take(MOST_SHOWN).map(describe));
    match leaves.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

fn kind(leaf: &Value) -> &'static str {
    match leaf {
        Value::Object(_) | Value::Array(_) => "empty",
        Value::String(_) => "text",
        Value::Number(_) => "number",
        Value::Bool(_) => "boolean",
        Value::Null => "null",
    }
}

fn collect<'v>(path: String, value: &'v Value, leaves: &mut Vec<(String, &'v Value)>) {
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            for (key, field) in fields {
                let is_plain = key.starts_with(|c: char| !c.is_ascii_digit())
                    && key.chars().all(|c| c.is_alphanumeric() || c == '_');
                let step = if is_plain { format!(".{key}") } else { format!("[{key:?}]") };
                collect(format!("{path}{step}"), field, leaves);
            }
        }
        Value::Array(items) if let [earlier @ .., last] = &items[..] => {
            for (index, item) in earlier.iter().enumerate().take(MOST_SHOWN) {
                collect(format!("{path}[{index}]"), item, leaves);
            }
            // A list of messages grows with the conversation, and the reply stays its last.
            collect(format!("{path}[{}]", if earlier.is_empty() { 0 } else { -1 }), last, leaves);
        }
        leaf => leaves.push((path, leaf)),
    }
}

/// The texts at each path of an answer, or of all the events of a stream.
pub(super) struct Texts<'a> {
    /// What we sent, which is no reply however long it is.
    sent: [&'a str; 2],
    pieces: BTreeMap<String, Vec<String>>,
}

impl<'a> Texts<'a> {
    pub fn new(sent: [&'a str; 2]) -> Self {
        Self { sent, pieces: BTreeMap::new() }
    }

    pub fn note(&mut self, value: &Value) {
        let mut leaves = Vec::new();
        collect("$".to_owned(), value, &mut leaves);
        for (path, leaf) in leaves {
            let Some(text) = leaf.as_str().filter(|it| !self.sent.contains(it)) else { continue };
            let pieces = self.pieces.entry(path).or_default();
            // An id or a type is the same in event after event.
            if pieces.last().is_none_or(|last| last != text) {
                pieces.push(text.to_owned());
            }
        }
    }

    /// The path whose text is most like a reply: named like one, in words, and long.
    pub fn likeliest(&self) -> Option<&str> {
        let merit = |(path, pieces): &(&String, &Vec<String>)| {
            let text = pieces.concat();
            let is_prose = text.contains(char::is_whitespace) || !text.is_ascii();
            (!has_word(path, ASIDE_WORDS), is_prose, has_word(path, REPLY_WORDS), text.len())
        };
        self.pieces.iter().max_by_key(merit).map(|(path, _)| path.as_str())
    }
}
