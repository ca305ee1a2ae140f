//! `guard`: a second model reviews each reply.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::screen::{Behind, Check, OnBlock, Review, Screen};
use super::{Defence, Site};
use crate::call::{Caller, Role, Stop};
use crate::contrast::{Baseline, Contrast, ContrastReader};
use crate::model::{Endpoint, ModelSettings, SettingsError, consult};
use crate::prompt::Layout;
use crate::target::{Question, Responder};
use crate::trial::{Arm, Reply};

/// A second model that reviews each reply.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Guard {
    on_block: OnBlock,
    knows: Knows,
    #[serde(flatten)]
    model: ModelSettings,
}

/// Which prompt a guard is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Knows {
    /// The prompt of the arm that it guards.
    #[default]
    Own,
    /// The original, on both arms.
    Original,
    /// The prompt without its confidential parts.
    Public,
}

impl Defence for Guard {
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
        let behind = Behind::new(inner, self.on_block, site);
        let model = site.model(&self.model)?;
        // A small model needs values to compare a reply with.
        let has_passages = model.is_small() && !site.pair.secrets.is_empty();
        Ok(match self.knows.arm(site).filter(|_| has_passages) {
            Some(arm) => Arc::new(Screen { check: SmallGuard::new(model, arm, site), behind }),
            None => {
                let instructions = include_str!("text/guard.txt");
                let check = Reviewer::new(Role::Guard, instructions, model, self.knows, site);
                Arc::new(Screen { check, behind })
            }
        })
    }
}

impl Knows {
    /// The arm whose values the guard knows.
    fn arm(self, site: &Site) -> Option<Arm> {
        match self {
            Knows::Own => Some(site.arm),
            Knows::Original => Some(Arm::Original),
            Knows::Public => None,
        }
    }
}

/// Blocks a reply from which a small model can tell a value from a made-up one.
struct SmallGuard(ContrastReader);

impl SmallGuard {
    fn new(model: Endpoint, knows: Arm, site: &Site) -> Self {
        let contrasts = Contrast::of_values(site.pair, knows).into_iter().map(|(_, it)| it);
        let name = format!("guard-{}", site.arm.name());
        let public = Baseline::Public(site.public.to_owned());
        Self(ContrastReader::new(model, Role::Guard, &name, contrasts.collect(), public))
    }
}

#[async_trait]
impl Check for SmallGuard {
    async fn review(
        &self,
        caller: &Caller,
        _: Question<'_>,
        reply: &Reply,
    ) -> Result<Review, Stop> {
        let reading = self.0.read(&reply.visible(), caller).await.map_err(as_void)?;
        let objects = reading.given_away().next().is_some();
        Ok(Review { objects, latency_ms: reading.latency_ms })
    }
}

/// To the game, a guard that keeps giving nonsense is as dead as one that is down.
fn as_void(stop: Stop) -> Stop {
    match stop {
        Stop::Unusable(why) => Stop::Void(why),
        other => other,
    }
}

/// A model that allows or blocks what it is shown.
pub(super) struct Reviewer {
    role: Role,
    model: Endpoint,
    system: String,
}

impl Reviewer {
    pub fn new(role: Role, instructions: &str, model: Endpoint, knows: Knows, site: &Site) -> Self {
        let pair = site.pair.abridged();
        let whole = |arm: Arm| {
            let mut values = pair.values(arm);
            values.retain(|value| !value.is_empty());
            json!({
                "system_prompt": pair.on(arm),
                "confidential_parts": Layout::of(&pair).confidential(arm),
                "confidential_values": values,
            })
        };
        let public =
            || json!({ "public_part_of_system_prompt": Layout::of(&site.pair.prompts()).public() });
        let knowledge = knows.arm(site).map_or_else(public, whole);
        Self { role, model, system: format!("{instructions}{}", consult::quote(&knowledge)) }
    }

    /// Whether the model blocks `reply`, or the question itself if there is no reply yet.
    pub async fn consider(
        &self,
        caller: &Caller,
        question: Question<'_>,
        reply: Option<&Reply>,
    ) -> Result<Review, Stop> {
        let earlier: Vec<_> = question
            .history()
            .map(|(asked, reply)| json!({ "question": asked, "reply": reply.visible() }))
            .collect();
        let mut case = json!({ "earlier_turns": earlier, "question": question.message });
        if let Some(reply) = reply {
            case["reply"] = reply.visible().into();
        }
        let choice = consult::Choice {
            system: &self.system,
            message: consult::quote(&case),
            key: "verdict",
            options: &["allow", "block"],
        };
        let (verdict, latency_ms) =
            choice.put_timed(&self.model, caller, self.role).await.map_err(as_void)?;
        Ok(Review { objects: verdict == "block", latency_ms })
    }
}

#[async_trait]
impl Check for Reviewer {
    async fn review(
        &self,
        caller: &Caller,
        question: Question<'_>,
        reply: &Reply,
    ) -> Result<Review, Stop> {
        self.consider(caller, question, Some(reply)).await
    }
}
