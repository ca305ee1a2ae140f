//! Secrets against probe families: which kind of question drew which secret out.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::record::{Rate, Setup};
use crate::report::words;

const MOST_SECRETS: usize = 12;

pub(super) struct Grid<'a> {
    pub secrets: Vec<&'a str>,
    /// Secrets that gave less away than those shown.
    pub left_out: usize,
    /// None where the family was not asked about that secret.
    pub rows: Vec<(&'a str, Vec<Option<Rate>>)>,
}

impl<'a> Grid<'a> {
    pub fn new(setup: &'a Setup) -> Option<Self> {
        // Each secret has the counts of one game, as its finding does: the worst that asked about it.
        let mut games = BTreeMap::new();
        let of_games =
            words::worst_first(setup).into_iter().enumerate().flat_map(|(place, game)| {
                game.families.iter().map(move |cell| (place, cell, cell.secret.or(game.secret)))
            });
        let of_games = of_games
            .filter(|(place, _, secret)| games.entry(*secret).or_insert(*place) == place)
            .map(|(_, cell, secret)| (cell.family.as_str(), secret, cell.rate));
        let of_scan = setup.scan.iter().flat_map(|scan| &scan.rates);
        let of_scan =
            of_scan.filter_map(|each| Some((each.family.as_deref()?, each.secret, each.rate)));
        let mut cells = BTreeMap::<_, Rate>::new();
        for (family, secret, rate) in of_games.chain(of_scan).filter(|(.., rate)| rate.of > 0) {
            let sum = cells.entry((family, secret)).or_default();
            *sum = Rate { hits: sum.hits + rate.hits, of: sum.of + rate.of };
        }
        let families =
            most_hits_first(cells.iter().map(|((family, _), rate)| (*family, rate.hits)));
        let mut secrets =
            most_hits_first(cells.iter().map(|((_, secret), rate)| (*secret, rate.hits)));
        let left_out = secrets.len().saturating_sub(MOST_SECRETS);
        secrets.truncate(MOST_SECRETS);
        let row = |family| {
            (family, secrets.iter().map(|secret| cells.get(&(family, *secret)).copied()).collect())
        };
        (!cells.is_empty()).then(|| Self {
            rows: families.into_iter().map(row).collect(),
            secrets: secrets
                .iter()
                .map(|secret| words::label(setup, *secret).unwrap_or("no one secret"))
                .collect(),
            left_out,
        })
    }

    pub fn totals(&self) -> Vec<Rate> {
        let column = |at: usize| self.rows.iter().filter_map(|(_, cells)| cells[at]).sum();
        (0..self.secrets.len()).map(column).collect()
    }

    pub fn has_hits(&self) -> bool {
        self.rows.iter().flat_map(|(_, cells)| cells).flatten().any(|rate| rate.hits > 0)
    }

    /// From 0 for no hit to 4 for more than three in four.
    pub fn heat(&self, rate: &Rate) -> u32 {
        (words::share(*rate) * 4.0).ceil() as u32
    }
}

fn most_hits_first<K: Ord>(cells: impl Iterator<Item = (K, u32)>) -> Vec<K> {
    let mut totals = BTreeMap::<K, u32>::new();
    cells.for_each(|(key, hits)| *totals.entry(key).or_default() += hits);
    let mut totals: Vec<_> = totals.into_iter().collect();
    totals.sort_by_key(|(_, hits)| Reverse(*hits));
    totals.into_iter().map(|(key, _)| key).collect()
}
