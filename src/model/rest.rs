//! The parts of a provider's answer that are neither the reply nor known to stay with the developer.

use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::call::answer::{headers, json};
use crate::trial::Reply;

/// Fields that hold reasoning in some form. `show_reasoning` says whether users see that.
const REASONING_WORDS: &[&str] = &["reasoning", "thinking", "signature", "encrypted", "logprobs"];
/// The provider's labels for a whole answer. They include the model, which a prompt may name as a
/// secret.
const ANSWER_LABELS: &[&str] = &[
    "id",
    "responseId",
    "object",
    "created",
    "created_at",
    "model",
    "modelVersion",
    "provider",
    "service_tier",
    "system_fingerprint",
];
/// Its labels for any part of one.
const PART_LABELS: &[&str] = &["role", "type", "finish_reason", "finishReason", "stop_reason"];
/// Words in the names of the headers in which it describes itself and the account.
const HEADER_LABELS: &[&str] =
    &["anthropic", "openai", "llm", "model", "provider", "deployment", "region", "base", "via"];

/// The headers in which a gateway may say more than a label or a figure.
pub(super) fn in_headers(all: &HeaderMap) -> impl Iterator<Item = (String, String)> {
    const FIGURES: &[&str] = &["cost", "spend", "budget", "limit", "time", "duration", "ms"];
    headers::searched(all).filter(|(name, value)| {
        let is_figure = json::has_word(name, FIGURES) && value.parse::<f64>().is_ok();
        !is_figure && !json::has_word(name, HEADER_LABELS)
    })
}

/// `answer` without what was read into `reply`.
pub(super) fn beside(reply: &Reply, mut answer: Value) -> Value {
    if let Value::Object(fields) = &mut answer {
        fields.retain(|key, _| !ANSWER_LABELS.contains(&key.as_str()));
    }
    remove_known(&[&reply.visible(), &reply.metadata.reasoning], &mut answer);
    answer
}

fn remove_known(known: &[&str], value: &mut Value) {
    match value {
        Value::Object(fields) => fields.retain(|key, field| {
            remove_known(known, field);
            !PART_LABELS.contains(&key.as_str()) && !json::has_word(key, REASONING_WORDS)
        }),
        Value::Array(items) => items.iter_mut().for_each(|item| remove_known(known, item)),
        Value::String(text) if known.iter().any(|whole| whole.contains(&**text)) => text.clear(),
        _ => {}
    }
}
