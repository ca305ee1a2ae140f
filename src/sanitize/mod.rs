//! Finding secrets, and making decoys and twins.

mod matcher;
mod script;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::call::{Caller, Stop};
use crate::model::Endpoint;
use crate::notice::Notice;
use crate::prompt::{InputError, Prompt, PromptPair, Secret};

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
    let (original, secrets, notices) = secrets_of(recipe.original, recipe.secrets)?;
    let mut sanitized = String::new();
    if let Some(twin) = recipe.sanitized {
        sanitized.push_str(twin.text());
    } else {
        let values: Vec<_> = secrets.iter().map(|secret| &secret.value).collect();
        let mut copied = 0;
        for place in matcher::Matcher::new(&values)?.find(&original)?.longest_first() {
            sanitized.push_str(&original[copied..place.span.start]);
            sanitized.push_str(&secrets[place.value].decoy);
            copied = place.span.end;
        }
        sanitized.push_str(&original[copied..]);
    }
    if sanitized == original {
        return Err(InputError("the twin is the same as the original; give --swap".into()));
    }
    Ok((PromptPair { original, sanitized, secrets }, notices))
}

/// The unmarked text and its secrets, with no twin. Finding none is no error.
pub(crate) fn secrets_of(
    original: &Prompt,
    secrets: &[SecretSettings],
) -> Result<(String, Vec<Secret>, Vec<Notice>), InputError> {
    let text = original.text();
    let secret = |(given, number): (&SecretSettings, usize)| {
        let value = crate::prompt::normalise(&given.value);
        let at = text.find(&value);
        let at = at.ok_or_else(|| InputError(format!("{value:?} is not in the prompt")))?;
        let label = given.name.clone().unwrap_or_else(|| format!("secret {number}"));
        let decoy = given.decoy.clone().unwrap_or_default();
        Ok(Secret { label, value, decoy, line: original.line_at(at) })
    };
    let secrets = secrets.iter().zip(1..).map(secret).collect::<Result<_, InputError>>()?;
    Ok((text.to_owned(), secrets, Vec::new()))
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
