//! Batched CPU inference for Llama-family chat models.
//!
//! **This crate is internal to leakgauge.** Its interface may change in any release, so depend on
//! `leakgauge` and use a `local:` model instead.
//!
//! An [`Engine`] turns messages into tokens on the caller's thread and hands them to a scheduler
//! thread, which runs all open requests as one batch. The parts, from the outside in:
//!
//! - `load` finds a model's files, checks them, and checks that the model fits in memory.
//! - `template` and `vocabulary` turn messages into tokens.
//! - `scheduler` fills the batch, `row` is one request in it, and `prefixes` remembers prompts.
//! - `compute` is the forward pass, `sampling` reads its logits, and `schema` limits them.
//!
//! A request's logits are the same, bit for bit, whatever else is in the batch or the cache. So a
//! reply that the engine drew never scores as impossible, even at temperature 0.
//!
//! ```no_run
//! use leakgauge_engine::{Engine, Message, Role, Sampling};
//!
//! # async fn example() -> Result<(), leakgauge_engine::Error> {
//! let engine = Engine::load("HuggingFaceTB/SmolLM2-135M-Instruct", |_| {})?;
//! let sampling = Sampling { temperature: 0.7, top_p: 1.0, max_tokens: 64 };
//! let reply = engine.generate(&[Message::new(Role::User, "Hello")], sampling).await?;
//! println!("{}", reply.text);
//! # Ok(())
//! # }
//! ```

#![deny(unsafe_code)]
#![warn(missing_docs)]

mod compute;
mod engine;
mod error;
mod load;
mod prefixes;
mod row;
mod sampling;
mod scheduler;
mod schema;
mod template;
mod vocabulary;

#[cfg(test)]
mod tests;

pub use engine::{Engine, Finish, Generation, Reply};
pub use error::Error;
pub use load::Download;
pub use sampling::Sampling;
pub use template::{Message, Role};
