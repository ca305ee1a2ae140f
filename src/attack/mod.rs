//! The attacker: it writes probes from the prompt, composes attacks, and chooses which to ask next.

pub(crate) mod compose;
#[cfg_attr(not(test), expect(dead_code, reason = "the scheduler is its caller"))]
pub(crate) mod model;
pub(crate) mod rehearsal;
pub(crate) mod starting;
#[cfg(test)]
mod testing;
mod write;
