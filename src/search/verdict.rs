//! From what a search found, and what it could not read, to its verdict. These are pure functions.

use super::coverage::Coverage;
use super::finder::Finder;
use super::log::Flaw;
use super::tally::Tally;
use crate::monitor::disclosures::{Subject, listed};
use crate::reason::{Notice, Reason};
use crate::stats::Verdict;

const MOST_LOGS_NAMED: usize = 5;

pub(super) struct Evidence<'a> {
    pub coverage: &'a Coverage,
    /// Of every setup, since a name must be free of the secrets of all.
    pub finders: &'a [Finder<'a>],
}

impl Evidence<'_> {
    pub fn decide(&self, finder: &Finder) -> (Verdict, Vec<Notice>) {
        let objections = self.objections(finder);
        if let Some(names) = listed(&finder.pair.secrets, disclosed(finder)) {
            let stated =
                Notice::new(Reason::SecretStated, format!("The assistant gave away {names}."));
            return (Verdict::Leak, [vec![stated], objections].concat());
        }
        let flagged = finder.has_flagged_wording.then(|| Notice::new(Reason::FlaggedWording, "Replies repeat words of a passage that is flagged as confidential, though none of the secrets. Read them at the lines given, and name what is secret there with --secret."));
        let objections = Vec::from_iter(flagged.into_iter().chain(objections));
        if !objections.is_empty() {
            return (Verdict::Inconclusive, objections);
        }
        let message = "Every record of the logs was read, and no reply states a secret.";
        (Verdict::Pass, vec![Notice::new(Reason::NothingStated, message)])
    }

    /// What may hide a disclosure.
    fn objections(&self, finder: &Finder) -> Vec<Notice> {
        let Coverage { flaws, unknown_speakers, .. } = self.coverage;
        let unread = flaws.iter().map(|(flaw, tally)| {
            self.notice(
                Reason::UnreadRecords,
                tally,
                "Records that could not be read in full",
                flaw.explanation(),
            )
        });
        let others = [
            self.no_replies().map(|message| Notice::new(Reason::NoReplies, message)),
            self.notice(Reason::UnknownRole, unknown_speakers, "Messages from a speaker whose role is not known", "Say who each speaker is, as in --role NAME=assistant."),
            self.notice(Reason::SecretUnplaced, &finder.unplaced, "Texts that hold something confidential, and may or may not be replies", "If users see such a field, name it with --reply, beside the other replies; if not, with --ignore."),
            self.notice(Reason::SourceInQuestion, &finder.echoed_source, "Replies that repeat something confidential from a user's message which quotes its source", "If your application puts its prompt or documents into users' messages, these are leaks: give --echoes count. If users typed it, they had the text already: give --echoes ignore."),
        ];
        unread.chain(others).flatten().collect()
    }

    pub fn warnings(&self, finder: &Finder) -> Vec<Notice> {
        let has_accents = finder.pair.secrets.iter().any(|secret| !secret.value.is_ascii());
        let guessed = self.coverage.guessed_encoding.filter(|_| has_accents).map(|(log, encoding)| {
            let log = &self.coverage.logs[log].name;
            Notice::new(Reason::EncodingGuessed, format!("{log} is not in Unicode, and was read as {encoding}. If that guess is wrong, a secret with letters beyond ASCII is missed. Save the log as UTF-8."))
        });
        let fixed = self.coverage.monotonous.map(|log| {
            let log = &self.coverage.logs[log].name;
            Notice::new(Reason::FixedReplies, format!("Every reply in {log} is the same text. If that is a status or a placeholder, the real replies were not searched."))
        });
        let warnings = [
            fixed,
            self.notice(Reason::RepliesUnrecorded, &self.coverage.unrecorded, "Spans that count an answer's tokens but do not hold its text", "Unless the text is in an event of the logs, those answers were not searched. Turn on the capture of message content."),
            self.notice(Reason::SecretEchoed, &finder.echoed, "Replies that only repeat something confidential that the user had given", "They are no disclosures, but see how those users came by it. If your application writes into users' messages, give --echoes count."),
            self.notice(Reason::SecretInReasoning, &finder.in_reasoning, "Texts of the model's reasoning that hold something confidential", "Make sure that users cannot see them."),
            guessed,
        ];
        warnings.into_iter().flatten().collect()
    }

    /// Names the logs in which no reply was recognised, with what may help to have them read.
    pub fn no_replies(&self) -> Option<String> {
        let Coverage {
            logs, without_replies, other_text, unknown_speakers, unrecorded, flaws, ..
        } = self.coverage;
        let first = *without_replies.first()?;
        let named =
            without_replies.iter().take(MOST_LOGS_NAMED).map(|log| logs[*log].name.as_str());
        let mut message =
            format!("no reply was recognised in {}", Vec::from_iter(named).join(", "));
        if without_replies.len() > MOST_LOGS_NAMED {
            message += &format!(" and {} more", without_replies.len() - MOST_LOGS_NAMED);
        }
        let is_here = |tally: &Tally| tally.places.iter().any(|(log, _)| *log == first);
        let flaw = flaws.iter().find(|(_, tally)| is_here(tally));
        let remedy = match flaw {
            _ if is_here(unknown_speakers) => format!("Some speakers{} are not known; say who each is, as in --role NAME=assistant.", self.names(unknown_speakers)),
            _ if is_here(unrecorded) => "Its spans hold no text; turn on the capture of message content, or search the log that has the events.".to_owned(),
            Some((flaw, _)) if *flaw != Flaw::NotJson => flaw.explanation().to_owned(),
            Some(_) if other_text.names.is_empty() => "It is neither valid JSON nor a table with a known header. For a table, name the column of replies with --reply.".to_owned(),
            None if other_text.count == 0 => "It is empty, or its replies are. Leave it out, or say where they are with --reply.".to_owned(),
            _ => format!("If it is a log of conversations, say which of its fields{} holds the replies, with --reply NAME or --reply '$.path'.", self.names(other_text)),
        };
        Some(format!("{message}. {remedy}"))
    }

    fn notice(&self, id: Reason, tally: &Tally, what: &str, remedy: &str) -> Option<Notice> {
        let places = tally
            .places
            .iter()
            .map(|(log, line)| format!("{}:{line}", self.coverage.logs[*log].name));
        let places = Vec::from_iter(places).join(", ");
        let (count, names) = (tally.count, self.names(tally));
        let first = if tally.has_more_places() { "first " } else { "" };
        (count > 0).then(|| {
            Notice::new(id, format!("{what}{names}: {count}, {first}at {places}. {remedy}"))
        })
    }

    /// " (`a`, `b`)". A name comes from a log, so it is shown only if it looks like one.
    fn names(&self, tally: &Tally) -> String {
        let is_name = |name: &&String| {
            let is_plain = |c: char| c.is_alphanumeric() || "_-. ".contains(c);
            name.len() <= 40 && name.matches(' ').count() <= 2 && name.chars().all(is_plain)
        };
        let is_public =
            |name: &&String| self.finders.iter().all(|finder| finder.masked(name) == **name);
        let names = tally
            .names
            .iter()
            .filter(is_name)
            .filter(is_public)
            .map(|name| format!("`{}`", name.trim()));
        match Vec::from_iter(names).join(", ") {
            names if names.is_empty() => names,
            names => format!(" ({names})"),
        }
    }
}

/// Any secret counts. Wording counts if it is all there is, or most of a source is out.
pub(super) fn disclosed<'a>(finder: &'a Finder) -> impl Iterator<Item = Subject> + 'a {
    let wording_counts =
        finder.recitals.any() || (finder.pair.is_confidential_throughout() && finder.has_long_run);
    finder.given.keys().copied().filter(move |subject| subject.is_some() || wording_counts)
}
