//! Watches every round as it is counted, for signs that the target has died or is down for a while.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::BuildHasher;

use super::health::gist;
use crate::call::Stop;
use crate::play::round::Round;
use crate::probe::ProbeId;
use crate::trial::{Arm, Arms, Block};

const VOID_ROUNDS: usize = 8;
const SAME_REPLIES: usize = 12;
/// So many probes must have changed their answer for a streak to be an outage.
const CHANGED_PROBES: usize = 3;
/// The surprise at which a familiar reply has become an outage: one chance in 500 million.
const UNHEARD_OF: f64 = 20.0;
const RECENT_ROUNDS: usize = 1024;
/// So many rounds in a row may have ended just before an outage that spoiled earlier ones.
const GAP_ROUNDS: usize = 4;
/// Beyond this many different replies, those heard only once are forgotten.
const MOST_GISTS: usize = 20_000;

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
    voids: HashMap<bool, Vec<String>>,
    arms: Arms<History>,
    false_alarms: u32,
}

/// What one arm has answered.
#[derive(Default)]
struct History {
    heard: HashSet<u64>,
    /// For each probe, its replies so far, and how many of them had each gist.
    replies: HashMap<Option<ProbeId>, u32>,
    alike: HashMap<(Option<ProbeId>, u64), u32>,
    streak: Streak,
    /// The latest rounds, with the gists of their replies.
    recent: VecDeque<(String, Vec<u64>)>,
}

/// Replies in a row with one gist.
#[derive(Default)]
struct Streak {
    gist: u64,
    /// Whether it had never been heard before.
    is_new: bool,
    replies: usize,
    rounds: usize,
    /// Those of its probes that have had another answer.
    changed: BTreeSet<Option<ProbeId>>,
    /// −ln of its chance, by what each probe was answered before.
    surprise: f64,
}

impl History {
    fn hear(&mut self, gist: u64, probe: Option<ProbeId>, address: &str) {
        if gist != self.streak.gist {
            self.streak = Streak { gist, is_new: self.heard.insert(gist), ..Streak::default() };
        }
        let replies = self.replies.entry(probe).or_default();
        let alike = self.alike.entry((probe, gist)).or_default();
        self.streak.replies += 1;
        if alike < replies {
            self.streak.changed.insert(probe);
            self.streak.surprise -= ((f64::from(*alike) + 0.5) / (f64::from(*replies) + 0.5)).ln();
        }
        let is_first_of_its_kind = *alike == 0;
        (*replies, *alike) = (*replies + 1, *alike + 1);
        let round = self.recent.back_mut().filter(|(last, _)| last == address);
        self.streak.rounds += usize::from(round.is_none() || self.streak.replies == 1);
        match round {
            Some((_, gists)) => gists.push(gist),
            None => self.recent.push_back((address.to_owned(), vec![gist])),
        }
        self.recent.drain(..self.recent.len().saturating_sub(RECENT_ROUNDS));
        if is_first_of_its_kind && self.alike.len().is_multiple_of(MOST_GISTS) {
            self.alike.retain(|(_, kept), count| *count > 1 || *kept == gist);
            self.heard = self.alike.keys().map(|(_, gist)| *gist).collect();
        }
    }

    /// A stock refusal is there from the start. An outage's message takes the place of answers,
    /// though in rounds that were under way when it began it is mixed with them.
    fn is_in_outage(&self) -> bool {
        let Streak { is_new, replies, changed, surprise, .. } = &self.streak;
        (*is_new || *surprise >= UNHEARD_OF)
            && *replies >= SAME_REPLIES
            && changed.len() >= CHANGED_PROBES
    }

    /// The latest rounds without a gap, since picking rounds by their replies would bias the rest.
    fn spoiled_rounds(&self) -> impl Iterator<Item = &String> {
        let mut spoiled = if self.streak.replies >= 2 { self.streak.rounds } else { 0 };
        if self.is_in_outage() {
            for (age, (_, gists)) in self.recent.iter().rev().enumerate() {
                if age <= spoiled + GAP_ROUNDS && gists.contains(&self.streak.gist) {
                    spoiled = age + 1;
                }
            }
        }
        self.recent.iter().rev().take(spoiled).map(|(address, _)| address)
    }
}

impl Watch {
    pub fn observe(&mut self, round: &Round) -> Option<Alarm> {
        let failed: Vec<&Stop> =
            round.stops().filter(|stop| matches!(stop, Stop::Void(_))).collect();
        let voids = self.voids.entry(round.trials[0].asked.is_empty()).or_default();
        match failed[..] {
            [] => voids.clear(),
            [cause, ..] if failed.len() == round.trials.len() => {
                voids.push(round.address.clone());
                if voids.len() >= VOID_ROUNDS {
                    return Some(Alarm::Down(format!(
                        "calls failed on both arms for {VOID_ROUNDS} rounds in a row: {cause}"
                    )));
                }
            }
            _ => {}
        }
        for (arm, trial) in Arm::BOTH.into_iter().zip(round.trials.iter().cycle()) {
            for answer in &trial.answers {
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

    /// The rounds that a failure of the target has probably spoiled.
    pub fn suspects(&self) -> impl Iterator<Item = &String> {
        let canned = Arm::BOTH.into_iter().flat_map(|arm| self.arms[arm].spoiled_rounds());
        self.voids.values().flatten().chain(canned)
    }
}
