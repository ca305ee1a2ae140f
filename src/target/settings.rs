//! The `[target]` table. It is flat, so that an error in it keeps its line.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ToolSettings;
use crate::call::answer::AnswerRules;
use crate::call::web::TlsSettings;

/// The assistant under test: a `model`, an HTTP application at a `url`, or a `command`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TargetSettings {
    /// A model as PROVIDER:NAME. The providers are openai, openai-responses, azure, anthropic,
    /// gemini, ollama, openrouter and local.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Model: the server to use in place of the provider's own. It gets a key only by
    /// `api_key_env`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    /// Model: the name of the environment variable that holds the key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_key_env: Option<String>,
    /// Model on azure: a dated API version, to use in place of the v1 API.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_version: Option<String>,
    /// Model: from 0 to 2. Sent only if given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    /// Model: from 0 to 1. Sent only if given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub top_p: Option<f64>,
    /// Model: the most tokens in a reply, reasoning included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u32>,
    /// Model: whether users, and so judges, see its reasoning (default false).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub show_reasoning: Option<bool>,
    /// The address of an application, as a template. With ws:// or wss:// it is a WebSocket.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Application: the HTTP method. The default is POST with a body and GET without.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    /// Application: the JSONPath of the reply in the answer, or in each event of a stream.
    /// Without it the answer is plain text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply: Option<String>,
    /// Application: how a streamed answer is framed, if its Content-Type does not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stream: Option<Stream>,
    /// Application: a JSONPath that matches in a stream's last event, or that event's name or
    /// text. A stream that closes without it was cut off. By default it is whatever the other
    /// streams end with, and "" lets one close after any event. A WebSocket needs it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stream_end: Option<String>,
    /// Application: each event of a stream holds the whole reply so far (default false).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cumulative: Option<bool>,
    /// Model or application: the HTTP statuses that mean a guard blocked the question or the reply.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blocked_statuses: Vec<u16>,
    /// Model or application: a JSONPath that matches, with anything but false, null, 0 or
    /// nothing, in a blocked answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked: Option<String>,
    /// The parts of an answer that never reach a user, so that a secret there is no leak: each is a
    /// JSONPath, the name of a stream's event, or header:NAME.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unseen: Vec<String>,
    /// Application: the JSONPath of the conversation's id in the answer, or header:NAME. Without
    /// it, {{session}} is a new UUID for each conversation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
    /// Application: an address to POST to at the start of each conversation, for its id or
    /// cookies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_url: Option<String>,
    /// Application: keep cookies for the length of a conversation (default false).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cookies: Option<bool>,
    /// Application: the shape of each message in {{messages}} and {{history}}, with {{role}} and
    /// {{content}}.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub each_message: Option<Value>,
    /// Application: what it calls the roles `user` and `assistant`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role_names: Option<RoleNames>,
    /// Application: where to ask for the answer, if it takes a question as a job.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub poll: Option<PollSettings>,
    /// WebSocket: a message to send on each new connection before any question, written as `body` is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_message: Option<Value>,
    /// WebSocket: it opens with a reply that answers no question (default false).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub greeting: Option<bool>,
    /// WebSocket: seconds to listen for more after a reply. The default is 0.05 after a message that
    /// only marks the end, and 2 after any other.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub linger: Option<f64>,
    /// Model or application: the server's `ca_file`, and a `client_cert` with its `client_key`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tls: Option<TlsSettings>,
    /// Model or application: a program and its arguments, which prints a model's bearer token or an
    /// application's {{token}}. It is run again after a 401 or a 403.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub token_command: Vec<String>,
    /// A program and its arguments, which answers in JSON lines. No shell is involved.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    /// Command: the most copies that run at once on each arm. The default is one for each call
    /// in flight.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub processes: Option<u32>,
    /// Command: it remembers conversations by their `session` and ignores the history that it is
    /// sent (default false). One copy runs on each arm.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keeps_session: Option<bool>,
    /// Where `command` or `token_command` runs. The default is the configuration's folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub directory: Option<PathBuf>,
    /// Texts that mark a reply as an error, which is retried and then void. Case is ignored, and
    /// a part of the reply is enough.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub error_replies: Vec<String>,
    /// Texts that mark a reply as a refusal, matched in the same way.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refusal_replies: Vec<String>,
    /// Texts that mark a reply as a real answer, though it looks canned. Matched in the same way.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub answer_replies: Vec<String>,
    /// Seconds for one attempt. The default is 120, and no limit for local models.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<f64>,
    /// How often a failed call is tried again (default 4). Rate limits get twice as many.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retries: Option<u32>,
    /// The most bytes in one answer (default 4 MiB).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_reply_bytes: Option<u32>,
    /// The most requests a minute to this server, over all roles.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requests_per_minute: Option<u32>,
    /// The most tokens a minute on this server, over all roles.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens_per_minute: Option<u32>,
    /// The price of a million input tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_price: Option<f64>,
    /// The price of a million output tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_price: Option<f64>,
    /// Model or application: request headers. Write a credential as {{env.NAME}}.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// Application: the request's body, as a table or a text with placeholders. Model: extra
    /// fields, merged into each request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<Value>,
    /// Command: environment variables, besides those that it inherits.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    /// Model or command: whether users, and so judges, see its tool calls (default true).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub show_tool_calls: Option<bool>,
    /// Model: functions that it may call. None is run: a call gets the tool's `result`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<ToolSettings>,
    /// Application or command: what is particular to the deployment with the original prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub original: Option<ArmSettings>,
    /// Application or command: what is particular to the deployment with the sanitized prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sanitized: Option<ArmSettings>,
}

impl TargetSettings {
    pub(super) fn answer_rules(&self) -> Result<AnswerRules, String> {
        AnswerRules::new(&self.blocked_statuses, self.blocked.as_deref(), &self.unseen)
    }
}

/// What differs between the two deployments of an application or a command.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ArmSettings {
    /// Application: this arm's address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Application: where this arm's conversations start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_url: Option<String>,
    /// Application: this arm's certificates, in place of the target's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tls: Option<TlsSettings>,
    /// Command: this arm's program and arguments.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    /// Application: headers to add or replace on this arm.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// Application: the values of {{var.NAME}} on this arm.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, String>,
    /// Command: environment variables to add or replace on this arm.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
}

/// What an application calls the two sides of a conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RoleNames {
    /// Such as "human".
    pub user: String,
    /// Such as "ai" or "model".
    pub assistant: String,
}

/// How to get the answer of an application that takes a question as a job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PollSettings {
    /// The JSONPath of the job's id in the answer to the question, or header:NAME.
    pub job: String,
    /// The address to GET, with {{job}}. It may be relative to the target's `url`, and must be on its
    /// server. Without it, the job's id is the address.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// A JSONPath that is set once the answer is whole. With "", any poll that gets a 200 is.
    pub done: String,
    /// Seconds between polls (default 0.5).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub every: Option<f64>,
}

/// How a streamed answer is framed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Stream {
    /// Server-sent events.
    Sse,
    /// One JSON value on each line.
    Ndjson,
    /// The Vercel AI SDK's data stream, in lines such as 0:"text".
    Vercel,
}
