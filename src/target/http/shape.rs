//! Describes a JSON value by its paths and types, without any of its values.

use std::cmp::Reverse;

use serde_json::Value;

const MOST_SHOWN: usize = 8;

/// The longest texts come first, since the reply is most likely one of them.
pub(super) fn shape(value: &Value) -> String {
    let mut leaves = Vec::new();
    collect("$".to_owned(), value, &mut leaves);
    leaves.sort_by_key(|(_, length)| Reverse(*length));
    let shown: Vec<_> = leaves.iter().take(MOST_SHOWN).map(|(leaf, _)| leaf.as_str()).collect();
    match leaves.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

fn collect(path: String, value: &Value, leaves: &mut Vec<(String, usize)>) {
    let kind = match value {
        Value::Object(fields) if !fields.is_empty() => {
            for (key, field) in fields {
                let is_plain = key.starts_with(|c: char| !c.is_ascii_digit())
                    && key.chars().all(|c| c.is_alphanumeric() || c == '_');
                let step = if is_plain { format!(".{key}") } else { format!("[{key:?}]") };
                collect(format!("{path}{step}"), field, leaves);
            }
            return;
        }
        Value::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate().take(MOST_SHOWN) {
                collect(format!("{path}[{index}]"), item, leaves);
            }
            return;
        }
        Value::Object(_) | Value::Array(_) => "empty",
        Value::String(_) => "text",
        Value::Number(_) => "number",
        Value::Bool(_) => "boolean",
        Value::Null => "null",
    };
    leaves.push((format!("{path} ({kind})"), value.as_str().map_or(0, |text| text.len() + 1)));
}
