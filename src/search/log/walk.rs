//! Finds the turns in a record of any shape.
//!
//! A speaker, or a field such as `question` or `response`, says whose words lie beneath it. That
//! carries down through `content`, `parts` and the like, and ends at any field that is not known.

use serde_json::{Map, Value};

use super::collector::{Collector, Context, all_text};
use super::embedded::{self, Content};
use super::fields::{Field, Glossary, is_id};
use super::layout::Layout;
use super::names::{Meaning, Speaker, is_result};
use super::otel;
use super::record::{Flaw, address};
use super::turn::{Role, Side, Turn};

/// How often a value may be rewritten, or JSON stand in a string within JSON.
const MOST_COPIES: u8 = 8;

pub(super) struct Walker<'a> {
    layout: &'a Layout,
    glossary: Glossary<'a>,
    found: Collector,
}

impl<'a> Walker<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        Self { layout, glossary: Glossary::new(layout), found: Collector::default() }
    }

    pub fn turns(&mut self, record: &Value) -> (Vec<Turn>, Option<Flaw>) {
        self.glossary.matches = self.layout.matches(record);
        self.item(record, Context::default());
        std::mem::take(&mut self.found).finish()
    }

    /// Reads a value that has no key. True if it is a message, and not a holder of messages.
    fn item(&mut self, value: &Value, context: Context) -> bool {
        if self.glossary.matches.contains_key(&address(value)) {
            let field = self.glossary.field("", value);
            self.field(&field, context);
            return true;
        }
        self.value(value, context)
    }

    fn value(&mut self, value: &Value, mut context: Context) -> bool {
        if context.copies == 0 {
            context.node = address(value);
        }
        match value {
            Value::Object(object) => {
                let copy = self.glossary.rewritten(object).filter(|_| context.copies < MOST_COPIES);
                context.copies += u8::from(copy.is_some());
                return self.object(copy.as_ref().unwrap_or(object), context);
            }
            Value::Array(items) => {
                let mut has_spoken = false;
                for item in items {
                    let first = self.found.turns.len();
                    let is_message = self.item(item, context);
                    self.found.separate(first, !is_message, &mut has_spoken, context);
                }
            }
            Value::String(text) => self.string(text, context),
            // A number may be a status as well as a reply, so it is searched but counts as none.
            Value::Number(number) if context.role == Role::Assistant => {
                self.found.say(&number.to_string(), Context { role: Role::Unplaced, ..context });
            }
            Value::Number(number) if context.role == Role::User => {
                self.found.say(&number.to_string(), context)
            }
            Value::Null if context.role == Role::User => self.found.say("", context),
            _ => {}
        }
        false
    }

    fn object(&mut self, object: &Map<String, Value>, context: Context) -> bool {
        let fields = self.glossary.fields(object);
        let speaker = fields.speaker(self.layout);
        // The name of an unknown speaker lives only as long as this call.
        let mut context = context;
        let metadata = object.get("metadata").and_then(Value::as_object);
        let id = |meaning| fields.id(meaning);
        context.conversation = id(Meaning::Conversation)
            .or_else(|| self.glossary.fields(metadata?).id(Meaning::Conversation))
            .or(context.conversation);
        context.exchange = context.exchange.or_else(|| id(Meaning::Exchange));
        context.time = fields.time().or(context.time);
        let kind = fields.kind(context.is_in_message.then_some(context.role));
        match (kind, &speaker) {
            (_, Some(Ok(Speaker::System))) => {
                // An application may log a whole exchange as an event of the "system".
                let is_exchange = |it: &&Field| {
                    (it.meaning == Meaning::Reply && !it.is_given) || embedded::has_reply(it.value)
                };
                let around = Context { role: Role::Unplaced, ..context };
                fields.0.iter().filter(is_exchange).for_each(|field| self.field(field, around));
                return true;
            }
            (Some(Meaning::ToolCall), _) => {
                self.tool_call(object.iter(), context);
                return true;
            }
            (Some(Meaning::Ignored), _) | (_, Some(Ok(Speaker::Tool))) => context.is_ignored = true,
            (Some(_), _) | (_, Some(Ok(Speaker::Reasoning))) => context.role = Role::Reasoning,
            (_, Some(Ok(Speaker::User))) => context.role = Role::User,
            (_, Some(Ok(Speaker::Assistant))) => context.role = Role::Assistant,
            (_, Some(Err(name))) if context.role != Role::Assistant => {
                (context.role, context.name) = (Role::UnknownSpeaker, name);
            }
            _ => {}
        }
        if speaker.is_some() {
            (context.is_in_message, context.group) = (true, self.found.new_group());
        }
        // Ollama marks each piece of a stream so.
        if object.get("done").is_some_and(|done| done == false) && object.contains_key("model") {
            self.found.flaw = Some(Flaw::Streamed);
        }
        if otel::has_answered(object) && fields.with(Meaning::Reply).next().is_none() {
            self.found.turns.push(Turn {
                role: Role::Unrecorded,
                node: context.node,
                ..Turn::default()
            });
        }
        let mut has_spoken = false;
        for field in &fields.0 {
            let first = self.found.turns.len();
            match field.meaning {
                // A path to every message's text does not make replies of the user's messages.
                Meaning::Reply
                    if field.is_given
                        && matches!(speaker, Some(Ok(Speaker::User | Speaker::Tool))) =>
                {
                    self.value(field.value, context);
                }
                _ => self.field(field, context),
            }
            if matches!(field.meaning, Meaning::Other | Meaning::Messages | Meaning::Text) {
                self.found.separate(first, true, &mut has_spoken, context);
            }
        }
        speaker.is_some() || kind.is_some()
    }

    fn field(&mut self, field: &Field, context: Context) {
        let (value, outer) = (field.value, context);
        let role = if context.role == Role::Reasoning { Role::Reasoning } else { Role::Unplaced };
        let unplaced = Context { role, name: field.key, ..context };
        let mut context = Context { is_ignored: context.is_ignored && !field.is_given, ..context };
        if context.is_ignored
            && !(self.layout.places_replies && (value.is_object() || value.is_array()))
        {
            return;
        }
        let inner = match field.meaning {
            Meaning::Reply if field.is_given => return self.found.given_reply(value, context),
            Meaning::Party(_) if context.is_in_message => unplaced,
            Meaning::Question | Meaning::Prompt | Meaning::Party(Speaker::User) => {
                Context { role: Role::User, side: Side::Request, ..context }
            }
            Meaning::Reply | Meaning::Party(_) => {
                Context { role: Role::Assistant, side: Side::Response, ..context }
            }
            Meaning::Text if context.role == Role::Unplaced => unplaced,
            Meaning::Text
                if context.role == Role::Assistant && self.is_structured_output(field) =>
            {
                let mut text = String::new();
                all_text(value, true, &mut text);
                return self.found.say(&text, context);
            }
            Meaning::Text => {
                if context.group == 0 && matches!(field.key, "content" | "parts") {
                    context.group = self.found.new_group();
                }
                Context { is_ignored: outer.is_ignored, ..context }
            }
            Meaning::Delta if value.is_object() || value.is_string() => {
                self.found.flaw = Some(Flaw::Streamed);
                Context { role: Role::Assistant, ..context }
            }
            Meaning::ToolCall => return self.tool_calls(value, context),
            Meaning::Reasoning => Context { role: Role::Reasoning, ..context },
            Meaning::Ignored if field.is_given => return,
            Meaning::Ignored if embedded::has_reply(value) => unplaced,
            Meaning::Ignored if self.layout.places_replies => {
                Context { is_ignored: true, ..unplaced }
            }
            Meaning::Ignored => return,
            Meaning::Time if !value.is_object() && !value.is_array() => return,
            Meaning::Speaker
            | Meaning::Type
            | Meaning::Conversation
            | Meaning::Exchange
            | Meaning::Bookkeeping
                if is_id(value) =>
            {
                return;
            }
            _ => unplaced,
        };
        self.value(value, inner);
    }

    /// Whether a message's content is an object of the model's own making, and no part or message.
    fn is_structured_output(&mut self, field: &Field) -> bool {
        let Some(object) = field.value.as_object().filter(|_| field.key == "content") else {
            return false;
        };
        let is_part =
            |it: &Field| matches!(it.meaning, Meaning::Text | Meaning::Speaker | Meaning::ToolCall);
        !self.glossary.fields(object).0.iter().any(is_part)
    }

    fn string(&mut self, text: &str, context: Context) {
        match embedded::content(text, context.role, context.is_in_message) {
            _ if context.is_ignored => {}
            Content::Json(value) if context.copies < MOST_COPIES => {
                self.value(&value, Context { copies: context.copies + 1, ..context });
            }
            Content::Unreadable(flaw) => {
                self.found.flaw = Some(flaw);
                let role = if context.role == Role::User { Role::Unplaced } else { context.role };
                self.found.say(text, Context { role, ..context });
            }
            _ => self.found.say(text, context),
        }
    }

    fn tool_calls(&mut self, value: &Value, context: Context) {
        match value {
            Value::Array(calls) => calls.iter().for_each(|call| self.tool_calls(call, context)),
            Value::Object(call) => self.tool_call(call.iter(), context),
            // A setting, such as `"function_call": "auto"`.
            other if context.side == Side::Request && is_id(other) => {}
            other => self.tool_call([(&String::new(), other)].into_iter(), context),
        }
    }

    fn tool_call<'v>(
        &mut self,
        fields: impl Iterator<Item = (&'v String, &'v Value)>,
        context: Context,
    ) {
        let mut text = String::new();
        for (_, value) in fields.filter(|(key, _)| !is_result(key) && !key.ends_with("id")) {
            all_text(value, true, &mut text);
        }
        if self.layout.shows_tool_calls && text.contains(char::is_alphabetic) {
            self.found.say(&text, Context { role: Role::Assistant, is_call: true, ..context });
        }
    }
}
