//! A prompt and the other sources, their secrets and their twins, and reading text as people save it.

mod abridged;
mod choose;
mod documents;
mod escapes;
mod export;
mod extract;
mod form;
mod layout;
mod located;
mod marks;
mod notices;
mod pair;
mod source;
mod sources;
mod strings;
mod structured;
mod template;
#[cfg(test)]
mod tests;
mod text;

use std::collections::BTreeMap;
use std::path::Path;

pub(crate) use documents::read_documents;
pub(crate) use escapes::without_hiding_escapes;
use form::Form;
pub(crate) use layout::Layout;
use located::Located;
pub(crate) use marks::Mark;
pub(crate) use pair::{PromptPair, Secret};
pub(crate) use source::{Location, Source, SourceKind, join, sections};
pub(crate) use sources::{SourceText, Sources};
pub(crate) use text::{
    encoding_of_start, is_safe_to_show, name_of, normalise, read_text, unreadable,
};

use crate::reason::Notice;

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
    #[cfg(test)]
    pub fn read(path: &Path) -> Result<Self, InputError> {
        Self::read_with(path, &Reading::default())
    }

    /// Reads a prompt in any format of docs/prompt-files.md. "-" is stdin.
    pub fn read_with(path: &Path, reading: &Reading) -> Result<Self, InputError> {
        Self::parse(&read_text(path, MAX_PROMPT_BYTES)?, path, reading)
            .map_err(|cause| text::in_file(path, &cause))
    }

    /// Reads the user's own twin as the original is read. `sanitize` prints a twin as plain text,
    /// so the path to the prompt applies only if the twin's file has fields too.
    pub fn read_twin(path: &Path, reading: &Reading) -> Result<Self, InputError> {
        let source = read_text(path, MAX_PROMPT_BYTES)?;
        let mut reading = reading.clone();
        reading
            .path
            .take_if(|_| matches!(Form::of(&source, path), Ok(Form::Prose | Form::Prompty)));
        Self::parse(&source, path, &reading).map_err(|cause| text::in_file(path, &cause))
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
        Self::parse(&normalise(text), Path::new(""), reading).map_err(InputError)
    }

    /// Reads a file as plain text with marks, whatever it looks like. It may be empty.
    pub fn read_document(path: &Path) -> Result<Self, InputError> {
        let source = Located::plain(&normalise(&without_hiding_escapes(&read_text(
            path,
            MAX_PROMPT_BYTES,
        )?)));
        let (body, marks) = marks::remove(source).map_err(|cause| text::in_file(path, &cause))?;
        Ok(Self { body, marks, notices: Vec::new() })
    }

    /// Takes text that was read before, without looking for messages or marks again.
    pub fn verbatim(text: &str) -> Self {
        Self { body: Located::plain(text), marks: Vec::new(), notices: Vec::new() }
    }

    fn parse(source: &str, origin: &Path, reading: &Reading) -> Result<Self, String> {
        let (marked, notices) = extract::system_prompt(source, origin, reading)?;
        let (body, marks) = marks::remove(marked)?;
        if body.text.trim().is_empty() {
            return Err("the prompt is empty; give the assistant's system prompt".into());
        }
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
