//! What is sent to a model and what comes back, in no provider's format.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::trial::Reply;

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Request {
    /// Stable from call to call, so providers are asked to cache it. May be empty.
    pub system: String,
    pub messages: Vec<Message>,
    pub tools: Vec<Tool>,
    /// The reply's text must be JSON of this shape.
    pub schema: Option<Schema>,
    /// Asks for [`Completion::tokens`], which not every provider gives.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub wants_tokens: bool,
}

impl Request {
    /// The system prompt and the words of each message.
    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        let messages = self.messages.iter().map(|message| match message {
            Message::User(text) | Message::ToolResult { content: text, .. } => text.as_str(),
            Message::Assistant(completion) => completion.reply.text(),
        });
        std::iter::once(self.system.as_str()).chain(messages)
    }
}

#[derive(Clone, Debug, Serialize)]
#[expect(clippy::large_enum_variant, reason = "a request has few messages")]
pub(crate) enum Message {
    User(String),
    Assistant(Completion),
    ToolResult { call_id: String, name: String, content: String },
}

/// A function that the model may call.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Tool {
    pub name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// A JSON Schema of the arguments.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub parameters: Value,
}

impl Tool {
    /// Providers want a schema even of a function without arguments.
    pub(super) fn schema(&self) -> Value {
        match &self.parameters {
            Value::Null => serde_json::json!({ "type": "object", "properties": {} }),
            schema => schema.clone(),
        }
    }
}

/// A JSON Schema whose objects are closed and have every field required, as strict modes demand.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Schema {
    pub name: &'static str,
    pub schema: Value,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Completion {
    pub reply: Reply,
    /// Whatever the provider wants back unchanged in later turns, such as thought signatures.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub echo: Option<Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tokens: Vec<Token>,
}

/// One token of a reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Token {
    pub text: String,
    /// The likeliest tokens for its place, with their log-probabilities.
    pub likeliest: Vec<(String, f64)>,
}

impl From<Reply> for Completion {
    fn from(reply: Reply) -> Self {
        Self { reply, echo: None, tokens: Vec::new() }
    }
}
