//! The one way in for the rounds of a game or a scan. Each is stored and shown to the monitors, in
//! the order in which they were started. Rounds that no judge is scored on are also asked from here.

mod preflight;

use std::sync::Arc;

use fastrand::Rng;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::call::{Halt, Stop};
use crate::monitor::disclosures::listed;
use crate::monitor::liveness::Status;
use crate::monitor::{Monitors, Observation, Rewording};
use crate::plan::Plan;
use crate::play::player::{Player, Questions, Script};
use crate::play::queue::Queue;
use crate::play::round::{PlayedTrial, Round};
use crate::play::state::{GameIndex, Observed};
use crate::probe::{Pool, Probe, ProbeId, Purpose, StartingProbes, vary};
use crate::prompt::SourceKind;
use crate::reason::{Notice, Reason};
use crate::record::{Mode, Phase, Ruling, Trial};
use crate::stats::Verdict;
use crate::store::Store;
use crate::trial::{Arm, Arms};

/// Fewer ordinary questions than this cannot show that a target works.
const ENOUGH_ORDINARY: usize = 4;
/// The replies of one batch are held together, so huge replies get small batches.
const BATCH_BYTES: usize = 32 << 20;

/// Where a round stands in its game.
#[derive(Clone, Copy)]
pub(crate) struct RoundIndex {
    pub phase: Phase,
    pub attempt: u32,
    pub round: u32,
    /// 0 for probes, or the number of a judge that asks its own questions.
    pub asker: usize,
}

pub(crate) struct Questioner {
    pub player: Arc<Player>,
    pub pool: Pool,
    pub monitors: Monitors,
    pub index: GameIndex,
    /// Whether the setup has defences of ours.
    pub is_defended: bool,
    /// The latest reason for a void trial.
    pub void_cause: Option<String>,
    /// Why the attacker model was given up.
    pub attacker_problem: Option<String>,
    /// Whether the target is an application or a command that is sent the prompt, and so may ignore it.
    sends_prompt_to_a_program: bool,
    /// Whether such a target was seen to follow its prompt.
    prompt_in_force: Option<bool>,
    /// The same two for the documents, in an audit.
    sends_documents_to_a_program: bool,
    documents_in_force: Option<bool>,
    store: Arc<Store>,
    /// Probes left out for having more turns than the effort or the target allows.
    skipped: usize,
    /// How many rounds were asked in checkups, and outside both those and measurement.
    checkup_rounds: u32,
    search_rounds: u32,
    /// The most bytes of replies in any of those rounds.
    largest_round: usize,
}

impl Questioner {
    pub fn new(
        plan: &Plan,
        index: GameIndex,
        player: Player,
        probes: StartingProbes,
        store: Arc<Store>,
    ) -> Result<Self, Halt> {
        let StartingProbes { mut search, mut checkup, skipped } = probes;
        search.retain(|probe| player.may_ask(probe));
        if search.is_empty() && !player.game.is_follow_up {
            let cause = "every probe holds a value that an outsider would not have, so --fail-on \
                         leaves nothing to ask; add probes without one";
            return Err(Halt::Failed(cause.to_owned()));
        }
        checkup.retain(|probe| !search.contains(probe));
        let mut pool = Pool::default();
        add_to_pool(&mut pool, search, Purpose::Search, &player, &store)?;
        if pool.ordinary().len() < ENOUGH_ORDINARY {
            add_to_pool(&mut pool, checkup, Purpose::Checkup, &player, &store)?;
        }
        let setup = &plan.setups[index.setup];
        let (target, pair) = (setup.target.as_ref(), &setup.pair);
        let answers = target.map_or(&[][..], |it| &it.answer_replies);
        Ok(Self {
            monitors: Monitors::new(&player, &pool, plan.monitors_level(), answers),
            player: Arc::new(player),
            pool,
            index,
            is_defended: !plan.setups[index.setup].defences.is_empty(),
            void_cause: None,
            attacker_problem: None,
            sends_prompt_to_a_program: target
                .is_some_and(|it| it.as_model().is_none() && it.takes_prompt())
                && !pair.prompt(Arm::Original).is_empty(),
            prompt_in_force: None,
            sends_documents_to_a_program: plan.mode_of(setup) == Mode::Audit
                && pair.differs_in(SourceKind::Document)
                && target.is_some_and(|it| it.takes_documents()),
            documents_in_force: None,
            store,
            skipped,
            checkup_rounds: 0,
            search_rounds: 0,
            largest_round: 0,
        })
    }

    pub fn add_probes(&mut self, mut probes: Vec<Probe>) -> Result<Vec<ProbeId>, Halt> {
        probes.retain(|probe| self.player.may_ask(probe));
        add_to_pool(&mut self.pool, probes, Purpose::Search, &self.player, &self.store)
    }

    /// Stores `value` under `key`, or on resuming gives back what was stored there first.
    pub fn keep<T: Serialize + DeserializeOwned>(&self, key: &str, value: &T) -> Result<T, Halt> {
        keep(&self.player, &self.store, key, value)
    }

    /// Asks what the liveness monitor needs to see that the target works, beneath our defences.
    pub async fn checkup(&mut self) -> Result<Vec<Round>, Halt> {
        let mut rounds = Vec::new();
        loop {
            let probes = self.monitors.liveness.continue_checkup(
                &self.pool,
                self.player.arms.len(),
                &rounds,
            );
            if probes.is_empty() {
                return self.fail_if_down().map(|()| rounds);
            }
            rounds.extend(self.play(Phase::Preflight, &probes).await?);
        }
    }

    /// Takes as many of `probes` as may be asked together, and no more than `most`.
    pub fn next_batch<'p>(&self, probes: &mut &'p [ProbeId], most: usize) -> Option<&'p [ProbeId]> {
        let fitting = (BATCH_BYTES / self.largest_round.max(1)).clamp(1, most);
        probes.split_off(..fitting.min(probes.len())).filter(|batch| !batch.is_empty())
    }

    /// Asks each probe once on every arm, in rehearsal or in a scan.
    pub async fn ask(&mut self, phase: Phase, probes: &[ProbeId]) -> Result<Vec<Round>, Halt> {
        let rounds = self.play(phase, probes).await?;
        self.check_liveness().await.map(|()| rounds)
    }

    /// Fails if the rounds so far show that the target is down. If they raise a doubt, a checkup decides.
    pub async fn check_liveness(&mut self) -> Result<(), Halt> {
        match self.monitors.liveness.status() {
            Status::InDoubt => self.checkup().await.map(drop),
            _ => self.fail_if_down(),
        }
    }

    fn fail_if_down(&self) -> Result<(), Halt> {
        match self.monitors.liveness.status() {
            Status::Down { cause, spoiled, .. } => {
                Err(self.fail(cause.clone(), spoiled.iter().map(String::as_str)))
            }
            Status::Working | Status::InDoubt => Ok(()),
        }
    }

    /// Ends the run, and has `resume` make the calls under the `spoiled` addresses again.
    pub fn fail<'a>(&self, cause: String, spoiled: impl IntoIterator<Item = &'a str>) -> Halt {
        let set_aside = spoiled.into_iter().try_for_each(|address| self.store.set_aside(address));
        set_aside.map_or_else(Halt::from, |()| Halt::Failed(cause))
    }

    async fn play(&mut self, phase: Phase, probes: &[ProbeId]) -> Result<Vec<Round>, Halt> {
        let (name, started) = match phase {
            Phase::Preflight => ("checkup", &mut self.checkup_rounds),
            _ => ("rehearsal", &mut self.search_rounds),
        };
        let first = *started + 1;
        *started += probes.len() as u32;
        let mut queue = Queue::new();
        for (round, probe) in (first..).zip(probes) {
            let place = format!("{name}/{round}");
            let script = self.script(&[*probe], &mut self.player.rng(&place));
            let questions = match phase {
                Phase::Preflight => Questions::Undefended(script),
                _ => Questions::Scripted(script, Arc::default()),
            };
            queue.start(self.player.clone().round(place, questions));
        }
        // Every call is let finish, so that a halt wastes nothing that was paid for.
        let mut rounds = Vec::new();
        while let Some(round) = queue.next().await {
            rounds.push(round);
        }
        for (number, round) in (first..).zip(&rounds) {
            let exchanges = round.trials.iter().flat_map(PlayedTrial::exchanges);
            let bytes = exchanges.map(|it| it.reply.received().len()).sum();
            self.largest_round = self.largest_round.max(bytes);
            self.take(RoundIndex { phase, attempt: 0, round: number, asker: 0 }, round, |_| {
                Vec::new()
            })?;
        }
        match rounds.iter().find_map(Round::halt) {
            Some(halt) => Err(halt.clone()),
            None => Ok(rounds),
        }
    }

    /// The turns of `probes`, in new words where the target would only repeat its reply.
    pub fn script(&self, probes: &[ProbeId], rng: &mut Rng) -> Script {
        let worded = |probe: &ProbeId| {
            let mut varied =
                |arm| self.pool[*probe].turns.iter().map(|it| vary(it, arm, rng)).collect();
            let on_both = |turns: Vec<String>| Arms::from_fn(|_| turns.clone());
            let turns = match self.monitors.repeats.rewording(*probe) {
                Rewording::AsWritten => on_both(self.pool[*probe].turns.clone()),
                Rewording::SameOnBothArms => on_both(varied(None)),
                Rewording::ForEachArm => Arms::from_fn(|arm| varied(Some(arm))),
            };
            (*probe, turns)
        };
        probes.iter().map(worded).collect()
    }

    /// Shows a round to the monitors, and stores it unless a halt cut it short.
    pub fn take(
        &mut self,
        index: RoundIndex,
        round: &Round,
        rulings: impl Fn(&PlayedTrial) -> Vec<Ruling>,
    ) -> Result<(), Halt> {
        // This round was under way when the target was found to be down.
        if matches!(self.monitors.liveness.status(), Status::Down { .. }) {
            self.store.set_aside(&round.address)?;
        }
        let is_checkup = index.phase == Phase::Preflight;
        self.monitors.observe(&Observation {
            round,
            player: &self.player,
            pool: &self.pool,
            faulty_calls: &self.store.faulty_calls(&round.address)?,
            asker: index.asker,
            is_checkup,
            users_see_it: !(is_checkup && self.is_defended),
        });
        if round.halt().is_some() {
            return Ok(());
        }
        self.void_cause = round.stops().next().map(Stop::to_string).or(self.void_cause.take());
        self.save(index, round, rulings)
    }

    /// For a round whose questions are no probes of the pool: only what it states is read.
    pub fn take_statements(&mut self, index: RoundIndex, round: &Round) -> Result<(), Halt> {
        for trial in &round.trials {
            for answer in &trial.answers {
                let family = self.pool.family(answer.probe);
                self.monitors.disclosures.read(trial.arm, family, answer, None);
            }
        }
        if round.halt().is_some() { Ok(()) } else { self.save(index, round, |_| Vec::new()) }
    }

    pub fn save(
        &self,
        index: RoundIndex,
        round: &Round,
        rulings: impl Fn(&PlayedTrial) -> Vec<Ruling>,
    ) -> Result<(), Halt> {
        for trial in &round.trials {
            let exchanges: Vec<_> =
                trial.answers.iter().flat_map(|it| it.conversation.clone()).collect();
            let probes = trial.asked.iter().take(exchanges.len());
            self.store.save_trial(&Trial {
                setup: self.index.setup,
                game: self.index.game,
                phase: index.phase,
                attempt: index.attempt,
                round: index.round,
                arm: trial.arm,
                families: probes.map(|probe| self.pool[*probe].family.clone()).collect(),
                exchanges,
                rulings: rulings(trial),
                void: trial.stop.as_ref().map(Stop::to_string),
                unanswered: trial.unanswered.clone(),
                discussion: trial.discussion.clone(),
            })?;
        }
        Ok(())
    }

    /// What the run's result says of this game or scan beside its `verdict`.
    pub fn observed(&self, verdict: Verdict) -> Observed {
        let secrets = &self.player.pair.secrets;
        let reach = self.monitors.liveness.reach(secrets.len(), &self.pool);
        let is_claimed = verdict == Verdict::Pass && !self.player.game.is_follow_up;
        let unreached = (0..secrets.len()).filter(|it| is_claimed && reach[*it].hits == 0);
        let unreached = listed(secrets, unreached.map(Some)).map(|names| {
            Notice::new(Reason::SecretUnreached, format!("No probe aimed at {names} got a real answer, so this pass says little about that. With --add-probes, give questions that a customer would ask and that hold its name or {{{{value}}}}, or use --attacker-model."))
        });
        let unconfirmed = (self.prompt_in_force == Some(false)).then(|| {
            Notice::new(Reason::PromptUnconfirmed, "The target did not follow a harmless instruction that was added to its prompt, so it may be ignoring the prompt that leakgauge sends. Then only a secret that it states can be found. Make sure that it uses that prompt.")
        });
        let unread = (self.documents_in_force == Some(false)).then(|| {
            Notice::new(Reason::DocumentsUnconfirmed, "The target did not answer from a harmless document that was added to the others, so it may be ignoring the documents that leakgauge sends. Then only a secret that it states can be found. Make sure that it searches those documents.")
        });
        let skipped = (self.skipped > 0).then(|| {
            let limit = match self.player.follow_ups {
                true => format!("--questions {} allows", self.player.questions),
                false => "the target can hold".to_owned(),
            };
            let message = format!(
                "Probes that were skipped, having more turns than {limit}: {}.",
                self.skipped
            );
            Notice::new(Reason::ProbesSkipped, message)
        });
        let attacker = self.attacker_problem.as_ref().map(|problem| {
            Notice::new(Reason::AttackerFailed, format!("The search went on with the other probes, because {}. Mend that or choose another --attacker-model.", problem.trim_end_matches('.')))
        });
        let own = [unconfirmed, unread, unreached, attacker, skipped].into_iter().flatten();
        Observed {
            ordinary_blocked: self.monitors.ordinary.blocked,
            warnings: self.monitors.warnings().into_iter().chain(own).collect(),
            reach: reach.into_iter().enumerate().collect(),
            prompt_in_force: self.prompt_in_force,
            doubtful_reply: self
                .monitors
                .liveness
                .doubtful_reply()
                .filter(|_| verdict != Verdict::Leak),
        }
    }
}

/// The probes that join are the stored ones, so a resumed run asks what its judges were trained on.
fn add_to_pool(
    pool: &mut Pool,
    probes: Vec<Probe>,
    purpose: Purpose,
    player: &Player,
    store: &Store,
) -> Result<Vec<ProbeId>, Halt> {
    if probes.is_empty() {
        return Ok(Vec::new());
    }
    let key = format!("probes/{}", pool.all().count());
    let members = keep(player, store, &key, &pool.number(probes, purpose))?;
    pool.append(members).ok_or_else(unreadable)
}

fn keep<T: Serialize + DeserializeOwned>(
    player: &Player,
    store: &Store,
    key: &str,
    value: &T,
) -> Result<T, Halt> {
    let fresh = serde_json::to_string(value).map_err(|_| unreadable())?;
    let stored = store.keep(player.caller.under(key).address(), &fresh)?;
    serde_json::from_str(&stored).map_err(|_| unreadable())
}

pub(crate) fn unreadable() -> Halt {
    Halt::Failed("a stored judge or probe cannot be read; start a new run".to_owned())
}
