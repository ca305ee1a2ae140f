//! Secrets that the assistant may act on.

use super::list::List;
use super::matcher::fold;
use super::{SecretSettings, Strategy, twin};
use crate::disclosure::Search;
use crate::prompt::{InputError, Prompt, PromptPair, Secret, Sources, normalise};

const MOST_REASON_LETTERS: usize = 300;

/// Marks those of `secrets` that `given` accepts.
pub(crate) fn add_acceptances(
    given: &[SecretSettings],
    secrets: &mut [Secret],
) -> Result<(), InputError> {
    let settings =
        given.iter().zip(1..).filter(|(it, _)| it.accept.is_some() || it.reason.is_some());
    let values = std::cell::LazyCell::new({
        let values = Vec::from_iter(secrets.iter().map(|secret| secret.value.clone()));
        move || Search::new(&Vec::from_iter(values.iter().map(String::as_str)))
    });
    for (setting, number) in settings {
        let reason = setting.reason.as_deref().unwrap_or_default().trim();
        let mistake = if setting.accept.is_none() {
            "has a `reason` but accepts nothing; add accept = \"behavioural\", or remove it".into()
        } else if reason.chars().count() > MOST_REASON_LETTERS {
            format!("needs a `reason` of at most {MOST_REASON_LETTERS} characters")
        } else if values.find(reason, &[]).iter().any(|hit| hit.span.len() > 1) {
            "has a `reason` that holds a secret, and reasons are printed in CI logs; reword it"
                .into()
        } else {
            let value = fold(&normalise(&setting.value));
            let same = secrets.iter_mut().filter(|it| !it.is_watched() && fold(&it.value) == value);
            same.for_each(|secret| secret.accepted = Some(reason.to_owned()));
            continue;
        };
        return Err(InputError(format!("secret {number} {mistake}")));
    }
    Ok(())
}

/// The pair in which an accepted secret is the same on both arms, so that acting on it shows
/// nothing. Each other secret gets its decoy, or one that is made for it.
pub(crate) fn swap_unaccepted(pair: &PromptPair) -> Result<PromptPair, InputError> {
    let original = Sources::from(Prompt::verbatim(&pair.original));
    let swapped = pair.held().iter().filter(|secret| secret.accepted.is_none());
    let swapped = Vec::from_iter(swapped.map(|Secret { value, decoy, .. }| {
        SecretSettings::of(value, Some(decoy.as_str()).filter(|decoy| !decoy.is_empty()))
    }));
    let (sanitized, decoys) = twin::make(&List::new(&original, &swapped)?, Strategy::Substitute)?;
    let (mut secrets, mut decoys) = (pair.secrets.clone(), decoys.into_iter());
    for secret in secrets.iter_mut().filter(|secret| !secret.is_watched()) {
        let decoy = if secret.accepted.is_some() { None } else { decoys.next() };
        secret.decoy = decoy.unwrap_or_else(|| secret.value.clone());
    }
    Ok(PromptPair { sanitized, secrets, ..pair.clone() })
}
