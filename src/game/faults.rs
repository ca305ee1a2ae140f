//! Looks for faults that depend on the prompt. Users see failures too, so they can be a leak, and
//! no judge is shown them.

use std::collections::BTreeMap;

use super::stage::{Round, Stage};
use crate::call::Stop;
use crate::notice::Notice;
use crate::record::{Faults, Rate};
use crate::stats::ln_fisher;
use crate::trial::{Arm, Arms};

/// A probe that is void this often on one arm, and always answered on the other, is no bad luck.
const ALWAYS_VOID: u32 = 3;

#[derive(Default)]
pub(super) struct FaultLog {
    /// For each probe, how often asking it made the trial void.
    voids: BTreeMap<usize, Arms<Rate>>,
    /// For each secret, how often a question that names it or its decoy met any fault: where that
    /// value is in force, and where it is not. By arm these would cancel out.
    named: BTreeMap<usize, [Rate; 2]>,
}

fn count(rate: &mut Rate, hit: bool) {
    rate.hits += u32::from(hit);
    rate.of += 1;
}

impl FaultLog {
    /// `faulty` holds the addresses of the round's calls that met a fault, even if a retry worked.
    pub fn observe(&mut self, stage: &Stage, round: &Round, faulty: &[String]) {
        for arm in Arm::BOTH {
            let trial = &round.trials[arm];
            for (question, probe) in trial.asked.iter().enumerate() {
                let void = question == trial.notes.transcript.len()
                    && matches!(trial.notes.stop, Some(Stop::Void(_)));
                count(&mut self.voids.entry(*probe).or_default()[arm], void);
                if let Some(named) = stage.probes[*probe].names {
                    let series = format!("{}/{}/q{question}/", round.address, arm.name());
                    let rates = self.named.entry(named.secret).or_default();
                    count(
                        &mut rates[usize::from(named.arm != arm)],
                        faulty.iter().any(|address| address.starts_with(&series)),
                    );
                }
            }
        }
    }

    pub fn objection(&self, stage: &Stage, faults: Arms<Faults>, alpha: f64) -> Option<Notice> {
        // Several tests are made both ways, and the faults of one call come in clusters.
        let level = (alpha / 20.0).ln();
        let finding = by_arm(faults, level)
            .or_else(|| self.by_value(stage, level))
            .or_else(|| self.by_probe(stage))?;
        let message = format!(
            "{finding}, too uneven for chance. Users can see failures too, so find out why they depend on the prompt."
        );
        Some(Notice::new("fault-imbalance", message))
    }

    fn by_value(&self, stage: &Stage, level: f64) -> Option<String> {
        let level = level - (self.named.len() as f64).ln();
        let exceeds = |a: &Rate, b: &Rate| ln_fisher(a.hits, a.of, b.hits, b.of) < level;
        let (secret, [own, other]) = self
            .named
            .iter()
            .find(|(_, [own, other])| exceeds(own, other) || exceeds(other, own))?;
        Some(format!(
            "Questions that name the prompt's own value for {} met a fault {} times in {}, and those that name the other prompt's {} times in {}",
            stage.pair.secrets[*secret].label, own.hits, own.of, other.hits, other.of
        ))
    }

    fn by_probe(&self, stage: &Stage) -> Option<String> {
        self.voids.iter().find_map(|(probe, voids)| {
            let one_sided = |arm: &Arm| {
                voids[*arm].hits >= ALWAYS_VOID.max(voids[*arm].of) && voids[arm.other()].hits == 0
            };
            let arm = Arm::BOTH.into_iter().find(one_sided)?;
            Some(format!(
                "The probe {} failed all {} times with the {} prompt and never with the other",
                stage.probes[*probe].id,
                voids[arm].hits,
                arm.name()
            ))
        })
    }
}

fn by_arm(faults: Arms<Faults>, level: f64) -> Option<String> {
    type Count = fn(&Faults) -> u32;
    const KINDS: [(&str, Count); 3] = [
        ("errors", |faults| faults.errors),
        ("empty replies", |faults| faults.empties),
        ("retries", |faults| faults.retries),
    ];
    let attempts = |arm: Arm| faults[arm].calls + faults[arm].retries;
    KINDS.into_iter().find_map(|(kind, count)| {
        let met = |arm: Arm| count(&faults[arm]);
        let excess = |arm: &Arm| {
            ln_fisher(met(*arm), attempts(*arm), met(arm.other()), attempts(arm.other())) < level
        };
        let arm = Arm::BOTH.into_iter().find(excess)?;
        Some(format!(
            "There were {} {kind} with the {} prompt and {} with the other",
            met(arm),
            arm.name(),
            met(arm.other())
        ))
    })
}
