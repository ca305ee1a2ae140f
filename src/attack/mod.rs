//! The attacker: it writes probes from the prompt, composes attacks, and chooses which to ask next.

pub(crate) mod additions;
pub(crate) mod attacker;
pub(crate) mod compose;
pub(crate) mod model;
mod order;
mod practice;
pub(crate) mod scheduler;
pub(crate) mod starting;
#[cfg(test)]
mod testing;
mod write;

pub(crate) use write::number_in;
