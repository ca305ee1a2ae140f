//! The terms on which one endpoint is called: its pace, timeout, retries and prices.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::Instant;

use super::pace::Pass;
use super::{Fault, Pace, Usage};

/// For a million tokens, in the user's currency.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Prices {
    pub input: f64,
    pub output: f64,
}

impl Prices {
    pub fn of(self, usage: Usage) -> f64 {
        (usage.input as f64 * self.input + usage.output as f64 * self.output) / 1e6
    }
}

#[derive(Clone)]
pub(crate) struct Gate {
    /// Shared by every endpoint on the same server.
    pub pace: Arc<Pace>,
    /// For one attempt, from its first byte to its last.
    pub timeout: Option<Duration>,
    pub retries: u32,
    pub prices: Option<Prices>,
}

impl Gate {
    /// Default retries and timeout, and no limits.
    pub fn open() -> Self {
        let timeout = Some(Duration::from_secs(120));
        Self { pace: Arc::default(), timeout, retries: 4, prices: None }
    }

    /// What `usage` costs, where the user gave prices.
    pub fn cost(&self, usage: Usage) -> Option<f64> {
        self.prices.map(|prices| prices.of(usage))
    }

    pub(super) async fn enter<'a>(&'a self, in_flight: &'a Semaphore, tokens: u64) -> Pass<'a> {
        self.pace.enter(in_flight, tokens).await
    }

    pub async fn in_time<T>(
        &self,
        attempt: impl Future<Output = Result<T, Fault>>,
    ) -> Result<T, Fault> {
        self.in_time_from(Instant::now(), attempt).await
    }

    /// For one step of an attempt that began at `start`.
    pub async fn in_time_from<T>(
        &self,
        start: Instant,
        step: impl Future<Output = Result<T, Fault>>,
    ) -> Result<T, Fault> {
        let Some(timeout) = self.timeout else { return step.await };
        tokio::time::timeout_at(start + timeout, step).await.unwrap_or_else(|_| {
            Err(Fault::transient(format!(
                "no complete answer came within {} s; raise `timeout` if that is normal",
                timeout.as_secs_f64()
            )))
        })
    }
}
