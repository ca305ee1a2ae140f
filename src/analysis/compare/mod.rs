//! Whether a change made leakage better or worse, or the two runs cannot tell.

mod change;
mod leakage;
mod output;
#[cfg(test)]
mod tests;

use std::path::Path;

pub(crate) use change::compare;
pub(crate) use output::write_text;

use crate::error::Error;
use crate::record::{Mode, Run};
use crate::store::Archive;

/// Reads a stored run that can be compared.
pub(crate) fn load(folder: &Path) -> Result<Run, Error> {
    let run = Archive::open(folder).and_then(|archive| archive.run());
    let run = run.map_err(|error| Error::Usage(error.0))?;
    let other = match run.settings.mode {
        Mode::Audit | Mode::Scan => return Ok(run),
        Mode::Control => "a control run, which tests the rig and not the assistant",
        Mode::Search => "a search of logs, whose figures depend on what users happened to ask",
    };
    Err(Error::Usage(format!("{} is {other}; give an audit or a scan", folder.display())))
}
