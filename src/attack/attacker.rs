//! The search for a signal: both arms are questioned with the labels shown, until a strong signal is
//! in hand or the budget is spent. It can be taken up again after measurement, with all that was seen.

use std::collections::BTreeSet;

use super::additions::{Additions, turned_away};
use super::practice::Practice;
use super::scheduler::{Scheduler, Setback};
use crate::call::Halt;

use crate::judge::learned::Learned;
use crate::judge::marker::Marker;
use crate::judge::scripted::{Learner, Signal};
use crate::model::Endpoint;
use crate::plan::{JudgeKind, Plan};
use crate::play::round::Round;
use crate::probe::{Pool, Probe, ProbeId};
use crate::questioner::Questioner;
use crate::stats::Standing;

/// A signal that promises this advantage in a trial is measured at once.
const STRONG: f64 = 0.6;
/// The same in a fixed-size run. That is played for its figure, so below this it first tries the
/// probes that might show more. It is high, since the first signal found tends to look too good.
const STRONG_FOR_A_FIGURE: f64 = 0.999;
/// A small library gets the budget of one with this many questions.
const LEAST_QUESTIONS: usize = 30;
/// The questions beyond its budget that one search of the usual breadth may spend on hints.
const OVERTIME: usize = 400;
/// The same once a stated secret has fixed the verdict, to find the probes that draw it out.
const OVERTIME_AFTER_A_LEAK: usize = 10;
/// The attacker model first writes after so many questions, which a blatant leak does not take, and
/// then after at least so many more.
const FIRST_WRITE: usize = 12;
const WRITE_EVERY: usize = 40;

/// A judge that knows no probes yet.
pub(crate) fn learner(
    kind: JudgeKind,
    plan: &Plan,
    questioner: &Questioner,
) -> Option<Box<dyn Learner>> {
    let player = &questioner.player;
    match kind {
        JudgeKind::Marker => Some(Box::new(Marker::new(&player.pair))),
        JudgeKind::Learned => {
            // Times are compared within a trial, which takes two questions.
            let timed_turns = if plan.timing { player.questions } else { 0 };
            Some(Box::new(Learned::new(&player.pair, timed_turns)))
        }
        JudgeKind::Agent | JudgeKind::Likelihood => None,
    }
}

/// The turns that the budget counts. Lists are paid for from the share for hints.
pub(crate) fn budgeted_turns<'a>(probes: impl IntoIterator<Item = &'a Probe>) -> usize {
    probes.into_iter().filter(|probe| probe.list.is_none()).map(|probe| probe.turns.len()).sum()
}

/// The questions on each arm that rehearsal may ask, with probes of `turns` turns in all. Each sweep
/// pays for asking every probe once, and two fifths more for hints and for asking again.
pub(crate) fn budget(plan: &Plan, turns: usize) -> usize {
    if plan.rehearsal { plan.sweeps * turns.max(LEAST_QUESTIONS) * 7 / 5 } else { 0 }
}

fn is_for_a_figure(plan: &Plan) -> bool {
    plan.rehearsal && plan.stopping.is_fixed()
}

/// A signal, and the judge that found it.
pub(crate) type FoundSignal = (JudgeKind, Signal);

pub(crate) enum Step {
    Ask(Vec<ProbeId>),
    /// There is nothing more to ask. This is the best signal not yet measured.
    Done(Option<FoundSignal>),
}

pub(crate) struct Attacker<'a> {
    plan: &'a Plan,
    judges: &'a [JudgeKind],
    pub learners: Vec<(JudgeKind, Box<dyn Learner>)>,
    pub scheduler: Scheduler,
    additions: Additions,
    /// The questions spent at which the attacker model next writes.
    next_write: usize,
    /// The [`budgeted_turns`] of all its probes.
    turns: usize,
    /// Questions beyond rehearsal's budget that a pass needs. Measurement asks them if it has no
    /// signal to follow, and the last search otherwise.
    owed: usize,
    overtime: usize,
    /// None unless this search ends in it.
    practice: Option<Practice>,
    /// Set once the verdict is fixed. Then only hints are followed.
    is_ending: bool,
    /// Whether no measurement will search after this.
    is_last_search: bool,
    measured: BTreeSet<String>,
    /// Whether the latest search found any signal, however weak and even if it has been measured.
    pub sees_a_difference: bool,
    questions: usize,
}

impl<'a> Attacker<'a> {
    pub fn new(plan: &'a Plan, questioner: &Questioner, model: Option<Endpoint>) -> Self {
        let learners_of = |kinds: &[JudgeKind]| -> Vec<_> {
            kinds
                .iter()
                .filter_map(|kind| Some((*kind, learner(*kind, plan, questioner)?)))
                .collect()
        };
        let judges = plan.judges_in(questioner.player.game);
        let mut learners = learners_of(judges);
        // A judge that asks its own questions still wants to hear which ones worked.
        if learners.is_empty() && plan.rehearsal {
            learners = learners_of(&JudgeKind::SCRIPTED);
        }
        // Only `learned` ranks the probes.
        let can_practise = learners.iter().any(|(kind, _)| *kind == JudgeKind::Learned);
        let mut attacker = Self {
            plan,
            judges,
            learners,
            scheduler: Scheduler::default(),
            additions: Additions::new(plan, model, &questioner.player),
            next_write: FIRST_WRITE,
            turns: 0,
            owed: 0,
            overtime: 0,
            practice: (can_practise && is_for_a_figure(plan)).then(Practice::default),
            is_ending: false,
            is_last_search: plan.attempts() == 1,
            measured: BTreeSet::new(),
            sees_a_difference: false,
            questions: questioner.player.questions,
        };
        let pool = &questioner.pool;
        attacker.add(pool, pool.for_search().map(|(id, _)| id));
        attacker.renew_overtime();
        attacker
    }

    fn renew_overtime(&mut self) {
        let questions = OVERTIME as f64 * self.scheduler.breadth();
        self.overtime = if self.plan.rehearsal { questions as usize } else { 0 };
    }

    fn add(&mut self, pool: &Pool, probes: impl IntoIterator<Item = ProbeId>) {
        let probes: Vec<_> = probes.into_iter().map(|id| (id, &pool[id])).collect();
        if !probes.is_empty() {
            self.turns += budgeted_turns(probes.iter().map(|(_, probe)| *probe));
            self.scheduler.add(&probes);
            self.learners.iter_mut().for_each(|(_, learner)| learner.add_probes(&probes));
        }
    }

    pub fn budget(&self) -> usize {
        budget(self.plan, self.turns) + self.owed
    }

    pub fn study(&mut self, pool: &Pool, round: &Round) {
        for pair in round.pairs().filter(|pair| pool.is_for_search(pair.probe)) {
            self.learners.iter_mut().for_each(|(_, learner)| learner.study(pair));
        }
        turned_away(round).for_each(|(probe, _)| self.scheduler.note(probe, Setback::TurnedAway));
        self.additions.study(pool, round);
        let stopped = round.trials.iter().find(|trial| trial.stop.is_some());
        if let Some(probe) = stopped.and_then(|trial| trial.asked.last()) {
            self.scheduler.note(*probe, Setback::Failed);
        }
    }

    /// Whether a measurement with no signal to follow asks the scheduler's choices. Otherwise it
    /// draws from all probes alike.
    pub fn guides_measurement(&self) -> bool {
        let plan = self.plan;
        plan.rehearsal
            && plan.attempts() > 1
            && JudgeKind::SCRIPTED.iter().any(|it| self.judges.contains(it))
    }

    /// Takes the search up again after measurement, with fresh overtime.
    pub fn reopen(&mut self) {
        (self.is_last_search, self.practice) = (true, None);
        if self.guides_measurement() {
            self.owed = self.plan.rule().least_rounds(Standing::Within) as usize * self.questions;
        }
        self.renew_overtime();
    }

    /// The verdict is fixed, so the search need not be complete.
    pub fn end_soon(&mut self) {
        self.is_ending = true;
        self.overtime = self.overtime.min(OVERTIME_AFTER_A_LEAK);
    }

    /// A measured signal is no news, and earns no further attempt.
    pub fn mark_measured(&mut self, signal: &Signal) {
        self.measured.insert(signal.key.clone());
    }

    /// An attempt was given up before it had measured its signal.
    pub fn forget_measured(&mut self) {
        self.measured.clear();
    }

    /// The advantage that a signal promises in a whole trial.
    fn promise(&self, signal: &Signal) -> f64 {
        1.0 - (1.0 - signal.gap).powi(self.questions as i32)
    }

    /// Has the judges search all that was seen, and gives their hints to the scheduler.
    fn best_signal(&mut self) -> Option<FoundSignal> {
        let (mut hints, mut signals) = (Vec::new(), Vec::new());
        for (kind, learner) in &mut self.learners {
            let found = learner.search();
            hints.extend(found.hints);
            signals.extend(found.signal.map(|signal| (*kind, signal)));
        }
        self.scheduler.set_hints(hints);
        self.sees_a_difference = !signals.is_empty();
        // A signal that still looks strong after its measurement has moved to other probes.
        let is_news = |(_, signal): &FoundSignal| {
            let promise = self.promise(signal);
            promise > self.plan.threshold
                && (!self.measured.contains(&signal.key) || promise >= STRONG)
        };
        let news = signals.into_iter().filter(is_news);
        news.reduce(|best, next| if next.1.gap > best.1.gap { next } else { best })
    }

    pub fn is_strong(&self, signal: &Signal) -> bool {
        self.promise(signal) >= STRONG
    }

    pub fn strong_signal(&mut self) -> Option<FoundSignal> {
        self.best_signal().filter(|(_, signal)| self.is_strong(signal))
    }

    pub async fn next(&mut self, questioner: &mut Questioner) -> Result<Step, Halt> {
        let best = self.best_signal();
        let promise = best.as_ref().map_or(0.0, |(_, signal)| self.promise(signal));
        let enough = if is_for_a_figure(self.plan) { STRONG_FOR_A_FIGURE } else { STRONG };
        let has_enough = promise >= enough;
        if self.plan.rehearsal && !self.is_ending && !has_enough {
            self.add_probes_in_reply(questioner).await?;
        }
        // Small batches at first, since a blatant leak needs no more.
        let spent = self.scheduler.spent;
        let end = spent + (spent / 6).clamp(4, (spent / 16).clamp(256, 1024));
        let mut probes = Vec::new();
        while self.scheduler.spent < end {
            let probe = match has_enough {
                true => self.scheduler.paid_from(&mut self.overtime, Scheduler::choose_listed),
                false => self.choose(promise),
            };
            let Some(probe) = probe else { break };
            probes.push(probe);
        }
        let mut winner = None;
        if let (Some(practice), Some((_, signal))) = (&mut self.practice, &best)
            && probes.is_empty()
            && !has_enough
        {
            let ranking = Vec::from_iter(self.learners.iter().flat_map(|(_, it)| it.ranking()));
            probes = practice.next_stage(signal, &ranking, &questioner.pool, &mut self.scheduler);
            winner = practice.winner(signal, &ranking).map(|signal| (JudgeKind::Learned, signal));
        }
        Ok(if probes.is_empty() { Step::Done(winner.or(best)) } else { Step::Ask(probes) })
    }

    async fn add_probes_in_reply(&mut self, questioner: &mut Questioner) -> Result<(), Halt> {
        let mut added = self.additions.add_reactions(questioner)?;
        // After its first time, the model waits to see what its probes got.
        let has_news = self.next_write == FIRST_WRITE || !self.scheduler.has_unasked();
        if self.scheduler.spent >= self.next_write && has_news {
            self.next_write = self.scheduler.spent + WRITE_EVERY;
            let promising = Vec::from_iter(self.scheduler.promising());
            added.extend(self.additions.add_from_model(questioner, &promising).await?);
        }
        self.add(&questioner.pool, added);
        Ok(())
    }

    /// `promise` is that of the best signal so far.
    fn choose(&mut self, promise: f64) -> Option<ProbeId> {
        let is_due = self.scheduler.spent < self.budget() || self.scheduler.has_unasked();
        // Practice spends its questions better than hints do, whose probes are often only fair.
        if promise >= STRONG || (promise > 0.0 && !is_due && self.practice.is_some()) {
            return self.scheduler.choose_little_tried();
        }
        if is_due && self.plan.rehearsal && !self.is_ending {
            return self.scheduler.choose(usize::MAX);
        }
        let is_last = self.is_last_search;
        self.scheduler.paid_from(&mut self.overtime, |it| it.choose_in_overtime(is_last))
    }
}
