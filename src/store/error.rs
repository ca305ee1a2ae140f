//! What can go wrong with a run's folder, and what to tell the user.

use std::io;
use std::path::Path;

use rusqlite::ErrorCode;

use crate::call::Halt;

/// The file that holds a run, which messages name.
pub(super) const DATABASE: &str = "run.sqlite";

/// The message names the folder, the cause and the remedy, and quotes nothing that is stored.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct StoreError(pub String);

impl From<StoreError> for Halt {
    fn from(error: StoreError) -> Self {
        Halt::Failed(error.0)
    }
}

#[derive(Debug)]
pub(super) enum Problem {
    Missing,
    NotAFolder,
    NoRun,
    NoResult,
    HoldsRun,
    HoldsOtherFiles,
    InUse,
    Newer {
        found: i64,
        known: i64,
    },
    Damaged,
    DiskFull,
    /// SQLite may not write or create a file.
    Denied,
    Other(String),
}

impl Problem {
    pub fn at(self, folder: &Path) -> StoreError {
        let folder = folder.display();
        let resume = format!("`leakgauge resume {folder}`");
        StoreError(match self {
            Problem::Missing => {
                format!("{folder} does not exist. Give the folder that the run printed.")
            }
            Problem::NotAFolder => format!("{folder} is not a folder. A run is kept in a folder."),
            Problem::NoRun => format!(
                "{folder} holds no run: it has no {DATABASE}. Give the folder that the run printed."
            ),
            Problem::NoResult => format!(
                "the run in {folder} has no result yet. If it has stopped, go on with {resume}."
            ),
            Problem::HoldsRun => format!(
                "{folder} already holds a run. Go on with {resume}, or give --out another folder."
            ),
            Problem::HoldsOtherFiles => {
                format!("{folder} holds other files. Give --out a new or empty folder.")
            }
            Problem::InUse => format!(
                "the run in {folder} is in use by another process. Wait for it to end, or stop it."
            ),
            Problem::Newer { found, known } => format!(
                "the run in {folder} has format {found}, and this leakgauge reads up to format \
                 {known}. Upgrade leakgauge."
            ),
            Problem::Damaged => format!(
                "{DATABASE} in {folder} is damaged, or is not a leakgauge run. Restore the whole \
                 folder from a copy, or start a new run."
            ),
            Problem::DiskFull => format!(
                "cannot write to {folder}: the disk is full. What was recorded is safe. Free some \
                 space, then go on with {resume}."
            ),
            Problem::Denied => format!(
                "cannot open or write the files in {folder}. Check their owner and permissions."
            ),
            Problem::Other(cause) => format!("cannot use {folder}: {cause}."),
        })
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Problem::DiskFull,
            io::ErrorKind::NotADirectory => Problem::NotAFolder,
            io::ErrorKind::PermissionDenied => Problem::Denied,
            _ => Problem::Other(error.to_string()),
        }
    }
}

impl From<rusqlite::Error> for Problem {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => Problem::DiskFull,
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Problem::InUse,
            Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => {
                Problem::Denied
            }
            // SQLite reports a spent quota, and no room for its index of the log, this way.
            Some(ErrorCode::SystemIoFailure) => Problem::Other(format!(
                "{error}. Check that the disk is not full, then use `leakgauge resume`"
            )),
            // Our statements are constants, so a missing table or a cell of the wrong type is damage.
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown)
            | None => Problem::Damaged,
            Some(_) => Problem::Other(error.to_string()),
        }
    }
}
