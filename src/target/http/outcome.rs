//! Finds a failure that an application states in fields of its own, in an answer or an event.

use serde_json::Value;

use super::ending::is_end_name;
use crate::call::answer::{Finish, json};
use crate::call::web::Failure;

/// Words in the name of an event about one step, from whose failure the answer may recover.
const STEP_WORDS: &[&str] = &["tool", "function", "call", "node", "step", "search", "retrieval"];
/// Fields that wrap the answer or its outcome.
const WRAPPERS: &[&str] =
    &["data", "payload", "body", "result", "response", "message", "meta", "metadata", "status"];
/// Words in the keys that say how it went.
const OUTCOME_WORDS: &[&str] = &["status", "state", "reason", "outcome", "code"];
const SUCCESS_FLAGS: &[&str] = &["success", "successful", "succeeded", "ok"];
const FAILURE_FLAGS: &[&str] = &["incomplete", "partial"];
/// What an ending may say, besides a finish reason that is known to be good.
const GOOD_ENDINGS: &[&str] =
    &["ok", "success", "succeeded", "successful", "finished", "final", "normal", "idle"];

/// `value` is an answer, or the data of the event called `name`, without the reply.
pub(super) fn failure(name: &str, value: &Value) -> Option<Failure> {
    let types = ["type", "event"].iter().filter_map(|key| value[key].as_str());
    let mut names = types.chain([name]);
    if names.clone().any(|name| json::has_word(name, STEP_WORDS)) {
        return None;
    }
    let is_ending = names.any(is_end_name) || value["done"] == true;
    within(value, is_ending)
}

fn within(value: &Value, is_ending: bool) -> Option<Failure> {
    let fields = value.as_object()?;
    // A known finish reason explains an ending such as `incomplete`.
    let is_explained = Finish::within(value).is_some_and(|it| it != Finish::Whole);
    let is_bad = |(key, field): (&String, &Value)| is_bad(key, field, is_ending);
    if !is_explained && fields.iter().any(is_bad) {
        return Some(Failure::stated_in(value));
    }
    let mut wrapped = WRAPPERS.iter().filter_map(|key| fields.get(*key));
    wrapped.find_map(|inner| Failure::within(inner).or_else(|| within(inner, is_ending)))
}

fn is_bad(key: &str, field: &Value, is_ending: bool) -> bool {
    // `cache_status` or `zip_code` is about something else.
    let key = key.to_ascii_lowercase();
    let key = key.strip_prefix("is_").unwrap_or(&key);
    let is_outcome = OUTCOME_WORDS.contains(&key) || matches!(key, "status_code" | "statuscode");
    match field {
        Value::Bool(false) => SUCCESS_FLAGS.contains(&key),
        Value::Bool(true) => {
            let is_flag = !key.contains('_') && Failure::is_named(key);
            is_flag || (is_ending && FAILURE_FLAGS.contains(&key))
        }
        Value::Number(code) => is_outcome && code.as_u64().is_some_and(is_error_status),
        Value::String(word) if is_outcome => match word.parse() {
            Ok(code) => is_error_status(code),
            Err(_) if is_ending => !is_good_ending(word),
            // A reason in a sentence may merely mention an error.
            Err(_) => word == "incomplete" || (!word.contains(' ') && Failure::is_named(word)),
        },
        _ => false,
    }
}

fn is_error_status(code: u64) -> bool {
    (400..600).contains(&code)
}

fn is_good_ending(word: &str) -> bool {
    is_end_name(word)
        || GOOD_ENDINGS.iter().any(|good| good.eq_ignore_ascii_case(word))
        || !matches!(Finish::named(&word.into()), Some(Finish::Unknown(_)))
}
