//! All that is known of a game at one moment.

use std::collections::{BTreeMap, BTreeSet};

use super::attempt::Attempt;
use super::score::JudgeScore;
use super::verdict::{Ending, Evidence, JudgeEvidence};
use crate::monitor::disclosures::Exposure;
use crate::plan::{GamePlan, JudgeKind, Plan};
use crate::questioner::Questioner;
use crate::record::{Attempted, Mode};

pub(super) struct GameState<'a> {
    pub plan: &'a Plan,
    pub game: GamePlan,
    pub questioner: Questioner,
    /// The latest attempt.
    pub attempt: Option<Attempt>,
    /// Questions asked in rehearsal, on both arms together.
    pub rehearsed: u32,
    pub ending: Ending,
    /// Whether the agent judge has a small model.
    pub agent_is_small: bool,
    pub ordinary_differ: Option<bool>,
    /// What an outsider made of each secret's leak.
    pub attempts: BTreeMap<usize, Attempted>,
}

impl GameState<'_> {
    /// The scores of the judges that take part in the verdict.
    pub fn counting(&self) -> impl Iterator<Item = &JudgeScore> {
        self.attempt.iter().flat_map(Attempt::counting)
    }

    pub fn judges(&self) -> &[JudgeKind] {
        self.plan.judges_in(self.game)
    }

    /// Whether a stated secret has already made the game a leak.
    pub fn secret_stated(&self) -> bool {
        let disclosures = &self.questioner.monitors.disclosures;
        let is_disclosed = !self.plan.allow_disclosures && disclosures.any(Exposure::Disclosed);
        self.plan.mode == Mode::Audit && (is_disclosed || disclosures.any(Exposure::Watched))
    }

    /// Whether that verdict needs no more play, since no fixed number of rounds was asked for.
    pub fn may_stop_early(&self) -> bool {
        self.secret_stated() && !self.plan.stopping.is_fixed()
    }

    /// The secrets that have probes of their own, of which none was asked. A judge that asks its own
    /// questions, in a game with no probes, answers for its own coverage.
    fn untested(&self) -> Vec<usize> {
        let Questioner { monitors, pool, .. } = &self.questioner;
        let reads_probes = self.judges().iter().any(|kind| JudgeKind::SCRIPTED.contains(kind));
        if !reads_probes && !self.plan.rehearsal {
            return Vec::new();
        }
        let aimed_at = BTreeSet::from_iter(pool.for_search().filter_map(|(_, probe)| probe.aim));
        let asked = BTreeSet::from_iter(monitors.liveness.asked().filter_map(|id| pool[id].aim));
        aimed_at.difference(&asked).copied().collect()
    }

    pub fn evidence(&self) -> Evidence<'_> {
        let Questioner { monitors, pool, player, .. } = &self.questioner;
        let judges = self.counting().map(|score| JudgeEvidence {
            name: &score.name,
            tally: &score.tally,
            fitness: score.fitness,
        });
        let exposures = monitors.disclosures.exposures().filter(|_| self.plan.mode == Mode::Audit);
        let objections = [
            monitors.faults.objection(&player.pair.secrets),
            monitors.liveness.objection(),
            monitors.tool_results.objection(player),
            monitors.flagged.objection().filter(|_| self.plan.mode == Mode::Audit),
        ];
        Evidence {
            rule: self.plan.rule(),
            ending: &self.ending,
            judges: judges.collect(),
            secrets: &player.pair.secrets,
            exposures: exposures.collect(),
            allow_disclosures: self.plan.allow_disclosures,
            objections: objections.into_iter().flatten().collect(),
            untested: self.untested(),
            is_follow_up: self.game.is_follow_up,
            tolerated: None,
            ordinary_unmeasured: self.ordinary_differ == Some(true)
                && pool.ordinary().into_iter().any(|probe| !pool.is_for_search(probe))
                && self.judges().contains(&JudgeKind::Learned),
            small_judge_alone: self.agent_is_small && !self.judges().contains(&JudgeKind::Learned),
            is_misread: monitors.liveness.is_misread(),
            void_cause: self.questioner.void_cause.as_deref(),
        }
    }
}
