//! What the call layer needs from a run's store.

use super::{Halt, Role, Usage};
use crate::trial::Arm;

/// How a call ended: its answer as JSON, or why it is void.
pub(crate) type Recorded = Result<String, String>;

/// One call with all its attempts.
pub(crate) struct Entry<'a> {
    pub address: &'a str,
    /// A hash of the request, so that a stored reply is never paired with another request.
    pub request: &'a [u8],
    /// The setup that the call is charged to.
    pub setup: usize,
    pub arm: Option<Arm>,
    pub role: Role,
    pub attempts: u32,
    pub errors: u32,
    pub empties: u32,
    pub usage: Usage,
    pub cost: f64,
    /// None when the run halted first: the attempts are charged, and the call is made again.
    pub outcome: Option<&'a Recorded>,
}

/// What a run has used of its caps.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spent {
    pub calls: u64,
    pub tokens: u64,
    pub cost: f64,
}

pub(crate) trait Journal: Send + Sync {
    fn recall(&self, address: &str, request: &[u8]) -> Result<Option<Recorded>, Halt>;
    fn record(&self, entry: &Entry) -> Result<(), Halt>;
}

/// Keeps nothing, for calls that belong to no run.
impl Journal for () {
    fn recall(&self, _: &str, _: &[u8]) -> Result<Option<Recorded>, Halt> {
        Ok(None)
    }

    fn record(&self, _: &Entry) -> Result<(), Halt> {
        Ok(())
    }
}
