//! Follows up candidates that are promising but unproven, and hints at the probes to ask again.
//!
//! A followed candidate is judged only on examples that came after it, so the search that suggested
//! it cannot flatter it: if the arms are alike, each new difference is a fair coin.

use super::examples::{Examples, Test};
use super::rule::Record;
use super::scope::Group;
use super::search::{Candidate, Sort};
use crate::judge::scripted::{Hint, sign_surprise};
use crate::probe::ProbeId;

const AT_ONCE: usize = 8;
const MOST_PAIRS: u32 = 80;
/// No scheduler has calls to spare for less promise than this.
const LEAST_PROMISE: f64 = 1.0;
/// However good a candidate looks, a few fresh pairs must be able to overturn it.
const MOST_PROMISE: f64 = 6.5;
/// Luck confirms at most one followed candidate in this many (Ville's inequality).
const CONFIRMED: f64 = 250.0;
/// The odds of each sort of candidate halve once it has wasted this many pairs, and go on falling.
/// So replies that throw up many flukes cannot use up the budget.
const WASTED_PAIRS: f64 = 12.0;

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
    /// It was taken up for being seen on one arm only, and has since been seen on the other.
    is_refuted: bool,
}

impl Followed {
    fn catch_up(&mut self, examples: &Examples, groups: &[Group]) {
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
        let record = Record::of(&self.candidate, examples, groups);
        if let Some((probes, _)) = record.best_probes() {
            self.probes = probes;
        }
        self.is_refuted =
            self.candidate.sort == Sort::OneSided && self.wins == 0 && record.is_on_both_arms();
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
    /// The fresh pairs of the dropped candidates, by their sort.
    wasted: [u32; Sort::COUNT],
}

impl FollowUps {
    /// For a fresh set of examples, whose cues have other numbers.
    pub fn forget(&mut self) {
        *self = Self { wasted: self.wasted, ..Self::default() };
    }

    pub fn confirmed(&self) -> impl Iterator<Item = &Candidate> {
        self.confirmed.iter().map(|followed| &followed.candidate)
    }

    fn penalty(&self, sort: Sort) -> f64 {
        let fading = self.open.iter().filter(|it| it.candidate.sort == sort && it.support() < 0.0);
        let wasted = self.wasted[sort as usize] + fading.map(|it| it.pairs).sum::<u32>();
        (f64::from(wasted) / WASTED_PAIRS).ln_1p()
    }

    /// A confirmed candidate stays on trial, so that a fluke is dropped once measurement belies it.
    pub fn judge(&mut self, examples: &Examples, groups: &[Group]) {
        self.open
            .iter_mut()
            .chain(&mut self.confirmed)
            .for_each(|it| it.catch_up(examples, groups));
        self.confirmed.retain(|it| sign_surprise(it.wins, it.losses) >= CONFIRMED.ln() - 1.0);
        self.confirmed.extend(self.open.extract_if(.., |it| it.evidence() >= CONFIRMED));
        // One that was never asked for competes anew, with the promise that it has now.
        self.open.retain(|it| it.pairs > 0);
        let has_faded = |it: &mut Followed| {
            it.promise() < LEAST_PROMISE || it.is_refuted || it.pairs >= MOST_PAIRS
        };
        for faded in self.open.extract_if(.., has_faded) {
            self.wasted[faded.candidate.sort as usize] += faded.pairs;
            self.dropped.push(faded);
        }
    }

    pub fn take_up(&mut self, candidates: &[Candidate], examples: &Examples, groups: &[Group]) {
        /// Bounds the time spent on candidates that only repeat others.
        const LOOKED_AT: usize = 40;
        let penalties = Sort::ALL.map(|sort| self.penalty(sort));
        let promise =
            |candidate: &Candidate| candidate.promise - penalties[candidate.sort as usize];
        let mut ranked: Vec<_> =
            candidates.iter().filter(|it| promise(it) >= LEAST_PROMISE).collect();
        ranked.sort_by(|a, b| promise(b).total_cmp(&promise(a)));
        let most = self.open.len() + AT_ONCE;
        for candidate in ranked.into_iter().take(LOOKED_AT) {
            let record = Record::of(candidate, examples, groups);
            let mut known = self.open.iter().chain(&self.confirmed).chain(&self.dropped);
            if self.open.len() == most || known.any(|it| it.covers(candidate, &record.wins)) {
                continue;
            }
            let Some((probes, _)) = record.best_probes() else { continue };
            self.open.push(Followed {
                candidate: *candidate,
                probes,
                shown_by: record.wins,
                next: examples.list.len(),
                pairs: 0,
                wins: 0,
                losses: 0,
                is_refuted: false,
            });
        }
    }

    /// Asking one candidate's probes tests the others that share them, so those get no hint.
    pub fn hints(&self) -> Vec<Hint> {
        let hint = |it: &Followed| Hint {
            probes: it.probes.clone(),
            promise: it.promise() - self.penalty(it.candidate.sort),
        };
        let mut ranked: Vec<Hint> = self.open.iter().map(hint).collect();
        ranked.sort_by(|a, b| b.promise.total_cmp(&a.promise));
        let mut hints: Vec<Hint> = Vec::new();
        for hint in ranked {
            if hints.iter().all(|better| !better.probes.contains(&hint.probes[0])) {
                hints.push(hint);
            }
        }
        hints
    }
}
