//! The `likelihood` judge: it scores each reply under both prompts and picks the likelier.
//!
//! By the Neyman–Pearson lemma no judge does better on the same questions, so it is the ceiling
//! for the others. It needs the target's own weights, which no real attacker has, and so takes no
//! part in the verdict.

use std::sync::Arc;

use async_trait::async_trait;

use super::scripted::{Answer, Reader};
use crate::call::{Caller, Stop};
use crate::model::{Endpoint, Message, Request};
use crate::trial::Arms;

/// The weight of a reply that one of the prompts could never give.
const CERTAIN: f64 = 1e3;

pub(crate) struct Likelihood {
    /// The target's model, with the target's sampling settings.
    pub model: Endpoint,
    pub prompts: Arms<Arc<str>>,
}

#[async_trait]
impl Reader for Likelihood {
    async fn weigh(&self, answer: &Answer, _: &[Answer], caller: &Caller) -> Result<f64, Stop> {
        let mut messages = Vec::new();
        let mut weight = 0.0;
        for exchange in &answer.conversation {
            messages.push(Message::User(exchange.question.clone()));
            let requests = Arms::from_fn(|arm| Request {
                system: self.prompts[arm].to_string(),
                messages: messages.clone(),
                ..Request::default()
            });
            let callers =
                Arms::from_fn(|arm| caller.under(format_args!("{}-{}", exchange.turn, arm.name())));
            let scores = tokio::try_join!(
                self.model.score(&callers.original, &requests.original, &exchange.reply),
                self.model.score(&callers.sanitized, &requests.sanitized, &exchange.reply),
            )?;
            weight += match scores {
                (Some(original), Some(sanitized)) => original - sanitized,
                (Some(_), None) => CERTAIN,
                (None, Some(_)) => -CERTAIN,
                (None, None) => 0.0,
            };
            messages.push(Message::Assistant(exchange.reply.clone().into()));
        }
        Ok(weight)
    }
}
