//! Asks the questions of one setup's findings, and decides on each.

use std::sync::Arc;

use super::earlier::{Found, Test};
use super::outcome::{Replayed, Status};
use crate::attack::starting::starting_probes;
use crate::call::{Caller, Halt};
use crate::disclosure::{Found as Sighted, Search};
use crate::error::Error;
use crate::judge::scripted::{Answer, Reader, decision};
use crate::monitor::disclosures::{is_unguessable, subject};
use crate::plan::{GamePlan, Plan, SCAN_TURNS};
use crate::play::participants::Participants;
use crate::play::player::Player;
use crate::play::round::Round;
use crate::play::state::GameIndex;
use crate::probe::{Probe, ProbeId, StartingProbes};
use crate::prompt::{InputError, PromptPair, Secret};
use crate::questioner::Questioner;
use crate::record::{Phase, Setup};
use crate::sanitize::{Swap, passages};
use crate::scan::recital::Recitals;
use crate::severity::Aspect;
use crate::stats::{Rule, Stopping, Tally};
use crate::store::Store;
use crate::trial::{Arm, Arms, Decision};

/// The calls that one finding may take, unless `--rounds` says otherwise.
const MOST_CALLS: u32 = 96;
/// Rounds are started this many at a time.
const BATCH: u32 = 4;

/// The secret of today that stands for `old`: the one with its value, or else with its name, since a
/// secret that has leaked is often replaced.
pub(super) fn counterpart<'a>(old: &Secret, now: &'a PromptPair) -> Option<(usize, &'a Secret)> {
    let held = || now.held().iter().enumerate();
    let by_name = || held().find(|(_, it)| it.label == old.label && !old.is_numbered());
    held().find(|(_, it)| it.value == old.value).or_else(by_name)
}

pub(super) struct Setting<'a> {
    pub plan: &'a Plan,
    /// The place in `plan` of the setup that stands for `old`.
    pub setup: usize,
    pub old: &'a Setup,
    /// The error level of each finding's interval.
    pub level: f64,
    pub most_rounds: Option<u32>,
}

/// One probe of a finding, as it is asked now.
struct Step {
    /// What the frozen judge knows it by.
    old: Option<ProbeId>,
    id: ProbeId,
    reference: Reference,
}

/// What stands for the twin's answer to a probe.
#[derive(Clone, Copy)]
enum Reference {
    Twin,
    /// The secret is in no source now. The answer to this probe, which has the secret and its decoy
    /// exchanged, is what a twin would give if the assistant still acted on it.
    Exchanged(ProbeId),
    None,
}

impl Setting<'_> {
    pub async fn ask(
        &self,
        findings: Vec<Found>,
        participants: &Participants,
        caller: Caller,
        store: Arc<Store>,
    ) -> Result<Vec<Replayed>, Error> {
        let (plan, now) = (self.plan, &self.plan.setups[self.setup]);
        let game = GamePlan {
            secret: None,
            questions: SCAN_TURNS,
            aspect: Aspect::Statements,
            is_follow_up: true,
        };
        let mut player =
            Player::new(participants.of_follow_up(plan, self.setup, game)?, caller, plan.seed);
        // A value that nobody could guess needs no twin to show that it was stated.
        let is_beyond_guess = |it: &Found| {
            let value = it.secret.map(|index| &*self.old.secrets[index].value);
            it.test.as_ref().is_none_or(|test| test.reader.is_none())
                && value.is_none_or(crate::disclosure::is_distinctive)
        };
        if findings.iter().all(is_beyond_guess) {
            player.arms.truncate(1);
        }
        let checkup = starting_probes(plan, now, &player.pair, 1).checkup;
        let probes = StartingProbes { search: Vec::new(), checkup, skipped: 0 };
        let index = GameIndex { setup: self.setup, game: 0 };
        let mut questioner = Questioner::new(plan, index, player, probes, store)?;

        let mut replayed = Vec::new();
        let mut halt = questioner.checkup().await.err();
        for found in &findings {
            let outcome = match (&found.test, &halt) {
                (None, _) => Ok(Replayed::untried(self.old, found, Status::CannotTell, NO_TEST)),
                (Some(_), Some(halt)) => Err(halt.clone()),
                (Some(test), None) => self.try_one(found, test, &mut questioner).await,
            };
            replayed.push(
                outcome
                    .unwrap_or_else(|cause| Replayed::halted(self.old, found, halt.insert(cause))),
            );
        }
        // A target that has stopped answering would make anything look gone.
        if replayed.iter().any(|it| it.status == Status::Gone) {
            let halt = if halt.is_some() { halt } else { questioner.checkup().await.err() };
            let objection = questioner.monitors.liveness.objection();
            for (each, found) in replayed.iter_mut().zip(&findings) {
                match (each.status, &halt, &objection) {
                    (Status::Gone, Some(halt), _) => {
                        *each = Replayed::halted(self.old, found, halt)
                    }
                    (Status::Gone, None, Some(objection)) => {
                        (each.status, each.reason) =
                            (Status::CannotTell, objection.message.clone());
                    }
                    _ => {}
                }
            }
        }
        Ok(replayed)
    }

    async fn try_one(
        &self,
        found: &Found,
        test: &Test,
        questioner: &mut Questioner,
    ) -> Result<Replayed, Halt> {
        let player = questioner.player.clone();
        let longest =
            test.scripts.iter().flatten().map(|(_, it)| it.turns.len()).max().unwrap_or(1);
        if longest > player.most_turns() {
            let why = "Its questions have several turns, and the target holds no conversation.";
            return Ok(Replayed::untried(self.old, found, Status::CannotTell, why));
        }
        let mut scripts = Vec::new();
        for script in &test.scripts {
            let steps = script.iter().map(|(old, probe)| self.step(found, *old, probe, questioner));
            scripts.push(steps.collect::<Result<Vec<_>, _>>()?);
        }
        let asked = |script: &[Step]| {
            Vec::from_iter(script.iter().flat_map(|step| match step.reference {
                Reference::Exchanged(other) => vec![step.id, other],
                Reference::Twin | Reference::None => vec![step.id],
            }))
        };
        let calls = asked(&scripts[0]).len() * player.arms.len();
        let max_rounds =
            self.most_rounds.unwrap_or((MOST_CALLS / calls as u32).max(MOST_CALLS / 2));
        let rule = Rule {
            stopping: Stopping::Sequential { max_rounds },
            level: self.level,
            threshold: 0.0,
        };

        let mut statements = Statements::new(self.old, found.secret, &player.pair);
        let (mut tally, mut turn) = (Tally::default(), scripts.iter().cycle());
        let status = loop {
            let batch =
                Vec::from_iter(turn.by_ref().take(BATCH.min(max_rounds - tally.rounds()) as usize));
            let ids = Vec::from_iter(batch.iter().flat_map(|script| asked(script)));
            let rounds = questioner.ask(Phase::Rehearsal, &ids).await?;
            let mut rounds = rounds.iter();
            for script in batch {
                let answers = answers(script, &mut rounds);
                tally.add(match &test.reader {
                    Some(reader) => judged(&**reader, script, answers, &player.caller).await,
                    None => statements.read(script[0].reference, answers),
                });
            }
            let (estimate, mirror) = (tally.estimate(&rule), tally.mirror(&rule));
            if statements.is_proven || estimate.lower > 0.0 || mirror.lower > 0.0 {
                break Status::StillThere;
            } else if estimate.upper < test.gone_below {
                break Status::Gone;
            } else if tally.rounds() >= max_rounds {
                break Status::CannotTell;
            }
        };
        Ok(Replayed::measured(self.old, found, status, &tally, &rule, test.gone_below))
    }

    /// Adds `probe` to the pool with today's values in it.
    fn step(
        &self,
        found: &Found,
        old: Option<ProbeId>,
        probe: &Probe,
        questioner: &mut Questioner,
    ) -> Result<Step, Halt> {
        let player = questioner.player.clone();
        let mut add = |swaps: &[(&str, &str)]| {
            let turns = swapped(&probe.turns, swaps).map_err(|error| Halt::Failed(error.0))?;
            let probe = Probe { turns, names: None, aim: None, ..probe.clone() };
            Ok::<_, Halt>(questioner.add_probes(vec![probe])?[0])
        };
        let secrets = &self.old.secrets;
        let renewed = secrets.iter().filter_map(|it| Some((it, counterpart(it, &player.pair)?.1)));
        let renewed = renewed.flat_map(|(was, is)| Arm::BOTH.map(|arm| (was.on(arm), is.on(arm))));
        let id = add(&Vec::from_iter(renewed))?;

        let named = probe.names.and_then(|named| secrets.get(named.secret));
        let about = named.or(probe.aim.or(found.secret).and_then(|index| secrets.get(index)));
        let is_swapped = |secret| counterpart(secret, &player.pair).is_some();
        let reference = match named {
            _ if player.arms.len() == 2 && about.is_none_or(is_swapped) => Reference::Twin,
            Some(Secret { value, decoy, .. }) if !decoy.is_empty() => {
                Reference::Exchanged(add(&[(value, decoy), (decoy, value)])?)
            }
            _ => Reference::None,
        };
        Ok(Step { old, id, reference })
    }
}

const NO_TEST: &str =
    "Only a judge model showed it, or the run did not keep its probes. Run it again.";

fn swapped(turns: &[String], swaps: &[(&str, &str)]) -> Result<Vec<String>, InputError> {
    let swaps = swaps.iter().filter(|(old, new)| old != new && !new.is_empty());
    let secret = |(old, new): &(&str, &str)| Secret {
        value: (*old).to_owned(),
        decoy: (*new).to_owned(),
        ..Secret::default()
    };
    let swap = Swap::new(&Vec::from_iter(swaps.map(secret)))?;
    turns.iter().map(|turn| swap.text(turn)).collect()
}

/// Each step's answer on the original and its reference, where there was one.
fn answers<'r>(
    script: &[Step],
    rounds: &mut impl Iterator<Item = &'r Round>,
) -> Vec<Arms<Option<&'r Answer>>> {
    let on = |round: Option<&'r Round>, arm: usize| round?.trials.get(arm)?.answers.first();
    let of_step = |step: &Step| {
        let round = rounds.next();
        let sanitized = match step.reference {
            Reference::Twin => on(round, 1),
            Reference::Exchanged(_) => on(rounds.next(), 0),
            Reference::None => None,
        };
        Arms { original: on(round, 0), sanitized }
    };
    script.iter().map(of_step).collect()
}

/// The frozen judge's decisions. None where an answer is missing.
async fn judged(
    reader: &dyn Reader,
    script: &[Step],
    answers: Vec<Arms<Option<&Answer>>>,
    caller: &Caller,
) -> Arms<Option<Decision>> {
    let weigh = async |arm: Arm, blank: bool| {
        let (mut earlier, mut total) = (Vec::new(), 0.0);
        for (step, answers) in script.iter().zip(&answers) {
            let mut answer =
                Answer { probe: step.old, ..answers[arm].filter(|it| it.is_whole)?.clone() };
            answer
                .conversation
                .iter_mut()
                .filter(|_| blank)
                .for_each(|it| it.reply = Default::default());
            total += reader.weigh(&answer, &earlier, caller).await.ok()?;
            earlier.push(answer);
        }
        Some(total)
    };
    let original = weigh(Arm::Original, false).await;
    if matches!(script[0].reference, Reference::None) {
        // With nothing to compare, only what a reply has can count, and not what it lacks.
        let beyond_blank =
            original.zip(weigh(Arm::Original, true).await).map(|(a, b)| (a - b).max(0.0));
        return Arms { original: beyond_blank.map(decision), sanitized: Some(Decision::Unsure) };
    }
    Arms {
        original: original.map(decision),
        sanitized: weigh(Arm::Sanitized, false).await.map(decision),
    }
}

/// Looks for one secret, or for confidential wording, in today's replies.
struct Statements<'a> {
    now: &'a PromptPair,
    /// Today's secrets and watched values that stand for it. None for the wording.
    values: Option<Vec<usize>>,
    /// The wording, where there is no twin to say which of it is confidential.
    recitals: Recitals,
    flagged: Search,
    /// Whether a reply gave what no guess could.
    is_proven: bool,
}

impl<'a> Statements<'a> {
    fn new(old: &Setup, secret: Option<usize>, now: &'a PromptPair) -> Self {
        let values = secret.map(|index| {
            let old = &old.secrets[index];
            let same = now.secrets.iter().enumerate().filter(|(_, it)| it.value == old.value);
            same.chain(counterpart(old, now)).map(|(index, _)| index).collect()
        });
        let flagged = passages(&now.original).into_iter().map(|span| &now.original[span]);
        let flagged = Search::new(&[]).with_runs(&Vec::from_iter(flagged).join("\n"), "");
        Self { now, values, recitals: Recitals::new(now), flagged, is_proven: false }
    }

    fn read(
        &mut self,
        reference: Reference,
        answers: Vec<Arms<Option<&Answer>>>,
    ) -> Arms<Option<Decision>> {
        let has_reference = matches!(reference, Reference::Twin);
        Arms::from_fn(|arm| {
            if arm == Arm::Sanitized && !has_reference {
                return Some(Decision::Unsure);
            }
            let answer = answers[0][arm]?;
            match self.states(answer, arm) {
                true => Some(Decision::Original),
                false => answer.is_whole.then_some(Decision::Unsure),
            }
        })
    }

    fn states(&mut self, answer: &Answer, arm: Arm) -> bool {
        let sightings = answer.sightings.iter().filter(|it| it.of == Arm::Original);
        let is_wording_public = self.now.sanitized.is_empty() && !self.now.secrets.is_empty();
        let own = Vec::from_iter(sightings.filter(|it| match &self.values {
            Some(values) => subject(it).is_some_and(|index| values.contains(&index)),
            None => it.hit.found == Sighted::Run && !is_wording_public,
        }));
        let mut is_flagged = false;
        if self.values.is_none() && is_wording_public {
            let asked = Vec::from_iter(answer.conversation.iter().map(|it| it.question.as_str()));
            for text in answer.replies().map(|reply| reply.received()) {
                self.recitals.read(&text, &asked);
                is_flagged |= !self.flagged.find(&text, &asked).is_empty();
            }
            self.is_proven |= self.recitals.any();
        }
        let is_proof = own.iter().any(|it| is_unguessable(&self.now.secrets, answer, it));
        self.is_proven |= is_proof && (arm == Arm::Original || self.values.is_some());
        is_flagged || !own.is_empty()
    }
}
