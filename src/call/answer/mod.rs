//! What the answers of models, applications and commands have in common: their JSON, the reason
//! they give for ending, and the parts that a client receives beside the reply.

mod echo;
mod finish;
pub(crate) mod headers;
pub(crate) mod json;
mod lossless;
mod rest;
mod rules;
#[cfg(test)]
mod tests;

pub(crate) use echo::Sent;
pub(crate) use finish::Finish;
pub(crate) use rest::{Origin, Rest};
pub(crate) use rules::AnswerRules;
