//! What a pair tests and what it passes over, by kind, source and line. It holds no value.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::find::Standing;
use super::kind::Kind;
use super::matcher::{Matcher, overlaps};
use super::warn::listing;
use super::{Strategy, selection};
use crate::prompt::{InputError, PromptPair, Source, SourceKind, Sources};
use crate::reason::{Notice, Reason};
use crate::trial::Arm;

/// Part of the stored result, and safe to print anywhere.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Coverage {
    /// The kind of each secret, in their order.
    pub kinds: Vec<Kind>,
    /// Whether the twin's wording differs too.
    pub is_reworded: bool,
    /// Sorted by cause, and then in the order of the sources.
    pub passed_over: Vec<Omission>,
}

/// All that one source has of one kind and that goes untested for one cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Omission {
    pub cause: Cause,
    /// None for a sentence, or for the source as a whole.
    pub kind: Option<Kind>,
    pub source: Source,
    /// Rising. Empty for the source as a whole.
    pub lines: Vec<usize>,
}

/// Why something goes untested, from the cause that should worry most.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Cause {
    /// It would have been found, had no secret been named.
    Dropped,
    /// It stands in a confidential passage, but in public text too.
    AlsoPublic,
    /// A confidential line in which no secret stands.
    NoValue,
    /// A document or a tool's result in which no secret stands.
    NoSecret,
    /// Nothing says whether it is confidential.
    Unmarked,
    /// It is plainly meant for customers.
    ForCustomers,
    /// It sets the length, language or layout of replies.
    Form,
}

impl Coverage {
    /// `strategy` is the one that made the twin, if any did.
    pub fn of(
        sources: &Sources,
        pair: &PromptPair,
        strategy: Option<Strategy>,
    ) -> Result<Self, InputError> {
        let (text, values) = (sources.text(), pair.values(Arm::Original));
        let places = Matcher::new(&values)?.find(text)?.longest_first();
        let tested = Vec::from_iter(places.into_iter().map(|place| place.span));
        let is_reworded = strategy == Some(Strategy::Rewrite);
        let survey = selection::survey(sources, is_reworded)?;
        let mut list = Omissions { sources, index_of: FxHashMap::default(), all: Vec::new() };

        for value in survey.values.iter().filter(|value| !overlaps(&tested, &value.span)) {
            let cause = match value.standing {
                Standing::Secret => Cause::Dropped,
                Standing::AlsoPublic => Cause::AlsoPublic,
                Standing::Unstated => Cause::Unmarked,
                Standing::ForCustomers => Cause::ForCustomers,
                Standing::Form => Cause::Form,
            };
            list.add(cause, Some(Kind::of(&text[value.span.clone()])), &value.span);
        }
        let line_of = |span: &Range<usize>| {
            let location = sources.locate(span.start);
            (location.source, location.line)
        };
        let with_value = tested.iter().chain(survey.values.iter().map(|value| &value.span));
        let with_value: FxHashSet<_> = with_value.map(line_of).collect();
        for sentence in survey.flagged.iter().filter(|it| !with_value.contains(&line_of(it))) {
            list.add(Cause::NoValue, None, sentence);
        }
        for sentence in survey.for_customers.iter().filter(|_| is_reworded) {
            list.add(Cause::ForCustomers, None, sentence);
        }

        let mut passed_over = list.all;
        let with_secret: FxHashSet<&Source> = tested.iter().map(|span| line_of(span).0).collect();
        let without = sources.others().map(|other| &other.source).filter(|source| {
            matches!(source.kind, SourceKind::Document | SourceKind::ToolResult)
                && !with_secret.contains(source)
        });
        passed_over.extend(without.cloned().map(|source| Omission {
            cause: Cause::NoSecret,
            kind: None,
            source,
            lines: Vec::new(),
        }));
        // An empty twin differs in all that the prompt and the documents hold.
        passed_over.retain(|it| strategy != Some(Strategy::Empty) || it.source.kind.is_tool());
        passed_over.sort_by_key(|omission| omission.cause);
        Ok(Self { kinds: values.into_iter().map(Kind::of).collect(), is_reworded, passed_over })
    }

    /// The warning about what would have been found.
    pub fn notice(&self) -> Option<Notice> {
        let dropped = listing(self.for_cause(Cause::Dropped).map(Omission::describe))?;
        let message = format!(
            "Naming a secret or giving a twin turns finding off, so these go untested, though they \
             look confidential: {dropped}. Name them too with --secret, or name none."
        );
        Some(Notice::new(Reason::SecretsDropped, message))
    }

    pub fn for_cause(&self, cause: Cause) -> impl Iterator<Item = &Omission> {
        self.passed_over.iter().filter(move |omission| omission.cause == cause)
    }
}

impl Omission {
    /// "a price (lines 2, 5 of plans.md)", "wording (line 4)" or "plans.md".
    pub fn describe(&self) -> String {
        const MOST_LINES: usize = 10;
        let Self { source, lines, .. } = self;
        let shown = Vec::from_iter(lines.iter().take(MOST_LINES).map(usize::to_string)).join(", ");
        let place = match lines.len() {
            0 => return source.to_string(),
            _ if source.kind.is_tool() => source.to_string(),
            1 => format!("line {shown}"),
            2..=MOST_LINES => format!("lines {shown}"),
            count => format!("lines {shown} and {} more", count - MOST_LINES),
        };
        let place = match source.kind {
            SourceKind::Document => format!("{place} of {source}"),
            _ => place,
        };
        format!("{} ({place})", self.kind.map_or("wording", Kind::name))
    }
}

struct Omissions<'a> {
    sources: &'a Sources,
    index_of: FxHashMap<(Cause, Option<Kind>, &'a Source), usize>,
    all: Vec<Omission>,
}

impl Omissions<'_> {
    /// Spans of one cause and kind must come in the order of the text.
    fn add(&mut self, cause: Cause, kind: Option<Kind>, span: &Range<usize>) {
        let at = self.sources.locate(span.start);
        let index = *self.index_of.entry((cause, kind, at.source)).or_insert(self.all.len());
        if index == self.all.len() {
            self.all.push(Omission { cause, kind, source: at.source.clone(), lines: Vec::new() });
        }
        let lines = &mut self.all[index].lines;
        if lines.last() != Some(&at.line) {
            lines.push(at.line);
        }
    }
}
