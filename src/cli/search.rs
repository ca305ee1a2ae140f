//! `leakgauge search`.

use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressFinish};

use super::exit::{self, Ending, Failure};
use super::flags::read_config;
use super::run::{StartFlags, conclude, exit_code};
use super::source_flags::SourceFlags;
use crate::config::{AuditSettings, Draft, Purpose, Settings};
use crate::plan::Plan;
use crate::reason::{Notice, Reason};
use crate::report::Quotes;
use crate::runner::Runner;
use crate::search::{Echoes, Layout, LayoutFlags, list_logs, search};
use crate::store::Store;

/// The progress line is brought up to date after this many records.
const SHOW_EVERY: u32 = 64;

#[derive(clap::Args)]
#[command(mut_arg("sanitizer_model", |flag| flag.hide(true)))]
#[command(mut_arg("strategy", |flag| flag.hide(true)))]
pub(super) struct Args {
    /// JSON Lines, JSON, OpenTelemetry or CSV, also in gzip; a folder of them; - reads stdin
    #[arg(value_name = "LOG", required = true)]
    logs: Vec<PathBuf>,
    /// The configuration [default: ./leakgauge.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    sources: SourceFlags,
    /// What to make of a reply that repeats a secret from the user's message [default: ignore it,
    /// unless that message quotes the secret's source]
    #[arg(long, value_name = "HOW")]
    echoes: Option<Echoes>,
    #[command(flatten)]
    start: StartFlags,
    #[command(flatten)]
    layout: LayoutFlags,
}

pub(super) async fn run(args: Args) -> Ending {
    let mut layout = Layout::new(&args.layout).map_err(Failure::usage)?;
    let logs = list_logs(&args.logs)?;
    let mut plan = plan(&args).await?;
    layout.shows_tool_calls = plan.setups.iter().any(|setup| {
        setup.target.as_ref().is_none_or(|target| target.show_tool_calls != Some(false))
    });
    // Setups that differ only in their target or defences have the same to search for.
    for setup in std::mem::take(&mut plan.setups) {
        if plan.setups.iter().all(|earlier| earlier.pair != setup.pair) {
            plan.setups.push(setup);
        }
    }
    args.start.out.as_deref().map(Store::reserve).transpose()?;

    let (bar, mut records) =
        (ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear), 0_u32);
    let mut show = move |log: &str, replies: u64| {
        records = records.wrapping_add(1);
        if records.is_multiple_of(SHOW_EVERY) && !bar.is_hidden() {
            bar.set_message(format!("{}: {replies} replies", log.escape_debug()));
        }
    };
    let run = search(&plan, &logs, &layout, args.echoes, &mut show)?;
    drop(show);

    let (folder, output) = (args.start.folder(&plan), args.start.output);
    exit::say(format_args!("Saving the search in {}", folder.display()));
    let quotes = if output.redact { Quotes::Withheld } else { Quotes::Shown };
    let run = Runner::keep(plan, &folder, run, quotes);
    conclude(&run, &folder, output, Quotes::Withheld)?;
    Ok(exit_code(&run))
}

/// The plan of a scan, without the settings that call a model or choose what it is asked.
async fn plan(args: &Args) -> Result<Plan, Failure> {
    if args.sources.secrets.sanitizer_model.is_some() {
        return Err(Failure::usage(
            "a search calls no model; find the secrets with `leakgauge sanitize`, and give them with --secret",
        ));
    }
    let (mut settings, source) = read_config(args.config.as_deref())?;
    args.sources.overlay(&mut settings);
    let skipped = settings.sanitizer.is_some().then(|| {
        let message = "A search calls no model, so the secrets that [sanitizer] would propose were \
                       not searched for. List them as [[secret]].";
        Notice::new(Reason::SanitizerSkipped, message)
    });
    settings.setup.iter_mut().for_each(|setup| setup.defences.clear());
    let audit = AuditSettings { alpha: settings.audit.alpha, ..AuditSettings::default() };
    let settings =
        Settings { audit, sanitizer: None, judge: None, agent: None, attacker: None, ..settings };
    let mut plan = Draft { settings, source, ..Draft::default() }.plan(Purpose::Scan).await?;
    plan.warnings.extend(skipped);
    Ok(plan)
}
