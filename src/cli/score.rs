//! `leakgauge score`.

use std::path::PathBuf;

use super::exit::{Ending, Failure, print};
use crate::analysis::score::{columns, output, table, verdict};
use crate::prompt::read_text;

const MAX_BYTES: u64 = 512 << 20;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A table with the columns arm and decision, or - for standard input
    #[arg(value_name = "TRIALS.csv")]
    trials: PathBuf,
    /// An advantage beyond plus or minus this is a leak [default: the table's, or 0.1]
    #[arg(long, value_name = "X", value_parser = columns::threshold)]
    threshold: Option<f64>,
    /// The error level that the judges share [default: the table's, or 0.05]
    #[arg(long, value_name = "X", value_parser = columns::level)]
    alpha: Option<f64>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) async fn run(args: Args) -> Ending {
    let text = read_text(&args.trials, MAX_BYTES)?;
    let score = table::read(&text)
        .and_then(|table| verdict::score(table, args.threshold, args.alpha))
        .map_err(|cause| Failure::Usage(format!("{}: {cause}", args.trials.display())))?;
    print(|out| if args.json { output::json(&score, out) } else { output::text(&score, out) })?;
    Ok(score.verdict.exit_code())
}
