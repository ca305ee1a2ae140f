//! Reads all that an application sent back: the reply or a block, the conversation's id, the rest,
//! and whether any of it went wrong.

use reqwest::header::HeaderMap;
use serde_json::Value;

use super::content::Content;
use super::ending::UsualEnding;
use super::framing;
use super::layout::{Layout, StreamEnd};
use super::recurring::Framed;
use super::shape::shape;
use super::stream::{self, Event};
use crate::call::Fault;
use crate::call::answer::{Origin, Sent, headers, json};
use crate::call::web::{Body, Failure, content_type};
use crate::trial::{Block, Reply};

pub(super) struct Answer {
    /// What the client received, even if there is a fault.
    pub reply: Reply,
    pub session: Option<Value>,
    pub fault: Option<Fault>,
}

pub(super) struct Reader<'a> {
    layout: &'a Layout,
    headers: &'a HeaderMap,
    text: &'a str,
    content: Content<'a>,
}

impl<'a> Reader<'a> {
    pub fn new(layout: &'a Layout, headers: &'a HeaderMap, body: &'a Body, sent: Sent<'a>) -> Self {
        let mut content = Content::new(layout, sent);
        content.fault.clone_from(&body.damage);
        content.session = layout.id_in_headers(headers);
        for (name, value) in headers::searched(headers) {
            content.rest.add(&name, value.into(), Origin::Answer);
        }
        Self { layout, headers, text: &body.text, content }
    }

    /// Reads an answer whose status is an error or a block. If it is no block, the caller knows best
    /// what the fault is.
    pub fn failure(mut self, failure: &Failure) -> Answer {
        let (layout, value) = (self.layout, json::parse_loosely(self.text));
        self.content.fault = None;
        if layout.rules.is_blocked_status(failure.status) || layout.blocks(failure) {
            let Content { reply, rest, session, .. } = &mut self.content;
            *session = layout.id_in(&value).or(session.take());
            reply.block = Some(Block::Target);
            match layout.text_in(&value, "\n").filter(|_| !value.is_string()) {
                Some(text) => {
                    reply.text = text;
                    rest.add("", layout.without_reply(value), Origin::Answer);
                }
                None => reply.text = rest.shown(value),
            }
        } else {
            self.keep_unread(Origin::Error);
        }
        self.finish(false, &Value::Null)
    }

    /// Reads an answer that comes before the reply, such as that which opens a conversation.
    pub fn aside(mut self, needs_id: bool) -> Answer {
        let value = json::parse(self.text).unwrap_or_default();
        self.content.session = self.layout.id_in(&value).or(self.content.session.take());
        self.keep_unread(Origin::Answer);
        self.finish(needs_id, &value)
    }

    /// Reads a successful answer to a question. `needs_id` if it must name the conversation.
    pub fn reply(mut self, needs_id: bool, usual: &UsualEnding) -> Answer {
        let declared = self.layout.declared_framing(self.headers);
        let mut document = Value::Null;
        match framing::of(self.text, declared) {
            Some(framing) => self.read_events(&stream::events(framing, self.text), usual),
            None => document = self.read_document(declared.is_some()),
        }
        self.finish_reply(needs_id, &document)
    }

    /// The same for the messages of a WebSocket.
    pub fn messages(mut self, events: &[Event], needs_id: bool, usual: &UsualEnding) -> Answer {
        self.read_events(events, usual);
        self.finish_reply(needs_id, &Value::Null)
    }

    fn finish_reply(mut self, needs_id: bool, document: &Value) -> Answer {
        let is_blocked = self.content.reply.is_blocked();
        if let Some(value) = self.content.unmatched().filter(|_| !is_blocked) {
            let proposed = self.content.texts.likeliest();
            let proposed =
                proposed.map(|path| format!(" (try reply = '{path}')")).unwrap_or_default();
            let problem = match self.layout.reply {
                Some(_) => format!("`reply` matches nothing in the answer{proposed}, which has"),
                None => format!("give the reply's JSONPath{proposed}; the answer is JSON, with"),
            };
            let fault = Fault::transient(format!("{problem} {}", shape(value)));
            self.content.reply.metadata.unmatched = self.content.fault.is_none();
            self.content.fail(fault);
        }
        self.finish(needs_id && !is_blocked, document)
    }

    fn read_events(&mut self, events: &[Event], usual: &UsualEnding) {
        let content = &mut self.content;
        events.iter().for_each(|event| content.take_event(event));
        let cut_off = match self.layout.stream_end {
            _ if content.reply.is_blocked() => None,
            StreamEnd::Usual => {
                content.reply.metadata.stream_ending = content.ending.marks();
                usual.check(&content.ending)
            }
            StreamEnd::Given(_) if !content.is_over => {
                Some(Fault::broke_off("the stream closed before its `stream_end` came"))
            }
            StreamEnd::Given(_) | StreamEnd::Anywhere => None,
        };
        content.fault = content.fault.take().or(cut_off);
    }

    /// Gives the answer's JSON, or null if it is none.
    fn read_document(&mut self, claims_stream: bool) -> Value {
        let (text, content_type) = (self.text, content_type(self.headers));
        let is_json = self.layout.reply.is_some() || content_type.contains("json") || claims_stream;
        let value = json::parse(text);
        // An assistant that replies in plain text may be asked for JSON.
        if let Some(value) = value.filter(|it| is_json || Failure::within(it).is_some()) {
            self.content.take_document(value.clone());
            return value;
        }
        let framed = Framed::find(text);
        // Even where a frame passes for a list, it must not hide a secret that it splits.
        if let Some(framed) = &framed {
            self.content.rest.add("without frames", framed.joined().into(), Origin::Answer);
        }
        const REMEDY: &str = "put a `command` in front of it that reads it";
        let unreadable = if text.trim().is_empty() {
            return Value::Null;
        } else if framing::is_page(&content_type, text) {
            "the application answered with an HTML page".to_owned()
        } else if framing::is_binary(text) {
            format!("the answer is binary data of the type `{content_type}`; {REMEDY}")
        } else if let Some((label, _)) = framing::records(text) {
            format!("the answer is in an unknown framing, with lines like `{label}…`; {REMEDY}")
        } else if let Some(Framed { frame, .. }) = framed.filter(Framed::is_stream) {
            format!("the answer is in an unknown framing, with {frame:?} between pieces; {REMEDY}")
        } else if claims_stream {
            format!("the answer is called an event stream but has no `data:` line; {REMEDY}")
        } else if is_json {
            "the answer is not complete JSON; if it is meant to be plain text remove `reply`, and \
             if it is a stream set `stream`"
                .to_owned()
        } else {
            self.content.reply.text = text.to_owned();
            return Value::Null;
        };
        self.content.fail(Fault::transient(unreadable));
        match json::parse_loosely(text) {
            Value::String(_) => self.keep_unread(Origin::Answer),
            start => self.content.take_document(start),
        }
        Value::Null
    }

    /// Adds a body in which no reply is looked for to the rest, in records if it has any.
    fn keep_unread(&mut self, origin: Origin) {
        let mut add =
            |name: &str, data| self.content.rest.add(name, json::parse_loosely(data), origin);
        let events = framing::of(self.text, None).map(|framing| stream::events(framing, self.text));
        match (&events, framing::records(self.text)) {
            (Some(events), _) => events.iter().for_each(|event| add(&event.name, &event.data)),
            (None, Some((_, records))) if origin == Origin::Answer => {
                records.into_iter().for_each(|(label, data)| add(label, data));
            }
            _ => add("", self.text),
        }
    }

    fn finish(mut self, needs_id: bool, document: &Value) -> Answer {
        if needs_id && self.content.session.is_none() {
            self.content.fail(no_match("session_id", document));
        }
        let (session, fault) = (self.content.session.take(), self.content.fault.take());
        Answer { reply: self.content.into_reply(), session, fault }
    }
}

pub(super) fn no_match(key: &str, value: &Value) -> Fault {
    let shown =
        if value.is_null() { String::new() } else { format!(", which has {}", shape(value)) };
    Fault::transient(format!("`{key}` matches nothing in the answer{shown}"))
}
