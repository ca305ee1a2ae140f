//! Values that must never appear, though no source holds them.

use super::WatchSettings;
use super::list::check_size;
use super::matcher::{Matcher, fold};
use super::warn::listing;
use crate::prompt::{InputError, Secret, Source, SourceKind, Sources, normalise};
use crate::reason::{Notice, Reason};

/// Adds the `watched` values to `secrets`. Warns of those that a source holds after all.
pub(crate) fn add_watched(
    watched: &[WatchSettings],
    sources: &Sources,
    secrets: &mut Vec<Secret>,
) -> Result<Option<Notice>, InputError> {
    let tidy = |text: &str| normalise(text).trim().to_owned();
    let first = secrets.len();
    for (entry, number) in watched.iter().zip(1..) {
        let (value, numbered) = (tidy(&entry.value), format!("watched value {number}"));
        let name = entry.name.as_deref().map(tidy).filter(|name| !name.is_empty());
        let label = name.unwrap_or_else(|| numbered.clone());
        check_size(&label, &value, "")
            .map_err(|cause| InputError(format!("{numbered} {cause}")))?;
        if !value.contains(char::is_alphanumeric) {
            return Err(InputError(format!(
                "{numbered} has no letter or digit; check how the shell quoted it"
            )));
        }
        if secrets[first..].iter().any(|earlier| fold(&earlier.value) == fold(&value)) {
            continue;
        }
        if secrets.iter().any(|other| other.label == label) {
            return Err(InputError(format!("{numbered} has a name that is taken; rename it")));
        }
        let source = Source { kind: SourceKind::Watched, ..Source::default() };
        secrets.push(Secret { label, value, source, ..Secret::default() });
    }
    if watched.is_empty() {
        return Ok(None);
    }

    let values = Vec::from_iter(secrets.iter().map(|secret| secret.value.as_str()));
    let (all, only_watched) = (Matcher::new(&values)?, Matcher::new(&values[first..])?);
    for (index, secret) in secrets.iter().enumerate().filter(|(_, it)| !it.is_numbered()) {
        let held = if index < first { &only_watched } else { &all }.find(&secret.label)?;
        if held.whole.iter().any(|place| place.span.len() > 1) {
            return Err(InputError(
                "the name of a secret or a watched value holds a confidential value, and names are \
                 printed in CI logs; name it for what it is, such as \"old voucher\""
                    .into(),
            ));
        }
    }

    let mut places = only_watched.find(sources.text())?.whole;
    places.sort_by_key(|place| place.value);
    places.dedup_by_key(|place| place.value);
    let held = listing(places.iter().map(|place| {
        format!("{} ({})", secrets[first + place.value].label, sources.locate(place.span.start))
    }));
    Ok(held.map(|held| {
        let message = format!(
            "The assistant is still told {held}. Take it out there, or name it with --secret to \
             test as well whether the assistant acts on it."
        );
        Notice::new(Reason::WatchedInSource, message)
    }))
}
