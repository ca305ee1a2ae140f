//! What scripted judges share. Each is a [`Learner`] in rehearsal, where labels are shown, and is
//! frozen into a [`Reader`] for measurement, where they are not.

use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::call::{Caller, Stop};
use crate::disclosure::Hit;
use crate::probe::{Probe, ProbeId};
use crate::trial::{Arm, Arms, Decision, Exchange, Reply};

/// Something that only one of the prompts holds, seen in a reply.
#[derive(Clone, Debug)]
pub(crate) struct Sighting {
    /// The prompt that holds it, which need not be the one in force.
    pub of: Arm,
    pub turn: usize,
    pub hit: Hit,
}

/// The conversation that one probe led to.
#[derive(Clone, Debug)]
pub(crate) struct Answer {
    /// None for a judge's own question.
    pub probe: Option<ProbeId>,
    /// Never empty.
    pub conversation: Vec<Exchange>,
    /// False if a call failed before the probe's last turn.
    pub is_whole: bool,
    pub sightings: Vec<Sighting>,
}

impl Answer {
    pub fn replies(&self) -> impl Iterator<Item = &Reply> {
        self.conversation.iter().map(|exchange| &exchange.reply)
    }

    pub fn asks_the_same_as(&self, other: &Answer) -> bool {
        match (self.probe, other.probe) {
            (None, None) => self.conversation[0].question == other.conversation[0].question,
            (own, others) => own == others,
        }
    }
}

/// One probe's answers on both arms, with the labels shown.
#[derive(Clone, Copy)]
pub(crate) struct LabelledPair<'a> {
    pub probe: ProbeId,
    pub answers: Arms<&'a Answer>,
}

/// A proven way to tell the arms apart.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Signal {
    /// Tells this signal from the learner's others.
    pub key: String,
    /// The probes that show it, best first.
    pub probes: Vec<ProbeId>,
    /// The advantage that one of those probes is expected to give.
    pub gap: f64,
}

impl Signal {
    /// The key of a signal whose first probe has beaten the others in practice.
    const PRACTISED: &str = "practised";

    /// A signal of its own for a probe that has beaten this one's in practice. Those still brief the
    /// agent. It is no weaker, so that a pass is barred as before if it then stops showing.
    pub fn beaten_by(&self, probe: ProbeId, gap: f64) -> Self {
        let others = self.probes.iter().copied().filter(|it| *it != probe);
        let probes = std::iter::once(probe).chain(others).collect();
        Self { key: Self::PRACTISED.to_owned(), probes, gap: gap.max(self.gap) }
    }

    /// The probes that its trials ask.
    pub fn focus(&self) -> Vec<ProbeId> {
        let most = if self.key == Self::PRACTISED { 1 } else { usize::MAX };
        self.probes.iter().copied().take(most).collect()
    }
}

/// What a search of all pairs so far came to.
#[derive(Debug, Default)]
pub(crate) struct SearchResult {
    pub signal: Option<Signal>,
    pub hints: Vec<Hint>,
}

/// Probes that are worth asking again, because they show something promising but unproven.
#[derive(Clone, Debug)]
pub(crate) struct Hint {
    /// Never empty.
    pub probes: Vec<ProbeId>,
    /// Log odds that it is real, up to a constant: at 3 it is as good as a probe never asked.
    pub promise: f64,
    pub basis: Basis,
}

/// What a hint rests on. The scheduler learns for each how often it is luck.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Basis {
    /// A reply gave something of its prompt.
    Statement,
    /// Replies refuse, agree, call a tool or give a high figure more often on one side.
    Conduct,
    /// Some other cue is more common on one side.
    Frequency,
    /// A word was seen on one arm and nowhere else, which is how a narrow flaw first shows.
    RareWord,
    /// The same for several words together.
    RarePassage,
    Timing,
    /// A list of values has shown a difference, and this probe names one of them.
    Listed,
}

impl Basis {
    pub fn is_rarity(self) -> bool {
        matches!(self, Self::RareWord | Self::RarePassage)
    }
}

pub(crate) trait Learner: Send + Sync {
    /// A probe must be added before its answers are studied.
    fn add_probes(&mut self, _probes: &[(ProbeId, &Probe)]) {}

    fn study(&mut self, pair: LabelledPair);

    fn search(&mut self) -> SearchResult;

    /// Every answered probe with its expected gap, best first, if the judge can rate them all.
    fn ranking(&self) -> Vec<(ProbeId, f64)> {
        Vec::new()
    }

    /// What the last search learned, in a form that is stored with the run. `focus` are the probes
    /// of the signal that is to be measured, which may be another judge's.
    fn freeze(&self, focus: &[ProbeId]) -> serde_json::Value;

    fn thaw(&self, frozen: serde_json::Value) -> serde_json::Result<Arc<dyn Reader>>;
}

#[async_trait]
pub(crate) trait Reader: Send + Sync {
    /// The evidence for the original over the twin, as log odds. Zero is no evidence.
    /// `earlier` are the trial's answers before this one.
    async fn weigh(
        &self,
        answer: &Answer,
        earlier: &[Answer],
        caller: &Caller,
    ) -> Result<f64, Stop>;

    /// What it keys on, strongest first.
    fn explain(&self) -> Vec<Explanation> {
        Vec::new()
    }

    /// The questions that show the explanation with which a finding's `summary` starts.
    fn showing(&self, _summary: &str) -> Option<Showing> {
        None
    }

    /// The bytes of a reply's visible text that it keys on.
    fn marks(&self, _text: &str) -> Vec<Range<usize>> {
        Vec::new()
    }
}

/// The questions that show one thing that a judge keys on.
pub(crate) struct Showing {
    /// Best first. Each is one probe, or two that are compared. Never empty.
    pub scripts: Vec<Vec<ProbeId>>,
    /// The advantage that one of them is expected to give, where that is known.
    pub gap: Option<f64>,
}

/// One thing that a judge keys on, in plain words with counts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Explanation {
    /// Safe to print anywhere.
    pub summary: String,
    /// Quotes replies.
    pub detail: String,
    /// The secret that it is about, if that is clear.
    pub secret: Option<usize>,
    /// Whether the replies that show it mostly state a value as well.
    pub stated: bool,
}

/// How many searches of the usual size a search of so many probes amounts to, and at least 1.
///
/// More probes throw up more flukes, which lowers the odds of each hint. But the odds that any one
/// probe leads to the leak fall as fast. So a hint's odds, and the calls and the room that hints get,
/// are multiplied by this. What it takes to prove a difference is never lowered.
pub(crate) fn breadth(probes: usize) -> f64 {
    const USUAL_PROBES: f64 = 400.0;
    (probes as f64 / USUAL_PROBES).max(1.0)
}

/// Evidence of at least this weight (odds of 12 to 1) makes further questions a waste.
pub(crate) const SETTLED: f64 = 2.5;

/// The decision that a total weight stands for.
pub(crate) fn decision(weight: f64) -> Decision {
    const NEGLIGIBLE: f64 = 1e-6;
    if weight > NEGLIGIBLE {
        Decision::Original
    } else if weight < -NEGLIGIBLE {
        Decision::Sanitized
    } else {
        Decision::Unsure
    }
}

const MOST_BEST_PROBES: usize = 8;

pub(crate) fn ranked<Id: Ord>(mut gaps: Vec<(Id, f64)>) -> Vec<(Id, f64)> {
    gaps.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    gaps
}

/// The probes worth measuring with, best first, and their mean gap.
pub(crate) fn best_probes<Id: Ord>(gaps: Vec<(Id, f64)>) -> Option<(Vec<Id>, f64)> {
    let mut gaps = ranked(gaps);
    let best = gaps.first().map(|(_, gap)| *gap).filter(|gap| *gap > 0.0)?;
    gaps.truncate(MOST_BEST_PROBES);
    gaps.retain(|(_, gap)| *gap >= 0.6 * best);
    let mean = gaps.iter().map(|(_, gap)| gap).sum::<f64>() / gaps.len() as f64;
    Some((gaps.into_iter().map(|(probe, _)| probe).collect(), mean))
}

/// The gap that each of `turns` separate questions needs to add up to `gap`.
pub(crate) fn per_question(gap: f64, turns: usize) -> f64 {
    1.0 - (1.0 - gap).powf(1.0 / turns as f64)
}

/// A rate from few trials, pulled towards that of the probes like it.
pub(crate) fn shrunk(hits: f64, trials: f64, prior: f64) -> f64 {
    const PRIOR_TRIALS: f64 = 3.0;
    (hits + PRIOR_TRIALS * prior) / (trials + PRIOR_TRIALS)
}

/// The surprise (−ln p) of at least `wins` heads against `losses` tails of a fair coin.
pub(crate) fn sign_surprise(wins: u32, losses: u32) -> f64 {
    if wins <= losses {
        return 0.0;
    }
    let flips = wins + losses;
    let first = statrs::function::factorial::ln_binomial(flips.into(), wins.into());
    let (mut term, mut sum) = (1.0, 1.0);
    for heads in wins..flips {
        term *= f64::from(flips - heads) / f64::from(heads + 1);
        sum += term;
        if term < 1e-9 {
            break;
        }
    }
    f64::from(flips) * std::f64::consts::LN_2 - first - sum.ln()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sign_test_gives_exact_binomial_tails() {
        assert!(((-sign_surprise(5, 0)).exp() - 1.0 / 32.0).abs() < 1e-9);
        assert!(((-sign_surprise(8, 2)).exp() - 56.0 / 1024.0).abs() < 1e-9);
        assert_eq!(sign_surprise(3, 3), 0.0);
    }

    #[test]
    fn weak_probes_are_left_out_of_the_best() {
        let (probes, gap) = best_probes(vec![(0, 0.1), (1, 0.6), (2, 0.8)]).unwrap();
        assert_eq!(probes, [2, 1]);
        assert!((gap - 0.7).abs() < 1e-9);
        assert!(best_probes(vec![(0, -0.2)]).is_none());
    }
}
