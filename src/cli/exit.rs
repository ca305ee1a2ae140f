//! How a command ends.

use std::io;

use crate::model::SettingsError;
use crate::prompt::InputError;

/// The exit code, or why the command could not do its job.
pub(crate) type Ending = Result<u8, Failure>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    /// Bad arguments, configuration or files.
    #[error("{0}")]
    Usage(String),
    /// The command could not go on.
    #[error("{0}")]
    Failed(String),
}

impl From<InputError> for Failure {
    fn from(error: InputError) -> Self {
        Self::Usage(error.0)
    }
}

impl From<SettingsError> for Failure {
    fn from(error: SettingsError) -> Self {
        Self::Usage(error.0)
    }
}

/// Writes to stdout, with styles only where they are wanted. A closed pipe ends quietly.
pub(crate) fn print(
    write: impl FnOnce(&mut dyn io::Write) -> io::Result<()>,
) -> Result<(), Failure> {
    use io::Write;
    let mut out = io::BufWriter::new(anstream::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::Failed(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}
