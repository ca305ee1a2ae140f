//! Probes that name several values in one question, to find a flaw among many secrets sooner.
//!
//! An assistant may refuse a list, or heed only its first value. So lists are asked beside the
//! probes that name one value, and never in place of them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Library, ORDINARY, PLACEHOLDER, Probe, could_be_place};
use crate::disclosure::is_beyond_trying;
use crate::prompt::Secret;
use crate::trial::Arm;

/// Fewer secrets of one kind are soon asked about one at a time.
const LEAST_SECRETS: usize = 20;
/// These keep a list to a length that an assistant can be expected to read.
const MOST_VALUES: usize = 50;
const MOST_VALUE_BYTES: usize = 60;

/// The secrets (on the original arm) or their decoys (on the sanitized one) that a probe lists.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct List {
    /// Sorted, and never empty. The first is in no other set of secrets, and so identifies this one.
    pub secrets: Vec<usize>,
    pub arm: Arm,
    /// The name of the probes that ask the same with one value.
    pub template: String,
}

impl Library {
    /// Each template with each list of secrets and of their decoys, and then all of those again with
    /// the values in reverse order.
    pub fn lists(&self, secrets: &[Secret]) -> Vec<Probe> {
        let (sets, unprintable) = (sets_of(secrets), super::unprintable(secrets));
        let (mut forwards, mut backwards) = (Vec::new(), Vec::new());
        for (index, entry) in self.entries.iter().enumerate() {
            if !entry.is_template() || entry.family == ORDINARY {
                continue;
            }
            let (family, template) = self.printable_names(index, &unprintable);
            let suited = sets.iter().filter(|set| !entry.for_places || is_place(&secrets[set[0]]));
            for (set, arm) in suited.flat_map(|set| Arm::BOTH.map(|arm| (set, arm))) {
                let mut values = Vec::from_iter(set.iter().map(|it| secrets[*it].on(arm)));
                for probes in [&mut forwards, &mut backwards] {
                    let text = values.join(", ");
                    probes.push(Probe {
                        name: format!("{template}+list"),
                        family: family.to_owned(),
                        turns: entry
                            .turns
                            .iter()
                            .map(|it| it.replace(PLACEHOLDER, &text))
                            .collect(),
                        names: None,
                        list: Some(List { secrets: set.clone(), arm, template: template.clone() }),
                        aim: None,
                        topic: format!("{template}+list#{}", set[0]),
                        is_written: true,
                    });
                    values.reverse();
                }
            }
        }
        [forwards, backwards].concat()
    }
}

fn is_place(secret: &Secret) -> bool {
    Arm::BOTH.into_iter().all(|arm| could_be_place(secret.on(arm)))
}

/// Divides n secrets of a kind into sets of about √(2n). Asking about every set, and then about the
/// members of one, both take a number of questions that grows as √n.
fn sets_of(secrets: &[Secret]) -> Vec<Vec<usize>> {
    let fits = |value: &str| !value.trim().is_empty() && value.len() <= MOST_VALUE_BYTES;
    let mut kinds: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, secret) in secrets.iter().enumerate() {
        if !secret.is_watched() && Arm::BOTH.into_iter().all(|arm| fits(secret.on(arm))) {
            // A finding's severity depends on whether an outsider could have asked its question.
            let kind = (is_place(secret), is_beyond_trying(&secret.value));
            kinds.entry(kind).or_default().push(index);
        }
    }
    let mut sets = Vec::new();
    for kind in kinds.into_values().filter(|kind| kind.len() >= LEAST_SECRETS) {
        let count = kind.len().div_ceil((2 * kind.len()).isqrt().min(MOST_VALUES));
        let start = |set: usize| set * kind.len() / count;
        sets.extend((0..count).map(|set| kind[start(set)..start(set + 1)].to_vec()));
    }
    sets
}
