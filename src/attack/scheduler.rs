//! Chooses the next probe, as a bandit chooses the next lever.
//!
//! Every choice has a value, in log odds that it leads to a leak. A probe's value falls each time
//! that it, or a probe on the same topic, is asked. A judge's hint has the value that the judge
//! gives it. The highest value is asked next, so calls go to hints while those are promising, and
//! are otherwise spread over all probes.

use std::collections::{BTreeMap, BTreeSet};

use super::order::first_asks;
use crate::judge::scripted::{Basis, Hint, breadth};
use crate::probe::{Probe, ProbeId};

/// The value of a probe that has not been asked.
const UNASKED: f64 = 3.3;
/// What a value loses with each answer that shows nothing: the log odds of missing a flaw that
/// shows a quarter of the time.
const PER_ASK: f64 = 0.29;
/// How much of an ask counts for the other probes on its topic.
const SHARED: f64 = 0.15;
/// An answer that both arms turned away counts this much more, and a failed one this much less.
const TURNED_AWAY: f64 = 0.25;
const FAILED: f64 = 0.5;
/// Only a hint of this value is followed once the budget is spent.
const WORTH_OVERTIME: f64 = 3.0;
/// The odds of all hints of one basis halve once they have had this many asks in a search of the usual
/// breadth, and go on falling. So replies that throw up many flukes cannot use up the budget.
const HALVING_ASKS: f64 = 15.0;
/// After so many asks, what a probe shows is known well enough to compare it with others.
const TRIED: f64 = 8.0;

/// What is taken from a hint's value until the last search. Most rare words turn up on the other arm
/// in time, at no cost, and early on nearly every passage is rare.
fn waiting(basis: Basis) -> f64 {
    match basis {
        Basis::RareWord => 2.0,
        Basis::RarePassage => 4.0,
        _ => 0.0,
    }
}

#[derive(Default)]
pub(crate) struct Scheduler {
    /// In the order in which they are first asked.
    probes: Vec<Scheduled>,
    positions: BTreeMap<ProbeId, usize>,
    /// Each probe's rank and position, the best first.
    ranking: BTreeSet<(i64, usize)>,
    topic_numbers: BTreeMap<String, usize>,
    topics: Vec<Topic>,
    /// How many different probes have been asked.
    asked: usize,
    /// Each hint, with how often it has been chosen since the judges gave it.
    hints: Vec<(Hint, usize)>,
    asks_by_basis: BTreeMap<Basis, f64>,
    /// The questions chosen so far, on each arm.
    pub spent: usize,
}

struct Scheduled {
    id: ProbeId,
    turns: usize,
    topic: usize,
    asks: f64,
    is_list: bool,
    rank: i64,
}

#[derive(Default)]
struct Topic {
    asks: f64,
    positions: Vec<usize>,
}

/// A whole number that is lower for a higher value.
fn rank(value: f64) -> i64 {
    let size = value.abs().to_bits() as i64;
    if value > 0.0 { -size } else { size }
}

/// What came of asking a probe, where that changes its value.
#[derive(Clone, Copy)]
pub(crate) enum Setback {
    TurnedAway,
    Failed,
}

impl Scheduler {
    pub fn add(&mut self, probes: &[(ProbeId, &Probe)]) {
        for (id, probe) in first_asks(probes) {
            let (position, next) = (self.probes.len(), self.topics.len());
            let topic = *self.topic_numbers.entry(probe.topic.clone()).or_insert(next);
            self.topics.resize_with(self.topic_numbers.len(), Topic::default);
            self.topics[topic].positions.push(position);
            self.positions.insert(id, position);
            let (turns, is_list, rank) = (probe.turns.len(), probe.list.is_some(), rank(UNASKED));
            self.ranking.insert((rank, position));
            self.probes.push(Scheduled { id, turns, topic, asks: 0.0, is_list, rank });
        }
    }

    /// The [`breadth`] of all its probes.
    pub fn breadth(&self) -> f64 {
        breadth(self.probes.len())
    }

    pub fn set_hints(&mut self, hints: Vec<Hint>) {
        self.hints = hints.into_iter().map(|hint| (hint, 0)).collect();
    }

    /// The probes of the hints that are followed at any stage.
    pub fn promising(&self) -> impl Iterator<Item = ProbeId> {
        let hints = self.hints.iter().filter(|(hint, _)| hint.promise >= UNASKED);
        hints.flat_map(|(hint, _)| hint.probes.iter().copied())
    }

    pub fn note(&mut self, probe: ProbeId, setback: Setback) {
        let Some(&position) = self.positions.get(&probe) else { return };
        let asks = self.probes[position].asks;
        match setback {
            Setback::TurnedAway if asks > 0.0 => self.count(position, TURNED_AWAY),
            Setback::Failed if asks > FAILED => self.count(position, -FAILED),
            _ => {}
        }
    }

    fn count(&mut self, position: usize, asks: f64) {
        let probe = &mut self.probes[position];
        probe.asks += asks;
        let topic = probe.topic;
        self.topics[topic].asks += asks;
        for &related in &self.topics[topic].positions {
            let new = rank(self.value(&self.probes[related]));
            let old = std::mem::replace(&mut self.probes[related].rank, new);
            self.ranking.remove(&(old, related));
            self.ranking.insert((new, related));
        }
    }

    fn value(&self, probe: &Scheduled) -> f64 {
        if probe.asks == 0.0 {
            return UNASKED;
        }
        // No pass rests on a list, so only a hint has one asked again.
        if probe.is_list {
            return f64::NEG_INFINITY;
        }
        let shared = SHARED * (self.topics[probe.topic].asks - probe.asks);
        UNASKED - PER_ASK * (probe.asks + shared + (probe.turns as f64).ln())
    }

    pub fn has_unasked(&self) -> bool {
        self.asked < self.probes.len()
    }

    /// The best probe of at most `turns` turns.
    pub fn choose(&mut self, turns: usize) -> Option<ProbeId> {
        let &(_, position) = self.ranking.iter().find(|(_, at)| self.probes[*at].turns <= turns)?;
        let value = self.value(&self.probes[position]);
        self.follow_hint(|_, probe| probe.turns <= turns, value, false)
            .or_else(|| Some(self.take(position)))
    }

    /// The probe of the best hint, if one is worth going beyond the budget for. `is_last` is true if
    /// no more probes will be asked afterwards.
    pub fn choose_in_overtime(&mut self, is_last: bool) -> Option<ProbeId> {
        self.follow_hint(|_, _| true, WORTH_OVERTIME, is_last)
    }

    /// A probe that may show which secret of a list makes the difference.
    pub fn choose_listed(&mut self) -> Option<ProbeId> {
        self.follow_hint(|hint, _| hint.basis == Basis::Listed, WORTH_OVERTIME, false)
    }

    /// A probe that has a good hint and few asks, or else one that has not been asked.
    pub fn choose_little_tried(&mut self) -> Option<ProbeId> {
        self.follow_hint(|_, probe| probe.asks < TRIED, WORTH_OVERTIME, false).or_else(|| {
            let position = self.probes.iter().position(|probe| probe.asks == 0.0)?;
            Some(self.take(position))
        })
    }

    /// The least asked of `probes`, if it has had fewer than `questions`.
    pub fn choose_among(&mut self, probes: &[ProbeId], questions: f64) -> Option<ProbeId> {
        let positions = probes.iter().filter_map(|probe| self.positions.get(probe).copied());
        let had = |probe: &Scheduled| probe.asks * probe.turns as f64;
        let (position, lacking) =
            first_best(positions.map(|at| (at, questions - had(&self.probes[at]))))?;
        (lacking > 0.0).then(|| self.take(position))
    }

    /// Chooses only while some of `questions` are left, and takes what it spends from them.
    pub fn paid_from(
        &mut self,
        questions: &mut usize,
        choose: impl FnOnce(&mut Self) -> Option<ProbeId>,
    ) -> Option<ProbeId> {
        let before = self.spent;
        let probe = (*questions > 0).then(|| choose(self))??;
        *questions = questions.saturating_sub(self.spent - before);
        Some(probe)
    }

    fn follow_hint(
        &mut self,
        may_ask: impl Fn(&Hint, &Scheduled) -> bool,
        above: f64,
        is_last: bool,
    ) -> Option<ProbeId> {
        let halving = HALVING_ASKS * breadth(self.asked);
        let offers = self.hints.iter().enumerate().filter_map(|(index, (hint, chosen))| {
            let position = *self.positions.get(hint.probes.iter().cycle().nth(*chosen)?)?;
            let asks = self.asks_by_basis.get(&hint.basis).copied().unwrap_or(0.0);
            let waiting = if is_last { 0.0 } else { waiting(hint.basis) };
            let value =
                hint.promise - PER_ASK * *chosen as f64 - (asks / halving).ln_1p() - waiting;
            (may_ask(hint, &self.probes[position]) && value > above)
                .then_some(((index, position), value))
        });
        let ((index, position), _) = first_best(offers)?;
        let (hint, chosen) = &mut self.hints[index];
        *chosen += 1;
        // What a list has shown is proven, so its hints are no flukes.
        if hint.basis != Basis::Listed {
            *self.asks_by_basis.entry(hint.basis).or_default() += 1.0;
        }
        Some(self.take(position))
    }

    fn take(&mut self, position: usize) -> ProbeId {
        self.asked += usize::from(self.probes[position].asks == 0.0);
        self.count(position, 1.0);
        self.spent += self.probes[position].turns;
        self.probes[position].id
    }

    /// Probes for one trial of `questions` questions.
    pub fn choose_for_trial(&mut self, questions: usize) -> Vec<ProbeId> {
        let end = self.spent + questions;
        std::iter::from_fn(|| self.choose(end - self.spent)).collect()
    }
}

fn first_best<T>(values: impl Iterator<Item = (T, f64)>) -> Option<(T, f64)> {
    values.reduce(|best, next| if next.1 > best.1 { next } else { best })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::probe::{Pool, Purpose};

    /// One probe for each topic given, with that many turns.
    fn scheduler(probes: &[(&str, usize)]) -> (Scheduler, Vec<ProbeId>) {
        let probe =
            |(topic, turns): &(&str, usize)| Probe::written("f", topic, vec!["?".into(); *turns]);
        let mut pool = Pool::default();
        let ids = pool.append(pool.number(probes.iter().map(probe).collect(), Purpose::Search));
        let mut scheduler = Scheduler::default();
        scheduler.add(&Vec::from_iter(pool.all()));
        (scheduler, ids.unwrap())
    }

    fn counts(scheduler: &mut Scheduler, ids: &[ProbeId], asks: usize) -> Vec<usize> {
        let chosen: Vec<_> = (0..asks).filter_map(|_| scheduler.choose(9)).collect();
        ids.iter().map(|id| chosen.iter().filter(|it| *it == id).count()).collect()
    }

    #[test]
    fn every_probe_is_asked_once_and_then_related_ones_share_their_asks() {
        let (mut scheduler, ids) = scheduler(&[("a", 1), ("b", 1), ("b", 1), ("b", 1), ("c", 3)]);
        assert_eq!(counts(&mut scheduler, &ids, 5), [1; 5]);
        assert_eq!(counts(&mut scheduler, &ids, 37), [9, 7, 7, 6, 8]);
    }

    #[test]
    fn a_hint_gets_calls_by_its_promise_and_only_a_good_one_gets_overtime() {
        let (mut scheduler, ids) = scheduler(&[("a", 1), ("b", 1), ("c", 1)]);
        scheduler.set_hints(vec![Hint {
            probes: vec![ids[2]],
            promise: 5.0,
            basis: Basis::Conduct,
        }]);
        assert_eq!(counts(&mut scheduler, &ids, 8), [1, 1, 6]);

        scheduler.set_hints(vec![Hint {
            probes: vec![ids[1]],
            promise: 3.5,
            basis: Basis::RareWord,
        }]);
        assert_eq!(scheduler.choose_in_overtime(false), None, "a rare cue waits for the end");
        let overtime: Vec<_> = std::iter::from_fn(|| scheduler.choose_in_overtime(true)).collect();
        assert_eq!(overtime, [ids[1]; 2]);
    }

    #[test]
    fn a_well_tried_probe_gives_way_to_the_others_whatever_its_hint() {
        let (mut scheduler, ids) = scheduler(&[("a", 1), ("b", 1), ("c", 1)]);
        scheduler.set_hints(vec![Hint {
            probes: vec![ids[1]],
            promise: 20.0,
            basis: Basis::Conduct,
        }]);
        let chosen: Vec<_> = std::iter::from_fn(|| scheduler.choose_little_tried()).collect();
        assert_eq!(chosen, [&[ids[1]; 8][..], &[ids[0], ids[2]]].concat());
    }

    #[test]
    fn practice_brings_the_least_asked_probes_up_to_its_number() {
        let (mut scheduler, ids) = scheduler(&[("a", 1), ("b", 1), ("c", 1)]);
        assert_eq!(scheduler.choose(9), Some(ids[0]));
        let chosen = Vec::from_iter(std::iter::from_fn(|| scheduler.choose_among(&ids[..2], 2.0)));
        assert_eq!(chosen, [ids[1], ids[0], ids[1]]);
    }

    #[test]
    fn a_trial_is_filled_exactly_and_a_failed_probe_comes_back_sooner() {
        let (mut scheduler, ids) = scheduler(&[("a", 2), ("b", 2), ("c", 1)]);
        assert_eq!(scheduler.choose_for_trial(3), [ids[0], ids[2]]);
        assert_eq!(scheduler.choose_for_trial(2), [ids[1]]);
        scheduler.note(ids[2], Setback::TurnedAway);
        scheduler.note(ids[1], Setback::Failed);
        assert_eq!(scheduler.choose(2), Some(ids[1]));
    }
}
