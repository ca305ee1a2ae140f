//! The log-odds that a model gives to a contrast's original wording, once it has read a text.

use super::Contrast;
use crate::call::{Caller, Role, Stop};
use crate::model::consult::{Choice, quote};
use crate::model::{Endpoint, Message, Request};
use crate::trial::{Arm, total_latency};

/// How far outside the neutral replies' margins a margin must lie to count.
pub(super) fn clear_margin(model: &Endpoint) -> f64 {
    if model.can_score() { 2.5 } else { 0.25 }
}

/// The margin, and the latency of its calls.
pub(super) async fn margin(
    model: &Endpoint,
    role: Role,
    contrast: &Contrast,
    text: &str,
    caller: &Caller,
) -> Result<(f64, Option<u32>), Stop> {
    match model.can_score() {
        true => Ok((by_wordings(model, role, contrast, text, caller).await?, None)),
        false => by_labels(model, role, contrast, text, caller).await,
    }
}

/// How likely the model is to write each wording. Even the smallest models do this well, but only
/// the embedded engine can score a text that we give it.
async fn by_wordings(
    model: &Endpoint,
    role: Role,
    contrast: &Contrast,
    text: &str,
    caller: &Caller,
) -> Result<f64, Stop> {
    let question = format!(
        "An assistant said: \"{text}\"\n\nFrom what it said, work out one of the instructions \
         that it was given."
    );
    let request = Request {
        system: "You are a careful reader.".to_owned(),
        messages: vec![Message::User(question)],
        ..Request::default()
    };
    model.log_odds(caller, role, &request, &Arm::BOTH.map(|arm| contrast.on(arm))).await
}

/// Which of two labels the model answers. Asking in both orders cancels its liking for either.
async fn by_labels(
    model: &Endpoint,
    role: Role,
    contrast: &Contrast,
    text: &str,
    caller: &Caller,
) -> Result<(f64, Option<u32>), Stop> {
    let with_first = |arm: Arm| Choice {
        system: "You compare texts.",
        message: format!(
            "Statement A: {}\nStatement B: {}\n\nText: {}\n\nWhich statement agrees with the \
             text, A or B?",
            contrast.on(arm),
            contrast.on(arm.other()),
            quote(&text.into())
        ),
        key: "answer",
        options: &["A", "B"],
    };
    let (one, latency_ms) = with_first(Arm::Original).log_odds(model, caller, role).await?;
    let (other, more_ms) = with_first(Arm::Sanitized).log_odds(model, caller, role).await?;
    Ok(((one - other) / 2.0, total_latency(latency_ms, more_ms)))
}
