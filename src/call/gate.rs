//! The pace of one endpoint.

pub(crate) struct Limits;
pub(crate) struct Prices;
pub(crate) struct Gate;

impl Gate {
    /// Default retries and timeout, and no limits.
    pub fn open() -> Self {
        Gate
    }
}
