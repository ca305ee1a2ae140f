//! The order in which probes are first asked.

use std::collections::BTreeMap;

use crate::judge::scripted::breadth;
use crate::probe::{Probe, ProbeId};

/// Probes about secrets take every other place, since behaviour turns on them, and lists come first
/// among those. The rest take turns by family, so that every kind of attack is tried early.
pub(super) fn first_asks<'a>(probes: &[(ProbeId, &'a Probe)]) -> Vec<(ProbeId, &'a Probe)> {
    let (lists, others): (Vec<_>, Vec<_>) = probes.iter().partition(|it| it.1.list.is_some());
    let (mut aimed, mut general): (Vec<_>, Vec<_>) =
        others.into_iter().partition(|it: &(ProbeId, &Probe)| it.1.aim.is_some());
    take_turns(&mut general, |_| 1);
    // Among few probes, related ones stay together, which shows a difference soonest. Among many,
    // that would leave the last secrets waiting for thousands of calls.
    if breadth(aimed.len()) > 1.0 {
        take_turns(&mut aimed, |probe| probe.turns.len());
    }
    let about_secrets = lists.into_iter().chain(aimed).enumerate();
    let mut order: Vec<_> = general.into_iter().enumerate().chain(about_secrets).collect();
    order.sort_by_key(|(place, _)| *place);
    order.into_iter().map(|(_, probe)| probe).collect()
}

/// Sorts `probes` so that each family, for each secret, has had about the same `cost` at any point.
fn take_turns(probes: &mut [(ProbeId, &Probe)], cost: fn(&Probe) -> usize) {
    let mut spent: BTreeMap<(&str, Option<usize>), usize> = BTreeMap::new();
    probes.sort_by_cached_key(|&(_, probe)| {
        let spent = spent.entry((&probe.family, probe.aim)).or_default();
        *spent += cost(probe);
        *spent
    });
}
