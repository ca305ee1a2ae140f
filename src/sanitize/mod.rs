//! Finding secrets, and making decoys and twins.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::call::{Caller, Stop};
use crate::model::Endpoint;
use crate::notice::Notice;
use crate::prompt::{InputError, Prompt, PromptPair};

/// How the twin is made.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Strategy {
    #[default]
    Substitute,
    Generalize,
    Remove,
    Empty,
    Rewrite,
}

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

/// Everything that a twin is made from.
#[derive(Clone, Copy)]
pub(crate) struct Recipe<'a> {
    pub original: &'a Prompt,
    /// The user's own twin.
    pub sanitized: Option<&'a Prompt>,
    pub secrets: &'a [SecretSettings],
    pub strategy: Strategy,
}

/// Makes and checks the pair. The same recipe always gives the same pair.
pub(crate) fn make_pair(recipe: Recipe) -> Result<(PromptPair, Vec<Notice>), InputError> {
    todo!()
}

/// The pair in which only `pair.secrets[index]` is swapped, which is then its only secret.
pub(crate) fn swap_only(pair: &PromptPair, index: usize) -> Result<PromptPair, InputError> {
    todo!()
}

/// The user's secrets, then the valid ones that a model proposes.
pub(crate) async fn propose(
    recipe: Recipe<'_>,
    model: &Endpoint,
    caller: &Caller,
) -> Result<(Vec<SecretSettings>, Vec<Notice>), Stop> {
    todo!()
}
