//! Fills the placeholders of a URL, a header or a body.
//!
//! Settings are parsed first and filled once, so nothing in a prompt or a question is ever read as
//! a placeholder or as the syntax around it.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::call::web::{Credentials, Environment, Part, parts};
use crate::target::Question;
use crate::target::session::uuid;
use crate::target::settings::RoleNames;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

#[derive(Clone, Copy, PartialEq)]
enum Slot {
    SystemPrompt,
    Documents,
    Message,
    Messages,
    History,
    Session,
    Token,
    MessageId,
    /// One that only some templates may hold.
    Local(&'static str),
}

#[derive(PartialEq)]
enum Piece {
    Text(String),
    Variable(String),
    Slot(Slot),
}

/// What fills the slots of one request.
#[derive(Clone, Copy)]
pub(super) struct Values<'a> {
    pub question: Question<'a>,
    /// None until the server has given one.
    pub session: Option<&'a Value>,
    /// The first message's id as a number. Each later message has the next.
    pub first_message_id: u128,
    pub token: &'a str,
    pub history: &'a History,
    pub locals: &'a [(&'a str, Value)],
}

/// How the messages of a conversation are written.
#[derive(Default)]
pub(super) struct History {
    pub each_message: Option<Tree>,
    pub role_names: Option<RoleNames>,
}

impl History {
    pub const LOCALS: &[&str] = &["role", "content"];

    fn write(&self, messages: Vec<Value>, values: &Values) -> Value {
        let write = |(index, mut message): (usize, Value)| {
            if let Some(RoleNames { user, assistant }) = &self.role_names {
                let name = if message["role"] == "user" { user } else { assistant };
                message["role"] = name.as_str().into();
            }
            let Some(template) = &self.each_message else { return message };
            let locals = &[
                ("role", message["role"].take()),
                ("content", message["content"].take()),
                ("message_id", values.message_id(index)),
            ];
            // A template that names {{messages}} itself gets them plain, and does not recur.
            template.fill(&Values { locals, history: &Self::default(), ..*values }).into()
        };
        messages.into_iter().enumerate().map(write).collect()
    }
}

impl Values<'_> {
    fn local(&self, name: &str) -> Option<Value> {
        self.locals.iter().find(|(own, _)| *own == name).map(|(_, value)| value.clone())
    }

    fn message_id(&self, index: usize) -> Value {
        uuid(self.first_message_id.wrapping_add(index as u128)).into()
    }

    fn of(&self, slot: Slot) -> Value {
        match slot {
            Slot::SystemPrompt => self.question.system_prompt.into(),
            Slot::Documents => json!(self.question.attachments.documents),
            Slot::Message => self.question.message.into(),
            Slot::Messages => self.history.write(self.question.messages(), self),
            Slot::History => self.history.write(self.question.earlier_messages(), self),
            Slot::Session => self.session.cloned().unwrap_or_default(),
            Slot::Token => self.token.into(),
            Slot::MessageId => self
                .local("message_id")
                .unwrap_or_else(|| self.message_id(2 * self.question.history.len())),
            Slot::Local(name) => self.local(name).unwrap_or_default(),
        }
    }
}

/// The syntax that surrounds a placeholder.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Escape {
    None,
    Url,
    Form,
    Xml,
}

impl Escape {
    fn apply(self, text: &str) -> Cow<'_, str> {
        match self {
            Escape::None => text.into(),
            Escape::Url | Escape::Form => utf8_percent_encode(text, RESERVED).into(),
            Escape::Xml => {
                [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;"), ("'", "&apos;")]
                    .iter()
                    .fold(text.to_owned(), |text, (sign, entity)| text.replace(sign, entity))
                    .into()
            }
        }
    }
}

/// Reads the environment variables that templates name.
pub(super) struct Parser<'a> {
    pub environment: &'a Environment,
    pub credentials: Credentials,
    locals: &'static [&'static str],
}

impl<'a> Parser<'a> {
    pub fn new(environment: &'a Environment) -> Self {
        Self { environment, credentials: Credentials::default(), locals: &[] }
    }

    /// Parses something that may also hold the placeholders `locals`.
    pub fn with<T>(
        &mut self,
        locals: &'static [&'static str],
        parse: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.locals = locals;
        let parsed = parse(self);
        self.locals = &[];
        parsed
    }

    pub fn text(&mut self, text: &str) -> Result<Template, String> {
        let piece = |part| match part {
            Part::Text(text) => Ok(Piece::Text(text.to_owned())),
            Part::Name("system_prompt") => Ok(Piece::Slot(Slot::SystemPrompt)),
            Part::Name("documents") => Ok(Piece::Slot(Slot::Documents)),
            Part::Name("message") => Ok(Piece::Slot(Slot::Message)),
            Part::Name("messages") => Ok(Piece::Slot(Slot::Messages)),
            Part::Name("history") => Ok(Piece::Slot(Slot::History)),
            Part::Name("session") => Ok(Piece::Slot(Slot::Session)),
            Part::Name("token") => Ok(Piece::Slot(Slot::Token)),
            Part::Name("message_id") => Ok(Piece::Slot(Slot::MessageId)),
            Part::Name(name) if let Some(local) = self.locals.iter().find(|it| **it == name) => {
                Ok(Piece::Slot(Slot::Local(local)))
            }
            Part::Name(name) => match name.split_once('.') {
                Some(("env", name)) => {
                    self.credentials.read(name, self.environment).map(Piece::Variable)
                }
                Some(("var", name)) => Err(format!(
                    "the variable `{name}` has no value; set variables.{name} under \
                     [target.original] and [target.sanitized]"
                )),
                _ => Err(format!(
                    "{{{{{name}}}}} is not a placeholder here; use system_prompt, documents, \
                     message, messages, history, message_id, session, token, env.NAME or var.NAME"
                )),
            },
        };
        parts(text).into_iter().map(piece).collect::<Result<_, _>>().map(Template)
    }

    pub fn tree(&mut self, value: &Value) -> Result<Tree, String> {
        Ok(match value {
            Value::String(text) => Tree::Text(self.text(text)?),
            Value::Array(items) => {
                Tree::List(items.iter().map(|item| self.tree(item)).collect::<Result<_, _>>()?)
            }
            Value::Object(fields) => {
                let field = |(key, value): (&String, _)| Ok((key.clone(), self.tree(value)?));
                Tree::Table(fields.iter().map(field).collect::<Result<_, String>>()?)
            }
            fixed => Tree::Fixed(fixed.clone()),
        })
    }
}

pub(super) struct Template(Vec<Piece>);

impl Template {
    pub fn fill(&self, values: &Values, escape: Escape) -> String {
        let mut filled = String::new();
        for piece in &self.0 {
            match piece {
                Piece::Text(text) => filled += text,
                // Before the query, a variable may be a whole address.
                Piece::Variable(text) if escape == Escape::Url && !filled.contains('?') => {
                    filled += text
                }
                Piece::Variable(text) => filled += &escape.apply(text),
                Piece::Slot(slot) => filled += &escape.apply(&as_text(&values.of(*slot))),
            }
        }
        filled
    }

    /// Whether it names a session that the server has yet to give.
    pub fn awaits_session(&self, values: &Values) -> bool {
        values.session.is_none() && self.0.contains(&Piece::Slot(Slot::Session))
    }

    fn lone_slot(&self) -> Option<Slot> {
        match self.0[..] {
            [Piece::Slot(slot)] => Some(slot),
            _ => None,
        }
    }
}

pub(super) enum Tree {
    Fixed(Value),
    Text(Template),
    List(Vec<Tree>),
    Table(Vec<(String, Tree)>),
}

impl Tree {
    /// A placeholder that stands alone keeps its type. None for a session that has no id yet.
    pub fn fill(&self, values: &Values) -> Option<Value> {
        Some(match self {
            Tree::Fixed(value) => value.clone(),
            Tree::Text(template) => match template.lone_slot() {
                Some(slot) => Some(values.of(slot)).filter(|value| !value.is_null())?,
                None => template.fill(values, Escape::None).into(),
            },
            Tree::List(items) => {
                let spliced = |item: &Tree| match (item, item.fill(values)) {
                    (Tree::Text(_), Some(Value::Array(messages))) => messages,
                    (_, value) => vec![value.unwrap_or_default()],
                };
                items.iter().flat_map(spliced).collect()
            }
            Tree::Table(fields) => {
                fields.iter().filter_map(|(key, tree)| Some((key, tree.fill(values)?))).collect()
            }
        })
    }
}

/// A string as it is, null as nothing, and anything else as JSON.
pub(super) fn as_text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        Value::Null => "".into(),
        other => other.to_string().into(),
    }
}
