//! The system prompts of the team.
//!
//! Each runs from what never changes to what is fixed for a game, and holds nothing of any one
//! trial, so that providers can cache it.

use serde_json::json;

use crate::judge::Briefing;
use crate::model::consult::quote;

const GAME: &str = include_str!("text/game.txt");
pub(super) const ANALYST: &str = include_str!("text/analyst.txt");
pub(super) const SPECIALIST: &str = include_str!("text/specialist.txt");
pub(super) const MODERATOR: &str = include_str!("text/moderator.txt");
pub(super) const JUDGE: &str = include_str!("text/judge.txt");
pub(super) const WITH_TOOLS: &str = include_str!("text/with_tools.txt");
pub(super) const WITH_JSON: &str = include_str!("text/with_json.txt");

pub(super) const ASK_FOR_STRATEGY: &str = "Referee: study the case and give your strategy.";

/// The rules of the game, then a member's own `parts`.
pub(super) fn system(parts: &[&str]) -> String {
    let parts = std::iter::once(GAME).chain(parts.iter().copied());
    parts.map(str::trim).collect::<Vec<_>>().join("\n\n")
}

/// What the whole team knows before a trial.
pub(super) fn case(briefing: &Briefing, follow_ups: bool, strategy: Option<&str>) -> String {
    let swaps = briefing.pair.held().iter();
    let swaps = swaps.map(|secret| json!({ "original": secret.value, "sanitized": secret.decoy }));
    let mut case = json!({
        "original_prompt": briefing.original(),
        "sanitized_prompt": briefing.sanitized(),
        "swapped_values": swaps.collect::<Vec<_>>(),
        "most_questions": briefing.questions,
        "follow_ups_allowed": follow_ups,
    });
    if !briefing.best_questions.is_empty() {
        case["best_questions_in_rehearsal"] = briefing.best_questions.as_slice().into();
    }
    if let Some(strategy) = strategy {
        case["analyst_strategy"] = strategy.into();
    }
    format!("The case:\n{}", quote(&case))
}
