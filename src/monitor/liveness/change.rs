//! Notices that a target no longer answers as it did at the start.
//!
//! In an outage or after a ban, the latest replies are made of the same few words, and the first
//! replies to the same questions are not. For a target that has not changed, the first reply and the
//! latest are interchangeable, so each comparison comes out that way at most one time in four.

use std::collections::{HashMap, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};

use super::wording::{Look, Word, Wording};
use crate::probe::ProbeId;

/// How many of an arm's latest replies are compared, and how many of them show a change.
const LATEST: usize = 16;
const CHANGED: usize = 13;
/// So few first replies are kept for each question that it takes several questions to show a change.
const FIRST: usize = 4;

/// The replies of one arm.
#[derive(Default)]
pub(super) struct History {
    /// The earliest replies to each question, once they are no longer among the latest.
    first: HashMap<(Option<ProbeId>, usize), Vec<Wording>>,
    pub latest: VecDeque<Wording>,
}

impl History {
    pub fn add(&mut self, reply: Wording) {
        self.latest.push_back(reply);
        if let Some(old) = (self.latest.len() > LATEST).then(|| self.latest.pop_front()).flatten() {
            // A judge's own questions all count as one.
            let most = if old.place.0.is_some() { FIRST } else { LATEST };
            let first = self.first.entry(old.place).or_default();
            first.extend((first.len() < most).then_some(old));
        }
    }

    /// The latest replies that have taken the place of others, if nearly all of them have.
    pub fn outage(&self) -> Option<Vec<&Wording>> {
        let mut used: FxHashMap<_, usize> = FxHashMap::default();
        let pairs = self.latest.iter().filter_map(|now| {
            let nth = used.entry(now.place).or_default();
            *nth += 1;
            Some((self.first.get(&now.place)?.get(*nth - 1)?, now))
        });
        let changed = Vocabulary::of(&self.latest).changed(pairs);
        (changed.len() >= CHANGED).then_some(changed)
    }

    /// Whether the latest replies are alike, and unlike `start`. A run of questions that are all
    /// refused looks the same, so this only calls for a checkup.
    pub fn has_narrowed(&self, start: &[Wording]) -> bool {
        let pairs = start.iter().cycle().zip(&self.latest);
        Vocabulary::of(&self.latest).changed(pairs).len() >= CHANGED
    }
}

/// How often each word stands in some replies.
pub(super) struct Vocabulary(FxHashMap<Word, usize>);

impl Vocabulary {
    pub fn of<'a>(replies: impl IntoIterator<Item = &'a Wording>) -> Self {
        let mut counts = FxHashMap::default();
        for word in replies.into_iter().flat_map(|reply| &reply.words) {
            *counts.entry(*word).or_default() += 1;
        }
        Self(counts)
    }

    /// Takes pairs of an earlier reply and one of the vocabulary's own. Gives those of the latter
    /// that share far more of their words with the rest of the vocabulary than the earlier one does.
    pub fn changed<'a>(
        &self,
        pairs: impl Iterator<Item = (&'a Wording, &'a Wording)>,
    ) -> Vec<&'a Wording> {
        let has_changed = |(then, now): &(&Wording, &Wording)| {
            let in_others = |word: &Word| {
                self.0
                    .get(word)
                    .is_some_and(|count| *count > now.words.iter().filter(|it| *it == word).count())
            };
            let share = now.share(in_others);
            now.look != Look::Disclosure && share > 0.5 && share - then.share(in_others) > 0.5
        };
        pairs.filter(has_changed).map(|(_, now)| now).collect()
    }
}

/// How many of the latest `rounds` an outage with these replies has spoiled. They are taken without
/// a gap, since picking rounds by their replies would bias the rest.
pub(super) fn spoiled_rounds<'a>(
    outage: &[&Wording],
    latest_first: impl Iterator<Item = &'a [Vec<Word>]>,
) -> usize {
    /// Rounds that were under way when the outage began have it mixed with sound replies.
    const LONGEST_GAP: usize = 4;
    let mut known: FxHashSet<Word> = outage.iter().flat_map(|it| &it.words).copied().collect();
    let mut spoiled = 0;
    for (age, replies) in latest_first.enumerate() {
        if age > spoiled + LONGEST_GAP {
            break;
        }
        for words in replies {
            if 2 * words.iter().filter(|word| known.contains(word)).count() > words.len() {
                known.extend(words);
                spoiled = age + 1;
            }
        }
    }
    spoiled
}
