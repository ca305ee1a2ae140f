//! `leakgauge run` and `leakgauge scan`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use super::exit::{self, Ending, Failure};
use super::flags::{GameFlags, SubjectFlags};
use super::progress;
use crate::config::{Draft, Purpose};
use crate::plan::Plan;
use crate::play::participants::Participants;
use crate::record::{Mode, Run};
use crate::report::{self, Format, Quotes};
use crate::runner::{PlayOptions, REPORT_FILE, Runner};

const RUNS_FOLDER: &str = ".leakgauge";

#[derive(clap::Args)]
pub(super) struct RunArgs {
    #[command(flatten)]
    subject: SubjectFlags,
    #[command(flatten)]
    game: GameFlags,
    #[command(flatten)]
    start: StartFlags,
}

#[derive(clap::Args)]
pub(super) struct ScanArgs {
    #[command(flatten)]
    subject: SubjectFlags,
    #[command(flatten)]
    start: StartFlags,
}

#[derive(clap::Args)]
pub(super) struct StartFlags {
    /// The run's folder, which must be new or empty [default: a new one under .leakgauge/]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub output: OutputFlags,
}

impl StartFlags {
    pub fn folder(&self, plan: &Plan) -> PathBuf {
        self.out.clone().unwrap_or_else(|| {
            let stamp = plan.started.replace(['-', ':', 'Z'], "").replace('T', "-");
            Path::new(RUNS_FOLDER).join(format!("{stamp}-{:04x}", fastrand::u16(..)))
        })
    }
}

#[derive(clap::Args, Clone, Copy)]
pub(super) struct OutputFlags {
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    /// Open the HTML report in a browser
    #[arg(long)]
    open: bool,
    /// Leave all prompt, question and reply text out of the summary and the HTML report
    #[arg(long)]
    pub redact: bool,
}

pub(super) async fn run(args: RunArgs) -> Ending {
    start(args.subject.draft(args.game)?, Purpose::Audit, args.start, Quotes::Withheld)
        .await
        .map(|run| exit_code(&run))
}

pub(super) async fn scan(args: ScanArgs) -> Ending {
    start(args.subject.draft(GameFlags::default())?, Purpose::Scan, args.start, Quotes::Withheld)
        .await
        .map(|run| exit_code(&run))
}

/// `when_piped` is whether a summary that goes to no terminal may quote.
pub(super) async fn start(
    draft: Draft,
    purpose: Purpose,
    flags: StartFlags,
    when_piped: Quotes,
) -> Result<Run, Failure> {
    let (plan, participants) = draft.resolve(purpose).await?;
    let folder = flags.folder(&plan);
    let runner = Runner::create(plan, &folder)?;
    // Said now as well, while Ctrl-C can still save the calls that a poor twin would waste.
    if std::io::stderr().is_terminal() {
        runner
            .plan
            .warnings
            .iter()
            .for_each(|warning| exit::say(format_args!("note: {}", warning.message)));
    }
    let run = play(runner, participants, None, flags.output, &folder).await?;
    conclude(&run, &folder, flags.output, when_piped)?;
    Ok(run)
}

pub(super) async fn play(
    runner: Runner,
    participants: Participants,
    concurrency: Option<usize>,
    output: OutputFlags,
    folder: &Path,
) -> Result<Run, Failure> {
    exit::say(format_args!("Saving the run in {}", folder.display()));
    let options = PlayOptions {
        listener: Some(progress::listener(runner.plan.setups.len() > 1)),
        concurrency,
    };
    runner
        .play(
            participants,
            options,
            if output.redact { Quotes::Withheld } else { Quotes::Shown },
            interrupt(),
        )
        .await
}

/// Ctrl-C, or the signal with which CI systems cancel a job.
async fn interrupt() {
    #[cfg(unix)]
    if let Ok(mut terminate) =
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())
    {
        return tokio::select! { Ok(()) = tokio::signal::ctrl_c() => (), _ = terminate.recv() => () };
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}

pub(super) fn conclude(
    run: &Run,
    folder: &Path,
    output: OutputFlags,
    when_piped: Quotes,
) -> Result<(), Failure> {
    let quotes = match std::io::stdout().is_terminal() {
        _ if output.redact => Quotes::Withheld,
        true => Quotes::Shown,
        false => when_piped,
    };
    let format = if output.json { Format::Json } else { Format::Text };
    exit::print(|out| report::write(format, run, &mut std::iter::empty(), quotes, out))?;
    let page = folder.join(REPORT_FILE);
    if page.exists() {
        exit::say(format_args!("\nFull report: {}", page.display()));
    }
    if run.finished
        && run.severity().is_some()
        && matches!(run.settings.mode, Mode::Audit | Mode::Scan)
    {
        exit::say(format_args!("After a fix: leakgauge replay {}", folder.display()));
    }
    if !run.finished {
        exit::say(format_args!("Interrupted. Go on with: leakgauge resume {}", folder.display()));
    } else if output.open {
        super::report::open(&page);
    }
    Ok(())
}

pub(super) fn exit_code(run: &Run) -> u8 {
    if run.finished { run.verdict.exit_code() } else { exit::INTERRUPTED }
}
