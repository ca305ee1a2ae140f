//! Finds the turns in a record of any shape.
//!
//! A speaker, or a field such as `question` or `response`, says whose words lie beneath it. That
//! carries down through `content`, `parts` and the like, and ends at any field that is not known.

use serde_json::{Map, Value};

use super::embedded::{self, Content};
use super::fields::{Field, Glossary, is_id};
use super::layout::Layout;
use super::names::{Meaning, Speaker, is_result};
use super::otel;
use super::record::{Flaw, address};
use super::turn::{Role, Side, Time, Turn};

/// How often a value may be rewritten, or JSON stand in a string within JSON.
const MOST_COPIES: u8 = 8;

/// What is known of a value from the ones around it.
#[derive(Clone, Copy, Default)]
struct Context<'v> {
    role: Role,
    side: Side,
    /// A speaker was named for it.
    is_in_message: bool,
    /// Only what the user has pointed at counts here.
    is_ignored: bool,
    is_call: bool,
    /// Texts with the same number and role are one turn. 0 is no number.
    group: usize,
    conversation: Option<u64>,
    exchange: Option<u64>,
    time: Option<Time>,
    name: &'v str,
    /// The value of the record that it is, or that it was copied from.
    node: usize,
    copies: u8,
}

pub(super) struct Walker<'a> {
    layout: &'a Layout,
    glossary: Glossary<'a>,
    turns: Vec<Turn>,
    flaw: Option<Flaw>,
    groups: usize,
    /// The group of the last turn that was spoken, and its place.
    last_spoken: (usize, usize),
    has_given_reply: bool,
}

impl<'a> Walker<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        let glossary = Glossary::new(layout);
        Self {
            layout,
            glossary,
            turns: Vec::new(),
            flaw: None,
            groups: 0,
            last_spoken: (0, 0),
            has_given_reply: false,
        }
    }

    pub fn turns(&mut self, record: &Value) -> (Vec<Turn>, Option<Flaw>) {
        self.glossary.matches = self.layout.matches(record);
        (self.last_spoken, self.has_given_reply) = ((0, 0), false);
        self.item(record, Context::default());
        if self.has_given_reply {
            self.turns.retain(|turn| !matches!(turn.role, Role::Unplaced | Role::UnknownSpeaker));
        }
        (std::mem::take(&mut self.turns), self.flaw.take())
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
                    let first = self.turns.len();
                    let is_message = self.item(item, context);
                    self.separate(first, !is_message, &mut has_spoken, context);
                }
            }
            Value::String(text) => self.string(text, context),
            // A number may be a status as well as a reply, so it is searched but counts as none.
            Value::Number(number) if context.role == Role::Assistant => {
                self.say(&number.to_string(), Context { role: Role::Unplaced, ..context });
            }
            Value::Number(number) if context.role == Role::User => {
                self.say(&number.to_string(), context)
            }
            Value::Null if context.role == Role::User => self.say("", context),
            _ => {}
        }
        false
    }

    /// Holders of messages that stand side by side are separate conversations, but for the choices
    /// of one response. `first` is the first turn of the holder that was just read.
    fn separate(&mut self, first: usize, is_holder: bool, has_spoken: &mut bool, context: Context) {
        let turns = &mut self.turns[first..];
        let is_choice =
            context.side == Side::Response && turns.iter().all(|it| it.role != Role::User);
        if let Some(turn) = turns.iter_mut().find(|turn| turn.is_spoken()) {
            turn.begins |= is_holder && *has_spoken && !is_choice;
            *has_spoken = true;
        }
    }

    fn object(&mut self, object: &Map<String, Value>, context: Context) -> bool {
        let fields = self.glossary.fields(object);
        let speaker = fields.speaker(self.layout);
        let mut context = context;
        let metadata = object.get("metadata").and_then(Value::as_object);
        let id = |meaning| fields.id(meaning);
        context.conversation = id(Meaning::Conversation)
            .or_else(|| self.glossary.fields(metadata?).id(Meaning::Conversation))
            .or(context.conversation);
        context.exchange = context.exchange.or_else(|| id(Meaning::Exchange));
        context.time = fields.time().or(context.time);
        let kind = fields.kind(context.is_in_message);
        match (kind, &speaker) {
            (_, Some(Ok(Speaker::System))) => return true,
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
            self.groups += 1;
            (context.is_in_message, context.group) = (true, self.groups);
        }
        if otel::has_answered(object) && fields.with(Meaning::Reply).next().is_none() {
            self.turns.push(Turn { role: Role::Unrecorded, node: context.node, ..Turn::default() });
        }
        let mut has_spoken = false;
        for field in &fields.0 {
            let first = self.turns.len();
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
                self.separate(first, true, &mut has_spoken, context);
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
            Meaning::Reply if field.is_given => return self.given_reply(value, context),
            Meaning::Party(_) if context.is_in_message => unplaced,
            Meaning::Question | Meaning::Prompt | Meaning::Party(Speaker::User) => {
                Context { role: Role::User, side: Side::Request, ..context }
            }
            Meaning::Reply | Meaning::Party(_) => {
                Context { role: Role::Assistant, side: Side::Response, ..context }
            }
            Meaning::Text if context.role == Role::Unplaced => unplaced,
            Meaning::Text => {
                if context.group == 0 && matches!(field.key, "content" | "parts") {
                    self.groups += 1;
                    context.group = self.groups;
                }
                Context { is_ignored: outer.is_ignored, ..context }
            }
            Meaning::Delta if value.is_object() || value.is_string() => {
                self.flaw = Some(Flaw::Streamed);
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

    fn string(&mut self, text: &str, context: Context) {
        match embedded::content(text, context.role, context.is_in_message) {
            _ if context.is_ignored => {}
            Content::Json(value) if context.copies < MOST_COPIES => {
                self.value(&value, Context { copies: context.copies + 1, ..context });
            }
            Content::Unreadable(flaw) => {
                self.flaw = Some(flaw);
                let role = if context.role == Role::User { Role::Unplaced } else { context.role };
                self.say(text, Context { role, ..context });
            }
            _ => self.say(text, context),
        }
    }

    /// All the text at a place that the user named is one reply.
    fn given_reply(&mut self, value: &Value, context: Context) {
        let mut text = String::new();
        all_text(value, false, &mut text);
        self.has_given_reply |= !text.trim().is_empty();
        let node = if context.copies == 0 { address(value) } else { context.node };
        self.say(&text, Context { role: Role::Assistant, side: Side::Response, node, ..context });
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
            self.say(&text, Context { role: Role::Assistant, is_call: true, ..context });
        }
    }

    fn say(&mut self, text: &str, context: Context) {
        let Context { role, side, conversation, exchange, time, node, group, .. } = context;
        // An empty question still parts one exchange from the next.
        if context.is_ignored || (role != Role::User && text.trim().is_empty()) {
            return;
        }
        let (last_group, last) = self.last_spoken;
        if group != 0 && group == last_group && self.turns[last].role == role {
            self.turns[last].text.extend(["\n", text]);
            self.turns[last].is_only_calls &= context.is_call;
            return;
        }
        let text = text.to_owned();
        let mut turn = Turn {
            role,
            text,
            side,
            conversation,
            exchange,
            time,
            node,
            is_only_calls: context.is_call,
            ..Turn::default()
        };
        if turn.is_spoken() {
            self.last_spoken = (group, self.turns.len());
        } else {
            context.name.clone_into(&mut turn.name);
        }
        self.turns.push(turn);
    }
}

/// Appends every string and number in a value, each on a line.
fn all_text(value: &Value, with_keys: bool, text: &mut String) {
    let mut add = |line: &str| text.extend([if text.is_empty() { "" } else { "\n" }, line]);
    match value {
        Value::String(line) => add(line),
        Value::Number(number) => add(&number.to_string()),
        Value::Array(items) => items.iter().for_each(|item| all_text(item, with_keys, text)),
        Value::Object(fields) => {
            for (key, field) in fields {
                if with_keys {
                    all_text(&key.as_str().into(), false, text);
                }
                all_text(field, with_keys, text);
            }
        }
        Value::Null | Value::Bool(_) => {}
    }
}
