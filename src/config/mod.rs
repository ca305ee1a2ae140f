//! The configuration file and flags, resolved once into a checked [`Plan`](crate::plan::Plan).
//! Nothing downstream validates again.

mod reader;
mod resolve;
mod rules;
mod settings;
mod source;
mod twins;

pub(crate) use resolve::{Draft, Purpose};
pub(crate) use rules::check_numbers;
pub(crate) use settings::{AuditSettings, Budgets, DocumentSettings, NO_MODEL, Preset, Settings};
pub(crate) use source::Source;
pub(crate) use twins::Twin;
