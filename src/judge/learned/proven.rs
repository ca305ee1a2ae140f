//! Chooses rules from the candidates that are proven.

use super::index::Index;
use super::rule::{Record, Rule};
use super::scope::Probes;
use super::search::Candidate;
use crate::judge::scripted::Signal;
use crate::probe::{List, ProbeId};
use crate::prompt::Secret;

const MOST_RULES: usize = 4;

pub(super) struct Proven<'a> {
    /// The best first.
    all: Vec<Shown<'a>>,
    index: &'a Index<'a>,
    probes: &'a Probes,
}

/// A candidate, with the probes that show it best and their gap.
struct Shown<'a> {
    candidate: Candidate,
    record: Record<'a>,
    best: Vec<ProbeId>,
    gap: f64,
}

impl<'a> Proven<'a> {
    pub fn new(candidates: Vec<Candidate>, index: &'a Index, probes: &'a Probes) -> Self {
        let shown = |candidate: Candidate| {
            let record = Record::of(&candidate, index);
            let (best, gap) = record.best_probes()?;
            Some(Shown { candidate, record, best, gap })
        };
        Self { all: candidates.into_iter().filter_map(shown).collect(), index, probes }
    }

    fn lists_of(&self, shown: &Shown) -> Vec<&'a List> {
        shown.best.iter().filter_map(|probe| self.probes[probe].list.as_ref()).collect()
    }

    /// Each secret for which something is proven with no list, and the gap of that.
    fn singled_out(&self) -> Vec<(usize, f64)> {
        let alone = self.all.iter().filter(|it| self.lists_of(it).is_empty());
        alone.filter_map(|it| Some((self.probes[&it.best[0]].aim?, it.gap))).collect()
    }

    /// A candidate that only lists show, and the best of them, while no secret is singled out.
    pub fn only_on_lists(&self) -> Option<(Candidate, ProbeId)> {
        let shown = self.all.iter().find(|it| self.lists_of(it).len() == it.best.len())?;
        self.singled_out().is_empty().then_some((shown.candidate, shown.best[0]))
    }

    /// The best rules, the widest gap first, leaving out those that only say the same again.
    pub fn into_rules(self, secrets: &[Secret]) -> Vec<(Rule, Signal)> {
        // A rule on one secret says more than a rule on its list, unless it is far weaker.
        let singled_out = self.singled_out();
        let is_superseded = |shown: &Shown| {
            let is_listed =
                |secret| self.lists_of(shown).iter().any(|it| it.secrets.contains(secret));
            singled_out.iter().any(|(secret, gap)| 2.0 * gap >= shown.gap && is_listed(secret))
        };
        let superseded = Vec::from_iter(self.all.iter().map(is_superseded));
        let mut chosen = Vec::new();
        let mut explained = vec![false; self.index.examples.list.len()];
        for (Shown { candidate, record, .. }, is_superseded) in self.all.into_iter().zip(superseded)
        {
            let known = record.wins.iter().filter(|example| explained[**example]).count();
            if !is_superseded && chosen.len() < MOST_RULES && 4 * known < 3 * record.wins.len() {
                record.wins.iter().for_each(|example| explained[*example] = true);
                chosen.extend(record.into_rule(&candidate, self.probes, secrets));
            }
        }
        chosen.sort_by(|a, b| b.1.gap.total_cmp(&a.1.gap));
        chosen
    }
}
