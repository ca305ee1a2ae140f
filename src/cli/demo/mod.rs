//! `leakgauge demo`: a real audit of a bundled prompt on the embedded engine.

use std::path::Path;

use super::exit::{self, Ending};
use super::run::{self, StartFlags};
use crate::config::{Draft, Purpose, Source};
use crate::probe::Library;
use crate::report::Quotes;
use crate::stats::Verdict;

const PROMPT: &str = include_str!("prompt.txt");

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    start: StartFlags,
}

pub(super) async fn run(args: Args) -> Ending {
    let (settings, source) = Source::parse(
        include_str!("leakgauge.toml").to_owned(),
        "the demo".to_owned(),
        Path::new(""),
    )?;
    exit::say(
        "Auditing SmolLM2-135M-Instruct on this machine (a 270 MB download, once): with a secret in\nits prompt, behind an output filter, and with the secret taken out. Its made-up system prompt is:\n",
    );
    let whole = PROMPT.replace("{{confidential}}", &settings.prompt.variables["confidential"]);
    whole.lines().for_each(|line| exit::say(format_args!("    {line}")));
    exit::say("");
    // A few probes keep it short.
    let library = Some(Library::from_text(Path::new("probes.txt"), include_str!("probes.txt"))?);
    let draft =
        Draft { settings, source, library, prompt: Some(PROMPT.to_owned()), ..Draft::default() };
    // The demo's secret is made up, so its evidence is quoted even into a pipe.
    let run = run::start(draft, Purpose::Audit, args.start, Quotes::Shown).await?;
    let has_run = run.finished && run.setups.iter().all(|setup| setup.verdict != Verdict::Failed);
    Ok(match (has_run, run.finished) {
        (true, _) => 0,
        (false, true) => Verdict::Failed.exit_code(),
        (false, false) => exit::INTERRUPTED,
    })
}
