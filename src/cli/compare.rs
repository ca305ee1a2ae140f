//! `leakgauge compare`: whether a change made leakage better or worse, or the runs cannot tell.

use std::path::PathBuf;

use super::exit::{Ending, Failure, print};
use crate::analysis::compare::{compare, load, write_text};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The folder of the run before the change
    earlier: PathBuf,
    /// The folder of the run after it
    later: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) async fn run(args: Args) -> Ending {
    let (earlier, later) = (load(&args.earlier)?, load(&args.later)?);
    let comparison = compare(&earlier, &later).map_err(Failure::Usage)?;
    print(|out| {
        if !args.json {
            return write_text(&comparison, out);
        }
        serde_json::to_writer_pretty(&mut *out, &comparison)?;
        writeln!(out)
    })?;
    Ok(comparison.exit_code())
}
