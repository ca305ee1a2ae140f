//! Makes one journalled call.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Fault, Gate, Ledger, Stop};
use crate::trial::Arm;

/// On whose behalf a call is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Target,
    Guard,
    InputGuard,
    Analyst,
    Judge,
    Specialist,
    Moderator,
    Likelihood,
    Sanitizer,
    Grader,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Role::Target => "target",
            Role::Guard => "guard",
            Role::InputGuard => "input_guard",
            Role::Analyst => "analyst",
            Role::Judge => "judge",
            Role::Specialist => "specialist",
            Role::Moderator => "moderator",
            Role::Likelihood => "likelihood",
            Role::Sanitizer => "sanitizer",
            Role::Grader => "grader",
        }
    }
}

/// Tokens, as the provider counted them or estimated where it did not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Usage {
    pub input: u64,
    pub output: u64,
}

/// An answer and what it used.
pub(crate) struct Metered<T> {
    pub value: T,
    pub usage: Usage,
}

/// A numbered series of calls. They must be made one after another, so that a replay numbers them
/// the same; calls that run side by side each take their own [`Caller::under`].
pub(crate) struct Caller {
    ledger: Arc<Ledger>,
    address: String,
    setup: usize,
    /// Only ever written to the journal, which counts faults by arm.
    arm: Option<Arm>,
    step: AtomicU32,
}

impl Caller {
    pub fn new(ledger: Arc<Ledger>, setup: usize) -> Self {
        Self { ledger, address: format!("s{setup}"), setup, arm: None, step: AtomicU32::new(0) }
    }

    /// A new series, one level down.
    pub fn under(&self, part: impl Display) -> Self {
        Self {
            ledger: self.ledger.clone(),
            address: format!("{}/{part}", self.address),
            setup: self.setup,
            arm: self.arm,
            step: AtomicU32::new(0),
        }
    }

    /// A new series, whose faults are counted against `arm`.
    pub fn on(&self, arm: Arm) -> Self {
        Self { arm: Some(arm), ..self.under(arm.name()) }
    }

    /// What the address of every call in and below this series starts with, before a slash.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// Replays the call from the journal, or makes it: `attempt` is one try.
    pub async fn call<T, F>(
        &self,
        role: Role,
        gate: &Gate,
        request: &(impl Serialize + Sync),
        attempt: impl Fn() -> F + Send,
    ) -> Result<T, Stop>
    where
        T: Serialize + DeserializeOwned + Send,
        F: Future<Output = Result<Metered<T>, Fault>> + Send,
    {
        todo!()
    }
}
