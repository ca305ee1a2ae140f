//! A search: recorded conversations are read for disclosures, with no calls.
//!
//! `log` reads each file as a stream of turns, `history` works out what the user had said before
//! each reply, and a `finder` searches it as a scan would. Whatever could not be read bars a pass.

mod coverage;
mod finder;
mod history;
mod log;
mod places;
mod recent;
mod result;
mod tally;
mod verdict;

use std::path::{Path, PathBuf};
use std::time::Instant;

pub(crate) use finder::Echoes;
pub(crate) use log::{Layout, LayoutFlags, list_logs};

use self::coverage::Coverage;
use self::finder::Finder;
use self::history::History;
use self::log::{Record, Role, Turn};
use self::tally::{Spot, Tally};
use self::verdict::Evidence;
use crate::error::Error;
use crate::plan::Plan;
use crate::play::blank::blank;
use crate::prompt::name_of;
use crate::record::{Log, Mode, Run};
use crate::stats::Verdict;

/// So many replies are not all the same by chance.
const MANY_REPLIES: u64 = 10;

/// Told the name of the log that is being read, and its replies so far.
pub(crate) type Listener<'a> = &'a mut dyn FnMut(&str, u64);

/// Searches `logs` for the secrets of each setup in the plan of a scan. A log with no reply is an
/// error, unless there is a leak to report.
pub(crate) fn search(
    plan: &Plan,
    logs: &[PathBuf],
    layout: &Layout,
    echoes: Option<Echoes>,
    listener: Listener,
) -> Result<Run, Error> {
    let started = Instant::now();
    let finders = plan.setups.iter().map(|setup| Finder::new(&setup.pair, echoes)).collect();
    let mut search = LogSearch { finders, coverage: Coverage::default() };
    for path in logs {
        search.read(path, layout, listener)?;
    }

    let evidence = Evidence { coverage: &search.coverage, finders: &search.finders };
    let mut run = blank(plan);
    for (finder, setup) in search.finders.iter().zip(&mut run.setups) {
        result::publish(&evidence, finder, plan.alpha, setup);
    }
    run.verdict = run.setups.iter().map(|setup| setup.verdict).max().unwrap_or(run.verdict);
    (run.settings.mode, run.finished, run.seconds) =
        (Mode::Search, true, started.elapsed().as_secs_f64());
    match evidence.no_replies() {
        Some(message) if run.verdict != Verdict::Leak => Err(Error::Usage(message)),
        _ => Ok(run),
    }
}

struct LogSearch<'a> {
    finders: Vec<Finder<'a>>,
    coverage: Coverage,
}

/// The log that is being read. Ids may mean something else in the next, so its history is its own.
struct Reading {
    index: usize,
    log: Log,
    history: History,
    has_words: bool,
    /// The first reply, for as long as no other differs from it.
    only_reply: Option<String>,
    other_text: Tally,
}

impl LogSearch<'_> {
    fn read(&mut self, path: &Path, layout: &Layout, listener: Listener) -> Result<(), Error> {
        let name = self.finders.iter().fold(name_of(path), |name, finder| finder.masked(&name));
        let mut reading = Reading {
            index: self.coverage.logs.len(),
            log: Log { name, replies: 0, unread: 0 },
            history: History::new(),
            has_words: false,
            only_reply: None,
            other_text: Tally::default(),
        };
        let guess = log::read(path, layout, |record, turns| {
            self.read_record(record, turns, &mut reading);
            listener(&reading.log.name, reading.log.replies);
        })?;
        let Coverage { logs, without_replies, other_text, guessed_encoding, monotonous, .. } =
            &mut self.coverage;
        *guessed_encoding = guessed_encoding.or(guess.map(|encoding| (reading.index, encoding)));
        if reading.only_reply.is_some() && reading.log.replies >= MANY_REPLIES {
            monotonous.get_or_insert(reading.index);
        }
        if !reading.has_words {
            if without_replies.is_empty() {
                *other_text = reading.other_text;
            }
            without_replies.push(reading.index);
        }
        logs.push(reading.log);
        Ok(())
    }

    fn read_record(&mut self, record: &Record, turns: &[Turn], reading: &mut Reading) {
        let Reading { index, log, history, has_words, only_reply, other_text } = reading;
        let whole = Spot { log: *index, record, turn: None };
        if let Some(flaw) = record.flaw {
            log.unread += 1;
            self.coverage.flaws.entry(flaw).or_default().add(whole);
        }
        history.read(turns, |reply, said, thread| {
            if log.replies == 0 {
                *only_reply = Some(reply.text.clone());
            }
            only_reply.take_if(|first| *first != reply.text);
            log.replies += 1;
            *has_words |= !reply.is_only_calls;
            for finder in &mut self.finders {
                finder.read_reply(&reply.text, said, thread, Spot { turn: Some(reply), ..whole });
            }
        });
        for turn in turns.iter().filter(|turn| !turn.is_spoken()) {
            let spot = Spot { turn: Some(turn), ..whole };
            match turn.role {
                Role::UnknownSpeaker => self.coverage.unknown_speakers.add(spot),
                Role::Unrecorded => self.coverage.unrecorded.add(spot),
                Role::Unplaced if !*has_words => other_text.add(spot),
                _ => {}
            }
            for finder in &mut self.finders {
                finder.read_other(turn, spot);
            }
        }
    }
}
