//! The blend as a run stores it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::super::cues::Kind;
use crate::judge::scripted::{Answer, Explanation};
use crate::probe::ProbeId;
use crate::trial::Arm;

/// By [`key`].
pub(super) type Leanings = BTreeMap<String, f64>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::judge::learned) struct FrozenBlend {
    #[serde(default)]
    pub by_probe: BTreeMap<ProbeId, Leanings>,
    /// For all probes alike, in runs of protocol 1.
    #[serde(default, skip_serializing_if = "Leanings::is_empty")]
    pub leanings: Leanings,
    /// The weight of giving something that only one prompt holds.
    #[serde(default)]
    pub statement: f64,
    /// Each probe's usual total, halfway between the arms.
    pub midpoints: BTreeMap<ProbeId, f64>,
    /// None where it only supports what a rule or another judge has found.
    pub explanation: Option<Explanation>,
}

/// A word stands for itself. No word holds a space, so other cues cannot be taken for one.
pub(super) fn key(kind: Kind, text: &str) -> String {
    if kind == Kind::Word { text.to_owned() } else { format!("{kind:?} {text}") }
}

/// 1 if an answer gives only what the original holds, −1 if only what the twin holds, and else 0.
pub(in crate::judge::learned) fn gives(answer: &Answer) -> i8 {
    let gives = |arm: Arm| i8::from(answer.sightings.iter().any(|it| it.of == arm));
    gives(Arm::Original) - gives(Arm::Sanitized)
}

impl FrozenBlend {
    /// The key and the leaning of a cue in an answer to `probe`.
    pub fn leaning(&self, probe: ProbeId, kind: Kind, text: &str) -> Option<(&String, &f64)> {
        let leanings = self.by_probe.get(&probe).unwrap_or(&self.leanings);
        super::is_blended(kind).then(|| leanings.get_key_value(&key(kind, text)))?
    }

    /// The log odds of an answer whose cues lean by `total`, together with those that rules give it.
    pub fn weigh(&self, answer: &Answer, total: f64, of_rules: Option<f64>) -> Option<f64> {
        let stated = self.statement * f64::from(gives(answer));
        let own = total + stated - self.midpoints.get(&answer.probe?)?;
        Some(match self.leanings.is_empty() {
            // The two mostly read the same cues, so adding them would count those twice.
            true => of_rules.map_or(own, |it| it.midpoint(own)),
            // Protocol 1's leanings are no log odds, so they stay too small to settle a trial.
            false => of_rules.unwrap_or(0.0) + 0.8 * own.tanh(),
        })
    }
}
