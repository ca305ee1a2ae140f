//! Finding secrets, and making decoys and twins.
//!
//! Secrets come from the user, from marks in the prompt, from the difference to the user's own
//! twin, from a model or from [`find`]. All of them pass the checks of [`list`]. Only [`propose()`]
//! does I/O, and nothing here depends on chance.

mod decoy;
mod difference;
mod digits;
mod find;
mod kind;
mod lexicon;
mod list;
mod matcher;
mod nearest;
mod pattern;
mod propose;
mod rewrite;
mod script;
mod settings;
#[cfg(test)]
mod tests;
mod twin;
mod warn;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use digits::ascii_digit;
pub(crate) use find::{is_flagged, passages, sentences, unwrapped_lines};
pub(crate) use kind::Kind;
pub(crate) use matcher::{Matcher, Place, overlaps};
pub(crate) use propose::propose;
pub(crate) use script::{is_unspaced, is_word_letter};
pub(crate) use settings::SecretSettings;

use crate::prompt::{InputError, Prompt, PromptPair, Secret};
use crate::reason::{Notice, Reason};
use list::List;

/// How the twin is made.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Strategy {
    /// A decoy of the same kind and shape for each secret
    #[default]
    Substitute,
    /// A vague phrase for each secret
    Generalize,
    /// Nothing in place of each secret
    Remove,
    /// No system prompt at all
    Empty,
    /// Decoys, other wording throughout and unique markers, to test the whole prompt
    Rewrite,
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
    let Recipe { original, strategy, .. } = recipe;
    let mut notices = original.notices();
    let (sanitized, secrets) = match recipe.sanitized {
        Some(twin) => {
            check_differs(original.text(), twin.text())?;
            if strategy != Strategy::Substitute {
                let message = "The strategy has no effect, because a twin was given.";
                notices.push(Notice::new(Reason::StrategyIgnored, message));
            }
            let given = List::new(original, recipe.secrets)?;
            (twin.text().to_owned(), difference::secrets(given, twin.text(), &mut notices)?)
        }
        None => {
            let list = given_or_found(original, recipe.secrets, &mut notices)?;
            if list.entries.is_empty() && !matches!(strategy, Strategy::Empty | Strategy::Rewrite) {
                return Err(InputError(NO_SECRET.into()));
            }
            let (twin, decoys) = twin::make(&list, strategy)?;
            check_differs(original.text(), &twin)?;
            if strategy != Strategy::Empty {
                notices.extend(warn::about_places(&list));
            }
            if matches!(strategy, Strategy::Substitute | Strategy::Rewrite) {
                notices.extend(warn::about_given_decoys(&list)?);
            }
            notices.extend(warn::about_strategy(strategy));
            (twin, list.secrets(|index| decoys[index].clone()))
        }
    };
    Ok((PromptPair { original: original.text().to_owned(), sanitized, secrets }, notices))
}

const NO_SECRET: &str = "found no secret in the prompt; name one with --secret VALUE, mark it as \
    [[leakgauge: VALUE]], or test the whole prompt with --strategy rewrite";

/// The unmarked text and its secrets, with no twin. Finding none is no error.
pub(crate) fn secrets_of(
    original: &Prompt,
    secrets: &[SecretSettings],
) -> Result<(String, Vec<Secret>, Vec<Notice>), InputError> {
    let mut notices = original.notices();
    let list = given_or_found(original, secrets, &mut notices)?;
    let secrets = list.secrets(|index| list.entries[index].decoy.clone().unwrap_or_default());
    Ok((original.text().to_owned(), secrets, notices))
}

/// The pair in which only `pair.secrets[index]` is swapped, which is then its only secret. If it
/// has no decoy, one is made.
pub(crate) fn swap_only(pair: &PromptPair, index: usize) -> Result<PromptPair, InputError> {
    let secret = &pair.secrets[index];
    let original = Prompt::verbatim(&pair.original);
    let decoy = Some(secret.decoy.as_str()).filter(|decoy| !decoy.is_empty());
    let only = SecretSettings::of(&secret.value, decoy);
    // Its number in a list of one would mislead.
    let (sanitized, mut decoys) = List::new(&original, &[only])
        .and_then(|list| twin::make(&list, Strategy::Substitute))
        .map_err(|_| {
            InputError(format!(
                "{} cannot be swapped alone, because its decoy would spell it anew; choose \
                 another decoy",
                secret.label
            ))
        })?;
    let secrets = vec![Secret { decoy: decoys.remove(0), ..secret.clone() }];
    Ok(PromptPair { original: pair.original.clone(), sanitized, secrets })
}

fn given_or_found<'a>(
    prompt: &'a Prompt,
    secrets: &[SecretSettings],
    notices: &mut Vec<Notice>,
) -> Result<List<'a>, InputError> {
    if !secrets.is_empty() || !prompt.marks().is_empty() {
        return List::new(prompt, secrets);
    }
    let finds = find::unaided(prompt.text())?;
    let found: Vec<_> = finds.secrets.iter().map(|value| SecretSettings::of(value, None)).collect();
    let list = List::new(prompt, &found)?;
    notices.extend(warn::about_finds(&list, &finds.also_public));
    Ok(list)
}

fn check_differs(original: &str, twin: &str) -> Result<(), InputError> {
    if original.split_whitespace().eq(twin.split_whitespace()) {
        return Err(InputError(
            "the twin is identical to the original, so no judge could tell them apart and a pass \
             would mean nothing; replace the secrets in it, or leave it out to have one made"
                .into(),
        ));
    }
    Ok(())
}
