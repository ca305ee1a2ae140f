//! Sorts the values and events of one answer into the reply and the rest. It reads on after a
//! fault, since the client receives what follows too.

use serde_json::Value;

use super::ending::{Ending, is_end_name};
use super::layout::Layout;
use super::outcome;
use super::shape::Texts;
use super::stream::{Event, Kind};
use crate::call::Fault;
use crate::call::answer::{Finish, Origin, Rest, Sent, json};
use crate::call::web::Failure;
use crate::trial::{Block, Reply};

pub(super) struct Content<'a> {
    layout: &'a Layout,
    pub reply: Reply,
    pub rest: Rest<'a>,
    pub session: Option<Value>,
    /// The first thing that went wrong.
    pub fault: Option<Fault>,
    pub ending: Ending,
    /// Whether `[DONE]` or the user's `stream_end` has come.
    pub is_over: bool,
    /// Each match of `reply`.
    pieces: Vec<String>,
    /// The largest value in which it had none, to show the user.
    unmatched: Option<(usize, Value)>,
    /// The texts of all such values, to propose a path from.
    pub texts: Texts<'a>,
    /// Where the latest text of a cumulative stream starts.
    latest: usize,
}

impl<'a> Content<'a> {
    pub fn new(layout: &'a Layout, sent: Sent<'a>) -> Self {
        Self {
            layout,
            reply: Reply::default(),
            texts: Texts::new([sent.question, sent.prompt]),
            rest: Rest::new(&layout.rules, sent),
            session: None,
            fault: None,
            ending: Ending::default(),
            is_over: false,
            pieces: Vec::new(),
            unmatched: None,
            latest: 0,
        }
    }

    pub fn fail(&mut self, fault: Fault) {
        self.fault.get_or_insert(fault);
    }

    /// A value in which `reply` matched nothing, if it matched nowhere else either.
    pub fn unmatched(&self) -> Option<&Value> {
        self.unmatched.as_ref().filter(|_| self.pieces.is_empty()).map(|(_, value)| value)
    }

    /// Takes an answer that is one JSON value.
    pub fn take_document(&mut self, value: Value) {
        let origin = self.take_outcome("", Failure::within(&value), &value);
        let text = self.layout.text_in(&value, "\n");
        // An answer with no reply in it is an error of some kind, and so may quote the request.
        let origin = if text.is_some() { origin } else { Origin::Error };
        self.take_value("", value, text, self.reply.is_blocked(), origin);
    }

    pub fn take_event(&mut self, Event { name, data, kind }: &Event) {
        let layout = self.layout;
        let is_ping = matches!(name.as_str(), "ping" | "heartbeat");
        if self.is_over || is_ping || *kind == Kind::Comment {
            return self.rest.add(name, json::parse_loosely(data), Origin::Answer);
        }
        if layout.is_end_word(data) {
            self.is_over = true;
            return self.ending.state();
        }
        let parsed = json::parse(data);
        let must_parse = *kind != Kind::Open
            || (layout.reply.is_some() && data.trim_start().starts_with(['{', '[']));
        let is_broken = must_parse && parsed.is_none();
        let value = match parsed {
            None if is_broken => json::parse_loosely(data),
            Some(value) if *kind != Kind::Open || layout.reply.is_some() => value,
            // A piece of plain text may happen to be JSON too, such as a number.
            Some(value @ Value::String(_)) => value,
            Some(Value::Object(fields)) if !fields.is_empty() => fields.into(),
            _ => data.as_str().into(),
        };
        let failure = Failure::in_event(name, data, &value);
        if is_broken && failure.is_none() {
            self.fail(Fault::transient("an event of the stream is not complete JSON"));
        }
        self.is_over = layout.is_end_name(name) || layout.is_end_value(&value);
        let is_closing_word = value.is_string() && (layout.is_end_name(name) || is_end_name(name));
        let is_aside = *kind == Kind::Aside || is_closing_word || layout.rules.is_unseen(name);
        let (before, noted) = (self.reply.text.len(), value.clone());
        match value {
            Value::String(piece) if *kind == Kind::Text => self.add(piece),
            _ if is_aside || (failure.is_some() && value.is_string()) => {
                let origin = self.take_outcome(name, failure, &value);
                self.rest.add(name, value, origin);
            }
            _ => {
                let was_blocked = self.reply.is_blocked();
                let origin = self.take_outcome(name, failure, &value);
                let (text, blocks) =
                    (layout.text_in(&value, ""), self.reply.is_blocked() && !was_blocked);
                self.take_value(name, value, text, blocks, origin);
            }
        }
        self.ending.note(name, &noted, self.reply.text.len() != before);
    }

    /// `text` is the reply in `value`. A value that `blocks` and has none is itself shown.
    fn take_value(
        &mut self,
        name: &str,
        value: Value,
        text: Option<String>,
        blocks: bool,
        origin: Origin,
    ) {
        match text {
            Some(piece) => self.add(piece),
            None if blocks => return self.reply.text += &self.rest.shown(value),
            None if self.pieces.is_empty() => {
                self.texts.note(&value);
                let size = value.to_string().len();
                if self.unmatched.as_ref().is_none_or(|(largest, _)| size > *largest) {
                    self.unmatched = Some((size, value.clone()));
                }
            }
            None => {}
        }
        self.rest.add(name, self.layout.without_reply(value), origin);
    }

    /// Notes the block, error, finish reason or conversation id that `value` holds.
    fn take_outcome(&mut self, name: &str, failure: Option<Failure>, value: &Value) -> Origin {
        let stated = || outcome::failure(name, &self.layout.without_reply(value.clone()));
        let failure = failure.or_else(|| stated().filter(|_| !self.reply.is_blocked()));
        self.session = self.layout.id_in(value).or(self.session.take());
        if self.layout.rules.is_blocked_body(value)
            || failure.as_ref().is_some_and(Failure::is_filter)
        {
            self.reply.block = Some(Block::Target);
        } else if let Some(failure) = failure {
            self.fail(failure.fault());
            return Origin::Error;
        } else if let Some(fault) = Finish::within(value).and_then(|it| it.apply(&mut self.reply)) {
            self.fail(fault);
        }
        Origin::Answer
    }

    fn add(&mut self, piece: String) {
        match self.layout.cumulative {
            // Words that were taken back had already reached the user.
            true => add_without_repeating(&mut self.reply.text, &mut self.latest, "\n", &piece),
            false => self.reply.text += &piece,
        }
        // Only the last of a cumulative stream's pieces is needed, and they can be many and long.
        self.pieces.truncate(if self.layout.cumulative { 0 } else { usize::MAX });
        self.pieces.push(piece);
    }

    /// The reply, with the rest in its metadata.
    pub fn into_reply(mut self) -> Reply {
        // Where a server trims each piece, words run together and hide a short value.
        if self.pieces.len() > 1 && self.pieces.iter().all(|piece| piece.trim() == piece) {
            self.rest.add("reply with spaces", self.pieces.join(" ").into(), Origin::Answer);
        }
        self.reply.metadata.rest = self.rest.into_text();
        self.reply
    }
}

/// Puts `piece` in place of the text from `latest` on if it starts with that, and else after a `joint`.
pub(super) fn add_without_repeating(
    text: &mut String,
    latest: &mut usize,
    joint: &str,
    piece: &str,
) {
    if piece.starts_with(&text[*latest..]) {
        text.truncate(*latest);
    } else if !piece.is_empty() {
        *text += joint;
        *latest = text.len();
    }
    *text += piece;
}
