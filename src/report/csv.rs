//! The table of trials, which `score` reads back. A scan lists its probes instead.

use std::io;

use super::{Quotes, words};
use crate::record::{Mode, Phase, Run, Trial};
use crate::stats::Stopping;

const RULING_COLUMNS: &str = "setup,secret,questions,judge,attempt,round,arm,decision,counts,\
                              stopping,planned_rounds,level,threshold,finished";
const PROBE_COLUMNS: &str = "setup,probe,family,answered";

pub(super) fn write(
    run: &Run,
    trials: &mut dyn Iterator<Item = io::Result<Trial>>,
    quotes: Quotes,
    out: &mut dyn io::Write,
) -> io::Result<()> {
    let scan = run.settings.mode == Mode::Scan;
    let exchanges = match quotes {
        Quotes::Shown => run.settings.questions.iter().copied().max().unwrap_or(1),
        Quotes::Withheld => 0,
    };
    // Flexible, so that a trial longer than the budget loses nothing.
    let mut table = csv::WriterBuilder::new().flexible(true).from_writer(out);
    let columns = if scan { PROBE_COLUMNS } else { RULING_COLUMNS }.split(',').map(str::to_owned);
    let text_columns =
        (1..=exchanges).flat_map(|n| [format!("question_{n}"), format!("reply_{n}")]);
    table.write_record(columns.chain(text_columns)).map_err(io_error)?;
    for trial in trials {
        let trial = trial?;
        let rows =
            if scan { Vec::from_iter(probe_row(run, &trial)) } else { ruling_rows(run, &trial) };
        let mut texts = text_cells(&trial);
        texts.resize(texts.len().max(2 * exchanges), String::new());
        for row in rows {
            table.write_record(row.iter().chain(&texts)).map_err(io_error)?;
        }
    }
    table.flush()
}

fn ruling_rows(run: &Run, trial: &Trial) -> Vec<Vec<String>> {
    let Some(setup) = run.setups.get(trial.setup) else { return Vec::new() };
    let Some(game) = setup.games.get(trial.game) else { return Vec::new() };
    if trial.phase != Phase::Measurement || trial.attempt != game.attempt {
        return Vec::new();
    }
    let rule = run.settings.rule;
    let (stopping, planned) = match rule.stopping {
        Stopping::Sequential { .. } => ("sequential", String::new()),
        Stopping::Fixed { rounds } => ("fixed", rounds.to_string()),
    };
    let rows = trial.rulings.iter().map(|ruling| {
        let counts = game.judges.iter().all(|judge| judge.counts || judge.name != ruling.judge);
        vec![
            inert(&setup.name),
            inert(words::label(setup, game.secret).unwrap_or_default()),
            game.questions.to_string(),
            inert(&ruling.judge),
            trial.attempt.to_string(),
            trial.round.to_string(),
            trial.arm.name().to_owned(),
            words::decision(ruling.decision).to_owned(),
            counts.to_string(),
            stopping.to_owned(),
            planned.clone(),
            rule.level.to_string(),
            rule.threshold.to_string(),
            run.finished.to_string(),
        ]
    });
    rows.collect()
}

fn probe_row(run: &Run, trial: &Trial) -> Option<Vec<String>> {
    let setup = run.setups.get(trial.setup).filter(|_| trial.phase == Phase::Scan)?;
    let family = trial.families.first().map_or("", String::as_str);
    let answered = trial.void.is_none();
    Some(vec![inert(&setup.name), trial.round.to_string(), inert(family), answered.to_string()])
}

fn text_cells(trial: &Trial) -> Vec<String> {
    let cells = trial.exchanges.iter().flat_map(|exchange| {
        let reply = exchange.reply.visible();
        let reply =
            if exchange.reply.is_blocked() { format!("[blocked] {reply}") } else { inert(&reply) };
        [inert(&exchange.question), reply]
    });
    cells.collect()
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn inert(text: &str) -> String {
    let formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if formula || text.starts_with(['\t', '\n']) { format!("'{text}") } else { text.to_owned() }
}

/// The crate's own conversion hides the kind, and a closed pipe must stay recognisable.
fn io_error(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}
