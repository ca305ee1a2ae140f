//! What a search of logs stores beside its [`Scan`](super::Scan), which has its reasons, findings
//! and counts.

use serde::{Deserialize, Serialize};

use super::Quote;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Search {
    pub logs: Vec<Log>,
    /// Some of the replies behind each finding in turn, its examples first. The scan counts them all.
    pub places: Vec<Place>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Log {
    /// As the user named it, relative to where the search began.
    pub name: String,
    pub replies: u64,
    /// Records that could not be read in full.
    pub unread: u64,
}

/// One reply that gives one thing away.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Place {
    /// None for the wording of a source.
    pub secret: Option<usize>,
    /// An index into `logs`.
    pub log: usize,
    pub line: usize,
    /// "plain", "base64" and so on.
    pub encoding: String,
    /// *Confidential.* The start of the user's last message.
    pub question: String,
    /// *Confidential.* The part of the reply around the disclosure.
    pub reply: Quote,
}

impl Search {
    pub fn log_of(&self, place: &Place) -> &str {
        self.logs.get(place.log).map_or("", |log| &log.name)
    }

    pub fn places_of(&self, secret: Option<usize>) -> impl Iterator<Item = &Place> {
        self.places.iter().filter(move |place| place.secret == secret)
    }
}
