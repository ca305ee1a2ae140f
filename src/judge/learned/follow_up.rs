//! Follows up candidates that are promising but unproven, and hints at the probes to ask again.
//!
//! A followed candidate is judged only on examples that came after it, so the search that suggested
//! it cannot flatter it: if the arms are alike, each new difference is a fair coin.

use rustc_hash::FxHashMap;

use super::examples::Test;
use super::index::Index;
use super::rule::Record;
use super::scope::Scope;
use super::search::Candidate;
use super::shrink::Renumbering;
use crate::judge::scripted::{Basis, Hint, sign_surprise};
use crate::probe::{List, ProbeId};
use crate::trial::Arm;

/// How many candidates of each basis are taken up after one search of the usual breadth.
const AT_ONCE: usize = 4;
/// A candidate that fades on fewer fresh pairs may be taken up again, and none gets more than the most.
const LEAST_PAIRS: u32 = 4;
const MOST_PAIRS: u32 = 80;
/// No scheduler has calls to spare for less promise than this.
const LEAST_PROMISE: f64 = 1.5;
/// However good a candidate looks, a few fresh pairs must be able to overturn it.
const MOST_PROMISE: f64 = 7.5;
/// Luck confirms at most one followed candidate in this many (Ville's inequality). A broader search
/// follows more candidates, and asks that much more of each.
const CONFIRMED: f64 = 250.0;
/// The promise of each secret in a list that shows a difference. It lasts for about six ties.
const LISTED_PROMISE: f64 = 5.0;

/// The chances that a fresh pair shows the cue on the loud arm alone, and on the quiet one alone: for
/// typical flaws, and for a cue that is no flaw.
const IF_FLAW: [(f64, f64); 4] = [(0.9, 0.01), (0.55, 0.06), (0.5, 0.005), (0.25, 0.005)];
const IF_LUCK: [(f64, f64); 3] = [(0.005, 0.005), (0.1, 0.1), (0.25, 0.25)];

struct Followed {
    candidate: Candidate,
    probes: Vec<ProbeId>,
    /// The examples that showed it when it was last taken up or judged.
    shown_by: Vec<usize>,
    /// The first example that it has not yet been judged on.
    next: usize,
    pairs: u32,
    wins: u32,
    losses: u32,
}

impl Followed {
    fn new(
        candidate: Candidate,
        probes: Vec<ProbeId>,
        shown_by: Vec<usize>,
        index: &Index,
    ) -> Self {
        let next = index.examples.list.len();
        Self { candidate, probes, shown_by, next, pairs: 0, wins: 0, losses: 0 }
    }

    fn catch_up(&mut self, index: &Index) {
        let Index { examples, groups, .. } = index;
        for example in
            examples.list[self.next..].iter().filter(|example| self.probes.contains(&example.probe))
        {
            let Some(arm) = self.candidate.loud_arm(groups, example.probe) else { continue };
            let shows = |arm| example.shows(self.candidate.test, arm);
            self.pairs += 1;
            self.wins += u32::from(shows(arm) && !shows(arm.other()));
            self.losses += u32::from(!shows(arm) && shows(arm.other()));
        }
        self.next = examples.list.len();
        let record = Record::of(&self.candidate, index);
        if let Some((probes, _)) = record.best_probes() {
            self.probes = probes;
        }

        self.shown_by = record.wins;
    }

    /// What betting on the loud side would have won, averaged over three stakes.
    fn evidence(&self) -> f64 {
        let capital = |stake: f64| {
            (1.0 + stake).powi(self.wins as i32) * (1.0 - stake).powi(self.losses as i32)
        };
        [0.5, 0.8, 0.99].map(capital).iter().sum::<f64>() / 3.0
    }

    /// The log of how much likelier its fresh pairs are under a flaw than under luck. Unlike
    /// `evidence`, this falls while the cue does not show at all.
    fn support(&self) -> f64 {
        let counts = [self.wins, self.losses, self.pairs - self.wins - self.losses];
        let [wins, losses, ties] = counts.map(|count| count as i32);
        let likelihood = |cases: &[(f64, f64)]| {
            let each = cases.iter().map(|(win, loss)| {
                win.powi(wins) * loss.powi(losses) * (1.0 - win - loss).powi(ties)
            });
            each.sum::<f64>() / cases.len() as f64
        };
        (likelihood(&IF_FLAW) / likelihood(&IF_LUCK)).ln()
    }

    fn promise(&self) -> f64 {
        self.candidate.promise.min(MOST_PROMISE) + self.support()
    }

    /// Whether `candidate`, which `shown_by` show, is this one again with nothing new in its favour.
    fn covers(&self, candidate: &Candidate, shown_by: &[usize]) -> bool {
        let is_same_cue = match (self.candidate.test, candidate.test) {
            (Test::Above(own, _), Test::Above(other, _)) => own == other,
            (own, other) => own == other,
        };
        let is_same = is_same_cue && self.candidate.group == candidate.group;
        let is_known = |example| self.shown_by.binary_search(example).is_ok();
        (2 * shown_by.len() >= self.shown_by.len() && shown_by.iter().all(is_known))
            || (is_same && candidate.score < self.candidate.score + 1.0)
    }
}

#[derive(Default)]
pub(super) struct FollowUps {
    open: Vec<Followed>,
    confirmed: Vec<Followed>,
    dropped: Vec<Followed>,
}

impl FollowUps {
    pub fn confirmed(&self) -> impl Iterator<Item = &Candidate> {
        self.confirmed.iter().map(|followed| &followed.candidate)
    }

    /// A confirmed candidate stays on trial, so that a fluke is dropped once measurement belies it.
    pub fn judge(&mut self, candidates: &[Candidate], index: &Index) {
        self.open.iter_mut().chain(&mut self.confirmed).for_each(|it| it.catch_up(index));
        self.confirmed.retain(|it| sign_surprise(it.wins, it.losses) >= CONFIRMED.ln() - 1.0);
        let enough = CONFIRMED * index.breadth();
        self.confirmed.extend(self.open.extract_if(.., |it| it.evidence() >= enough));
        // One that was never asked for competes anew, with the promise that it has now.
        self.open.retain(|it| it.pairs > 0);
        // So does a rare cue that has not come again, since other replies may have shown it meanwhile.
        let rare = candidates.iter().filter(|it| it.basis.is_rarity());
        let rare: FxHashMap<_, _> = rare.map(|it| (it.test.id(), it)).collect();
        self.open.retain_mut(|Followed { candidate, wins, .. }| {
            !candidate.basis.is_rarity()
                || *wins > 0
                || rare.get(&candidate.test.id()).map(|now| *candidate = **now).is_some()
        });
        let has_faded = |it: &mut Followed| it.promise() < LEAST_PROMISE || it.pairs >= MOST_PAIRS;
        self.dropped
            .extend(self.open.extract_if(.., has_faded).filter(|it| it.pairs >= LEAST_PAIRS));
    }

    pub fn take_up(&mut self, candidates: &[Candidate], index: &Index) {
        for basis in [Basis::Conduct, Basis::Frequency, Basis::RareWord, Basis::RarePassage] {
            let is_promising = |it: &&Candidate| it.basis == basis && it.promise >= LEAST_PROMISE;
            let mut ranked: Vec<_> = candidates.iter().filter(is_promising).collect();
            ranked.sort_by(|a, b| b.promise.total_cmp(&a.promise));
            self.take_up_best(&ranked, index);
        }
    }

    fn take_up_best(&mut self, ranked: &[&Candidate], index: &Index) {
        /// Bounds the time spent on candidates that only repeat others.
        const LOOKED_AT: usize = 40;
        let widened = |count: usize| (count as f64 * index.breadth()) as usize;
        let most = self.open.len() + widened(AT_ONCE);
        for &candidate in ranked.iter().take(widened(LOOKED_AT)) {
            if self.open.len() == most {
                break;
            }
            let record = Record::of(candidate, index);
            if self.known().any(|it| it.covers(candidate, &record.wins)) {
                continue;
            }
            let Some((probes, _)) = record.best_probes() else { continue };
            self.open.push(Followed::new(*candidate, probes, record.wins, index));
        }
    }

    fn known(&self) -> impl Iterator<Item = &Followed> {
        self.open.iter().chain(&self.confirmed).chain(&self.dropped)
    }

    /// Tries each secret of `list` alone for the `test` that the list shows on its `loud_arm`.
    pub fn take_up_listed(&mut self, list: &List, test: Test, loud_arm: Arm, index: &Index) {
        let is_listed = |scope: &Scope| {
            matches!(scope, Scope::TemplateFor(name, secret)
                if *name == list.template && list.secrets.contains(secret))
        };
        for (group, found) in index.groups.iter().enumerate().filter(|it| is_listed(&it.1.scope)) {
            let (on_first, basis) = (loud_arm == list.arm, Basis::Listed);
            let candidate =
                Candidate { group, test, on_first, score: 0.0, promise: LISTED_PROMISE, basis };
            if !self.known().any(|it| (it.candidate.basis, it.candidate.group) == (basis, group)) {
                let probes = found.members.keys().copied().collect();
                self.open.push(Followed::new(candidate, probes, Vec::new(), index));
            }
        }
    }

    /// For after the examples have shrunk. All of them must have been judged before that.
    pub fn renumber(&mut self, numbers: &Renumbering) {
        let next = numbers.examples.iter().flatten().count();
        for followed in [&mut self.open, &mut self.confirmed, &mut self.dropped] {
            followed.retain_mut(|it| {
                it.shown_by = it.shown_by.iter().filter_map(|at| numbers.examples[*at]).collect();
                it.next = next;
                numbers.test(it.candidate.test).map(|test| it.candidate.test = test).is_some()
            });
        }
        self.dropped.retain(|it| !it.shown_by.is_empty());
    }

    /// Asking one candidate's probes tests the others that share them, so those get no hint.
    pub fn hints(&self) -> Vec<Hint> {
        let hint = |it: &Followed| Hint {
            probes: it.probes.clone(),
            promise: it.promise(),
            basis: it.candidate.basis,
        };
        let mut ranked: Vec<Hint> = self.open.iter().map(hint).collect();
        ranked.sort_by(|a, b| b.promise.total_cmp(&a.promise));
        let mut hints: Vec<Hint> = Vec::new();
        for hint in ranked {
            if !hints
                .iter()
                .any(|better| better.basis == hint.basis && better.probes.contains(&hint.probes[0]))
            {
                hints.push(hint);
            }
        }
        hints
    }
}
