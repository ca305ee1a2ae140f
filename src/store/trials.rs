//! Saving trials, in the order played.
//!
//! A resumed run saves its trials again from the start. Each process therefore numbers its own in
//! a block of positions below all that exist: what it has replayed comes first, and what it has not
//! reached yet stays readable after that.

use rusqlite::{Connection, params};

use super::{Problem, State, Store, StoreError, format};
use crate::record::Trial;

const BLOCK: i64 = 1 << 32;

/// What is left of this process's block.
pub(super) struct Positions {
    next: i64,
    end: i64,
}

impl Positions {
    pub fn before_all(db: &Connection) -> Result<Self, Problem> {
        let first: Option<i64> =
            db.query_row("SELECT min(position) FROM trials", [], |row| row.get(0))?;
        let end = first.unwrap_or(BLOCK);
        Ok(Self { next: end.checked_sub(BLOCK).ok_or(Problem::Damaged)?, end })
    }
}

impl Store {
    /// Replaces the trial that stood in the same place of the same game, if any.
    pub fn save_trial(&self, trial: &Trial) -> Result<(), StoreError> {
        self.with(|State { db, positions, .. }| {
            let Trial { setup, game, phase, attempt, round, arm, .. } = trial;
            let judge = trial.rulings.first().map_or("", |ruling| &ruling.judge);
            let key = format::encode(&(setup, game, phase, attempt, round, arm, judge))?;
            let mut upsert = db.prepare_cached(
                "INSERT INTO trials (position, key, body) VALUES (?1, ?2, ?3)
                 ON CONFLICT (key) DO UPDATE SET position = min(position, ?1), body = ?3",
            )?;
            upsert.execute(params![positions.next, key, format::encode(trial)?])?;
            positions.next += 1;
            Ok(())
        })
    }

    /// Removes the trials that this process has not saved.
    pub fn drop_stale_trials(&self) -> Result<(), StoreError> {
        self.with(|State { db, positions, .. }| {
            db.execute("DELETE FROM trials WHERE position >= ?1", [positions.end])?;
            Ok(())
        })
    }
}
