//! Puts placeholders where a captured request has its question, its history and its conversation's id.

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
const MESSAGE_ID: &str = "{{session}}-{{index}}";

/// What was learned of a request while its placeholders were put in.
#[derive(Default)]
pub(super) struct Found {
    /// The user's words.
    pub question: Option<String>,
    pub has_place_for_question: bool,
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

fn is_placeholder(text: &str) -> bool {
    text.starts_with("{{")
}

fn longest_question(value: &mut Value) -> Option<String> {
    let mut texts = Vec::new();
    each_text("", value, &mut |key, text| {
        let is_named = has_word(key, QUESTION_WORDS) && !has_word(key, &["id", "type"]);
        texts.extend((is_named && !text.is_empty() && !is_placeholder(text)).then(|| text.clone()));
    });
    texts.into_iter().max_by_key(String::len)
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

impl Found {
    /// `fields` are the request's query and body. `question` is what the user typed, if they said.
    pub fn within(fields: &mut Value, question: Option<&str>) -> Self {
        let mut found = Self { question: question.map(str::to_owned), ..Self::default() };
        found.take_messages(fields);
        each_text("", fields, &mut |key, text| {
            if names_a_conversation(key) && !text.is_empty() {
                found.sessions.push(std::mem::replace(text, "{{session}}".to_owned()));
            } else if has_word(key, &["system"]) && text.contains(' ') {
                *text = "{{system_prompt}}".to_owned();
            }
        });
        let question = match found.has_place_for_question {
            true => found.question.clone(),
            false => found.question.clone().or_else(|| longest_question(fields)),
        };
        found.has_place_for_question |=
            question.is_some_and(|it| replace(fields, &it, "{{message}}"));
        found
    }

    /// Finds lists of messages, and messages that stand alone.
    fn take_messages(&mut self, value: &mut Value) {
        let is_message = |value: &Value| value["role"].is_string();
        match value {
            Value::Array(items) if !items.is_empty() && items.iter().all(is_message) => {
                self.take_list(items)
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.take_messages(item)),
            Value::Object(fields) => {
                let has_messages = fields.values().any(|it| is_message(it) || is_message(&it[0]));
                let is_one = fields.get("role").is_some_and(Value::is_string);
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
        let is_users = |message: &Value| message["role"] == "user" || message["role"] == "human";
        let Some(mut shape) = messages.iter().rfind(|it| is_users(it)).cloned() else { return };
        let Some(text) = longest_question(&mut shape) else { return };
        let ends_in_question = messages.last().is_some_and(is_users);
        self.says_human = shape["role"] == "human";
        replace(&mut shape, &text, "{{content}}");
        shape["role"] = "{{role}}".into();
        shape.get_mut("id").into_iter().for_each(|id| *id = MESSAGE_ID.into());
        self.each_message =
            Some(shape).filter(|it| *it != json!({ "role": "{{role}}", "content": "{{content}}" }));

        messages.retain(|message| message["role"] == "system" || message["role"] == "developer");
        if let Some(first) = messages.first_mut() {
            longest_question(first).map(|prompt| replace(first, &prompt, "{{system_prompt}}"));
        }
        messages.push(if ends_in_question { "{{messages}}" } else { "{{history}}" }.into());
        if ends_in_question {
            (self.question, self.has_place_for_question) = (Some(text), true);
        }
    }
}
