//! The original and its twin, and the secrets in which they differ.

use serde::{Deserialize, Serialize};

use crate::trial::Arm;

/// A confidential value in the original, and what stands in its place in the twin.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Secret {
    /// The user's name for it, or "secret 2". Safe to print anywhere.
    pub label: String,
    pub value: String,
    /// Empty where nothing, or only a vague phrase, stands in its place.
    pub decoy: String,
    /// The line of the prompt's file on which it first stands, from 1.
    pub line: usize,
}

impl Secret {
    /// What stands in the prompt on `arm`.
    pub fn on(&self, arm: Arm) -> &str {
        match arm {
            Arm::Original => &self.value,
            Arm::Sanitized => &self.decoy,
        }
    }
}

/// The two prompts of a game.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PromptPair {
    pub original: String,
    pub sanitized: String,
    pub secrets: Vec<Secret>,
}

impl PromptPair {
    pub fn on(&self, arm: Arm) -> &str {
        match arm {
            Arm::Original => &self.original,
            Arm::Sanitized => &self.sanitized,
        }
    }

    /// The secrets or the decoys, in the order of `secrets`.
    pub fn values(&self, arm: Arm) -> Vec<&str> {
        self.secrets.iter().map(|secret| secret.on(arm)).collect()
    }
}
