//! Where a secret lives, and how the texts of several sources are kept as one.
//!
//! Judges, monitors and the attacker treat every source alike, so they are given one text: the
//! prompt, then a section for each other source.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A noncharacter of Unicode. Reading drops it, so no source and no secret holds it.
const DIVIDER: char = '\u{FDD0}';
const GAP: &str = "\n\n";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum SourceKind {
    #[default]
    Prompt,
    Document,
    ToolDescription,
    ToolParameters,
    ToolResult,
    /// The list of values that must never appear. The assistant is not given it.
    Watched,
}

impl SourceKind {
    pub fn is_tool(self) -> bool {
        matches!(self, Self::ToolDescription | Self::ToolParameters | Self::ToolResult)
    }
}

/// It holds no secret, and is safe to print anywhere.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Source {
    pub kind: SourceKind,
    /// The place of the document among the documents, or of the tool among the tools.
    pub index: usize,
    /// The name of the document or of the tool.
    pub name: String,
    /// The file in which the document or the tool is written, relative to where the run began.
    pub file: Option<String>,
}

impl Source {
    pub fn is_prompt(&self) -> bool {
        self.kind == SourceKind::Prompt
    }
}

impl fmt::Display for Source {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.name;
        match self.kind {
            SourceKind::Prompt => write!(out, "the prompt"),
            SourceKind::Document => write!(out, "{name}"),
            SourceKind::ToolDescription => write!(out, "the description of the tool {name}"),
            SourceKind::ToolParameters => write!(out, "the parameters of the tool {name}"),
            SourceKind::ToolResult => write!(out, "the result of the tool {name}"),
            SourceKind::Watched => write!(out, "the watched values"),
        }
    }
}

/// A line of a source's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Location<'a> {
    pub source: &'a Source,
    /// From 1, or 0 where there is no file.
    pub line: usize,
}

/// "line 3" in the prompt, and "line 3 of roadmap.md" in a document.
impl fmt::Display for Location<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { source, line } = self;
        match source.kind {
            SourceKind::Prompt => write!(out, "line {line}"),
            SourceKind::Document => write!(out, "line {line} of {source}"),
            _ => write!(out, "{source}"),
        }
    }
}

/// The texts of several sources as one.
pub(crate) fn join<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> String {
    let mut joined = String::new();
    for (index, text) in texts.into_iter().enumerate() {
        if index > 0 {
            joined += &format!("{GAP}{DIVIDER}{GAP}");
        }
        joined += text.as_ref();
    }
    joined
}

/// The texts that were joined, each with its offset.
pub(crate) fn sections(joined: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut next = 0;
    joined.split(DIVIDER).map(move |piece| {
        let (start, end) = (next, next + piece.len());
        next = end + DIVIDER.len_utf8();
        let text = piece.strip_prefix(GAP).filter(|_| start > 0).unwrap_or(piece);
        let start = end - text.len();
        (start, text.strip_suffix(GAP).filter(|_| end < joined.len()).unwrap_or(text))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joined_texts_come_back_as_they_were_at_their_offsets() {
        for texts in [&["one"][..], &["", "\n\ntwo\n\n", "", "é\n"], &["\n\none\n\n", ""]] {
            let joined = join(texts);
            let (starts, back): (Vec<_>, Vec<_>) = sections(&joined).unzip();
            assert_eq!(back, texts);
            assert!(starts.iter().zip(texts).all(|(at, text)| joined[*at..].starts_with(text)));
        }
    }
}
