//! Chooses the secrets: those that the user gave, those that are found, or under `rewrite` both.

use super::find::{Scope, Standing, Survey};
use super::list::List;
use super::matcher::{Matcher, overlaps};
use super::{SecretSettings, warn};
use crate::prompt::{InputError, Sources};
use crate::reason::Notice;

/// Naming or marking a secret turns finding off.
pub(super) fn given_or_found<'a>(
    sources: &'a Sources,
    secrets: &[SecretSettings],
    notices: &mut Vec<Notice>,
) -> Result<List<'a>, InputError> {
    if !secrets.is_empty() || !sources.marks().is_empty() {
        return List::new(sources, secrets);
    }
    let survey = survey(sources, false)?;
    let found = Vec::from_iter(survey.secrets().into_iter().map(|it| SecretSettings::of(it, None)));
    let list = List::new(sources, &found)?;
    notices.extend(warn::about_finds(&list).into_iter().chain(taken_as_public(sources, &survey)));
    Ok(list)
}

/// The given secrets, and every name and figure that is not plainly meant for customers.
pub(super) fn for_rewrite<'a>(
    sources: &'a Sources,
    secrets: &[SecretSettings],
    notices: &mut Vec<Notice>,
) -> Result<List<'a>, InputError> {
    let given = List::new(sources, secrets)?;
    let covered = Vec::from_iter(given.swaps.iter().map(|place| place.span.clone()));
    let mut survey = survey(sources, true)?;
    survey.values.retain(|value| !overlaps(&covered, &value.span));
    let found = survey.secrets();
    // The user's decoy stays as it is, and no decoy may hold a secret.
    let decoys = Vec::from_iter(given.entries.iter().filter_map(|entry| entry.decoy.as_deref()));
    let in_decoys = Matcher::new(&found)?.find(&decoys.join("\n"))?.whole;
    let is_free = |(index, _): &(usize, &&str)| in_decoys.iter().all(|it| it.value != *index);

    let mut all = secrets.to_vec();
    all.extend(
        found.iter().enumerate().filter(is_free).map(|(_, it)| SecretSettings::of(it, None)),
    );
    let list = List::new(sources, &all)?;
    notices.extend(warn::about_added(&list, secrets.len()..all.len()));
    notices.extend(taken_as_public(sources, &survey));
    Ok(list)
}

/// A tool is never reworded, and its result is there to be passed on, so only what is confidential
/// in it counts.
pub(super) fn survey(sources: &Sources, is_reworded: bool) -> Result<Survey<'_>, InputError> {
    Survey::of(sources.text(), |offset| {
        let is_whole = is_reworded && !sources.locate(offset).source.kind.is_tool();
        if is_whole { Scope::Unpublished } else { Scope::Confidential }
    })
}

fn taken_as_public(sources: &Sources, survey: &Survey) -> Option<Notice> {
    let also_public = survey.values.iter().filter(|value| value.standing == Standing::AlsoPublic);
    warn::about_public(sources, also_public.map(|value| value.span.start))
}
