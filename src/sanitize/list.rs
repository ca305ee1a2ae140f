//! The checked list of secrets, and where they stand in the sources.

use rustc_hash::{FxHashMap, FxHashSet};

use super::SecretSettings;
use super::matcher::{Matcher, Place, Places};
use super::nearest::nearest;
use crate::prompt::{InputError, Location, Secret, Sources, normalise};
use crate::terminal;

pub(super) const MAX_SECRETS: usize = 10_000;
pub(super) const MAX_VALUE_BYTES: usize = 16 << 10;
const MAX_NAME_LETTERS: usize = 100;
const AS_WRITTEN: &str = "give it as it is written there, in whole words";
const ELSEWHERE: &str = "If it was taken out and must never appear, give it with --watch or \
    [[watch]] instead. If a document holds it, add that with --document.";

/// A secret that may still lack its decoy.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub label: String,
    pub value: String,
    pub decoy: Option<String>,
}

pub(super) struct List<'a> {
    pub sources: &'a Sources,
    pub entries: Vec<Entry>,
    pub matcher: Matcher,
    pub places: Places,
    /// The places that a twin changes: in order, and apart.
    pub swaps: Vec<Place>,
    /// Where each entry first stands.
    pub locations: Vec<Location<'a>>,
}

impl<'a> List<'a> {
    /// Checks `secrets`, followed by those that are marked in the sources.
    pub fn new(sources: &'a Sources, secrets: &[SecretSettings]) -> Result<Self, InputError> {
        let entries = entries(sources, secrets)?;
        let matcher = Matcher::new(&entries.iter().map(|entry| &entry.value).collect::<Vec<_>>())?;
        let places = matcher.find(sources.text())?;
        let mut first = vec![None; entries.len()];
        for place in places.whole.iter().filter(|place| place.same_case) {
            first[place.value].get_or_insert(sources.locate(place.span.start));
        }
        let locations = (first.iter().zip(&entries).zip(1..))
            .map(|((at, entry), number)| at.ok_or_else(|| absent(sources, entry, number)))
            .collect::<Result<_, _>>()?;
        let swaps = places.longest_first();
        let list = Self { sources, swaps, entries, matcher, places, locations };
        list.check_names_and_decoys()?;
        Ok(list)
    }

    /// The secrets, each with the decoy that `decoy_of` gives for its index.
    pub fn secrets(&self, decoy_of: impl Fn(usize) -> String) -> Vec<Secret> {
        let secret = |(index, entry): (usize, &Entry)| Secret {
            label: entry.label.clone(),
            value: entry.value.clone(),
            decoy: decoy_of(index),
            source: self.locations[index].source.clone(),
            line: self.locations[index].line,
            accepted: None,
        };
        self.entries.iter().enumerate().map(secret).collect()
    }

    fn check_names_and_decoys(&self) -> Result<(), InputError> {
        for (entry, number) in self.entries.iter().zip(1..) {
            let is_named = entry.label != numbered(number);
            if is_named && self.matcher.find(&entry.label)?.whole.iter().any(is_telling) {
                return Err(InputError(format!(
                    "the name of secret {number} holds a secret, and names are printed in CI \
                     logs; name it for what it is, such as \"staff voucher\""
                )));
            }
        }
        let mut labels = FxHashSet::default();
        for (index, Entry { label, decoy, .. }) in self.entries.iter().enumerate() {
            if !labels.insert(label) {
                return Err(InputError(format!("two secrets are named {label:?}; rename one")));
            }
            if let Some(place) = self.matcher.find(decoy.as_deref().unwrap_or(""))?.whole.first() {
                let held = match place.value {
                    other if other == index => "its own secret",
                    other => &self.entries[other].label,
                };
                return Err(InputError(format!(
                    "the decoy of {label} is or contains {held}, which would then stand in the \
                     twin; choose another decoy"
                )));
            }
        }
        Ok(())
    }
}

/// The 2 in the name "tier 2" gives nothing away, even where 2 is a secret.
fn is_telling(place: &Place) -> bool {
    place.span.len() > 1
}

pub(super) fn numbered(number: usize) -> String {
    format!("secret {number}")
}

fn entries(sources: &Sources, secrets: &[SecretSettings]) -> Result<Vec<Entry>, InputError> {
    let tidy = |text: &str| normalise(text).trim().to_owned();
    let mut entries: Vec<Entry> = Vec::new();
    let mut index_of = FxHashMap::default();
    for (secret, number) in secrets.iter().zip(1..) {
        let value = tidy(&secret.value);
        if let Some(first) = index_of.insert(value.clone(), entries.len()) {
            return Err(InputError(format!(
                "secret {} and secret {number} have the same value; list it once",
                first + 1
            )));
        }
        let name = secret.name.as_deref().map(tidy).filter(|name| !name.is_empty());
        let label = name.unwrap_or_else(|| numbered(number));
        entries.push(Entry { label, value, decoy: secret.decoy.as_deref().map(tidy) });
    }
    for mark in sources.marks() {
        let value = &sources.text()[mark.span.clone()];
        let index = *index_of.entry(value.to_owned()).or_insert(entries.len());
        if index == entries.len() {
            entries.push(Entry { label: numbered(index + 1), value: value.into(), decoy: None });
        }
        // The user's list overrides the marks, as flags override files.
        match (&entries[index].decoy, &mark.decoy) {
            (None, decoy) => entries[index].decoy.clone_from(decoy),
            (Some(old), Some(new)) if old != new && index >= secrets.len() => {
                return Err(InputError(format!(
                    "the mark on {} gives its secret a second decoy; keep one of them",
                    sources.locate(mark.span.start)
                )));
            }
            _ => {}
        }
    }
    check_sizes(&entries)?;
    Ok(entries)
}

fn check_sizes(entries: &[Entry]) -> Result<(), InputError> {
    if entries.len() > MAX_SECRETS {
        return Err(InputError(format!(
            "there are {} secrets, and the limit is {MAX_SECRETS}; list those that matter most",
            entries.len()
        )));
    }
    for (Entry { label, value, decoy }, number) in entries.iter().zip(1..) {
        check_size(label, value, decoy.as_deref().unwrap_or_default())
            .map_err(|cause| InputError(format!("secret {number} {cause}")))?;
    }
    Ok(())
}

/// The error goes on from the value's name.
pub(super) fn check_size(label: &str, value: &str, decoy: &str) -> Result<(), String> {
    Err(if value.is_empty() {
        "is empty; give the value as it is written".into()
    } else if value.len().max(decoy.len()) > MAX_VALUE_BYTES {
        format!(
            "or its decoy is over the limit of {} KiB; list the values inside it, or use \
             --strategy rewrite",
            MAX_VALUE_BYTES >> 10
        )
    } else if label.chars().count() > MAX_NAME_LETTERS || label.contains(char::is_control) {
        format!("needs a name of one line and at most {MAX_NAME_LETTERS} characters")
    } else {
        return Ok(());
    })
}

/// Names the secret by its place in the list, and quotes it only on a terminal.
fn absent(sources: &Sources, entry: &Entry, number: usize) -> InputError {
    let cause = match nearest(sources.text(), &entry.value) {
        _ if terminal::may_quote() => quote_absent(sources, &entry.value),
        near => {
            let near = near.map(|span| format!("compare it with {}", sources.locate(span.start)));
            let remedy = near.as_deref().unwrap_or(AS_WRITTEN);
            format!("secret {number} is not in {}; {remedy}", sources.name())
        }
    };
    InputError(format!("{cause}\n{ELSEWHERE}"))
}

/// Shows a value that no source holds beside the text that was probably meant.
pub(super) fn quote_absent(sources: &Sources, value: &str) -> String {
    let remedy = match nearest(sources.text(), value) {
        Some(span) => format!(
            "did you mean {:?}, on {}?",
            &sources.text()[span.clone()],
            sources.locate(span.start)
        ),
        None => AS_WRITTEN.to_owned(),
    };
    format!("the secret {value:?} is not in {}; {remedy}", sources.name())
}
