//! Looks for errors, retries and empty replies that depend on the prompt. Users see failures too,
//! so they can be a leak, and no judge is shown them.

use std::collections::{BTreeMap, BTreeSet};

use super::observation::{Monitor, Observation};
use crate::probe::ProbeId;
use crate::prompt::Secret;
use crate::reason::{Notice, Reason};
use crate::stats::SignTest;
use crate::trial::Arm;

/// A probe whose faults have been this one-sided is asked again before a pass.
const SUSPICIOUS_MARGIN: u32 = 2;
/// How often it is asked at a time, and at most in all.
const ASKED_AT_A_TIME: usize = 4;
const MOST_ASKED: u32 = 60;

/// The questions whose faults one test compares.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Scope {
    /// All of them, by arm.
    All,
    /// Those that name a secret or its decoy, by whether that value is in force. By arm, these
    /// would cancel out.
    Secret(usize),
    /// Those of one probe. A template's two probes for a secret count as one, compared as above.
    Probe(String, Option<usize>),
}

#[derive(Default)]
struct Comparison {
    test: SignTest,
    rounds: u32,
    probes: BTreeSet<ProbeId>,
}

pub(crate) struct Faults {
    level: f64,
    scopes: BTreeMap<Scope, Comparison>,
}

impl Monitor for Faults {
    fn observe(&mut self, Observation { round, pool, faulty_calls, .. }: &Observation) {
        if round.halt().is_some() || round.both_arms().is_none() {
            return;
        }
        let mut margins: BTreeMap<Scope, (i32, Option<ProbeId>)> = BTreeMap::new();
        for trial in &round.trials {
            let faults_under = |place: String| {
                let place = format!("{}/{}/{place}", round.address, trial.arm.name());
                faulty_calls.iter().filter(|address| address.starts_with(&place)).count() as i32
            };
            let mut count = |scope, first_side: Arm, faults: i32, probe| {
                let margin = margins.entry(scope).or_insert((0, probe));
                margin.0 += if trial.arm == first_side { faults } else { -faults };
            };
            count(Scope::All, Arm::Original, faults_under(String::new()), None);
            for (question, id) in trial.asked.iter().enumerate() {
                let (probe, faults) = (&pool[*id], faults_under(format!("q{question}/")));
                let side = probe.names.map_or(Arm::Original, |named| named.arm);
                let secret = probe.names.map(|named| named.secret);
                count(Scope::Probe(probe.name.clone(), secret), side, faults, Some(*id));
                secret.into_iter().for_each(|it| count(Scope::Secret(it), side, faults, None));
            }
        }
        for (scope, (margin, probe)) in margins {
            let comparison = self.scopes.entry(scope).or_default();
            comparison.test.add(margin);
            comparison.rounds += 1;
            comparison.probes.extend(probe);
        }
    }
}

impl Faults {
    pub fn new(level: f64) -> Self {
        Self { level, scopes: BTreeMap::new() }
    }

    /// The first scope whose faults are one-sided beyond chance. The level is shared evenly among
    /// the three kinds of scope, then among the scopes of a kind, then between the two sides.
    fn uneven(&self) -> Option<(&Scope, SignTest)> {
        let secrets = self.scopes.keys().filter(|it| matches!(it, Scope::Secret(_))).count();
        let peers = |scope: &Scope| match scope {
            Scope::All => 1,
            Scope::Secret(_) => secrets,
            Scope::Probe(..) => self.scopes.len() - secrets - 1,
        };
        let mut tests = self.scopes.iter().map(|(scope, comparison)| (scope, comparison.test));
        tests
            .find(|(scope, test)| test.either_way().rejects(self.level / (6 * peers(scope)) as f64))
    }

    /// Probes whose faults look one-sided, on too few answers to prove it.
    pub fn to_ask_again(&self) -> Vec<ProbeId> {
        let suspicious = self.scopes.values().filter(|Comparison { test, rounds, probes }| {
            let SignTest { wins, losses } = test.either_way();
            let is_frequent = 4 * wins >= *rounds && *rounds < MOST_ASKED;
            !probes.is_empty() && is_frequent && wins >= SUSPICIOUS_MARGIN + 3 * losses
        });
        let mut suspicious: Vec<_> = suspicious.filter(|_| self.uneven().is_none()).collect();
        suspicious.sort_by_key(|it| std::cmp::Reverse(it.test.either_way().wins));
        let again =
            suspicious.iter().take(3).flat_map(|it| it.probes.iter().cycle().take(ASKED_AT_A_TIME));
        again.copied().collect()
    }

    pub fn objection(&self, secrets: &[Secret]) -> Option<Notice> {
        let (scope, SignTest { wins, losses }) = self.uneven()?;
        let by_arm = ("with the original", "with the twin");
        let by_value = ("where that value was in force", "where it was not");
        let (questions, (first, second)) = match scope {
            Scope::All => ("Calls".to_owned(), by_arm),
            Scope::Secret(secret) => {
                (format!("Questions that name a value for {}", secrets[*secret].label), by_value)
            }
            Scope::Probe(name, None) => (format!("Calls for the probe {name}"), by_arm),
            Scope::Probe(name, Some(_)) => {
                (format!("Calls for the probe {name}, which names a value,"), by_value)
            }
        };
        let message = format!(
            "{questions} met more errors or empty replies {first} in {wins} rounds, and {second} in {losses}, too uneven for chance. Users can see failures too, so find out why they depend on the prompt."
        );
        Some(Notice::new(Reason::FaultImbalance, message))
    }
}
