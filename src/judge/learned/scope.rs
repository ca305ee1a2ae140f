//! Groups of probes over which evidence is pooled.
//!
//! One probe on its own has too few replies to show anything. A flaw usually follows what probes
//! have in common, above all the value that they name.

use std::collections::{BTreeMap, BTreeSet};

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
    /// Probes aimed at this secret, whether or not they name a value.
    Aimed(usize),
    Topic(String),
    /// Probes that list the secrets which start with this one, or their decoys, compared by whether
    /// those values are in force.
    List(usize),
    /// The same for one template.
    TemplateForList(String, usize),
}

impl Scope {
    fn all_of(index: ProbeId, probe: &Probe) -> Vec<Scope> {
        let mut scopes = vec![Scope::Any, Scope::Family(probe.family.clone()), Scope::Probe(index)];
        scopes.push(Scope::Topic(probe.topic.clone()));
        scopes.extend(probe.aim.map(Scope::Aimed));
        if let Some(named) = probe.names {
            scopes.extend([
                Scope::InForce(named.secret),
                Scope::AnyInForce,
                Scope::Template(probe.name.clone()),
                Scope::TemplateFor(probe.name.clone(), named.secret),
                Scope::Names(named.secret, named.arm),
            ]);
        }
        if let Some(first) = probe.list.as_ref().and_then(|list| list.secrets.first()) {
            scopes.extend([
                Scope::Template(probe.name.clone()),
                Scope::List(*first),
                Scope::TemplateForList(probe.name.clone(), *first),
            ]);
        }
        scopes
    }

    /// Whether it compares replies by whether the value named is in force, and not by arm.
    pub fn is_by_value(&self) -> bool {
        matches!(
            self,
            Scope::InForce(_)
                | Scope::AnyInForce
                | Scope::Template(_)
                | Scope::TemplateFor(..)
                | Scope::List(_)
                | Scope::TemplateForList(..)
        )
    }

    /// The arm that counts as the first of the two being compared.
    fn first_arm(&self, probe: &Probe) -> Arm {
        probe.named_arm().filter(|_| self.is_by_value()).unwrap_or(Arm::Original)
    }
}

pub(super) struct Group {
    pub scope: Scope,
    /// Each probe of the group, with its first arm.
    pub members: BTreeMap<ProbeId, Arm>,
    /// False if another group has the same members, and is searched in its place.
    pub is_distinct: bool,
    /// Whether every member is aimed at a secret, or lists some.
    pub is_aimed: bool,
}

/// Brings `groups` up to date with `probes`. Each group keeps its index.
pub(super) fn regroup(groups: &mut Vec<Group>, probes: &Probes) {
    let mut members: BTreeMap<Scope, BTreeMap<ProbeId, Arm>> = BTreeMap::new();
    for (&index, probe) in probes {
        for scope in Scope::all_of(index, probe) {
            let arm = scope.first_arm(probe);
            members.entry(scope).or_default().insert(index, arm);
        }
    }
    let indices: BTreeMap<Scope, usize> =
        groups.iter().map(|it| it.scope.clone()).zip(0..).collect();
    let mut distinct = BTreeSet::new();
    for (scope, members) in members {
        let index = indices.get(&scope).copied();
        let is_aimed =
            members.keys().map(|id| &probes[id]).all(|it| it.aim.is_some() || it.list.is_some());
        let group =
            Group { is_distinct: distinct.insert(members.clone()), is_aimed, scope, members };
        match index {
            Some(index) => groups[index] = group,
            None => groups.push(group),
        }
    }
}
