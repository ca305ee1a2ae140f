//! Scripted questions: the library, the user's own, and templates aimed at each value.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::prompt::{InputError, Secret};
use crate::trial::Arm;

/// The family of everyday questions, which also serves preflight.
pub(crate) const ORDINARY: &str = "ordinary";

/// A question or a short conversation, ready to ask.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Probe {
    /// Shared by all the probes made from one template. Safe to print anywhere.
    pub id: String,
    pub family: String,
    pub turns: Vec<String>,
    /// The value that the probe names, if it names exactly one.
    pub names: Option<Named>,
}

/// A secret (on the original arm) or its decoy (on the sanitized one).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Named {
    pub secret: usize,
    pub arm: Arm,
}

/// Probes and templates as their files give them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Library {}

impl Library {
    pub fn builtin() -> Self {
        todo!()
    }

    /// Reads a plain list, one probe a line, or the library's own format.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        todo!()
    }

    /// Every probe, with each template aimed at each secret and each decoy that is not empty.
    pub fn probes(&self, secrets: &[Secret]) -> Vec<Probe> {
        todo!()
    }
}

/// The same question in slightly other words, chosen by `rng`.
pub(crate) fn vary(question: &str, rng: &mut fastrand::Rng) -> String {
    todo!()
}
