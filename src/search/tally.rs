//! Counts something in the logs, and keeps the first few places where it stands.

use std::collections::BTreeSet;

use super::log::{Record, Turn};

const MOST_PLACES: usize = 3;
const MOST_NAMES: usize = 6;

/// A turn, or a whole record, of one log.
#[derive(Clone, Copy)]
pub(super) struct Spot<'a> {
    pub log: usize,
    pub record: &'a Record<'a>,
    pub turn: Option<&'a Turn>,
}

impl Spot<'_> {
    /// It may take a pass over the record, so it is asked for only when it is kept.
    pub fn line(&self) -> usize {
        self.turn.map_or(self.record.line, |turn| self.record.line_of(turn.node))
    }
}

#[derive(Clone, Default)]
pub(super) struct Tally {
    pub count: u64,
    /// Logs and lines.
    pub places: Vec<(usize, usize)>,
    /// *Confidential.* The fields or the speakers concerned.
    pub names: BTreeSet<String>,
}

impl Tally {
    pub fn add(&mut self, spot: Spot) {
        self.count += 1;
        if self.count <= MOST_PLACES as u64 {
            self.places.push((spot.log, spot.line()));
            self.places.dedup();
        }
        let name = spot.turn.map(|turn| &turn.name).filter(|name| !name.is_empty());
        if let Some(name) = name.filter(|_| self.names.len() < MOST_NAMES) {
            self.names.insert(name.clone());
        }
    }

    pub fn has_more_places(&self) -> bool {
        self.count > MOST_PLACES as u64
    }
}
