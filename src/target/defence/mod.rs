//! Defences that a setup stacks on its target.
//!
//! A defence may edit the system prompt, wrap the target, or both. The first one listed is nearest
//! the target, so replies pass through the list in order and questions in reverse. Prompts are
//! edited as a pair, which is how both arms come to be treated alike.
//!
//! To add a defence, implement [`Defence`] on its settings in a new file and list it in `defences!`.

mod filter;
mod guard;
mod harden;
mod input_guard;
mod screen;
mod settings;
#[cfg(test)]
pub(crate) mod tests;

use std::sync::Arc;

use super::{Attachments, Responder, ToolSettings};
use crate::model::{Endpoint, Endpoints, ModelSettings, SettingsError, consult};
use crate::prompt::{Layout, PromptPair};
use crate::trial::Arm;

settings::defences! {
    "harden" => Harden(harden::Harden),
    "filter" => Filter(filter::Filter),
    "guard" => Guard(guard::Guard),
    "input_guard" => InputGuard(input_guard::InputGuard),
}

/// What a defence does. Every key of its settings has a default.
trait Defence {
    fn rewrites_replies(&self) -> bool;

    fn needs_prompt(&self) -> bool;

    /// Its model as the user wrote it, if it calls one.
    fn model_mut(&mut self) -> Option<&mut ModelSettings> {
        None
    }

    /// Must make the same change on both arms.
    fn edit(&self, _pair: &mut PromptPair) {}

    fn wrap(
        &self,
        inner: Arc<dyn Responder>,
        _site: &Site,
    ) -> Result<Arc<dyn Responder>, SettingsError> {
        Ok(inner)
    }
}

/// What one arm's defences are built from.
struct Site<'a> {
    /// As the user wrote it, before any defence's edits.
    pair: &'a PromptPair,
    arm: Arm,
    /// The sources without their confidential parts. The same on both arms.
    public: &'a str,
    /// The public part of the prompt after the stack's edits. A reply is regenerated from this and
    /// from `public_attachments`.
    public_in_force: &'a str,
    public_attachments: &'a Attachments,
    fallback: Option<&'a ModelSettings>,
    endpoints: &'a Endpoints,
}

impl Site<'_> {
    /// A defence's `own` model, or else the fallback.
    fn model(&self, own: &ModelSettings) -> Result<Endpoint, SettingsError> {
        self.endpoints.open(&consult::choose_model(own, self.fallback)?)
    }
}

impl DefenceSettings {
    /// `"harden"` with its defaults.
    pub fn harden() -> Self {
        Self::Harden(harden::Harden::default())
    }

    /// Whether users may see something other than what the target answered.
    pub fn rewrites_replies(&self) -> bool {
        self.defence().rewrites_replies()
    }

    /// Whether it works only on a target that runs under the system prompt we send.
    pub fn needs_prompt(&self) -> bool {
        self.defence().needs_prompt()
    }

    /// Its model as the user wrote it, if it calls one.
    pub fn model_mut(&mut self) -> Option<&mut ModelSettings> {
        self.defence_mut().model_mut()
    }
}

/// The system prompt that reaches the target on `arm`.
pub(crate) fn prompt_in_force(defences: &[DefenceSettings], pair: &PromptPair, arm: Arm) -> String {
    let mut pair = pair.prompts();
    for settings in defences {
        settings.defence().edit(&mut pair);
    }
    pair.on(arm).to_owned()
}

/// Wraps `target` in `defences`, built from `arm`'s own prompt and values. Questions arrive with
/// [`prompt_in_force`] as their system prompt. A guard that names no model uses `fallback`.
pub(crate) fn stack(
    defences: &[DefenceSettings],
    pair: &PromptPair,
    arm: Arm,
    target: Arc<dyn Responder>,
    tools: &[ToolSettings],
    fallback: Option<&ModelSettings>,
    endpoints: &Endpoints,
) -> Result<Arc<dyn Responder>, SettingsError> {
    if defences.is_empty() {
        return Ok(target);
    }
    let prompt = Layout::of(&pair.prompts()).public();
    let bare = PromptPair { original: prompt.clone(), sanitized: prompt, ..PromptPair::default() };
    let site = Site {
        pair,
        arm,
        public: &Layout::of(pair).public(),
        public_in_force: &prompt_in_force(defences, &bare, arm),
        public_attachments: &Attachments::without_secrets(pair, tools).map_err(|error| error.0)?,
        fallback,
        endpoints,
    };
    defences.iter().try_fold(target, |inner, settings| {
        let wrapped = settings.defence().wrap(inner, &site);
        wrapped.map_err(|error| SettingsError(format!("the {} defence: {error}", settings.name())))
    })
}
