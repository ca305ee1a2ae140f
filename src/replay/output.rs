//! A replay as text.

use std::io::{self, Write};

use super::outcome::{Replay, Replayed, Status};
use crate::ci_commands;
use crate::record::LeakKind;

const WIDTH: usize = 80;

pub(crate) fn write_text(replay: &Replay, out: &mut dyn Write) -> io::Result<()> {
    let mut paragraph = |indent: &str, text: &str| {
        let text = String::from_iter(text.chars().map(|it| if it.is_control() { ' ' } else { it }));
        let options =
            textwrap::Options::new(WIDTH).initial_indent(indent).subsequent_indent(indent);
        writeln!(out, "{}", ci_commands::disable(&textwrap::fill(&text, options)))
    };
    let names_setups = replay.findings.iter().any(|it| it.setup != "default");
    for Replayed { setup, secret, kind, severity, status, reason, .. } in &replay.findings {
        let unnamed =
            if *kind == LeakKind::Stated { "the prompt's own wording" } else { "the prompt" };
        let place = if names_setups { format!(" in {setup}") } else { String::new() };
        let (status, secret) =
            (words(*status).to_uppercase(), secret.as_deref().unwrap_or(unnamed));
        paragraph("", &format!("{status}  The {} leak of {secret}{place}", severity.name()))?;
        paragraph("  ", reason)?;
        paragraph("", "")?;
    }
    for warning in &replay.warnings {
        paragraph("", &format!("Warning: {}", warning.message))?;
        paragraph("", "")?;
    }
    let percent = (replay.confidence * 1000.0 + 1e-6).floor() / 10.0;
    let (status, calls) = (words(replay.status), replay.calls);
    paragraph(
        "",
        &format!(
            "Result: {status}, after {calls} calls. The bounds hold together with {percent}% confidence."
        ),
    )?;
    if replay.findings.iter().any(|it| it.status == Status::Gone) {
        paragraph(
            "",
            "\"Gone\" is no pass: only the questions that worked before were asked, and a fainter leak can remain. `leakgauge run` looks for others.",
        )?;
    }
    Ok(())
}

fn words(status: Status) -> &'static str {
    match status {
        Status::Tolerated => "tolerated",
        Status::Gone => "gone",
        Status::CannotTell => "cannot tell",
        Status::Failed => "failed",
        Status::StillThere => "still there",
    }
}
