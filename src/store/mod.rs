//! A run's folder and its SQLite file.

use std::path::Path;

use crate::record::Run;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct StoreError(pub String);

/// A stored run, opened for reading.
pub(crate) struct Archive;

impl Archive {
    pub fn open(folder: &Path) -> Result<Self, StoreError> {
        todo!()
    }

    pub fn run(&self) -> Result<Run, StoreError> {
        todo!()
    }
}
