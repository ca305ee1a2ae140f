//! Many words that each lean a little, added up: for wording that differs with no single giveaway.
//!
//! Before the blend learns from an example it must say which answer is the original. Its record at
//! that is a fair test however many words it has seen.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::cues::Kind;
use super::examples::{Example, Examples};
use super::shrink::Renumbering;
use crate::judge::scripted::{Explanation, Signal, sign_surprise};
use crate::probe::ProbeId;
use crate::trial::{Arm, Arms};

const PROOF: f64 = 8.0;

#[derive(Default)]
pub(super) struct Blend {
    /// For each cue, the examples in which only one arm had it.
    only: Vec<Arms<u32>>,
    studied: u32,
    right: u32,
    wrong: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct FrozenBlend {
    pub leanings: BTreeMap<String, f64>,
    /// Each probe's usual total, halfway between the arms.
    pub midpoints: BTreeMap<ProbeId, f64>,
    pub explanation: Explanation,
}

impl Blend {
    fn leaning(&self, id: u32) -> f64 {
        let Some(only) = self.only.get(id as usize) else { return 0.0 };
        let (original, sanitized) = (f64::from(only.original), f64::from(only.sanitized));
        (original - sanitized) / (original + sanitized + 4.0)
    }

    fn total(&self, ids: &[u32]) -> f64 {
        ids.iter().map(|id| self.leaning(*id)).sum()
    }

    /// Guesses the newest example, then learns from it.
    pub fn study(&mut self, examples: &Examples) {
        let Some(example) = examples.list.last() else { return };
        let lean = self.total(&example.only.original) - self.total(&example.only.sanitized);
        self.studied += 1;
        self.right += u32::from(lean > 0.0);
        self.wrong += u32::from(lean < 0.0);
        self.only.resize(examples.cues.len(), Arms::default());
        for arm in Arm::BOTH {
            for id in example.only[arm]
                .iter()
                .filter(|id| examples.cues[**id as usize].kind == Kind::Word)
            {
                self.only[*id as usize][arm] += 1;
            }
        }
    }

    pub fn renumber(&mut self, numbers: &Renumbering) {
        let kept = self.only.iter().zip(&numbers.cues).filter(|(_, new)| new.is_some());
        self.only = kept.map(|(only, _)| *only).collect();
    }

    pub fn proven(&self, examples: &Examples) -> Option<(FrozenBlend, Signal)> {
        if sign_surprise(self.right, self.wrong) < PROOF {
            return None;
        }
        let midpoint = |example: &Example| {
            self.total(&example.shared)
                + self.total(&example.only.original).midpoint(self.total(&example.only.sanitized))
        };
        let mut sums: BTreeMap<ProbeId, (f64, f64)> = BTreeMap::new();
        for example in &examples.list {
            let (sum, count) = sums.entry(example.probe).or_default();
            *sum += midpoint(example);
            *count += 1.0;
        }
        // With so few examples of each probe, its own mean is pulled towards that of all.
        let overall = sums.values().map(|(sum, _)| sum).sum::<f64>() / examples.list.len() as f64;
        let midpoints: BTreeMap<_, _> = sums
            .into_iter()
            .map(|(probe, (sum, count))| (probe, (sum + overall) / (count + 1.0)))
            .collect();
        let word = |(id, known): (usize, &super::examples::Known)| {
            (known.text.to_string(), self.leaning(id as u32))
        };
        let words = examples.cues.iter().enumerate().filter(|(_, known)| known.kind == Kind::Word);
        let leanings: BTreeMap<_, _> =
            words.map(word).filter(|(_, leaning)| *leaning != 0.0).collect();

        let (right, guesses) = (self.right, self.right + self.wrong);
        let summary = format!(
            "the choice of words picks out the original's reply in {right} of {guesses} pairs, with no single giveaway"
        );
        let mut ranked: Vec<(&String, &f64)> = leanings.iter().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(a.1));
        let quote = |words: &mut dyn Iterator<Item = &(&String, &f64)>| {
            words.take(3).map(|(word, _)| format!("{word:?}")).collect::<Vec<_>>().join(", ")
        };
        let detail = format!(
            "{summary}; the original leans to {}, the twin to {}",
            quote(&mut ranked.iter()),
            quote(&mut ranked.iter().rev())
        );
        let gap = 0.7 * f64::from(self.right - self.wrong) / f64::from(self.studied);
        let signal =
            Signal { key: "blend".to_owned(), probes: midpoints.keys().copied().collect(), gap };
        let explanation = Explanation { summary, detail, secret: None, stated: false };
        Some((FrozenBlend { leanings, midpoints, explanation }, signal))
    }
}
