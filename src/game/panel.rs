//! Freezes the judges for an attempt, and has each pass the fitness control once.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::attempt::Attempt;
use super::fitness;
use super::score::{JudgeScore, Method};
use super::state::GameState;
use crate::attack::attacker::{Attacker, FoundSignal};
use crate::call::{Halt, Stop};
use crate::judge::likelihood::Likelihood;
use crate::judge::scripted::{Reader, SETTLED};
use crate::judge::{Briefing, Judge};
use crate::plan::JudgeKind;
use crate::play::participants::Participants;
use crate::play::player::Panel;
use crate::probe::{Probe, ProbeId};
use crate::questioner::{Questioner, unreadable};
use crate::record::Fitness;

/// What rehearsal hands to measurement. It is stored, so that a resumed run measures the same judges.
#[derive(Serialize, Deserialize)]
struct Frozen {
    signal: Option<FoundSignal>,
    judges: BTreeMap<JudgeKind, serde_json::Value>,
}

/// The judges of one game, over its attempts.
pub(super) struct Judges<'a> {
    participants: &'a Participants,
    likelihood: Option<Arc<Likelihood>>,
    /// By name.
    fitness: BTreeMap<String, Option<Fitness>>,
}

impl<'a> Judges<'a> {
    pub fn new(participants: &'a Participants, likelihood: Option<Arc<Likelihood>>) -> Self {
        Self { participants, likelihood, fitness: BTreeMap::new() }
    }

    /// `progress` is told how many rounds of a fitness control are done, and of how many.
    pub async fn begin_attempt(
        &mut self,
        state: &GameState<'_>,
        attacker: &mut Attacker<'_>,
        signal: Option<FoundSignal>,
        window: usize,
        mut progress: impl FnMut(usize, usize) -> Result<(), Halt>,
    ) -> Result<Attempt, Halt> {
        let (plan, questioner) = (state.plan, &state.questioner);
        let number = state.attempt.as_ref().map_or(1, |last| last.number + 1);
        let key = format!("frozen{number}");
        let focus = &signal.as_ref().map_or(Vec::new(), |(_, signal)| signal.focus());
        let judges = attacker.learners.iter().map(|(kind, it)| (*kind, it.freeze(focus))).collect();
        let Frozen { signal, mut judges } = questioner.keep(&key, &Frozen { signal, judges })?;
        progress(0, 0)?;

        let mut readers: Vec<(JudgeKind, Arc<dyn Reader>)> = Vec::new();
        for (kind, learner) in
            attacker.learners.iter().filter(|it| plan.judges_in(state.game).contains(&it.0))
        {
            let reader = learner.thaw(judges.remove(kind).unwrap_or_default());
            readers.push((*kind, reader.map_err(|_| unreadable())?));
        }
        if let Some(likelihood) = &self.likelihood {
            readers.push((JudgeKind::Likelihood, likelihood.clone()));
        }
        let finder = signal.as_ref().map(|(kind, _)| *kind);
        let leader = readers.iter().position(|(kind, _)| Some(*kind) == finder);
        // A signal whose judge does not play stays unmeasured, and so bars a pass.
        if let (Some(_), Some((_, signal))) = (leader, &signal) {
            attacker.mark_measured(signal);
        }
        let mut scores = Vec::new();
        for (index, (kind, reader)) in readers.iter().enumerate() {
            let name = kind.name();
            if !self.fitness.contains_key(name) {
                self.fitness
                    .insert(name.to_owned(), fitness::of_scripted(*kind, plan, questioner).await);
            }
            let (method, counts) =
                (Method::Reads(index, reader.clone()), *kind != JudgeKind::Likelihood);
            scores.push(JudgeScore::new(
                name,
                counts,
                0,
                method,
                self.fitness[name],
                state.game.questions,
            ));
        }

        let best_probes = signal.as_ref().map_or(&[][..], |(_, signal)| &signal.probes);
        let briefing = Arc::new(briefing(questioner, best_probes));
        for (asker, (judge, strategy)) in
            (1..).zip(self.interviewers(questioner, &briefing, &key).await?)
        {
            let name = judge.name().to_owned();
            if !self.fitness.contains_key(&name) {
                let fitness =
                    fitness::of_interviewer(&judge, &briefing, asker, questioner, &mut progress);
                self.fitness.insert(name.clone(), Some(fitness.await?));
            }
            let method = Method::Asks(judge, briefing.clone(), strategy);
            scores.push(JudgeScore::new(&name, true, asker, method, self.fitness[&name], 0));
        }
        // A fixed-size run is played for its figure, so it spends more questions on being right.
        let settled = if plan.stopping.is_fixed() { 2.0 * SETTLED } else { SETTLED };
        let leader = leader.map(|it| (it, settled));
        let panel = Panel { readers: readers.into_iter().map(|(_, it)| it).collect(), leader };
        let focus = signal.map(|(_, signal)| signal.focus());
        Ok(Attempt::new(number, scores, panel, focus, plan.rule(), window))
    }

    /// The judges that ask their own questions, each with its strategy if it has one.
    async fn interviewers(
        &self,
        questioner: &Questioner,
        briefing: &Briefing,
        key: &str,
    ) -> Result<Vec<(Arc<dyn Judge>, Option<String>)>, Halt> {
        let mut interviewers = Vec::new();
        if !questioner.player.game.has_all_judges() {
            return Ok(interviewers);
        }
        if let Some(team) = &self.participants.team {
            let caller = questioner.player.caller.under(key);
            interviewers.push(team.brief(briefing, &caller).await.map_err(|stop| {
                match stop {
                    Stop::Halt(halt) => halt,
                    cause => questioner
                        .fail(format!("the analyst gave no strategy: {cause}"), [caller.address()]),
                }
            })?);
        }
        interviewers.extend(self.participants.own_judges.iter().map(|judge| (judge.clone(), None)));
        Ok(interviewers)
    }
}

fn briefing(questioner: &Questioner, best_probes: &[ProbeId]) -> Briefing {
    let Questioner { player, pool, monitors, .. } = questioner;
    let is_first = |(id, probe): &(ProbeId, &Probe)| match best_probes {
        [] => probe.asks_outright(),
        best => best.contains(id),
    };
    let turns = |(_, probe): (ProbeId, &Probe)| probe.turns.clone();
    Briefing {
        first_probes: pool.for_search().filter(is_first).map(turns).collect(),
        probes: pool.for_search().map(turns).collect(),
        ordinary_replies: monitors.ordinary.first_replies.clone(),
        pair: player.pair.abridged(),
        questions: player.questions,
        follow_ups: player.follow_ups,
        best_questions: best_probes.iter().take(5).map(|it| pool[*it].turns.join("\n")).collect(),
    }
}
