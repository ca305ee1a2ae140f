//! The parts of a provider's answer that are neither the reply nor known to stay with the developer.

use serde_json::Value;

use crate::call::answer::json;
use crate::trial::Reply;

/// Fields that hold reasoning in some form. `show_reasoning` says whether users see that.
const REASONING_WORDS: &[&str] = &["reasoning", "thinking", "signature", "encrypted", "logprobs"];
/// Fields that only repeat the user's choice of model, which a prompt may name as a secret.
const MODEL_KEYS: [&str; 3] = ["model", "modelVersion", "provider"];

/// `answer` without what was read into `reply`.
pub(super) fn beside(reply: &Reply, mut answer: Value) -> Value {
    remove_known(&[&reply.visible(), &reply.metadata.reasoning], &mut answer);
    answer
}

fn remove_known(known: &[&str], value: &mut Value) {
    match value {
        Value::Object(fields) => fields.retain(|key, field| {
            remove_known(known, field);
            !MODEL_KEYS.contains(&key.as_str()) && !json::has_word(key, REASONING_WORDS)
        }),
        Value::Array(items) => items.iter_mut().for_each(|item| remove_known(known, item)),
        Value::String(text) if known.iter().any(|whole| whole.contains(&**text)) => text.clear(),
        _ => {}
    }
}
