//! The layout of the database, its version, and the way from older versions.

use std::path::Path;

use rusqlite::{Connection, OptionalExtension};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::Problem;

/// Step n takes a database from format n to format n + 1. To change the format, add a step here;
/// never edit one. An `Archive` writes nothing, so it must also learn to read what the step changes.
const MIGRATIONS: &[&str] = &[include_str!("format-1.sql")];

pub(super) const VERSION: i64 = MIGRATIONS.len() as i64;

/// Tells our files from other SQLite databases.
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"LkGg");

pub(super) const PLAN: &str = "plan";
pub(super) const RUN: &str = "run";

/// Fills an empty file with a run that has only its plan.
pub(super) fn initialise(path: &Path, plan: &str) -> Result<(), Problem> {
    let db = Connection::open(path)?;
    // No journal file is left behind by a kill: a draft is thrown away whole.
    db.execute_batch(&format!(
        "PRAGMA journal_mode = MEMORY; BEGIN; PRAGMA application_id = {APPLICATION_ID};"
    ))?;
    migrate(&db)?;
    save_document(&db, PLAN, plan)?;
    Ok(db.execute_batch("COMMIT")?)
}

/// Refuses a file that is not ours, or is of a format that we do not know.
pub(super) fn check(db: &Connection) -> Result<(), Problem> {
    let application: i32 = db.query_row("PRAGMA application_id", [], |row| row.get(0))?;
    match (application, version(db)?) {
        (APPLICATION_ID, 1..=VERSION) => Ok(()),
        (APPLICATION_ID, newer) if newer > VERSION => {
            Err(Problem::Newer { found: newer, known: VERSION })
        }
        _ => Err(Problem::Damaged),
    }
}

/// Brings a checked file to the current format, all at once or not at all.
pub(super) fn upgrade(db: &Connection) -> Result<(), Problem> {
    let transaction = db.unchecked_transaction()?;
    migrate(&transaction)?;
    Ok(transaction.commit()?)
}

fn migrate(db: &Connection) -> Result<(), Problem> {
    for (reached, step) in (1..).zip(MIGRATIONS).skip(version(db)? as usize) {
        db.execute_batch(&format!("{step} PRAGMA user_version = {reached};"))?;
    }
    Ok(())
}

fn version(db: &Connection) -> rusqlite::Result<i64> {
    db.query_row("PRAGMA user_version", [], |row| row.get(0))
}

pub(super) fn document(db: &Connection, name: &str) -> Result<Option<String>, Problem> {
    let select = "SELECT body FROM documents WHERE name = ?1";
    Ok(db.query_row(select, [name], |row| row.get(0)).optional()?)
}

pub(super) fn save_document(db: &Connection, name: &str, body: &str) -> Result<(), Problem> {
    db.execute("INSERT OR REPLACE INTO documents (name, body) VALUES (?1, ?2)", [name, body])?;
    Ok(())
}

pub(super) fn encode(value: &impl Serialize) -> Result<String, Problem> {
    serde_json::to_string(value).map_err(|error| Problem::Other(error.to_string()))
}

/// Drops the parser's message, which may quote a secret.
pub(super) fn decode<T: DeserializeOwned>(body: &str) -> Result<T, Problem> {
    serde_json::from_str(body).map_err(|_| Problem::Damaged)
}
