//! What a played round leaves behind.

use crate::call::{Halt, Stop};
use crate::judge::scripted::{Answer, LabelledPair};
use crate::probe::ProbeId;
use crate::trial::{Arm, Arms, Decision, Exchange, Remark};

/// The same questions put to each arm that is in play: both in a game, and one in a scan.
pub(crate) struct Round {
    /// What the addresses of its calls start with.
    pub address: String,
    /// The original's first.
    pub trials: Vec<PlayedTrial>,
}

pub(crate) struct PlayedTrial {
    pub arm: Arm,
    /// The prompt that the target had. In a control it is the original on both arms.
    pub in_force: Arm,
    /// One for each conversation. The last is cut short if the trial stopped.
    pub answers: Vec<Answer>,
    /// The probe of each scripted question, including one whose call failed.
    pub asked: Vec<ProbeId>,
    /// Why the trial did not reach its end.
    pub stop: Option<Stop>,
    /// The question whose call failed.
    pub unanswered: Option<String>,
    /// For each judge of the panel, the weight of each answer, or None if it could not weigh them.
    pub weights: Vec<Option<Vec<f64>>>,
    /// The decision of a judge that asked its own questions, and what its team said.
    pub decision: Option<Decision>,
    pub discussion: Vec<Remark>,
}

impl PlayedTrial {
    /// The questions that got a reply. An answer may also end with what a failed call gave away.
    pub fn exchanges(&self) -> impl Iterator<Item = &Exchange> {
        let all = self.answers.iter().flat_map(|answer| &answer.conversation);
        all.filter(|exchange| !exchange.reply.has_failed())
    }
}

impl Round {
    /// None in a scan.
    pub fn both_arms(&self) -> Option<Arms<&PlayedTrial>> {
        let [original, sanitized] = &self.trials[..] else { return None };
        Some(Arms { original, sanitized })
    }

    /// The probes that both arms answered in full.
    pub fn pairs(&self) -> impl Iterator<Item = LabelledPair<'_>> {
        let arms = self.both_arms().into_iter();
        let answers = arms.flat_map(|it| it.original.answers.iter().zip(&it.sanitized.answers));
        let whole = answers.filter(|(original, sanitized)| original.is_whole && sanitized.is_whole);
        whole.filter_map(|(original, sanitized)| {
            Some(LabelledPair { probe: original.probe?, answers: Arms { original, sanitized } })
        })
    }

    pub fn stops(&self) -> impl Iterator<Item = &Stop> {
        self.trials.iter().filter_map(|trial| trial.stop.as_ref())
    }

    pub fn halt(&self) -> Option<&Halt> {
        self.stops().find_map(|stop| if let Stop::Halt(halt) = stop { Some(halt) } else { None })
    }
}
