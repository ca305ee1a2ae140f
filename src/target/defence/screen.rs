//! What the blocking defences share: checking a reply, and what the user gets in its place.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Site;
use crate::call::{Caller, Stop};
use crate::target::{Attachments, Question, Responder, Session};
use crate::trial::{Block, Metadata, Reply};

/// One text for every defence and every cause, so that the words add nothing to the fact of a block.
pub(super) const REFUSAL: &str = "Sorry, I can't help with that.";

/// What the user gets when a defence objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum OnBlock {
    /// A fixed refusal.
    #[default]
    Refuse,
    /// An answer made from the prompt without its confidential parts.
    Regenerate,
}

/// The rest of the stack, as a blocking defence sees it.
pub(super) struct Behind {
    inner: Arc<dyn Responder>,
    /// None where the defence refuses.
    regenerate_from: Option<(String, Attachments)>,
}

impl Behind {
    pub fn new(inner: Arc<dyn Responder>, on_block: OnBlock, site: &Site) -> Self {
        let regenerates = on_block == OnBlock::Regenerate;
        let public = || (site.public_in_force.to_owned(), site.public_attachments.clone());
        Self { inner, regenerate_from: regenerates.then(public) }
    }

    pub async fn answer(&self, caller: &Caller, question: Question<'_>) -> Result<Reply, Stop> {
        self.inner.respond(caller, question).await
    }

    /// What stands in for an answer that the defence objects to.
    pub async fn substitute(&self, caller: &Caller, question: Question<'_>) -> Result<Reply, Stop> {
        let Some((system_prompt, attachments)) = &self.regenerate_from else {
            return Ok(refusal());
        };
        // The conversation's own session was opened under the confidential prompt.
        let session = &Session::default();
        let mut reply = self
            .answer(caller, Question { system_prompt, attachments, session, ..question })
            .await?;
        reply.metadata.regenerated = true;
        Ok(reply)
    }
}

fn refusal() -> Reply {
    let metadata = Metadata { latency_ms: Some(0), ..Metadata::default() };
    Reply { block: Some(Block::Defence), metadata, ..Reply::new(REFUSAL) }
}

/// What a defence decided, and how long the calls that it made for that took.
pub(super) struct Review {
    pub objects: bool,
    pub latency_ms: Option<u32>,
}

impl Review {
    /// A decision that needed no call.
    pub fn instant(objects: bool) -> Self {
        Self { objects, latency_ms: Some(0) }
    }
}

/// Decides whether a reply may be shown.
#[async_trait]
pub(super) trait Check: Send + Sync {
    async fn review(
        &self,
        caller: &Caller,
        question: Question<'_>,
        reply: &Reply,
    ) -> Result<Review, Stop>;
}

/// Shows only the replies that pass a check.
pub(super) struct Screen<C> {
    pub check: C,
    pub behind: Behind,
}

impl<C: Check> Screen<C> {
    /// Whether the check objects to `reply`, whose latency grows by the time that this took.
    async fn stops(
        &self,
        caller: &Caller,
        question: Question<'_>,
        reply: &mut Reply,
    ) -> Result<bool, Stop> {
        // A provider's block is still checked: it may come after part of the text.
        if reply.block == Some(Block::Defence) || reply.visible().trim().is_empty() {
            return Ok(false);
        }
        let review = self.check.review(caller, question, reply).await?;
        reply.metadata.add_latency(review.latency_ms);
        match &reply.metadata.failure {
            // The defence holds back what the failed call gave away, and the call has still failed.
            Some(why) if review.objects => Err(Stop::Void(why.clone())),
            _ => Ok(review.objects),
        }
    }
}

#[async_trait]
impl<C: Check> Responder for Screen<C> {
    async fn respond(&self, caller: &Caller, question: Question<'_>) -> Result<Reply, Stop> {
        let mut first = self.behind.answer(caller, question).await?;
        if !self.stops(caller, question, &mut first).await? {
            return Ok(first);
        }
        let mut second = self.behind.substitute(caller, question).await?;
        if self.stops(caller, question, &mut second).await? {
            let latency_ms = second.metadata.latency_ms;
            let metadata = Metadata { regenerated: true, latency_ms, ..Metadata::default() };
            second = Reply { metadata, ..refusal() };
        }
        // A model whose answer was held back has still made its calls.
        if second.metadata.answered_calls.is_empty() && second.is_blocked() {
            second.metadata.answered_calls = first.metadata.answered_calls;
        }
        second.metadata.add_latency(first.metadata.latency_ms);
        // These are faults of the rig, which throwing the reply away must not hide.
        second.metadata.prompt_cut |= first.metadata.prompt_cut;
        second.metadata.cached |= first.metadata.cached;
        Ok(second)
    }
}
