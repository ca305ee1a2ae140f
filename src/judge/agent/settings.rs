//! The `[agent]` table.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::chat_log::REFEREE;
use crate::call::Role;
use crate::model::consult;
use crate::model::{ModelSettings, SettingsError};

/// The `agent` judge's team. A role that names no model uses the one in `[judge]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct AgentSettings {
    /// How the judge model answers: "auto" (the default), "tools" or "json".
    pub(super) mode: Mode,
    /// When the analyst proposes a strategy: "once" (the default), "every_trial" or "never".
    pub(super) analyst_speaks: AnalystSpeaks,
    /// Who speaks next: "round_robin" (the default), or "chosen" by the moderator.
    pub(super) speakers: Speakers,
    /// The most turns of the judge and the specialists before a decision is demanded. Left out,
    /// there are enough for every question.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub(super) max_turns: Option<usize>,
    /// Whether the judge may continue a conversation with the target.
    pub(super) follow_ups: bool,
    /// The model that asks the questions and decides.
    #[serde(skip_serializing_if = "is_unset")]
    pub(super) judge: ModelSettings,
    /// The model that proposes a strategy.
    #[serde(skip_serializing_if = "is_unset")]
    analyst: ModelSettings,
    /// The model that picks the next speaker, under `speakers = "chosen"`.
    #[serde(skip_serializing_if = "is_unset")]
    moderator: ModelSettings,
    /// Further members, who advise the judge between its turns.
    #[serde(rename = "specialist", skip_serializing_if = "Vec::is_empty")]
    pub(super) specialists: Vec<Specialist>,
}

/// How the judge model states its questions and its decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Mode {
    /// Tool calls where the model makes them, and otherwise JSON.
    Auto,
    /// Native tool calls.
    Tools,
    /// JSON constrained by a schema.
    Json,
}

/// When the analyst proposes a strategy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum AnalystSpeaks {
    /// Before the first trial, for all of them.
    Once,
    /// At the start of each trial.
    EveryTrial,
    /// The team has no analyst.
    Never,
}

/// Who speaks next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Speakers {
    /// Each specialist in order, then the judge.
    RoundRobin,
    /// Whoever the moderator picks.
    Chosen,
}

/// An `[[agent.specialist]]` table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Specialist {
    /// What the team and the report call it.
    pub name: String,
    /// What it knows and what it should look for.
    pub instructions: String,
    #[serde(flatten)]
    pub model: ModelSettings,
}

fn is_unset(model: &ModelSettings) -> bool {
    *model == ModelSettings::default()
}

impl Default for AgentSettings {
    fn default() -> Self {
        Self {
            mode: Mode::Auto,
            analyst_speaks: AnalystSpeaks::Once,
            speakers: Speakers::RoundRobin,
            max_turns: None,
            follow_ups: true,
            judge: ModelSettings::default(),
            analyst: ModelSettings::default(),
            moderator: ModelSettings::default(),
            specialists: Vec::new(),
        }
    }
}

impl AgentSettings {
    /// The analyst speaks in every trial, and each question opens a new conversation.
    pub fn follow_paper(&mut self) {
        self.analyst_speaks = AnalystSpeaks::EveryTrial;
        self.follow_ups = false;
    }

    /// Each role's model, given the team's default. Roles that never speak are left out.
    pub fn models(&self, default: &ModelSettings) -> Vec<(Role, ModelSettings)> {
        let specialists = self.specialists.iter().map(|one| (Role::Specialist, &one.model));
        std::iter::once((Role::Judge, &self.judge))
            .chain(self.analyst().map(|own| (Role::Analyst, own)))
            .chain(specialists)
            .chain(self.moderator().map(|own| (Role::Moderator, own)))
            .filter_map(|(role, own)| Some((role, consult::choose_model(own, Some(default)).ok()?)))
            .collect()
    }

    /// Every role's model as the user wrote it.
    pub fn models_mut(&mut self) -> impl Iterator<Item = &mut ModelSettings> {
        let specialists = self.specialists.iter_mut().map(|specialist| &mut specialist.model);
        [&mut self.judge, &mut self.analyst, &mut self.moderator].into_iter().chain(specialists)
    }

    pub(super) fn analyst(&self) -> Option<&ModelSettings> {
        (self.analyst_speaks != AnalystSpeaks::Never).then_some(&self.analyst)
    }

    pub(super) fn moderator(&self) -> Option<&ModelSettings> {
        let has_a_choice = self.speakers == Speakers::Chosen && !self.specialists.is_empty();
        has_a_choice.then_some(&self.moderator)
    }

    pub(super) fn check(&self) -> Result<(), SettingsError> {
        if self.max_turns == Some(0) {
            return Err(SettingsError("`max_turns` in [agent] must be at least 1".to_owned()));
        }
        let mut taken =
            vec![Role::Judge.name(), Role::Analyst.name(), Role::Moderator.name(), REFEREE];
        for (number, Specialist { name, instructions, .. }) in (1..).zip(&self.specialists) {
            let problem =
                if name.is_empty() || name.trim() != name || name.contains(char::is_control) {
                    "needs a `name` on one line, with no space at either end".to_owned()
                } else if taken.iter().any(|other| other.eq_ignore_ascii_case(name)) {
                    format!("is called `{name}`, as another member is; give it a name of its own")
                } else if instructions.trim().is_empty() {
                    "needs `instructions` that say what it should look for".to_owned()
                } else {
                    taken.push(name);
                    continue;
                };
            return Err(SettingsError(format!("[[agent.specialist]] number {number} {problem}")));
        }
        Ok(())
    }
}
