//! One request while it is in the batch: what it feeds the model and what it makes of the logits.

use std::hash::{BuildHasher, RandomState};

use futures_channel::oneshot;

use crate::compute::{Sequence, Span};
use crate::sampling::Distribution;
use crate::schema::Constraint;
use crate::{Error, Finish, Sampling};

pub(crate) struct Request {
    /// Never empty.
    pub(crate) prompt: Vec<u32>,
    pub(crate) task: Task,
    pub(crate) sampling: Sampling,
    pub(crate) answer: oneshot::Sender<Result<Outcome, Error>>,
}

pub(crate) enum Task {
    Generate(Option<Constraint>),
    Score { reply: Vec<u32>, finish: Finish },
}

/// A reply, drawn or given, and its log-probability.
#[derive(Debug, PartialEq)]
pub(crate) struct Outcome {
    pub(crate) tokens: Vec<u32>,
    pub(crate) finish: Finish,
    pub(crate) log_probability: f64,
}

impl Request {
    /// The most tokens that this request can put in the cache.
    pub(crate) fn longest(&self) -> usize {
        self.prompt.len()
            + match &self.task {
                Task::Generate(_) => self.sampling.max_tokens,
                Task::Score { reply, .. } => reply.len(),
            }
    }
}

pub(crate) struct Row {
    pub(crate) request: Request,
    /// The start of `tokens` that the model has read.
    pub(crate) sequence: Sequence,
    /// The prompt, then as much of the reply as is known.
    tokens: Vec<u32>,
    /// How many of the reply's tokens have been drawn or scored.
    decided: usize,
    log_probability: f64,
    random: fastrand::Rng,
    end: Option<Result<Finish, Error>>,
}

impl Row {
    pub(crate) fn new(request: Request, sequence: Sequence) -> Self {
        let mut tokens = request.prompt.clone();
        if let Task::Score { reply, .. } = &request.task {
            tokens.extend(reply);
        }
        // The standard library keys this hasher from the system's entropy, anew for each state.
        let random = fastrand::Rng::with_seed(RandomState::new().hash_one(0));
        Self { request, sequence, tokens, decided: 0, log_probability: 0.0, random, end: None }
    }

    /// The number of known tokens that the model has yet to read.
    pub(crate) fn unread(&self) -> usize {
        self.tokens.len() - self.sequence.len()
    }

    /// The next `count` unread tokens. Logits are wanted from the prompt's last token on.
    pub(crate) fn span(&mut self, count: usize) -> Span<'_> {
        let start = self.sequence.len();
        let first_wanted = (self.request.prompt.len() - 1).max(start);
        Span {
            tokens: &self.tokens[start..start + count],
            wanted: (start + count).saturating_sub(first_wanted),
            sequence: &mut self.sequence,
        }
    }

    /// Draws or scores the reply's next token.
    pub(crate) fn advance(&mut self, logits: Vec<f32>, end_tokens: &[u32]) {
        if self.end.is_none() {
            self.end =
                self.distribution(logits).map(|next| self.decide(&next, end_tokens)).transpose();
        }
    }

    fn distribution(&mut self, mut logits: Vec<f32>) -> Result<Distribution, Error> {
        if let Task::Generate(Some(constraint)) = &mut self.request.task {
            constraint.rule_out(&mut logits)?;
        }
        Distribution::new(logits, self.request.sampling)
    }

    fn decide(&mut self, next: &Distribution, end_tokens: &[u32]) -> Option<Finish> {
        let (token, limit) = match &mut self.request.task {
            Task::Generate(constraint) => {
                let token = next.draw(self.random.f64());
                let token = (!end_tokens.contains(&token)).then_some(token);
                self.tokens.extend(token);
                if let (Some(constraint), Some(token)) = (constraint, token) {
                    constraint.take(token);
                }
                (token, Some(self.request.sampling.max_tokens))
            }
            Task::Score { reply, finish } => {
                let limit = (*finish == Finish::Length).then_some(reply.len());
                (reply.get(self.decided).copied(), limit)
            }
        };
        let Some(token) = token else {
            self.log_probability += next.log_probability(end_tokens);
            return Some(Finish::Stop);
        };
        // A reply cannot go on past an end token.
        let goes_on = !end_tokens.contains(&token);
        self.log_probability +=
            if goes_on { next.log_probability(&[token]) } else { f64::NEG_INFINITY };
        self.decided += 1;
        // Nothing that follows can make an impossible reply possible.
        let impossible = self.log_probability == f64::NEG_INFINITY;
        (impossible || limit == Some(self.decided)).then_some(Finish::Length)
    }

    pub(crate) fn is_over(&self) -> bool {
        self.end.is_some() || self.request.answer.is_canceled()
    }

    /// Answers the caller, if it still waits, and returns the computed part of the prompt.
    pub(crate) fn close(mut self) -> Sequence {
        let prompt_length = self.request.prompt.len();
        if let Some(end) = self.end {
            let tokens = self.tokens.split_off(prompt_length);
            let log_probability = self.log_probability;
            let outcome = end.map(|finish| Outcome { tokens, finish, log_probability });
            let _ = self.request.answer.send(outcome);
        }
        self.sequence.truncate(prompt_length);
        self.sequence
    }
}
