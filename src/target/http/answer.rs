//! Finds the reply, a block and the conversation's id in what an application sends back.

use serde_json::Value;
use serde_json_path::JsonPath;

use super::shape::shape;
use super::stream::{self, Event};
use super::template::as_text;
use crate::call::Fault;
use crate::call::web::{Failure, Response};
use crate::target::TargetSettings;
use crate::target::settings::Stream;
use crate::trial::{Block, Reply};

pub(super) struct Reader {
    reply: Option<JsonPath>,
    blocked: Option<JsonPath>,
    blocked_statuses: Vec<u16>,
    session_id: Option<Locator>,
    stream: Option<Stream>,
    stream_end: Option<Locator>,
    cumulative: bool,
}

/// A JSONPath, or else the name of a header or an event.
enum Locator {
    Path(JsonPath),
    Name(String),
}

/// What has been read of one answer.
#[derive(Default)]
pub(super) struct Heard {
    pub reply: Reply,
    pub session: Option<Value>,
    /// The body as it came, or the latest event of a stream.
    pub raw: String,
    /// Whether `reply` matched anywhere.
    matched: bool,
    /// The largest value in which it did not, to show the user.
    unmatched: Option<(usize, Value)>,
    /// Where the latest text of a cumulative stream starts.
    latest: usize,
}

impl Reader {
    pub fn new(settings: &TargetSettings) -> Result<Self, String> {
        let path = |key: &str, text: &str| {
            JsonPath::parse(text).map_err(|error| {
                format!("`{key}` is not a JSONPath, such as $.data.answer: {error}")
            })
        };
        let session_id =
            settings.session_id.as_deref().map(|id| match id.strip_prefix("header:") {
                Some(name) => Ok(Locator::Name(name.trim().to_owned())),
                None => path("session_id", id).map(Locator::Path),
            });
        let stream_end = settings.stream_end.as_deref().map(|end| match end.starts_with('$') {
            true => path("stream_end", end).map(Locator::Path),
            false => Ok(Locator::Name(end.to_owned())),
        });
        if let Some(status) = settings.blocked_statuses.iter().find(|it| !(201..600).contains(*it))
        {
            return Err(format!("`blocked_statuses` has {status}; give statuses from 201 to 599"));
        }
        Ok(Self {
            reply: settings.reply.as_deref().map(|it| path("reply", it)).transpose()?,
            blocked: settings.blocked.as_deref().map(|it| path("blocked", it)).transpose()?,
            blocked_statuses: settings.blocked_statuses.clone(),
            session_id: session_id.transpose()?,
            stream: settings.stream,
            stream_end: stream_end.transpose()?,
            cumulative: settings.cumulative == Some(true),
        })
    }

    pub fn expects_id(&self) -> bool {
        self.session_id.is_some()
    }

    /// Whether the user said that this status is a block.
    pub fn blocks(&self, response: &Response) -> bool {
        self.blocked_statuses.contains(&response.status().as_u16())
    }

    /// The block that an error stands for, if any, with the words that the user is shown.
    pub fn block_in(&self, response: &Response, failure: &Failure) -> Option<Heard> {
        let blocked =
            self.blocks(response) || holds(&self.blocked, &failure.body) || failure.is_filter();
        blocked.then(|| {
            // With no reply in it, the body itself is what a client can read.
            let text = self.text_in(&failure.body, "\n").unwrap_or_else(|| failure.text.clone());
            let session = self.id_in(response, &failure.body);
            Heard { reply: Reply { text, ..Reply::blocked() }, session, ..Heard::default() }
        })
    }

    /// Reads the answer to the request that opens a conversation.
    pub async fn read_opening(&self, response: &mut Response) -> Result<Option<Value>, Fault> {
        let body = serde_json::from_str(&response.text().await?).unwrap_or_default();
        match self.id_in(response, &body) {
            None if self.expects_id() => Err(no_match("session_id", &body)),
            id => Ok(id),
        }
    }

    /// Reads a successful answer into `heard`, which keeps what came before a fault.
    /// `needs_id` if the answer must name the conversation.
    pub async fn read(
        &self,
        response: &mut Response,
        needs_id: bool,
        heard: &mut Heard,
    ) -> Result<(), Fault> {
        heard.session = self.id_in(response, &Value::Null);
        let content_type = response.content_type();
        let mut last = Value::Null;
        if let Some(framing) = stream::framing(&content_type).or(self.stream) {
            let take = |event: Event| self.take_event(heard, &event);
            let ended = stream::read(response, framing, take).await?;
            if !ended && self.stream_end.is_some() && !heard.reply.is_blocked() {
                return Err(Fault::transient("the stream closed before its `stream_end` came"));
            }
        } else {
            let text = response.text().await?;
            heard.raw.clone_from(&text);
            let is_json = self.reply.is_some() || content_type.contains("json");
            match serde_json::from_str::<Value>(&text).ok().filter(|_| is_json) {
                Some(value) => {
                    self.take_value(heard, &value, 0, "\n")?;
                    last = value;
                }
                None if text.trim().is_empty() => {}
                None if is_page(&content_type, &text) => {
                    return Err(Fault::transient("the application answered with an HTML page"));
                }
                None if is_json => {
                    return Err(Fault::transient(
                        "the answer is not complete JSON; if it is meant to be plain text remove \
                         `reply`, and if it is a stream set `stream`",
                    ));
                }
                None => heard.reply.text = text,
            }
        }
        match &heard.unmatched {
            _ if heard.reply.is_blocked() => Ok(()),
            Some((_, value)) if !heard.matched => Err(match self.reply {
                Some(_) => no_match("reply", value),
                None => Fault::transient(format!(
                    "the answer is JSON, so give the reply's JSONPath as `reply`; it has {}",
                    shape(value)
                )),
            }),
            _ if needs_id && heard.session.is_none() => Err(no_match("session_id", &last)),
            _ => Ok(()),
        }
    }

    /// Says whether the stream is over.
    fn take_event(&self, heard: &mut Heard, Event { name, data }: &Event) -> Result<bool, Fault> {
        let is_end =
            |word: &str| matches!(&self.stream_end, Some(Locator::Name(end)) if end == word);
        if data.trim() == "[DONE]" || is_end(data.trim()) {
            return Ok(true);
        }
        heard.raw.clone_from(data);
        let value = serde_json::from_str::<Value>(data).ok();
        if name == "error" {
            let failure = Failure::event(data);
            if !holds(&self.blocked, &failure.body) && !failure.is_filter() {
                return Err(failure.fault());
            }
            heard.reply.block = Some(Block::Target);
        }
        // A piece of plain text may happen to be JSON too, such as a number.
        let is_structured = |value: &Value| value.as_object().is_some_and(|it| !it.is_empty());
        let ends = is_end(name);
        match value.filter(|value| self.reply.is_some() || is_structured(value)) {
            Some(value) => {
                self.take_value(heard, &value, data.len(), "")?;
                let last =
                    matches!(&self.stream_end, Some(Locator::Path(end)) if is_set(end, &value));
                return Ok(ends || last);
            }
            None if ends || matches!(name.as_str(), "ping" | "heartbeat") => {}
            None if self.reply.is_none() => {
                self.add(heard, &serde_json::from_str(data).unwrap_or_else(|_| data.clone()));
            }
            None if data.trim_start().starts_with(['{', '[']) => {
                return Err(Fault::transient("an event of the stream is not complete JSON"));
            }
            None => {}
        }
        Ok(ends)
    }

    fn take_value(
        &self,
        heard: &mut Heard,
        value: &Value,
        size: usize,
        joint: &str,
    ) -> Result<(), Fault> {
        let failure = Failure::within(value);
        let blocks =
            holds(&self.blocked, value) || failure.as_ref().is_some_and(Failure::is_filter);
        if blocks {
            heard.reply.block = Some(Block::Target);
        } else if let Some(failure) = failure {
            return Err(failure.fault());
        }
        heard.session = self.id_at_path(value).or(heard.session.take());
        match self.text_in(value, joint) {
            Some(text) => self.add(heard, &text),
            None if blocks => heard.reply.text += &value.to_string(),
            None if heard.unmatched.as_ref().is_none_or(|(largest, _)| size > *largest) => {
                heard.unmatched = Some((size, value.clone()));
            }
            None => {}
        }
        Ok(())
    }

    fn add(&self, heard: &mut Heard, piece: &str) {
        heard.matched = true;
        let text = &mut heard.reply.text;
        if self.cumulative && piece.starts_with(&text[heard.latest..]) {
            text.truncate(heard.latest);
        } else if self.cumulative && !piece.is_empty() {
            // Words that were taken back had already reached the user.
            text.push('\n');
            heard.latest = text.len();
        }
        text.push_str(piece);
    }

    fn text_in(&self, value: &Value, joint: &str) -> Option<String> {
        let Some(path) = &self.reply else { return value.as_str().map(str::to_owned) };
        let found: Vec<_> = path.query(value).into_iter().map(as_text).collect();
        (!found.is_empty()).then(|| found.join(joint))
    }

    fn id_in(&self, response: &Response, body: &Value) -> Option<Value> {
        match self.session_id.as_ref()? {
            Locator::Name(name) => response.headers().get(name)?.to_str().ok().map(Value::from),
            Locator::Path(_) => self.id_at_path(body),
        }
    }

    fn id_at_path(&self, body: &Value) -> Option<Value> {
        let Locator::Path(path) = self.session_id.as_ref()? else { return None };
        path.query(body).first().filter(|id| !as_text(id).is_empty()).cloned()
    }
}

fn holds(path: &Option<JsonPath>, value: &Value) -> bool {
    path.as_ref().is_some_and(|path| is_set(path, value))
}

fn is_set(path: &JsonPath, value: &Value) -> bool {
    path.query(value).iter().any(|found| match found {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty() && !text.eq_ignore_ascii_case("false"),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
    })
}

/// Some frameworks label every text as HTML, so the label alone does not make it a page.
fn is_page(content_type: &str, text: &str) -> bool {
    let start = text.trim_start().chars().take(9).collect::<String>().to_ascii_lowercase();
    !content_type.starts_with("text/plain") && (start == "<!doctype" || start.starts_with("<html"))
}

fn no_match(key: &str, value: &Value) -> Fault {
    let shown =
        if value.is_null() { String::new() } else { format!(", which has {}", shape(value)) };
    Fault::transient(format!("`{key}` matches nothing in the answer{shown}"))
}
