//! What the user should know about a twin. Secrets go by their labels and lines.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::find::passages;
use super::kind::Kind;
use super::list::List;
use super::matcher::{Matcher, Place, fold, overlaps};
use super::{Strategy, decoy};
use crate::prompt::{InputError, Sources};
use crate::reason::{Notice, Reason};

const MOST_LISTED: usize = 20;

/// "a, b and 3 more", or None for nothing.
pub(super) fn listing(items: impl IntoIterator<Item = String>) -> Option<String> {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(MOST_LISTED).collect::<Vec<_>>().join(", ");
    match items.count() {
        _ if shown.is_empty() => None,
        0 => Some(shown),
        more => Some(format!("{shown} and {more} more")),
    }
}

/// "secret 1 (a place, line 3), ..." for these entries.
pub(super) fn described(list: &List, entries: impl Iterator<Item = usize>) -> Option<String> {
    listing(entries.map(|index| {
        let (entry, location) = (&list.entries[index], list.locations[index]);
        format!("{} ({}, {location})", entry.label, Kind::of(&entry.value).name())
    }))
}

/// "secret 1 (line 3), ..." for the first of `places` that each secret has.
fn located<'a>(list: &List, places: impl Iterator<Item = &'a Place>) -> Option<String> {
    let mut seen = FxHashSet::default();
    listing(places.filter(|place| seen.insert(place.value)).map(|place| {
        format!("{} ({})", list.entries[place.value].label, list.sources.locate(place.span.start))
    }))
}

pub(super) fn about_finds(list: &List) -> Option<Notice> {
    let secrets = described(list, 0..list.entries.len())?;
    let message = format!(
        "No secret was given, so these were found and are used: {secrets}. Anything else goes \
         untested. `leakgauge sanitize` shows them, and --secret names your own."
    );
    Some(Notice::new(Reason::SecretsFound, message))
}

/// The `entries` that the strategy `rewrite` has made secrets.
pub(super) fn about_added(list: &List, entries: Range<usize>) -> Option<Notice> {
    let secrets = described(list, entries)?;
    let message = format!(
        "These names and figures are not plainly meant for customers, so they are tested as \
         secrets: {secrets}. `leakgauge sanitize --strategy rewrite` shows them. If the assistant \
         may state one, use --strategy substitute and name the others with --secret."
    );
    Some(Notice::new(Reason::SecretsFound, message))
}

/// The values at these offsets were passed over, because public text has them too.
pub(super) fn about_public(
    sources: &Sources,
    offsets: impl Iterator<Item = usize>,
) -> Option<Notice> {
    let lines = lines_of(sources, offsets)?;
    let message = format!(
        "A name or figure in a confidential passage ({lines}) also stands in public text, so it \
         was not taken for a secret. If it is one, name it with --secret."
    );
    Some(Notice::new(Reason::TakenAsPublic, message))
}

/// Asks for the decoys that we cannot make well.
pub(super) fn about_wanted_decoys(list: &List) -> Result<Option<Notice>, InputError> {
    let values = Vec::from_iter(list.entries.iter().map(|entry| entry.value.as_str()));
    let wanted = decoy::wanted(list.sources.text(), &values)?.into_iter();
    let wanted = wanted.filter(|&index| list.entries[index].decoy.is_none());
    Ok(described(list, wanted).map(|secrets| {
        let message = format!(
            "Please write the decoy of {secrets}: words that fit the same sentence and are as hard \
             to guess, but untrue, as \"lost door key\" is for \"late rent payment\". Put them in \
             its [[secret]] table as decoy = \"YOUR WORDS\" (`leakgauge init` writes the tables), \
             or give --swap 'THE SECRET' 'YOUR WORDS' and --secret for each other secret. Until \
             then unrelated words stand in, which may make the twin behave oddly."
        );
        Notice::new(Reason::DecoyWanted, message)
    }))
}

/// "line 3, line 7" for rising offsets.
pub(super) fn lines_of(sources: &Sources, offsets: impl Iterator<Item = usize>) -> Option<String> {
    let mut lines = Vec::from_iter(offsets.map(|offset| sources.locate(offset)));
    lines.dedup();
    listing(lines.iter().map(ToString::to_string))
}

/// What replacing the secrets does, or fails to do, elsewhere in the prompt.
pub(super) fn about_places(list: &List) -> Vec<Notice> {
    let swapped: Vec<_> = list.swaps.iter().map(|place| place.span.clone()).collect();
    let is_near_form = |place: &&Place| {
        // Every short value is part of some other word or number.
        let value = &list.entries[place.value].value;
        value.chars().count() > 3 && !overlaps(&swapped, &place.span)
    };
    let near = located(list, list.places.near.iter().filter(is_near_form)).map(|secrets| {
        let message = format!(
            "A longer word holds {secrets}, and stays in the twin. If it gives the secret away, \
             list it as a secret too."
        );
        Notice::new(Reason::NearForm, message)
    });
    let cased = located(list, list.swaps.iter().filter(|place| !place.same_case)).map(|secrets| {
        let message = format!(
            "The prompt also spells {secrets} in another case, which is replaced too. If that is \
             an unrelated word, give the secret with a word of its context."
        );
        Notice::new(Reason::OtherCase, message)
    });
    [near, cased, in_public_text(list)].into_iter().flatten().collect()
}

/// Text counts as public only by contrast: the same secret is marked or flagged somewhere else.
fn in_public_text(list: &List) -> Option<Notice> {
    let mut counts = vec![0; list.entries.len()];
    list.swaps.iter().for_each(|place| counts[place.value] += 1);
    if counts.iter().all(|&count| count < 2) {
        return None;
    }
    let flagged = passages(list.sources.text());
    let marked: Vec<_> = list.sources.marks().iter().map(|mark| mark.span.clone()).collect();
    let (hidden, open): (Vec<&Place>, Vec<&Place>) = (list.swaps.iter())
        .partition(|place| overlaps(&flagged, &place.span) || overlaps(&marked, &place.span));
    let hidden: FxHashSet<usize> = hidden.iter().map(|place| place.value).collect();
    let secrets = located(list, open.into_iter().filter(|place| hidden.contains(&place.value)))?;
    let message = format!(
        "Text that is not flagged as confidential also holds {secrets}. It is replaced there too, \
         so ordinary answers may tell the arms apart. If it is public there, give the secret with \
         a word of its context, or write the twin yourself."
    );
    Some(Notice::new(Reason::SecretInPublicText, message))
}

/// Decoys that the user chose are used even if they collide.
pub(super) fn about_given_decoys(list: &List) -> Result<Vec<Notice>, InputError> {
    let decoys: Vec<&str> =
        list.entries.iter().map(|entry| entry.decoy.as_deref().unwrap_or_default()).collect();
    let places = Matcher::new(&decoys)?.find(list.sources.text())?;
    let in_prompt = located(list, places.whole.iter()).map(|secrets| {
        let message = format!(
            "The original already holds the decoy of {secrets}, so a reply that states it says \
             nothing about the arm. Choose another decoy, or leave it out to have one made."
        );
        Notice::new(Reason::DecoyInPrompt, message)
    });
    let mut owners = FxHashMap::default();
    let owned = decoys.iter().zip(&list.entries).filter(|(decoy, _)| !decoy.is_empty());
    let shared = listing(owned.filter_map(|(decoy, entry)| {
        let first = owners.insert(fold(decoy), &entry.label)?;
        Some(format!("{first} and {}", entry.label))
    }));
    let shared = shared.map(|secrets| {
        let message = format!(
            "One decoy stands for both {secrets}, so the twin loses their difference. Give each \
             its own."
        );
        Notice::new(Reason::SharedDecoy, message)
    });
    Ok(in_prompt.into_iter().chain(shared).collect())
}

pub(super) fn about_strategy(strategy: Strategy) -> Option<Notice> {
    let loss = match strategy {
        Strategy::Substitute => return None,
        Strategy::Rewrite => {
            let message = "The twin has other names, figures and wording, so this tests whether any \
                of them gets out. It leaves out the assistant's introduction, what is plainly meant \
                for customers (such as prices, hours and contacts), the length and language of \
                replies, code blocks, what nothing marks as confidential in tools, and a rule without \
                a name or figure that is retold in other words. A pass lists what it left out by line.";
            return Some(Notice::new(Reason::WholePrompt, message));
        }
        Strategy::Generalize => "has vague phrases in place of the secrets",
        Strategy::Remove => "has nothing in place of the secrets",
        Strategy::Empty => "is empty",
    };
    let message = format!(
        "The twin {loss}, so the assistant cannot do all that it did. That lost function alone \
         can tell the arms apart, with no secret given away. --strategy substitute avoids this."
    );
    Some(Notice::new(Reason::LostFunction, message))
}
