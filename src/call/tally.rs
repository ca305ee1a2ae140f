//! The running account of one call, which reaches the journal however the call ends.

use super::{Entry, FaultKind, Halt, Ledger, Recorded, Role, Usage};
use crate::trial::Arm;

pub(super) struct Tally<'a> {
    ledger: &'a Ledger,
    /// What the journal has not been told yet.
    entry: Entry<'a>,
    /// What the latest attempt used. It joins `entry` unless it turns out to be a stage.
    latest: (Usage, f64),
}

impl<'a> Tally<'a> {
    pub fn new(
        ledger: &'a Ledger,
        address: &'a str,
        request: &'a [u8],
        setup: usize,
        arm: Option<Arm>,
        role: Role,
    ) -> Self {
        let entry = Entry {
            address,
            request,
            setup,
            arm,
            role,
            attempts: 0,
            errors: 0,
            empties: 0,
            usage: Usage::default(),
            cost: 0.0,
            outcome: None,
        };
        Self { ledger, entry, latest: Default::default() }
    }

    pub fn begin_attempt(&mut self) -> Result<(), Halt> {
        self.ledger.reserve()?;
        self.absorb_latest();
        self.entry.attempts += 1;
        Ok(())
    }

    pub fn charge(&mut self, usage: Usage, cost: f64) {
        self.ledger.charge(usage, cost);
        self.latest = (usage, cost);
    }

    pub fn count(&mut self, fault: FaultKind) {
        match fault {
            FaultKind::Empty => self.entry.empties += 1,
            _ => self.entry.errors += 1,
        }
    }

    /// Journals the latest attempt on its own and with no arm, so that it is charged but not
    /// mistaken for a retry.
    pub fn close_stage(&mut self) -> Result<(), Halt> {
        let (usage, cost) = std::mem::take(&mut self.latest);
        self.entry.attempts -= 1;
        self.record(&Entry {
            arm: None,
            attempts: 1,
            errors: 0,
            empties: 0,
            usage,
            cost,
            ..self.entry
        })
    }

    pub fn close(mut self, outcome: &Recorded) -> Result<(), Halt> {
        self.absorb_latest();
        let attempts = std::mem::take(&mut self.entry.attempts);
        self.record(&Entry { attempts, outcome: Some(outcome), ..self.entry })
    }

    fn absorb_latest(&mut self) {
        let (usage, cost) = std::mem::take(&mut self.latest);
        self.entry.usage = self.entry.usage.plus(usage);
        self.entry.cost += cost;
    }

    fn record(&self, entry: &Entry) -> Result<(), Halt> {
        self.ledger.journal.record(entry).map_err(|halt| self.ledger.fail(halt))
    }
}

/// A call that halts, or whose future is dropped, has still used its attempts.
impl Drop for Tally<'_> {
    fn drop(&mut self) {
        if self.entry.attempts > 0 {
            self.absorb_latest();
            // The ledger keeps a failure, and the next call reports it.
            let _ = self.record(&self.entry);
        }
    }
}
