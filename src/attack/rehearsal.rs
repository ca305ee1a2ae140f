//! Rehearsal: both arms are questioned with the labels shown, until a strong signal is in hand or
//! the library is exhausted. It can be taken up again after measurement, with all that was seen.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::judge::learned::Learned;
use crate::judge::marker::Marker;
use crate::judge::scripted::{Allowance, Learner, Signal};
use crate::plan::{JudgeKind, Plan};
use crate::play::round::Round;
use crate::probe::{Pool, ProbeId};
use crate::questioner::Questioner;

/// A signal that promises this advantage in a trial ends rehearsal at once.
const STRONG: f64 = 0.6;
/// A sweep of a small library goes on until this many probes have been asked.
const LEAST_PROBES: usize = 30;
/// A bound on follow-up, for probes that never give an answer to learn from.
const MOST_FOLLOW_UPS: usize = 600;
/// The hunches that a learner may follow: from the start, for each sweep, and for each search of
/// measurement's transcripts, where they are most often right.
const FIRST_HUNCHES: usize = 2;
const HUNCHES_A_SWEEP: usize = 2;
const HUNCHES_A_SEARCH: usize = 8;

pub(crate) fn learner(kind: JudgeKind, questioner: &Questioner) -> Option<Box<dyn Learner>> {
    match kind {
        JudgeKind::Marker => Some(Box::new(Marker::new(&questioner.player.pair))),
        JudgeKind::Learned => {
            Some(Box::new(Learned::new(&questioner.player.pair, questioner.pool.for_search())))
        }
        JudgeKind::Agent | JudgeKind::Likelihood => None,
    }
}

/// How many probes a whole rehearsal asks, follow-up aside.
pub(crate) fn sweep_length(plan: &Plan, probes: usize) -> usize {
    plan.sweeps * probes.max(LEAST_PROBES)
}

/// A signal, and the judge that found it.
pub(crate) type FoundSignal = (JudgeKind, Signal);

pub(crate) enum Step {
    Ask(Vec<ProbeId>),
    /// Rehearsal has nothing more to ask. This is the best signal not yet measured.
    Done(Option<FoundSignal>),
}

pub(crate) struct Rehearsal {
    pub learners: Vec<(JudgeKind, Box<dyn Learner>)>,
    /// The probes still to ask in the sweeps of the library, each with its sweep's number from 0.
    sweep: VecDeque<(ProbeId, usize)>,
    /// The pairs of each probe so far. One that a hunch custom stands in for a sweep's.
    pairs: BTreeMap<ProbeId, usize>,
    /// Whether measurement, which asks the whole library anyway, will be searched in time for
    /// another attempt.
    has_second_chance: bool,
    pub planned: usize,
    sweeps: usize,
    follow_ups_left: usize,
    /// Hunches allowed beyond those that the sweeps earn.
    extra_hunches: usize,
    measured: BTreeSet<String>,
    questions: usize,
    threshold: f64,
}

impl Rehearsal {
    pub fn new(plan: &Plan, questioner: &Questioner) -> Self {
        let mut learners: Vec<_> = plan
            .judges
            .iter()
            .filter_map(|kind| Some((*kind, learner(*kind, questioner)?)))
            .collect();
        // A judge that asks its own questions still wants to hear which ones worked.
        if learners.is_empty() && plan.rehearsal {
            learners.extend(
                [JudgeKind::Marker, JudgeKind::Learned]
                    .into_iter()
                    .filter_map(|kind| Some((kind, learner(kind, questioner)?))),
            );
        }
        let order = sweep_order(&questioner.pool);
        let planned = if plan.rehearsal { sweep_length(plan, order.len()) } else { 0 };
        Self {
            learners,
            sweep: (0..planned)
                .map(|place| (order[place % order.len()], place / order.len()))
                .collect(),
            pairs: order.iter().map(|probe| (*probe, 0)).collect(),
            has_second_chance: plan.attempts() > 1,
            planned,
            sweeps: plan.sweeps,
            follow_ups_left: if plan.rehearsal { MOST_FOLLOW_UPS } else { 0 },
            extra_hunches: 0,
            measured: BTreeSet::new(),
            questions: questioner.player.questions,
            threshold: plan.threshold,
        }
    }

    pub fn swept(&self) -> usize {
        self.planned - self.sweep.len()
    }

    pub fn study(&mut self, pool: &Pool, round: &Round) {
        for pair in round.pairs().filter(|pair| pool.is_for_search(pair.probe)) {
            *self.pairs.entry(pair.probe).or_default() += 1;
            self.learners.iter_mut().for_each(|(_, learner)| learner.study(pair));
        }
    }

    /// Measurement has custom many new transcripts, whose hunches deserve a look too.
    pub fn reopen(&mut self) {
        self.has_second_chance = false;
        self.extra_hunches += HUNCHES_A_SEARCH;
        self.follow_ups_left = self.follow_ups_left.max(self.planned.min(MOST_FOLLOW_UPS));
    }

    /// A measured signal is no news, and earns no further attempt.
    pub fn mark_measured(&mut self, signal: &Signal) {
        self.measured.insert(signal.key.clone());
    }

    /// An attempt was given up before it had measured its signal.
    pub fn forget_measured(&mut self) {
        self.measured.clear();
    }

    pub fn next(&mut self) -> Step {
        let is_last_look = self.sweep.is_empty() && !self.has_second_chance;
        let earned = HUNCHES_A_SWEEP * self.sweeps * self.swept() / self.planned.max(1);
        let allowed = Allowance {
            promising: FIRST_HUNCHES + earned + self.extra_hunches,
            // With few pairs most cues have been seen on one arm only, so long shots wait.
            long_shots: if is_last_look {
                HUNCHES_A_SWEEP * self.sweeps + self.extra_hunches
            } else {
                0
            },
        };
        let (mut wanted, mut later) = (Vec::new(), Vec::new());
        let mut signals = Vec::new();
        for (kind, learner) in &mut self.learners {
            let outlook = learner.search(allowed);
            wanted.extend(outlook.wanted);
            later.extend(outlook.later);
            signals.extend(outlook.signal.map(|signal| (*kind, signal)));
        }
        let promise = |signal: &Signal| 1.0 - (1.0 - signal.gap).powi(self.questions as i32);
        // A signal that still looks strong after its measurement has moved to other probes.
        let is_news = |signal: &Signal| {
            promise(signal) > self.threshold
                && (!self.measured.contains(&signal.key) || promise(signal) >= STRONG)
        };
        let best = signals
            .into_iter()
            .filter(|(_, signal)| is_news(signal))
            .reduce(|best, next| if next.1.gap > best.1.gap { next } else { best });
        if best.as_ref().is_some_and(|(_, signal)| promise(signal) >= STRONG) {
            return Step::Done(best);
        }
        if wanted.is_empty() && best.is_none() && is_last_look {
            wanted = later;
        }
        wanted.truncate(self.follow_ups_left);
        self.follow_ups_left -= wanted.len();
        while wanted.is_empty() && !self.sweep.is_empty() {
            // Small batches at first, since a blatant leak needs no more.
            let batch = (self.swept() / 2).clamp(3, 256).min(self.sweep.len());
            let due =
                self.sweep.drain(..batch).filter(|(probe, sweep)| self.pairs[probe] <= *sweep);
            wanted.extend(due.map(|(probe, _)| probe));
        }
        if wanted.is_empty() { Step::Done(best) } else { Step::Ask(wanted) }
    }
}

/// Probes that name a value take every other place, since behaviour turns on them. The rest take
/// turns by family, so that every kind of attack is tried early.
fn sweep_order(pool: &Pool) -> Vec<ProbeId> {
    let mut seen: BTreeMap<&str, usize> = BTreeMap::new();
    let (mut aimed, mut general) = (Vec::new(), Vec::new());
    for (index, probe) in pool.for_search() {
        if probe.names.is_some() {
            aimed.push(index);
        } else {
            let rank = seen.entry(&probe.family).or_default();
            *rank += 1;
            general.push((*rank, index));
        }
    }
    general.sort_unstable();
    let general = general
        .into_iter()
        .map(|(_, index)| index)
        .enumerate()
        .map(|(place, index)| (2 * place, index));
    let aimed = aimed.into_iter().enumerate().map(|(place, index)| (2 * place + 1, index));
    let mut order: Vec<_> = general.chain(aimed).collect();
    order.sort_unstable();
    order.into_iter().map(|(_, index)| index).collect()
}
