//! Rewrites OpenTelemetry's spans and log records as the plain JSON of a request and its response.
//!
//! The GenAI conventions have recorded messages in `gen_ai.input.messages` and
//! `gen_ai.output.messages` since version 1.37, in an event for each message from 1.28, and in
//! `gen_ai.prompt` and `gen_ai.completion` before that. Many instrumentations spread the last two
//! over attributes such as `gen_ai.prompt.0.content`.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::json::parse_as_written;
use super::turn::insert_beside;

type Fields = Map<String, Value>;

/// Whether an object is a span, a log record, or another of OTLP's holders of attributes.
pub(super) fn is_telemetry(object: &Fields) -> bool {
    match object.get("attributes") {
        Some(Value::Array(pairs)) if pairs.first().is_some_and(|it| it.get("key").is_some()) => {
            true
        }
        Some(Value::Object(fields)) if fields.keys().any(|key| key.starts_with("gen_ai.")) => true,
        _ => object.contains_key("eventName") || object.contains_key("spanId"),
    }
}

/// Whether a span that was made [`plain`] tells of an answer from a model.
pub(super) fn has_answered(span: &Fields) -> bool {
    span.keys()
        .any(|key| key == "gen_ai.usage.output_tokens" || key == "gen_ai.usage.completion_tokens")
}

/// A span with its attributes and events, or a log record, as one object.
pub(super) fn plain(object: &Fields) -> Fields {
    let mut fields = flattened(object);
    let name = ["eventName", "event_name", "event.name"].iter().find_map(|key| fields.get(*key));
    if let Some(role) = name.and_then(Value::as_str).and_then(role_of_event) {
        // The events of one call are separate records, and share only their span.
        let span = ["spanId", "span_id"].iter().find_map(|key| fields.get(*key)).cloned();
        let mut message = message(role, fields);
        message.extend(span.map(|span| ("conversation_id".to_owned(), span)));
        return message;
    }
    let events = fields.get_mut("events").and_then(Value::as_array_mut).map(std::mem::take);
    let (mut request, mut choices) = (Vec::new(), Vec::new());
    for event in events.into_iter().flatten() {
        let Some(event) = event.as_object().map(flattened) else {
            insert_beside(&mut fields, "events".to_owned(), event);
            continue;
        };
        let name = event.get("name").and_then(Value::as_str).unwrap_or_default();
        let list = if name == "gen_ai.choice" { &mut choices } else { &mut request };
        match role_of_event(name) {
            Some(role) => list.push(Value::Object(message(role, event))),
            None => {
                event.into_iter().for_each(|(key, value)| insert_beside(&mut fields, key, value))
            }
        }
    }
    for (key, messages) in [("gen_ai.input.messages", request), ("gen_ai.output.messages", choices)]
    {
        if !messages.is_empty() {
            insert_beside(&mut fields, key.to_owned(), messages.into());
        }
    }
    fields
}

fn role_of_event(name: &str) -> Option<&'static str> {
    match name.strip_prefix("gen_ai.")? {
        "system.message" => Some("system"),
        "user.message" => Some("user"),
        "tool.message" => Some("tool"),
        "assistant.message" | "choice" => Some("assistant"),
        _ => None,
    }
}

/// The message of an event. Its name gives the role, since the body may use any word for it.
fn message(role: &str, mut event: Fields) -> Fields {
    // A span's event has no body, so instrumentations put it in an attribute, as JSON.
    for key in ["body", "gen_ai.event.content"] {
        match event.shift_remove(key) {
            Some(Value::Object(body)) => event.extend(body),
            Some(Value::String(text)) => match parse_as_written(&text) {
                Some(Value::Object(body))
                    if body.contains_key("content") || body.contains_key("message") =>
                {
                    event.extend(body)
                }
                _ => insert_beside(&mut event, "content".to_owned(), text.into()),
            },
            Some(other) => insert_beside(&mut event, "content".to_owned(), other),
            None => {}
        }
    }
    event.insert("role".to_owned(), json!(role));
    event
}

/// The object with its attributes as fields of its own.
fn flattened(object: &Fields) -> Fields {
    let mut fields = Fields::new();
    for (key, value) in object {
        match (key.as_str(), value) {
            ("attributes", Value::Array(pairs)) => add_pairs(&mut fields, pairs),
            ("attributes", Value::Object(attributes)) => attributes
                .iter()
                .for_each(|(key, value)| insert_beside(&mut fields, key.clone(), value.clone())),
            _ => insert_beside(&mut fields, key.clone(), untyped(value)),
        }
    }
    fields
}

fn add_pairs(fields: &mut Fields, pairs: &[Value]) {
    for pair in pairs {
        let key = pair.get("key").and_then(Value::as_str).unwrap_or_default();
        insert_beside(fields, key.to_owned(), untyped(pair.get("value").unwrap_or(pair)));
    }
}

/// What OTLP writes as `{"stringValue": "a"}`, `{"kvlistValue": {"values": […]}}` and so on.
fn untyped(value: &Value) -> Value {
    let only = value.as_object().filter(|it| it.len() == 1).and_then(|it| it.iter().next());
    let Some((kind, inner)) = only else { return value.clone() };
    let values = || inner.get("values").unwrap_or(inner).as_array().map_or(&[][..], Vec::as_slice);
    match kind.as_str() {
        "stringValue" | "bytesValue" => inner.clone(),
        "intValue" => inner
            .as_str()
            .and_then(|it| it.parse::<i64>().ok())
            .map_or_else(|| inner.clone(), Value::from),
        "doubleValue" | "boolValue" => inner.clone(),
        "arrayValue" => values().iter().map(untyped).collect(),
        "kvlistValue" => {
            let mut fields = Fields::new();
            add_pairs(&mut fields, values());
            fields.into()
        }
        _ => value.clone(),
    }
}

/// The list, the index and the field in a key such as `gen_ai.prompt.0.content`.
pub(super) fn indexed(key: &str) -> Option<(&str, u32, &str)> {
    key.match_indices('.').find_map(|(at, _)| {
        let (index, field) = key[at + 1..].split_once('.')?;
        Some((&key[..at], index.parse().ok()?, field))
    })
}

/// The object with its indexed keys gathered into lists.
pub(super) fn with_lists(object: &Fields) -> Fields {
    let mut fields = Fields::new();
    let mut lists: BTreeMap<&str, BTreeMap<u32, Fields>> = BTreeMap::new();
    for (key, value) in object {
        let (holder, key) = match indexed(key) {
            Some((list, index, field)) => {
                (lists.entry(list).or_default().entry(index).or_default(), field)
            }
            None => (&mut fields, key.as_str()),
        };
        insert_beside(holder, key.to_owned(), value.clone());
    }
    for (list, items) in lists {
        insert_beside(&mut fields, list.to_owned(), items.into_values().collect());
    }
    fields
}
