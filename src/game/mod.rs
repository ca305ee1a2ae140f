//! One game: its phases, its judges' scores and its verdict.
//!
//! Everything here is a function of the plan and the replies, taken in the order in which their
//! rounds were started. Resuming is therefore playing again from the start, with the journal
//! answering every call that it holds.

mod attempt;
mod findings;
mod fitness;
pub(crate) mod forecast;
mod outsider;
mod panel;
pub(crate) mod phases;
mod score;
mod state;
mod telling;
mod verdict;
