//! The fields of one object with their meanings, in the order in which their texts were said.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

use super::layout::Layout;
use super::names::{Meaning, Speaker};
use super::otel;
use super::record::address;
use super::turn::{Role, Time};
use crate::search::recent::hash;

/// The keys of a map may be ids, of which there is no end.
const MOST_NAMES: usize = 4096;

pub(super) struct Field<'v> {
    pub key: &'v str,
    pub value: &'v Value,
    pub meaning: Meaning,
    /// The meaning is the user's.
    pub is_given: bool,
    /// The number in a name such as `reply_2`.
    number: u32,
}

/// Gives fields their meanings, and remembers those of the names that it has met.
pub(super) struct Glossary<'a> {
    layout: &'a Layout,
    known: FxHashMap<String, (Meaning, bool, u32)>,
    /// What the user's paths match in the current record.
    pub matches: FxHashMap<usize, Meaning>,
}

impl<'a> Glossary<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        Self { layout, known: FxHashMap::default(), matches: FxHashMap::default() }
    }

    pub fn field<'v>(&mut self, key: &'v str, value: &'v Value) -> Field<'v> {
        let (meaning, is_given, number) = self.known.get(key).copied().unwrap_or_else(|| {
            let given = self.layout.given(key);
            let digits = &key[key.trim_end_matches(|c: char| c.is_ascii_digit()).len()..];
            let meaning = given.unwrap_or_else(|| self.layout.usual(key));
            let entry = (meaning, given.is_some(), digits.parse().unwrap_or(0));
            if self.known.len() == MOST_NAMES {
                self.known.clear();
            }
            self.known.insert(key.to_owned(), entry);
            entry
        });
        let matched = self.matches.get(&address(value)).copied();
        let (meaning, is_given) = matched.map_or((meaning, is_given), |meaning| (meaning, true));
        Field { key, value, meaning, is_given, number }
    }

    /// An object's keys may come in any order, so they are sorted: the conversation so far, then the
    /// question, then the reply.
    pub fn fields<'v>(&mut self, object: &'v Map<String, Value>) -> Fields<'v> {
        let mut fields: Vec<_> = object.iter().map(|(key, value)| self.field(key, value)).collect();
        let has_question =
            fields.iter().any(|it| matches!(it.meaning, Meaning::Question | Meaning::Messages));
        for field in fields.iter_mut().filter(|field| !field.is_given) {
            field.meaning = match (field.meaning, field.value) {
                (Meaning::Prompt, Value::String(_)) if has_question => Meaning::Ignored,
                (Meaning::Prompt, _) => Meaning::Question,
                (Meaning::Messages, value)
                    if field.key.eq_ignore_ascii_case("conversation") && is_id(value) =>
                {
                    Meaning::Conversation
                }
                // Logging libraries keep a record's own fields there.
                (Meaning::Ignored, Value::Object(_)) if field.key == "context" => Meaning::Other,
                (meaning, _) => meaning,
            };
        }
        fields.sort_by_key(|field| match field.meaning {
            Meaning::Question | Meaning::Party(Speaker::User) => (field.number, 1),
            Meaning::Reply | Meaning::Party(_) | Meaning::ToolCall => (field.number, 3),
            Meaning::Messages => (0, 0),
            Meaning::Other if field.value.is_array() => (0, 0),
            _ => (0, 2),
        });
        Fields(fields)
    }

    /// Whether the object has to be rewritten before it can be read. The user's paths are into the
    /// record as it stands, so it is left alone if they match.
    pub fn rewritten(&self, object: &Map<String, Value>) -> Option<Map<String, Value>> {
        if !self.matches.is_empty() {
            return None;
        }
        let is_indexed =
            |key: &String| otel::indexed(key).is_some() && self.layout.given(key).is_none();
        let with_lists =
            |object: &Map<_, _>| object.keys().any(is_indexed).then(|| otel::with_lists(object));
        if !otel::is_telemetry(object) {
            return with_lists(object);
        }
        let plain = otel::plain(object);
        with_lists(&plain).or(Some(plain))
    }
}

pub(super) struct Fields<'v>(pub Vec<Field<'v>>);

impl<'v> Fields<'v> {
    pub fn with(&self, meaning: Meaning) -> impl Iterator<Item = &'v Value> {
        self.0.iter().filter(move |field| field.meaning == meaning).map(|field| field.value)
    }

    /// A hash of the first id with this meaning. One that the user named comes before any other.
    pub fn id(&self, meaning: Meaning) -> Option<u64> {
        let ids = self
            .0
            .iter()
            .filter(|field| field.meaning == meaning && (field.is_given || is_id(field.value)));
        let text =
            scalar(ids.min_by_key(|field| !field.is_given)?.value).filter(|it| !it.is_empty())?;
        Some(hash(text))
    }

    /// A date and a time may stand in separate columns.
    pub fn time(&self) -> Option<Time> {
        Time::read(&self.with(Meaning::Time).filter_map(scalar).collect::<Vec<_>>().join(" "))
    }

    /// Who says the object's text, if it is a message: a speaker, or a name that is not known.
    pub fn speaker(&self, layout: &Layout) -> Option<Result<Speaker, String>> {
        let names =
            || self.with(Meaning::Speaker).filter_map(|it| scalar(it.get("role").unwrap_or(it)));
        let kinds = self.with(Meaning::Type).filter_map(scalar);
        let known = names().chain(kinds).find_map(|name| layout.speaker(&name));
        let has_text = self.0.iter().any(|it| {
            matches!(it.meaning, Meaning::Text | Meaning::ToolCall)
                || (it.is_given && it.meaning == Meaning::Reply)
        });
        match known {
            Some(speaker) if has_text || speaker == Speaker::Tool => Some(Ok(speaker)),
            _ => {
                names().find(|name| has_text && !name.is_empty()).map(|name| Err(name.into_owned()))
            }
        }
    }

    /// What the object is, if it is a part or an item other than text.
    pub fn kind(&self, within: Option<Role>) -> Option<Meaning> {
        // Gemini marks a part of its reasoning with `"thought": true`.
        let is_thought = self.with(Meaning::Reasoning).any(|flag| flag == true) && within.is_some();
        let kind =
            self.with(Meaning::Type).find_map(|kind| Meaning::of_type(kind.as_str()?, within));
        // A whole conversation may be labelled by what happened in it.
        kind.or(is_thought.then_some(Meaning::Reasoning))
            .filter(|_| self.with(Meaning::Messages).next().is_none())
    }
}

fn scalar(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::String(text) => Some(text.into()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
        _ => None,
    }
}

/// A number, or a short text that is neither a sentence nor JSON.
pub(super) fn is_id(value: &Value) -> bool {
    let is_short = |text: &str| text.len() <= 200 && text.matches(' ').count() <= 1;
    value.is_number()
        || value.as_str().is_some_and(|text| is_short(text) && !text.starts_with(['[', '{']))
}
