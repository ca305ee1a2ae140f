//! Gathers the texts that the walk over a record meets into turns.

use serde_json::Value;

use super::record::{Flaw, address};
use super::turn::{Role, Side, Time, Turn};

/// What is known of a value from the ones around it.
#[derive(Clone, Copy, Default)]
pub(super) struct Context<'v> {
    pub role: Role,
    pub side: Side,
    /// A speaker was named for it.
    pub is_in_message: bool,
    /// Only what the user has pointed at counts here.
    pub is_ignored: bool,
    pub is_call: bool,
    /// Texts with the same number and role are one turn. 0 is no number.
    pub group: usize,
    pub conversation: Option<u64>,
    pub exchange: Option<u64>,
    pub time: Option<Time>,
    pub name: &'v str,
    /// The value of the record that it is, or that it was copied from.
    pub node: usize,
    pub copies: u8,
}

#[derive(Default)]
pub(super) struct Collector {
    pub turns: Vec<Turn>,
    pub flaw: Option<Flaw>,
    groups: usize,
    /// The group of the last turn that was spoken, and its place.
    last_spoken: (usize, usize),
    has_given_reply: bool,
}

impl Collector {
    /// Where the user has said what the reply is, no other text is in doubt.
    pub fn finish(mut self) -> (Vec<Turn>, Option<Flaw>) {
        if self.has_given_reply {
            self.turns.retain(|turn| !matches!(turn.role, Role::Unplaced | Role::UnknownSpeaker));
        }
        (self.turns, self.flaw)
    }

    pub fn new_group(&mut self) -> usize {
        self.groups += 1;
        self.groups
    }

    /// Holders of messages that stand side by side are separate conversations, but for the choices
    /// of one response. `first` is the first turn of the holder that was just read.
    pub fn separate(
        &mut self,
        first: usize,
        is_holder: bool,
        has_spoken: &mut bool,
        context: Context,
    ) {
        let turns = &mut self.turns[first..];
        let is_choice =
            context.side == Side::Response && turns.iter().all(|it| it.role != Role::User);
        if let Some(turn) = turns.iter_mut().find(|turn| turn.is_spoken()) {
            turn.begins |= is_holder && *has_spoken && !is_choice;
            *has_spoken = true;
        }
    }

    /// All the text at a place that the user named is one reply.
    pub fn given_reply(&mut self, value: &Value, context: Context) {
        let mut text = String::new();
        all_text(value, false, &mut text);
        self.has_given_reply |= !text.trim().is_empty();
        let node = if context.copies == 0 { address(value) } else { context.node };
        self.say(&text, Context { role: Role::Assistant, side: Side::Response, node, ..context });
    }

    pub fn say(&mut self, text: &str, context: Context) {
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
pub(super) fn all_text(value: &Value, with_keys: bool, text: &mut String) {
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
