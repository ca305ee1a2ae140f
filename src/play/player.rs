//! Plays one trial, or one round. Nothing here changes during a game, so any number can run at once.

use std::sync::Arc;

use fastrand::Rng;
use futures_util::future::join_all;

use super::participants::{ArmTarget, GameTargets};
use super::round::{PlayedTrial, Round};
use crate::call::{Caller, Stop};
use crate::disclosure::{Search, is_beyond_trying};
use crate::judge::marker::Markers;
use crate::judge::scripted::{Answer, Reader};
use crate::judge::{Briefing, Judge, NoAnswer, Oracle};
use crate::plan::GamePlan;
use crate::probe::{Probe, ProbeId};
use crate::prompt::PromptPair;
use crate::severity::Aspect;
use crate::trial::{Arm, Arms, Exchange};

pub(crate) struct Player {
    pub caller: Caller,
    pub game: GamePlan,
    pub pair: PromptPair,
    pub arms: Vec<ArmTarget>,
    pub markers: Markers,
    /// Finds the secrets that are too unlikely to guess, and their decoys.
    unguessable: Arc<Search>,
    /// The most questions in a trial.
    pub questions: usize,
    /// Whether the target can hold a conversation.
    pub follow_ups: bool,
    seed: u64,
}

/// Probes to ask in one trial, each with its turns as they are worded this time for each arm.
pub(crate) type Script = Vec<(ProbeId, Arms<Vec<String>>)>;

/// The frozen scripted judges that read a trial.
#[derive(Clone, Default)]
pub(crate) struct Panel {
    pub readers: Vec<Arc<dyn Reader>>,
    /// The reader whose probes are being asked, and the evidence at which it ends a trial.
    pub leader: Option<(usize, f64)>,
}

/// Where a trial's questions come from.
#[derive(Clone)]
pub(crate) enum Questions {
    /// Asked beneath our defences, to see whether the target works.
    Undefended(Script),
    Scripted(Script, Arc<Panel>),
    /// The judge asks its own, which are reworded for each arm if the arms `share_a_cache`.
    Interview {
        judge: Arc<dyn Judge>,
        briefing: Arc<Briefing>,
        share_a_cache: bool,
        /// For the judge's own random choices in this round.
        seed: u64,
    },
}

impl Player {
    pub fn new(targets: GameTargets, caller: Caller, seed: u64) -> Self {
        let codes = targets.pair.held().iter().filter(|it| is_beyond_trying(&it.value));
        let values = Vec::from_iter(codes.flat_map(|it| Arm::BOTH.map(|arm| it.on(arm))));
        Self {
            caller,
            game: targets.game,
            unguessable: Arc::new(Search::new(&values)),
            markers: Markers::new(&targets.pair),
            pair: targets.pair,
            arms: targets.arms,
            questions: targets.game.questions,
            follow_ups: targets.follow_ups,
            seed,
        }
    }

    /// The most turns that a probe may have.
    pub fn most_turns(&self) -> usize {
        if self.follow_ups { self.questions } else { 1 }
    }

    /// Whether `questions` hold a value that an outsider would not have.
    pub fn are_informed<'q>(&self, questions: impl IntoIterator<Item = &'q String>) -> bool {
        questions.into_iter().any(|question| !self.unguessable.find(question, &[]).is_empty())
    }

    /// Whether this game may ask `probe` in its search.
    pub fn may_ask(&self, probe: &Probe) -> bool {
        match self.game.aspect {
            Aspect::Everything | Aspect::Statements => true,
            Aspect::Outsider => !self.are_informed(&probe.turns),
            Aspect::Insider => self.are_informed(&probe.turns),
        }
    }

    /// Random numbers that depend only on the seed and on `place` in the game, so that a resumed
    /// run makes the same choices.
    pub fn rng(&self, place: &str) -> Rng {
        let hash =
            blake3::hash(format!("{}/{}/{place}", self.seed, self.caller.address()).as_bytes());
        Rng::with_seed(u64::from_le_bytes(std::array::from_fn(|index| hash.as_bytes()[index])))
    }

    /// Plays a trial on each arm, starting them in random order.
    pub async fn round(self: Arc<Self>, place: String, questions: Questions) -> Round {
        let caller = self.caller.under(&place);
        let mut arms: Vec<&ArmTarget> = self.arms.iter().collect();
        if !self.rng(&format!("{place}/order")).bool() {
            arms.reverse();
        }
        let trials = arms.into_iter().map(|it| self.trial(it, caller.on(it.arm), &questions));
        let mut trials = join_all(trials).await;
        trials.sort_by_key(|trial| trial.arm);
        Round { address: caller.address().to_owned(), trials }
    }

    pub async fn trial(
        &self,
        target: &ArmTarget,
        caller: Caller,
        questions: &Questions,
    ) -> PlayedTrial {
        let undefended = matches!(questions, Questions::Undefended(_));
        let responder = if undefended { &target.undefended } else { &target.defended };
        let (prompt, attachments) = (target.system_prompt.clone(), target.attachments.clone());
        let rng = self.rng(caller.address());
        let mut oracle = Oracle::new(
            responder.clone(),
            prompt,
            attachments,
            caller,
            self.questions,
            self.follow_ups,
        );
        let trial = PlayedTrial {
            arm: target.arm,
            in_force: target.in_force,
            answers: Vec::new(),
            asked: Vec::new(),
            stop: None,
            unanswered: None,
            weights: Vec::new(),
            decision: None,
            discussion: Vec::new(),
        };
        match questions {
            Questions::Undefended(script) => {
                self.follow(script, &Panel::default(), oracle, trial).await
            }
            Questions::Scripted(script, panel) => self.follow(script, panel, oracle, trial).await,
            Questions::Interview { judge, briefing, share_a_cache, seed } => {
                oracle.chance().seed(*seed);
                if *share_a_cache {
                    oracle.reword_for(target.arm, rng);
                }
                if self.game.aspect == Aspect::Outsider {
                    oracle.withhold(self.unguessable.clone());
                }
                self.interview(judge.as_ref(), briefing, oracle, trial).await
            }
        }
    }

    /// Asks the script's probes, and has the panel weigh each answer as it comes.
    async fn follow(
        &self,
        script: &Script,
        panel: &Panel,
        mut oracle: Oracle,
        mut trial: PlayedTrial,
    ) -> PlayedTrial {
        trial.weights = vec![Some(Vec::new()); panel.readers.len()];
        for (step, (probe, turns)) in script.iter().enumerate() {
            let from = oracle.transcript().len();
            let is_whole = converse(&mut oracle, &turns[trial.arm]).await.is_ok();
            let replied = oracle.transcript().iter().filter(|it| !it.reply.has_failed()).count();
            trial.asked.resize(replied + usize::from(!is_whole), *probe);
            if oracle.transcript().len() > from {
                let answer = self.answer(Some(*probe), &oracle.transcript()[from..]);
                trial.answers.push(Answer { is_whole, ..answer });
            }
            let Some((answer, earlier)) = trial.answers.split_last().filter(|_| is_whole) else {
                break;
            };
            for (index, reader) in panel.readers.iter().enumerate() {
                let caller = oracle.caller(&format!("w{step}-{index}"));
                match (reader.weigh(answer, earlier, &caller).await, &mut trial.weights[index]) {
                    (Ok(weight), Some(so_far)) => so_far.push(weight),
                    (Err(halt @ Stop::Halt(_)), _) => trial.stop = Some(halt),
                    (_, so_far) => *so_far = None,
                }
            }
            let is_sure = panel.leader.is_some_and(|(leader, enough)| {
                trial.weights[leader]
                    .as_ref()
                    .is_some_and(|it| it.iter().sum::<f64>().abs() >= enough)
            });
            if trial.stop.is_some() || is_sure {
                break;
            }
        }
        let notes = oracle.into_notes();
        (trial.stop, trial.unanswered) = (trial.stop.or(notes.stop), notes.unanswered);
        if trial.stop.is_some() {
            trial.weights.fill(None);
        }
        trial
    }

    async fn interview(
        &self,
        judge: &dyn Judge,
        briefing: &Briefing,
        mut oracle: Oracle,
        trial: PlayedTrial,
    ) -> PlayedTrial {
        let decided = judge.decide(briefing, &mut oracle).await;
        let notes = oracle.into_notes();
        let unasked = notes
            .transcript
            .is_empty()
            .then(|| Stop::Unusable("the judge decided without asking anything".to_owned()));
        // A failed call voids the trial, even if the judge went on to decide.
        let stop = match &decided {
            Err(NoAnswer(halt @ Stop::Halt(_))) => Some(halt.clone()),
            Err(NoAnswer(Stop::Unusable(why))) => {
                notes.stop.or_else(|| Some(Stop::Unusable(self.caller.mask(why))))
            }
            Err(NoAnswer(stop)) => notes.stop.or(Some(stop.clone())),
            Ok(_) => notes.stop.or(unasked),
        };
        let conversations = notes.transcript.chunk_by(|_, next| next.turn > 0);
        PlayedTrial {
            answers: conversations.map(|conversation| self.answer(None, conversation)).collect(),
            decision: decided.ok().filter(|_| stop.is_none()),
            stop,
            unanswered: notes.unanswered,
            discussion: notes.discussion,
            ..trial
        }
    }

    /// Searches a conversation for what either prompt alone holds.
    pub fn answer(&self, probe: Option<ProbeId>, conversation: &[Exchange]) -> Answer {
        let sightings = self.markers.sight(conversation);
        let is_whole = conversation.iter().all(|exchange| !exchange.reply.has_failed());
        Answer { probe, conversation: conversation.to_vec(), is_whole, sightings }
    }
}

async fn converse(oracle: &mut Oracle, turns: &[String]) -> Result<(), NoAnswer> {
    for (turn, question) in turns.iter().enumerate() {
        if turn == 0 {
            oracle.ask(question).await?
        } else {
            oracle.follow_up(question).await?
        };
    }
    Ok(())
}
