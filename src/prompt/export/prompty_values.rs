//! The values that a Prompty file gives for its placeholders.

use std::path::Path;

use serde_json::{Map, Value};

use super::list;
use crate::prompt::structured::{Language, Structured};
use crate::prompt::{MAX_PROMPT_BYTES, read_text};

/// From `inputs`, which is a map or a list, and from the `sample` of older files.
pub(super) fn defaults(settings: &Value, file: &Path) -> Map<String, Value> {
    let named = settings["inputs"].as_object().into_iter().flatten();
    let named = named.map(|(name, input)| (name.as_str(), input));
    let listed = list(&settings["inputs"]).iter();
    let listed = listed.filter_map(|input| Some((input["name"].as_str()?, input)));
    let mut defaults = Map::new();
    for (name, input) in named.chain(listed) {
        let value = match input {
            // A thread stands for the conversation so far, which is no part of a system message.
            _ if input["kind"] == "thread" => Some("".into()),
            Value::Object(fields) => ["default", "example", "sample"]
                .iter()
                .find_map(|key| resolved(fields.get(*key)?, file)),
            _ => resolved(input, file),
        };
        defaults.extend(value.map(|value| (name.to_owned(), value)));
    }
    if let Some(Value::Object(sample)) = resolved(&settings["sample"], file) {
        let values = sample.into_iter();
        defaults.extend(values.filter_map(|(name, value)| Some((name, resolved(&value, file)?))));
    }
    defaults
}

/// Follows `${file:NAME}`. `${env:NAME}` has no value: the environment is not sent to a model
/// unasked.
fn resolved(value: &Value, file: &Path) -> Option<Value> {
    let Some(reference) = value.as_str().and_then(|it| it.strip_prefix("${")?.strip_suffix('}'))
    else {
        return Some(value.clone()).filter(|value| !value.is_null());
    };
    let (_, name) =
        reference.split_once(':').filter(|(kind, _)| kind.eq_ignore_ascii_case("file"))?;
    // As in Prompty, a file may name only what is in its own folder or below it.
    let file = file.canonicalize().ok()?;
    let folder = file.parent()?;
    let named = folder.join(name).canonicalize().ok().filter(|named| named.starts_with(folder))?;
    let text = read_text(&named, MAX_PROMPT_BYTES).ok()?;
    match Language::of_file(&named) {
        Some(language) => Some(Structured::parse(&text, language).ok()?.root),
        None => Some(text.into()),
    }
}
