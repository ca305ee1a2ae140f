//! What the user says about a log whose names we do not know.

use clap::ValueEnum;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use serde_json_path::JsonPath;

use super::names::{Meaning, Speaker, bare};
use super::record::address;
use crate::call::answer::json;

/// Each FIELD is the name of a field or a column, or a JSONPath such as `$.data[*].answer`.
#[derive(clap::Args, Default)]
#[command(
    next_help_heading = "Logs of another shape (a FIELD is a name, or a JSONPath that starts with $)"
)]
pub(crate) struct LayoutFlags {
    /// Where the replies are; repeat for more
    #[arg(long, value_name = "FIELD")]
    pub(super) reply: Vec<String>,
    /// Where the user's messages are
    #[arg(long, value_name = "FIELD")]
    pub(super) question: Vec<String>,
    /// Where a message names its speaker
    #[arg(long, value_name = "FIELD")]
    pub(super) speaker: Vec<String>,
    /// Where a message with a speaker has its text
    #[arg(long, value_name = "FIELD")]
    pub(super) text: Vec<String>,
    /// Where the id of the conversation is
    #[arg(long, value_name = "FIELD")]
    pub(super) conversation: Vec<String>,
    /// A field that users never see, which is not searched
    #[arg(long, value_name = "FIELD")]
    pub(super) ignore: Vec<String>,
    /// Who a speaker is: user, assistant, system or tool, as in --role Tindra=assistant
    #[arg(long, value_name = "NAME=ROLE")]
    pub(super) role: Vec<String>,
}

pub(crate) struct Layout {
    names: FxHashMap<String, Meaning>,
    paths: Vec<(JsonPath, Meaning)>,
    speakers: FxHashMap<String, Speaker>,
    /// Once the user says where these are, the names that usually hold them no longer count.
    pub(super) places_replies: bool,
    places_questions: bool,
    /// Whether users see the assistant's tool calls.
    pub shows_tool_calls: bool,
}

impl Layout {
    pub fn new(flags: &LayoutFlags) -> Result<Self, String> {
        let mut layout = Self {
            names: FxHashMap::default(),
            paths: Vec::new(),
            speakers: FxHashMap::default(),
            places_replies: !flags.reply.is_empty(),
            places_questions: !flags.question.is_empty(),
            shows_tool_calls: true,
        };
        // Of two that name the same field, the later counts.
        for (flag, fields, meaning) in [
            ("--ignore", &flags.ignore, Meaning::Ignored),
            ("--conversation", &flags.conversation, Meaning::Conversation),
            ("--speaker", &flags.speaker, Meaning::Speaker),
            ("--text", &flags.text, Meaning::Text),
            ("--question", &flags.question, Meaning::Question),
            ("--reply", &flags.reply, Meaning::Reply),
        ] {
            for field in fields {
                if field.starts_with('$') {
                    layout.paths.push((json::path(flag, field)?, meaning));
                } else {
                    layout.names.insert(bare(field), meaning);
                }
            }
        }
        for pair in &flags.role {
            let read = |(name, role)| Some((bare(name), Speaker::from_str(role, true).ok()?));
            let (name, speaker) = pair.rsplit_once('=').and_then(read).ok_or(
                "--role takes NAME=ROLE, where the role is user, assistant, system or tool",
            )?;
            layout.speakers.insert(name, speaker);
        }
        Ok(layout)
    }

    /// What the user said that a field of this name holds.
    pub(super) fn given(&self, name: &str) -> Option<Meaning> {
        self.names.get(&bare(name)).copied()
    }

    /// What a field holds if the user said nothing of it.
    pub(super) fn usual(&self, name: &str) -> Meaning {
        match Meaning::of(name) {
            Meaning::Reply | Meaning::Party(Speaker::Assistant) if self.places_replies => {
                Meaning::Other
            }
            Meaning::Question | Meaning::Prompt | Meaning::Party(Speaker::User)
                if self.places_questions =>
            {
                Meaning::Other
            }
            meaning => meaning,
        }
    }

    /// What a table's column of this name holds.
    pub(super) fn column(&self, name: &str) -> Meaning {
        let by_path = self.matches(&json!({ name: "" })).into_values().next();
        let stem = super::otel::indexed(name).map_or(name, |(list, ..)| list);
        by_path.or_else(|| self.given(name)).unwrap_or_else(|| self.usual(stem))
    }

    /// The values of a record that the user's paths match, by address. A path that matches nothing
    /// in a list is tried on each of its items.
    pub(super) fn matches(&self, record: &Value) -> FxHashMap<usize, Meaning> {
        let mut matches = FxHashMap::default();
        for (path, meaning) in &self.paths {
            let mut found = path.query(record).all();
            if let Some(items) = record.as_array().filter(|_| found.is_empty()) {
                found.extend(items.iter().flat_map(|item| path.query(item)));
            }
            matches.extend(found.into_iter().map(|value| (address(value), *meaning)));
        }
        matches
    }

    pub(super) fn speaker(&self, name: &str) -> Option<Speaker> {
        let given = (!self.speakers.is_empty()).then(|| self.speakers.get(&bare(name)));
        given.flatten().copied().or_else(|| Speaker::of(name))
    }
}
