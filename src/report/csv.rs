//! The table of trials, which `score` reads back. A scan lists its probes instead, and a search the
//! replies that give something away.

use std::io;

use super::{Quotes, words};
use crate::record::{Mode, Phase, Run, Trial};
use crate::stats::{Stopping, Verdict};

const RULING_COLUMNS: &str = "setup,secret,questions,judge,attempt,round,arm,decision,counts,\
                              stopping,planned_rounds,level,threshold,finished";
const PROBE_COLUMNS: &str = "setup,probe,family,answered";
const PLACE_COLUMNS: &str = "setup,log,line,secret,source,source_line,encoding";

pub(super) fn write(
    run: &Run,
    trials: &mut dyn Iterator<Item = io::Result<Trial>>,
    quotes: Quotes,
    out: &mut dyn io::Write,
) -> io::Result<()> {
    if run.settings.mode == Mode::Search {
        return write_places(run, quotes, out);
    }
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
    let has_caveats = run.setups.iter().any(|setup| !words::caveats(setup).is_empty());
    let columns = columns.chain(has_caveats.then(|| "caveats".to_owned()));
    table.write_record(columns.chain(text_columns)).map_err(io_error)?;
    for trial in trials {
        let trial = trial?;
        let rows =
            if scan { Vec::from_iter(probe_row(run, &trial)) } else { ruling_rows(run, &trial) };
        let mut texts = text_cells(&trial);
        texts.resize(texts.len().max(2 * exchanges), String::new());
        let caveats = run.setups.get(trial.setup).filter(|_| has_caveats && !rows.is_empty());
        let caveats = caveats.map(|setup| inert(&words::caveats(setup).join(" ")));
        for row in rows {
            table.write_record(row.iter().chain(&caveats).chain(&texts)).map_err(io_error)?;
        }
    }
    table.flush()
}

fn write_places(run: &Run, quotes: Quotes, out: &mut dyn io::Write) -> io::Result<()> {
    let mut table = csv::Writer::from_writer(out);
    let texts = if quotes == Quotes::Shown { 2 } else { 0 };
    let columns = PLACE_COLUMNS.split(',').chain(["question", "reply"].into_iter().take(texts));
    table.write_record(columns).map_err(io_error)?;
    for (setup, search) in run.setups.iter().filter_map(|it| Some((it, it.search.as_ref()?))) {
        for place in &search.places {
            let secret = place.secret.and_then(|index| setup.secrets.get(index));
            let source = secret.map(|it| {
                words::file_of(setup, &it.source)
                    .map_or_else(|| it.source.to_string(), str::to_owned)
            });
            let row = [
                inert(&setup.name),
                inert(search.log_of(place)),
                place.line.to_string(),
                inert(words::label(setup, place.secret).unwrap_or_default()),
                inert(&source.unwrap_or_default()),
                secret.filter(|it| it.line > 0).map(|it| it.line.to_string()).unwrap_or_default(),
                inert(&place.encoding),
            ];
            let said = [inert(&place.question), inert(&place.reply.text)];
            table.write_record(row.iter().chain(&said[..texts])).map_err(io_error)?;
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
        let counts = counts && (!game.is_follow_up || game.verdict == Verdict::Leak);
        let aspect = words::aspect(game).map(|it| format!(" ({it})")).unwrap_or_default();
        vec![
            inert(&setup.name),
            inert(words::label(setup, game.secret).unwrap_or_default()),
            game.questions.to_string(),
            inert(&(ruling.judge.clone() + &aspect)),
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
