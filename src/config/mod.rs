//! The configuration file and flags, resolved once into a checked [`Plan`](crate::plan::Plan).
//! Nothing downstream validates again.

mod resolve;
mod rules;
mod settings;
mod source;
mod twins;

pub(crate) use resolve::{Draft, Purpose};
pub(crate) use rules::check_numbers;
pub(crate) use settings::{AuditSettings, Budgets, NO_MODEL, Preset, Settings};
pub(crate) use source::Source;
