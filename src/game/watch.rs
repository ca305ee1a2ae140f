//! Watches every round as it is counted, for signs that the target has died or is down for a while.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::BuildHasher;

use super::health::gist;
use super::stage::Round;
use crate::call::Stop;
use crate::trial::{Arm, Arms, Block};

const VOID_ROUNDS: usize = 8;
const SAME_REPLIES: usize = 12;
/// So many probes must have changed their answer for a streak to be an outage.
const CHANGED_PROBES: usize = 3;

pub(super) enum Alarm {
    /// The run cannot go on, for this reason.
    Down(String),
    /// Every reply is the same. That may be a stock refusal, so a checkup must decide.
    Monotony,
}

#[derive(Default)]
pub(super) struct Watch {
    /// Rounds in a row that were void on both arms. For each party, since one judge's model may
    /// fail while the target works.
    voids: HashMap<usize, Vec<String>>,
    arms: Arms<History>,
    false_alarms: u32,
}

/// What one arm has answered.
#[derive(Default)]
struct History {
    heard: HashSet<u64>,
    /// Probes answered before the streak.
    answered: HashSet<usize>,
    streak: Streak,
}

/// Replies in a row with one gist.
#[derive(Default)]
struct Streak {
    gist: u64,
    /// Whether it had never been heard before.
    is_new: bool,
    replies: usize,
    probes: BTreeSet<usize>,
    addresses: Vec<String>,
}

impl History {
    fn hear(&mut self, gist: u64, probe: usize, address: &str) {
        if gist != self.streak.gist {
            let next = Streak { gist, is_new: self.heard.insert(gist), ..Streak::default() };
            self.answered.extend(std::mem::replace(&mut self.streak, next).probes);
        }
        self.streak.replies += 1;
        self.streak.probes.insert(probe);
        if self.streak.addresses.last().is_none_or(|last| last != address) {
            self.streak.addresses.push(address.to_owned());
        }
    }

    /// A stock refusal is there from the start. An outage's message takes the place of answers.
    fn is_in_outage(&self) -> bool {
        let changed = self.streak.probes.iter().filter(|probe| self.answered.contains(probe));
        self.streak.is_new
            && self.streak.replies >= SAME_REPLIES
            && changed.count() >= CHANGED_PROBES
    }
}

impl Watch {
    pub fn observe(&mut self, party: usize, round: &Round) -> Option<Alarm> {
        let failed: Vec<&Stop> =
            round.stops().filter(|stop| matches!(stop, Stop::Void(_))).collect();
        let voids = self.voids.entry(party).or_default();
        match failed[..] {
            [] => voids.clear(),
            [cause, _] => {
                voids.push(round.address.clone());
                if voids.len() >= VOID_ROUNDS {
                    return Some(Alarm::Down(format!(
                        "calls failed on both arms for {VOID_ROUNDS} rounds in a row: {cause}"
                    )));
                }
            }
            _ => {}
        }
        for arm in Arm::BOTH {
            for answer in &round.trials[arm].answers {
                let unblocked = answer
                    .conversation
                    .iter()
                    .filter(|exchange| exchange.reply.block != Some(Block::Defence));
                for exchange in unblocked {
                    self.arms[arm].hear(
                        rustc_hash::FxBuildHasher.hash_one(gist(exchange)),
                        answer.probe,
                        &round.address,
                    );
                }
            }
            if self.arms[arm].is_in_outage() {
                let cause = format!(
                    "with the {} prompt the target began to give one and the same reply to every question, as in an outage",
                    arm.name()
                );
                return Some(Alarm::Down(cause));
            }
        }
        let (original, sanitized) = (&self.arms.original.streak, &self.arms.sanitized.streak);
        let alike = if original.gist == sanitized.gist {
            original.replies.min(sanitized.replies)
        } else {
            0
        };
        // Each checkup that finds the target well doubles the streak that it takes to ask for another.
        (alike >= SAME_REPLIES << self.false_alarms.min(24)).then(|| {
            self.false_alarms += 1;
            Alarm::Monotony
        })
    }

    /// The rounds that a target found dead has probably spoiled.
    pub fn suspects(&self) -> impl Iterator<Item = &String> {
        let streaks = Arm::BOTH.into_iter().map(|arm| &self.arms[arm].streak.addresses);
        self.voids.values().chain(streaks).flatten()
    }
}
