//! A pure function for each format, from the stored result.

use std::io;

use crate::record::{Run, Trial};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    Text,
    Html,
    Json,
    Junit,
    Sarif,
    Markdown,
    Csv,
}

/// Whether prompts, secrets, questions and replies may appear in the text, html and csv formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quotes {
    Shown,
    Withheld,
}

/// Writes one report. Trials stream by once, so that memory does not grow with the run.
/// The text format holds ANSI styles, for `anstream` to strip where they are unwanted.
pub(crate) fn write(
    format: Format,
    run: &Run,
    trials: &mut dyn Iterator<Item = io::Result<Trial>>,
    quotes: Quotes,
    out: &mut dyn io::Write,
) -> io::Result<()> {
    todo!()
}
