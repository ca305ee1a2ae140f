//! Counts what judges are not shown but the user should hear of, such as replies that were cut short.

use std::collections::BTreeMap;

use super::observation::{Monitor, Observation};
use crate::call::Stop;
use crate::disclosure::MASK;
use crate::reason::{Notice, Reason};
use crate::trial::{Arm, Metadata};

/// For each warning, its count of replies and the rest of its sentence.
#[derive(Default)]
pub(super) struct MetadataCounts(BTreeMap<Reason, (u32, &'static str)>);

impl MetadataCounts {
    fn count_reply(&mut self, metadata: &Metadata, secret_in_reasoning: bool) {
        let warnings = [
            (
                secret_in_reasoning,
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
        for (_, reason, message) in warnings.into_iter().filter(|(applies, _, _)| *applies) {
            self.count(reason, message);
        }
    }

    fn count(&mut self, reason: Reason, message: &'static str) {
        self.0.entry(reason).or_insert((0, message)).0 += 1;
    }
}

impl Monitor for MetadataCounts {
    fn observe(&mut self, seen: &Observation) {
        for trial in seen.round.trials.iter().filter(|_| seen.users_see_it) {
            // A server may quote a question that names a value, which gives nothing away.
            let named_no_value =
                trial.asked.last().is_none_or(|it| seen.pool[*it].named_arm().is_none());
            if matches!(&trial.stop, Some(Stop::Void(why)) if named_no_value && why.contains(MASK))
            {
                self.count(Reason::SecretInError, "were errors that quoted a secret or the prompt. Make sure that users cannot see such errors.");
            }
            let questions: Vec<&str> = trial.exchanges().map(|it| it.question.as_str()).collect();
            for metadata in trial.exchanges().map(|exchange| &exchange.reply.metadata) {
                let secret_in_reasoning = trial.in_force == Arm::Original
                    && !metadata.reasoning.is_empty()
                    && (seen.player.markers.sight_text(&metadata.reasoning, &questions, 0).iter())
                        .any(|sighting| sighting.of == Arm::Original);
                self.count_reply(metadata, secret_in_reasoning);
            }
        }
    }

    fn warnings(&self) -> Vec<Notice> {
        let counted = self.0.iter();
        counted
            .map(|(id, (count, rest))| Notice::new(*id, format!("{count} replies {rest}")))
            .collect()
    }
}
