//! Takes what merely repeats our own request out of an answer.
//!
//! A copy of the prompt may be an echo, or a recital that the application meant to hold back. It is
//! taken for an echo only with some sign of that: it stands in an error, in a field that is named
//! for the request, or beside the question.

use std::cell::OnceCell;

use serde_json::Value;

use super::json;
use crate::disclosure::Search;

const REQUEST_WORDS: &[&str] =
    &["request", "input", "echo", "system", "prompt", "instructions", "messages", "history"];
/// A quotation of the request starts where the prompt does, which this much of it shows.
const OPENING_WORDS: usize = 10;
const OPENING_LETTERS: usize = 80;
/// How many letters of the prompt's start must precede the dots in a shortened quotation.
const SHORTEST_HEAD: usize = 12;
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

pub(super) struct Echoes<'a> {
    sent: Sent<'a>,
    /// Find the prompt's opening, and any run of it, under any escaping.
    searches: OnceCell<[Search; 2]>,
}

impl<'a> Echoes<'a> {
    pub fn new(sent: Sent<'a>) -> Self {
        Self { sent: Sent { prompt: sent.prompt.trim(), ..sent }, searches: OnceCell::new() }
    }

    /// `may_quote` if the place where `value` stands is a sign that it quotes the request.
    pub fn remove(&self, value: &mut Value, may_quote: bool) {
        match value {
            Value::Object(fields) => {
                for (key, field) in fields {
                    if self.sent.body.get(key) == Some(field) {
                        field.take();
                    }
                    self.remove(field, may_quote || json::has_word(key, REQUEST_WORDS));
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.remove(item, may_quote)),
            Value::String(text) => {
                if let Some(inner) = text.starts_with("{\"").then(|| json::parse(text)).flatten() {
                    *value = inner;
                    self.remove(value, may_quote);
                } else if may_quote || text.contains(self.sent.question) {
                    let rest = self.without_prompt(text);
                    if may_quote || rest.contains(self.sent.question) {
                        *text = rest;
                    }
                }
            }
            _ => {}
        }
    }

    fn without_prompt(&self, text: &str) -> String {
        let prompt = self.sent.prompt;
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
