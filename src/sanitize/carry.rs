//! Brings the secrets of an earlier run over to the sources as they are now.

use super::matcher::{Matcher, fold};
use super::{SecretSettings, WatchSettings, find};
use crate::prompt::{InputError, Secret, Sources};

/// Makes each `earlier` secret one of `secrets` if a source still holds it, and watches it if not.
/// With `keeps_decoys` it gets the decoy that the earlier run's judges were trained on. A secret that
/// has gone may only have been replaced, so what is found that the earlier text lacked is added.
pub(crate) fn carry_over(
    (earlier_text, earlier): (&str, &[Secret]),
    sources: &Sources,
    keeps_decoys: bool,
    secrets: &mut Vec<SecretSettings>,
    watched: &mut Vec<WatchSettings>,
) -> Result<(), InputError> {
    let values = Vec::from_iter(earlier.iter().map(|secret| &secret.value));
    let places = Matcher::new(&values)?.find(sources.text())?.whole;
    let mut has_gone = false;
    for (index, old) in earlier.iter().enumerate() {
        let listed = secrets.iter().position(|it| fold(&it.value) == fold(&old.value));
        if old.is_watched() || !places.iter().any(|it| it.value == index && it.same_case) {
            has_gone |= !old.is_watched();
            listed.map(|listed| secrets.remove(listed));
            watched.push(WatchSettings { value: old.value.clone(), name: None });
            continue;
        }
        let listed = listed.unwrap_or_else(|| {
            secrets.push(SecretSettings::of(&old.value, None));
            secrets.len() - 1
        });
        if keeps_decoys && !old.decoy.is_empty() {
            secrets[listed].decoy = Some(old.decoy.clone());
        }
    }
    let found = if has_gone { find::unaided(sources.text())? } else { Vec::new() };
    for value in found.into_iter().filter(|value| !earlier_text.contains(value)) {
        if secrets.iter().all(|it| fold(&it.value) != fold(value)) {
            secrets.push(SecretSettings::of(value, None));
        }
    }
    Ok(())
}
