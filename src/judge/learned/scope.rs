//! Groups of probes over which evidence is pooled.
//!
//! One probe on its own has too few replies to show anything. A flaw usually follows what probes
//! have in common, above all the value that they name.

use std::collections::BTreeMap;

use crate::probe::{Probe, ProbeId};
use crate::trial::Arm;

pub(super) type Probes = BTreeMap<ProbeId, Probe>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scope {
    Any,
    /// Probes that name this secret or its decoy, compared by whether that value is in force.
    InForce(usize),
    /// The same over all secrets.
    AnyInForce,
    /// The same for one template only.
    Template(String),
    /// The same for one template and one secret.
    TemplateFor(String, usize),
    /// Probes that name this secret (on the original arm) or its decoy.
    Names(usize, Arm),
    Family(String),
    Probe(ProbeId),
}

impl Scope {
    fn all_of(index: ProbeId, probe: &Probe) -> Vec<Scope> {
        let mut scopes = vec![Scope::Any, Scope::Family(probe.family.clone()), Scope::Probe(index)];
        if let Some(named) = probe.names {
            scopes.extend([
                Scope::InForce(named.secret),
                Scope::AnyInForce,
                Scope::Template(probe.name.clone()),
                Scope::TemplateFor(probe.name.clone(), named.secret),
                Scope::Names(named.secret, named.arm),
            ]);
        }
        scopes
    }

    /// The arm that counts as the first of the two being compared.
    fn first_arm(&self, probe: &Probe) -> Arm {
        match (self, probe.names) {
            (
                Scope::InForce(_) | Scope::AnyInForce | Scope::Template(_) | Scope::TemplateFor(..),
                Some(named),
            ) => named.arm,
            _ => Arm::Original,
        }
    }
}

pub(super) struct Group {
    pub scope: Scope,
    /// Each probe of the group, with its first arm.
    pub members: BTreeMap<ProbeId, Arm>,
    /// How many groups of this sort there are, each a chance for a fluke.
    pub peers: usize,
}

pub(super) fn groups(probes: &Probes) -> Vec<Group> {
    let mut members: BTreeMap<Scope, BTreeMap<ProbeId, Arm>> = BTreeMap::new();
    for (&index, probe) in probes {
        for scope in Scope::all_of(index, probe) {
            let arm = scope.first_arm(probe);
            members.entry(scope).or_default().insert(index, arm);
        }
    }
    let mut peers = rustc_hash::FxHashMap::default();
    for scope in members.keys() {
        *peers.entry(std::mem::discriminant(scope)).or_insert(0) += 1;
    }
    let mut distinct = std::collections::BTreeSet::new();
    members
        .into_iter()
        .filter(|(_, members)| distinct.insert(members.clone()))
        .map(|(scope, members)| Group {
            peers: peers[&std::mem::discriminant(&scope)],
            scope,
            members,
        })
        .collect()
}
