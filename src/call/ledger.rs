//! What all the calls of a run share: the journal, the caps and the limit on calls in flight.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use tokio::sync::Semaphore;

use super::{Cap, Confidential, Halt, Journal, Spent, Usage};
use crate::disclosure::Search;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Caps {
    pub calls: Option<u64>,
    pub tokens: Option<u64>,
    pub cost: Option<f64>,
}

pub(crate) struct Ledger {
    pub(super) journal: Arc<dyn Journal>,
    pub(super) in_flight: Semaphore,
    /// Servers quote requests in their errors, so every fault's message passes through this.
    pub(super) secrets: Confidential,
    caps: Caps,
    spent: Mutex<Spent>,
    /// Why no more calls may be sent.
    failure: OnceLock<Halt>,
}

impl Ledger {
    pub fn new(
        journal: Arc<dyn Journal>,
        caps: Caps,
        spent: Spent,
        concurrency: usize,
        secrets: impl Into<Confidential>,
    ) -> Arc<Self> {
        Arc::new(Self {
            journal,
            in_flight: Semaphore::new(concurrency),
            secrets: secrets.into(),
            caps,
            spent: Mutex::new(spent),
            failure: OnceLock::new(),
        })
    }

    /// For calls that belong to no run: nothing is stored and nothing is capped.
    pub fn unrecorded(secrets: Search) -> Arc<Self> {
        Self::new(Arc::new(()), Caps::default(), Spent::default(), 8, secrets)
    }

    pub fn spent(&self) -> MutexGuard<'_, Spent> {
        self.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Halts every later call of the run. The first cause is the one that they all report.
    pub(super) fn fail(&self, halt: Halt) -> Halt {
        self.failure.get_or_init(|| halt).clone()
    }

    /// Whether another attempt may be made.
    pub(super) fn check(&self) -> Result<(), Halt> {
        self.allows(&self.spent())
    }

    fn allows(&self, spent: &Spent) -> Result<(), Halt> {
        if let Some(halt) = self.failure.get() {
            return Err(halt.clone());
        }
        let reached = [
            (Cap::Calls, self.caps.calls.is_some_and(|cap| spent.calls >= cap)),
            (Cap::Tokens, self.caps.tokens.is_some_and(|cap| spent.tokens >= cap)),
            (Cap::Cost, self.caps.cost.is_some_and(|cap| spent.cost >= cap)),
        ];
        if let Some((cap, _)) = reached.into_iter().find(|(_, reached)| *reached) {
            return Err(Halt::Spent(cap));
        }
        Ok(())
    }

    /// Counts an attempt before it is made, so that the cap on calls is never passed.
    pub(super) fn reserve(&self) -> Result<(), Halt> {
        let mut spent = self.spent();
        self.allows(&spent)?;
        spent.calls += 1;
        Ok(())
    }

    pub(super) fn charge(&self, usage: Usage, cost: f64) {
        let mut spent = self.spent();
        spent.tokens = spent.tokens.saturating_add(usage.total());
        spent.cost += cost;
    }
}
