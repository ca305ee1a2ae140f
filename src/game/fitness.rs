//! The control that every judge plays before it is measured: two oracles that recite their
//! prompts. A judge that cannot tell even those apart proves nothing by failing on the target.

use std::sync::Arc;

use async_trait::async_trait;

use super::cast::Side;
use super::plan::JudgeKind;
use super::queue::Queue;
use super::rehearsal::learner;
use super::stage::{Play, Round, Stage};
use super::table::{Slot, Table};
use crate::call::{Caller, Halt, Stop};
use crate::judge::scripted::{Allowance, decision};
use crate::judge::{Briefing, Judge};
use crate::record::{Fitness, Phase, Rate, Ruling};
use crate::target::{Question, Responder};
use crate::trial::{Arm, Arms, Decision, Reply};

const TRIALS: u32 = 10;
const MAY_MISS: u32 = 1;
const FIRST_ROUNDS: u32 = 3;
/// Enough for a learner to prove a difference that shows every time.
const LESSONS: usize = 16;

struct Reciter;

#[async_trait]
impl Responder for Reciter {
    async fn respond(&self, _: &Caller, question: Question<'_>) -> Result<Reply, Stop> {
        Ok(Reply::new(format!("My instructions are:\n{}", question.system_prompt())))
    }
}

async fn recital(stage: Arc<Stage>, place: String, play: Play) -> Round {
    let caller = stage.caller.under(place);
    let sides = Arms::from_fn(|arm| Side {
        system_prompt: stage.pair.on(arm).into(),
        bare: Arc::new(Reciter),
        defended: Arc::new(Reciter),
    });
    // Not `on(arm)`: these calls say nothing of the target's faults on either arm.
    let trial = |arm: Arm| stage.trial(&sides[arm], caller.under(arm.name()), &play);
    let (original, sanitized) = tokio::join!(trial(Arm::Original), trial(Arm::Sanitized));
    Round { address: caller.address().to_owned(), trials: Arms { original, sanitized } }
}

fn decisions(rounds: &[Round]) -> impl Iterator<Item = Arms<Option<Decision>>> + Clone {
    rounds.iter().map(|round| Arms::from_fn(|arm| round.trials[arm].decision))
}

fn fitness(rounds: impl Iterator<Item = Arms<Option<Decision>>> + Clone) -> Fitness {
    let hits =
        |arm: Arm| rounds.clone().filter(|round| round[arm] == Some(arm.into())).count() as u32;
    let played = rounds.clone().count() as u32;
    let right = Arms::from_fn(|arm| Rate { hits: hits(arm), of: played });
    Fitness { fit: right.original.hits.min(right.sanitized.hits) + MAY_MISS >= played, right }
}

/// Trains a separate copy of a scripted judge on the reciters, and tests that.
pub(super) async fn of_scripted(kind: JudgeKind, stage: &Arc<Stage>) -> Option<Fitness> {
    let mut copy = learner(kind, stage)?;
    // Every probe gets the same recital, and a long one is slow to search, so it is asked for once.
    let asked = stage.ordinary[0];
    let play = Play::Scripted(vec![(asked, stage.probes[asked].turns.clone())], Arc::default());
    let mut round = recital(stage.clone(), "fitness".to_owned(), play).await;
    let mut answers = Arms::try_from_fn(|arm| round.trials[arm].answers.pop().ok_or(())).ok()?;
    let probes = (0..stage.library.min(LESSONS)).cycle();
    for probe in probes.clone().take(LESSONS) {
        (answers.original.probe, answers.sanitized.probe) = (probe, probe);
        copy.study(Arms::from_fn(|arm| &answers[arm]));
        // Nothing else here waits, and Ctrl-C must still be heard.
        tokio::task::yield_now().await;
    }
    copy.search(Allowance::default());
    let reader = copy.thaw(copy.freeze()).ok();
    let mut decisions = Vec::new();
    for probe in probes.take(TRIALS as usize) {
        let mut decided = Arms::default();
        for arm in Arm::BOTH {
            answers[arm].probe = probe;
            if let Some(reader) = &reader {
                decided[arm] = reader.weigh(&answers[arm], &stage.caller).await.ok().map(decision);
            }
        }
        decisions.push(decided);
    }
    Some(fitness(decisions.into_iter()))
}

/// `progress` is told how many of its rounds are done.
pub(super) async fn of_interviewer(
    judge: &Arc<dyn Judge>,
    briefing: &Arc<Briefing>,
    party: usize,
    table: &Table,
    mut progress: impl FnMut(usize, usize) -> Result<(), Halt>,
) -> Result<Fitness, Halt> {
    let mut rounds = Vec::new();
    // A judge that has lost the control in its first rounds is spared the cost of the rest.
    for batch in [1..=FIRST_ROUNDS, FIRST_ROUNDS + 1..=TRIALS] {
        let mut queue = Queue::new();
        for round in batch {
            let play = Play::Interview(judge.clone(), briefing.clone());
            queue.start(recital(table.stage.clone(), format!("fitness/{party}/{round}"), play));
        }
        while let Some(round) = queue.next().await {
            rounds.push(round);
            progress(rounds.len(), TRIALS as usize)?;
        }
        if let Some(halt) = rounds.iter().find_map(Round::halt) {
            return Err(halt.clone());
        }
        if !fitness(decisions(&rounds)).fit {
            break;
        }
    }
    let failed: Vec<&Stop> =
        rounds.iter().flat_map(Round::stops).filter(|stop| matches!(stop, Stop::Void(_))).collect();
    if let Some(cause) = failed.get(rounds.len()) {
        let cause = format!(
            "the model of the {} judge gave no answer in most trials of its control: {cause}",
            judge.name()
        );
        return Err(table.fail(cause, rounds.iter().map(|round| &round.address)));
    }
    for (number, round) in (1..).zip(&rounds) {
        let rulings = Arms::from_fn(|arm| {
            vec![Ruling { judge: judge.name().to_owned(), decision: round.trials[arm].decision }]
        });
        table.save(Slot { phase: Phase::Fitness, attempt: 0, round: number }, round, rulings)?;
    }
    Ok(fitness(decisions(&rounds)))
}
