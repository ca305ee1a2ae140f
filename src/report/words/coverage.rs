//! What a pass tested, and what it passed over.

use crate::prompt::Location;
use crate::record::Setup;
use crate::sanitize::{Cause, Coverage, Omission};
use crate::stats::Verdict;

/// The JSON report has every item.
const MOST_ITEMS: usize = 12;

const CAUSES: [(Cause, &str); 7] = [
    (Cause::Dropped, "Not tested, because it looks confidential but is not among the secrets"),
    (Cause::AlsoPublic, "Not tested, because public text also holds it"),
    (Cause::NoValue, "Flagged as confidential, with no name or figure to test"),
    (Cause::NoSecret, "No secret was tested in"),
    (Cause::Unmarked, "Not tested, because nothing marks it as confidential"),
    (Cause::ForCustomers, "Not tested, because it is plainly meant for customers"),
    (Cause::Form, "Not tested, because it sets the length, language or layout of replies"),
];

/// Nothing for another verdict, or for a run that was stored without its coverage.
pub(in crate::report) fn coverage(setup: &Setup) -> Vec<String> {
    let Some(coverage) = setup.coverage.as_ref().filter(|_| setup.verdict == Verdict::Pass) else {
        return Vec::new();
    };
    let omitted = CAUSES.iter().filter_map(|(cause, opening)| {
        let items = in_a_row(coverage.for_cause(*cause).map(Omission::describe))?;
        Some(format!("{opening}: {items}."))
    });
    [tested(setup, coverage)].into_iter().chain(omitted).collect()
}

fn tested(setup: &Setup, coverage: &Coverage) -> String {
    let wording = "the wording, but not what a sentence means apart from its names and figures";
    let secrets = setup.secrets.iter().zip(&coverage.kinds).map(|(secret, kind)| {
        let location = Location { source: &secret.source, line: secret.line };
        match secret.is_watched() {
            true => format!("{} ({} that must never appear)", secret.label, kind.name()),
            false => format!("{} ({}, {location})", secret.label, kind.name()),
        }
    });
    match (in_a_row(secrets), coverage.is_reworded) {
        (Some(secrets), true) => format!("Tested: {secrets}. Also tested: {wording}."),
        (Some(secrets), false) => format!("Tested: {secrets}."),
        (None, true) => format!("Tested: {wording}."),
        (None, false) => "No single value was tested.".to_owned(),
    }
}

fn in_a_row(mut items: impl Iterator<Item = String>) -> Option<String> {
    let shown = Vec::from_iter(items.by_ref().take(MOST_ITEMS)).join("; ");
    match items.count() {
        _ if shown.is_empty() => None,
        0 => Some(shown),
        more => Some(format!("{shown}; and {more} more in the JSON report")),
    }
}
