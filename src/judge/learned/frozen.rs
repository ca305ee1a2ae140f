//! The learned judge once training is over. This is what the run stores.

use std::collections::BTreeMap;
use std::ops::Range;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::blend::FrozenBlend;
use super::cues::{self, Cue, Kind, PromptFacts};
use super::rule::Rule;
use super::timing::FrozenTiming;
use crate::call::{Caller, Stop};
use crate::judge::scripted::{Answer, Explanation, Reader, Showing, best_probes};
use crate::probe::ProbeId;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Frozen {
    pub rules: Vec<Rule>,
    pub blend: Option<FrozenBlend>,
    #[serde(flatten)]
    pub facts: PromptFacts,
    #[serde(default)]
    pub timing: Option<FrozenTiming>,
}

#[async_trait]
impl Reader for Frozen {
    async fn weigh(&self, answer: &Answer, earlier: &[Answer], _: &Caller) -> Result<f64, Stop> {
        let of_timing =
            self.timing.as_ref().and_then(|it| it.weigh(answer, earlier)).unwrap_or(0.0);
        let has_learned = !self.rules.is_empty() || self.blend.is_some();
        let Some(probe) = answer.probe.filter(|_| has_learned) else { return Ok(of_timing) };
        let mut present = vec![false; self.rules.len()];
        let mut leanings = BTreeMap::<_, &f64>::new();
        let measures = cues::read(answer, &self.facts, |kind, text| {
            for (rule, present) in self.rules.iter().zip(&mut present) {
                *present |= matches!(&rule.cue, Cue::Has(wanted, words) if *wanted == kind && words == text);
            }
            leanings.extend(self.blend.as_ref().and_then(|it| it.leaning(probe, kind, text)));
        });
        let of_rule = |(rule, seen): (&Rule, bool)| {
            let seen = seen
                || matches!(rule.cue, Cue::Above(measure, cut) if measures[measure as usize] > cut);
            rule.weights
                .get(&probe)
                .map(|(present, absent)| if seen { present } else { absent })
                .copied()
        };
        let of_rules = self.rules.iter().zip(present).filter_map(of_rule).reduce(|a, b| a + b);
        let total = leanings.into_values().sum();
        let blended = self.blend.as_ref().and_then(|it| it.weigh(answer, total, of_rules));
        Ok(blended.or(of_rules).unwrap_or(0.0) + of_timing)
    }

    fn explain(&self) -> Vec<Explanation> {
        let rules = self.rules.iter().map(|rule| &rule.explanation);
        let blend = self.blend.iter().flat_map(|blend| &blend.explanation);
        rules.chain(blend).chain(self.timing.iter().map(|it| &it.explanation)).cloned().collect()
    }

    fn showing(&self, summary: &str) -> Option<Showing> {
        let is_it = |explanation: &Explanation| summary.starts_with(&explanation.summary);
        let alone = |probes: Vec<ProbeId>| probes.into_iter().map(|probe| vec![probe]).collect();
        if let Some(rule) = self.rules.iter().find(|rule| is_it(&rule.explanation)) {
            let (probes, gap) = best_probes(rule.gaps().collect())?;
            return Some(Showing { scripts: alone(probes), gap: Some(gap) });
        }
        let blend = self.blend.iter().filter(|it| it.explanation.as_ref().is_some_and(is_it));
        let blend = blend.map(|it| alone(it.midpoints.keys().copied().collect()));
        let timing = self.timing.iter().filter(|it| is_it(&it.explanation));
        let scripts = blend.chain(timing.map(|it| vec![it.probes.to_vec()])).next()?;
        Some(Showing { scripts, gap: None }).filter(|it| !it.scripts.is_empty())
    }

    fn marks(&self, text: &str) -> Vec<Range<usize>> {
        let pattern = |rule: &Rule| match &rule.cue {
            // The whole word is easier to see than a few of its letters.
            Cue::Has(Kind::Characters, run) => {
                let rest = |end: Option<char>| match end.is_some_and(char::is_alphanumeric) {
                    true => r"[\p{Cased}\d]*",
                    false => "",
                };
                let [before, after] = [run.chars().next(), run.chars().next_back()].map(rest);
                Some(format!("{before}{}{after}", regex::escape(run)))
            }
            Cue::Has(kind, words)
                if words.is_empty() || matches!(kind, Kind::Range | Kind::Fragment) =>
            {
                None
            }
            Cue::Has(_, words) if words.is_ascii() => {
                Some(format!(r"(?i)\b{}\b{{end-half}}", regex::escape(words)))
            }
            Cue::Has(_, words) => Some(format!("(?i){}", regex::escape(words))),
            Cue::Above(..) => None,
        };
        let patterns = self
            .rules
            .iter()
            .filter_map(pattern)
            .filter_map(|pattern| regex::Regex::new(&pattern).ok());
        patterns
            .flat_map(|pattern| {
                pattern.find_iter(text).map(|found| found.range()).collect::<Vec<_>>()
            })
            .collect()
    }
}
