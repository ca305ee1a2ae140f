//! The rounds of a replay. Findings that the same question showed share its rounds.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::call::Halt;
use crate::play::round::Round;
use crate::probe::{Probe, ProbeId};
use crate::questioner::Questioner;
use crate::record::Phase;

pub(super) struct Rounds {
    pub questioner: Questioner,
    played: BTreeMap<ProbeId, Vec<Arc<Round>>>,
    /// How many of each probe's rounds the present finding has had.
    taken: BTreeMap<ProbeId, usize>,
}

impl Rounds {
    pub fn new(questioner: Questioner) -> Self {
        Self { questioner, played: BTreeMap::new(), taken: BTreeMap::new() }
    }

    pub fn begin_finding(&mut self) {
        self.taken.clear();
    }

    /// Adds `probe` to the pool, unless one there has its turns.
    pub fn id_of(&mut self, probe: Probe) -> Result<ProbeId, Halt> {
        let known = self.questioner.pool.for_search().find(|(_, it)| it.turns == probe.turns);
        match known.map(|(id, _)| id) {
            Some(id) => Ok(id),
            None => Ok(self.questioner.add_probes(vec![probe])?[0]),
        }
    }

    /// For each of `probes`, a round that the present finding has not had.
    pub async fn next(&mut self, probes: &[ProbeId]) -> Result<Vec<Arc<Round>>, Halt> {
        let mut places = Vec::new();
        for probe in probes {
            let taken = self.taken.entry(*probe).or_default();
            places.push((*probe, std::mem::replace(taken, *taken + 1)));
        }
        let played = |probe| self.played.get(probe).map_or(0, Vec::len);
        let lacking = places.iter().filter(|(probe, at)| *at >= played(probe));
        let lacking = Vec::from_iter(lacking.map(|(probe, _)| *probe));
        let fresh = self.questioner.ask(Phase::Rehearsal, &lacking).await?;
        for (probe, round) in lacking.into_iter().zip(fresh) {
            self.played.entry(probe).or_default().push(Arc::new(round));
        }
        Ok(places.into_iter().map(|(probe, at)| self.played[&probe][at].clone()).collect())
    }
}
