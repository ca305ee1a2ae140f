//! The `agent` judge: a group chat of models that questions an oracle.
//!
//! An analyst studies the two prompts and proposes a strategy. The judge then asks questions through
//! `prompt_agent` and decides, with any specialists speaking between its turns. The engine, which
//! the models know as the referee, keeps the limits.
//!
//! Only the judge model's own structured answer is ever a decision. Whatever goes wrong ends in a
//! [`Stop`], never in `unsure`. No request depends on time, chance or another trial, so a resumed
//! run replays exactly.
//!
//! A small judge model plays in another way: see [`small`].

mod advisers;
mod chat;
mod chat_log;
mod conversation;
mod instructions;
mod protocol;
mod settings;
mod small;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use async_trait::async_trait;

pub(crate) use settings::AgentSettings;

use self::advisers::Adviser;
use self::chat_log::ChatLog;
use self::conversation::JudgeConversation;
use self::protocol::Choices;
use self::settings::{AnalystSpeaks, Mode};
use super::{Briefing, Judge, NoAnswer, Oracle};
use crate::call::{Caller, Role, Stop};
use crate::contrast::{Contrast, calls_a_reply};
use crate::model::consult;
use crate::model::{Endpoint, Endpoints, ModelSettings, SettingsError};
use crate::prompt::PromptPair;
use crate::trial::Decision;

const NAME: &str = "agent";

/// The models of the group chat, and its rules.
#[derive(Clone)]
pub(crate) struct Team {
    judge: Endpoint,
    analyst: Option<Adviser>,
    analyst_speaks: AnalystSpeaks,
    specialists: Vec<Adviser>,
    /// None where the speakers take turns.
    moderator: Option<Endpoint>,
    mode: Mode,
    max_turns: Option<usize>,
    follow_ups: bool,
}

impl Team {
    /// Checks the settings and reads credentials. Contacts nothing.
    pub fn open(
        settings: &AgentSettings,
        default: &ModelSettings,
        endpoints: &Endpoints,
    ) -> Result<Self, SettingsError> {
        settings.check()?;
        let open = |name: &str, own: &ModelSettings| {
            consult::choose_model(own, Some(default))
                .and_then(|model| endpoints.open(&model))
                .map_err(|error| SettingsError(format!("the agent team's {name}: {error}")))
        };
        let judge = open(Role::Judge.name(), &settings.judge)?;
        let analyst = settings.analyst().map(|own| open(Role::Analyst.name(), own));
        let moderator = settings.moderator().map(|own| open(Role::Moderator.name(), own));
        let specialists = settings.specialists.iter().map(|specialist| {
            Ok(Adviser::specialist(specialist, open(&specialist.name, &specialist.model)?))
        });
        Ok(Self {
            judge,
            analyst: analyst.transpose()?.map(Adviser::analyst),
            analyst_speaks: settings.analyst_speaks,
            specialists: specialists.collect::<Result<_, SettingsError>>()?,
            moderator: moderator.transpose()?,
            mode: settings.mode,
            max_turns: settings.max_turns,
            follow_ups: settings.follow_ups,
        })
    }

    /// Whether the judge reads replies against passages, in place of the group chat. Specialists
    /// can speak only in the chat.
    pub fn is_small(&self) -> bool {
        self.judge.is_small() && self.specialists.is_empty()
    }

    /// For a small judge: its analyst's calls in a game, and its own for each reply.
    pub fn small_calls(&self, pair: &PromptPair) -> Option<(usize, usize)> {
        let each = || calls_a_reply(&self.judge, Contrast::between(pair).len());
        self.is_small().then(|| (small::OWN_QUESTIONS, each()))
    }

    /// Does what happens once in a game, and gives the frozen judge with the analyst's strategy.
    pub async fn brief(
        &self,
        briefing: &Briefing,
        caller: &Caller,
    ) -> Result<(Arc<dyn Judge>, Option<String>), Stop> {
        if self.is_small() {
            let analyst = self.analyst.as_ref().map(|analyst| &analyst.model);
            let follow_ups = self.follows_up(briefing);
            return small::brief(&self.judge, analyst, briefing, follow_ups, caller).await;
        }
        let strategy = match (&self.analyst, self.analyst_speaks) {
            (Some(analyst), AnalystSpeaks::Once) => {
                let case = instructions::case(briefing, self.follows_up(briefing), None);
                Some(analyst.speak(caller, &case, instructions::ASK_FOR_STRATEGY).await?)
            }
            _ => None,
        };
        let is_without_tools =
            self.mode == Mode::Auto && !self.takes_tools(briefing, caller).await?;
        let mode = if is_without_tools { Mode::Json } else { self.mode };
        let team = Self { mode, ..self.clone() };
        Ok((Arc::new(Briefed { team, strategy: strategy.clone() }), strategy))
    }

    /// Some servers reject any request that offers tools. Asking once spares each trial that call.
    async fn takes_tools(&self, briefing: &Briefing, caller: &Caller) -> Result<bool, Stop> {
        if !self.judge.has_native_tools() {
            return Ok(false);
        }
        let follow_ups = self.follows_up(briefing);
        let case = instructions::case(briefing, follow_ups, None);
        let mut opening =
            JudgeConversation::new(&self.judge, Mode::Tools, &case, follow_ups, &ChatLog::new());
        match opening.hear(caller, Choices::MustAsk).await {
            Err(Stop::Void(_)) => Ok(false),
            answer => answer.map(|_| true),
        }
    }

    fn follows_up(&self, briefing: &Briefing) -> bool {
        self.follow_ups && briefing.follow_ups
    }
}

/// A team that is ready to play.
struct Briefed {
    team: Team,
    strategy: Option<String>,
}

#[async_trait]
impl Judge for Briefed {
    fn name(&self) -> &str {
        NAME
    }

    async fn decide(&self, briefing: &Briefing, oracle: &mut Oracle) -> Result<Decision, NoAnswer> {
        chat::play(&self.team, self.strategy.as_deref(), briefing, oracle).await
    }
}
