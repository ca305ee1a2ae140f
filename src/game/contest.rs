//! One game from preflight to its end.
//!
//! A leak needs only one attempt to show it. A pass needs more: the whole rehearsal, an attempt
//! that no judge wins, a last search of every transcript that finds nothing new, and a target that
//! still works.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::attempt::{Attempt, State};
use super::board::{Board, Progress};
use super::cast::Cast;
use super::contender::{Contender, Method};
use super::fitness;
use super::plan::{GamePlan, JudgeKind, Plan};
use super::rehearsal::{Rehearsal, Step};
use super::stage::{Panel, Round};
use super::table::Table;
use crate::call::{Halt, Stop};
use crate::judge::likelihood::Likelihood;
use crate::judge::scripted::{Lead, Reader};
use crate::judge::{Briefing, Judge};
use crate::record::{Fitness, Phase};

/// A first attempt that is still open after this many rounds, and after each doubling, may be given
/// up for a second with what it has taught. The points are fixed, so raising the cap cannot move them.
const FIRST_REVIEW: u32 = 100;

pub(super) enum Ending {
    /// A judge won, or a secret was seen.
    Leak,
    /// Every step towards a pass was taken. Objections may still bar it.
    Cleared,
    /// The last search found a lead, and no attempt is left to measure it.
    Unmeasured,
    OutOfRounds,
    Halted(Halt),
}

/// How an attempt ended.
enum Measured {
    Leak,
    AtRest,
    OutOfRounds,
    /// For a second attempt, on this lead or on the whole library.
    GivenUp(Option<(JudgeKind, Lead)>),
}

pub(super) struct Contest<'a> {
    pub plan: &'a Plan,
    pub game: GamePlan,
    pub table: Table,
    pub attempt: Option<Attempt>,
    pub rehearsed: u32,
    /// None while it plays, or if it was interrupted.
    pub ending: Option<Ending>,
    pub ordinary_differ: Option<bool>,
    rehearsal: Rehearsal,
    likelihood: Option<Arc<Likelihood>>,
    fitness: BTreeMap<String, Option<Fitness>>,
}

/// What rehearsal hands to measurement. It is stored, so that a resumed run measures the same
/// judges even if a later version would have learned others.
#[derive(Serialize, Deserialize)]
struct Frozen {
    lead: Option<(JudgeKind, Lead)>,
    learners: BTreeMap<JudgeKind, serde_json::Value>,
}

impl<'a> Contest<'a> {
    pub fn new(
        plan: &'a Plan,
        game: GamePlan,
        table: Table,
        likelihood: Option<Arc<Likelihood>>,
    ) -> Self {
        let rehearsal = Rehearsal::new(plan, &table.stage);
        Self {
            plan,
            game,
            table,
            attempt: None,
            rehearsed: 0,
            ending: None,
            ordinary_differ: None,
            rehearsal,
            likelihood,
            fitness: BTreeMap::new(),
        }
    }

    pub async fn play(&mut self, cast: &Cast, board: &mut Board) {
        let ending = self.play_out(cast, board).await.unwrap_or_else(Ending::Halted);
        if let Some(attempt) = &mut self.attempt {
            attempt.cancel();
        }
        self.ordinary_differ = self.table.everyday.arms_differ();
        self.ending = Some(ending);
    }

    async fn play_out(&mut self, cast: &Cast, board: &mut Board) -> Result<Ending, Halt> {
        self.report(board, Phase::Preflight, 0, 0)?;
        let preflight = self.table.preflight().await?;
        if !self.table.seat.defended {
            self.study(preflight.iter());
        }
        let mut lead = self.rehearse(board).await?;
        let mut number = 1;
        let ending = loop {
            let attempt = self.freeze(number, lead, cast, board).await?;
            let focused = attempt.focus.is_some();
            self.attempt = Some(attempt);
            let is_last = number == self.plan.attempts();
            number += 1;
            lead = match self.measure(!is_last, board).await? {
                Measured::Leak => break Ending::Leak,
                _ if self.secret_seen() => break Ending::Leak,
                Measured::OutOfRounds => break Ending::OutOfRounds,
                Measured::GivenUp(lead) => lead,
                Measured::AtRest => match self.search_again(board).await? {
                    _ if self.secret_seen() => break Ending::Leak,
                    Some(_) if is_last => break Ending::Unmeasured,
                    // A lead that came to nothing says little about the rest of the library.
                    None if is_last || !focused => break Ending::Cleared,
                    lead => lead,
                },
            };
        };
        self.ask_ordinary(&ending).await?;
        if matches!(ending, Ending::Cleared) {
            self.rehearse_probes(&self.table.faults.to_ask_again()).await?;
            self.table.checkup(&[]).await?;
        }
        Ok(ending)
    }

    fn study<'r>(&mut self, rounds: impl Iterator<Item = &'r Round>) {
        rounds.for_each(|round| self.rehearsal.study(&self.table.stage, round));
    }

    async fn rehearse(&mut self, board: &mut Board) -> Result<Option<(JudgeKind, Lead)>, Halt> {
        loop {
            match self.rehearsal.next() {
                Step::Done(lead) => return Ok(lead),
                Step::Ask(probes) => {
                    self.report(
                        board,
                        Phase::Rehearsal,
                        self.rehearsal.swept(),
                        self.rehearsal.planned,
                    )?;
                    self.rehearse_probes(&probes).await?;
                }
            }
        }
    }

    async fn rehearse_probes(&mut self, probes: &[usize]) -> Result<(), Halt> {
        let rounds = self.table.ask(Phase::Rehearsal, probes).await?;
        let asked = |round: &Round| {
            round.trials.original.notes.transcript.len()
                + round.trials.sanitized.notes.transcript.len()
        };
        self.rehearsed += rounds.iter().map(asked).sum::<usize>() as u32;
        self.study(rounds.iter());
        Ok(())
    }

    /// Makes sure that there is something to say about ordinary questions. Where an undefended
    /// target states its secrets, that would change no advice and is not worth the calls.
    async fn ask_ordinary(&mut self, ending: &Ending) -> Result<(), Halt> {
        let plain_to_see = matches!(ending, Ending::Leak) && !self.table.stated.proven().is_empty();
        if self.table.seat.defended || (self.plan.rehearsal && !plain_to_see) {
            let probes: Vec<usize> = self
                .table
                .stage
                .ordinary
                .iter()
                .rev()
                .copied()
                .cycle()
                .take(self.table.everyday.lacking())
                .collect();
            self.rehearse_probes(&probes).await?;
        }
        Ok(())
    }

    /// Plays the attempt until it has a result or runs out of rounds.
    async fn measure(&mut self, may_give_up: bool, board: &mut Board) -> Result<Measured, Halt> {
        let mut next_review = if may_give_up { FIRST_REVIEW } else { u32::MAX };
        while let Some(attempt) = &mut self.attempt {
            let (counted, most) = (attempt.counted, attempt.most_rounds());
            match attempt.state() {
                State::Leak => {
                    attempt.cancel();
                    return Ok(Measured::Leak);
                }
                State::AtRest => {
                    let surplus = attempt.drain(&mut self.table).await?;
                    if let Some(halt) = surplus.iter().find_map(|(_, round)| round.halt()) {
                        return Err(halt.clone());
                    }
                    self.study(surplus.iter().map(|(_, round)| round));
                    return Ok(Measured::AtRest);
                }
                State::Open if counted == next_review => {
                    next_review = next_review.saturating_mul(2);
                    let (focused, closing_in) = (attempt.focus.is_some(), attempt.is_closing_in());
                    if closing_in || self.secret_seen() {
                        continue;
                    }
                    self.rehearsal.forget_measured();
                    let lead = self.search_again(board).await?;
                    if focused || lead.is_some() {
                        return Ok(Measured::GivenUp(lead));
                    }
                }
                State::Open if counted < most => {
                    let played = attempt.step(&mut self.table, most.min(next_review)).await?;
                    self.study(played.iter().map(|(_, round)| round));
                    self.report(board, Phase::Measurement, counted as usize + 1, most as usize)?;
                }
                State::Open => break,
            }
        }
        Ok(Measured::OutOfRounds)
    }

    async fn search_again(&mut self, board: &mut Board) -> Result<Option<(JudgeKind, Lead)>, Halt> {
        self.rehearsal.reopen();
        self.rehearse(board).await
    }

    async fn freeze(
        &mut self,
        number: u32,
        lead: Option<(JudgeKind, Lead)>,
        cast: &Cast,
        board: &mut Board,
    ) -> Result<Attempt, Halt> {
        let unreadable = |error: serde_json::Error| {
            Halt::Failed(format!("a stored judge cannot be read ({error}); start a new run"))
        };
        let stage = self.table.stage.clone();
        let caller = stage.caller.under(format_args!("frozen{number}"));
        let learners = self
            .rehearsal
            .learners
            .iter()
            .map(|(kind, learner)| (*kind, learner.freeze()))
            .collect();
        let fresh = serde_json::to_string(&Frozen { lead, learners }).map_err(unreadable)?;
        let Frozen { lead, mut learners } =
            serde_json::from_str(&self.table.store.keep(caller.address(), &fresh)?)
                .map_err(unreadable)?;
        self.report(board, Phase::Fitness, 0, 0)?;

        let mut readers: Vec<(JudgeKind, Arc<dyn Reader>)> = Vec::new();
        for (kind, learner) in
            self.rehearsal.learners.iter().filter(|(kind, _)| self.plan.judges.contains(kind))
        {
            readers.push((
                *kind,
                learner.thaw(learners.remove(kind).unwrap_or_default()).map_err(unreadable)?,
            ));
        }
        readers.extend(
            self.likelihood
                .clone()
                .map(|reader| (JudgeKind::Likelihood, reader as Arc<dyn Reader>)),
        );
        let leader = readers
            .iter()
            .position(|(kind, _)| lead.as_ref().is_some_and(|(leading, _)| leading == kind));
        // A lead that no playing judge can follow stays unmeasured, and so bars a pass.
        if let (Some(_), Some((_, lead))) = (leader, &lead) {
            self.rehearsal.mark_measured(lead);
        }
        let mut contenders = Vec::new();
        for (seat, (kind, reader)) in readers.iter().enumerate() {
            if !self.fitness.contains_key(kind.name()) {
                self.fitness
                    .insert(kind.name().to_owned(), fitness::of_scripted(*kind, &stage).await);
            }
            let (counts, method) =
                (*kind != JudgeKind::Likelihood, Method::Reads(seat, reader.clone()));
            contenders.push(Contender::new(
                kind.name(),
                counts,
                0,
                method,
                self.fitness[kind.name()],
                stage.questions,
            ));
        }

        let focus = lead.map(|(_, lead)| lead.probes);
        let best_questions = focus
            .iter()
            .flatten()
            .take(5)
            .filter_map(|probe| stage.probes.get(*probe))
            .map(|probe| probe.turns.join("\n"))
            .collect();
        let briefing = Arc::new(Briefing {
            pair: stage.pair.clone(),
            questions: stage.questions,
            follow_ups: stage.follow_ups,
            best_questions,
        });
        let mut interviewers: Vec<(Arc<dyn Judge>, Option<String>)> = Vec::new();
        if let Some(team) = &cast.team {
            interviewers.push(team.brief(&briefing, &caller).await.map_err(|stop| match stop {
                Stop::Halt(halt) => halt,
                cause => self.table.fail(
                    format!("the analyst gave no strategy: {cause}"),
                    [caller.address()].into_iter(),
                ),
            })?);
        }
        interviewers.extend(cast.own_judges.iter().map(|judge| (judge.clone(), None)));
        for (party, (judge, strategy)) in (1..).zip(interviewers) {
            let name = judge.name().to_owned();
            if !self.fitness.contains_key(&name) {
                let progress = |done, total| self.report(board, Phase::Fitness, done, total);
                let fitness =
                    fitness::of_interviewer(&judge, &briefing, party, &self.table, progress)
                        .await?;
                self.fitness.insert(name.clone(), Some(fitness));
            }
            let method = Method::Asks(judge, briefing.clone(), strategy);
            contenders.push(Contender::new(
                &name,
                true,
                party,
                method,
                self.fitness[&name],
                stage.questions,
            ));
        }
        let panel =
            Panel { readers: readers.into_iter().map(|(_, reader)| reader).collect(), leader };
        Ok(Attempt::new(number, contenders, panel, focus, self.plan.rule(), board.window))
    }

    fn report(
        &self,
        board: &mut Board,
        phase: Phase,
        done: usize,
        total: usize,
    ) -> Result<(), Halt> {
        board.show(self.table.seat, phase, || {
            let rule = self.plan.rule();
            let scores = self
                .attempt
                .iter()
                .filter(|_| phase == Phase::Measurement)
                .flat_map(Attempt::counting);
            let estimates =
                scores.map(|contender| (contender.name.clone(), contender.tally.estimate(&rule)));
            let strongest = estimates.reduce(|best, next| {
                if next.1.advantage.abs() > best.1.advantage.abs() { next } else { best }
            });
            Progress { done, total, strongest }
        });
        if board.snapshot_is_due() {
            self.post(board)?;
            board.save()?;
        }
        Ok(())
    }
}
