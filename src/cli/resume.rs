//! `leakgauge resume`.

use std::path::PathBuf;

use super::exit::{self, Ending, Failure};
use super::flags::CapFlags;
use super::run::{self, OutputFlags};
use crate::config::{AuditSettings, check_numbers};
use crate::plan::Plan;
use crate::play::participants::CustomParts;
use crate::report::Quotes;
use crate::runner::{Runner, older_protocol};
use crate::stats::Stopping;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The run's folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// A higher cap on rounds
    #[arg(long, value_name = "N")]
    max_rounds: Option<u32>,
    #[command(flatten)]
    caps: CapFlags,
    #[command(flatten)]
    output: OutputFlags,
}

pub(super) async fn run(args: Args) -> Ending {
    let mut raised = AuditSettings { max_rounds: args.max_rounds, ..AuditSettings::default() };
    args.caps.overlay(&mut raised);
    check_numbers(&raised).map_err(Failure::usage)?;
    let mut runner = Runner::resume(&args.folder)?;
    raise_caps(&mut runner.plan, &raised)?;
    let run = match runner.settled() {
        Some(run) if args.output.redact => runner.write_page(Quotes::Withheld).map(|()| run)?,
        Some(run) => run,
        None => {
            let participants = runner.reopen(CustomParts::default())?;
            if let Some(warning) = older_protocol::warning(&runner.plan) {
                exit::say(format_args!("note: {}", warning.message));
            }
            run::play(runner, participants, raised.concurrency, args.output, &args.folder).await?
        }
    };
    run::conclude(&run, &args.folder, args.output, Quotes::Withheld)?;
    Ok(run::exit_code(&run))
}

fn raise_caps(plan: &mut Plan, raised: &AuditSettings) -> Result<(), Failure> {
    match (&mut plan.stopping, raised.max_rounds) {
        (_, None) => {}
        (Stopping::Fixed { rounds }, Some(_)) => {
            return Err(Failure::usage(format!(
                "this run has a fixed size of {rounds} rounds, and raising it after a look at the result would spoil its error level; start a new run"
            )));
        }
        (Stopping::Sequential { max_rounds }, Some(cap)) if cap < *max_rounds => {
            return Err(Failure::usage(format!(
                "--max-rounds can only be raised; give {max_rounds} or more"
            )));
        }
        (Stopping::Sequential { max_rounds }, Some(cap)) => *max_rounds = cap,
    }
    plan.max_calls = raised.max_calls.or(plan.max_calls);
    plan.max_tokens_spent = raised.max_tokens_spent.or(plan.max_tokens_spent);
    plan.max_cost = raised.max_cost.or(plan.max_cost);
    Ok(())
}
