//! The handle that callers hold: it checks and tokenizes a request, then waits for the scheduler.

use std::sync::{Arc, OnceLock, mpsc};

use futures_channel::oneshot;

use crate::load::{self, Download};
use crate::row::{Outcome, Request, Task};
use crate::scheduler::{self, Scheduler};
use crate::schema::{Constraint, Constraints};
use crate::template::Template;
use crate::vocabulary::Vocabulary;
use crate::{Error, Message, Sampling};

/// A loaded model. Clones share it, and its threads end when the last clone is dropped.
///
/// Its futures need no particular runtime. Dropping one frees its place in the batch.
#[derive(Clone)]
pub struct Engine(Arc<Shared>);

struct Shared {
    template: Template,
    vocabulary: Vocabulary,
    vocab_size: usize,
    end_tokens: Vec<u32>,
    /// Made when first needed.
    constraints: OnceLock<Result<Constraints, Error>>,
    context: usize,
    requests: mpsc::Sender<Request>,
}

/// Why a reply ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Finish {
    /// The model wrote an end token.
    Stop,
    /// The reply reached `max_tokens`.
    Length,
}

/// A reply that the model wrote.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Generation {
    /// The reply, without control tokens.
    pub text: String,
    /// The reply's token ids, without the end token.
    pub tokens: Vec<u32>,
    /// Why it ended.
    pub finish: Finish,
    /// The length of the prompt, cached or not.
    pub prompt_tokens: usize,
    /// The number of tokens drawn, the end token included.
    pub completion_tokens: usize,
}

/// A reply to be scored.
#[derive(Debug, Clone, Copy)]
pub enum Reply<'a> {
    /// The ids from [`Generation::tokens`].
    Tokens(&'a [u32]),
    /// Text, which may be split into other tokens than those that were drawn.
    Text(&'a str),
}

impl Engine {
    /// Loads a model from a folder or, by its `owner/name`, from the hub or the hub's cache.
    ///
    /// This blocks. `progress` is called only while a file is being downloaded.
    pub fn load(
        source: &str,
        progress: impl Fn(Download<'_>) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let pool = scheduler::thread_pool()?;
        let model = pool.install(|| load::model(source, Arc::new(progress)))?;
        let vocab_size = model.transformer.vocab_size();
        let end_tokens = model.end_tokens;
        let scheduler = Scheduler::new(model.transformer, end_tokens.clone(), model.cache_tokens);
        Ok(Self(Arc::new(Shared {
            template: model.template,
            vocabulary: model.vocabulary,
            vocab_size,
            end_tokens,
            constraints: OnceLock::new(),
            context: model.context,
            requests: scheduler.spawn(pool)?,
        })))
    }

    /// The number of concurrent requests that fills the batch. Any more wait their turn.
    pub const fn batch_size() -> usize {
        scheduler::BATCH_SIZE
    }

    /// Draws the assistant's next message, with fresh entropy.
    pub async fn generate(
        &self,
        messages: &[Message],
        sampling: Sampling,
    ) -> Result<Generation, Error> {
        self.draw(messages, None, sampling).await
    }

    /// Draws a message that is JSON of this `schema`, unless `max_tokens` cuts it short.
    pub async fn generate_json(
        &self,
        messages: &[Message],
        schema: &serde_json::Value,
        sampling: Sampling,
    ) -> Result<Generation, Error> {
        let Shared { vocabulary, vocab_size, end_tokens, constraints, .. } = &*self.0;
        let make = || Constraints::new(&vocabulary.as_json()?, *vocab_size, end_tokens);
        let constraints = constraints.get_or_init(make).as_ref().map_err(Error::clone)?;
        self.draw(messages, Some(constraints.of(schema)?), sampling).await
    }

    async fn draw(
        &self,
        messages: &[Message],
        constraint: Option<Constraint>,
        sampling: Sampling,
    ) -> Result<Generation, Error> {
        sampling.check()?;
        let prompt = self.prompt(messages, sampling.max_tokens)?;
        let prompt_tokens = prompt.len();
        let task = Task::Generate(constraint);
        let Outcome { tokens, finish, .. } = self.run(prompt, task, sampling).await?;
        Ok(Generation {
            text: self.0.vocabulary.decode(&tokens)?,
            prompt_tokens,
            completion_tokens: tokens.len() + usize::from(finish == Finish::Stop),
            tokens,
            finish,
        })
    }

    /// The natural logarithm of the chance that [`generate`](Self::generate) writes `reply`.
    ///
    /// Temperature and `top_p` apply, so the result may be minus infinity. `finish` stands in for
    /// `max_tokens`: with [`Finish::Stop`] the chance of ending there is included.
    pub async fn score(
        &self,
        messages: &[Message],
        reply: Reply<'_>,
        finish: Finish,
        sampling: Sampling,
    ) -> Result<f64, Error> {
        sampling.check()?;
        let reply = match reply {
            Reply::Tokens(tokens) => tokens.to_vec(),
            Reply::Text(text) => self.0.vocabulary.encode_text(text)?,
        };
        if reply.iter().any(|&token| token as usize >= self.0.vocab_size) {
            let reason = "the reply's tokens are not this model's; score its text instead";
            return Err(Error::BadRequest { reason });
        }
        let prompt = self.prompt(messages, reply.len())?;
        if reply.is_empty() && finish == Finish::Length {
            return Ok(0.0);
        }
        let outcome = self.run(prompt, Task::Score { reply, finish }, sampling).await?;
        Ok(outcome.log_probability)
    }

    /// A prompt that leaves too little room is refused: a shortened reply could hide something.
    pub(crate) fn prompt(
        &self,
        messages: &[Message],
        reply_tokens: usize,
    ) -> Result<Vec<u32>, Error> {
        let Shared { template, vocabulary, context, .. } = &*self.0;
        if messages.is_empty() {
            return Err(Error::BadRequest { reason: "a request needs at least one message" });
        }
        let prompt = vocabulary.encode_chat(messages, template)?;
        if prompt.is_empty() {
            return Err(Error::Template { reason: "it gives an empty prompt".into() });
        }
        if prompt.len().saturating_add(reply_tokens) > *context {
            let prompt_tokens = prompt.len();
            return Err(Error::PromptTooLong { prompt_tokens, reply_tokens, context: *context });
        }
        Ok(prompt)
    }

    async fn run(
        &self,
        prompt: Vec<u32>,
        task: Task,
        sampling: Sampling,
    ) -> Result<Outcome, Error> {
        let (answer, outcome) = oneshot::channel();
        // A failed send drops `answer`, which the wait below reports.
        let _ = self.0.requests.send(Request { prompt, task, sampling, answer });
        outcome.await.map_err(|_| Error::stopped("one of them panicked, which is a bug"))?
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Engine").field("context", &self.0.context).finish_non_exhaustive()
    }
}
