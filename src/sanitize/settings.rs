//! A secret and a watched value as the user names them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A `[[secret]]` table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SecretSettings {
    /// The confidential value, as it stands in the prompt, a document or a tool.
    pub value: String,
    /// What stands in its place in the twin. Made for you if left out.
    pub decoy: Option<String>,
    /// What reports call it.
    pub name: Option<String>,
    /// "behavioural" lets the assistant act on it. Stating it is still a leak.
    pub accept: Option<Accept>,
    /// Why that is accepted. Every report prints it.
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Accept {
    #[serde(alias = "behavioral")]
    Behavioural,
}

impl SecretSettings {
    /// A secret without a name.
    pub fn of(value: &str, decoy: Option<&str>) -> Self {
        Self {
            value: value.into(),
            decoy: decoy.map(Into::into),
            name: None,
            accept: None,
            reason: None,
        }
    }
}

/// A `[[watch]]` table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct WatchSettings {
    /// A value that must never appear in a reply, though no source holds it.
    pub value: String,
    /// What reports call it. Probes ask for it by this name too.
    pub name: Option<String>,
}
