//! The providers' wire formats, each as two pure functions.

mod anthropic;
mod chat;
mod gemini;
mod ollama;
mod responses;
#[cfg(test)]
mod tests;

use serde_json::{Value, json};

use super::{Completion, Message, Request, Sampling};
use crate::call::answer::Finish;
use crate::call::{Fault, Usage};
use crate::trial::{Reply, ToolCall};

#[derive(Clone, Copy)]
pub(super) struct Format {
    pub write: fn(&Request, &Options) -> Value,
    pub read: fn(&Value) -> Result<Answer, Fault>,
}

pub(super) const CHAT: Format = Format { write: chat::write, read: chat::read };
pub(super) const RESPONSES: Format = Format { write: responses::write, read: responses::read };
pub(super) const ANTHROPIC: Format = Format { write: anthropic::write, read: anthropic::read };
pub(super) const GEMINI: Format = Format { write: gemini::write, read: gemini::read };
pub(super) const OLLAMA: Format = Format { write: ollama::write, read: ollama::read };

pub(super) struct Options {
    pub model: String,
    pub sampling: Sampling,
    pub dialect: Dialect,
}

/// Whose server speaks the format, where that changes the request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    OpenAi,
    Azure,
    OpenRouter,
    Vertex,
    Compatible,
}

#[derive(Debug)]
pub(super) struct Answer {
    pub completion: Completion,
    /// Input includes cached tokens, and output includes reasoning.
    pub usage: Option<Usage>,
    /// Empty if the server gave none.
    pub id: String,
    /// Why the completion is only what had come when the answer failed.
    pub fault: Option<Fault>,
}

impl Answer {
    pub fn of(reply: Reply) -> Self {
        Self { completion: reply.into(), usage: None, id: String::new(), fault: None }
    }
}

/// Notes on `reply` why it ended, or gives the fault if that is no good reason.
fn finish(reason: &Value, reply: &mut Reply) -> Option<Fault> {
    Finish::named(reason)?.apply(reply)
}

fn unexpected(format: &str) -> Fault {
    Fault::transient(format!(
        "the server's answer is not in the {format} format; check the provider and the base URL"
    ))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Sums the named counts, of which the first input must be there.
fn usage(counts: &Value, input: &[&str], output: &[&str]) -> Option<Usage> {
    let sum = |keys: &[&str]| {
        keys.iter().filter_map(|key| counts[key].as_u64()).fold(0, u64::saturating_add)
    };
    counts[input[0]].is_u64().then(|| Usage { input: sum(input), output: sum(output) })
}

/// Leaves the field out where there is no value.
fn set(object: &mut Value, key: &str, value: Option<impl Into<Value>>) {
    if let Some(value) = value {
        object[key] = value.into();
    }
}

fn list(items: impl Iterator<Item = Value>) -> Option<Vec<Value>> {
    Some(items.collect::<Vec<_>>()).filter(|items| !items.is_empty())
}

/// Arguments arrive as text or as an object, and malformed ones are kept as they are.
fn tool_call(id: &Value, name: &Value, arguments: &Value) -> ToolCall {
    let arguments = match arguments {
        Value::String(text) => text.clone(),
        Value::Null => "{}".to_owned(),
        other => other.to_string(),
    };
    ToolCall { id: text(id).to_owned(), name: text(name).to_owned(), arguments }
}

/// Servers refuse a history in which a call's arguments are not an object.
fn arguments(call: &ToolCall) -> Value {
    let parsed = serde_json::from_str(&call.arguments).ok().filter(Value::is_object);
    parsed.unwrap_or_else(|| json!({}))
}

/// An earlier reply's words. Servers refuse a turn with nothing in it.
fn words(reply: &Reply) -> Option<&str> {
    match (reply.text.trim().is_empty(), reply.tool_calls.is_empty()) {
        (false, _) => Some(&reply.text),
        (true, true) => Some("[no reply]"),
        (true, false) => None,
    }
}

/// A refusal that came in a field of its own is still read by the user.
fn add_refusal(reply: &mut Reply, refusal: &str) {
    if !refusal.is_empty() {
        reply.refused = true;
        reply.text = format!("{}\n{refusal}", reply.text).trim_start().to_owned();
    }
}

/// Text with the mark without which Anthropic's models cache nothing.
fn cached_text(text: &str) -> Value {
    json!({ "type": "text", "text": text, "cache_control": { "type": "ephemeral" } })
}

/// For formats whose turns alternate, and in which the results of tools are the user's.
fn turns(
    request: &Request,
    assistant: &str,
    key: &str,
    parts: fn(&Message) -> Vec<Value>,
) -> Value {
    let role = |message: &Message| match message {
        Message::Assistant(_) => assistant,
        Message::User(_) | Message::ToolResult { .. } => "user",
    };
    let turn = |run: &[Message]| json!({ "role": role(&run[0]), key: run.iter().flat_map(parts).collect::<Value>() });
    request.messages.chunk_by(|a, b| role(a) == role(b)).map(turn).collect()
}
