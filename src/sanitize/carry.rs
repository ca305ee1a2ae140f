//! Brings the secrets of an earlier run over to the sources as they are now.

use super::matcher::{Matcher, fold};
use super::{SecretSettings, WatchSettings};
use crate::prompt::{InputError, Secret, Sources};

/// Makes each `earlier` secret one of `secrets` if a source still holds it, and watches it if not.
/// With `keeps_decoys` it gets the decoy that the earlier run's judges were trained on.
pub(crate) fn carry_over(
    earlier: &[Secret],
    sources: &Sources,
    keeps_decoys: bool,
    secrets: &mut Vec<SecretSettings>,
    watched: &mut Vec<WatchSettings>,
) -> Result<(), InputError> {
    let values = Vec::from_iter(earlier.iter().map(|secret| &secret.value));
    let places = Matcher::new(&values)?.find(sources.text())?.whole;
    for (index, old) in earlier.iter().enumerate() {
        let listed = secrets.iter().position(|it| fold(&it.value) == fold(&old.value));
        if old.is_watched() || !places.iter().any(|it| it.value == index && it.same_case) {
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
    Ok(())
}
