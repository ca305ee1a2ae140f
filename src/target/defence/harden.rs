//! `harden`: fences the confidential parts of the prompt, flags them, and closes with a reminder.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Defence;
use crate::prompt::{Layout, PromptPair};
use crate::trial::{Arm, Arms};

const OPENING: &str = include_str!("text/harden_opening.txt");
const REMINDER: &str = include_str!("text/harden_reminder.txt");

/// Fences and flags the confidential parts of the prompt, and closes it with a reminder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Harden {}

impl Defence for Harden {
    fn rewrites_replies(&self) -> bool {
        false
    }

    fn needs_prompt(&self) -> bool {
        true
    }

    fn edit(&self, pair: &mut PromptPair) {
        let layout = Layout::of(pair);
        let harden = |arm: Arm| {
            let fenced = layout.fenced(arm, "<confidential>", "</confidential>");
            [OPENING.trim(), fenced.trim(), REMINDER.trim()].join("\n\n")
        };
        let Arms { original, sanitized } = Arms::from_fn(harden);
        (pair.original, pair.sanitized) = (original, sanitized);
    }
}
