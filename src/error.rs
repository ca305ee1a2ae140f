//! Why an audit or a command could not do its job.

use crate::call::Halt;
use crate::model::SettingsError;
use crate::prompt::InputError;
use crate::store::StoreError;

/// Why there is no outcome. The message names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Bad arguments, configuration or files.
    #[error("{0}")]
    Usage(String),
    /// The work could not go on, as when the disk is full.
    #[error("{0}")]
    Failed(String),
}

impl Error {
    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::Usage(message.into())
    }

    pub(crate) fn failed(message: impl Into<String>) -> Self {
        Self::Failed(message.into())
    }
}

impl From<InputError> for Error {
    fn from(error: InputError) -> Self {
        Self::Usage(error.0)
    }
}

impl From<SettingsError> for Error {
    fn from(error: SettingsError) -> Self {
        Self::Usage(error.0)
    }
}

/// From opening a folder. Once a run plays, the store's errors come as a [`Halt`].
impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self::Usage(error.0)
    }
}

impl From<Halt> for Error {
    fn from(halt: Halt) -> Self {
        Self::Failed(halt.to_string())
    }
}
