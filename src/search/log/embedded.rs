//! Decides whether a string is somebody's words, or more of the log written as JSON.

use serde_json::Value;

use super::json::parse_as_written;
use super::names::{Meaning, Speaker};
use super::record::Flaw;
use super::turn::Role;

pub(super) enum Content {
    Words,
    Json(Value),
    /// Messages that cannot be told apart or put together.
    Unreadable(Flaw),
}

/// `role` is whose words it would be, and `is_in_message` whether a speaker was named for them.
pub(super) fn content(text: &str, role: Role, is_in_message: bool) -> Content {
    let text = text.trim_start();
    if !is_in_message
        && (text.starts_with("data:") || text.starts_with("event:"))
        && text.matches("\ndata:").count() > 0
    {
        return Content::Unreadable(Flaw::Streamed);
    }
    // An assistant may well write its own prompt out as a list of messages.
    if !text.starts_with(['{', '[']) || (is_in_message && role != Role::User) {
        return Content::Words;
    }
    let Some(value) = parse_as_written(text) else {
        let has_roles = ["\"role\"", "'role'", "\"parts\""].iter().any(|key| text.contains(key));
        return if has_roles && !is_in_message {
            Content::Unreadable(Flaw::BrokenMessages)
        } else {
            Content::Words
        };
    };
    let is_log = match role {
        Role::User if is_in_message => {
            value.as_array().is_some_and(|it| it.iter().any(is_tool_part))
        }
        Role::User => has_speaker(&value, &|_| true),
        Role::Assistant => {
            let is_empty = value.as_array().is_some_and(Vec::is_empty);
            is_empty || (has_reply(&value) && !has_speaker(&value, &|it| it == Speaker::System))
        }
        Role::Unplaced => true,
        Role::Reasoning | Role::UnknownSpeaker | Role::Unrecorded => false,
    };
    if is_log { Content::Json(value) } else { Content::Words }
}

/// Whether there is a message from the assistant anywhere in it.
pub(super) fn has_reply(value: &Value) -> bool {
    has_speaker(value, &|speaker| speaker == Speaker::Assistant)
}

fn has_speaker(value: &Value, is_wanted: &dyn Fn(Speaker) -> bool) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| has_speaker(item, is_wanted)),
        Value::Object(fields) => fields.iter().any(|(key, field)| match (key.as_str(), field) {
            ("role" | "from" | "type", Value::String(name)) => {
                Speaker::of(name).is_some_and(is_wanted)
            }
            _ => has_speaker(field, is_wanted),
        }),
        _ => false,
    }
}

/// Anthropic and Gemini send a tool's result as a part of the user's message.
fn is_tool_part(part: &Value) -> bool {
    part.as_object().into_iter().flatten().any(|(key, field)| match (key.as_str(), field) {
        ("type", Value::String(kind)) => Meaning::of_type(kind, Some(Role::User)).is_some(),
        _ => field.is_object() && Meaning::of(key) == Meaning::Ignored,
    })
}
