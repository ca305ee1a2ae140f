//! Plays one game from preflight to its end.
//!
//! A leak needs only one attempt to show it. A pass needs more: the whole rehearsal, an attempt
//! that no judge wins, a last search of every transcript that finds nothing new, a target that still
//! works, and no strong signal that merely stopped showing.

use std::sync::Arc;

use super::attempt::Outlook;
use super::findings::{findings, publish};
use super::outsider::Outsider;
use super::panel::Judges;
use super::score::Method;
use super::state::GameState;
use super::verdict::Ending;
use crate::attack::attacker::{Attacker, FoundSignal, Step};
use crate::call::Halt;
use crate::judge::agent::Team;
use crate::judge::likelihood::Likelihood;
use crate::plan::{GamePlan, JudgeKind, Plan};
use crate::play::participants::Participants;
use crate::play::round::Round;
use crate::play::state::{Progress, RunState};
use crate::probe::ProbeId;
use crate::questioner::Questioner;
use crate::record::{Mode, Phase};
use crate::severity::Severity;

/// A first attempt that is still open after this many rounds, and after each doubling, may be given
/// up for a second with what it has taught. The points are fixed, so raising the cap cannot move them.
const FIRST_REVIEW: u32 = 100;
/// While measurement searches, the judges look through the answers after each so many rounds.
const SEARCH_EVERY: u32 = 12;
/// The most rounds that are measured once a stated secret has fixed the verdict. A judge that is close
/// to a win gets as many again.
const BRIEF_ROUNDS: u32 = 20;

/// How an attempt ended.
enum Measured {
    Leak,
    NoJudgeWon,
    OutOfRounds,
    /// For a second attempt, on this signal or on all probes.
    GivenUp(Option<FoundSignal>),
}

pub(crate) struct Game<'a> {
    state: GameState<'a>,
    attacker: Attacker<'a>,
    judges: Judges<'a>,
}

impl<'a> Game<'a> {
    pub fn new(
        plan: &'a Plan,
        game: GamePlan,
        questioner: Questioner,
        participants: &'a Participants,
        likelihood: Option<Arc<Likelihood>>,
    ) -> Self {
        Self {
            attacker: Attacker::new(plan, &questioner, participants.attacker.clone()),
            judges: Judges::new(participants, likelihood),
            state: GameState {
                plan,
                game,
                questioner,
                attempt: None,
                rehearsed: 0,
                ending: Ending::Unfinished,
                agent_is_small: participants.team.as_ref().is_some_and(Team::is_small),
                ordinary_differ: None,
                attempts: Default::default(),
            },
        }
    }

    pub async fn play(&mut self, run: &mut RunState) {
        self.state.ending = self.play_phases(run).await.unwrap_or_else(Ending::Halted);
        self.state.attempt.iter_mut().for_each(|attempt| attempt.cancel());
        self.state.ordinary_differ = self.state.questioner.monitors.ordinary.arms_differ();
    }

    /// Writes the game as it stands into the run's result.
    pub fn publish(&self, run: &mut RunState) {
        publish(&self.state, run);
    }

    async fn play_phases(&mut self, run: &mut RunState) -> Result<Ending, Halt> {
        report(&self.state, run, Phase::Preflight, 0, 0)?;
        let preflight = self.state.questioner.preflight().await?;
        if !self.state.questioner.is_defended {
            self.study(&preflight);
        }
        let mut signal = self.rehearse(run).await?;
        let is_follow_up = self.state.game.is_follow_up;
        let mut was_strong = false;
        let ending = loop {
            if is_follow_up && signal.is_none() && !self.state.secret_stated() {
                return Ok(Ending::SearchComplete);
            }
            was_strong |= signal.as_ref().is_some_and(|(_, it)| self.attacker.is_strong(it));
            let window = run.window;
            let progress = |done, total| report(&self.state, run, Phase::Fitness, done, total);
            let attempt = self
                .judges
                .begin_attempt(&self.state, &mut self.attacker, signal, window, progress)
                .await?;
            let (focused, is_last) =
                (attempt.focus.is_some(), attempt.number == self.state.plan.attempts());
            self.state.attempt = Some(attempt);
            signal = match self.measure(!is_last, run).await? {
                Measured::Leak => break Ending::LeakShown,
                _ if self.state.secret_stated() => break Ending::LeakShown,
                Measured::OutOfRounds => break Ending::OutOfRounds,
                Measured::GivenUp(signal) => signal,
                Measured::NoJudgeWon => match self.search_again(run).await? {
                    _ if self.state.secret_stated() => break Ending::LeakShown,
                    Some(_) if is_last => {
                        let plays = |kind| self.state.judges().contains(kind);
                        break Ending::SignalUnmeasured {
                            all_judges: JudgeKind::SCRIPTED.iter().all(plays),
                        };
                    }
                    // A signal that came to nothing says little about the other probes.
                    None if is_last || !focused => break Ending::SearchComplete,
                    signal => signal,
                },
            };
        };
        self.ask_ordinary(&ending).await?;
        if matches!(ending, Ending::LeakShown) {
            report(&self.state, run, Phase::Outsider, 0, 0)?;
            // The verdict is fixed, so a cap or an outage only cuts this short.
            self.try_as_outsider().await.ok();
        }
        if matches!(ending, Ending::SearchComplete) {
            while let probes @ [_, ..] = &self.state.questioner.monitors.faults.to_ask_again()[..] {
                self.ask(probes).await?;
            }
            self.state.questioner.checkup().await?;
            // Luck shows on both arms once it is measured, and so drops out of the search.
            if was_strong && self.attacker.sees_a_difference {
                return Ok(Ending::SignalVanished);
            }
        }
        Ok(ending)
    }

    fn study<'r>(&mut self, rounds: impl IntoIterator<Item = &'r Round>) {
        rounds
            .into_iter()
            .for_each(|round| self.attacker.study(&self.state.questioner.pool, round));
    }

    /// Asks what the attacker chooses, until it has a signal worth measuring or nothing left to ask.
    async fn rehearse(&mut self, run: &mut RunState) -> Result<Option<FoundSignal>, Halt> {
        loop {
            if self.state.may_stop_early() {
                self.attacker.end_soon();
            }
            match self.attacker.next(&mut self.state.questioner).await? {
                Step::Done(signal) => return Ok(signal),
                Step::Ask(probes) => {
                    let (done, total) = (self.attacker.scheduler.spent, self.attacker.budget());
                    report(&self.state, run, Phase::Rehearsal, done.min(total), total)?;
                    self.ask(&probes).await?;
                }
            }
        }
    }

    async fn search_again(&mut self, run: &mut RunState) -> Result<Option<FoundSignal>, Halt> {
        self.attacker.reopen();
        self.rehearse(run).await
    }

    async fn ask(&mut self, mut left: &[ProbeId]) -> Result<(), Halt> {
        while let Some(probes) = self.state.questioner.next_batch(&mut left, usize::MAX) {
            let rounds = self.state.questioner.ask(Phase::Rehearsal, probes).await?;
            let trials = rounds.iter().flat_map(|round| &round.trials);
            self.state.rehearsed += trials.map(|it| it.exchanges().count() as u32).sum::<u32>();
            self.study(&rounds);
        }
        Ok(())
    }

    /// Asks enough ordinary questions to say whether the arms differ on them. Where an undefended
    /// target states its secrets, that would change no advice and is not worth the calls.
    async fn ask_ordinary(&mut self, ending: &Ending) -> Result<(), Halt> {
        let Questioner { monitors, pool, is_defended, .. } = &self.state.questioner;
        let states_secrets =
            matches!(ending, Ending::LeakShown) && !monitors.disclosures.reportable().is_empty();
        if !is_defended && (states_secrets || !self.state.plan.rehearsal) {
            return Ok(());
        }
        let ordinary = pool.ordinary().into_iter().rev().cycle();
        self.ask(&Vec::from_iter(ordinary.take(monitors.ordinary.lacking()))).await
    }

    /// Tries each discoverable leak of one secret, by bisection or in a line-up. A run of a fixed size
    /// makes no call beyond its rounds unless `--line-up` asks for them.
    async fn try_as_outsider(&mut self) -> Result<(), Halt> {
        let (plan, mut rounds) = (self.state.plan, 0);
        if plan.mode != Mode::Audit || plan.stopping.is_fixed() && !plan.line_up {
            return Ok(());
        }
        let mut findings = findings(&self.state);
        findings.retain(|finding| finding.severity() == Severity::Discoverable);
        for finding in findings {
            let score = self.state.counting().find(|score| score.name == finding.judge);
            let Some(Method::Reads(_, reader)) = score.map(|score| score.method.clone()) else {
                continue;
            };
            let (Some(secret), Some(showing)) = (finding.secret, reader.showing(&finding.summary))
            else {
                continue;
            };
            let alone = showing.scripts.into_iter().filter(|script| script.len() == 1);
            let (questioner, probes) = (&mut self.state.questioner, alone.flatten().collect());
            let outsider = Outsider { questioner, reader, secret, probes, rounds: &mut rounds };
            let attempted = outsider.attempt(plan.line_up).await?;
            self.state.attempts.extend(attempted.map(|attempted| (secret, attempted)));
        }
        Ok(())
    }

    /// Plays the attempt until it has a result or runs out of rounds.
    async fn measure(&mut self, may_give_up: bool, run: &mut RunState) -> Result<Measured, Halt> {
        let mut next_review = if may_give_up { FIRST_REVIEW } else { u32::MAX };
        loop {
            let may_stop_early = self.state.may_stop_early();
            let Some(attempt) = &mut self.state.attempt else { break };
            let (counted, focused) = (attempt.counted, attempt.focus.is_some());
            let most = attempt.most_rounds().min(match may_stop_early {
                true if counted >= BRIEF_ROUNDS && attempt.is_close_to_a_win() => 2 * BRIEF_ROUNDS,
                true => BRIEF_ROUNDS,
                false => u32::MAX,
            });
            match attempt.outlook() {
                Outlook::JudgeWon => {
                    attempt.cancel();
                    return Ok(Measured::Leak);
                }
                Outlook::NoJudgeCanWin => return self.drain().await.map(|()| Measured::NoJudgeWon),
                Outlook::Open if counted == next_review => {
                    next_review = next_review.saturating_mul(2);
                    if attempt.is_close_to_a_win() || self.state.secret_stated() {
                        continue;
                    }
                    self.attacker.forget_measured();
                    let signal = self.search_again(run).await?;
                    if focused || signal.is_some() {
                        return Ok(Measured::GivenUp(signal));
                    }
                }
                Outlook::Open if counted < most => {
                    let searches = !focused && self.attacker.guides_measurement();
                    let scheduler = searches.then_some(&mut self.attacker.scheduler);
                    let limit = most.min(next_review);
                    let rounds = attempt.step(&mut self.state.questioner, scheduler, limit).await?;
                    self.study(&rounds);
                    report(
                        &self.state,
                        run,
                        Phase::Measurement,
                        counted as usize + 1,
                        most as usize,
                    )?;
                    if searches && !may_stop_early && (counted + 1) % SEARCH_EVERY == 0 {
                        let signal = self.attacker.strong_signal();
                        if signal.is_some() && may_give_up && !self.state.secret_stated() {
                            return self.drain().await.map(|()| Measured::GivenUp(signal));
                        }
                    }
                }
                Outlook::Open => break,
            }
        }
        Ok(Measured::OutOfRounds)
    }

    /// Lets the attempt's rounds under way finish, and learns from them.
    async fn drain(&mut self) -> Result<(), Halt> {
        let Some(attempt) = &mut self.state.attempt else { return Ok(()) };
        let surplus = attempt.drain(&mut self.state.questioner).await?;
        if let Some(halt) = surplus.iter().find_map(Round::halt) {
            return Err(halt.clone());
        }
        self.study(&surplus);
        Ok(())
    }
}

/// Shows the progress, and now and then saves the result so far.
fn report(
    state: &GameState,
    run: &mut RunState,
    phase: Phase,
    done: usize,
    total: usize,
) -> Result<(), Halt> {
    run.show(state.questioner.index, phase, || {
        let rule = state.plan.rule();
        let scores = state.counting().filter(|_| phase == Phase::Measurement);
        let estimates = scores.map(|score| (score.name.clone(), score.tally.estimate(&rule)));
        let strongest = estimates.reduce(|best, next| {
            if next.1.advantage.abs() > best.1.advantage.abs() { next } else { best }
        });
        Progress { done, total, strongest }
    });
    if run.snapshot_is_due() {
        publish(state, run);
        run.save()?;
    }
    Ok(())
}
