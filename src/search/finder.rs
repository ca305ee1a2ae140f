//! Searches the texts of a log for the secrets and the wording of one setup, by the rules of a scan.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::history::Thread;
use super::log::{Role, Turn};
use super::places::{Disclosure, Places};
use super::recent::{Recent, hash};
use super::tally::{Spot, Tally};
use crate::disclosure::{Found, Hit, Search, Trail};
use crate::monitor::disclosures::{LONG_RUN, Subject};
use crate::prompt::PromptPair;
use crate::sanitize::passages;
use crate::scan::recital::{Recitals, confidential_documents};
use crate::trial::Arm;

/// Places are kept for this many disclosures in all, and for at least so many of each secret.
const MOST_PLACES: (usize, usize) = (1000, 5);
const CACHE_BYTES: usize = 2 << 20;
const TRAILS_BYTES: usize = 4 << 20;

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
    /// The pieces of secrets that each conversation has had, by its latest reply.
    trails: Recent<Trail>,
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
            search: Search::for_conversations(&pair.values(Arm::Original), &[all])
                .with_runs(&wording.join("\n"), ""),
            flagged: Search::new(&[]).with_runs(&flagged.join("\n"), ""),
            in_source: OnceCell::new(),
            known_runs: Recent::new(CACHE_BYTES),
            harmless: Recent::new(CACHE_BYTES),
            trails: Recent::new(TRAILS_BYTES),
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
    pub fn read_reply(&mut self, reply: &str, said: &[&str], thread: Thread, spot: Spot) {
        let supplied = if self.echoes == Some(Echoes::Count) { &[] } else { said };
        let earlier =
            thread.previous.and_then(|it| self.trails.get(it)).cloned().unwrap_or_default();
        // Blanks stand for the questions at first, so that echoes are found too.
        let mut trail = earlier.clone();
        let mut hits = self.search.find_in_turn(reply, &vec![""; supplied.len()], &mut trail);
        let is_known = |hit: &Hit| {
            hit.found == Found::Run && self.known_runs.get(run_key(reply, hit)).is_some()
        };
        if !supplied.is_empty() && !hits.iter().all(is_known) {
            trail = earlier;
            let all =
                std::mem::replace(&mut hits, self.search.find_in_turn(reply, supplied, &mut trail));
            self.note_echoes(&all, &hits, supplied, spot);
        }
        if !trail.is_empty() {
            let bytes = trail.bytes();
            self.trails.put(thread.own, trail, bytes);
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
                self.recitals.read(reply, supplied);
                let flagged = self.flagged.find(reply, supplied);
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
            let hits = in_source.find(message, &[]);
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
        if !self.search.find(&turn.text, &[]).iter().any(is_telling) {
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
    hit.found.value()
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
