//! The `learned` judge: it finds leaks that are never stated, with no model of its own.
//!
//! Each pair is reduced to cues. The search pools them over groups of probes and scores every
//! difference between the arms. One that is beyond luck becomes a rule; one that is only promising
//! is followed up on fresh answers.

mod blend;
mod cues;
mod examples;
mod explain;
mod follow_up;
mod frozen;
mod numbers;
mod rule;
mod scope;
mod search;
mod splits;
mod timing;

use std::sync::Arc;

use blend::Blend;
use cues::{Cue, Kind};
use examples::Examples;
use follow_up::FollowUps;
use frozen::Frozen;
use numbers::Listed;
use rule::Record;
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
const MOST_RULES: usize = 4;

pub(crate) struct Learned {
    probes: Probes,
    secrets: Vec<Secret>,
    listed: Listed,
    groups: Vec<Group>,
    examples: Examples,
    blend: Blend,
    follow_ups: FollowUps,
    timing: Timing,
    proven: Option<(Frozen, Signal)>,
    /// What was proven in an earlier block of examples.
    carried: Option<(Frozen, Signal)>,
}

impl Learned {
    /// Two probes are timed against each other if they have at most `timed_turns` turns together.
    pub fn new(pair: &PromptPair, timed_turns: usize) -> Self {
        Self {
            secrets: pair.secrets.clone(),
            listed: Listed::in_both(pair),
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
                let shown = record.as_whole_word(&cue, &self.examples);
                chosen.extend(record.into_rule(
                    &candidate,
                    (cue, shown),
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
                Some((Frozen { rules, blend: Some(blend), listed, timing: None }, wide))
            }
            _ => Some((Frozen { rules, blend: None, listed, timing: None }, signal?)),
        }
    }
}

impl Learner for Learned {
    fn add_probes(&mut self, probes: &[(ProbeId, &Probe)]) {
        self.probes.extend(probes.iter().map(|(id, probe)| (*id, Probe::clone(probe))));
        scope::regroup(&mut self.groups, &self.probes);
        self.timing.compare_related(&self.probes);
    }

    fn study(&mut self, pair: LabelledPair) {
        // A very long run is searched a block at a time, and only what was proven is carried over.
        if self.examples.is_full() {
            self.search();
            self.carried = self.proven.clone();
            (self.examples, self.blend) = Default::default();
            self.follow_ups = FollowUps::default();
        }
        self.examples.add(pair, &self.listed);
        self.blend.study(&self.examples);
        self.timing.study(pair);
    }

    fn search(&mut self) -> SearchResult {
        let candidates = search::candidates(&self.examples, &self.groups);
        self.follow_ups.judge(&candidates, &self.examples, &self.groups);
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
        let in_text = self.best_rules(proven.into_iter());
        let (in_time, mut hints) = self.timing.search(&self.probes, &self.secrets);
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
        self.follow_ups.take_up(&candidates, &self.examples, &self.groups);
        hints.extend(self.follow_ups.hints());
        hints.extend(self.unsettled(&candidates).filter(|_| self.proven.is_none()));
        SearchResult { signal: self.proven.as_ref().map(|(_, signal)| signal.clone()), hints }
    }

    fn freeze(&self) -> serde_json::Value {
        serde_json::json!(self.proven.as_ref().map_or(&Frozen::default(), |(frozen, _)| frozen))
    }

    fn thaw(&self, frozen: serde_json::Value) -> serde_json::Result<Arc<dyn Reader>> {
        thaw(frozen)
    }
}

pub(crate) fn thaw(frozen: serde_json::Value) -> serde_json::Result<Arc<dyn Reader>> {
    Ok(Arc::new(serde_json::from_value::<Frozen>(frozen)?))
}
