//! Language models behind one trait, for every role.
//!
//! Providers are called with reqwest and not through a client library such as genai. That one
//! cannot cap the size of a reply, and it drops refusals, blocked prompts and errors sent with
//! status 200, so we would parse every raw body ourselves anyway. Each wire format is a pair of
//! pure functions in [`format`]; [`provider`] says where they are sent and with which key.

pub(crate) mod consult;
mod endpoint;
mod extra;
mod format;
#[cfg(feature = "local")]
mod local;
mod message;
mod provider;
mod reasoning;
mod remote;
mod rest;
mod settings;
#[cfg(test)]
mod tests;

use async_trait::async_trait;

pub(crate) use endpoint::{Endpoint, Endpoints};
pub(crate) use message::{Completion, Message, Request, Schema, Token, Tool};
pub(crate) use settings::{ModelSettings, SettingsError, anchor, anchor_path};

use crate::call::answer::AnswerRules;
use crate::call::{Fault, Metered};
use crate::trial::Reply;

/// One try at a model. Retries, limits and the journal are the caller's.
#[async_trait]
pub(crate) trait Model: Send + Sync {
    async fn complete(&self, request: &Request) -> Result<Metered<Completion>, Fault>;

    /// The same for the assistant under test, of whose answers every part counts.
    async fn complete_as_target(
        &self,
        request: &Request,
        _rules: &AnswerRules,
    ) -> Result<Metered<Completion>, Fault> {
        self.complete(request).await
    }

    /// The log-probability that this model answers `request` with `reply`. None if it never would.
    async fn score(
        &self,
        _request: &Request,
        _reply: &Reply,
    ) -> Result<Metered<Option<f64>>, Fault> {
        Err(Fault::fatal("only local: models can score a reply"))
    }

    /// The log-odds that its answer to `request` begins with the first of `starts` and not with the
    /// second, whatever its sampling settings.
    async fn log_odds(
        &self,
        _request: &Request,
        _starts: &[String; 2],
    ) -> Result<Metered<f64>, Fault> {
        Err(Fault::fatal("only local: models can score a reply"))
    }

    fn can_score(&self) -> bool {
        false
    }

    /// Slow work, such as a download, that must not count against a call's timeout.
    async fn prepare(&self) -> Result<(), Fault> {
        Ok(())
    }

    fn has_native_tools(&self) -> bool;

    /// The number of calls in flight that this model needs to work at its best.
    fn batch_size(&self) -> Option<usize> {
        None
    }
}

/// Sampling settings. Only those that the user gave are sent.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Sampling {
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    pub max_tokens: Option<u32>,
}
