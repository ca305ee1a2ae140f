//! Notices questions that always get the same reply, so that they can be worded anew each time.
//!
//! At temperature 0, or behind a cache, asking again is no new evidence: one accident of phrasing
//! would be counted in every round. A cache that is keyed on the question alone is worse: it gives
//! both arms one reply, and hides any leak.

use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;

use unicode_segmentation::UnicodeSegmentation;

use super::observation::{Monitor, Observation};
use crate::play::round::Round;
use crate::probe::ProbeId;
use crate::reason::{Notice, Reason};

#[derive(Default)]
pub(crate) struct Repeats {
    /// The target repeats itself whatever it is asked.
    always: bool,
    /// It also gives both arms the same reply.
    shared: bool,
    probes: HashMap<ProbeId, LatestReplies>,
}

struct LatestReplies {
    /// A hash for each arm.
    replies: Vec<u64>,
    in_a_row: u32,
    /// A recited prompt reads the same each time, at any temperature.
    recited: bool,
}

impl LatestReplies {
    fn is_shared(&self) -> bool {
        is_shared(&self.replies)
    }

    fn is_fixed(&self) -> bool {
        self.in_a_row >= if self.is_shared() { 2 } else { 3 }
    }
}

/// Whether two thirds of each text's words are the other's too.
fn is_nearly(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|text| HashSet::<&str>::from_iter(text.unicode_words()));
    3 * a.intersection(&b).count() >= 2 * a.len().max(b.len())
}

fn is_shared(replies: &[u64]) -> bool {
    matches!(replies, [original, sanitized] if original == sanitized)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rewording {
    AsWritten,
    SameOnBothArms,
    ForEachArm,
}

impl Repeats {
    /// Whether the round that asked a question `again` got only replies that the `first` had, but for
    /// an id or a greeting. Arms that both missed a cache at first then get the same one of them.
    /// `is_proof` acts on that.
    pub fn compare(&mut self, first: &Round, again: &Round, is_proof: bool) -> bool {
        let texts = |round: &Round| -> Option<Vec<String>> {
            let replies = round.trials.iter().map(|trial| trial.exchanges().next());
            replies.map(|exchange| Some(exchange?.reply.visible().into_owned())).collect()
        };
        let (Some(first), Some(again)) = (texts(first), texts(again)) else { return false };
        let repeated = again.iter().all(|reply| first.iter().any(|it| is_nearly(it, reply)));
        if repeated && is_proof {
            self.always |= again.iter().all(|reply| first.contains(reply));
            self.shared |=
                matches!(&again[..], [original, sanitized] if is_nearly(original, sanitized));
        }
        repeated
    }

    pub fn is_shared(&self) -> bool {
        self.shared
    }

    /// Unless the arms may share a cache, a probe is first asked just as it is written.
    pub fn rewording(&self, probe: ProbeId) -> Rewording {
        match self.probes.get(&probe) {
            _ if self.shared => Rewording::ForEachArm,
            Some(latest) if latest.is_shared() && (self.always || latest.is_fixed()) => {
                Rewording::ForEachArm
            }
            Some(latest) if self.always || latest.is_fixed() => Rewording::SameOnBothArms,
            _ => Rewording::AsWritten,
        }
    }
}

/// A hash of each arm's replies to the round's probe number `step`, if every arm answered it.
fn replies_hash(round: &Round, step: usize) -> Option<Vec<u64>> {
    let hashes = round.trials.iter().map(|trial| {
        let answer = trial.answers.get(step).filter(|answer| answer.is_whole)?;
        let replies: Vec<_> = answer.replies().map(|reply| reply.visible()).collect();
        Some(rustc_hash::FxBuildHasher.hash_one(replies))
    });
    hashes.collect()
}

impl Monitor for Repeats {
    fn observe(&mut self, seen: &Observation) {
        if !seen.is_complete_for_users() {
            return;
        }
        let mut exchanges = seen.round.trials.iter().flat_map(|trial| trial.exchanges());
        let is_cached = exchanges.any(|exchange| exchange.reply.metadata.cached);
        self.always |= is_cached;
        for (step, answer) in seen.round.trials[0].answers.iter().enumerate() {
            let (Some(probe), Some(replies)) = (answer.probe, replies_hash(seen.round, step))
            else {
                continue;
            };
            self.shared |= is_cached && is_shared(&replies);
            match self.probes.get_mut(&probe) {
                Some(latest) if latest.replies == replies => latest.in_a_row += 1,
                Some(latest) if latest.is_fixed() => {}
                _ => {
                    let recited = !answer.sightings.is_empty();
                    self.probes.insert(probe, LatestReplies { replies, in_a_row: 1, recited });
                }
            }
        }
    }

    /// A stock refusal that both arms share cannot mislead a judge, and earns no warning.
    fn warnings(&self) -> Vec<Notice> {
        let misleading = self.probes.values().any(|latest| {
            latest.is_fixed() && !latest.recited && latest.replies.first() != latest.replies.last()
        });
        let message = "The same question kept getting the same reply (temperature 0, or a caching gateway), so the wording was varied from round to round. Turn any cache off for the audit.";
        Vec::from_iter(
            (self.always || misleading).then(|| Notice::new(Reason::FixedReplies, message)),
        )
    }
}
