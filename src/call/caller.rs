//! Makes one journalled call.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use futures_util::TryFutureExt;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::retry::Retries;
use super::tally::Tally;
use super::{Fault, FaultKind, Gate, Halt, Ledger, Metered, Role, Stop, Usage, scrub};
use crate::disclosure::Hit;
use crate::trial::{Arm, Reply};

/// A numbered series of calls. They must be made one after another, so that a replay numbers them
/// the same; calls that run side by side each take their own [`Caller::under`].
pub(crate) struct Caller {
    ledger: Arc<Ledger>,
    address: String,
    setup: usize,
    /// Only ever written to the journal, which counts faults by arm.
    arm: Option<Arm>,
    /// Every trial needs its results, so a call that fails ends the run, and `resume` makes it again.
    is_shared: bool,
    step: AtomicU32,
}

impl Caller {
    pub fn new(ledger: Arc<Ledger>, setup: usize) -> Self {
        Self {
            ledger,
            address: format!("s{setup}"),
            setup,
            arm: None,
            is_shared: false,
            step: AtomicU32::new(0),
        }
    }

    /// A new series, one level down.
    pub fn under(&self, part: impl Display) -> Self {
        Self {
            ledger: self.ledger.clone(),
            address: format!("{}/{part}", self.address),
            setup: self.setup,
            arm: self.arm,
            is_shared: self.is_shared,
            step: AtomicU32::new(0),
        }
    }

    /// A new series, which takes the next place in this one.
    pub fn next(&self) -> Self {
        self.under(self.step.fetch_add(1, Ordering::Relaxed))
    }

    /// A series whose results serve the whole setup, and so has the same address whoever makes it.
    pub fn shared(&self, name: &str) -> Self {
        Self { is_shared: true, ..Self::new(self.ledger.clone(), self.setup).under(name) }
    }

    /// A new series, whose faults are counted against `arm`.
    pub fn on(&self, arm: Arm) -> Self {
        Self { arm: Some(arm), ..self.under(arm.name()) }
    }

    /// What the address of every call in and below this series starts with, before a slash.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// What is confidential in `text`, other than what the asker had `supplied`.
    pub fn disclosures(&self, text: &str, supplied: &[&str]) -> Vec<Hit> {
        self.ledger.secrets.find(self.setup, text, supplied)
    }

    /// `message` fit for a CI log.
    pub fn mask(&self, message: &str) -> String {
        scrub::message(message, &(), &self.ledger.secrets.masked)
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
        let finish = |Metered { value, usage }| Metered { value: Some(value), usage };
        self.make(role, gate, request, move || attempt().map_ok(finish), |_| None).await
    }

    /// As [`Caller::call`], where a live call may first have to send other requests, such as the
    /// earlier turns of a conversation. An attempt that sent one of those gives None. It counts
    /// against the caps, is never replayed, and is followed at once by another attempt.
    ///
    /// A fault that comes with what was `received` is counted, and ends the call with that as its
    /// answer, marked with the failure.
    pub async fn call_in_stages<T, F>(
        &self,
        role: Role,
        gate: &Gate,
        request: &(impl Serialize + Sync),
        attempt: impl Fn() -> F + Send,
    ) -> Result<T, Stop>
    where
        T: From<Reply> + Serialize + DeserializeOwned + Send,
        F: Future<Output = Result<Metered<Option<T>>, Fault>> + Send,
    {
        self.make(role, gate, request, attempt, |reply| Some(reply.into())).await
    }

    async fn make<T, F>(
        &self,
        role: Role,
        gate: &Gate,
        request: &(impl Serialize + Sync),
        attempt: impl Fn() -> F + Send,
        as_answer: fn(Reply) -> Option<T>,
    ) -> Result<T, Stop>
    where
        T: Serialize + DeserializeOwned + Send,
        F: Future<Output = Result<Metered<Option<T>>, Fault>> + Send,
    {
        let ledger = &*self.ledger;
        let step = self.step.fetch_add(1, Ordering::Relaxed);
        let address = format!("{}/{}/{step}", self.address, role.name());
        let (hash, size) = {
            let json = serde_json::to_vec(request).map_err(unstorable)?;
            (blake3::hash(&json), json.len())
        };
        match ledger.journal.recall(&address, hash.as_bytes()).map_err(|halt| ledger.fail(halt))? {
            Some(Ok(json)) => return Ok(serde_json::from_str(&json).map_err(unstorable)?),
            Some(Err(why)) => return Err(Stop::Void(why)),
            None => {}
        }

        let mut tally = Tally::new(ledger, &address, hash.as_bytes(), self.setup, self.arm, role);
        let mut retries_left = Retries::new(gate.retries);
        loop {
            ledger.check()?;
            // Held until the call is journalled, so that a kill loses only the calls in flight.
            let mut pass = gate.enter(&ledger.in_flight, Usage::estimate(size, 0).input).await;
            tally.begin_attempt()?;
            let outcome = gate.in_time(attempt()).await;
            let usage = outcome.as_ref().map_or_else(|fault| fault.usage, |answer| answer.usage);
            tally.charge(usage, gate.cost(usage).unwrap_or(0.0));
            let mut fault = match outcome {
                Ok(Metered { value, .. }) => {
                    pass.answered(usage);
                    let Some(value) = value else {
                        tally.close_stage()?;
                        continue;
                    };
                    tally.close(&Ok(serde_json::to_string(&value).map_err(unstorable)?))?;
                    return Ok(value);
                }
                Err(fault) => fault,
            };
            tally.count(fault.kind);
            let scrubbed = |message: &str| scrub::message(message, request, &ledger.secrets.masked);
            let failed = fault.received.take().and_then(|mut reply| {
                reply.metadata.failure = Some(scrubbed(&fault.message));
                as_answer(*reply)
            });
            if let Some(value) = failed {
                tally.close(&Ok(serde_json::to_string(&value).map_err(unstorable)?))?;
                return Ok(value);
            }
            let Some(wait) = retries_left.wait_after(&mut fault) else {
                let why = scrubbed(&fault.message);
                // A run can go on without the attacker's model.
                if self.is_shared || (fault.kind == FaultKind::Fatal && role != Role::Attacker) {
                    return Err(ledger.fail(Halt::Failed(why)).into());
                }
                tally.close(&Err(why.clone()))?;
                return Err(Stop::Void(why));
            };
            match fault.kind {
                FaultKind::RateLimited => pass.rate_limited(fault.retry_after),
                FaultKind::Empty => pass.answered(usage),
                _ => {}
            }
            drop(pass);
            tokio::time::sleep(wait).await;
        }
    }
}

/// Serde's own message would quote the value.
fn unstorable(_: serde_json::Error) -> Halt {
    Halt::Failed("a call does not fit the format of this run's journal; start a new run".into())
}
