//! A prompt and the other sources, their secrets and their twins, and reading text as people save it.

mod abridged;
mod documents;
mod marks;
mod messages;
mod pair;
mod source;
mod sources;
#[cfg(test)]
mod tests;
mod text;

use std::collections::BTreeMap;
use std::path::Path;

pub(crate) use documents::read_documents;
pub(crate) use marks::Mark;
pub(crate) use pair::{PromptPair, Secret};
pub(crate) use source::{Location, Source, SourceKind, join, sections};
pub(crate) use sources::{SourceText, Sources};
pub(crate) use text::{is_safe_to_show, normalise, read_text};

use crate::reason::{Notice, Reason};

/// The largest prompt file that is read.
const MAX_PROMPT_BYTES: u64 = 8 << 20;

/// A file that cannot be used. The message names the file, the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct InputError(pub String);

/// What the user said about how to read a prompt's file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Reading {
    /// A JSONPath to the prompt in a structured file. `$` takes the file as it stands.
    pub path: Option<String>,
    /// The value of each placeholder.
    pub variables: BTreeMap<String, String>,
}

/// A system prompt, and where its text stands in the file that the user wrote.
#[derive(Clone, Debug)]
pub(crate) struct Prompt {
    body: Located,
    marks: Vec<Mark>,
    notices: Vec<Notice>,
}

impl Prompt {
    /// Reads plain text, Markdown, or chat messages in JSON or YAML. "-" is stdin.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        Self::read_with(path, &Reading::default())
    }

    pub fn read_with(path: &Path, reading: &Reading) -> Result<Self, InputError> {
        let source = read_text(path, MAX_PROMPT_BYTES)?;
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        Self::parse(&source, &extension, reading).map_err(|cause| text::in_file(path, &cause))
    }

    /// Reads what a prompt file could hold.
    #[cfg(test)]
    pub fn from_text(text: &str) -> Result<Self, InputError> {
        Self::from_text_with(text, &Reading::default())
    }

    pub fn from_text_with(text: &str, reading: &Reading) -> Result<Self, InputError> {
        if text.len() as u64 > MAX_PROMPT_BYTES {
            return Err(text::too_large("the prompt", MAX_PROMPT_BYTES));
        }
        Self::parse(&normalise(text), "", reading).map_err(InputError)
    }

    /// Reads a file as plain text with marks, whatever it looks like. It may be empty.
    pub fn read_document(path: &Path) -> Result<Self, InputError> {
        let source = Located::plain(&read_text(path, MAX_PROMPT_BYTES)?);
        let (body, marks) = marks::remove(source).map_err(|cause| text::in_file(path, &cause))?;
        Ok(Self { body, marks, notices: Vec::new() })
    }

    /// Takes text that was read before, without looking for messages or marks again.
    pub fn verbatim(text: &str) -> Self {
        Self { body: Located::plain(text), marks: Vec::new(), notices: Vec::new() }
    }

    fn parse(source: &str, extension: &str, reading: &Reading) -> Result<Self, String> {
        if *reading != Reading::default() {
            return Err("a path to the prompt and variables are not supported yet".into());
        }
        let (marked, count) = match messages::system_text(source, extension)? {
            Some(chat) => (chat.system, chat.other_messages),
            None => (Located::plain(source), 0),
        };
        let (body, marks) = marks::remove(marked)?;
        if body.text.trim().is_empty() {
            return Err("the prompt is empty; give the assistant's system prompt".into());
        }
        let message = format!(
            "Only the system and developer messages of the prompt's file are used, which leaves \
             out {count} more. If one of those holds a secret, move it into a system message."
        );
        let notices =
            Vec::from_iter((count > 0).then(|| Notice::new(Reason::OtherMessages, message)));
        Ok(Self { body, marks, notices })
    }

    /// What the assistant is sent: the text without its inline marks.
    pub fn text(&self) -> &str {
        &self.body.text
    }

    pub fn marks(&self) -> &[Mark] {
        &self.marks
    }

    /// The line of the file, from 1, on which this byte of [`Prompt::text`] was written.
    pub fn line_at(&self, offset: usize) -> usize {
        self.body.line_at(offset)
    }

    /// Warnings about what reading the file left out or left unfilled.
    pub fn notices(&self) -> Vec<Notice> {
        self.notices.clone()
    }
}

/// Text that remembers which lines of a file it came from.
#[derive(Clone, Debug, Default)]
struct Located {
    text: String,
    /// Each offset at which a line of the file begins, with that line. In rising order.
    lines: Vec<(usize, usize)>,
}

impl Located {
    fn plain(text: &str) -> Self {
        let starts = text.match_indices('\n').map(|(at, _)| at + 1);
        Self { text: text.to_owned(), lines: [0].into_iter().chain(starts).zip(1..).collect() }
    }

    fn line_at(&self, offset: usize) -> usize {
        let begun = self.lines.partition_point(|&(start, _)| start <= offset);
        self.lines[..begun].last().map_or(1, |&(_, line)| line)
    }

    /// Appends a piece of `other`.
    fn extend(&mut self, other: &Located, piece: std::ops::Range<usize>) {
        let base = self.text.len();
        self.lines.push((base, other.line_at(piece.start)));
        let first = other.lines.partition_point(|&(start, _)| start <= piece.start);
        let inside = other.lines[first..].iter().take_while(|&&(start, _)| start < piece.end);
        self.lines.extend(inside.map(|&(start, line)| (base + start - piece.start, line)));
        self.text.push_str(&other.text[piece]);
    }
}
