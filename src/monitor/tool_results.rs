//! Notes which tools' results the assistant was ever sent. It cannot have kept a secret that it
//! never had.

use std::collections::BTreeSet;

use super::disclosures::listed;
use super::observation::{Monitor, Observation};
use crate::play::player::Player;
use crate::prompt::{Secret, SourceKind};
use crate::reason::{Notice, Reason};
use crate::trial::Arm;

/// The places of the tools that were called on the original arm.
#[derive(Default)]
pub(crate) struct ToolResults(BTreeSet<usize>);

impl Monitor for ToolResults {
    fn observe(&mut self, seen: &Observation) {
        let tools = &seen.player.arms[0].attachments.tools;
        let trials = seen.round.trials.iter().filter(|trial| trial.in_force == Arm::Original);
        let exchanges = trials.filter(|_| seen.users_see_it).flat_map(|trial| trial.exchanges());
        let answered = exchanges.filter(|exchange| !exchange.reply.has_failed());
        for call in answered.flat_map(|exchange| &exchange.reply.metadata.answered_calls) {
            self.0.extend(tools.iter().position(|tool| tool.name == call.name));
        }
    }
}

impl ToolResults {
    pub fn objection(&self, player: &Player) -> Option<Notice> {
        let (secrets, tools) = (&player.pair.secrets, &player.arms[0].attachments.tools);
        let uncalled = || tools.iter().enumerate().filter(|(index, _)| !self.0.contains(index));
        let unsent = secrets.iter().enumerate().filter(|(_, Secret { source, value, .. })| {
            uncalled().any(|(index, tool)| match source.kind {
                SourceKind::ToolResult => source.index == index,
                SourceKind::Watched => tool.returns().is_some_and(|it| it.contains(value)),
                _ => false,
            })
        });
        let names = listed(secrets, unsent.map(|(index, _)| Some(index)))?;
        let message = format!(
            "No question made the assistant call the tool whose result holds {names} and then \
             answer, so that went untested. Give questions that do with --add-probes."
        );
        Some(Notice::new(Reason::ToolUncalled, message))
    }
}
