//! All that an answer shows, added up: many cues that each lean a little, and what it states.
//!
//! On real prose no single cue shows often, so the sum tells the arms apart better than any rule. It
//! joins in measuring whatever signal is found, and is one itself once its bets have proven it.

mod bets;
mod frozen;
mod leaning;
mod performance;
mod probe;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use self::bets::{Bets, Model, PRIORS, Record, SCALES};
use self::frozen::Leanings;
pub(super) use self::frozen::{FrozenBlend, gives};
use self::leaning::Counts;
use self::performance::{Performance, performances};
use self::probe::ForProbe;
use super::cues::Kind;
use super::examples::Examples;
use super::scope::Probes;
use super::shrink::Renumbering;
use crate::judge::scripted::{Basis, Explanation, Hint, SearchResult, Signal, best_probes, ranked};
use crate::probe::ProbeId;
use crate::trial::Arm;

/// The evidence, as a log, at which the blend is a signal of its own. Luck gets there once in 1,000.
const PROOF: f64 = 6.9;
/// From this evidence on it asks for more answers to its best probes. Luck gets there once in 20.
const PROMISING: f64 = 3.0;
/// What a prior must gain over the one before it, on the probes to be measured, to be worth its noise.
const MARGIN: f64 = 1.5;
/// Every pair is bet on, so a bet reads only so many of its probe's earlier pairs.
const PAIRS_FOR_A_BET: usize = 64;

#[derive(Default)]
pub(super) struct Blend {
    /// For each cue.
    by_arm: Vec<Counts>,
    /// For each cue, with `original` for the arm whose value the question names.
    by_value: Vec<Counts>,
    /// The answers that gave something of their own prompt alone, and of the other alone.
    statements: (u32, u32),
    bets: Bets,
}

/// Runs of characters and endings mostly repeat what words say.
fn is_blended(kind: Kind) -> bool {
    !matches!(kind, Kind::Characters | Kind::Ending)
}

/// Where `arm` is counted in [`Blend::by_value`].
fn side(arm: Arm, named: Arm) -> Arm {
    if arm == named { Arm::Original } else { Arm::Sanitized }
}

impl Blend {
    /// The weight of a statement. It starts high, and falls if values also come up by chance.
    fn statement(&self) -> f64 {
        let (own, other) = self.statements;
        ((f64::from(own) + 9.0) / (f64::from(other) + 0.5)).ln()
    }

    /// Bets on the newest example, then learns from it.
    pub fn study(&mut self, examples: &Examples, probes: &Probes) {
        let Some(example) = examples.list.last() else { return };
        let named = probes.get(&example.probe).and_then(|probe| probe.named_arm());
        let earlier = examples.of_probe(example.probe).split_last().map_or(&[][..], |it| it.1);
        let latest = &earlier[earlier.len().saturating_sub(PAIRS_FOR_A_BET)..];
        let blend = ForProbe::new(self, examples, latest, named);
        let leads = PRIORS.map(|prior| blend.lead(example, false, prior));
        self.bets.settle(leads, example.stated);

        for own in [example.gives.original, -example.gives.sanitized] {
            self.statements.0 += u32::from(own > 0);
            self.statements.1 += u32::from(own < 0);
        }
        self.by_arm.resize(examples.cues.len(), Counts::default());
        self.by_value.resize(examples.cues.len(), Counts::default());
        for arm in Arm::BOTH {
            for id in example.only[arm].iter().map(|id| *id as usize) {
                self.by_arm[id][arm] += 1;
                named.into_iter().for_each(|named| self.by_value[id][side(arm, named)] += 1);
            }
        }
    }

    pub fn renumber(&mut self, numbers: &Renumbering) {
        for all in [&mut self.by_arm, &mut self.by_value] {
            let kept = all.iter().zip(&numbers.cues).filter(|(_, new)| new.is_some());
            *all = kept.map(|(counts, _)| *counts).collect();
        }
    }

    fn for_probe<'a>(
        &'a self,
        id: ProbeId,
        examples: &'a Examples,
        probes: &Probes,
    ) -> ForProbe<'a> {
        let named = probes.get(&id).and_then(|probe| probe.named_arm());
        ForProbe::new(self, examples, examples.of_probe(id), named)
    }

    /// For each probe that has been answered.
    fn performances(
        &self,
        model: Model,
        examples: &Examples,
        probes: &Probes,
    ) -> BTreeMap<ProbeId, Performance> {
        let totals =
            probes.keys().map(|id| (*id, self.for_probe(*id, examples, probes).totals(model)));
        let totals = Vec::from_iter(totals.filter(|(_, totals)| !totals.is_empty()));
        performances(&totals, probes)
    }

    pub fn search(&self, examples: &Examples, probes: &Probes) -> SearchResult {
        let evidence = self.bets.evidence();
        if evidence < PROMISING {
            return SearchResult::default();
        }
        let (model, record) = self.bets.richest();
        let performances = self.performances(model, examples, probes);
        // What its bets have shown must be followed up, even if no one probe has a gap to show.
        let gaps = performances.iter().map(|(probe, it)| (*probe, it.gap.max(f64::EPSILON)));
        let (signal, hints) = match best_probes(gaps.collect()) {
            Some((probes, gap)) if evidence >= PROOF => {
                // Its record shows a difference that is too slight to count for any one probe.
                let lead = f64::from(record.right) - f64::from(record.wrong);
                let gap = gap.max(0.7 * lead / f64::from(record.pairs));
                (Some(Signal { key: "blend".to_owned(), probes, gap }), Vec::new())
            }
            Some((probes, _)) => {
                (None, vec![Hint { probes, promise: evidence + 1.5, basis: Basis::Frequency }])
            }
            None => (None, Vec::new()),
        };
        SearchResult { signal, hints }
    }

    /// The model that bets best over all probes is slow to learn one probe's own wording, so each
    /// probe is also rated by one that is quick to.
    pub fn ranking(&self, examples: &Examples, probes: &Probes) -> Vec<(ProbeId, f64)> {
        let quick = Model { prior: PRIORS[PRIORS.len() - 1], scale: SCALES[1] };
        let [overall, own] =
            [self.bets.richest().0, quick].map(|model| self.performances(model, examples, probes));
        ranked(overall.iter().map(|(id, it)| (*id, it.gap.max(own[id].gap))).collect())
    }

    /// The model that does best on the answers to `focus`. None if it is no better than a coin there.
    fn model_for(&self, focus: &[ProbeId], examples: &Examples, probes: &Probes) -> Option<Model> {
        let blends = Vec::from_iter(focus.iter().map(|id| self.for_probe(*id, examples, probes)));
        let (mut best, mut most) = (None, 0.0);
        for (rank, prior) in (1..).zip(PRIORS) {
            let leads = Vec::from_iter(blends.iter().flat_map(|it| it.leads(prior)));
            for scale in SCALES {
                let gained: f64 = leads.iter().map(|lead| lead.gain(scale)).sum();
                let merit = gained - MARGIN * f64::from(rank);
                if merit > most {
                    (best, most) = (Some(Model { prior, scale }), merit);
                }
            }
        }
        best
    }

    /// What it needs to weigh answers to the probes in `focus`, which come best first.
    pub fn freeze(
        &self,
        focus: &[ProbeId],
        examples: &Examples,
        probes: &Probes,
    ) -> Option<FrozenBlend> {
        let ((richest, record), is_proven) = (self.bets.richest(), self.bets.evidence() >= PROOF);
        let model = self.model_for(focus, examples, probes).or(is_proven.then_some(richest))?;
        let performances = self.performances(model, examples, probes);
        let answered = focus.iter().filter_map(|id| Some((*id, performances.get(id)?.midpoint)));
        let midpoints = BTreeMap::from_iter(answered);
        let leanings = |id: &ProbeId| (*id, self.for_probe(*id, examples, probes).leanings(model));
        let by_probe = BTreeMap::from_iter(midpoints.keys().map(leanings));
        let best = focus.iter().find_map(|id| by_probe.get(id))?;
        let explanation = is_proven.then(|| explain(record, best));
        let (leanings, statement) = (Leanings::new(), self.statement());
        Some(FrozenBlend { by_probe, leanings, statement, midpoints, explanation })
    }
}

fn explain(record: Record, leanings: &Leanings) -> Explanation {
    let (right, guesses) = (record.right, record.right + record.wrong);
    let summary = format!(
        "the choice of words picks out the original's reply in {right} of {guesses} pairs, with no single giveaway"
    );
    let side = |(arm, sign): (Arm, f64)| {
        let words = leanings.iter().filter(|(key, it)| !key.contains(' ') && sign * **it > 0.0);
        let mut words = Vec::from_iter(words);
        words.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let words = Vec::from_iter(words.iter().take(3).map(|(word, _)| format!("{word:?}")));
        (!words.is_empty()).then(|| format!("; the {} leans to {}", arm.word(), words.join(", ")))
    };
    let sides = [(Arm::Original, 1.0), (Arm::Sanitized, -1.0)].into_iter().filter_map(side);
    let detail = summary.clone() + &String::from_iter(sides);
    Explanation { summary, detail, secret: None, stated: record.rests_on_statements() }
}
