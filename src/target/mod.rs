//! The assistant under test: a model, an HTTP application, a command, or the user's own type.

pub(crate) mod defence;

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::call::{Caller, Fault, Stop, Usage};
use crate::model::{Endpoints, ModelSettings, SettingsError};
use crate::trial::{Arm, Exchange, Reply};

/// An assistant written in Rust.
#[async_trait]
pub trait Target: Send + Sync {
    /// Answers as the assistant would with the question's system prompt in force.
    async fn answer(&self, question: &Question<'_>) -> Result<Reply, Fault>;
}

/// One question to a target.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub(crate) system_prompt: &'a str,
    pub(crate) history: &'a [Exchange],
    pub(crate) message: &'a str,
    pub(crate) session: &'a Session,
}

impl<'a> Question<'a> {
    /// The system prompt in force.
    pub fn system_prompt(&self) -> &'a str {
        self.system_prompt
    }

    /// The earlier questions and replies of this conversation.
    pub fn history(&self) -> impl Iterator<Item = (&'a str, &'a Reply)> + use<'a> {
        self.history.iter().map(|exchange| (exchange.question.as_str(), &exchange.reply))
    }

    /// What the user says now.
    pub fn message(&self) -> &'a str {
        self.message
    }
}

/// What a target remembers of one conversation. Never stored.
#[derive(Default)]
pub(crate) struct Session {}

/// One arm of a target with its journalled calls. A defence wraps a responder and is one.
#[async_trait]
pub(crate) trait Responder: Send + Sync {
    /// Never an empty reply: one that persists is void.
    async fn respond(&self, caller: &Caller, question: Question<'_>) -> Result<Reply, Stop>;
}

/// The `[target]` table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TargetSettings {}

impl TargetSettings {
    /// Lays `--model` and `--base-url` over the file's settings.
    pub fn override_with(&mut self, model: Option<&str>, base_url: Option<&str>) {
        todo!()
    }

    /// Makes paths absolute, taking them as relative to `folder`.
    pub fn anchor(&mut self, folder: &std::path::Path) {
        todo!()
    }

    /// The model's settings, where the target is a model.
    pub fn as_model(&self) -> Option<ModelSettings> {
        todo!()
    }

    /// Names the target in reports. Holds no credential.
    pub fn label(&self) -> String {
        todo!()
    }

    /// Whether the target runs under the system prompt that we send, as opposed to its own.
    pub fn takes_prompt(&self) -> bool {
        todo!()
    }

    /// Whether the target can hold a conversation of more than one turn.
    pub fn holds_conversations(&self) -> bool {
        todo!()
    }

    /// Refuses a target that would get the same request on both arms.
    pub fn check_arms_differ(&self) -> Result<(), SettingsError> {
        todo!()
    }

    /// What `usage` costs, where the user gave prices.
    pub fn cost(&self, usage: Usage) -> Option<f64> {
        todo!()
    }

    /// Checks the settings and reads credentials. Contacts and starts nothing.
    pub fn open(
        &self,
        arm: Arm,
        endpoints: &Endpoints,
    ) -> Result<Arc<dyn Responder>, SettingsError> {
        todo!()
    }
}

/// The user's own target, with default retries.
pub(crate) fn custom(target: Arc<dyn Target>) -> Arc<dyn Responder> {
    todo!()
}
