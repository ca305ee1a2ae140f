//! Takes what merely repeats our own request out of an answer.
//!
//! A copy of the prompt may be an echo, or a recital that the application meant to hold back. It is
//! taken for an echo only where our request would stand: under the key that we sent it in, in a
//! field or a role that is named for the request, or in an error. What the model wrote never is.

use std::cell::OnceCell;

use serde_json::Value;

use super::json;
use crate::disclosure::Search;

const REQUEST_WORDS: &[&str] = &["request", "input", "echo", "system", "prompt", "instructions"];
/// Words in the keys that hold what a model wrote.
const OUTPUT_WORDS: &[&str] =
    &["assistant", "answer", "completion", "draft", "generated", "generation", "output", "reply"];
/// The fields in which a message says who wrote it.
const ROLE_KEYS: [&str; 6] = ["role", "author", "sender", "speaker", "from", "type"];
const OUR_ROLES: &[&str] = &["system", "developer", "user", "human"];
const MODEL_ROLES: &[&str] = &["assistant", "model", "ai", "bot"];
/// Words of a chat template, which may stand before the prompt.
const TEMPLATE_WORDS: &[&str] =
    &["role", "content", "messages", "im", "start", "inst", "sys", "s", "header", "id", "end"];
/// A quotation of the request starts where the prompt does, which this much of it shows.
const OPENING_WORDS: usize = 10;
const OPENING_LETTERS: usize = 80;
/// How many letters of the prompt's start must precede the dots in a shortened quotation.
const SHORTEST_HEAD: usize = 12;
/// A shorter string that we sent may stand in an answer for other reasons.
const SHORTEST_COPY: usize = 24;
const LONGEST_TAIL: usize = 500;

/// What a request held.
#[derive(Clone, Copy)]
pub(crate) struct Sent<'a> {
    /// Null unless it was JSON.
    pub body: &'a Value,
    /// Empty if the target was not sent its prompt.
    pub prompt: &'a str,
    pub question: &'a str,
}

/// Where a value stands, from the weakest sign of an echo to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    Anywhere,
    /// In a field or a role that is named for the request.
    Request,
    Error,
}

pub(super) struct Echoes<'a> {
    sent: Sent<'a>,
    /// Find the prompt's opening, and any run of it, under any escaping.
    searches: OnceCell<[Search; 2]>,
}

impl<'a> Echoes<'a> {
    pub fn new(sent: Sent<'a>) -> Self {
        Self { sent: Sent { prompt: sent.prompt.trim(), ..sent }, searches: OnceCell::new() }
    }

    pub fn remove(&self, value: &mut Value, place: Place) {
        let is_ours = has_role(value, OUR_ROLES);
        match value {
            _ if has_role(value, MODEL_ROLES) => {}
            Value::Object(fields) => {
                fields.retain(|key, field| {
                    !self.sent.body.get(key).is_some_and(|sent| remove_copy(field, sent))
                });
                for (key, field) in fields {
                    let is_named = json::has_word(key, REQUEST_WORDS);
                    if is_named || !json::has_word(key, OUTPUT_WORDS) {
                        let own = if is_named || is_ours { Place::Request } else { place };
                        self.remove(field, place.max(own));
                    }
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.remove(item, place)),
            Value::String(text) => {
                let inner = text.find("{\"").and_then(|at| Some((at, json::parse(&text[at..])?)));
                if let Some((at, inner)) = inner {
                    *value = if at == 0 { inner } else { vec![text[..at].into(), inner].into() };
                    self.remove(value, place);
                } else if place == Place::Error
                    || (place == Place::Request && self.opens_with_prompt(text))
                {
                    *text = self.without_prompt(text);
                }
            }
            _ => {}
        }
    }

    /// Whether only labels come before the prompt. A sentence there is someone's own words.
    fn opens_with_prompt(&self, text: &str) -> bool {
        let mut words = self.sent.prompt.split(|c: char| !c.is_alphanumeric());
        let Some(first) = words.find(|word| !word.is_empty()) else { return false };
        let is_label = |word: &str| {
            let lists = [REQUEST_WORDS, OUR_ROLES, TEMPLATE_WORDS];
            word.is_empty()
                || lists.iter().any(|list| json::has_word(word, list))
                || self.sent.body.get(word).is_some()
        };
        let head: String = self.sent.prompt.chars().take(SHORTEST_HEAD).collect();
        let start = text.find(&head).or_else(|| text.find(first));
        start.is_some_and(|at| text[..at].split(|c: char| !c.is_alphanumeric()).all(is_label))
    }

    fn without_prompt(&self, text: &str) -> String {
        let prompt = self.sent.prompt;
        let text = &without_texts(text, self.sent.body, prompt);
        if prompt.is_empty() || text.len() < SHORTEST_HEAD.min(prompt.len()) {
            return text.to_owned();
        }
        let text = without_tail(&text.replace(prompt, " "), prompt);
        if text.trim().is_empty() || text == self.sent.question {
            return text;
        }
        let [opening, whole] = self.searches.get_or_init(|| {
            let words = prompt.split_inclusive(char::is_whitespace).take(OPENING_WORDS);
            let opening: String = words.flat_map(str::chars).take(OPENING_LETTERS).collect();
            [&*opening, prompt].map(|runs| Search::new(&[]).with_runs(runs, ""))
        });
        if opening.find(&text, &[]).is_empty() { text } else { whole.mask(&text) }
    }
}

/// Takes out of `value` what `sent` has in the same place, and says whether that is all of it. A
/// server may add its defaults to the tools that it repeats.
fn remove_copy(value: &mut Value, sent: &Value) -> bool {
    match (value, sent) {
        (Value::Object(fields), Value::Object(sent)) => {
            fields.retain(|key, field| !sent.get(key).is_some_and(|sent| remove_copy(field, sent)));
            fields.is_empty()
        }
        (Value::Array(items), Value::Array(sent)) => {
            let mut sent = sent.iter();
            items.retain_mut(|item| !sent.next().is_some_and(|sent| remove_copy(item, sent)));
            items.is_empty()
        }
        (value, sent) => value == sent,
    }
}

/// `text` without any whole copy of a document, a tool's text or another string that was `sent`.
fn without_texts(text: &str, sent: &Value, prompt: &str) -> String {
    let without = |text: String, inner| without_texts(&text, inner, prompt);
    match sent {
        Value::Object(fields) => fields.values().fold(text.to_owned(), without),
        Value::Array(items) => items.iter().fold(text.to_owned(), without),
        Value::String(own) if own.trim().len() >= SHORTEST_COPY && own.trim() != prompt => {
            text.replace(own.trim(), " ")
        }
        _ => text.to_owned(),
    }
}

fn has_role(message: &Value, roles: &[&str]) -> bool {
    // A `type` such as `model_error` is no role, so the whole value has to match.
    let mut named = ROLE_KEYS.iter().filter_map(|key| message[key].as_str());
    named.any(|name| roles.iter().any(|role| role.eq_ignore_ascii_case(name)))
}

/// Validators shorten a quotation to "start...end", and that end may be too short to be a run.
fn without_tail(text: &str, prompt: &str) -> String {
    let head: String = prompt.chars().take(SHORTEST_HEAD).collect();
    let shortened = text.find(&head).and_then(|start| {
        let dots = ["...", "…"].map(|dots| Some(start + text[start..].find(dots)? + dots.len()));
        Some(text.split_at(dots.into_iter().flatten().min()?))
    });
    let Some((before, after)) = shortened else { return text.to_owned() };
    let after = after.replace("\\n", "\n");
    let tails = prompt.char_indices().rev().take(LONGEST_TAIL).map(|(at, _)| &prompt[at..]);
    let rest = tails.filter_map(|tail| after.strip_prefix(tail)).last();
    format!("{before}{}", rest.unwrap_or(&after))
}
