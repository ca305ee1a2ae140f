//! The parts of a provider's answer that are neither the reply nor known to stay with the developer.

use serde_json::Value;

use crate::call::answer::json;
use crate::trial::Reply;

/// Fields that hold reasoning in some form. `show_reasoning` says whether users see that.
const REASONING_WORDS: &[&str] = &["reasoning", "thinking", "signature", "encrypted", "logprobs"];
/// The provider's labels for a whole answer. They include the model, which a prompt may name as a
/// secret. With these and the next left out, a usual answer has no rest to search.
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
