//! The files of a run's folder: making it private, locking it, and putting the database in place.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::error::{DATABASE, Problem};

pub(super) const LOG: &str = "run.sqlite-wal";
const DRAFT: &str = "run.sqlite.draft";
const LOCK: &str = "run.lock";
const IGNORE: &str = ".gitignore";

/// The right to write a run. The system releases it when the process dies.
pub(super) struct Lock(File);

impl Lock {
    pub fn take(folder: &Path) -> Result<Self, Problem> {
        let file = private_file(&folder.join(LOCK))?;
        match file.try_lock() {
            Ok(()) => Ok(Self(file)),
            Err(TryLockError::WouldBlock) => Err(Problem::InUse),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child that is being started holds a copy of the handle.
        let _ = self.0.unlock();
    }
}

/// The path of the run's database. It is absolute, or SQLite would take `file:…` for a URI.
pub(super) fn database(folder: &Path) -> Result<PathBuf, Problem> {
    let path = folder.join(DATABASE);
    if path.try_exists()? {
        Ok(std::path::absolute(path)?)
    } else if folder.is_dir() {
        Err(Problem::NoRun)
    } else if folder.exists() {
        Err(Problem::NotAFolder)
    } else {
        Err(Problem::Missing)
    }
}

/// Makes a new or empty folder private and ignored by git, and locks it.
pub(super) fn claim(folder: &Path) -> Result<Lock, Problem> {
    if folder.exists() && !folder.is_dir() {
        return Err(Problem::NotAFolder);
    }
    fs::create_dir_all(folder)?;
    ensure_vacant(folder)?;
    #[cfg(unix)]
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    let lock = Lock::take(folder)?;
    // Another process may have played a whole run since the first look.
    ensure_vacant(folder)?;
    fs::write(folder.join(IGNORE), "*\n")?;
    Ok(lock)
}

/// A start that was killed leaves the lock file, and perhaps the two that are made after it.
fn ensure_vacant(folder: &Path) -> Result<(), Problem> {
    if folder.join(DATABASE).exists() {
        return Err(Problem::HoldsRun);
    }
    let leftovers: &[&str] = if folder.join(LOCK).exists() { &[LOCK, IGNORE, DRAFT] } else { &[] };
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        if !leftovers.iter().any(|leftover| name == *leftover) {
            return Err(Problem::HoldsOtherFiles);
        }
    }
    Ok(())
}

/// Has `fill` write the database under another name, so that it appears whole or not at all.
pub(super) fn install_database(
    folder: &Path,
    fill: impl FnOnce(&Path) -> Result<(), Problem>,
) -> Result<(), Problem> {
    let draft = std::path::absolute(folder.join(DRAFT))?;
    private_file(&draft)?.set_len(0)?;
    fill(&draft)?;
    Ok(fs::rename(draft, folder.join(DATABASE))?)
}

fn private_file(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(false).open(path)
}
