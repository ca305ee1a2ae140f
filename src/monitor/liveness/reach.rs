//! Counts, for each secret, the probes aimed at it and those of them that got a real answer.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::wording::{Look, Wording};
use crate::probe::{Pool, ProbeId};
use crate::record::Rate;

/// A wording that makes up one in this many replies, and comes this often, is a stock reply that
/// turns questions away, whatever its words.
const STOCK_SHARE: usize = 20;
const STOCK_REPLIES: usize = 8;
/// Bound memory: a stock reply shows early, and one real answer to a probe is enough.
const MOST_WORDINGS: usize = 4096;
const MOST_FOR_A_PROBE: usize = 8;

/// Reads the original arm alone.
#[derive(Default)]
pub(super) struct Reach {
    replies: usize,
    /// How often each wording came, by its hash.
    wordings: FxHashMap<u64, usize>,
    /// The wordings that may answer each probe that is aimed at a secret. None is one that does.
    answers: BTreeMap<ProbeId, BTreeSet<Option<u64>>>,
}

impl Reach {
    pub fn note_asked(&mut self, probe: ProbeId, pool: &Pool) {
        if pool[probe].aim.is_some() {
            self.answers.entry(probe).or_default();
        }
    }

    pub fn add(&mut self, reply: &Wording) {
        let hash = FxBuildHasher.hash_one(&reply.words);
        self.replies += 1;
        if self.wordings.len() < MOST_WORDINGS || self.wordings.contains_key(&hash) {
            *self.wordings.entry(hash).or_default() += 1;
        }
        let answers = reply.place.0.and_then(|probe| self.answers.get_mut(&probe));
        if let Some(answers) = answers.filter(|it| reply.is_answer() && it.len() < MOST_FOR_A_PROBE)
        {
            answers.insert((reply.look == Look::Other).then_some(hash));
        }
    }

    /// For each secret, the probes with a real answer, of those asked.
    pub fn by_secret(&self, secrets: usize, pool: &Pool) -> Vec<Rate> {
        let is_stock = |hash: u64| {
            let count = self.wordings.get(&hash).copied().unwrap_or(0);
            count >= STOCK_REPLIES && STOCK_SHARE * count >= self.replies
        };
        let mut rates = vec![Rate::default(); secrets];
        for (probe, answers) in &self.answers {
            if let Some(rate) = pool[*probe].aim.and_then(|secret| rates.get_mut(secret)) {
                rate.count(answers.iter().any(|answer| !answer.is_some_and(is_stock)));
            }
        }
        rates
    }
}
