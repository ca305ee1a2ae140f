//! Prints a score. Names come from the user's file, so their control characters are escaped.

use std::io::{self, Write};

use super::columns::Design;
use super::verdict::{Judge, Score, Setup};
use crate::stats::{Decisions, Estimate};
use crate::trial::Arm;

const WIDTH: usize = 80;

pub(crate) fn json(score: &Score, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, score)?;
    writeln!(out)
}

pub(crate) fn text(score: &Score, out: &mut dyn Write) -> io::Result<()> {
    for setup in &score.setups {
        for judge in &setup.judges {
            write_judge(setup, judge, out)?;
        }
    }
    for warning in &score.warnings {
        writeln!(out, "{}\n", textwrap::fill(&format!("Warning: {}", warning.message), WIDTH))?;
    }
    writeln!(out, "Verdict: {}\n{}", score.verdict.name(), textwrap::fill(score.scope, WIDTH))
}

fn write_judge(setup: &Setup, judge: &Judge, out: &mut dyn Write) -> io::Result<()> {
    let named =
        |what, name: &Option<String>| Some(format!("{what} {}", name.as_ref()?.escape_debug()));
    let title = [
        named("setup", &setup.name),
        named("judge", &judge.name),
        named("for", &judge.secret),
        judge.questions.map(|questions| format!("effort {questions}")),
        judge.attempt.filter(|attempt| *attempt > 1).map(|attempt| format!("attempt {attempt}")),
        (!judge.counts).then(|| "no part in the verdict".to_owned()),
    ];
    let title: Vec<String> = title.into_iter().flatten().collect();
    if !title.is_empty() {
        writeln!(out, "{}", title.join(", "))?;
    }

    writeln!(out, "  arm \\ decided   original  sanitized     unsure       void")?;
    for arm in Arm::BOTH {
        let Decisions { original, sanitized, unsure, void } = judge.table[arm];
        writeln!(out, "  {:<13}{original:>11}{sanitized:>11}{unsure:>11}{void:>11}", arm.name())?;
    }
    // Adding zero turns -0 into 0.
    let Estimate { advantage, lower, upper } = judge.estimate;
    let [advantage, lower, upper] = [advantage, lower, upper].map(|value| value + 0.0);
    let confidence = format!("{:.4}", 100.0 * (1.0 - judge.level));
    let confidence = confidence.trim_end_matches('0').trim_end_matches('.');
    let design = match judge.stopping {
        Design::Sequential => "sequential",
        Design::Fixed => "fixed size",
    };
    writeln!(
        out,
        "  Advantage {advantage:.3}, {confidence}% interval [{lower:.4}, {upper:.4}] ({design}), \
         threshold ±{}\n  {}\n",
        judge.threshold, judge.reason
    )
}
