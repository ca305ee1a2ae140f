//! The end of a fixed-size run's rehearsal, which finds the one best probe and learns its wording.
//!
//! A probe's first few answers say little of its worth, and `learned` goes on gaining from a hundred
//! and more. So many probes are asked a little, then the better half twice as often, and so on down
//! to one. This is sequential halving (Karnin, Koren and Somekh, 2013).

use std::collections::BTreeSet;

use super::scheduler::Scheduler;
use crate::judge::scripted::Signal;
use crate::probe::{Pool, Probe, ProbeId};

const FIRST_STAGE_PROBES: usize = 24;
/// The questions on each arm that a stage's probes have had together once it is over. They get fewer,
/// the less there is left to gain.
const STAGE_QUESTIONS: f64 = 320.0;
/// A rule's gap comes from the answers that suggested it, and the ranking's from answers that were
/// left out. So a ranked probe is taken to be the better one if it has this share of a signal's gap.
const AS_GOOD: f64 = 0.6;

/// Probes with their expected gaps, best first.
type Ranking = [(ProbeId, f64)];

#[derive(Default)]
pub(super) struct Practice {
    /// The probes of the latest stage.
    left: Vec<ProbeId>,
}

/// Half are the probes that name a value and say least else, which on real models are often the best
/// of all. The rest are those that have looked best so far.
fn first_stage(signal: &Signal, ranking: &Ranking, pool: &Pool) -> Vec<ProbeId> {
    let is_naming = |(_, probe): &(_, &Probe)| probe.list.is_none() && probe.named_arm().is_some();
    let length = |probe: &Probe| probe.turns.iter().map(String::len).sum::<usize>();
    let naming = pool.for_search().filter(is_naming).map(|(id, probe)| (length(probe), id));
    let naming = BTreeSet::from_iter(naming).into_iter().map(|(_, id)| id);
    let best = signal.probes.iter().take(3).chain(ranking.iter().map(|(id, _)| id)).copied();
    let mut seen = BTreeSet::new();
    let all = naming.take(FIRST_STAGE_PROBES / 2).chain(best);
    all.filter(|id| seen.insert(*id)).take(FIRST_STAGE_PROBES).collect()
}

impl Practice {
    /// A probe that was dropped stays out, or one with a few lucky answers would often come first.
    fn ranked<'r>(&'r self, ranking: &'r Ranking) -> impl Iterator<Item = (ProbeId, f64)> + 'r {
        ranking.iter().copied().filter(|(id, _)| self.left.contains(id))
    }

    /// The asks of the next stage that needs any.
    pub fn next_stage(
        &mut self,
        signal: &Signal,
        ranking: &Ranking,
        pool: &Pool,
        scheduler: &mut Scheduler,
    ) -> Vec<ProbeId> {
        let mut asks = Vec::new();
        while asks.is_empty() && self.left.len() != 1 && !ranking.is_empty() {
            self.left = match self.left.len() {
                0 => first_stage(signal, ranking, pool),
                count => self.ranked(ranking).take(count / 2).map(|(id, _)| id).collect(),
            };
            let each = STAGE_QUESTIONS * (1.0 - signal.gap) / self.left.len() as f64;
            asks.extend(std::iter::from_fn(|| scheduler.choose_among(&self.left, each)));
        }
        asks
    }

    /// The last probe as a signal of its own, if it beats `signal`.
    pub fn winner(&self, signal: &Signal, ranking: &Ranking) -> Option<Signal> {
        let (probe, gap) = self.ranked(ranking).next().filter(|it| it.1 >= AS_GOOD * signal.gap)?;
        Some(signal.beaten_by(probe, gap))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::probe::Purpose;

    #[test]
    fn the_winner_is_asked_alone_and_promises_no_less_than_the_signal_that_it_beat() {
        let probes = ["a", "b"].map(|topic| Probe::written("f", topic, vec!["?".into()]));
        let mut pool = Pool::default();
        let ids = pool.append(pool.number(probes.into(), Purpose::Search)).unwrap();
        let practice = Practice { left: vec![ids[1]] };
        let signal = Signal { key: "s".to_owned(), probes: ids.clone(), gap: 0.3 };

        let winner = practice.winner(&signal, &[(ids[1], 0.2)]).unwrap();
        assert_eq!((winner.focus(), winner.gap), (vec![ids[1]], 0.3));
        assert_eq!(winner.probes, [ids[1], ids[0]]);
        assert!(practice.winner(&signal, &[(ids[1], 0.1)]).is_none());
    }
}
