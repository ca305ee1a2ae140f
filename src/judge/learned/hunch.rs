//! Follows up candidates that are promising but unproven.
//!
//! A hunch is judged only on examples that came after it, so the search that suggested it cannot
//! flatter it: if the arms are alike, each new difference is a fair coin.

use super::examples::{Examples, Test};
use super::rule::Record;
use super::scope::Group;
use super::search::Candidate;
use crate::judge::scripted::{Allowance, sign_surprise};
use crate::probe::ProbeId;

/// Pairs of answers asked for at a time. A cue that shows half the time misses all six once in 64.
const STEP: usize = 6;
const MOST_PAIRS: u32 = 48;
const AT_ONCE: usize = 2;
/// A candidate below this would mostly waste calls.
const WORTH_A_LOOK: f64 = 3.1;
/// Cues seen nowhere else are how narrow flaws first show, with two or three replies.
const EXCLUSIVE_BONUS: f64 = 2.8;
/// A cue seen this often on one arm, and never on the other, is worth a look whatever its score.
const ONE_SIDED: u32 = 4;
/// Luck confirms at most one hunch in this many (Ville's inequality).
const CONFIRMED: f64 = 250.0;

struct Hunch {
    candidate: Candidate,
    probes: Vec<ProbeId>,
    /// The first example that it has not yet been judged on.
    next: usize,
    pairs: u32,
    wins: u32,
    losses: u32,
}

impl Hunch {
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
        if let Some((probes, _)) = Record::of(&self.candidate, examples, groups).best_probes() {
            self.probes = probes;
        }
    }

    /// What betting on the loud side would have won, averaged over three stakes.
    fn evidence(&self) -> f64 {
        let capital = |stake: f64| {
            (1.0 + stake).powi(self.wins as i32) * (1.0 - stake).powi(self.losses as i32)
        };
        [0.5, 0.8, 0.99].map(capital).iter().sum::<f64>() / 3.0
    }

    fn is_fading(&self) -> bool {
        let net = f64::from(self.wins) - f64::from(self.losses);
        let judged = self.pairs >= STEP as u32;
        self.pairs >= MOST_PAIRS
            || (judged && (net < 0.15 * f64::from(self.pairs) || self.evidence() < 1.0))
    }
}

#[derive(Default)]
pub(super) struct Hunches {
    open: Vec<Hunch>,
    confirmed: Vec<Hunch>,
    /// Each cue followed so far, with the score and the wins that it had then.
    tried: Vec<(Test, f64, usize)>,
    /// Hunches taken up for their score, and for having been seen on one arm only.
    taken: [usize; 2],
}

impl Hunches {
    /// For a fresh set of examples, whose cues have other numbers.
    pub fn forget(&mut self) {
        *self = Self { taken: self.taken, ..Self::default() };
    }

    pub fn confirmed(&self) -> impl Iterator<Item = &Candidate> {
        self.confirmed.iter().map(|hunch| &hunch.candidate)
    }

    /// A confirmed hunch stays on trial, so that a fluke is dropped once measurement belies it.
    pub fn judge(&mut self, examples: &Examples, groups: &[Group]) {
        self.open
            .iter_mut()
            .chain(&mut self.confirmed)
            .for_each(|hunch| hunch.catch_up(examples, groups));
        self.confirmed
            .retain(|hunch| sign_surprise(hunch.wins, hunch.losses) >= CONFIRMED.ln() - 1.0);
        self.confirmed.extend(self.open.extract_if(.., |hunch| hunch.evidence() >= CONFIRMED));
        self.open.retain(|hunch| !hunch.is_fading());
    }

    /// Among the many rare words of real replies, a narrow flaw's few cannot score well. So cues
    /// seen on one arm only get hunches of their own, the most often seen first.
    pub fn take_up(
        &mut self,
        candidates: &[Candidate],
        allowed: Allowance,
        examples: &Examples,
        groups: &[Group],
    ) {
        let promise = |candidate: &Candidate| {
            candidate.score + candidate.exclusive.map_or(0.0, |_| EXCLUSIVE_BONUS)
        };
        let mut promising: Vec<&Candidate> =
            candidates.iter().filter(|candidate| promise(candidate) >= WORTH_A_LOOK).collect();
        promising.sort_by(|a, b| promise(b).total_cmp(&promise(a)));
        // A flaw keeps to its probes, and luck does not.
        let sightings = |candidate: &Candidate| Some(candidate.exclusive? + candidate.recurrences);
        let mut one_sided: Vec<&Candidate> =
            candidates.iter().filter(|candidate| sightings(candidate) >= Some(ONE_SIDED)).collect();
        one_sided.sort_by_key(|candidate| std::cmp::Reverse(sightings(candidate)));

        let lanes = [(promising, allowed.promising), (one_sided, allowed.long_shots)];
        for (lane, (ranked, allowed)) in lanes.into_iter().enumerate() {
            for candidate in ranked {
                if self.open.len() >= AT_ONCE || self.taken[lane] >= allowed {
                    break;
                }
                self.taken[lane] += usize::from(self.follow(candidate, examples, groups));
            }
        }
    }

    fn follow(&mut self, candidate: &Candidate, examples: &Examples, groups: &[Group]) -> bool {
        let record = Record::of(candidate, examples, groups);
        // A score also rises as rivals fall away, which is no reason to try again.
        let is_stale = |(test, score, wins): &(Test, f64, usize)| {
            *test == candidate.test && (candidate.score < score + 0.5 || record.wins.len() == *wins)
        };
        let Some((probes, _)) = record.best_probes().filter(|_| !self.tried.iter().any(is_stale))
        else {
            return false;
        };
        // Asking an open hunch's probes again tests this one too, at no cost.
        if self.open.iter().any(|hunch| hunch.probes.contains(&probes[0])) {
            return false;
        }
        self.tried.push((candidate.test, candidate.score, record.wins.len()));
        self.open.push(Hunch {
            candidate: *candidate,
            probes,
            next: examples.list.len(),
            pairs: 0,
            wins: 0,
            losses: 0,
        });
        true
    }

    pub fn wanted(&self) -> Vec<ProbeId> {
        self.open.iter().flat_map(|hunch| hunch.probes.iter().copied().cycle().take(STEP)).collect()
    }
}
