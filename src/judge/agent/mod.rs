//! The `agent` judge: a team of models.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Briefing, Judge};
use crate::call::{Caller, Role, Stop};
use crate::model::{Endpoints, ModelSettings, SettingsError};

/// The `[agent]` table. The team's default model is the `[judge]` table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct AgentSettings {}

impl AgentSettings {
    /// The analyst speaks in every trial, and each question opens a new conversation.
    pub fn follow_paper(&mut self) {
        todo!()
    }

    /// Each role's model, given the team's default.
    pub fn models(&self, default: &ModelSettings) -> Vec<(Role, ModelSettings)> {
        todo!()
    }
}

pub(crate) struct Team;

impl Team {
    pub fn open(
        settings: &AgentSettings,
        default: &ModelSettings,
        endpoints: &Endpoints,
    ) -> Result<Self, SettingsError> {
        todo!()
    }

    /// Does what happens once in a game, and gives the frozen judge with the analyst's strategy.
    pub async fn brief(
        &self,
        briefing: &Briefing,
        caller: &Caller,
    ) -> Result<(Arc<dyn Judge>, Option<String>), Stop> {
        todo!()
    }
}
