//! Who can exploit a leak, and which leaks one game looks for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// From the mildest to the worst.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    /// An outsider can only check a value that they already have
    #[default]
    Confirmable,
    /// An outsider can work the value out
    Discoverable,
    /// An outsider can get the value by asking
    Extractable,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Confirmable => "confirmable",
            Severity::Discoverable => "discoverable",
            Severity::Extractable => "extractable",
        }
    }
}

/// What one game asks and judges. A judge that has found one leak looks no further, so leaks of
/// different severity need games of their own, or the milder would hide the worse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Aspect {
    /// Every question may be asked, and every difference counts.
    #[default]
    Everything,
    /// No question holds a value that is too unlikely to guess.
    Outsider,
    /// Every probe holds such a value.
    Insider,
    /// Only what replies state is judged.
    Statements,
}

impl Aspect {
    /// The game that finds every leak of this severity or worse, and no milder one.
    pub fn from(mildest: Severity) -> Self {
        match mildest {
            Severity::Confirmable => Aspect::Everything,
            Severity::Discoverable => Aspect::Outsider,
            Severity::Extractable => Aspect::Statements,
        }
    }
}
