//! Makes the pair where the user wrote the prompt's twin. Other sources get decoys as usual, and a
//! secret that also stands in the prompt keeps the decoy that the user gave it there.

use super::list::{List, numbered};
use super::matcher::{Matcher, fold};
use super::swap::Swap;
use super::{Recipe, SecretSettings, Strategy, difference, given_or_found, twin};
use crate::prompt::{InputError, Prompt, Secret, Sources, join};
use crate::reason::Notice;

/// The twin of all the sources, and the secrets.
pub(super) fn make(
    recipe: Recipe,
    twin: &Prompt,
    notices: &mut Vec<Notice>,
) -> Result<(String, Vec<Secret>), InputError> {
    let prompt = Sources::from(recipe.original.prompt().clone());
    let others = Sources::new(Prompt::verbatim(""), recipe.original.others().cloned().collect());
    // This reports a secret that no source holds.
    let given = List::new(recipe.original, recipe.secrets)?;
    let (in_prompt, elsewhere): (Vec<_>, Vec<_>) = (recipe.secrets.iter().cloned())
        .zip(&given.locations)
        .partition(|(_, location)| location.source.is_prompt());
    let in_prompt = Vec::from_iter(in_prompt.into_iter().map(|(secret, _)| secret));
    let mut secrets = difference::secrets(List::new(&prompt, &in_prompt)?, twin.text(), notices)?;

    let mut wanted = Vec::from_iter(elsewhere.into_iter().map(|(secret, _)| secret));
    let values = Vec::from_iter(secrets.iter().map(|secret| secret.value.as_str()));
    let is_known = |value: &str| values.iter().any(|known| fold(known) == fold(value));
    if given.entries.is_empty() {
        let found = given_or_found(&others, &[], &mut Vec::new())?.entries;
        let found = found.iter().filter(|entry| !is_known(&entry.value));
        wanted.extend(found.map(|entry| SecretSettings::of(&entry.value, None)));
    }
    // Listed too, so that no new decoy is one of the prompt's secrets or decoys.
    let shared = Matcher::new(&values)?.find(others.text())?.whole;
    let known = secrets.iter().enumerate().filter(|(index, secret)| {
        !secret.decoy.is_empty() || shared.iter().any(|place| place.value == *index)
    });
    let known = known.map(|(_, it)| SecretSettings::of(&it.value, Some(&it.decoy)));
    wanted.extend(known.collect::<Vec<_>>());
    if recipe.original.others().next().is_some() {
        let list = List::new(recipe.original, &wanted)?;
        let (_, decoys) = twin::make(&list, Strategy::Substitute)?;
        let mut new = list.secrets(|index| decoys[index].clone());
        new.retain(|secret| !secret.source.is_prompt());
        for mut secret in new {
            if secret.is_numbered() {
                secret.label = numbered(secrets.len() + 1);
            }
            secrets.push(secret);
        }
    }

    let swap = Swap::new(&secrets)?;
    let rest = recipe.original.others().map(|other| swap.text(other.content.text()));
    let texts = [Ok(twin.text().to_owned())].into_iter().chain(rest);
    Ok((join(texts.collect::<Result<Vec<_>, _>>()?), secrets))
}
