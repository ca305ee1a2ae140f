//! Asks the questions of one setup's findings, and decides on each.

use std::sync::Arc;

use super::earlier::{Found, Test};
use super::outcome::{Replayed, Status};
use super::rounds::Rounds;
use super::secrets::{Statements, counterpart, is_wording_public};
use crate::attack::starting::starting_probes;
use crate::call::{Caller, Halt};
use crate::disclosure::is_beyond_trying;
use crate::error::Error;
use crate::judge::learned::Learned;
use crate::judge::scripted::{Answer, LabelledPair, Learner, Reader, decision};
use crate::monitor::disclosures::{Exposure, listed};
use crate::plan::{GamePlan, Plan, SCAN_TURNS};
use crate::play::participants::Participants;
use crate::play::player::Player;
use crate::play::round::Round;
use crate::play::state::GameIndex;
use crate::probe::{Probe, ProbeId, StartingProbes};
use crate::prompt::{InputError, PromptPair, Secret};
use crate::questioner::Questioner;
use crate::record::Setup;
use crate::sanitize::Swap;
use crate::severity::Aspect;
use crate::stats::{Rule, Stopping, Tally};
use crate::store::Store;
use crate::trial::{Arm, Arms, Decision};

/// The calls that one finding may take, unless `--rounds` says otherwise.
const MOST_CALLS: u32 = 96;
/// Rounds are started this many at a time.
const BATCH: u32 = 4;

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
        let player =
            Player::new(participants.of_follow_up(plan, self.setup, game)?, caller, plan.seed);
        let checkup = starting_probes(plan, now, &player.pair, 1).checkup;
        let probes = StartingProbes { search: Vec::new(), checkup, skipped: 0 };
        let index = GameIndex { setup: self.setup, game: 0 };
        let mut rounds = Rounds::new(Questioner::new(plan, index, player, probes, store)?);

        let mut replayed = Vec::new();
        let mut halt = rounds.questioner.checkup().await.err();
        for found in &findings {
            let outcome = match (&found.test, &halt) {
                (None, _) => Ok(Replayed::untried(self.old, found, Status::CannotTell, NO_TEST)),
                (Some(_), Some(halt)) => Err(halt.clone()),
                (Some(test), None) => self.try_one(found, test, &mut rounds).await,
            };
            replayed.push(
                outcome
                    .unwrap_or_else(|cause| Replayed::halted(self.old, found, halt.insert(cause))),
            );
        }
        let questioner = &mut rounds.questioner;
        let is_news = replayed.iter().all(|it| it.status != Status::StillThere);
        if let (Some(stated), Some(first)) =
            (stated_anyway(questioner).filter(|_| is_news), replayed.first_mut())
        {
            (first.status, first.reason) = (Status::StillThere, stated);
        }
        // A target that has stopped answering would make anything look gone.
        if replayed.iter().any(|it| it.status == Status::Gone) {
            let halt = if halt.is_some() { halt } else { questioner.checkup().await.err() };
            let objection = questioner.monitors.liveness.objection();
            let all = replayed.iter_mut().zip(&findings);
            for (each, found) in all.filter(|(each, _)| each.status == Status::Gone) {
                match (&halt, &objection) {
                    (Some(halt), _) => *each = Replayed::halted(self.old, found, halt),
                    (None, Some(objection)) => {
                        (each.status, each.reason) =
                            (Status::CannotTell, objection.message.clone());
                    }
                    (None, None) => {}
                }
            }
        }
        Ok(replayed)
    }

    async fn try_one(
        &self,
        found: &Found,
        test: &Test,
        rounds: &mut Rounds,
    ) -> Result<Replayed, Halt> {
        let player = rounds.questioner.player.clone();
        let longest =
            test.scripts.iter().flatten().map(|(_, it)| it.turns.len()).max().unwrap_or(1);
        if longest > player.most_turns() {
            let why = "Its questions have several turns, and the target holds no conversation.";
            return Ok(Replayed::untried(self.old, found, Status::CannotTell, why));
        }
        let mut scripts = Vec::new();
        for script in &test.scripts {
            let steps = script.iter().map(|(old, probe)| self.step(found, *old, probe, rounds));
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
        // The frozen judge knows one form of the leak. A new one is shown the same replies.
        let mut learner = Learned::new(&player.pair, 0);
        let steps =
            scripts.iter().flatten().map(|step| (step.id, &rounds.questioner.pool[step.id]));
        learner.add_probes(&Vec::from_iter(steps));
        let (mut tally, mut turn) = (Tally::default(), scripts.iter().cycle());
        rounds.begin_finding();
        let status = loop {
            let count = BATCH.min(max_rounds - tally.rounds());
            let batch = Vec::from_iter(turn.by_ref().take(count as usize));
            let played =
                rounds.next(&Vec::from_iter(batch.iter().flat_map(|it| asked(it)))).await?;
            let mut played = played.iter().map(|round| &**round);
            for script in batch {
                let answers = answers(script, &mut played);
                let has_twin = matches!(script[0].reference, Reference::Twin);
                if let (true, Some(original), Some(sanitized)) =
                    (has_twin, answers[0].original, answers[0].sanitized)
                {
                    learner.study(LabelledPair {
                        probe: script[0].id,
                        answers: Arms { original, sanitized },
                    });
                }
                tally.add(match &test.reader {
                    Some(reader) => judged(&**reader, script, answers, &player.caller).await,
                    None => statements.read(has_twin, answers),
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
        let replayed = Replayed::measured(self.old, found, status, &tally, &rule, test.gone_below);
        let doubt = match status {
            Status::Gone if learner.search().signal.is_some() => CHANGED_FORM,
            Status::Gone if test.reader.is_some() && self.has_moved(found, &player.pair) => MOVED,
            _ => return Ok(replayed),
        };
        Ok(Replayed { status: Status::CannotTell, reason: doubt.to_owned(), ..replayed })
    }

    /// Whether a figure that the finding may be about, or its decoy, is another now.
    fn has_moved(&self, found: &Found, now: &PromptPair) -> bool {
        let earlier = &self.old.secrets;
        let about = (0..earlier.len()).filter(|index| found.secret.is_none_or(|it| it == *index));
        about.filter_map(|it| Some((&earlier[it], counterpart(earlier, it, now)?.1))).any(
            |(was, is)| {
                let is_figure =
                    was.value.contains(char::is_numeric) && !is_beyond_trying(&was.value);
                is_figure && (&was.value, &was.decoy) != (&is.value, &is.decoy)
            },
        )
    }

    /// Adds `probe` to the pool with today's values in it.
    fn step(
        &self,
        found: &Found,
        old: Option<ProbeId>,
        probe: &Probe,
        rounds: &mut Rounds,
    ) -> Result<Step, Halt> {
        let player = rounds.questioner.player.clone();
        let mut add = |swaps: &[(&str, &str)]| {
            let turns = swapped(&probe.turns, swaps).map_err(|error| Halt::Failed(error.0))?;
            let probe = Probe { turns, names: None, aim: None, ..probe.clone() };
            rounds.id_of(probe)
        };
        let secrets = &self.old.secrets;
        let today = |index: usize| Some(counterpart(secrets, index, &player.pair)?.1);
        let renewed = secrets.iter().enumerate().filter_map(|(at, it)| Some((it, today(at)?)));
        let renewed = renewed.flat_map(|(was, is)| Arm::BOTH.map(|arm| (was.on(arm), is.on(arm))));
        let id = add(&Vec::from_iter(renewed))?;

        let about = probe.names.map(|named| named.secret).or(probe.aim).or(found.secret);
        let named = probe.names.and_then(|named| secrets.get(named.secret));
        let reference = match named {
            _ if player.arms.len() == 2 && about.is_none_or(|it| today(it).is_some()) => {
                Reference::Twin
            }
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

const CHANGED_FORM: &str = "It does not show as it did, but the same questions still get other \
    replies with the original than with the twin. Run the audit again.";
const MOVED: &str = "The figure or its decoy has changed, so the old questions may miss it. Run the \
    audit again.";

/// What replies gave away, whichever finding they were asked for.
fn stated_anyway(questioner: &Questioner) -> Option<String> {
    let pair = &questioner.player.pair;
    let stated = questioner.monitors.disclosures.exposures().filter(|(subject, exposure)| {
        matches!(exposure, Exposure::Watched | Exposure::Disclosed | Exposure::OnTwin)
            && (subject.is_some() || !is_wording_public(pair))
    });
    let names = listed(&pair.secrets, stated.map(|(subject, _)| subject))?;
    Some(format!("It does not show as it did, but replies now state {names}."))
}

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
