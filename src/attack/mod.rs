//! The attacker: it chooses which probes to ask next.

pub(crate) mod attacker;
pub(crate) mod scheduler;
