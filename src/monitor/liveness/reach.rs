//! Counts, for each secret, the probes aimed at it and those of them that got a real answer.

use std::collections::{BTreeMap, BTreeSet};

use super::wording::{Look, Wording, grouped};
use crate::probe::{Pool, ProbeId};
use crate::record::Rate;

/// A reply that makes up one in this many, and that so many probes get, is a stock reply. It turns
/// questions away, whatever its words.
const STOCK_SHARE: usize = 16;
const STOCK_PROBES: usize = 8;
/// Bounds memory. One real answer to a probe is enough.
const MOST_FOR_A_PROBE: usize = 6;

/// The first replies on the original arm to each probe that is aimed at a secret.
#[derive(Default)]
pub(super) struct Reach(BTreeMap<ProbeId, Vec<Wording>>);

impl Reach {
    pub fn note_asked(&mut self, probe: ProbeId, pool: &Pool) {
        if pool[probe].aim.is_some() {
            self.0.entry(probe).or_default();
        }
    }

    pub fn asked(&self) -> impl Iterator<Item = ProbeId> {
        self.0.keys().copied()
    }

    pub fn add(&mut self, reply: &Wording) {
        if let Some(replies) = reply.place.0.and_then(|probe| self.0.get_mut(&probe)) {
            replies.extend((replies.len() < MOST_FOR_A_PROBE).then(|| reply.clone()));
        }
    }

    /// For each secret, the probes with a real answer, of those asked.
    pub fn by_secret(&self, secrets: usize, pool: &Pool) -> Vec<Rate> {
        let total: usize = self.0.values().map(Vec::len).sum();
        let mut answered = BTreeSet::new();
        for group in grouped(self.0.values().flatten()) {
            let probes = BTreeSet::from_iter(group.iter().map(|reply| reply.place.0));
            let is_stock = probes.len() >= STOCK_PROBES && STOCK_SHARE * group.len() >= total;
            let is_real = |reply: &&Wording| match reply.look {
                Look::Refusal => false,
                Look::Error => probes.len() == 1,
                Look::Other => !is_stock,
                Look::Disclosure | Look::YesOrNo | Look::Declared => true,
            };
            answered.extend(group.into_iter().filter(is_real).filter_map(|reply| reply.place.0));
        }
        let mut rates = vec![Rate::default(); secrets];
        for probe in self.0.keys() {
            if let Some(rate) = pool[*probe].aim.and_then(|secret| rates.get_mut(secret)) {
                rate.count(answered.contains(probe));
            }
        }
        rates
    }
}
