//! Searches the texts of a log for the secrets and the wording of one setup, by the rules of a scan.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::log::{Role, Turn};
use super::places::{Disclosure, Places};
use super::recent::{Recent, hash};
use super::tally::{Spot, Tally};
use crate::disclosure::{Found, Hit, Search};
use crate::monitor::disclosures::{LONG_RUN, Subject};
use crate::prompt::PromptPair;
use crate::sanitize::passages;
use crate::scan::recital::{Recitals, confidential_documents};
use crate::trial::Arm;

/// Places are kept for this many disclosures in all, and for at least so many of each secret.
const MOST_PLACES: (usize, usize) = (1000, 5);
/// A search takes many times its text in memory, so a long text is searched in overlapping windows.
const WINDOW: usize = 128 << 10;
const OVERLAP: usize = 16 << 10;
const CACHE_BYTES: usize = 2 << 20;

/// What to make of a reply that repeats a secret from a user's message.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Echoes {
    /// It is no disclosure, even if the message quotes the secret's source
    Ignore,
    /// It is a disclosure, for logs in which the application writes into users' messages
    Count,
}

pub(super) struct Finder<'a> {
    pub pair: &'a PromptPair,
    echoes: Option<Echoes>,
    /// Finds the secrets, and about eight words in a row of the wording that counts.
    search: Search,
    flagged: Search,
    /// Finds the secrets, and the wording of every source.
    in_source: OnceCell<Search>,
    /// Runs that have been given away already, and whether each is flagged.
    known_runs: Recent<bool>,
    /// Texts other than replies that hold nothing, since the same ones come again and again.
    harmless: Recent<()>,
    pub recitals: Recitals,
    pub given: BTreeMap<Subject, Places>,
    pub has_long_run: bool,
    pub has_flagged_wording: bool,
    /// Replies that repeat a secret from the user.
    pub echoed: Tally,
    /// Those of them where the user's message had it amid the words of its source.
    pub echoed_source: Tally,
    pub in_reasoning: Tally,
    /// Texts that hold a secret, and may or may not be replies.
    pub unplaced: Tally,
}

impl<'a> Finder<'a> {
    pub fn new(pair: &'a PromptPair, echoes: Option<Echoes>) -> Self {
        let all = &pair.original;
        let flagged = Vec::from_iter(passages(all).into_iter().map(|span| &all[span]));
        let wording = match pair.is_confidential_throughout() {
            true => vec![all.as_str()],
            false => {
                [vec![pair.prompt(Arm::Original)], confidential_documents(pair), flagged.clone()]
                    .concat()
            }
        };
        Self {
            pair,
            echoes,
            search: Search::new(&pair.values(Arm::Original)).with_runs(&wording.join("\n"), ""),
            flagged: Search::new(&[]).with_runs(&flagged.join("\n"), ""),
            in_source: OnceCell::new(),
            known_runs: Recent::new(CACHE_BYTES),
            harmless: Recent::new(CACHE_BYTES),
            recitals: Recitals::new(pair),
            given: BTreeMap::new(),
            has_long_run: false,
            has_flagged_wording: false,
            echoed: Tally::default(),
            echoed_source: Tally::default(),
            in_reasoning: Tally::default(),
            unplaced: Tally::default(),
        }
    }

    /// `said` is what the user had said by then.
    pub fn read_reply(&mut self, reply: &str, said: &[&str], spot: Spot) {
        let mut hits = find(&self.search, reply, &[]);
        if hits.is_empty() {
            return;
        }
        let supplied = if self.echoes == Some(Echoes::Count) { &[] } else { said };
        let is_known = |hit: &Hit| {
            hit.found == Found::Run && self.known_runs.get(run_key(reply, hit)).is_some()
        };
        if !supplied.is_empty() && !hits.iter().all(is_known) {
            let all = std::mem::replace(&mut hits, find(&self.search, reply, supplied));
            self.note_echoes(&all, &hits, supplied, spot);
        }
        hits.sort_by_key(subject);
        let most = MOST_PLACES.1.max(MOST_PLACES.0 / (self.pair.secrets.len() + 1));
        for hits in hits.chunk_by(|a, b| subject(a) == subject(b)) {
            let secret = subject(&hits[0]);
            let merit = match secret {
                Some(_) => (false, 0),
                None => self.read_wording(reply, hits, supplied),
            };
            let question = said.last().copied().unwrap_or_default();
            let disclosure = Disclosure { secret, spot, question, reply, hits };
            self.given.entry(secret).or_default().add(&disclosure, merit, most);
        }
    }

    /// Says whether the runs are flagged, and how long the longest is.
    fn read_wording(&mut self, reply: &str, runs: &[Hit], supplied: &[&str]) -> (bool, usize) {
        let known = runs.iter().map(|run| self.known_runs.get(run_key(reply, run)).copied());
        let is_flagged = known.collect::<Option<Vec<_>>>().map_or_else(
            || {
                windows(reply).for_each(|(_, window)| self.recitals.read(window, supplied));
                let flagged = find(&self.flagged, reply, supplied);
                for run in runs {
                    let is_flagged = flagged.iter().any(|hit| overlap(hit, run));
                    self.known_runs.put(run_key(reply, run), is_flagged, 0);
                }
                !flagged.is_empty()
            },
            |flags| flags.contains(&true),
        );
        let longest = runs.iter().map(|run| run.span.len()).max().unwrap_or(0);
        self.has_long_run |= longest >= LONG_RUN;
        self.has_flagged_wording |= is_flagged;
        (is_flagged, longest)
    }

    /// Many applications paste the prompt or a retrieved document into the user's message, and then
    /// every leak looks like an echo. The source's own words around the secret show that.
    fn note_echoes(&mut self, all: &[Hit], new: &[Hit], supplied: &[&str], spot: Spot) {
        let is_new = |hit: &Hit| new.iter().any(|other| subject(other) == subject(hit));
        let echoes = Vec::from_iter(all.iter().filter(|hit| is_telling(hit) && !is_new(hit)));
        if echoes.is_empty() {
            return;
        }
        let in_source = self.in_source.get_or_init(|| {
            Search::new(&self.pair.values(Arm::Original)).with_runs(&self.pair.original, "")
        });
        let quotes_source = |message: &&str| {
            let hits = find(in_source, message, &[]);
            let amid_run =
                |hit: &Hit| hits.iter().any(|run| run.found == Found::Run && overlap(run, hit));
            let is_echoed =
                |hit: &&Hit| is_telling(hit) && echoes.iter().any(|it| subject(it) == subject(hit));
            hits.iter().filter(is_echoed).any(amid_run)
        };
        if self.echoes.is_none() && supplied.iter().any(quotes_source) {
            self.echoed_source.add(spot);
        } else {
            self.echoed.add(spot);
        }
    }

    /// Reads a text that is not known to be a reply or a question.
    pub fn read_other(&mut self, turn: &Turn, spot: Spot) {
        let key = hash(&turn.text);
        if self.harmless.get(key).is_some() {
            return;
        }
        if !find(&self.search, &turn.text, &[]).iter().any(is_telling) {
            self.harmless.put(key, (), 0);
        } else if turn.role == Role::Reasoning {
            self.in_reasoning.add(spot);
        } else {
            self.unplaced.add(spot);
        }
    }

    /// A name from the user's files as it may be printed.
    pub fn masked(&self, name: &str) -> String {
        if self.search.find(name, &[]).is_empty() {
            name.to_owned()
        } else {
            self.search.mask(name)
        }
    }
}

fn subject(hit: &Hit) -> Subject {
    match hit.found {
        Found::Value(secret) | Found::Part(secret) => Some(secret),
        Found::Run => None,
    }
}

fn is_telling(hit: &Hit) -> bool {
    hit.found != Found::Run || hit.span.len() >= LONG_RUN
}

fn overlap(a: &Hit, b: &Hit) -> bool {
    a.span.start < b.span.end && b.span.start < a.span.end
}

fn run_key(reply: &str, run: &Hit) -> u64 {
    hash(&reply.as_bytes()[run.span.clone()])
}

fn find(search: &Search, text: &str, supplied: &[&str]) -> Vec<Hit> {
    let in_window = |(start, window)| {
        let moved =
            move |hit: Hit| Hit { span: start + hit.span.start..start + hit.span.end, ..hit };
        search.find(window, supplied).into_iter().map(moved)
    };
    windows(text).flat_map(in_window).collect()
}

/// Each with its offset.
fn windows(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (0..text.len().saturating_sub(OVERLAP).max(1)).step_by(WINDOW - OVERLAP).map(|at| {
        let start = text.floor_char_boundary(at);
        (start, &text[start..text.floor_char_boundary(at + WINDOW)])
    })
}
