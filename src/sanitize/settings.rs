//! A secret as the user names it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A `[[secret]]` table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SecretSettings {
    /// The confidential value, as it stands in the prompt.
    pub value: String,
    /// What stands in its place in the twin. Made for you if left out.
    pub decoy: Option<String>,
    /// What reports call it.
    pub name: Option<String>,
}

impl SecretSettings {
    /// A secret without a name.
    pub fn of(value: &str, decoy: Option<&str>) -> Self {
        Self { value: value.into(), decoy: decoy.map(Into::into), name: None }
    }
}
