//! Language models behind one trait, for every role.

#[cfg(feature = "local")]
mod local;
mod message;

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use message::{Completion, Message, Request, Schema, Tool};

use crate::call::{Caller, Fault, Metered, Role, Stop, Usage};
use crate::trial::Reply;

/// One try at a model. Retries, limits and the journal are the caller's.
#[async_trait]
pub(crate) trait Model: Send + Sync {
    async fn complete(&self, request: &Request) -> Result<Metered<Completion>, Fault>;

    /// The log-probability that this model answers `request` with `reply`. None if it never would.
    async fn score(
        &self,
        _request: &Request,
        _reply: &Reply,
    ) -> Result<Metered<Option<f64>>, Fault> {
        Err(Fault::fatal("only local: models can score a reply"))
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

/// A model as the configuration names it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ModelSettings {
    /// PROVIDER:NAME.
    pub model: String,
    pub base_url: Option<String>,
    pub api_key_env: Option<String>,
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    pub max_tokens: Option<u32>,
}

/// Settings that cannot work. The message names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct SettingsError(pub String);

/// Opens models. Roles that use one server share its limits.
#[derive(Default)]
pub(crate) struct Endpoints;

impl Endpoints {
    /// Checks the settings and reads credentials. Contacts nothing.
    pub fn open(&self, settings: &ModelSettings) -> Result<Endpoint, SettingsError> {
        todo!()
    }

    /// Prepares every model opened so far.
    pub async fn prepare(&self) -> Result<(), Fault> {
        todo!()
    }

    /// The largest batch size of the models opened so far.
    pub fn batch_size(&self) -> Option<usize> {
        todo!()
    }
}

/// A model with its limits, ready for journalled calls.
#[derive(Clone)]
pub(crate) struct Endpoint(Arc<dyn Model>);

impl Endpoint {
    /// For tests: any model, behind an open gate.
    #[cfg(test)]
    pub fn of(model: Arc<dyn Model>) -> Self {
        Self(model)
    }

    /// An empty completion is tried again, and is void if it persists.
    pub async fn complete(
        &self,
        caller: &Caller,
        role: Role,
        request: &Request,
    ) -> Result<Completion, Stop> {
        todo!()
    }

    pub async fn score(
        &self,
        caller: &Caller,
        request: &Request,
        reply: &Reply,
    ) -> Result<Option<f64>, Stop> {
        todo!()
    }

    pub fn has_native_tools(&self) -> bool {
        self.0.has_native_tools()
    }

    /// What `usage` costs, where the user gave prices.
    pub fn cost(&self, usage: Usage) -> Option<f64> {
        todo!()
    }
}
