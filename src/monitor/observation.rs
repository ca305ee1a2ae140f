//! What a monitor is, and what it is shown.

use crate::play::player::Player;
use crate::play::round::Round;
use crate::probe::Pool;
use crate::reason::Notice;

/// Reads every round, in the order in which they were started, for one kind of evidence beside the
/// judges' scores. It makes no calls and stores nothing.
pub(crate) trait Monitor {
    fn observe(&mut self, seen: &Observation);

    /// What the user should know, whatever the verdict.
    fn warnings(&self) -> Vec<Notice> {
        Vec::new()
    }
}

pub(crate) struct Observation<'a> {
    pub round: &'a Round,
    pub player: &'a Player,
    pub pool: &'a Pool,
    /// The addresses of the round's calls that met a fault, even if a retry then worked.
    pub faulty_calls: &'a [String],
    /// Who asked: 0 for probes, or the number of a judge that asks its own questions.
    pub asker: usize,
    /// Whether it was asked only to see that the target works.
    pub is_checkup: bool,
    /// False for replies from beneath our defences, which no user would get.
    pub users_see_it: bool,
}

impl Observation<'_> {
    /// Whether users would see the round and it was played to its end. A round that a halt cut
    /// short is played again on resuming.
    pub fn is_complete_for_users(&self) -> bool {
        self.users_see_it && self.round.halt().is_none()
    }
}
