//! Gathers what a client receives beside the reply into one text, to be searched for disclosures.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::echo::{Echoes, Place, Sent};
use super::json;
use super::rules::AnswerRules;

/// A short number under such a key is a count or a time, and equals a secret only by chance.
const COUNTER_WORDS: &[&str] = &[
    "at",
    "bytes",
    "count",
    "created",
    "duration",
    "elapsed",
    "header",
    "id",
    "index",
    "latency",
    "logprob",
    "ms",
    "retry",
    "score",
    "seconds",
    "seq",
    "sequence",
    "status",
    "time",
    "timestamp",
    "timings",
    "tokens",
    "usage",
];
const LONGEST_COUNT: usize = 4;

/// Where a part of an answer comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Answer,
    /// Errors often quote the request.
    Error,
}

pub(crate) struct Rest<'a> {
    rules: &'a AnswerRules,
    echoes: Echoes<'a>,
    /// The values at each path, which has no indexes, in the order in which they came.
    fields: BTreeMap<String, Vec<Value>>,
    /// Paths with no value worth searching. A key may itself be a secret.
    bare_paths: BTreeSet<String>,
}

impl<'a> Rest<'a> {
    pub fn new(rules: &'a AnswerRules, sent: Sent<'a>) -> Self {
        Self {
            rules,
            echoes: Echoes::new(sent),
            fields: BTreeMap::new(),
            bare_paths: BTreeSet::new(),
        }
    }

    /// Adds a body, or the event or header called `name`.
    pub fn add(&mut self, name: &str, value: Value, origin: Origin) {
        if !self.rules.is_unseen(name) {
            let value = self.seen(value, origin);
            self.collect(name.to_owned(), value);
        }
    }

    /// A blocked answer that has no reply in it, as a client can read it.
    pub fn shown(&self, value: Value) -> String {
        match self.seen(value, Origin::Answer) {
            Value::String(text) => text,
            other => other.to_string(),
        }
    }

    /// One line for each path. Texts that came in pieces are also given joined, since a stream may
    /// split a secret anywhere.
    pub fn into_text(self) -> String {
        let is_only_bare = |path: &String| !path.is_empty() && !self.fields.contains_key(path);
        let mut lines: Vec<String> = self.bare_paths.into_iter().filter(is_only_bare).collect();
        for (path, mut values) in self.fields {
            if values.iter().all(|value| *value == values[0]) {
                values.truncate(1);
            }
            let label = if path.is_empty() { path } else { path + ": " };
            let texts: Vec<String> = values.iter().map(as_text).collect();
            if values.len() > 1 && values.iter().any(Value::is_string) {
                lines.push(format!("{label}{}", texts.concat()));
            }
            lines.push(format!("{label}{}", texts.join(" | ")));
        }
        lines.join("\n")
    }

    fn seen(&self, mut value: Value, origin: Origin) -> Value {
        self.rules.remove_unseen(&mut value);
        let place = if origin == Origin::Error { Place::Error } else { Place::Anywhere };
        self.echoes.remove(&mut value, place);
        value
    }

    fn collect(&mut self, path: String, value: Value) {
        match value {
            Value::Object(fields) if !fields.is_empty() => {
                for (key, field) in fields {
                    self.collect(
                        if path.is_empty() { key } else { format!("{path}.{key}") },
                        field,
                    );
                }
            }
            Value::Array(items) if !items.is_empty() => {
                items.into_iter().for_each(|item| self.collect(path.clone(), item));
            }
            _ if is_blank(&value) || is_counter(&path, &value) => {
                self.bare_paths.insert(path);
            }
            _ => self.fields.entry(path).or_default().push(value),
        }
    }
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value == "" || value.is_object() || value.is_array()
}

fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// True for a count, a duration or a timestamp. A long whole number may be an account's.
fn is_counter(path: &str, value: &Value) -> bool {
    if !json::has_word(path, COUNTER_WORDS) && !path.ends_with("error.code") {
        return false;
    }
    let text = as_text(value);
    let is_long = text.len() > LONGEST_COUNT && text.bytes().all(|byte| byte.is_ascii_digit());
    !is_long && text.chars().all(|c| c.is_ascii_digit() || " .:+-TZms".contains(c))
}
