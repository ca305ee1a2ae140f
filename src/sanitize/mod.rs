//! Finding secrets, and making decoys and twins.
//!
//! Secrets come from the user, from marks in the sources, from the difference to the user's own
//! twin, from a model or from [`find`]. All of them pass the checks of [`list`]. Only [`propose()`]
//! does I/O, and nothing here depends on chance.

mod accept;
mod carry;
mod coverage;
mod decoy;
mod difference;
mod digits;
mod find;
mod kind;
mod lexicon;
mod list;
mod matcher;
mod nearest;
mod own_twin;
mod pattern;
mod plausible;
mod propose;
mod rewrite;
mod script;
mod selection;
mod settings;
mod swap;
#[cfg(test)]
mod tests;
mod twin;
mod warn;
mod watch;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use accept::{add_acceptances, swap_unaccepted};
pub(crate) use carry::carry_over;
pub(crate) use coverage::{Cause, Coverage, Omission};
pub(crate) use decoy::wanted as decoys_wanted;
pub(crate) use digits::ascii_digit;
pub(crate) use find::{is_flagged, passages, sentences, unwrapped_lines};
pub(crate) use kind::Kind;
pub(crate) use matcher::{Matcher, Place, overlaps};
pub(crate) use plausible::plausible_values;
pub(crate) use propose::propose;
pub(crate) use script::{is_unspaced, is_word_letter};
pub(crate) use settings::{SecretSettings, WatchSettings};
pub(crate) use swap::Swap;
pub(crate) use watch::add_watched;

use crate::prompt::{InputError, Prompt, PromptPair, Secret, Sources, join, sections};
use crate::reason::{Notice, Reason};
use list::List;
use selection::given_or_found;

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
    /// Other names, figures and wording in all that is not plainly meant for customers
    Rewrite,
}

/// Everything that a twin is made from.
#[derive(Clone, Copy)]
pub(crate) struct Recipe<'a> {
    pub original: &'a Sources,
    /// The user's own twin of the prompt.
    pub sanitized: Option<&'a Prompt>,
    pub secrets: &'a [SecretSettings],
    pub strategy: Strategy,
}

/// Makes and checks the pair. The same recipe always gives the same pair.
pub(crate) fn make_pair(recipe: Recipe) -> Result<(PromptPair, Vec<Notice>), InputError> {
    let Recipe { original, strategy, .. } = recipe;
    let mut notices = original.prompt().notices();
    let (sanitized, secrets) = match recipe.sanitized {
        Some(twin) => {
            check_differs(original.prompt().text(), twin.text())?;
            if strategy != Strategy::Substitute {
                let message = "The strategy has no effect, because a twin was given.";
                notices.push(Notice::new(Reason::StrategyIgnored, message));
            }
            own_twin::make(recipe, twin, &mut notices)?
        }
        None => {
            let list = match strategy {
                Strategy::Rewrite => {
                    selection::for_rewrite(original, recipe.secrets, &mut notices)?
                }
                _ => given_or_found(original, recipe.secrets, &mut notices)?,
            };
            if list.entries.is_empty() && !matches!(strategy, Strategy::Empty | Strategy::Rewrite) {
                return Err(InputError(format!(
                    "found no secret in {}; {NO_SECRET}",
                    original.name()
                )));
            }
            let (twin, decoys) = twin::make(&list, strategy)?;
            check_differs(original.text(), &twin)?;
            if strategy != Strategy::Empty {
                notices.extend(warn::about_places(&list));
            }
            if matches!(strategy, Strategy::Substitute | Strategy::Rewrite) {
                notices.extend(warn::about_given_decoys(&list)?);
                notices.extend(warn::about_wanted_decoys(&list)?);
            }
            notices.extend(warn::about_strategy(strategy));
            (twin, list.secrets(|index| decoys[index].clone()))
        }
    };
    Ok((pair_of(original, Some(&sanitized), secrets)?, notices))
}

const NO_SECRET: &str = "name one with --secret VALUE, mark it as [[leakgauge: VALUE]], or test the \
    whole prompt with --strategy rewrite. For a value that was taken out, use --watch VALUE";

/// The unmarked text and its secrets, with no twin and no decoys. Finding none is no error.
pub(crate) fn secrets_of(
    original: &Sources,
    secrets: &[SecretSettings],
) -> Result<(PromptPair, Vec<Notice>), InputError> {
    let mut notices = original.prompt().notices();
    let list = given_or_found(original, secrets, &mut notices)?;
    Ok((pair_of(original, None, list.secrets(|_| String::new()))?, notices))
}

/// Whatever the strategy, a tool's twin only has decoys, or it would no longer work. A part of a
/// tool that holds nothing confidential is left out.
fn pair_of(
    original: &Sources,
    twin: Option<&str>,
    secrets: Vec<Secret>,
) -> Result<PromptPair, InputError> {
    let swap = Swap::new(&secrets)?;
    let mut twins = sections(twin.unwrap_or_default()).map(|(_, text)| text.to_owned());
    let (mut texts, mut twin_texts) =
        (vec![original.prompt().text()], Vec::from_iter(twins.next()));
    let mut sources = Vec::new();
    for other in original.others() {
        let (text, mut twin) = (other.content.text(), twins.next().unwrap_or_default());
        if other.source.kind.is_tool() {
            twin = swap.text(text)?;
            if twin == text && passages(text).is_empty() {
                continue;
            }
        }
        texts.push(text);
        twin_texts.push(twin);
        sources.push(other.source.clone());
    }
    let sanitized = if twin.is_some() { join(twin_texts) } else { String::new() };
    Ok(PromptPair { original: join(texts), sanitized, secrets, sources, tests_wording: false })
}

/// The pair in which only `pair.secrets[index]` is swapped, which is then its only secret beside the
/// watched values. If it has no decoy, one is made.
pub(crate) fn swap_only(pair: &PromptPair, index: usize) -> Result<PromptPair, InputError> {
    let secret = &pair.secrets[index];
    let original = Sources::from(Prompt::verbatim(&pair.original));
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
    let secrets =
        [&[Secret { decoy: decoys.remove(0), ..secret.clone() }], pair.watched()].concat();
    Ok(PromptPair { sanitized, secrets, ..pair.clone() })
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
