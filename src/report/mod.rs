//! A pure function for each format, from the stored result.
//!
//! Everything first passes through [`screen`], so a renderer never holds text that it may not
//! show, nor a character that could steer a terminal. What is left to each renderer is its own
//! syntax. The sentences that formats share are in [`words`], and their tables in [`tables`].

mod csv;
mod excerpt;
mod html;
mod json;
mod junit;
mod markdown;
mod sarif;
mod screen;
mod tables;
#[cfg(test)]
mod tests;
mod text;
mod words;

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
    let quotes = match format {
        Format::Text | Format::Html | Format::Csv => quotes,
        Format::Json | Format::Junit | Format::Sarif | Format::Markdown => Quotes::Withheld,
    };
    let run = &screen::run(run, quotes);
    let trials = &mut trials.map(|trial| trial.map(|trial| screen::trial(trial, quotes)));
    match format {
        Format::Text => text::write(run, out),
        Format::Html => html::write(run, trials, quotes, out),
        Format::Json => json::write(run, out),
        Format::Junit => junit::write(run, out),
        Format::Sarif => sarif::write(run, out),
        Format::Markdown => markdown::write(run, out),
        Format::Csv => csv::write(run, trials, quotes, out),
    }
}
