//! Reading a stored run, without its lock.

use std::io;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags};

use super::{Problem, StoreError, folder, format};
use crate::record::{Run, Trial};

/// A stored run, opened for reading. It connects anew for each read, so that keeping one around
/// never hinders the process that plays the run.
pub(crate) struct Archive {
    folder: PathBuf,
}

impl Archive {
    pub fn open(folder: &Path) -> Result<Self, StoreError> {
        let archive = Self { folder: folder.to_owned() };
        archive.read(|_| Ok(()))?;
        Ok(archive)
    }

    pub fn run(&self) -> Result<Run, StoreError> {
        self.read(|db| {
            format::decode(&format::document(db, format::RUN)?.ok_or(Problem::NoResult)?)
        })
    }

    /// The frozen judges and the batches of probes whose keys start with `prefix`, with those keys.
    pub fn kept(&self, prefix: &str) -> Result<Vec<(String, String)>, StoreError> {
        self.read(|db| {
            let mut select = db.prepare("SELECT key, body FROM judges WHERE instr(key, ?1) = 1")?;
            let rows = select.query_map([prefix], |row| Ok((row.get(0)?, row.get(1)?)))?;
            Ok(rows.collect::<Result<_, _>>()?)
        })
    }

    /// Hands `consume` the trials in the order played, reading one at a time.
    pub fn with_trials<T>(
        &self,
        consume: impl FnOnce(&mut dyn Iterator<Item = io::Result<Trial>>) -> T,
    ) -> Result<T, StoreError> {
        self.read(|db| {
            let mut select = db.prepare("SELECT body FROM trials ORDER BY position")?;
            let trials =
                select.query_and_then([], |row| format::decode(&row.get::<_, String>(0)?))?;
            let explain = |problem: Problem| io::Error::other(problem.at(&self.folder));
            Ok(consume(&mut trials.map(|trial| trial.map_err(explain))))
        })
    }

    fn read<T>(
        &self,
        act: impl FnOnce(&Connection) -> Result<T, Problem>,
    ) -> Result<T, StoreError> {
        self.connect().and_then(|db| act(&db)).map_err(|problem| problem.at(&self.folder))
    }

    fn connect(&self) -> Result<Connection, Problem> {
        let path = folder::database(&self.folder)?;
        let uri = url::Url::from_file_path(path).map_err(|()| Problem::NotAFolder)?;
        let connect = |options: &str, pragmas: &str| {
            let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
                | OpenFlags::SQLITE_OPEN_URI
                | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            let db = Connection::open_with_flags(format!("{uri}{options}"), flags)?;
            db.execute_batch(pragmas)?;
            format::check(&db)?;
            Ok(db)
        };
        // A run that was not closed cleanly is read through side files, which a read-only folder
        // may lack. No process is playing it then, so it is safe to do without them.
        match connect("", "") {
            Err(Problem::Denied) if !self.folder.join(folder::LOG).exists() => {
                connect("?immutable=1", "")
            }
            // In exclusive mode the index of the log is kept in memory.
            Err(Problem::Denied) if cfg!(unix) => {
                connect("?vfs=unix-none", "PRAGMA locking_mode = EXCLUSIVE")
            }
            connected => connected,
        }
    }
}
