//! `local:` models, on the embedded engine.

use std::sync::Arc;

use super::{Model, Sampling};

/// Loads nothing until the model is prepared or first called.
pub(super) fn open(name: &str, sampling: Sampling) -> Arc<dyn Model> {
    todo!()
}
