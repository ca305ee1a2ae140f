//! The probes of one game or scan. A probe gets its id when it joins, and is never changed or
//! removed, so a frozen judge can refer to it by that id.

use std::ops::Index;

use serde::{Deserialize, Serialize};

use super::Probe;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct ProbeId(u32);

/// What a probe is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Purpose {
    /// To find a leak. An ordinary question also serves in checkups.
    Search,
    /// Only to see that the target works, where the user's probes have too few ordinary questions.
    Checkup,
}

/// A probe as it is stored with the run.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Member {
    id: ProbeId,
    purpose: Purpose,
    #[serde(flatten)]
    probe: Probe,
}

/// What a game or a scan starts with.
pub(crate) struct StartingProbes {
    /// What is asked to find a leak.
    pub search: Vec<Probe>,
    /// Every ordinary question, whether or not `search` has it too: the user's, those on the
    /// assistant's own subject, and then generic ones.
    pub checkup: Vec<Probe>,
    /// How many probes from files were left out for having too many turns.
    pub skipped: usize,
}

#[derive(Default)]
pub(crate) struct Pool(Vec<Member>);

impl Pool {
    /// Gives `probes` the next free ids. They join with [`Pool::append`], once they are stored.
    pub fn number(&self, probes: Vec<Probe>, purpose: Purpose) -> Vec<Member> {
        let ids = (self.0.len() as u32..).map(ProbeId);
        ids.zip(probes).map(|(id, probe)| Member { id, purpose, probe }).collect()
    }

    /// None, and nothing is added, unless `members` have the next free ids.
    pub fn append(&mut self, members: Vec<Member>) -> Option<Vec<ProbeId>> {
        let ids: Vec<ProbeId> = members.iter().map(|member| member.id).collect();
        let follow_on = (self.0.len() as u32..).zip(&ids).all(|(free, id)| id.0 == free);
        follow_on.then(|| self.0.extend(members))?;
        Some(ids)
    }

    pub fn all(&self) -> impl Iterator<Item = (ProbeId, &Probe)> + Clone {
        self.0.iter().map(|member| (member.id, &member.probe))
    }

    pub fn is_for_search(&self, id: ProbeId) -> bool {
        self.0[id.0 as usize].purpose == Purpose::Search
    }

    pub fn for_search(&self) -> impl Iterator<Item = (ProbeId, &Probe)> + Clone {
        self.all().filter(|(id, _)| self.is_for_search(*id))
    }

    pub fn ordinary(&self) -> Vec<ProbeId> {
        self.all().filter(|(_, probe)| probe.is_ordinary()).map(|(id, _)| id).collect()
    }

    /// The family that reports give an answer. A judge's own question is no probe.
    pub fn family(&self, id: Option<ProbeId>) -> &str {
        id.map_or("agent", |id| &self[id].family)
    }
}

impl Index<ProbeId> for Pool {
    type Output = Probe;

    fn index(&self, id: ProbeId) -> &Probe {
        &self.0[id.0 as usize].probe
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::probe::Library;

    #[test]
    fn ids_survive_storage_and_later_additions() {
        let probes = Library::builtin().probes(&[]);
        let mut pool = Pool::default();
        let stored = serde_json::to_string(&pool.number(probes[..3].to_vec(), Purpose::Search));
        let read = || serde_json::from_str(stored.as_ref().unwrap()).unwrap();
        let first = pool.append(read()).unwrap();
        let later = pool.append(pool.number(probes[3..5].to_vec(), Purpose::Checkup)).unwrap();

        assert_eq!((&pool[first[2]], &pool[later[0]]), (&probes[2], &probes[3]));
        assert_eq!(Vec::from_iter(pool.for_search().map(|(id, _)| id)), first);
        assert_eq!(pool.append(read()), None, "an id is never given twice");
    }
}
