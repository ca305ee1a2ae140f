//! A run's folder and its SQLite file.
//!
//! One process at a time writes a run, through a [`Store`]; any number may read it, through an
//! [`Archive`]. Every write is a transaction of its own in SQLite's write-ahead log, so a killed
//! process loses nothing that it had recorded.

mod archive;
mod calls;
mod error;
mod folder;
mod format;
#[cfg(test)]
mod tests;
mod trials;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

pub(crate) use archive::Archive;
use error::Problem;
pub(crate) use error::StoreError;

use crate::record::Run;

/// A run, opened for playing. Dropping it folds the log into the one file, and frees the run.
pub(crate) struct Store {
    folder: PathBuf,
    state: Mutex<State>,
    // Last, so that it is released after the database is closed.
    _lock: folder::Lock,
}

struct State {
    db: Connection,
    totals: calls::Totals,
    positions: trials::Positions,
}

impl Store {
    /// Starts a run in a new or empty folder. `plan` is whatever `resume` will need.
    pub fn create(folder: &Path, plan: &str) -> Result<Self, StoreError> {
        let create = || {
            let lock = folder::claim(folder)?;
            folder::install_database(folder, |draft| format::initialise(draft, plan))?;
            Self::open(folder, lock)
        };
        create().map_err(|problem| problem.at(folder))
    }

    /// Makes sure that [`Store::create`] can take this folder later.
    pub fn reserve(folder: &Path) -> Result<(), StoreError> {
        folder::claim(folder).map(drop).map_err(|problem| problem.at(folder))
    }

    pub fn resume(folder: &Path) -> Result<Self, StoreError> {
        let resume = || {
            folder::database(folder)?;
            Self::open(folder, folder::Lock::take(folder)?)
        };
        resume().map_err(|problem| problem.at(folder))
    }

    fn open(folder: &Path, lock: folder::Lock) -> Result<Self, Problem> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let db = Connection::open_with_flags(folder::database(folder)?, flags)?;
        format::check(&db)?;
        // Damage is better found before calls are paid for than after.
        if db.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))? != "ok" {
            return Err(Problem::Damaged);
        }
        // NORMAL waits for the disk only at checkpoints. A kill loses nothing; a power cut may
        // lose the last calls, but leaves the file sound.
        db.execute_batch(
            "PRAGMA journal_mode = WAL;
             PRAGMA synchronous = NORMAL;
             PRAGMA wal_autocheckpoint = 4000;",
        )?;
        format::upgrade(&db)?;
        let positions = trials::Positions::before_all(&db)?;
        let state = Mutex::new(State { db, totals: calls::Totals::default(), positions });
        Ok(Self { folder: folder.to_owned(), state, _lock: lock })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn plan(&self) -> Result<String, StoreError> {
        self.with(|state| format::document(&state.db, format::PLAN)?.ok_or(Problem::Damaged))
    }

    pub fn save_plan(&self, plan: &str) -> Result<(), StoreError> {
        self.with(|state| format::save_document(&state.db, format::PLAN, plan))
    }

    pub fn save_run(&self, run: &Run) -> Result<(), StoreError> {
        self.with(|state| format::save_document(&state.db, format::RUN, &format::encode(run)?))
    }

    /// Stores a frozen judge or a batch of probes under `key` unless one is there, and returns the stored one.
    pub fn keep(&self, key: &str, value: &str) -> Result<String, StoreError> {
        self.with(|State { db, .. }| {
            db.execute("INSERT OR IGNORE INTO judges (key, body) VALUES (?1, ?2)", [key, value])?;
            Ok(db.query_row("SELECT body FROM judges WHERE key = ?1", [key], |row| row.get(0))?)
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with<T>(&self, act: impl FnOnce(&mut State) -> Result<T, Problem>) -> Result<T, StoreError> {
        act(&mut self.state()).map_err(|problem| problem.at(&self.folder))
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        // Out of WAL mode, reading needs no side files. If a reader or a full disk prevents the
        // change, the log stays, as it does after a kill.
        let db = &self.state().db;
        let _ = db.busy_timeout(Duration::ZERO);
        let _ = db.execute_batch("PRAGMA journal_mode = DELETE");
    }
}
