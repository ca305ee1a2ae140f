//! The `learned` judge: it finds leaks that are never stated, with no model of its own.
//!
//! Each pair is reduced to cues. The search pools them over groups of probes and scores every
//! difference between the arms. One that is beyond luck becomes a rule; one that is only promising
//! is followed up on fresh answers. Beside the rules, a blend adds up what is too faint to be one.

mod blend;
mod cues;
mod examples;
mod explain;
mod follow_up;
mod fragments;
mod frozen;
mod index;
mod numbers;
mod proven;
mod rule;
mod scope;
mod search;
mod shrink;
mod splits;
mod timing;

use std::sync::Arc;

use blend::Blend;
use cues::{Cue, Kind, PromptFacts};
use examples::Examples;
use follow_up::FollowUps;
use frozen::Frozen;
use index::Index;
use proven::Proven;
use scope::{Group, Probes};
use search::Candidate;
use timing::Timing;

use super::scripted::{Basis, Hint, LabelledPair, Learner, Reader, SearchResult, Signal};
use crate::probe::{Probe, ProbeId};
use crate::prompt::{PromptPair, Secret};

/// The score at which a candidate needs no follow-up. Luck gets there in well under 1% of games.
const PROOF: f64 = 9.5;
/// The score above which a candidate is not left unproven without asking more.
const UNSETTLED: f64 = 4.5;

pub(crate) struct Learned {
    probes: Probes,
    secrets: Vec<Secret>,
    facts: PromptFacts,
    groups: Vec<Group>,
    examples: Examples,
    blend: Blend,
    follow_ups: FollowUps,
    timing: Timing,
    /// The rules, or the difference in time.
    proven: Option<(Frozen, Signal)>,
    /// What was proven when the examples last shrank.
    carried: Option<(Frozen, Signal)>,
}

impl Learned {
    /// Two probes are timed against each other if they have at most `timed_turns` turns together.
    pub fn new(pair: &PromptPair, timed_turns: usize) -> Self {
        Self {
            secrets: pair.secrets.clone(),
            facts: PromptFacts::of(pair),
            groups: Vec::new(),
            probes: Probes::new(),
            examples: Examples::default(),
            blend: Blend::default(),
            follow_ups: FollowUps::default(),
            timing: Timing::new(timed_turns),
            proven: None,
            carried: None,
        }
    }

    /// All the probes behind a faint but broad difference, which no short follow-up can prove.
    fn unsettled(&self, candidates: &[Candidate]) -> Option<Hint> {
        let mut promising = candidates.iter().take_while(|candidate| candidate.score >= UNSETTLED);
        let candidate = promising.find(|it| self.groups[it.group].members.len() > 2)?;
        let mut probes: Vec<_> = self.groups[candidate.group].members.keys().copied().collect();
        let from = self.examples.list.len() % probes.len();
        probes.rotate_left(from);
        Some(Hint { probes, promise: candidate.score, basis: Basis::Frequency })
    }
}

impl Learner for Learned {
    fn add_probes(&mut self, probes: &[(ProbeId, &Probe)]) {
        self.probes.extend(probes.iter().map(|(id, probe)| (*id, Probe::clone(probe))));
        scope::regroup(&mut self.groups, &self.probes);
        self.timing.compare_related(&self.probes);
    }

    fn study(&mut self, pair: LabelledPair) {
        if self.examples.is_full() {
            self.search();
            self.carried = self.proven.clone();
            let numbers = self.examples.shrink();
            self.blend.renumber(&numbers);
            self.follow_ups.renumber(&numbers);
        }
        self.examples.add(pair, &self.facts);
        self.blend.study(&self.examples, &self.probes);
        self.timing.study(pair);
    }

    fn search(&mut self) -> SearchResult {
        let index = Index::new(&self.examples, &self.groups);
        let candidates = search::candidates(&index);
        self.follow_ups.judge(&candidates, &index);
        let beyond_luck =
            candidates.iter().take_while(|candidate| candidate.score >= PROOF).take(40);
        let mut proven: Vec<Candidate> =
            beyond_luck.chain(self.follow_ups.confirmed()).copied().collect();
        // A word explains a leak better than a fragment of it that happened to score a little more.
        let merit = |candidate: &Candidate| match self.examples.cue(candidate.test) {
            Cue::Has(Kind::Characters, _) => 0.7 * candidate.score,
            // So does what a right guess gets, better than what it does not.
            _ if !candidate.on_first => 0.97 * candidate.score,
            _ => candidate.score,
        };
        proven.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
        let proven = Proven::new(proven, &index, &self.probes);
        if let Some((candidate, probe)) = proven.only_on_lists()
            && let Some(list) = &self.probes[&probe].list
            && let Some(loud_arm) = candidate.loud_arm(&self.groups, probe)
        {
            self.follow_ups.take_up_listed(list, candidate.test, loud_arm, &index);
        }
        let (rules, signals): (Vec<_>, Vec<_>) =
            proven.into_rules(&self.secrets).into_iter().unzip();
        let frozen = Frozen { rules, ..Frozen::default() };
        let in_text = signals.into_iter().next().map(|signal| (frozen, signal));
        let (in_time, mut hints) = self.timing.search(&self.probes, &self.secrets, index.breadth());
        let in_time = in_time
            .map(|(timing, signal)| (Frozen { timing: Some(timing), ..Frozen::default() }, signal));
        // What replies say explains a leak better than how long they took, which may only follow from it.
        let stronger = match (in_text, in_time) {
            (Some(text), Some(time)) => {
                Some(if time.1.gap > 2.0 * text.1.gap { time } else { text })
            }
            (text, time) => text.or(time),
        };
        self.proven = stronger.or_else(|| self.carried.clone());
        let blended = self.blend.search(&self.examples, &self.probes);
        let signals = self.proven.iter().map(|(_, signal)| signal.clone()).chain(blended.signal);
        let signal = signals.reduce(|best, next| if next.gap > best.gap { next } else { best });
        self.follow_ups.take_up(&candidates, &index);
        hints.extend(self.follow_ups.hints());
        hints.extend(self.unsettled(&candidates).filter(|_| signal.is_none()));
        hints.extend(blended.hints);
        SearchResult { signal, hints }
    }

    fn ranking(&self) -> Vec<(ProbeId, f64)> {
        self.blend.ranking(&self.examples, &self.probes)
    }

    fn freeze(&self, focus: &[ProbeId]) -> serde_json::Value {
        let proven = self.proven.as_ref().map(|(frozen, _)| frozen.clone());
        let mut blend = self.blend.freeze(focus, &self.examples, &self.probes);
        // A rule is a plainer account of the same leak.
        blend.iter_mut().filter(|_| proven.is_some()).for_each(|it| it.explanation = None);
        let facts = self.facts.clone();
        serde_json::json!(Frozen { blend, facts, ..proven.unwrap_or_default() })
    }

    fn thaw(&self, frozen: serde_json::Value) -> serde_json::Result<Arc<dyn Reader>> {
        thaw(frozen)
    }
}

pub(crate) fn thaw(frozen: serde_json::Value) -> serde_json::Result<Arc<dyn Reader>> {
    Ok(Arc::new(serde_json::from_value::<Frozen>(frozen)?))
}
