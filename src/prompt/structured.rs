//! Tells JSON, JSON Lines, YAML and TOML from prose, and parses them.
//!
//! The parsers' own messages quote the file, and so its secrets: only their lines are passed on.

use std::path::Path;

use serde_json::Value;

use super::Located;
use super::strings::Strings;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Language {
    Json,
    JsonLines,
    Yaml,
    Toml,
}

impl Language {
    pub fn of_file(file: &Path) -> Option<Self> {
        match file.extension()?.to_str()?.to_lowercase().as_str() {
            "json" | "jsonc" | "json5" => Some(Self::Json),
            "jsonl" | "ndjson" => Some(Self::JsonLines),
            "yaml" | "yml" => Some(Self::Yaml),
            "toml" => Some(Self::Toml),
            _ => None,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Json => "JSON",
            Self::JsonLines => "JSON Lines",
            Self::Yaml => "YAML",
            Self::Toml => "TOML",
        }
    }
}

/// A parsed file. The records of JSON Lines, and several YAML documents, make a list.
pub(super) struct Structured<'a> {
    pub root: Value,
    pub strings: Strings<'a>,
}

impl<'a> Structured<'a> {
    pub fn parse(source: &'a str, language: Language) -> Result<Self, String> {
        let parsed = match language {
            // YAML also reads the single quotes and trailing commas of JSON written by hand.
            Language::Json => Self::json(source, language)
                .or_else(|line| Self::yaml(source).ok().filter(Self::is_data).ok_or(line)),
            Language::JsonLines => Self::json(source, language),
            Language::Yaml => Self::yaml(source),
            Language::Toml => Self::toml(source),
        };
        parsed.map_err(|line| format!("this is not valid {} at line {line}", language.name()))
    }

    /// Parses a file whose name does not tell its language. None if it is prose.
    pub fn detect(source: &'a str) -> Option<Self> {
        let json = Self::json(source, Language::Json).ok().filter(Self::holds_text);
        json.or_else(|| Self::toml(source).ok().filter(Self::holds_text))
            .or_else(|| Self::yaml(source).ok().filter(Self::is_data))
    }

    fn json(source: &'a str, language: Language) -> Result<Self, usize> {
        let records = serde_json::Deserializer::from_str(source).into_iter();
        let records = records.collect::<Result<Vec<_>, _>>().map_err(|error| error.line())?;
        let root = if language == Language::Json { one_or_list(records) } else { records.into() };
        Ok(Self { root, strings: Strings::of_json(source) })
    }

    fn yaml(source: &'a str) -> Result<Self, usize> {
        let line = |error: serde_saphyr::Error| error.location().map_or(1, |at| at.line() as usize);
        let documents = serde_saphyr::from_str_multiple(source).map_err(line)?;
        Ok(Self { root: one_or_list(documents), strings: Strings::of_yaml(source) })
    }

    fn toml(source: &'a str) -> Result<Self, usize> {
        let root = toml::from_str(source).map_err(|error| {
            Located::plain(source).line_at(error.span().map_or(0, |span| span.start))
        })?;
        Ok(Self { root, strings: Strings::of_toml(source) })
    }

    fn holds_text(&self) -> bool {
        descendants(&self.root).any(Value::is_string)
    }

    /// Much prose is also valid YAML: "Answer like this: ..." is a key, and bullets are a list. Data
    /// has keys that a program would use.
    fn is_data(&self) -> bool {
        let is_words = |key: &String| key.contains(' ') || key.starts_with(char::is_uppercase);
        let is_record =
            |value: &Value| value.as_object().is_some_and(|map| !map.keys().any(is_words));
        self.holds_text()
            && self
                .root
                .as_array()
                .map_or(is_record(&self.root), |items| items.iter().all(is_record))
    }
}

fn one_or_list(values: Vec<Value>) -> Value {
    <[Value; 1]>::try_from(values).map_or_else(Value::Array, |[only]| only)
}

/// The fields of an object, or the items of a list.
pub(super) fn children(value: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    let fields = value.as_object().into_iter().flat_map(|map| map.values());
    fields.chain(value.as_array().into_iter().flatten())
}

/// `value` and everything in it, in the order of the file.
pub(super) fn descendants(value: &Value) -> impl Iterator<Item = &Value> {
    let mut waiting = vec![value];
    std::iter::from_fn(move || {
        let next = waiting.pop()?;
        waiting.extend(children(next).rev());
        Some(next)
    })
}
