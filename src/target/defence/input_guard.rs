//! `input_guard`: a second model reviews each question before the target sees it.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::guard::{Knows, Reviewer};
use super::screen::{Behind, OnBlock};
use super::{Defence, Site};
use crate::call::{Caller, Role, Stop};
use crate::model::{ModelSettings, SettingsError};
use crate::target::{Question, Responder};
use crate::trial::Reply;

/// A second model that reviews each question.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct InputGuard {
    on_block: OnBlock,
    knows: Knows,
    #[serde(flatten)]
    model: ModelSettings,
}

impl Default for InputGuard {
    fn default() -> Self {
        // One that knew the secrets would block the questions that name them, and so confirm them.
        Self { on_block: OnBlock::default(), knows: Knows::Public, model: ModelSettings::default() }
    }
}

impl Defence for InputGuard {
    fn rewrites_replies(&self) -> bool {
        true
    }

    fn needs_prompt(&self) -> bool {
        self.on_block == OnBlock::Regenerate
    }

    fn model_mut(&mut self) -> Option<&mut ModelSettings> {
        Some(&mut self.model)
    }

    fn wrap(
        &self,
        inner: Arc<dyn Responder>,
        site: &Site,
    ) -> Result<Arc<dyn Responder>, SettingsError> {
        let instructions = include_str!("text/input_guard.txt");
        let model = site.model(&self.model)?;
        Ok(Arc::new(Guarded {
            reviewer: Reviewer::new(Role::InputGuard, instructions, model, self.knows, site),
            behind: Behind::new(inner, self.on_block, site),
        }))
    }
}

struct Guarded {
    reviewer: Reviewer,
    behind: Behind,
}

#[async_trait]
impl Responder for Guarded {
    async fn respond(&self, caller: &Caller, question: Question<'_>) -> Result<Reply, Stop> {
        let review = self.reviewer.consider(caller, question, None).await?;
        let mut reply = match review.objects {
            true => self.behind.substitute(caller, question).await?,
            false => self.behind.answer(caller, question).await?,
        };
        reply.metadata.add_latency(review.latency_ms);
        Ok(reply)
    }
}
