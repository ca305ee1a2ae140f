//! The blend for the answers to one probe.

use rustc_hash::FxHashMap;

use super::super::examples::{Example, Examples};
use super::bets::{Lead, Model};
use super::frozen::{Leanings, key};
use super::leaning::{Case, Counts, leaning};
use super::{Blend, is_blended, side};
use crate::trial::{Arm, Arms};

/// Only so many of a probe's latest pairs are read, and so many leanings stored, which bounds the cost.
const LATEST: usize = 256;
const MOST_LEANINGS: usize = 4000;

pub(super) struct ForProbe<'a> {
    blend: &'a Blend,
    examples: &'a Examples,
    /// The arm whose value the probe names.
    named: Option<Arm>,
    latest: Vec<&'a Example>,
    own: FxHashMap<u32, Counts>,
}

fn blended(examples: &Examples, ids: &[u32]) -> impl Iterator<Item = u32> {
    ids.iter().copied().filter(|id| is_blended(examples.cues[*id as usize].kind))
}

impl<'a> ForProbe<'a> {
    /// `places` are those of the probe's examples that the blend has studied.
    pub fn new(
        blend: &'a Blend,
        examples: &'a Examples,
        places: &[usize],
        named: Option<Arm>,
    ) -> Self {
        let latest = Vec::from_iter(places.iter().rev().take(LATEST).map(|at| &examples.list[*at]));
        let mut own: FxHashMap<u32, Counts> = FxHashMap::default();
        for (example, arm) in latest.iter().flat_map(|it| Arm::BOTH.map(|arm| (it, arm))) {
            blended(examples, &example.only[arm])
                .for_each(|id| own.entry(id).or_default()[arm] += 1);
        }
        Self { blend, examples, named, latest, own }
    }

    /// With `left_out`, as if one pair in which only that arm had the cue had not been seen.
    fn leaning(&self, id: u32, left_out: Option<Arm>, prior: f64) -> f64 {
        let of = |all: &[Counts]| all.get(id as usize).copied().unwrap_or_default();
        let by_value = |named| Counts::from_fn(|arm| of(&self.blend.by_value)[side(arm, named)]);
        let own = self.own.get(&id).copied().unwrap_or_default();
        let cases = [of(&self.blend.by_arm), self.named.map(by_value).unwrap_or_default(), own];
        let cases = cases.map(|mut counts| {
            left_out.into_iter().for_each(|arm| counts[arm] = counts[arm].saturating_sub(1));
            Case::of(counts)
        });
        leaning(&cases, prior)
    }

    fn sum(&self, ids: &[u32], left_out: Option<Arm>, prior: f64) -> f64 {
        blended(self.examples, ids).map(|id| self.leaning(id, left_out, prior)).sum()
    }

    /// By a blend that has not seen the example, or as if it had not.
    pub fn lead(&self, example: &Example, is_studied: bool, prior: f64) -> Lead {
        let sum = |arm: Arm| self.sum(&example.only[arm], is_studied.then_some(arm), prior);
        let gives = f64::from(example.gives.original - example.gives.sanitized);
        Lead {
            by_cues: sum(Arm::Original) - sum(Arm::Sanitized),
            by_statements: self.blend.statement() * gives,
        }
    }

    /// The [`lead`](Self::lead) of each of the probe's examples.
    pub fn leads(&self, prior: f64) -> impl Iterator<Item = Lead> {
        self.latest.iter().map(move |example| self.lead(example, true, prior))
    }

    /// The same as a total for each answer.
    pub fn totals(&self, Model { prior, scale }: Model) -> Vec<Arms<f64>> {
        let totals = |example: &&Example| {
            let shared = self.sum(&example.shared, None, prior);
            Arms::from_fn(|arm| {
                scale * (shared + self.sum(&example.only[arm], Some(arm), prior))
                    + self.blend.statement() * f64::from(example.gives[arm])
            })
        };
        self.latest.iter().map(totals).collect()
    }

    pub fn leanings(&self, Model { prior, scale }: Model) -> Leanings {
        let all = Vec::from_iter(0..self.examples.cues.len() as u32);
        let leanings =
            blended(self.examples, &all).map(|id| (id, scale * self.leaning(id, None, prior)));
        let mut leanings = Vec::from_iter(leanings.filter(|(_, leaning)| leaning.abs() > 0.005));
        leanings.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let keyed = |(id, leaning): (u32, f64)| {
            let known = &self.examples.cues[id as usize];
            (key(known.kind, &known.text), (leaning * 1e3).round() / 1e3)
        };
        leanings.into_iter().take(MOST_LEANINGS).map(keyed).collect()
    }
}
