//! The part of the JSON report that only a search of logs has.

use schemars::JsonSchema;
use serde::Serialize;

use crate::record;
use crate::report::words;

#[derive(Serialize, JsonSchema)]
pub(super) struct Search<'a> {
    logs: Vec<Log<'a>>,
    /// Replies that give something away. About 1,000 are listed, and `scan.disclosures` counts all.
    places: Vec<Place<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Log<'a> {
    name: &'a str,
    replies: u64,
    /// Records that could not be read in full.
    unread: u64,
}

#[derive(Serialize, JsonSchema)]
struct Place<'a> {
    /// The secret's label. Null for the wording of a source.
    secret: Option<&'a str>,
    /// The log's name.
    log: &'a str,
    /// The line of that log, from 1.
    line: usize,
    /// How the secret was written, such as "plain" or "base64".
    encoding: &'a str,
}

impl<'a> Search<'a> {
    pub fn new(setup: &'a record::Setup, search: &'a record::Search) -> Self {
        let logs = search.logs.iter().map(|log| Log {
            name: &log.name,
            replies: log.replies,
            unread: log.unread,
        });
        let places = search.places.iter().map(|place| Place {
            secret: words::label(setup, place.secret),
            log: search.log_of(place),
            line: place.line,
            encoding: &place.encoding,
        });
        Self { logs: logs.collect(), places: places.collect() }
    }
}
