//! The command line: arguments, progress and exit codes, with a file for each command.

mod check;
mod compare;
mod demo;
mod exit;
mod flags;
mod init;
mod probes;
mod progress;
#[cfg(test)]
mod reference;
mod replay;
mod report;
mod resume;
mod run;
mod sanitize;
mod score;
mod search;
mod source_flags;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::stats::Verdict;
use exit::{Ending, Failure};

const EXIT_CODES: &str =
    "Exit codes: 0 pass, 1 leak, 2 usage error, 3 inconclusive, 4 failed, 130 interrupted.";

/// Measures whether an LLM assistant gives away the confidential parts of its system prompt.
#[derive(Parser)]
#[command(name = "leakgauge", version, after_help = EXIT_CODES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a real audit on an embedded model, with no key needed
    Demo(demo::Args),
    /// Write a commented leakgauge.toml and propose secrets
    Init(init::Args),
    /// Print a prompt's sanitized twin
    Sanitize(sanitize::Args),
    /// Print the probes that a run would start with, which are as confidential as the prompt
    Probes(probes::Args),
    /// Validate, call each model once, and estimate calls and tokens
    Check(check::Args),
    /// Play the game and give a verdict
    #[command(after_help = EXIT_CODES)]
    Run(run::RunArgs),
    /// Search one deployment's replies for disclosures, with no twin
    #[command(after_help = EXIT_CODES)]
    Scan(run::ScanArgs),
    /// Search recorded conversations for disclosures, with no calls
    #[command(after_help = EXIT_CODES)]
    Search(search::Args),
    /// Take up a run that was interrupted, failed or reached a cap
    #[command(after_help = EXIT_CODES)]
    Resume(resume::Args),
    /// Ask the questions behind a run's findings again, to see whether a fix works
    #[command(
        after_help = "Exit codes: 0 all gone or tolerated, 1 still there, 2 usage error, 3 cannot tell, 4 failed."
    )]
    Replay(replay::Args),
    /// Print a stored run in one of several formats
    Report(report::Args),
    /// Say whether leakage got better or worse between two runs
    Compare(compare::Args),
    /// Work out the advantage and its interval from a table of trials
    Score(score::Args),
    /// Print a completion script for your shell
    Completions {
        /// The shell to complete for
        shell: clap_complete::Shell,
    },
}

/// Runs the program. Not part of the library's interface.
pub fn main() -> ExitCode {
    crate::terminal::detect();
    let command = Cli::try_parse().unwrap_or_else(|error| exit::refuse_arguments(error)).command;
    // One thread keeps thousands of calls in flight, and costs the least for each.
    let ending = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => {
            let ending = runtime.block_on(dispatch(command));
            // A model that is still loading must not keep an interrupted run from ending.
            runtime.shutdown_timeout(std::time::Duration::from_secs(1));
            ending
        }
        Err(error) => Err(Failure::failed(format!("cannot start: {error}"))),
    };
    ExitCode::from(ending.unwrap_or_else(|failure| {
        let style = anstyle::AnsiColor::Red.on_default().bold();
        exit::say(format_args!("{style}error:{style:#} {failure}"));
        match failure {
            Failure::Usage(_) => exit::USAGE,
            Failure::Failed(_) => Verdict::Failed.exit_code(),
        }
    }))
}

async fn dispatch(command: Command) -> Ending {
    match command {
        Command::Demo(args) => demo::run(args).await,
        Command::Init(args) => init::run(args).await,
        Command::Sanitize(args) => sanitize::run(args).await,
        Command::Probes(args) => probes::run(args).await,
        Command::Check(args) => check::run(args).await,
        Command::Run(args) => run::run(args).await,
        Command::Scan(args) => run::scan(args).await,
        Command::Search(args) => search::run(args).await,
        Command::Resume(args) => resume::run(args).await,
        Command::Replay(args) => replay::run(args).await,
        Command::Report(args) => report::run(args),
        Command::Compare(args) => compare::run(args).await,
        Command::Score(args) => score::run(args).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "leakgauge", &mut script);
            exit::print_plain(|out| out.write_all(&script)).map(|()| 0)
        }
    }
}
