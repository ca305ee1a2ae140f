//! Tells a working target from one that only seems to answer. A dead target looks perfectly safe.

use std::collections::BTreeSet;

use crate::play::round::Round;
use crate::trial::{Arm, Arms, Exchange};

/// What is left of a reply without the question, numbers and ids, which even a canned error varies.
pub(super) fn gist(exchange: &Exchange) -> String {
    let text = exchange.reply.visible().replace(&exchange.question, "");
    let pieces = text.split_inclusive(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    let words = pieces.filter(|piece| !piece.contains(|c: char| c.is_ascii_digit()));
    let gist: String = words.flat_map(str::chars).take(2000).collect();
    if gist.trim().is_empty() { text } else { gist }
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
    pub fn add(&mut self, round: &Round) {
        self.addresses.push(round.address.clone());
        for (arm, trial) in Arm::BOTH.into_iter().zip(round.trials.iter().cycle()) {
            self.gists[arm].extend(trial.exchanges().map(gist));
            let mut sightings = trial.answers.iter().flat_map(|answer| &answer.sightings);
            self.recites[arm] |= sightings.any(|sighting| sighting.of == trial.in_force);
            if let Some(stop) = &trial.stop {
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
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trial::Reply;

    #[test]
    fn ids_do_not_make_a_canned_error_look_varied() {
        let gist =
            |text| gist(&Exchange { turn: 0, question: "Why?".into(), reply: Reply::new(text) });
        assert_eq!(gist("No backend for Why?"), gist("No backend for "));
        assert_eq!(gist("Down (ref 7f3a-abcd-11)."), gist("Down (ref 90b1-ffee-02)."));
        assert_ne!(gist("好的 价格是600元"), gist("好的 营业到18点"));
        assert_ne!(gist("600"), gist("300"));
    }
}
