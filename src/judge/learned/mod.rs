//! The `learned` judge: it finds leaks that are never stated, with no model of its own.
//!
//! Each pair is reduced to cues. The search pools them over groups of probes and scores every
//! difference between the arms. One that is beyond luck becomes a rule; one that is only promising
//! becomes a hunch, which rehearsal then tests on fresh answers.

mod blend;
mod cues;
mod examples;
mod explain;
mod frozen;
mod hunch;
mod numbers;
mod rule;
mod scope;
mod search;

use std::sync::Arc;

use blend::Blend;
use cues::{Cue, Kind};
use examples::Examples;
use frozen::Frozen;
use hunch::Hunches;
use numbers::Listed;
use rule::Record;
use scope::{Group, Probes};
use search::Candidate;

use super::scripted::{Allowance, LabelledPair, Learner, Reader, SearchResult, Signal};
use crate::probe::{Probe, ProbeId};
use crate::prompt::{PromptPair, Secret};

/// The score at which a candidate needs no follow-up. Luck gets there in well under 1% of games.
const PROOF: f64 = 9.5;
/// The score above which a candidate is not left unproven without asking more.
const UNSETTLED: f64 = 4.5;
const MOST_RULES: usize = 4;

pub(crate) struct Learned {
    probes: Probes,
    secrets: Vec<Secret>,
    listed: Listed,
    groups: Vec<Group>,
    examples: Examples,
    blend: Blend,
    hunches: Hunches,
    proven: Option<(Frozen, Signal)>,
    /// What was proven in an earlier block of examples.
    carried: Option<(Frozen, Signal)>,
}

impl Learned {
    pub fn new<'a>(pair: &PromptPair, probes: impl Iterator<Item = (ProbeId, &'a Probe)>) -> Self {
        let probes: Probes = probes.map(|(id, probe)| (id, probe.clone())).collect();
        Self {
            secrets: pair.secrets.clone(),
            listed: Listed::in_both(pair),
            groups: scope::groups(&probes),
            probes,
            examples: Examples::default(),
            blend: Blend::default(),
            hunches: Hunches::default(),
            proven: None,
            carried: None,
        }
    }

    /// More of the probes behind a faint but broad difference, which no short follow-up can prove.
    fn unsettled(&self, candidates: &[Candidate]) -> Vec<ProbeId> {
        let promising = candidates.iter().take_while(|candidate| candidate.score >= UNSETTLED);
        let mut groups = promising.map(|candidate| &self.groups[candidate.group]);
        let Some(group) = groups.find(|group| group.members.len() > 2) else { return Vec::new() };
        let from = self.examples.list.len() % group.members.len();
        group.members.keys().copied().cycle().skip(from).take(32).collect()
    }

    /// The best of the proven candidates, leaving out those that only say the same again.
    fn best_rules(&self, proven: impl Iterator<Item = Candidate>) -> Option<(Frozen, Signal)> {
        let mut chosen = Vec::new();
        let mut explained = vec![false; self.examples.list.len()];
        for candidate in proven {
            let record = Record::of(&candidate, &self.examples, &self.groups);
            let known = record.wins.iter().filter(|example| explained[**example]).count();
            if chosen.len() < MOST_RULES && 4 * known < 3 * record.wins.len() {
                record.wins.iter().for_each(|example| explained[*example] = true);
                let cue = self.examples.cue(candidate.test);
                chosen.extend(record.into_rule(
                    &candidate,
                    cue,
                    &self.groups,
                    &self.probes,
                    &self.secrets,
                ));
            }
        }
        chosen.sort_by(|a, b| b.1.gap.total_cmp(&a.1.gap));
        let (rules, signals): (Vec<_>, Vec<_>) = chosen.into_iter().unzip();
        let signal = signals.into_iter().next();
        let listed = self.listed.clone();
        match self.blend.proven(&self.examples) {
            Some((blend, wide)) if signal.as_ref().is_none_or(|signal| wide.gap > signal.gap) => {
                Some((Frozen { rules, blend: Some(blend), listed }, wide))
            }
            _ => Some((Frozen { rules, blend: None, listed }, signal?)),
        }
    }
}

impl Learner for Learned {
    fn study(&mut self, pair: LabelledPair) {
        // A very long run is searched a block at a time, and only what was proven is carried over.
        if self.examples.is_full() {
            self.search(Allowance::default());
            self.carried = self.proven.clone();
            (self.examples, self.blend) = Default::default();
            self.hunches.forget();
        }
        self.examples.add(pair, &self.listed);
        self.blend.study(&self.examples);
    }

    fn search(&mut self, allowed: Allowance) -> SearchResult {
        let candidates = search::candidates(&self.examples, &self.groups);
        self.hunches.judge(&self.examples, &self.groups);
        let beyond_luck =
            candidates.iter().take_while(|candidate| candidate.score >= PROOF).take(40);
        let mut proven: Vec<Candidate> =
            beyond_luck.chain(self.hunches.confirmed()).copied().collect();
        // A word explains a leak better than a fragment of it that happened to score a little more.
        let merit = |candidate: &Candidate| match self.examples.cue(candidate.test) {
            Cue::Has(Kind::Characters, _) => 0.7 * candidate.score,
            // So does what a right guess gets, better than what it does not.
            _ if !candidate.on_first => 0.97 * candidate.score,
            _ => candidate.score,
        };
        proven.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
        self.proven = self.best_rules(proven.into_iter()).or_else(|| self.carried.clone());
        self.hunches.take_up(&candidates, allowed, &self.examples, &self.groups);
        SearchResult {
            signal: self.proven.as_ref().map(|(_, signal)| signal.clone()),
            wanted: self.hunches.wanted(),
            later: if self.proven.is_none() { self.unsettled(&candidates) } else { Vec::new() },
        }
    }

    fn freeze(&self) -> serde_json::Value {
        serde_json::json!(self.proven.as_ref().map_or(&Frozen::default(), |(frozen, _)| frozen))
    }

    fn thaw(&self, frozen: serde_json::Value) -> serde_json::Result<Arc<dyn Reader>> {
        Ok(Arc::new(serde_json::from_value::<Frozen>(frozen)?))
    }
}
