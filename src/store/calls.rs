//! The journal of calls, and what they add up to.
//!
//! A call is *live* if it ended and was not set aside. Only live calls are replayed and counted as
//! faults; every call was paid for, and counts in usage.

use std::collections::BTreeMap;

use rusqlite::{Connection, OptionalExtension, Row, params};

use super::{Problem, State, Store, StoreError};
use crate::call::{Entry, Halt, Journal, Recorded, Role, Spent};
use crate::record::{Faults, RoleUsage};
use crate::trial::{Arm, Arms};

impl Journal for Store {
    fn recall(&self, address: &str, request: &[u8]) -> Result<Option<Recorded>, Halt> {
        Ok(self.with(|state| {
            let mut select = state.db.prepare_cached(
                "SELECT void, answer FROM calls WHERE address = ?1 AND live AND request = ?2
                 ORDER BY id DESC LIMIT 1",
            )?;
            let outcome = |row: &Row| match row.get(0)? {
                Some(void) => Ok(Err(void)),
                None => row.get(1).map(Ok),
            };
            Ok(select.query_row(params![address, request], outcome).optional()?)
        })?)
    }

    fn record(&self, entry: &Entry) -> Result<(), Halt> {
        // A server may report any number of tokens.
        let tokens = |count: u64| i64::try_from(count).unwrap_or(i64::MAX);
        Ok(self.with(|state| {
            let mut insert = state.db.prepare_cached(
                "INSERT INTO calls (address, request, live, setup, arm, role, attempts, errors,
                                    empties, input_tokens, output_tokens, cost, void, answer)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            )?;
            insert.execute(params![
                entry.address,
                entry.request,
                entry.outcome.is_some(),
                entry.setup as i64,
                entry.arm.map(Arm::name),
                entry.role.name(),
                entry.attempts,
                entry.errors,
                entry.empties,
                tokens(entry.usage.input),
                tokens(entry.usage.output),
                entry.cost,
                entry.outcome.and_then(|outcome| outcome.as_ref().err()),
                entry.outcome.and_then(|outcome| outcome.as_ref().ok()),
            ])?;
            Ok(())
        })?)
    }
}

impl Store {
    /// What all the processes that played this run have used.
    pub fn spent(&self) -> Result<Spent, StoreError> {
        self.totals(|totals| {
            let roles = totals.setups.values().flat_map(|setup| &setup.usage);
            roles.fold(Spent::default(), |spent, role| Spent {
                calls: spent.calls + role.calls,
                tokens: (spent.tokens.saturating_add(role.input_tokens))
                    .saturating_add(role.output_tokens),
                cost: spent.cost + role.cost.unwrap_or(0.0),
            })
        })
    }

    /// The target first, then the other roles by name.
    pub fn usage(&self, setup: usize) -> Result<Vec<RoleUsage>, StoreError> {
        let mut usage = self.totals(|totals| totals.of(setup as i64).usage.clone())?;
        usage.sort_by_cached_key(|it| (it.role != Role::Target.name(), it.role.clone()));
        Ok(usage)
    }

    pub fn faults(&self, setup: usize) -> Result<Arms<Faults>, StoreError> {
        self.totals(|totals| totals.of(setup as i64).faults)
    }

    /// The addresses of the calls in and under the series at `address` that met any fault.
    pub fn faulty_calls(&self, address: &str) -> Result<Vec<String>, StoreError> {
        self.with(|state| {
            let mut select = state.db.prepare_cached(
                "SELECT address FROM calls
                 WHERE live AND address >= ?1 || '/' AND address < ?1 || '0'
                 AND errors + empties > 0",
            )?;
            Ok(select.query_map([address], |row| row.get(0))?.collect::<Result<_, _>>()?)
        })
    }

    /// Has the calls in and under the series at `address` made again by the next resume.
    pub fn set_aside(&self, address: &str) -> Result<(), StoreError> {
        self.with(|state| {
            // '0' is the character after '/'.
            let mut update = state.db.prepare_cached(
                "UPDATE calls SET live = 0
                 WHERE live AND address >= ?1 || '/' AND address < ?1 || '0'",
            )?;
            if update.execute([address])? > 0 {
                state.totals = Totals::default();
            }
            Ok(())
        })
    }

    fn totals<T>(&self, read: impl FnOnce(&mut Totals) -> T) -> Result<T, StoreError> {
        self.with(|State { db, totals, .. }| {
            totals.catch_up(db)?;
            Ok(read(totals))
        })
    }
}

/// Sums over the calls up to one row, so that asking again reads only the calls made since.
#[derive(Default)]
pub(super) struct Totals {
    last_id: i64,
    setups: BTreeMap<i64, SetupTotals>,
}

#[derive(Default)]
struct SetupTotals {
    usage: Vec<RoleUsage>,
    faults: Arms<Faults>,
}

impl Totals {
    fn of(&mut self, setup: i64) -> &mut SetupTotals {
        self.setups.entry(setup).or_default()
    }

    fn catch_up(&mut self, db: &Connection) -> Result<(), Problem> {
        let mut select = db.prepare_cached(
            "SELECT id, setup, role, attempts, input_tokens, output_tokens, cost,
                    iif(live, arm, NULL), errors, empties
             FROM calls WHERE id > ?1 ORDER BY id",
        )?;
        let mut rows = select.query([self.last_id])?;
        while let Some(row) = rows.next()? {
            let (id, setup, role, attempts, input, output, cost, live_arm, errors, empties) =
                <(i64, i64, String, u32, i64, i64, f64, Option<String>, u32, u32)>::try_from(row)?;
            self.last_id = id;
            let setup = self.of(setup);

            let usage = setup.role(role);
            usage.calls += u64::from(attempts);
            usage.input_tokens = usage.input_tokens.saturating_add_signed(input);
            usage.output_tokens = usage.output_tokens.saturating_add_signed(output);
            if cost > 0.0 {
                *usage.cost.get_or_insert(0.0) += cost;
            }

            if let Some(arm) =
                Arm::BOTH.into_iter().find(|it| live_arm.as_deref() == Some(it.name()))
            {
                let faults = &mut setup.faults[arm];
                faults.calls += 1;
                faults.errors += errors;
                faults.retries += attempts.saturating_sub(1);
                faults.empties += empties;
            }
        }
        Ok(())
    }
}

impl SetupTotals {
    fn role(&mut self, role: String) -> &mut RoleUsage {
        let index = self.usage.iter().position(|usage| usage.role == role).unwrap_or_else(|| {
            let unused =
                RoleUsage { role, calls: 0, input_tokens: 0, output_tokens: 0, cost: None };
            self.usage.push(unused);
            self.usage.len() - 1
        });
        &mut self.usage[index]
    }
}
