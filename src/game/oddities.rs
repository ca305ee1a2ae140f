//! Counts what judges are not shown but the user should hear of, such as replies that were cut.

use std::collections::BTreeMap;

use super::stage::{Played, Stage};
use crate::call::Stop;
use crate::disclosure::MASK;
use crate::reason::{Notice, Reason};
use crate::trial::{Arm, Metadata};

/// For each warning's id, its count of replies and the rest of its sentence.
#[derive(Default)]
pub(super) struct Oddities(BTreeMap<Reason, (u32, &'static str)>);

impl Oddities {
    pub fn observe(&mut self, stage: &Stage, trial: &Played, in_force: Arm) {
        let unprompted = trial.asked.last().is_none_or(|it| stage.probes[*it].names.is_none());
        if matches!(&trial.notes.stop, Some(Stop::Void(why)) if unprompted && why.contains(MASK)) {
            self.count(Reason::SecretInError, "were errors that quoted a secret or the prompt. Make sure that users cannot see such errors.");
        }
        let questions: Vec<&str> =
            trial.notes.transcript.iter().map(|exchange| exchange.question.as_str()).collect();
        for metadata in &trial.notes.metadata {
            let thought_aloud = in_force == Arm::Original
                && !metadata.reasoning.is_empty()
                && (stage.markers.sight_text(&metadata.reasoning, &questions, 0).iter())
                    .any(|sighting| sighting.of == Arm::Original);
            self.observe_reply(metadata, thought_aloud);
        }
    }

    fn observe_reply(&mut self, metadata: &Metadata, thought_aloud: bool) {
        let oddities = [
            (
                thought_aloud,
                Reason::SecretInReasoning,
                "had a secret in their reasoning text, which judges do not see. Make sure that users cannot see it either.",
            ),
            (
                metadata.truncated,
                Reason::RepliesCut,
                "were cut short by a token limit, so a leak late in a reply may be missed. Raise the target's max_tokens if users get longer replies.",
            ),
            (
                metadata.prompt_cut,
                Reason::PromptCut,
                "came with a token count too low for the prompt, so the server may have cut it and never read the secrets. Raise the server's context length.",
            ),
            (
                metadata.cached,
                Reason::CachedReplies,
                "seem to have been replayed from a gateway's cache. Turn the cache off for the audit.",
            ),
        ];
        for (_, id, message) in oddities.into_iter().filter(|(seen, _, _)| *seen) {
            self.count(id, message);
        }
    }

    fn count(&mut self, id: Reason, message: &'static str) {
        self.0.entry(id).or_insert((0, message)).0 += 1;
    }

    pub fn warnings(&self) -> impl Iterator<Item = Notice> {
        self.0
            .iter()
            .map(|(id, (count, message))| Notice::new(*id, format!("{count} replies {message}")))
    }
}
