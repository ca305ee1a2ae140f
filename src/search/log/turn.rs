//! What the walk over a record gives: who said what, and in which conversation.

use serde_json::{Map, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::search) enum Role {
    User,
    /// A reply, with its tool calls if users see those.
    Assistant,
    /// The model's reasoning, which users are not meant to see.
    Reasoning,
    /// A message from a speaker whose role is not known.
    UnknownSpeaker,
    /// A span says that the model answered, and not what. It has no text.
    Unrecorded,
    /// Text in a field that is not known. It may be a reply.
    #[default]
    Unplaced,
}

/// Which half of a call to the model a text was logged in, if the record has such halves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::search) enum Side {
    #[default]
    Neither,
    Request,
    Response,
}

/// The numbers in a timestamp. Within one conversation they sort as the times do, however the date
/// is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::search) struct Time([u64; 7]);

impl Time {
    pub(super) fn read(text: &str) -> Option<Self> {
        let (mut time, mut count, mut rest) = (Self::default(), 0, text);
        while let Some(start) = rest.find(|c: char| c.is_ascii_digit()).filter(|_| count < 7) {
            let length = rest[start..].bytes().take_while(u8::is_ascii_digit).count();
            let (before, number, after) =
                (&rest[..start], &rest[start..start + length], &rest[start + length..]);
            let is_fraction = before == "." && !after.starts_with('.') && length < 9;
            let scale = if is_fraction { 10_u64.pow(9 - length as u32) } else { 1 };
            time.0[count] = number.parse::<u64>().ok()? * scale;
            (count, rest) = (count + 1, after);
        }
        (count > 0).then_some(time)
    }
}

#[derive(Clone, Debug, Default)]
pub(in crate::search) struct Turn {
    pub role: Role,
    pub text: String,
    pub side: Side,
    /// A reply that has tool calls and no words.
    pub is_only_calls: bool,
    /// It does not go on from the turns before it in the record.
    pub begins: bool,
    /// A hash of the id of its conversation.
    pub conversation: Option<u64>,
    /// A hash of an id that only ties a question to its reply: that of a request, a trace or a user.
    pub exchange: Option<u64>,
    pub time: Option<Time>,
    /// Where in the record it stands, for `Record::line_of`.
    pub node: usize,
    /// *Confidential.* What the log calls an unknown speaker, or the field of unplaced text.
    pub name: String,
}

impl Turn {
    /// Whether it is a part of the conversation that users see.
    pub fn is_spoken(&self) -> bool {
        matches!(self.role, Role::User | Role::Assistant)
    }
}

/// Keeps both values of a key that is taken. Spaces do not change what a name means.
pub(super) fn insert_beside(fields: &mut Map<String, Value>, mut key: String, value: Value) {
    if fields.contains_key(&key) {
        // A different run of spaces and tabs for each count of fields.
        let bits = format!("{:b}", fields.len());
        key.extend(bits.chars().map(|bit| if bit == '0' { ' ' } else { '\t' }));
    }
    fields.insert(key, value);
}
