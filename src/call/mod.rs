//! Everything between a request and the outside world: the journal, the budget, limits and retries.
//!
//! A [`Caller`] gives each call a stable address. A call that the journal holds under the same
//! address and request is replayed; any other is made, and journalled as it returns.

pub(crate) mod answer;
mod caller;
mod confidential;
mod fault;
mod gate;
mod journal;
mod ledger;
mod pace;
mod program;
mod retry;
mod scrub;
mod tally;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod usage;
pub(crate) mod web;

pub(crate) use caller::Caller;
pub(crate) use confidential::Confidential;
pub use fault::Fault;
pub(crate) use fault::{Cap, FaultKind, Halt, Stop};
pub(crate) use gate::{Gate, Prices};
pub(crate) use journal::{Entry, Journal, Recorded, Spent};
pub(crate) use ledger::{Caps, Ledger};
pub(crate) use pace::{Limits, Pace};
pub(crate) use program::Program;
pub(crate) use usage::{Metered, Role, Usage};
