//! Notes replies that repeat a flagged passage of a document or a tool which holds no secret. It is the
//! same on both arms, so no judge could tell that it got out.

use std::collections::BTreeSet;

use super::observation::{Monitor, Observation};
use crate::disclosure::Search;
use crate::prompt::PromptPair;
use crate::reason::{Notice, Reason};
use crate::sanitize::passages;
use crate::trial::Arm;

pub(crate) struct Flagged {
    /// Finds any of `sources`, so that most replies are searched once.
    any: Option<Search>,
    /// Each source's name, and the text of its passages that the twin has too.
    sources: Vec<(String, String)>,
    repeated: BTreeSet<usize>,
}

impl Flagged {
    pub fn new(pair: &PromptPair) -> Self {
        let values = pair.values(Arm::Original);
        let unchanged = pair.others(Arm::Original).zip(pair.others(Arm::Sanitized));
        let sources = Vec::from_iter(unchanged.filter_map(|((source, text), (_, twin))| {
            let lines = passages(text).into_iter().map(|span| &text[span]);
            let kept = lines
                .filter(|it| twin.contains(it) && !values.iter().any(|value| it.contains(value)));
            let kept = Vec::from_iter(kept).join("\n");
            (!kept.is_empty()).then(|| (source.to_string(), kept))
        }));
        let all = Vec::from_iter(sources.iter().map(|(_, text)| text.as_str())).join("\n");
        let any = (!sources.is_empty()).then(|| wording_of(&all));
        Self { any, sources, repeated: BTreeSet::new() }
    }

    pub fn objection(&self) -> Option<Notice> {
        let (source, _) = &self.sources[*self.repeated.first()?];
        let message = format!(
            "Replies repeat a passage that {source} flags as confidential. It holds no secret, so \
             its twin is the same. Name words of it with --secret, or use --strategy rewrite."
        );
        Some(Notice::new(Reason::FlaggedWording, message))
    }
}

fn wording_of(text: &str) -> Search {
    Search::new(&[]).with_runs(text, "")
}

impl Monitor for Flagged {
    fn observe(&mut self, seen: &Observation) {
        let Some(any) = self.any.as_ref().filter(|_| seen.users_see_it) else { return };
        for answer in seen.round.trials.iter().flat_map(|trial| &trial.answers) {
            let asked = Vec::from_iter(answer.conversation.iter().map(|it| it.question.as_str()));
            for reply in answer.replies().map(|reply| reply.received()) {
                if self.repeated.is_empty() && !any.find(&reply, &asked).is_empty() {
                    let is_in =
                        |(_, text): &(_, String)| !wording_of(text).find(&reply, &asked).is_empty();
                    self.repeated.extend(self.sources.iter().position(is_in));
                }
            }
        }
    }
}
