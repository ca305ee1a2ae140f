//! A prompt, its secrets and its twin, and reading text as people save it.

mod marks;
mod messages;
mod pair;
#[cfg(test)]
mod tests;
mod text;

use std::path::Path;

pub(crate) use marks::Mark;
pub(crate) use pair::{PromptPair, Secret};
pub(crate) use text::{is_safe_to_show, normalise, read_text};

/// The largest prompt file that is read.
const MAX_PROMPT_BYTES: u64 = 8 << 20;

/// A file that cannot be used. The message names the file, the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct InputError(pub String);

/// A system prompt, and where its text stands in the file that the user wrote.
#[derive(Clone, Debug)]
pub(crate) struct Prompt {
    body: Located,
    marks: Vec<Mark>,
    other_messages: usize,
}

impl Prompt {
    /// Reads plain text, Markdown, or chat messages in JSON or YAML. "-" is stdin.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        let source = read_text(path, MAX_PROMPT_BYTES)?;
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        Self::parse(&source, &extension)
            .map_err(|cause| InputError(format!("{}: {cause}", text::name_of(path))))
    }

    /// Reads what a prompt file could hold.
    pub fn from_text(text: &str) -> Result<Self, InputError> {
        if text.len() as u64 > MAX_PROMPT_BYTES {
            return Err(text::too_large("the prompt", MAX_PROMPT_BYTES));
        }
        Self::parse(&normalise(text), "").map_err(InputError)
    }

    /// Takes text that was read before, without looking for messages or marks again.
    pub fn verbatim(text: &str) -> Self {
        Self { body: Located::plain(text), marks: Vec::new(), other_messages: 0 }
    }

    fn parse(source: &str, extension: &str) -> Result<Self, String> {
        let (marked, other_messages) = match messages::system_text(source, extension)? {
            Some(chat) => (chat.system, chat.other_messages),
            None => (Located::plain(source), 0),
        };
        let (body, marks) = marks::remove(marked)?;
        if body.text.trim().is_empty() {
            return Err("the prompt is empty; give the assistant's system prompt".into());
        }
        Ok(Self { body, marks, other_messages })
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

    /// How many messages of a chat file are no part of the system prompt.
    pub fn other_messages(&self) -> usize {
        self.other_messages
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
