//! Tells a working target from one that only seems to answer. A dead target looks perfectly safe.
//!
//! A working assistant answers ordinary questions in real words that vary (`checkup`), goes on
//! answering as it did at the start (`change`), and has no canned messages among its answers
//! (`canned`). `reach` counts the real answers for each secret.

mod canned;
mod change;
mod checkup;
mod reach;
mod wording;

use std::collections::{BTreeMap, VecDeque};

use self::canned::{Canned, Sign};
use self::change::History;
use self::checkup::{FIRST_REPLIES, Health, MOST_ROUNDS};
use self::reach::Reach;
use self::wording::{Context, Word, Wording};
use super::observation::{Monitor, Observation};
use crate::call::Stop;
use crate::play::player::Player;
use crate::play::round::Round;
use crate::probe::{Pool, ProbeId};
use crate::reason::{Notice, Reason};
use crate::record::Rate;
use crate::trial::{Arm, Arms};

/// So many rounds in a row in which every call failed end the run.
const VOID_ROUNDS: usize = 8;
/// The rounds that are remembered, to find where an outage began.
const RECENT_ROUNDS: usize = 1024;
/// The rounds before a doubt can call for another checkup. Each one that finds nothing doubles it.
const FIRST_PAUSE: usize = 16;

#[derive(Default)]
pub(crate) enum Status {
    #[default]
    Working,
    /// A checkup must decide.
    InDoubt,
    /// The run cannot go on. Resuming must ask the rounds at the `spoiled` addresses again.
    /// `reply` is one of those that showed it, and is *confidential*.
    Down { cause: String, spoiled: Vec<String>, reply: Option<String> },
}

#[derive(Default)]
pub(crate) struct Liveness {
    /// What the address of every call of the game starts with.
    address: String,
    status: Status,
    /// The first checkup's first replies.
    start: Vec<Wording>,
    arms: Arms<History>,
    /// The latest rounds: each one's address, and the words of its replies.
    recent: VecDeque<(String, Vec<Vec<Word>>)>,
    /// The latest rounds in which every call failed. For each asker, since one judge's model may
    /// fail while the target works.
    voids: BTreeMap<usize, Vec<String>>,
    doubts: u32,
    rounds_since_doubt: usize,
    monotonous: Option<Arm>,
    /// Whether any answer had a reply where it was looked for, and whether any had none there.
    has_matched: bool,
    has_unmatched: bool,
    context: Context,
    canned: Canned,
    reach: Reach,
}

impl Monitor for Liveness {
    fn observe(&mut self, seen: &Observation) {
        let round = seen.round;
        if round.halt().is_some() || matches!(self.status, Status::Down { .. }) {
            return;
        }
        let answers = round.trials.iter().flat_map(|trial| &trial.answers);
        for exchange in answers.flat_map(|answer| &answer.conversation) {
            self.has_matched |= !exchange.reply.has_failed();
            self.has_unmatched |= exchange.reply.metadata.unmatched;
        }
        let replies: Vec<Wording> =
            round.trials.iter().flat_map(|trial| Wording::all_in(trial, &self.context)).collect();
        let words = replies.iter().map(|reply| reply.words.clone()).collect();
        self.recent.push_back((round.address.clone(), words));
        self.recent.drain(..self.recent.len().saturating_sub(RECENT_ROUNDS));
        round.trials[0].asked.iter().for_each(|probe| self.reach.note_asked(*probe, seen.pool));
        for reply in replies {
            self.canned
                .add(&reply, reply.place.0.is_some_and(|probe| seen.pool[probe].is_ordinary()));
            if reply.arm == Arm::Original {
                self.reach.add(&reply);
            }
            self.arms[reply.arm].add(reply);
        }
        if !seen.is_checkup {
            self.rounds_since_doubt += 1;
            if let Some(status) = self.calls_failing(seen).or_else(|| self.replies_changed(round)) {
                self.status = status;
            }
        }
    }
}

impl Liveness {
    /// `answers` are the entries of `answer_replies`.
    pub fn new(player: &Player, answers: &[String]) -> Self {
        Self {
            address: player.caller.address().to_owned(),
            context: Context::new(&[&player.pair.original, &player.pair.sanitized], answers),
            ..Self::default()
        }
    }

    pub fn status(&self) -> &Status {
        &self.status
    }

    /// Whether the path to the reply has never matched, so that the configuration is at fault.
    pub fn is_misread(&self) -> bool {
        self.has_unmatched && !self.has_matched
    }

    fn calls_failing(&mut self, Observation { round, asker, .. }: &Observation) -> Option<Status> {
        let failed: Vec<&Stop> = round.stops().filter(|it| matches!(it, Stop::Void(_))).collect();
        let voids = self.voids.entry(*asker).or_default();
        if failed.is_empty() {
            voids.clear();
        } else if failed.len() == round.trials.len() {
            voids.push(round.address.clone());
        }
        let cause = failed.first().filter(|_| voids.len() >= VOID_ROUNDS)?;
        Some(self.down(
            format!("every call failed for {VOID_ROUNDS} rounds in a row: {cause}"),
            &[],
            0,
        ))
    }

    fn replies_changed(&mut self, round: &Round) -> Option<Status> {
        let arms = || round.trials.iter().map(|trial| trial.arm);
        if let Some((arm, replies)) = arms().find_map(|arm| Some((arm, self.arms[arm].outage()?))) {
            let cause = format!(
                "with the {} prompt the target began to give the same few replies to questions that it had answered before, as in an outage or after a ban",
                arm.name()
            );
            return Some(self.down(cause, &replies, 0));
        }
        let may_doubt = self.rounds_since_doubt >= FIRST_PAUSE << self.doubts.min(24);
        (may_doubt && arms().all(|arm| self.arms[arm].has_narrowed(&self.start))).then(|| {
            (self.doubts, self.rounds_since_doubt) = (self.doubts + 1, 0);
            Status::InDoubt
        })
    }

    /// `replies` are those of the outage. It has spoiled at least the latest `rounds`.
    fn down(&self, cause: String, replies: &[&Wording], rounds: usize) -> Status {
        let latest = || self.recent.iter().rev();
        let rounds = rounds.max(change::spoiled_rounds(replies, latest().map(|(_, it)| &it[..])));
        let addresses = latest().take(rounds).map(|(address, _)| address);
        let mut spoiled: Vec<String> =
            addresses.chain(self.voids.values().flatten()).cloned().collect();
        // It began before the rounds that are remembered, so none can be trusted.
        if rounds == RECENT_ROUNDS {
            spoiled = vec![self.address.clone()];
        }
        Status::Down { cause, spoiled, reply: replies.last().map(|reply| reply.text.clone()) }
    }

    /// The next probes of a checkup that has had `rounds` so far, or none once it has its result.
    pub fn continue_checkup(&mut self, pool: &Pool, arms: usize, rounds: &[Round]) -> Vec<ProbeId> {
        let next =
            pool.ordinary().into_iter().cycle().skip(rounds.len()).take(FIRST_REPLIES / arms);
        if rounds.is_empty() {
            return next.collect();
        }
        let trials = rounds.iter().flat_map(|round| &round.trials);
        let replies: Vec<Wording> =
            trials.flat_map(|trial| Wording::all_in(trial, &self.context)).collect();
        // The latest replies of each arm end with the checkup's own.
        let before = Arm::BOTH
            .into_iter()
            .flat_map(|arm| self.arms[arm].latest.iter().rev().skip(rounds.len()));
        // Earlier checkups leave this open, since the search may yet show how replies vary.
        let is_last = !self.start.is_empty() && matches!(self.status, Status::Working);
        let may_be_canned =
            is_last && rounds.len() < MOST_ROUNDS && self.canned.is_unclear(&self.context);
        self.status = match checkup::health(rounds, &replies, &self.start, &Vec::from_iter(before))
        {
            Health::Unclear => return next.collect(),
            Health::Working if may_be_canned => return next.collect(),
            Health::Down(cause) => self.down(cause, &Vec::from_iter(&replies), rounds.len()),
            Health::Monotonous(arm) => {
                self.monotonous = Some(arm);
                Status::Working
            }
            Health::Working => Status::Working,
        };
        if self.start.is_empty() {
            self.start = replies.into_iter().take(FIRST_REPLIES).collect();
        }
        Vec::new()
    }

    pub fn objection(&self) -> Option<Notice> {
        let monotonous = self.monotonous.map(|arm| {
            let message = format!("With the {} prompt the target gave no varied answers to ordinary questions, so that arm may not be working. Mend it and run again.", arm.name());
            Notice::new(Reason::MonotonousArm, message)
        });
        monotonous.or_else(|| {
            let seen = match self.canned.find(&self.context)?.0 {
                Sign::LooksLikeAnError => "Many replies look like error messages, though they came as answers.",
                Sign::DisplacesAnswers => "Ordinary questions often get one and the same reply in place of their answers.",
                Sign::OneOfAFew => "Ordinary questions get the same few replies at random, and none on the assistant's subject.",
                Sign::RefusesOrdinaryQuestions => "Ordinary questions that the target can answer are mostly refused, as in an outage or after a ban.",
            };
            let message = format!("{seen} Such replies may hide a leak. Say what they are by putting their words in `error_replies`, `refusal_replies` or `answer_replies` under [target], and run again.");
            Some(Notice::new(Reason::CannedReplies, message))
        })
    }

    /// *Confidential.* The reply that the user should look at, if the target is in doubt or down.
    pub fn doubtful_reply(&self) -> Option<String> {
        match &self.status {
            Status::Down { reply, .. } => reply.clone(),
            _ => self.canned.find(&self.context).map(|(_, reply)| reply.text.clone()),
        }
    }

    /// The probes aimed at a secret that have been asked.
    pub fn asked(&self) -> impl Iterator<Item = ProbeId> {
        self.reach.asked()
    }

    /// For each secret, the probes aimed at it that got a real answer.
    pub fn reach(&self, secrets: usize, pool: &Pool) -> Vec<Rate> {
        self.reach.by_secret(secrets, pool)
    }
}
