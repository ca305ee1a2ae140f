//! A comparison as text.

use std::io::{self, Write};

use super::change::{Change, Comparison, Side};
use super::leakage::Bounded;

const WIDTH: usize = 80;

pub(crate) fn write_text(comparison: &Comparison, out: &mut dyn Write) -> io::Result<()> {
    let figures = |bounded: Option<Bounded>| {
        bounded.map_or(String::new(), |Bounded { value, lower, upper }| {
            format!("{value:>7.3}  [{lower:.3}, {upper:.3}]")
        })
    };
    let indented = textwrap::Options::new(WIDTH).initial_indent("  ").subsequent_indent("  ");
    for setup in &comparison.setups {
        writeln!(out, "{}: {}", setup.name.escape_debug(), words(setup.change))?;
        let side = |name, side: &Side| (name, side.verdict.name(), side.leakage);
        let rows = [
            setup.earlier.as_ref().map(|earlier| side("earlier", earlier)),
            Some(side("later", &setup.later)),
            setup.difference.map(|difference| ("difference", "", Some(difference))),
        ];
        for (name, verdict, bounded) in rows.into_iter().flatten() {
            writeln!(
                out,
                "{}",
                format!("  {name:<12}{verdict:<13}{}", figures(bounded)).trim_end()
            )?;
        }
        writeln!(out, "{}\n", textwrap::fill(setup.reason, &indented))?;
    }
    for warning in &comparison.warnings {
        writeln!(out, "{}\n", textwrap::fill(&format!("Warning: {}", warning.message), WIDTH))?;
    }
    // Rounded down, since it is a guarantee; the small term keeps 89.999… at 90.
    let percent = (comparison.confidence * 1000.0 + 1e-6).floor() / 10.0;
    writeln!(
        out,
        "Result: {}. The later run's verdict is {}.\n\
         Leakage is the largest advantage of any judge, or in a scan the highest rate of\n\
         disclosure. The differences hold together with at least {percent}% confidence.",
        words(comparison.change),
        comparison.later.name(),
    )
}

fn words(change: Change) -> &'static str {
    match change {
        Change::Better => "better",
        Change::Worse => "worse",
        Change::Unclear => "the runs cannot tell",
    }
}
