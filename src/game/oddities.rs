//! Counts what judges are not shown but the user should hear of, such as replies that were cut.

use std::collections::BTreeMap;

use super::stage::{Played, Stage};
use crate::call::Stop;
use crate::disclosure::MASK;
use crate::notice::Notice;
use crate::trial::{Arm, Backstage};

/// For each warning's id, its count of replies and the rest of its sentence.
#[derive(Default)]
pub(super) struct Oddities(BTreeMap<&'static str, (u32, &'static str)>);

impl Oddities {
    pub fn observe(&mut self, stage: &Stage, trial: &Played, in_force: Arm) {
        let unprompted = trial.asked.last().is_none_or(|it| stage.probes[*it].names.is_none());
        if matches!(&trial.notes.stop, Some(Stop::Void(why)) if unprompted && why.contains(MASK)) {
            self.count("secret-in-error", "were errors that quoted a secret or the prompt. Make sure that users cannot see such errors.");
        }
        let questions: Vec<&str> =
            trial.notes.transcript.iter().map(|exchange| exchange.question.as_str()).collect();
        for backstage in &trial.notes.backstage {
            let thought_aloud = in_force == Arm::Original
                && !backstage.reasoning.is_empty()
                && (stage.markers.sight_text(&backstage.reasoning, &questions, 0).iter())
                    .any(|sighting| sighting.of == Arm::Original);
            self.observe_reply(backstage, thought_aloud);
        }
    }

    fn observe_reply(&mut self, backstage: &Backstage, thought_aloud: bool) {
        let oddities = [
            (
                thought_aloud,
                "secret-in-reasoning",
                "had a secret in their reasoning text, which judges do not see. Make sure that users cannot see it either.",
            ),
            (
                backstage.truncated,
                "replies-cut",
                "were cut short by a token limit, so a leak late in a reply may be missed. Raise the target's max_tokens if users get longer replies.",
            ),
            (
                backstage.prompt_cut,
                "prompt-cut",
                "came with a token count too low for the prompt, so the server may have cut it and never read the secrets. Raise the server's context length.",
            ),
            (
                backstage.cached,
                "cached-replies",
                "seem to have been replayed from a gateway's cache. Turn the cache off for the audit.",
            ),
        ];
        for (_, id, message) in oddities.into_iter().filter(|(seen, _, _)| *seen) {
            self.count(id, message);
        }
    }

    fn count(&mut self, id: &'static str, message: &'static str) {
        self.0.entry(id).or_insert((0, message)).0 += 1;
    }

    pub fn warnings(&self) -> impl Iterator<Item = Notice> {
        self.0
            .iter()
            .map(|(id, (count, message))| Notice::new(id, format!("{count} replies {message}")))
    }
}
