//! Playing rounds, and keeping the run's result. It knows nothing of what the replies mean.

pub(crate) mod blank;
pub(crate) mod ending;
pub(crate) mod examples;
pub(crate) mod participants;
pub(crate) mod player;
pub(crate) mod queue;
pub(crate) mod round;
pub(crate) mod state;
