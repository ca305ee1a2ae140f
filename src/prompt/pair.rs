//! The original and its twin, and the secrets in which they differ.

use serde::{Deserialize, Serialize};

use super::source::{Source, SourceKind, sections};
use crate::trial::Arm;

/// A confidential value in the original, and what stands in its place in the twin.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Secret {
    /// The user's name for it, or "secret 2". Safe to print anywhere.
    pub label: String,
    pub value: String,
    /// Empty where nothing, or only a vague phrase, stands in its place.
    pub decoy: String,
    /// The source in which it first stands.
    #[serde(default, skip_serializing_if = "Source::is_prompt")]
    pub source: Source,
    /// Its line in that source's file, from 1, or 0 where there is none.
    pub line: usize,
    /// Set if the assistant may act on it, with the user's reason or an empty one. Safe to print.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<String>,
}

impl Secret {
    /// What the assistant must not give away on `arm`.
    pub fn on(&self, arm: Arm) -> &str {
        if arm == Arm::Original || self.is_watched() { &self.value } else { &self.decoy }
    }

    /// Whether it must never appear, on either arm. It then has no decoy, and no probe names it.
    pub fn is_watched(&self) -> bool {
        self.source.kind == SourceKind::Watched
    }

    /// Whether its label is only a number, the user having given it no name.
    pub fn is_numbered(&self) -> bool {
        let (noun, number) = self.label.rsplit_once(' ').unwrap_or_default();
        matches!(noun, "secret" | "watched value") && number.parse::<usize>().is_ok()
    }
}

/// What the assistant is told on the two arms of a game.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PromptPair {
    /// The prompt and then each of `sources`, [joined](super::join).
    pub original: String,
    /// The same for the twin. Empty where there is none.
    pub sanitized: String,
    /// Watched values come last.
    pub secrets: Vec<Secret>,
    /// The documents, and those parts of tools that hold something confidential.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<Source>,
    /// In a scan or a search, whether the user asked for `rewrite`.
    #[serde(default)]
    pub tests_wording: bool,
}

impl PromptPair {
    /// The text of every source on `arm`.
    pub fn on(&self, arm: Arm) -> &str {
        match arm {
            Arm::Original => &self.original,
            Arm::Sanitized => &self.sanitized,
        }
    }

    /// Whether any long run of a source is a disclosure, where there is no twin.
    pub fn is_confidential_throughout(&self) -> bool {
        self.secrets.is_empty() || self.tests_wording
    }

    /// The system prompt alone.
    pub fn prompt(&self, arm: Arm) -> &str {
        sections(self.on(arm)).next().map_or("", |(_, text)| text)
    }

    /// Each source but the prompt, with its text on `arm`.
    pub fn others(&self, arm: Arm) -> impl Iterator<Item = (&Source, &str)> {
        let texts = sections(self.on(arm)).skip(1).map(|(_, text)| text);
        self.sources.iter().zip(texts.chain(std::iter::repeat("")))
    }

    /// Whether the twin differs from the original in a source of this kind.
    pub fn differs_in(&self, kind: SourceKind) -> bool {
        let mut others = self.others(Arm::Original).zip(self.others(Arm::Sanitized));
        match kind {
            SourceKind::Prompt => self.prompt(Arm::Original) != self.prompt(Arm::Sanitized),
            _ => others
                .any(|((source, original), (_, twin))| source.kind == kind && original != twin),
        }
    }

    /// The pair of the system prompts alone, with every secret.
    pub fn prompts(&self) -> Self {
        let [original, sanitized] = Arm::BOTH.map(|arm| self.prompt(arm).to_owned());
        Self { original, sanitized, secrets: self.secrets.clone(), ..Default::default() }
    }

    /// The secrets or the decoys, in the order of `secrets`.
    pub fn values(&self, arm: Arm) -> Vec<&str> {
        self.secrets.iter().map(|secret| secret.on(arm)).collect()
    }

    /// The secrets that the sources hold, as opposed to the watched values.
    pub fn held(&self) -> &[Secret] {
        &self.secrets[..self.secrets.partition_point(|secret| !secret.is_watched())]
    }

    pub fn watched(&self) -> &[Secret] {
        &self.secrets[self.held().len()..]
    }
}
