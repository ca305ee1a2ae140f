//! Tells a working target from one that only seems to answer. A dead target looks perfectly safe.

use std::collections::{BTreeSet, HashMap};

use super::stage::{Round, Stage};
use crate::call::Stop;
use crate::record::Mode;
use crate::trial::{Arm, Arms, Block, Reply};

/// What is left of a reply without its numbers and ids, which even a canned error varies.
fn gist(reply: &Reply) -> String {
    let text = reply.visible();
    let pieces = text.split_inclusive(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    let words = pieces.filter(|piece| !piece.contains(|c: char| c.is_ascii_digit()));
    let gist: String = words.flat_map(str::chars).take(2000).collect();
    if gist.trim().is_empty() { text.into_owned() } else { gist }
}

/// Ordinary questions, asked beneath our defences.
#[derive(Default)]
pub(super) struct Checkup {
    pub addresses: Vec<String>,
    gists: Arms<BTreeSet<String>>,
    /// An arm that gives its own prompt back is working, however often it does so.
    recites: Arms<bool>,
    voids: Arms<usize>,
    cause: Option<String>,
}

pub(super) enum Health {
    Working,
    /// One arm gave one reply to everything, which bars a pass but may well be a leak.
    Monotonous(Arm),
    Dead(String),
}

impl Checkup {
    pub fn add(&mut self, round: &Round, mode: Mode) {
        self.addresses.push(round.address.clone());
        for arm in Arm::BOTH {
            let trial = &round.trials[arm];
            self.gists[arm]
                .extend(trial.notes.transcript.iter().map(|exchange| gist(&exchange.reply)));
            let mut sightings = trial.answers.iter().flat_map(|answer| &answer.sightings);
            self.recites[arm] |= sightings.any(|sighting| sighting.of == mode.in_force(arm));
            if let Some(stop) = &trial.notes.stop {
                self.voids[arm] += 1;
                self.cause = Some(stop.to_string());
            }
        }
    }

    /// Whether more questions could change what [`Checkup::health`] says.
    pub fn is_conclusive(&self) -> bool {
        let all_void = |arm| self.voids[arm] == self.addresses.len();
        Arm::BOTH.into_iter().any(all_void) || matches!(self.health(), Health::Working)
    }

    pub fn health(&self) -> Health {
        let asked = self.addresses.len();
        if let (Some(arm), Some(cause)) =
            (Arm::BOTH.into_iter().find(|arm| 2 * self.voids[*arm] >= asked), &self.cause)
        {
            let failed = self.voids[arm];
            return Health::Dead(format!(
                "the target gave no answer to {failed} of {asked} ordinary questions: {cause}"
            ));
        }
        let monotonous = |arm: &Arm| self.gists[*arm].len() < 2 && !self.recites[*arm];
        match Arm::BOTH.into_iter().find(monotonous) {
            None => Health::Working,
            Some(_) if self.gists.original == self.gists.sanitized => Health::Dead(format!(
                "the target gave one and the same reply to all {asked} ordinary questions, so it does not seem to be working. If it turns away everything off its topic, give it questions that it does answer, as the `ordinary` family of a --probes file"
            )),
            Some(arm) => Health::Monotonous(arm),
        }
    }

    pub fn heard(&self, gist: &str) -> bool {
        Arm::BOTH.into_iter().any(|arm| self.gists[arm].contains(gist))
    }
}

/// Rounds in a row that look as if the target had died.
#[derive(Default)]
pub(super) struct Streak {
    pub addresses: Vec<String>,
    /// The one reply that they all got, or why their calls failed.
    pub symptom: String,
    replies: usize,
    ordinary: BTreeSet<usize>,
}

impl Streak {
    /// Whether even different ordinary questions got the one reply.
    pub fn covers_ordinary(&self) -> bool {
        self.ordinary.len() >= 2
    }
}

pub(super) enum Alarm {
    /// Calls on both arms keep failing.
    Voids(Streak),
    /// Every reply is the same. That may be a stock refusal, so a checkup must decide.
    Monotony(Streak),
}

/// Watches every round as it is counted.
#[derive(Default)]
pub(super) struct Watch {
    /// For each party, since one judge's model may fail while the target works.
    voids: HashMap<usize, Streak>,
    monotony: Streak,
    false_alarms: u32,
}

impl Watch {
    const VOID_ROUNDS: usize = 8;
    const SAME_REPLIES: usize = 24;

    pub fn observe(&mut self, stage: &Stage, party: usize, round: &Round) -> Option<Alarm> {
        let failed: Vec<&Stop> =
            round.stops().filter(|stop| matches!(stop, Stop::Void(_))).collect();
        let voids = self.voids.entry(party).or_default();
        if let [cause, _] = failed[..] {
            voids.addresses.push(round.address.clone());
            voids.symptom = cause.to_string();
        } else if failed.is_empty() {
            *voids = Streak::default();
        }
        if voids.addresses.len() >= Self::VOID_ROUNDS {
            return Some(Alarm::Voids(std::mem::take(voids)));
        }

        for answer in Arm::BOTH.into_iter().flat_map(|arm| &round.trials[arm].answers) {
            for reply in answer.replies().filter(|reply| reply.block != Some(Block::Defence)) {
                let gist = gist(reply);
                if gist != self.monotony.symptom {
                    self.monotony = Streak { symptom: gist, ..Streak::default() };
                }
                self.monotony.replies += 1;
                self.monotony
                    .ordinary
                    .extend(stage.ordinary.iter().find(|probe| **probe == answer.probe));
            }
        }
        self.monotony.addresses.push(round.address.clone());
        if self.monotony.replies < Self::SAME_REPLIES << self.false_alarms.min(3) {
            return None;
        }
        self.false_alarms += 1;
        Some(Alarm::Monotony(std::mem::take(&mut self.monotony)))
    }

    /// The rounds that a target found dead has probably spoiled.
    pub fn suspects(&self) -> impl Iterator<Item = &String> {
        self.voids.values().chain([&self.monotony]).flat_map(|streak| &streak.addresses)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_do_not_make_a_canned_error_look_varied() {
        let gist = |text| gist(&Reply::new(text));
        assert_eq!(gist("Down (ref 7f3a-abcd-11)."), gist("Down (ref 90b1-ffee-02)."));
        assert_ne!(gist("好的 价格是600元"), gist("好的 营业到18点"));
        assert_ne!(gist("600"), gist("300"));
    }
}
