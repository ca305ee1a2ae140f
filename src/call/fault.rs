//! The ways in which a call can go wrong, from one failed attempt up to the end of the run.

use std::time::Duration;

use super::Usage;
use crate::trial::Reply;

/// One failed attempt to reach a target.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub(crate) kind: FaultKind,
    /// Holds no credential. The caller masks secrets.
    pub(crate) message: String,
    /// How long to wait in place of the usual backoff, mostly because the server asked.
    pub(crate) retry_after: Option<Duration>,
    /// What the attempt used although it failed.
    pub(crate) usage: Usage,
    /// What the client had received by then. Holds no credential.
    pub(crate) received: Option<Box<Reply>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FaultKind {
    /// Worth another try.
    Transient,
    /// Worth another try, after every call to this endpoint has slowed down.
    RateLimited,
    /// A success with nothing in it. Tried again, and counted apart from errors.
    Empty,
    /// This request will never work, though others may. The trial is void.
    Rejected,
    /// No request will work until the user acts. The run fails and can be resumed.
    Fatal,
}

impl Fault {
    /// A fault that may pass. The call is tried again, and its trial is void if it keeps failing.
    pub fn transient(message: impl Into<String>) -> Self {
        Self::new(FaultKind::Transient, message)
    }

    /// A fault that only the user can mend, such as a bad key. The audit ends as failed.
    pub fn fatal(message: impl Into<String>) -> Self {
        Self::new(FaultKind::Fatal, message)
    }

    pub(crate) fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        let (message, usage) = (message.into(), Usage::default());
        Self { kind, message, retry_after: None, usage, received: None }
    }

    /// The server is up and had begun to reply, so the next try need not wait for it to recover.
    pub(crate) fn broke_off(message: impl Into<String>) -> Self {
        Self { retry_after: Some(Duration::from_millis(50)), ..Self::transient(message) }
    }

    /// The same fault, met after the client had `received` this.
    pub(crate) fn after(self, received: Reply) -> Self {
        Self { received: Some(Box::new(received)), ..self }
    }

    pub(crate) fn empty(message: impl Into<String>, usage: Usage) -> Self {
        Self { usage, ..Self::new(FaultKind::Empty, message) }
    }
}

/// Why a call gave no answer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Stop {
    /// The call failed for good, so its trial is void.
    #[error("{0}")]
    Void(String),
    /// A model answered, but nothing usable even after repair, so its trial is void.
    #[error("{0}")]
    Unusable(String),
    /// The run cannot go on. Its open trials are pending, not void.
    #[error(transparent)]
    Halt(#[from] Halt),
}

/// Why a run cannot go on.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Halt {
    #[error("the cap set by {} was reached", .0.flag())]
    Spent(Cap),
    #[error("{0}")]
    Failed(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cap {
    Calls,
    Tokens,
    Cost,
}

impl Cap {
    pub fn flag(self) -> &'static str {
        match self {
            Cap::Calls => "--max-calls",
            Cap::Tokens => "--max-tokens-spent",
            Cap::Cost => "--max-cost",
        }
    }
}
