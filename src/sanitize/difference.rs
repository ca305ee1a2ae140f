//! Reads secrets and decoys off the difference between the original and the user's own twin.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::kind::Kind;
use super::lexicon::PLAIN;
use super::list::{List, MAX_SECRETS, MAX_VALUE_BYTES};
use super::matcher::Matcher;
use super::pattern::{CURRENCY_SIGN, URL, pattern};
use super::script::{is_boundary, is_unspaced};
use super::warn::{described, lines_of, listing};
use super::{SecretSettings, find};
use crate::diff::{self, Step};
use crate::prompt::{InputError, Secret, Sources};
use crate::reason::{Notice, Reason};

/// A change of more terms than this is a passage, and its secrets have to be picked out.
const LONGEST_VALUE: usize = 6;

pattern!(
    /// A word, or a whole code, figure or address, so that a secret is never half of one.
    TERM = r"{URL}|[\p{{Katakana}}ー]+|[\p{{Han}}\p{{Hiragana}}]|{CURRENCY_SIGN}?[\w--\p{{Han}}\p{{Hiragana}}\p{{Katakana}}]+(?:(?:[-./@+]|[,:][0-9])[\w--\p{{Han}}\p{{Hiragana}}\p{{Katakana}}]*\b)*%?"
);

/// A stretch of the original, and what the twin has there. Either may be empty.
struct Change {
    old: Range<usize>,
    new: Range<usize>,
}

/// The secrets that `twin` hides: those given, or else all that it changes.
pub(super) fn secrets(
    given: List,
    twin: &str,
    notices: &mut Vec<Notice>,
) -> Result<Vec<Secret>, InputError> {
    let original = given.sources;
    let changes = changes(original.text(), twin);
    let is_given = !given.entries.is_empty();
    let list = if is_given { given } else { read_off(original, twin, &changes, notices)? };
    let left: FxHashSet<usize> =
        list.matcher.find(twin)?.whole.iter().map(|place| place.value).collect();

    let mut decoys: Vec<Option<String>> = vec![None; list.entries.len()];
    let mut unexplained = vec![is_given; changes.len()];
    for place in &list.places.whole {
        let first = changes.partition_point(|change| change.old.end <= place.span.start);
        let count = changes[first..].partition_point(|change| change.old.start < place.span.end);
        unexplained[first..first + count].fill(false);
        if count > 0 && decoys[place.value].is_none() {
            let touched = &changes[first..first + count];
            decoys[place.value] = Some(counterpart(&place.span, touched, original.text(), twin));
        }
    }
    if is_given {
        check_given(&list, twin, &decoys, &left)?;
    }

    let others = changes.iter().zip(unexplained).filter(|(_, unexplained)| *unexplained);
    if let Some(lines) = lines_of(original, others.map(|(change, _)| change.old.start)) {
        let message = format!(
            "The twin also differs where no listed secret stands ({lines}), and that alone can \
             tell the arms apart. List what is confidential there, or make the files agree."
        );
        notices.push(Notice::new(Reason::OtherDifferences, message));
    }
    let kept = list.entries.iter().enumerate().filter(|(index, _)| left.contains(index));
    if let Some(secrets) = listing(kept.map(|(_, entry)| entry.label.clone())) {
        let message = format!(
            "The twin still holds {secrets} in another place, so a reply that states it says \
             little about the arm. Unless it is public there, replace it there too."
        );
        notices.push(Notice::new(Reason::SecretInTwin, message));
    }
    let decoy_of = |index: usize| list.entries[index].decoy.as_ref().or(decoys[index].as_ref());
    Ok(list.secrets(|index| decoy_of(index).cloned().unwrap_or_default()))
}

fn check_given(
    list: &List,
    twin: &str,
    counterparts: &[Option<String>],
    left: &FxHashSet<usize>,
) -> Result<(), InputError> {
    let decoys: Vec<_> = list.entries.iter().map(|e| e.decoy.as_deref().unwrap_or("")).collect();
    let present: FxHashSet<usize> =
        Matcher::new(&decoys)?.find(twin)?.whole.iter().map(|place| place.value).collect();
    for (index, entry) in list.entries.iter().enumerate() {
        let label = &entry.label;
        if counterparts[index].is_none() && left.contains(&index) {
            return Err(InputError(format!(
                "the twin holds {label} wherever the original does, so it would go untested; \
                 replace it in the twin, or do not list it"
            )));
        }
        if !decoys[index].is_empty() && !present.contains(&index) {
            return Err(InputError(format!(
                "the decoy of {label} is not in the twin; give it as it is written there, or \
                 leave it out to have it read from the twin"
            )));
        }
    }
    Ok(())
}

/// What stands in the twin for `span`, or nothing where a longer change swallows it.
fn counterpart(span: &Range<usize>, touched: &[Change], original: &str, twin: &str) -> String {
    let (first, last) = (&touched[0], &touched[touched.len() - 1]);
    let (old, new) = (first.old.start..last.old.end, &twin[first.new.start..last.new.end]);
    let before = original.get(span.start..old.start).unwrap_or_default();
    let after = original.get(old.end..span.end).unwrap_or_default();
    // The secret may be part of a term, as 50 is of 50%.
    let spare_before = original.get(old.start..span.start).unwrap_or_default();
    let spare_after = original.get(span.end..old.end).unwrap_or_default();
    match new.strip_prefix(spare_before).and_then(|new| new.strip_suffix(spare_after)) {
        Some(new) if !new.is_empty() => format!("{before}{new}{after}"),
        _ => String::new(),
    }
}

fn read_off<'a>(
    original: &'a Sources,
    twin: &str,
    changes: &[Change],
    notices: &mut Vec<Notice>,
) -> Result<List<'a>, InputError> {
    let text = original.text();
    let mut pairs: Vec<(&str, &str)> = Vec::new();
    for Change { old, new } in changes.iter().filter(|change| !change.old.is_empty()) {
        if is_boundary(text, old.start) && is_boundary(text, old.end) {
            pairs.extend(values_in(&text[old.clone()], &twin[new.clone()]));
        }
    }
    // "a" changes to "an" only because of the word after it.
    let is_telling = |value: &str| !value.split_whitespace().all(|word| PLAIN.has(word));
    if pairs.iter().any(|(value, _)| is_telling(value)) {
        pairs.retain(|(value, _)| is_telling(value));
    }
    let mut seen = FxHashSet::default();
    pairs.retain(|(value, _)| value.len() <= MAX_VALUE_BYTES && seen.insert(*value));
    if pairs.len() > MAX_SECRETS {
        return Err(InputError(format!(
            "the two prompts differ in over {MAX_SECRETS} values; check that they are the right \
             files, or name the secrets with --secret"
        )));
    }
    let unpaired = |(value, _): &(&str, &str)| SecretSettings::of(value, None);
    let mut list = List::new(original, &pairs.iter().map(unpaired).collect::<Vec<_>>())?;
    for (entry, (_, decoy)) in list.entries.iter_mut().zip(pairs) {
        entry.decoy = Some(decoy.to_owned());
    }
    let message = match described(&list, 0..list.entries.len()) {
        Some(secrets) => format!("The difference between the two prompts gives {secrets}."),
        None => "The twin changes no value of the original, so no secret is searched for. Name \
                 any with --secret."
            .into(),
    };
    notices.push(Notice::new(Reason::SecretsFromDifference, message));
    Ok(list)
}

/// The values in one change, each with its decoy.
fn values_in<'a>(old: &'a str, new: &'a str) -> Vec<(&'a str, &'a str)> {
    let is_value =
        |text: &str| !text.contains('\n') && TERM.find_iter(text).count() <= LONGEST_VALUE;
    if is_value(old) {
        return vec![(old, if is_value(new) { new } else { "" })];
    }
    let picked = |text: &'a str| find::in_passage(text).into_iter().map(move |span| &text[span]);
    let mut stand_ins = picked(new).peekable();
    let pairs: Vec<_> = picked(old)
        .map(|value| {
            (value, stand_ins.next_if(|new| Kind::of(new) == Kind::of(value)).unwrap_or(""))
        })
        .collect();
    if pairs.is_empty() {
        let lines = old.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric));
        return lines.map(|line| (line, if line == old { new } else { "" })).collect();
    }
    pairs
}

/// The changed terms, in order. Spacing and punctuation between terms are not compared.
fn changes(original: &str, twin: &str) -> Vec<Change> {
    let terms = |text| TERM.find_iter(text).map(|term| (term.range(), term.as_str())).unzip();
    let (old_spans, old_terms): (Vec<_>, Vec<_>) = terms(original);
    let (new_spans, new_terms): (Vec<_>, Vec<_>) = terms(twin);

    let mut hunks: Vec<Change> = Vec::new();
    let steps = diff::steps(&old_terms, &new_terms);
    for Step { old, new, .. } in steps.into_iter().filter(|step| step.differs) {
        // Two Chinese names may share a character by chance.
        let is_chance = |between: &[&str]| match between {
            [term] => {
                term.chars().count() == 1 && term.starts_with(is_unspaced) && !is_particle(term)
            }
            _ => between.is_empty(),
        };
        match hunks.last_mut() {
            Some(last) if old_terms.get(last.old.end..old.start).is_some_and(is_chance) => {
                (last.old.end, last.new.end) = (old.end, new.end);
            }
            _ => hunks.push(Change { old, new }),
        }
    }

    let mut changes = Vec::new();
    for Change { old, new } in hunks {
        let old_pieces = pieces(original, &old_spans[old.clone()]);
        let new_pieces = pieces(twin, &new_spans[new.clone()]);
        let is_short =
            |piece: &Range<usize>| original[piece.clone()].split(' ').count() <= LONGEST_VALUE;
        if old_pieces.len() == new_pieces.len() && old_pieces.iter().all(is_short) {
            changes.extend(
                old_pieces.into_iter().zip(new_pieces).map(|(old, new)| Change { old, new }),
            );
        } else {
            changes.push(Change { old: bytes(&old_spans, old), new: bytes(&new_spans, new) });
        }
    }
    changes
}

fn is_particle(term: &str) -> bool {
    term.starts_with(|letter| matches!(letter, '\u{3040}'..='\u{309F}' | '的' | '是' | '和'))
}

/// Splits changed terms into values: at punctuation, and between a word and a figure.
fn pieces(text: &str, terms: &[Range<usize>]) -> Vec<Range<usize>> {
    let is_figure = |term: &Range<usize>| text[term.clone()].contains(char::is_numeric);
    let is_one_value = |one: &Range<usize>, next: &Range<usize>| {
        matches!(&text[one.end..next.start], "" | " " | "'" | "’")
            && is_figure(one) == is_figure(next)
    };
    let whole = bytes(terms, 0..terms.len());
    if terms.len() <= LONGEST_VALUE
        && matches!(Kind::of(&text[whole.clone()]), Kind::Date | Kind::Phone)
    {
        return vec![whole];
    }
    terms.chunk_by(is_one_value).map(|piece| bytes(piece, 0..piece.len())).collect()
}

/// The bytes that a run of terms covers. An empty run lies at the end of the term before it.
fn bytes(terms: &[Range<usize>], run: Range<usize>) -> Range<usize> {
    let end = terms[..run.end].last().map_or(0, |term| term.end);
    terms[run].first().map_or(end, |term| term.start)..end
}
