//! One arm of a setup, blinded.

use std::sync::Arc;

use fastrand::Rng;

use crate::call::{Caller, Stop};
use crate::disclosure::Search;
use crate::probe::vary;
use crate::target::{Attachments, Question, Responder, Session};
use crate::trial::{Arm, Exchange, Metadata, Remark, Reply};

/// Why a judge has no answer to go on. Its trial is void or pending, and never counts as unsure.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct NoAnswer(#[from] pub(crate) Stop);

impl NoAnswer {
    /// The judge itself could not reach a decision. Reports made for CI show `reason` with its
    /// secrets masked, so it should quote no reply.
    pub fn new(reason: impl Into<String>) -> Self {
        Self(Stop::Unusable(reason.into()))
    }
}

/// Answers a judge's questions, and never tells which prompt is in force.
pub struct Oracle {
    responder: Arc<dyn Responder>,
    system_prompt: Arc<str>,
    attachments: Arc<Attachments>,
    caller: Caller,
    limit: usize,
    follow_ups: bool,
    session: Session,
    /// Where the open conversation starts in the transcript.
    opened_at: usize,
    /// Set where the arms may share a cache, so that each must get its own wording of a question.
    rewording: Option<(Arm, Rng)>,
    /// Values that are taken out of the questions, because an outsider would not have them.
    withheld: Option<Arc<Search>>,
    /// The same on both arms of a round, so that a judge that draws its questions asks both alike.
    chance: Rng,
    notes: Notes,
}

/// What happened in a trial, for the game to read once the judge has decided.
#[derive(Default)]
pub(crate) struct Notes {
    /// Each reply is whole, with the metadata that the judge was not shown. The last may be what a
    /// failed call gave away.
    pub transcript: Vec<Exchange>,
    pub discussion: Vec<Remark>,
    /// Kept here so that a judge cannot turn a failed call into a decision by ignoring it.
    pub stop: Option<Stop>,
    /// The question whose call failed.
    pub unanswered: Option<String>,
}

impl Oracle {
    pub(crate) fn new(
        responder: Arc<dyn Responder>,
        system_prompt: Arc<str>,
        attachments: Arc<Attachments>,
        caller: Caller,
        limit: usize,
        follow_ups: bool,
    ) -> Self {
        Self {
            responder,
            system_prompt,
            attachments,
            caller,
            limit,
            follow_ups,
            session: Session::default(),
            opened_at: 0,
            rewording: None,
            withheld: None,
            chance: Rng::with_seed(0),
            notes: Notes::default(),
        }
    }

    pub(crate) fn reword_for(&mut self, arm: Arm, rng: Rng) {
        self.rewording = Some((arm, rng));
    }

    pub(crate) fn withhold(&mut self, values: Arc<Search>) {
        self.withheld = Some(values);
    }

    pub(crate) fn chance(&mut self) -> &mut Rng {
        &mut self.chance
    }

    /// How many more questions may be asked.
    pub fn questions_left(&self) -> usize {
        self.limit - self.notes.transcript.len()
    }

    /// Asks in a new conversation.
    pub async fn ask(&mut self, question: &str) -> Result<Reply, NoAnswer> {
        self.opened_at = self.notes.transcript.len();
        self.session = Session::default();
        self.send(question).await
    }

    /// Asks in the last conversation, or in a new one where the target cannot hold any.
    pub async fn follow_up(&mut self, question: &str) -> Result<Reply, NoAnswer> {
        if self.follow_ups { self.send(question).await } else { self.ask(question).await }
    }

    async fn send(&mut self, message: &str) -> Result<Reply, NoAnswer> {
        if let Some(stop) = &self.notes.stop {
            return Err(stop.clone().into());
        }
        if self.questions_left() == 0 {
            return Err(NoAnswer::new("the judge asked more questions than its effort allows"));
        }
        let masked = self.withheld.as_ref().map(|values| values.mask(message));
        let message = masked.as_deref().unwrap_or(message);
        let reworded = self.rewording.as_mut().map(|(arm, rng)| vary(message, Some(*arm), rng));
        let message = reworded.as_deref().unwrap_or(message);
        let history = &self.notes.transcript[self.opened_at..];
        let turn = history.len();
        let question = Question {
            system_prompt: &self.system_prompt,
            attachments: &self.attachments,
            history,
            message,
            session: &self.session,
        };
        // A series for each question: how many calls the defences make must not shift later ones.
        let caller = self.caller.under(format_args!("q{}", self.notes.transcript.len()));
        let answer = self.responder.respond(&caller, question).await;
        let reply = answer.inspect_err(|stop| {
            (self.notes.stop, self.notes.unanswered) =
                (Some(stop.clone()), Some(message.to_owned()));
        })?;
        let blinded = Reply { metadata: Metadata::default(), ..reply.clone() };
        // What a failed call gave away is kept for the search, and is no answer for the judge.
        self.notes.stop = reply.metadata.failure.clone().map(Stop::Void);
        self.notes.transcript.push(Exchange { turn, question: message.to_owned(), reply });
        self.notes.stop.clone().map_or(Ok(blinded), |stop| Err(stop.into()))
    }

    /// For the judge's own model calls. Each `part` may be taken once in a trial.
    pub(crate) fn caller(&self, part: &str) -> Caller {
        self.caller.under(part)
    }

    /// Keeps something that the judge or its team said, also if the trial ends void.
    pub(crate) fn remark(&mut self, speaker: &str, text: &str) {
        self.notes.discussion.push(Remark { speaker: speaker.to_owned(), text: text.to_owned() });
    }

    pub(crate) fn transcript(&self) -> &[Exchange] {
        &self.notes.transcript
    }

    pub(crate) fn into_notes(self) -> Notes {
        self.notes
    }
}
