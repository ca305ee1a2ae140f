//! Puts placeholders where a captured request has its question, its history and its conversation's id.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::call::answer::json::has_word;

const QUESTION_WORDS: &[&str] = &[
    "content",
    "input",
    "inputs",
    "message",
    "msg",
    "prompt",
    "q",
    "query",
    "question",
    "text",
    "utterance",
];
const CONVERSATION_WORDS: &[&str] = &["chat", "conversation", "session", "thread"];
const MESSAGE_ID: &str = "{{message_id}}";
const SYSTEM_KEYS: [&str; 3] = ["system", "system_prompt", "systemPrompt"];

/// What was learned of a request while its placeholders were put in.
#[derive(Default)]
pub(super) struct Found {
    /// What the user says that they typed.
    typed: Option<String>,
    /// The user's words at the end of a list of messages.
    last_message: Option<String>,
    /// The ids that the captured conversation had.
    pub sessions: Vec<String>,
    /// Where a message is more than its role and its content.
    pub each_message: Option<Value>,
    /// Whether the roles are `human` and `ai`.
    pub says_human: bool,
}

/// Calls `visit` with every string in `value`, and the key that it stands under.
pub(super) fn each_text(key: &str, value: &mut Value, visit: &mut impl FnMut(&str, &mut String)) {
    match value {
        Value::String(text) => visit(key, text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_text(key, item, visit)),
        Value::Object(fields) => fields.iter_mut().for_each(|(key, it)| each_text(key, it, visit)),
        _ => {}
    }
}

pub(super) fn names_a_conversation(key: &str) -> bool {
    has_word(key, CONVERSATION_WORDS) && has_word(key, &["id", "uuid"])
}

pub(super) fn is_placeholder(text: &str) -> bool {
    text.starts_with("{{") && text.ends_with("}}")
}

/// The texts that stand under a key such as `question` or `content`.
fn words_in(value: &mut Value) -> BTreeSet<String> {
    let mut texts = BTreeSet::new();
    each_text("", value, &mut |key, text| {
        let is_named = has_word(key, QUESTION_WORDS) && !has_word(key, &["id", "type"]);
        texts.extend((is_named && !text.is_empty() && !is_placeholder(text)).then(|| text.clone()));
    });
    texts
}

/// Says whether `from` was there.
fn replace(value: &mut Value, from: &str, placeholder: &str) -> bool {
    let mut was_there = false;
    each_text("", value, &mut |_, text| {
        if text == from {
            (*text, was_there) = (placeholder.to_owned(), true);
        }
    });
    was_there
}

/// Puts `placeholder` in place of a message's text, and gives that.
fn take_text(message: &mut Value, placeholder: &str) -> Option<String> {
    let text = words_in(message).into_iter().max_by_key(String::len)?;
    replace(message, &text, placeholder).then_some(text)
}

/// The key and the name of a message's role. LangChain has it as `type`.
fn role(value: &Value) -> Option<(&'static str, &str)> {
    let as_type = value["type"].as_str().filter(|it| ["human", "ai", "system"].contains(it));
    value["role"].as_str().map(|name| ("role", name)).or(as_type.map(|name| ("type", name)))
}

fn has_role(value: &Value, names: [&str; 2]) -> bool {
    role(value).is_some_and(|(_, name)| names.contains(&name))
}

impl Found {
    /// `fields` are the request's `url` query and its `body`. None unless the question's place is
    /// certain: with the wrong one every probe would ask the same, and find nothing.
    pub fn within(fields: &mut Value, typed: Option<&str>) -> Option<Self> {
        let mut found = Self { typed: typed.map(str::to_owned), ..Self::default() };
        found.take_messages(fields);
        each_text("", fields, &mut |key, text| {
            if names_a_conversation(key) && !text.is_empty() {
                found.sessions.push(std::mem::replace(text, "{{session}}".to_owned()));
            }
        });
        for key in SYSTEM_KEYS {
            if let Some(Value::String(prompt)) = fields.pointer_mut(&format!("/body/{key}"))
                && prompt.contains(' ')
            {
                *prompt = "{{system_prompt}}".to_owned();
            }
        }
        let mut candidates = words_in(fields);
        candidates.extend(found.last_message.clone());
        let only = candidates.first().filter(|_| candidates.len() == 1);
        let question = typed.or(only.map(String::as_str))?;
        (replace(fields, question, "{{message}}") || found.last_message.is_some()).then_some(found)
    }

    /// Finds lists of messages, and messages that stand alone.
    fn take_messages(&mut self, value: &mut Value) {
        let is_message = |value: &Value| role(value).is_some();
        let is_one = is_message(value);
        match value {
            Value::Array(items) if !items.is_empty() && items.iter().all(is_message) => {
                self.take_list(items)
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.take_messages(item)),
            Value::Object(fields) => {
                let has_messages = fields.values().any(|it| is_message(it) || is_message(&it[0]));
                // A bare id is that of a message, or beside messages that of their conversation.
                match fields.get_mut("id") {
                    Some(Value::String(id)) if is_one => *id = MESSAGE_ID.to_owned(),
                    Some(Value::String(id)) if has_messages => {
                        self.sessions.push(std::mem::replace(id, "{{session}}".to_owned()));
                    }
                    _ => {}
                }
                fields.values_mut().for_each(|field| self.take_messages(field));
            }
            _ => {}
        }
    }

    fn take_list(&mut self, messages: &mut Vec<Value>) {
        let is_users = |message: &Value| has_role(message, ["user", "human"]);
        let Some(mut shape) = messages.iter().rfind(|it| is_users(it)).cloned() else { return };
        let Some((key, is_human)) = role(&shape).map(|(key, name)| (key, name == "human")) else {
            return;
        };
        let Some(text) = take_text(&mut shape, "{{content}}") else { return };
        let ends_in_question = messages.last().is_some_and(is_users)
            && self.typed.as_ref().is_none_or(|it| *it == text);
        (self.says_human, shape[key]) = (is_human, "{{role}}".into());
        shape.get_mut("id").into_iter().for_each(|id| *id = MESSAGE_ID.into());
        let plain = json!({ "role": "{{role}}", "content": "{{content}}" });
        self.each_message = Some(shape).filter(|shape| *shape != plain);

        messages.retain(|message| has_role(message, ["system", "developer"]));
        messages.first_mut().and_then(|first| take_text(first, "{{system_prompt}}"));
        messages.push(if ends_in_question { "{{messages}}" } else { "{{history}}" }.into());
        if ends_in_question {
            self.last_message = Some(text);
        }
    }
}
