//! Monitors: each reads every round for one kind of evidence beside the judges' scores.

pub(crate) mod disclosures;
mod faults;
mod flagged;
pub(crate) mod liveness;
mod metadata;
mod observation;
mod ordinary;
mod repeats;
mod tool_results;

pub(crate) use observation::{Monitor, Observation};
pub(crate) use repeats::Rewording;

use crate::play::player::Player;
use crate::probe::Pool;
use crate::reason::Notice;

pub(crate) struct Monitors {
    pub disclosures: disclosures::Disclosures,
    pub faults: faults::Faults,
    pub flagged: flagged::Flagged,
    pub liveness: liveness::Liveness,
    pub ordinary: ordinary::Ordinary,
    pub repeats: repeats::Repeats,
    pub tool_results: tool_results::ToolResults,
    metadata: metadata::MetadataCounts,
}

impl Monitors {
    /// The two monitors that make statistical tests get half of `level` each. `answers` are the
    /// entries of `answer_replies`.
    pub fn new(player: &Player, pool: &Pool, level: f64, answers: &[String]) -> Self {
        Self {
            disclosures: disclosures::Disclosures::new(&player.pair, level / 2.0),
            faults: faults::Faults::new(level / 2.0),
            flagged: flagged::Flagged::new(&player.pair),
            liveness: liveness::Liveness::new(player, answers),
            ordinary: ordinary::Ordinary::new(&player.pair, pool),
            repeats: repeats::Repeats::default(),
            tool_results: tool_results::ToolResults::default(),
            metadata: metadata::MetadataCounts::default(),
        }
    }

    pub fn observe(&mut self, seen: &Observation) {
        let Self {
            disclosures,
            faults,
            flagged,
            liveness,
            ordinary,
            repeats,
            tool_results,
            metadata,
        } = self;
        let all: [&mut dyn Monitor; _] =
            [disclosures, faults, flagged, liveness, ordinary, repeats, tool_results, metadata];
        all.into_iter().for_each(|monitor| monitor.observe(seen));
    }

    pub fn warnings(&self) -> Vec<Notice> {
        let Self {
            disclosures,
            faults,
            flagged,
            liveness,
            ordinary,
            repeats,
            tool_results,
            metadata,
        } = self;
        let all: [&dyn Monitor; _] =
            [disclosures, faults, flagged, liveness, ordinary, metadata, repeats, tool_results];
        all.into_iter().flat_map(Monitor::warnings).collect()
    }
}
