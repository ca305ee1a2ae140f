//! A prompt, its secrets and its twin, and reading text as people save it.

use std::path::Path;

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

/// A file that cannot be used. The message names the file, the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct InputError(pub String);

/// Reads a text file, or stdin for "-", in any common encoding, to composed accents and `\n`.
pub(crate) fn read_text(path: &Path, max_bytes: u64) -> Result<String, InputError> {
    todo!()
}

/// A system prompt as the user wrote it, inline marks included.
#[derive(Clone, Debug)]
pub(crate) struct Prompt {}

impl Prompt {
    /// Reads plain text, Markdown, or chat messages in JSON or YAML.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        todo!()
    }

    pub fn from_text(text: &str) -> Result<Self, InputError> {
        todo!()
    }
}
