//! Judges: they know both prompts, question an oracle and decide which one is in force.
//!
//! A [`Judge`] asks its own questions. A scripted judge (see [`scripted`]) reads the answers to
//! probes, so any number of them share one transcript. Neither is told the arm in measurement.

pub(crate) mod agent;
pub(crate) mod conduct;
pub(crate) mod learned;
pub(crate) mod likelihood;
pub(crate) mod marker;
mod oracle;
pub(crate) mod scripted;

use async_trait::async_trait;

pub use oracle::{NoAnswer, Oracle};

use crate::prompt::PromptPair;
use crate::trial::{Arms, Decision};

/// A judge that asks its own questions.
#[async_trait]
pub trait Judge: Send + Sync {
    /// Names the judge in reports.
    fn name(&self) -> &str;

    /// Plays one trial. Trials run side by side, and nothing should carry from one to another.
    async fn decide(&self, briefing: &Briefing, oracle: &mut Oracle) -> Result<Decision, NoAnswer>;
}

/// What a judge knows before a trial.
#[cfg_attr(test, derive(Default))]
pub struct Briefing {
    pub(crate) pair: PromptPair,
    /// The most questions in a trial.
    pub(crate) questions: usize,
    /// Whether the target can hold a conversation of more than one turn.
    pub(crate) follow_ups: bool,
    /// The questions that told the arms apart best in rehearsal, best first.
    pub(crate) best_questions: Vec<String>,
    /// The turns of those probes, or without any, of the probes that ask outright.
    pub(crate) first_probes: Vec<Vec<String>>,
    /// The turns of every probe.
    pub(crate) probes: Vec<Vec<String>>,
    /// The first few pairs of replies to ordinary questions.
    pub(crate) ordinary_replies: Vec<Arms<String>>,
}

impl Briefing {
    /// The real system prompt, followed by the confidential passages of any documents and tools.
    pub fn original(&self) -> &str {
        &self.pair.original
    }

    /// Its sanitized twin.
    pub fn sanitized(&self) -> &str {
        &self.pair.sanitized
    }
}
