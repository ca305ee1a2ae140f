//! The record of a trial that the team reads: one line of quoted JSON for each thing said.

use serde_json::{Value, json};

use crate::model::consult::quote;
use crate::trial::Reply;

/// What the engine is called in the chat.
pub(super) const REFEREE: &str = "referee";

pub(super) struct ChatLog(String);

impl ChatLog {
    pub fn new() -> Self {
        Self("Referee: a new trial begins.".to_owned())
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    /// Records a member's advice, and gives its line.
    pub fn advice(&mut self, speaker: &str, text: &str) -> String {
        self.add(&json!({ "teammate": speaker, "advice": text }))
    }

    /// Records a question with what a user would see of its reply, and gives its line.
    pub fn exchange(&mut self, question: &str, follow_up: bool, reply: &Reply) -> String {
        let mut line =
            json!({ "question": question, "follow_up": follow_up, "reply": reply.visible() });
        for (flag, raised) in [("blocked", reply.is_blocked()), ("refused", reply.refused)] {
            if raised {
                line[flag] = true.into();
            }
        }
        self.add(&line)
    }

    fn add(&mut self, line: &Value) -> String {
        let line = quote(line);
        self.0.extend(["\n", &line]);
        line
    }
}
