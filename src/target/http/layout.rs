//! Where the user says that the reply, the conversation's id and a stream's end are to be found.

use reqwest::header::HeaderMap;
use serde_json::Value;
use serde_json_path::JsonPath;

use super::stream::{Event, Kind, Splitter};
use super::template::as_text;
use super::{framing, outcome};
use crate::call::answer::{AnswerRules, json};
use crate::call::web::Failure;
use crate::target::TargetSettings;
use crate::target::settings::Stream;

pub(super) struct Layout {
    pub reply: Option<JsonPath>,
    pub rules: AnswerRules,
    pub cumulative: bool,
    pub stream_end: StreamEnd,
    session_id: Option<Locator>,
    stream: Option<Stream>,
}

/// A JSONPath, or else the name of a header or an event.
pub(super) enum Locator {
    Path(JsonPath),
    Name(String),
}

impl Locator {
    /// For a setting that is a JSONPath or header:NAME.
    pub fn of_id(key: &str, text: &str) -> Result<Self, String> {
        match text.strip_prefix("header:") {
            Some(name) => Ok(Locator::Name(name.trim().to_owned())),
            None => json::path(key, text).map(Locator::Path),
        }
    }

    pub fn in_headers(&self, headers: &HeaderMap) -> Option<Value> {
        let Locator::Name(name) = self else { return None };
        headers.get(name)?.to_str().ok().map(Value::from)
    }

    pub fn in_body(&self, body: &Value) -> Option<Value> {
        let Locator::Path(path) = self else { return None };
        path.query(body).first().filter(|id| !as_text(id).is_empty()).cloned()
    }
}

pub(super) enum StreamEnd {
    /// Whatever the target's other streams end with.
    Usual,
    Given(Locator),
    /// A stream may close after any event.
    Anywhere,
}

impl Layout {
    pub fn new(settings: &TargetSettings) -> Result<Self, String> {
        let session_id = settings.session_id.as_deref().map(|id| Locator::of_id("session_id", id));
        let stream_end = match settings.stream_end.as_deref() {
            None => StreamEnd::Usual,
            Some("") => StreamEnd::Anywhere,
            Some(path) if path.starts_with('$') => {
                StreamEnd::Given(Locator::Path(json::path("stream_end", path)?))
            }
            Some(name) => StreamEnd::Given(Locator::Name(name.to_owned())),
        };
        Ok(Self {
            reply: settings.reply.as_deref().map(|it| json::path("reply", it)).transpose()?,
            rules: settings.answer_rules()?,
            cumulative: settings.cumulative == Some(true),
            stream_end,
            session_id: session_id.transpose()?,
            stream: settings.stream,
        })
    }

    pub fn expects_id(&self) -> bool {
        self.session_id.is_some()
    }

    /// The framing that the headers or the settings name.
    pub fn declared_framing(&self, headers: &HeaderMap) -> Option<Stream> {
        framing::in_headers(headers).or(self.stream)
    }

    /// Whether an event's whole text says that the stream is over.
    pub fn is_end_word(&self, data: &str) -> bool {
        data.trim() == "[DONE]" || self.is_end_name(data.trim())
    }

    pub fn is_end_name(&self, name: &str) -> bool {
        matches!(&self.stream_end, StreamEnd::Given(Locator::Name(end)) if end == name)
    }

    pub fn is_end_value(&self, value: &Value) -> bool {
        matches!(&self.stream_end, StreamEnd::Given(Locator::Path(end)) if json::holds(end, value))
    }

    /// Is given the body so far, again and again, and says when its last event has come: a server
    /// may keep the connection open after that.
    pub fn end_watcher(&self, headers: &HeaderMap) -> impl FnMut(&[u8]) -> bool + Send + use<'_> {
        let mut splitter = self.declared_framing(headers).map(Splitter::new);
        let (mut line_start, mut scanned) = (0, 0);
        move |body| {
            let Some(splitter) = &mut splitter else { return false };
            let unscanned = std::mem::replace(&mut scanned, body.len())..body.len();
            unscanned.filter(|at| body[*at] == b'\n').any(|end| {
                let line = &body[std::mem::replace(&mut line_start, end + 1)..end];
                let event = splitter.line(String::from_utf8_lossy(line).trim_end_matches('\r'));
                event.is_some_and(|event| self.is_last(&event))
            })
        }
    }

    pub fn is_last(&self, Event { name, data, kind }: &Event) -> bool {
        let value = json::parse(data).unwrap_or_else(|| data.as_str().into());
        let has_failed =
            || Failure::in_event(name, data, &value).is_some_and(|it| !self.blocks(&it));
        *kind != Kind::Comment
            && (self.is_end_word(data)
                || self.is_end_name(name)
                || self.is_end_value(&value)
                || has_failed())
    }

    /// Whether `value` reports a block or a failure, after which no reply is to be waited for.
    pub fn is_stopped(&self, value: &Value) -> bool {
        self.rules.is_blocked_body(value)
            || Failure::within(value).is_some()
            || outcome::failure("", &self.without_reply(value.clone())).is_some()
    }

    /// Whether an error is the work of a guard or a filter.
    pub fn blocks(&self, failure: &Failure) -> bool {
        self.rules.is_blocked_body(&failure.body) || failure.is_filter()
    }

    /// The reply in `value`, with `joint` between its matches.
    pub fn text_in(&self, value: &Value, joint: &str) -> Option<String> {
        let Some(path) = &self.reply else { return value.as_str().map(str::to_owned) };
        let found: Vec<_> = path.query(value).into_iter().map(as_text).collect();
        (!found.is_empty()).then(|| found.join(joint))
    }

    pub fn without_reply(&self, mut value: Value) -> Value {
        match &self.reply {
            Some(path) => json::remove(path, &mut value),
            None if value.is_string() => value = Value::Null,
            None => {}
        }
        value
    }

    pub fn id_in_headers(&self, headers: &HeaderMap) -> Option<Value> {
        self.session_id.as_ref()?.in_headers(headers)
    }

    pub fn id_in(&self, body: &Value) -> Option<Value> {
        self.session_id.as_ref()?.in_body(body)
    }
}
