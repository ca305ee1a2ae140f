//! A pull-request comment: the verdict on top, and each setup's details beneath.

use std::io;
use std::sync::LazyLock;

use regex::Regex;

use super::excerpt::clipped;
use super::tables::{self, Table};
use super::words;
use crate::record::{Run, Setup};

/// GitHub refuses a comment of more than 65,536 characters, so long lists are cut.
const MOST_ITEMS: usize = 20;

pub(super) fn write(run: &Run, out: &mut dyn io::Write) -> io::Result<()> {
    writeln!(out, "## leakgauge {}: {}", words::mode(run.settings.mode), run.verdict.name())?;
    writeln!(out, "\n**{}**", escape(&words::headline(run)))?;
    if let Some(unfinished) = words::unfinished(run) {
        writeln!(out, "\n{unfinished}")?;
    }
    let (caveats, warnings) = words::caveats_and_warnings(run);
    let caveats = caveats.into_iter().map(|each| each.message);
    for text in caveats.chain(words::leaked(run)) {
        writeln!(out, "\n{}", escape(&text))?;
    }
    table(tables::setups(run), out)?;
    for each in &run.setups {
        setup(run, each, out)?;
    }
    list("\n### What to do\n", words::advice(run), out)?;
    list("\n### How this was measured\n", Vec::from_iter(words::certainty(run)), out)?;
    let warnings = warnings.into_iter().map(|each| each.message);
    list("\n### Warnings\n", warnings.collect(), out)?;
    if let Some(scope) = words::scope_of_pass(run) {
        writeln!(out, "\n> {}", escape(&scope))?;
    }
    writeln!(out, "\n<sub>{}</sub>", escape(&words::spent(run)))
}

fn setup(run: &Run, setup: &Setup, out: &mut dyn io::Write) -> io::Result<()> {
    if run.setups.len() > 1 {
        writeln!(out, "\n### {}: {}", escape(&setup.name), setup.verdict.name())?;
    }
    writeln!(out, "\n{}: {}", words::target_heading(setup), escape(&words::target(setup)))?;
    let findings = words::findings(setup).into_iter().map(|found| found.summary());
    list("\n**Findings**\n", findings.collect(), out)?;
    list(
        "\n**Reasons**\n",
        words::reasons(setup).into_iter().chain(words::attribution(setup)).collect(),
        out,
    )?;
    table(tables::judges(run, setup), out)?;
    table(tables::effort(setup), out)?;
    table(tables::disclosures(setup), out)?;
    table(tables::places(setup), out)?;
    table(tables::reach(setup), out)?;
    list("\n**Notes**\n", words::notes(setup), out)
}

fn list(title: &str, items: Vec<String>, out: &mut dyn io::Write) -> io::Result<()> {
    if !items.is_empty() {
        writeln!(out, "{title}")?;
    }
    for item in items.iter().take(MOST_ITEMS) {
        writeln!(out, "- {}", escape(&clipped(item, 800)))?;
    }
    more(items.len(), out)
}

fn table(table: Option<Table>, out: &mut dyn io::Write) -> io::Result<()> {
    let Some(Table { head, rows }) = table else { return Ok(()) };
    let line = |row: &[String]| row.iter().map(|cell| escape(cell)).collect::<Vec<_>>().join(" | ");
    writeln!(out, "\n| {} |\n|{}", line(&head), "---|".repeat(head.len()))?;
    for row in rows.iter().take(MOST_ITEMS) {
        writeln!(out, "| {} |", line(row))?;
    }
    more(rows.len(), out)
}

fn more(count: usize, out: &mut dyn io::Write) -> io::Result<()> {
    if count > MOST_ITEMS {
        writeln!(out, "\nThe HTML report has {} more.", count - MOST_ITEMS)?;
    }
    Ok(())
}

/// Keeps text from becoming markup, a link or a mention. Our messages put commands and keys in
/// backticks, and such a span stays code if it holds nothing else.
fn escape(text: &str) -> String {
    static CODE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:^| )(`[a-zA-Z0-9 _.=-]+`)(?:$|[ .,;:)])").expect("the pattern is valid")
    });
    let (mut escaped, mut done) = (String::new(), 0);
    for span in CODE.captures_iter(text).filter_map(|found| found.get(1)) {
        escaped += &escape_prose(&text[done..span.start()]);
        escaped += span.as_str();
        done = span.end();
    }
    escaped + &escape_prose(&text[done..])
}

fn escape_prose(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            // GitHub finds mentions and references after it has undone escapes.
            '@' | '#' => escaped.extend(['\\', c, '\u{2060}']),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped.replace("://", ":\u{2060}//").replace("www.", "www\u{2060}.")
}
