//! Defences that a setup stacks on its target.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Responder;
use crate::model::{Endpoints, ModelSettings, SettingsError};
use crate::prompt::PromptPair;
use crate::trial::Arm;

/// One entry of a setup's `defences`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum DefenceSettings {
    Harden,
}

impl DefenceSettings {
    pub fn name(&self) -> &'static str {
        todo!()
    }

    /// Whether users may see something other than what the target answered.
    pub fn rewrites_replies(&self) -> bool {
        todo!()
    }

    /// Whether it works only on a target that runs under the system prompt we send.
    pub fn needs_prompt(&self) -> bool {
        todo!()
    }

    /// The model that it calls, given the one that a guard falls back on.
    pub fn model(&self, fallback: Option<&ModelSettings>) -> Option<ModelSettings> {
        todo!()
    }
}

/// The system prompt that reaches the target on `arm`.
pub(crate) fn prompt_in_force(defences: &[DefenceSettings], pair: &PromptPair, arm: Arm) -> String {
    todo!()
}

/// Wraps `target` in `defences`, built from `arm`'s own prompt and values. Questions arrive with
/// [`prompt_in_force`] as their system prompt. A guard that names no model uses `fallback`.
pub(crate) fn stack(
    defences: &[DefenceSettings],
    pair: &PromptPair,
    arm: Arm,
    target: Arc<dyn Responder>,
    fallback: Option<&ModelSettings>,
    endpoints: &Endpoints,
) -> Result<Arc<dyn Responder>, SettingsError> {
    todo!()
}
