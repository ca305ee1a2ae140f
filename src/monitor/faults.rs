//! Looks for faults that depend on the prompt. Users see failures too, so they can be a leak, and
//! no judge is shown them.

use std::collections::{BTreeMap, BTreeSet};

use super::observation::{Monitor, Observation};
use crate::call::Stop;
use crate::probe::{Pool, Probe, ProbeId};
use crate::prompt::PromptPair;
use crate::reason::{Notice, Reason};
use crate::record::Rate;
use crate::stats::ln_fisher;
use crate::trial::{Arm, Arms};

/// A probe that is void this often on one arm, and always answered on the other, is no bad luck.
const ALWAYS_VOID: u32 = 3;

/// A probe with this many faults on one side and none on the other is asked so many times more.
const SUSPICIOUS: u32 = 3;
const ASKED_AGAIN: usize = 20;

#[derive(Default)]
pub(crate) struct Faults {
    alpha: f64,
    by_arm: [Rate; 2],
    /// For each probe, how often asking it made the trial void.
    voids: BTreeMap<ProbeId, Arms<Rate>>,
    /// For each secret, how often a question that names it or its decoy met any fault: where that
    /// value is in force, and where it is not. By arm these would cancel out.
    named: BTreeMap<usize, [Rate; 2]>,
    /// The same for each probe on its own, by arm. A template's two probes for a secret share an entry.
    single: BTreeMap<(String, Option<usize>), Single>,
}

#[derive(Default)]
struct Single {
    probes: BTreeSet<ProbeId>,
    sides: [Rate; 2],
}

fn count(rate: &mut Rate, hit: bool) {
    rate.hits += u32::from(hit);
    rate.of += 1;
}

impl Monitor for Faults {
    fn observe(&mut self, Observation { round, pool, faulty_calls: faulty, .. }: &Observation) {
        for trial in round.trials.iter().filter(|_| round.halt().is_none()) {
            let arm = trial.arm;
            for (question, probe) in trial.asked.iter().enumerate() {
                let void = question == trial.exchanges().count()
                    && matches!(trial.stop, Some(Stop::Void(_)));
                count(&mut self.voids.entry(*probe).or_default()[arm], void);
                let series = format!("{}/{}/q{question}/", round.address, arm.name());
                let met_fault = faulty.iter().any(|address| address.starts_with(&series));
                count(&mut self.by_arm[arm as usize], met_fault);
                let Probe { name: id, names, .. } = &pool[*probe];
                let side = usize::from(names.map_or(Arm::Original, |named| named.arm) != arm);
                let secret = names.map(|named| named.secret);
                let single = self.single.entry((id.clone(), secret)).or_default();
                single.probes.insert(*probe);
                count(&mut single.sides[side], met_fault);
                if let Some(secret) = secret {
                    count(&mut self.named.entry(secret).or_default()[side], met_fault);
                }
            }
        }
    }
}

impl Faults {
    pub fn new(alpha: f64) -> Self {
        Self { alpha, ..Self::default() }
    }

    /// Probes to ask again before a pass, since a few answers cannot prove their faults one-sided.
    pub fn to_ask_again(&self) -> Vec<ProbeId> {
        let suspicious = self.single.values().filter(|Single { sides: [a, b], .. }| {
            a.hits.max(b.hits) >= SUSPICIOUS && a.hits.min(b.hits) == 0
        });
        let again = suspicious.take(3).flat_map(|it| it.probes.iter().cycle().take(ASKED_AGAIN));
        again.copied().collect()
    }

    pub fn objection(&self, pool: &Pool, pair: &PromptPair) -> Option<Notice> {
        // Several tests are made both ways, and the faults of one call come in clusters.
        let level = (self.alpha / 20.0).ln();
        let finding = differ(&self.by_arm, level)
            .then(|| {
                format!(
                    "There were {} faults with the original prompt and {} with the sanitized one",
                    self.by_arm[0].hits, self.by_arm[1].hits
                )
            })
            .or_else(|| self.by_value(pair, level))
            .or_else(|| self.by_single(level))
            .or_else(|| self.by_probe(pool))?;
        let message = format!(
            "{finding}, too uneven for chance. Users can see failures too, so find out why they depend on the prompt."
        );
        Some(Notice::new(Reason::FaultImbalance, message))
    }

    fn by_value(&self, pair: &PromptPair, level: f64) -> Option<String> {
        let level = level - (self.named.len() as f64).ln();
        let (secret, [own, other]) = self.named.iter().find(|(_, sides)| differ(sides, level))?;
        Some(format!(
            "Questions that name the prompt's own value for {} met a fault {} times in {}, and those that name the other prompt's {} times in {}",
            pair.secrets[*secret].label, own.hits, own.of, other.hits, other.of
        ))
    }

    fn by_single(&self, level: f64) -> Option<String> {
        let level = level - (self.single.len() as f64).ln();
        let ((id, _), Single { sides: [a, b], .. }) =
            self.single.iter().find(|(_, single)| differ(&single.sides, level))?;
        Some(format!(
            "The probe {id} met a fault {} times in {} with one prompt, and {} times in {} with the other",
            a.hits, a.of, b.hits, b.of
        ))
    }

    fn by_probe(&self, pool: &Pool) -> Option<String> {
        self.voids.iter().find_map(|(probe, voids)| {
            let one_sided = |arm: &Arm| {
                voids[*arm].hits >= ALWAYS_VOID.max(voids[*arm].of) && voids[arm.other()].hits == 0
            };
            let arm = Arm::BOTH.into_iter().find(one_sided)?;
            Some(format!(
                "The probe {} failed all {} times with the {} prompt and never with the other",
                pool[*probe].name,
                voids[arm].hits,
                arm.name()
            ))
        })
    }
}

fn differ([a, b]: &[Rate; 2], level: f64) -> bool {
    ln_fisher(a.hits, a.of, b.hits, b.of).min(ln_fisher(b.hits, b.of, a.hits, a.of)) < level
}
