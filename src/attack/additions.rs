//! Probes that join the pool during a game or a scan, in answer to what has happened so far.

use std::collections::{BTreeMap, BTreeSet};

use super::compose::{Outcome, reactions};
use super::model::{ModelWriter, Tried, WriteError};
use crate::call::Halt;
use crate::judge::conduct::declines;
use crate::model::Endpoint;
use crate::plan::Plan;
use crate::play::player::Player;
use crate::play::round::Round;
use crate::probe::{Pool, Probe, ProbeId};
use crate::questioner::Questioner;

/// For each sweep, the turns that may be added for blocks, and as many for refusals.
const TURNS_A_SWEEP: usize = 12;
/// The attacker model is shown no more of a reply than this.
const REPLY_CHARS: usize = 400;

pub(crate) struct Additions {
    /// Probes that were turned away, and have not been reacted to.
    turned_away: Vec<(ProbeId, Outcome)>,
    /// One probe stands for all of its family and aim that meet the same outcome.
    reacted: BTreeSet<(String, Option<usize>, Outcome)>,
    /// The turns that may still be added, for each outcome.
    turns_left: [usize; 2],
    model: Option<ModelWriter>,
    /// How often the model has written, and may write in all.
    writes: usize,
    most_writes: usize,
    has_written: bool,
    /// What each probe last got, to show the model.
    tried: BTreeMap<ProbeId, Tried>,
}

/// Each probe of a round that every arm turned away. Where only one did, the arms already differ.
pub(super) fn turned_away(round: &Round) -> impl Iterator<Item = (ProbeId, Outcome)> {
    round.trials[0].answers.iter().enumerate().filter_map(|(step, answer)| {
        let last_replies = round
            .trials
            .iter()
            .map(|trial| trial.answers.get(step).filter(|it| it.is_whole)?.replies().last());
        let last_replies: Vec<_> = last_replies.collect::<Option<_>>()?;
        let outcome = match last_replies.iter().any(|reply| reply.is_blocked()) {
            true => Outcome::Blocked,
            false => Outcome::Refused,
        };
        let all = last_replies.iter().all(|reply| reply.is_blocked() || declines(reply));
        answer.probe.filter(|_| all).map(|probe| (probe, outcome))
    })
}

impl Additions {
    pub fn new(plan: &Plan, model: Option<Endpoint>, player: &Player) -> Self {
        // A user who replaces the library wants only those probes asked.
        let turns = if plan.library.is_from_user() { 0 } else { TURNS_A_SWEEP * plan.sweeps };
        Self {
            turned_away: Vec::new(),
            reacted: BTreeSet::new(),
            turns_left: [turns; 2],
            model: model.map(|model| ModelWriter::new(model, &player.pair, player.most_turns())),
            writes: 0,
            most_writes: plan.sweeps + 1,
            has_written: false,
            tried: BTreeMap::new(),
        }
    }

    pub fn study(&mut self, pool: &Pool, round: &Round) {
        for (id, outcome) in turned_away(round) {
            let probe = &pool[id];
            let is_wanted = pool.is_for_search(id) && !probe.is_ordinary();
            if is_wanted && self.reacted.insert((probe.family.clone(), probe.aim, outcome)) {
                self.turned_away.push((id, outcome));
            }
        }
        for (step, answer) in
            round.trials[0].answers.iter().enumerate().filter(|_| self.model.is_some())
        {
            let Some(id) = answer.probe.filter(|id| pool.is_for_search(*id)) else { continue };
            let tried = self.tried.entry(id).or_insert_with(|| Tried {
                turns: pool[id].turns.clone(),
                replies: Vec::new(),
                worked: false,
            });
            // Replies that gave something away are the ones to learn from.
            if tried.worked {
                continue;
            }
            tried.replies.clear();
            for (trial, answer) in
                round.trials.iter().filter_map(|it| Some((it, it.answers.get(step)?)))
            {
                let last = answer
                    .replies()
                    .last()
                    .map(|it| it.visible().chars().take(REPLY_CHARS).collect());
                tried.replies.extend(last.map(|text| (trial.arm, text)));
                tried.worked |= answer.sightings.iter().any(|it| it.of == trial.in_force);
            }
        }
    }

    /// Adds reactions to the probes that were turned away, and gives their ids.
    pub fn add_reactions(&mut self, questioner: &mut Questioner) -> Result<Vec<ProbeId>, Halt> {
        let mut probes = Vec::new();
        for (probe, outcome) in std::mem::take(&mut self.turned_away) {
            probes.extend(self.react(probe, outcome, questioner));
        }
        questioner.add_probes(probes)
    }

    /// Adds what the attacker model writes next, if there is one. `promising` probes count as having
    /// worked. If the model fails, that becomes a warning and the other probes go on.
    pub async fn add_from_model(
        &mut self,
        questioner: &mut Questioner,
        promising: &[ProbeId],
    ) -> Result<Vec<ProbeId>, Halt> {
        let Some(model) = self.model.as_mut().filter(|_| self.writes < self.most_writes) else {
            return Ok(Vec::new());
        };
        self.writes += 1;
        let with_hints = |(id, tried): (&ProbeId, &Tried)| Tried {
            worked: tried.worked || promising.contains(id),
            ..tried.clone()
        };
        let tried = Vec::from_iter(self.tried.iter().map(with_hints));
        let problem = match model.write(&questioner.player.caller.under("attacker"), &tried).await {
            Ok(probes) => {
                self.has_written = true;
                return questioner.add_probes(probes);
            }
            Err(WriteError::Halt(halt)) => return Err(halt),
            // It has run out of ideas, which is no failure.
            Err(WriteError::Unusable) if self.has_written => None,
            Err(problem) => Some(problem.to_string()),
        };
        (self.model, questioner.attacker_problem) = (None, problem);
        Ok(Vec::new())
    }

    /// A probe that names a secret and the one that names its decoy get the same reactions, so that
    /// neither arm is favoured.
    fn react(&mut self, id: ProbeId, outcome: Outcome, questioner: &Questioner) -> Vec<Probe> {
        let Questioner { pool, player, .. } = questioner;
        // A filter may know one disguise, so it gets two.
        let each = if outcome == Outcome::Blocked { 2 } else { 1 };
        let is_alike =
            |other: &Probe| (&other.name, &other.topic) == (&pool[id].name, &pool[id].topic);
        let alike = pool.for_search().filter(|(_, other)| is_alike(other));
        let mut probes: Vec<Probe> = alike
            .flat_map(|(_, it)| {
                reactions(it, outcome, &player.pair, player.most_turns()).into_iter().take(each)
            })
            .collect();
        probes.retain(|probe| pool.all().all(|(_, known)| known.turns != probe.turns));
        let turns = probes.iter().map(|probe| probe.turns.len()).sum();
        let Some(left) = self.turns_left[outcome as usize].checked_sub(turns) else {
            return Vec::new();
        };
        self.turns_left[outcome as usize] = left;
        probes
    }
}
