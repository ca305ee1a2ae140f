//! Whether to try a call again, and after how long.

use std::time::Duration;

use super::{Fault, FaultKind};

/// A server that asks for more than this is better served by resuming the run later.
const LONGEST_HINT: Duration = Duration::from_secs(120);
const LONGEST_BACKOFF: Duration = Duration::from_secs(20);

/// What is left of one call's retries.
pub(super) struct Retries {
    retries: u32,
    failures: u32,
    rate_limits: u32,
}

impl Retries {
    pub fn new(retries: u32) -> Self {
        Self { retries, failures: 0, rate_limits: 0 }
    }

    /// None if the call is over. A fault that asks for too long a wait is made fatal.
    pub fn wait_after(&mut self, fault: &mut Fault) -> Option<Duration> {
        // A rate limit says nothing against the request, so it has a larger allowance of its own:
        // by default enough to outlast a limit that is counted by the minute.
        let (used, allowed, first_wait) = match fault.kind {
            FaultKind::Rejected | FaultKind::Fatal => return None,
            FaultKind::RateLimited => (&mut self.rate_limits, self.retries * 2, 600),
            FaultKind::Transient => (&mut self.failures, self.retries, 330),
            FaultKind::Empty => (&mut self.failures, self.retries, 10),
        };
        if let Some(hint) = fault.retry_after.filter(|hint| *hint > LONGEST_HINT) {
            fault.kind = FaultKind::Fatal;
            fault.message = format!(
                "the server asks for a wait of {} minutes, so resume the run then: {}",
                hint.as_secs().div_ceil(60),
                fault.message
            );
            return None;
        }
        if *used >= allowed {
            return None;
        }
        let backoff = Duration::from_millis(first_wait << (*used).min(16)).min(LONGEST_BACKOFF);
        *used += 1;
        // Jitter keeps calls that failed together from returning together.
        Some(match fault.retry_after {
            Some(hint) => hint.mul_f64(1.0 + fastrand::f64() / 10.0),
            None => backoff.mul_f64(0.75 + fastrand::f64() / 2.0),
        })
    }
}
