//! A candidate made into something that weighs a single answer.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::cues::{Cue, Kind};
use super::explain::{self, Counts};
use super::index::Index;
use super::scope::Probes;
use super::search::Candidate;
use crate::judge::scripted::{Explanation, Signal, best_probes, per_question, shrunk};
use crate::probe::ProbeId;
use crate::prompt::Secret;
use crate::trial::Arm;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Rule {
    pub cue: Cue,
    /// For each probe, the log odds for the original if the cue is present, and if it is absent.
    pub weights: BTreeMap<ProbeId, (f64, f64)>,
    pub explanation: Explanation,
}

impl Rule {
    /// How much more often each probe shows the cue on one arm than on the other.
    pub fn gaps(&self) -> impl Iterator<Item = (ProbeId, f64)> {
        self.weights.iter().map(|(probe, (present, absent))| {
            // The weights are the logs of p/q and (1 − p)/(1 − q), which gives p and q.
            let (present, absent) = (present.exp(), absent.exp());
            let on_twin = (1.0 - absent) / (present - absent);
            (*probe, (on_twin * (present - 1.0)).abs())
        })
    }
}

/// How a candidate's cue has fallen so far.
pub(super) struct Record<'a> {
    index: &'a Index<'a>,
    /// A probe that has never shown the cue may be left out.
    by_probe: BTreeMap<ProbeId, Counts>,
    total: Counts,
    /// The examples in which only the loud arm shows it.
    pub wins: Vec<usize>,
    stated: usize,
}

impl<'a> Record<'a> {
    pub fn of(candidate: &Candidate, index: &'a Index) -> Self {
        let Index { examples, groups, .. } = index;
        let mut record = Self {
            index,
            by_probe: BTreeMap::new(),
            total: Counts { of: index.size_of(candidate.group) as u32, ..Counts::default() },
            wins: Vec::new(),
            stated: 0,
        };
        for at in index.may_show(candidate.test, candidate.group) {
            let example = &examples.list[at];
            let Some(arm) = candidate.loud_arm(groups, example.probe) else { continue };
            let (loud, quiet) =
                (example.shows(candidate.test, arm), example.shows(candidate.test, arm.other()));
            for counts in [record.by_probe.entry(example.probe).or_default(), &mut record.total] {
                counts.loud += u32::from(loud);
                counts.quiet += u32::from(quiet);
            }
            if loud && !quiet {
                record.wins.push(at);
                record.stated += usize::from(example.stated);
            }
        }
        record
    }

    /// The chance that `probe` shows the cue on its loud arm, and on its quiet one.
    fn rates(&self, probe: ProbeId) -> (f64, f64) {
        let own = self.by_probe.get(&probe).copied().unwrap_or_default();
        let asked = self.index.examples.of_probe(probe).len() as f64;
        let rate = |own_hits: u32, all_hits: u32| {
            let overall = (f64::from(all_hits) + 0.5) / (f64::from(self.total.of) + 1.0);
            shrunk(own_hits.into(), asked, overall)
        };
        (rate(own.loud, self.total.loud), rate(own.quiet, self.total.quiet))
    }

    /// Only probes that have shown the difference themselves: others in the group may not.
    pub fn best_probes(&self) -> Option<(Vec<ProbeId>, f64)> {
        let shown = self.by_probe.iter().filter(|(_, counts)| counts.loud > counts.quiet);
        let gap = |(probe, _): (&ProbeId, _)| {
            let (loud, quiet) = self.rates(*probe);
            (*probe, loud - quiet)
        };
        best_probes(shown.map(gap).collect())
    }

    /// The secret whose probes make up nearly all of the difference, if one does.
    fn secret(&self, probes: &Probes) -> Option<usize> {
        let margin = |counts: &Counts| i64::from(counts.loud) - i64::from(counts.quiet);
        let mut margins: BTreeMap<usize, i64> = BTreeMap::new();
        for (probe, counts) in &self.by_probe {
            if let Some(secret) = probes[probe].aim {
                *margins.entry(secret).or_default() += margin(counts);
            }
        }
        margins
            .into_iter()
            .find(|(_, own)| 5 * own >= 4 * margin(&self.total))
            .map(|(secret, _)| secret)
    }

    /// For a run of characters, the commonest word that holds it in the replies that show it.
    fn as_whole_word(&self, cue: &Cue) -> Option<String> {
        let examples = self.index.examples;
        let Cue::Has(Kind::Characters, run) = cue else { return None };
        let run = run.to_lowercase();
        let piece = run.split(|it: char| !it.is_alphanumeric()).max_by_key(|it| it.len())?;
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        for example in self.wins.iter().map(|index| &examples.list[*index]) {
            let only = Arm::BOTH.into_iter().flat_map(|arm| &example.only[arm]);
            for known in only.map(|id| &examples.cues[*id as usize]) {
                if known.kind == Kind::Word && !piece.is_empty() && known.text.contains(piece) {
                    *counts.entry(&known.text).or_default() += 1;
                }
            }
        }
        counts.into_iter().max_by_key(|(_, count)| *count).map(|(word, _)| word.to_owned())
    }

    pub fn into_rule(
        self,
        candidate: &Candidate,
        probes: &Probes,
        secrets: &[Secret],
    ) -> Option<(Rule, Signal)> {
        let (best, gap) = self.best_probes()?;
        // A probe of two turns takes the place of two others in a trial.
        let for_each_question = |probe: ProbeId| {
            let (loud, quiet) = self.rates(probe);
            (probe, per_question(loud - quiet, probes[&probe].turns.len()))
        };
        let (best, _) = best_probes(best.into_iter().map(for_each_question).collect())?;
        let (groups, cue) = (self.index.groups, self.index.examples.cue(candidate.test));
        let word = self.as_whole_word(&cue);
        let group = &groups[candidate.group];
        let weight = |probe: &ProbeId| {
            let (loud, quiet) = self.rates(*probe);
            let sign =
                if candidate.loud_arm(groups, *probe)? == Arm::Original { 1.0 } else { -1.0 };
            let odds = (sign * (loud / quiet).ln(), sign * ((1.0 - loud) / (1.0 - quiet)).ln());
            (loud > quiet).then_some((*probe, odds))
        };
        let weights = group.members.keys().filter_map(weight).collect();
        let stated = 2 * self.stated > self.wins.len();
        let shown = explain::Shown { cue: &cue, word, best: best[0], stated };
        let mut explanation =
            explain::rule(shown, &group.scope, candidate.on_first, self.total, probes, secrets);
        explanation.secret = explanation.secret.or_else(|| self.secret(probes));
        // Measuring a cue on single values says nothing of the same cue on lists.
        let place = if probes[&best[0]].list.is_some() { " on lists" } else { "" };
        let signal = Signal { key: format!("{cue:?}{place}"), probes: best, gap };
        Some((Rule { cue, weights, explanation }, signal))
    }
}
