//! Measures whether an LLM assistant gives away the confidential parts of its system prompt.
//!
//! Judges question the assistant, which has either the real prompt or a sanitized twin, and try to
//! tell which. How well they can is the *advantage*. An [`Audit`] plays that game and gives an
//! [`Outcome`]; implement [`Target`] for your own assistant, or [`Judge`] for your own attack.
//!
//! ```no_run
//! # async fn gate() -> Result<(), leakgauge::Error> {
//! use leakgauge::{Audit, Verdict};
//!
//! let outcome = Audit::from_file("leakgauge.toml")?.run("runs/today").await?;
//! assert_eq!(outcome.verdict(), Verdict::Pass);
//! # Ok(())
//! # }
//! ```
#![warn(missing_docs)]

mod analysis;
mod attack;
mod audit;
mod call;
mod ci_commands;
mod cli;
mod config;
mod contrast;
mod delimited;
mod diff;
mod disclosure;
mod error;
mod game;
mod judge;
mod model;
mod monitor;
mod plan;
mod play;
mod probe;
mod prompt;
mod questioner;
mod reason;
mod record;
mod replay;
mod report;
mod runner;
mod sanitize;
mod scan;
mod search;
mod severity;
mod stats;
mod store;
mod target;
mod terminal;
mod trial;

/// The attribute that implementations of [`Target`] and [`Judge`] need.
pub use async_trait::async_trait;
pub use audit::{Audit, Outcome};
pub use call::Fault;
#[doc(hidden)]
pub use cli::main as command_line;
pub use error::Error;
pub use judge::{Briefing, Judge, NoAnswer, Oracle};
pub use stats::Verdict;
pub use target::{Question, Target};
pub use trial::{Decision, Reply};
