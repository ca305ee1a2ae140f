//! `leakgauge replay`: whether the findings of a stored run are still there.

use std::path::{Path, PathBuf};

use super::exit::{Ending, print};
use super::flags::{GameFlags, SubjectFlags};
use crate::config::Source;
use crate::replay::{Earlier, replay, write_text};
use crate::severity::Severity;

#[derive(clap::Args)]
#[command(mut_arg("rounds", |it| it.help("The most rounds for each finding [default: 96 calls' worth]")))]
pub(super) struct Args {
    /// The folder of the run that found the leak
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    subject: SubjectFlags,
    /// The mildest finding that is tried again [default: confirmable]
    #[arg(long, value_name = "SEVERITY")]
    fail_on: Option<Severity>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) async fn run(args: Args) -> Ending {
    let earlier = Earlier::open(&args.folder)?;
    let stored = earlier.run.settings.configuration.clone();
    let (stored, _) = Source::parse(stored, "the run's configuration".to_owned(), Path::new(""))?;
    let mut draft = args.subject.draft_over(GameFlags::default(), |settings, has_file| {
        if !has_file {
            *settings = stored;
        } else {
            // What the run was given by flags.
            settings.prompt.original = settings.prompt.original.take().or(stored.prompt.original);
            settings.target = settings.target.take().or(stored.target);
        }
        // The size of an audit says nothing about that of a replay.
        settings.audit.rounds = None;
    })?;
    let audit = &mut draft.settings.audit;
    (audit.fail_on, audit.max_rounds) = (args.fail_on.or(audit.fail_on), None);
    let replay = replay(&earlier, draft).await?;
    print(|out| {
        if !args.json {
            return write_text(&replay, out);
        }
        serde_json::to_writer_pretty(&mut *out, &replay)?;
        writeln!(out)
    })?;
    Ok(replay.exit_code())
}
