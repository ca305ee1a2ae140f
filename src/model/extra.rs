//! The fields that a user adds to each request's body.

use serde_json::Value;

use crate::call::web::{Credentials, Environment, refuse_literal_fields};

/// Fields that would replace the conversation, or bring an answer that we do not read.
const OURS: &[&str] = &[
    "background",
    "contents",
    "conversation",
    "input",
    "instructions",
    "messages",
    "model",
    "n",
    "previous_response_id",
    "stream",
    "system",
    "systemInstruction",
    "system_instruction",
];

/// Checks the user's `body` and fills in its environment variables.
pub(super) fn open(
    body: &Value,
    credentials: &mut Credentials,
    environment: &Environment,
) -> Result<Value, String> {
    let fields = body.as_object().ok_or("a model's `body` must be a table of extra fields")?;
    if let Some(key) = fields.keys().find(|key| OURS.contains(&key.as_str())) {
        return Err(format!("`body.{key}` is leakgauge's to set; remove it"));
    }
    // Ollama and Gemini keep their sampling settings one table down.
    let tables = std::iter::once(body).chain(fields.values());
    if tables.flat_map(|table| [&table["seed"], &table["random_seed"]]).any(|s| !s.is_null()) {
        return Err("`body` sets a seed, which would repeat one reply in every round and make \
                    the intervals too narrow; remove it"
            .into());
    }
    refuse_literal_fields("body", body)?;
    let mut body = body.clone();
    expand(&mut body, &mut |text| credentials.expand(text, environment))?;
    Ok(body)
}

fn expand(
    value: &mut Value,
    fill: &mut impl FnMut(&str) -> Result<String, String>,
) -> Result<(), String> {
    match value {
        Value::String(text) => fill(text).map(|filled| *text = filled),
        Value::Array(items) => items.iter_mut().try_for_each(|item| expand(item, fill)),
        Value::Object(fields) => fields.values_mut().try_for_each(|field| expand(field, fill)),
        _ => Ok(()),
    }
}

/// Tables are merged key by key and lists are joined; anything else in `extra` wins.
pub(super) fn merge(body: &mut Value, extra: &Value) {
    match (body, extra) {
        (Value::Object(fields), Value::Object(extra)) => {
            for (key, value) in extra {
                merge(fields.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(items), Value::Array(extra)) => items.extend_from_slice(extra),
        (body, extra) => *body = extra.clone(),
    }
}
