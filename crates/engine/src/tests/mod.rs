//! Tests of the whole engine, on tiny models that they write themselves unless marked otherwise.

mod batching;
mod loading;
mod prompts;
mod reference;
mod replies;
mod tiny;

use crate::{Message, Role, Sampling};

const GREEDY: Sampling = Sampling { temperature: 0.0, top_p: 1.0, max_tokens: 12 };
const WARM: Sampling = Sampling { temperature: 0.9, top_p: 0.95, max_tokens: 12 };

fn chat(system: &str, question: &str) -> [Message; 2] {
    [Message::new(Role::System, system), Message::new(Role::User, question)]
}
