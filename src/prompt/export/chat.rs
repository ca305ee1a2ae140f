//! Chat messages, the providers' requests that hold them, and OpenAI's assistant objects.

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::{Candidate, Part, is_system_role, list};
use crate::prompt::template::Syntax;

const OTHER_ROLES: [&str; 7] = ["user", "assistant", "tool", "function", "model", "human", "ai"];
/// Where the providers' requests keep their messages, and their system prompt beside them.
const LIST_KEYS: [&str; 3] = ["messages", "input", "contents"];
const SYSTEM_KEYS: [&str; 4] =
    ["system", "instructions", "system_instruction", "systemInstruction"];
/// The other fields with text in a request to OpenAI for an assistant or a response.
const REQUEST_KEYS: [&str; 15] = [
    "id",
    "model",
    "name",
    "description",
    "metadata",
    "input",
    "tools",
    "tool_choice",
    "tool_resources",
    "file_ids",
    "response_format",
    "text",
    "reasoning",
    "reasoning_effort",
    "previous_response_id",
];
/// The types of OpenAI's tools that search stored files.
const FILE_SEARCHES: [&str; 2] = ["file_search", "retrieval"];

pub(super) fn read(node: &Value) -> Result<Vec<Candidate<'_>>, String> {
    let Some(messages) = messages_in(node) else { return Ok(Vec::new()) };
    let beside = SYSTEM_KEYS.iter().filter_map(|key| Some((true, node.get(key)?)));
    let listed = messages.iter().map(|message| (is_system_role(role_of(message)), message));

    let (mut candidate, mut seen) = (Candidate::new(node), FxHashSet::default());
    for (is_system, content) in beside.chain(listed) {
        let mut parts = Vec::new();
        if !collect_text(content, &mut parts) && is_system {
            return Err("a system message holds something other than text; \
                        give its content as a string, or as parts with a \"text\" field"
                .into());
        }
        // A log of messages repeats the system message for each conversation.
        if !is_system || seen.insert(parts.iter().map(Part::text).collect::<Vec<_>>()) {
            candidate.add_message(is_system, parts);
        }
    }
    for tool in list(&node["tools"]).iter().chain(list(&node["functions"])) {
        if FILE_SEARCHES.iter().any(|kind| tool["type"] == *kind) {
            candidate.unused.has_knowledge = true;
        } else {
            candidate.unused.tools += 1;
        }
    }
    let files = [&node["tool_resources"]["code_interpreter"]["file_ids"], &node["file_ids"]];
    candidate.unused.has_knowledge |= files.iter().any(|ids| !list(ids).is_empty());
    Ok(vec![candidate])
}

/// None unless `node` has the shape of a chat, so that a prompt written as JSON is not taken for one.
fn messages_in(node: &Value) -> Option<&[Value]> {
    let listed = LIST_KEYS.iter().find_map(|key| node.get(key)?.as_array());
    let messages = match listed.or(node.as_array()) {
        Some(list) => list.as_slice(),
        None if node.get("content").is_some() => std::slice::from_ref(node),
        None => return is_assistant(node).then_some(&[]),
    };
    let is_message = |item| {
        let role = role_of(item);
        is_system_role(role) || OTHER_ROLES.iter().any(|known| known.eq_ignore_ascii_case(role))
    };
    (messages.iter().any(is_message) || (messages.is_empty() && has_system_key(node)))
        .then_some(messages)
}

/// An assistant as the API returns it, or a request with no field that could hold more of a prompt.
fn is_assistant(node: &Value) -> bool {
    let is_expected = |(key, value): (&String, &Value)| {
        SYSTEM_KEYS.iter().chain(&REQUEST_KEYS).any(|known| known == key)
            || matches!(value, Value::Null | Value::Bool(_) | Value::Number(_))
    };
    let is_request = node["model"].is_string() && has_system_key(node);
    node["object"] == "assistant"
        || (is_request && node.as_object().is_some_and(|fields| fields.iter().all(is_expected)))
}

fn has_system_key(node: &Value) -> bool {
    SYSTEM_KEYS.iter().any(|key| node.get(key).is_some())
}

/// LangChain's messages give their role as their `type`.
fn role_of(message: &Value) -> &str {
    let kind = message["type"].as_str().filter(|kind| matches!(*kind, "system" | "human" | "ai"));
    message["role"].as_str().or(kind).unwrap_or_default()
}

/// False if some of `content` is not text.
fn collect_text<'a>(content: &'a Value, parts: &mut Vec<Part<'a>>) -> bool {
    match content {
        Value::Null => true,
        Value::String(_) => {
            parts.push(Part::new(content, Syntax::Plain));
            true
        }
        Value::Array(items) => items.iter().filter(|item| !collect_text(item, parts)).count() == 0,
        _ => {
            let keys = ["/content", "/parts", "/text", "/data/content"];
            let inner = keys.iter().find_map(|key| content.pointer(key));
            inner.is_some_and(|inner| collect_text(inner, parts))
        }
    }
}
