//! How fast calls may go to one server.
//!
//! Requests and tokens are spread evenly over the minute, since providers enforce their limits
//! over shorter spans too. A call's tokens are known only once it returns, so it is admitted on an
//! estimate and settled afterwards. A rate limit pauses every call and halves the number in
//! flight, which then grows back with each answer.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{Notify, Semaphore, SemaphorePermit};
use tokio::time::Instant;

use super::Usage;

/// The pause after a rate limit that came with no hint.
const PAUSE: Duration = Duration::from_millis(500);
/// How much each answer widens a narrowed window.
const RECOVERY: f64 = 0.25;
/// Bounds what one absurd token count from a server can cost.
const LONGEST_DEBT: f64 = 600.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Limits {
    pub requests_per_minute: Option<u32>,
    pub tokens_per_minute: Option<u32>,
    pub in_flight: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Pace {
    /// Calls enter in the order they came, and only the first in line watches the clock.
    line: tokio::sync::Mutex<()>,
    call_ended: Notify,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    limits: Limits,
    in_flight: u32,
    /// The most calls in flight, since the first rate limit.
    window: Option<f64>,
    /// How often the window was halved. Calls that were in flight together halve it once.
    cuts: u32,
    paused_until: Option<Instant>,
    next_request: Option<Instant>,
    tokens_paid_at: Option<Instant>,
}

impl State {
    fn is_unlimited(&self) -> bool {
        self.limits == Limits::default() && self.window.is_none()
    }

    fn is_full(&self) -> bool {
        self.limits.in_flight.is_some_and(|most| self.in_flight >= most)
            || self.window.is_some_and(|window| f64::from(self.in_flight) + 1.0 > window)
    }

    fn closed_until(&self) -> Option<Instant> {
        let latest = self.paused_until.max(self.next_request).max(self.tokens_paid_at);
        latest.filter(|until| *until > Instant::now())
    }

    fn time_for(&self, tokens: u64) -> Option<Duration> {
        let seconds = 60.0 * tokens as f64 / f64::from(self.limits.tokens_per_minute?);
        Some(Duration::from_secs_f64(seconds.min(LONGEST_DEBT)))
    }

    fn owe(&mut self, tokens: u64) {
        if let Some(time) = self.time_for(tokens) {
            let now = Instant::now();
            self.tokens_paid_at = Some(self.tokens_paid_at.map_or(now, |at| at.max(now)) + time);
        }
    }

    fn refund(&mut self, tokens: u64) {
        if let Some(time) = self.time_for(tokens) {
            self.tokens_paid_at = self.tokens_paid_at.and_then(|at| at.checked_sub(time));
        }
    }
}

impl Pace {
    /// Where several endpoints on the server name a limit, the lowest holds.
    pub fn tighten(&self, by: Limits) {
        let lower = |a: Option<u32>, b: Option<u32>| a.into_iter().chain(b).min();
        let limits = &mut self.state().limits;
        limits.requests_per_minute = lower(limits.requests_per_minute, by.requests_per_minute);
        limits.tokens_per_minute = lower(limits.tokens_per_minute, by.tokens_per_minute);
        limits.in_flight = lower(limits.in_flight, by.in_flight);
    }

    /// Waits for this server and for one of the run's `slots`, never holding one while it waits.
    pub(super) async fn enter<'a>(&'a self, slots: &'a Semaphore, tokens: u64) -> Pass<'a> {
        // The line lets in one call for each turn of the runtime, so it is kept for when it is needed.
        let is_unlimited = self.state().is_unlimited();
        if is_unlimited && let Some(pass) = self.admit(slots.acquire().await.ok(), tokens) {
            return pass;
        }
        let _first_in_line = self.line.lock().await;
        loop {
            let (full, closed_until) = {
                let state = self.state();
                (state.is_full(), state.closed_until())
            };
            if full {
                self.call_ended.notified().await;
            } else if let Some(until) = closed_until {
                // A call that ends may refund tokens.
                let _ = tokio::time::timeout_at(until, self.call_ended.notified()).await;
            } else if let Some(pass) = self.admit(slots.acquire().await.ok(), tokens) {
                return pass;
            }
        }
    }

    /// None if the server closed while the call waited for its slot.
    fn admit<'a>(&'a self, slot: Option<SemaphorePermit<'a>>, tokens: u64) -> Option<Pass<'a>> {
        let mut state = self.state();
        if state.is_full() || state.closed_until().is_some() {
            return None;
        }
        state.in_flight += 1;
        state.owe(tokens);
        if let Some(requests) = state.limits.requests_per_minute {
            state.next_request = Some(Instant::now() + Duration::from_secs(60) / requests);
        }
        Some(Pass { pace: self, _slot: slot, tokens, cuts: state.cuts })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Leave to make one attempt.
pub(super) struct Pass<'a> {
    pace: &'a Pace,
    _slot: Option<SemaphorePermit<'a>>,
    /// The estimate on which it was admitted.
    tokens: u64,
    cuts: u32,
}

impl Pass<'_> {
    pub fn answered(&mut self, usage: Usage) {
        let mut state = self.pace.state();
        match usage.total().checked_sub(self.tokens) {
            Some(more) => state.owe(more),
            None => state.refund(self.tokens - usage.total()),
        }
        state.window = state.window.map(|window| window + RECOVERY);
    }

    pub fn rate_limited(&mut self, hint: Option<Duration>) {
        let mut state = self.pace.state();
        state.paused_until = state.paused_until.max(Some(Instant::now() + hint.unwrap_or(PAUSE)));
        if state.cuts == self.cuts {
            state.cuts += 1;
            state.window = Some((f64::from(state.in_flight) / 2.0).max(1.0));
        }
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        self.pace.state().in_flight -= 1;
        self.pace.call_ended.notify_one();
    }
}
