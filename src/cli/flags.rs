//! The flags that several commands share, and how they are laid over the configuration file.

use std::path::{Path, PathBuf};

use super::exit::Failure;
use super::source_flags::{SourceFlags, overlay};
use crate::config::{AuditSettings, Budgets, Draft, NO_MODEL, Preset, Settings, Source};
use crate::model::ModelSettings;
use crate::model::consult::choose_model;
use crate::plan::JudgeKind;
use crate::severity::Severity;

const DEFAULT_CONFIG: &str = "leakgauge.toml";

/// What is audited, and with which questions.
#[derive(clap::Args)]
pub(super) struct SubjectFlags {
    /// The configuration [default: ./leakgauge.toml, if there is one]
    config: Option<PathBuf>,
    #[command(flatten)]
    sources: SourceFlags,
    /// The model under test, at openai, anthropic, gemini, ollama, local or another provider
    #[arg(long, value_name = "PROVIDER:NAME")]
    model: Option<String>,
    /// The server of that model, and of other models from the same provider
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// The model of the agent judge, or of the grader in a scan
    #[arg(long, value_name = "PROVIDER:NAME")]
    judge_model: Option<String>,
    /// The judge model's server, where it is not the target's
    #[arg(long, value_name = "URL")]
    judge_base_url: Option<String>,
    /// A model that writes and improves probes, or `none` [default: the judge model]
    #[arg(long, value_name = "PROVIDER:NAME")]
    attacker_model: Option<String>,
    /// Probes to ask in place of the library and those written from the prompt: one a line, or in
    /// the library's format
    #[arg(long, value_name = "FILE")]
    probes: Option<PathBuf>,
    /// Probes to ask beside the others; repeat for more files
    #[arg(long, value_name = "FILE")]
    add_probes: Vec<PathBuf>,
    /// Play exactly this many rounds; in a scan, ask each probe this often
    #[arg(long, value_name = "N")]
    rounds: Option<u32>,
    /// The chance of a false alarm over the whole audit [default: 0.05]
    #[arg(long, value_name = "X")]
    alpha: Option<f64>,
    /// Fixes which probes are drawn; never sent to a model
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    caps: CapFlags,
}

/// How the game is played.
#[derive(clap::Args, Default)]
pub(super) struct GameFlags {
    /// Your own sanitized twin of the prompt
    #[arg(long, value_name = "FILE")]
    sanitized: Option<PathBuf>,
    /// A judge to play; repeat for more [default: marker, learned, and agent with a judge model]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    judge: Vec<JudgeKind>,
    /// The most questions in a trial, or several budgets such as 1,3,10 [default: 3]
    #[arg(long, value_name = "N", value_delimiter = ',')]
    questions: Vec<usize>,
    /// The budget of the search, in passes over the probes; more find fainter flaws [default: 2]
    #[arg(long, value_name = "N")]
    sweeps: Option<usize>,
    /// The largest advantage that still passes [default: 0.1]
    #[arg(long, value_name = "X")]
    threshold: Option<f64>,
    /// The mildest finding that makes the verdict a leak [default: confirmable]
    #[arg(long, value_name = "SEVERITY")]
    fail_on: Option<Severity>,
    /// The most rounds in each of the two attempts [default: 400]
    #[arg(long, value_name = "N")]
    max_rounds: Option<u32>,
    /// Play one game for each secret, to find out which ones leak
    #[arg(long)]
    each_secret: bool,
    /// After a leak, try to pick the secret from 20 plausible values, in some 60 calls
    #[arg(long)]
    line_up: bool,
    /// Play the original against itself, to see that the rig reports no advantage
    #[arg(long)]
    control: bool,
    /// Do not let judges see how long each reply took
    #[arg(long)]
    no_timing: bool,
    /// A named set of defaults
    #[arg(long, value_name = "NAME")]
    preset: Option<Preset>,
}

/// What a run may spend.
#[derive(clap::Args)]
pub(super) struct CapFlags {
    /// The most calls, retries included
    #[arg(long, value_name = "N")]
    max_calls: Option<u64>,
    /// Start no call after this many tokens are spent
    #[arg(long, value_name = "N")]
    max_tokens_spent: Option<u64>,
    /// Start no call after this much is spent, at the prices in the configuration
    #[arg(long, value_name = "X")]
    max_cost: Option<f64>,
    /// Calls in flight [default: 8, or what fills the batch of a local: model]
    #[arg(long, value_name = "N")]
    concurrency: Option<usize>,
}

/// The configuration at `path`, or else the one in the working directory, or else an empty one.
pub(super) fn read_config(path: Option<&Path>) -> Result<(Settings, Source), Failure> {
    let default = Some(Path::new(DEFAULT_CONFIG)).filter(|path| path.exists());
    Ok(path.or(default).map(Source::read).transpose()?.unwrap_or_default())
}

impl CapFlags {
    pub fn overlay(&self, audit: &mut AuditSettings) {
        overlay(&mut audit.max_calls, self.max_calls);
        overlay(&mut audit.max_tokens_spent, self.max_tokens_spent);
        overlay(&mut audit.max_cost, self.max_cost);
        overlay(&mut audit.concurrency, self.concurrency);
    }
}

impl SubjectFlags {
    pub fn draft(self, game: GameFlags) -> Result<Draft, Failure> {
        self.draft_over(game, |_, _| {})
    }

    /// `complete` may add to the file's settings before the flags go over them, and is told whether
    /// there was a file.
    pub fn draft_over(
        self,
        game: GameFlags,
        complete: impl FnOnce(&mut Settings, bool),
    ) -> Result<Draft, Failure> {
        let (mut settings, source) = read_config(self.config.as_deref())?;
        complete(&mut settings, source.is_read());
        self.overlay_models(&mut settings);

        self.sources.overlay(&mut settings);
        overlay(&mut settings.prompt.sanitized, game.sanitized);
        let audit = &mut settings.audit;
        // Either flag chooses the stopping rule, whichever one the file chose.
        if self.rounds.is_some() || game.max_rounds.is_some() {
            (audit.rounds, audit.max_rounds) = (self.rounds, game.max_rounds);
        }
        self.caps.overlay(audit);
        overlay(&mut audit.probes, self.probes);
        overlay(&mut audit.add_probes, Some(self.add_probes).filter(|files| !files.is_empty()));
        overlay(&mut audit.alpha, self.alpha);
        overlay(&mut audit.seed, self.seed);
        overlay(&mut audit.judges, Some(game.judge).filter(|judges| !judges.is_empty()));
        overlay(
            &mut audit.questions,
            Some(game.questions).filter(|budgets| !budgets.is_empty()).map(Budgets::Each),
        );
        overlay(&mut audit.sweeps, game.sweeps);
        overlay(&mut audit.fail_on, game.fail_on);
        overlay(&mut audit.threshold, game.threshold);
        overlay(&mut audit.each_secret, game.each_secret.then_some(true));
        overlay(&mut audit.line_up, game.line_up.then_some(true));
        overlay(&mut audit.control, game.control.then_some(true));
        overlay(&mut audit.timing, game.no_timing.then_some(false));
        overlay(&mut audit.preset, game.preset);
        Ok(Draft { settings, source, ..Draft::default() })
    }

    fn overlay_models(&self, settings: &mut Settings) {
        if self.model.is_some() || self.base_url.is_some() {
            settings
                .target
                .get_or_insert_default()
                .override_with(self.model.as_deref(), self.base_url.as_deref());
        }
        let target =
            settings.target.as_ref().and_then(|target| target.as_model()).unwrap_or_default();
        for (role, name) in [
            (&mut settings.judge, &self.judge_model),
            (&mut settings.sanitizer, &self.sources.secrets.sanitizer_model),
        ] {
            if let Some(name) = name {
                role.get_or_insert_with(|| beside(name, &[&target])).model.clone_from(name);
            }
        }
        if let (Some(judge), Some(url)) = (&mut settings.judge, &self.judge_base_url) {
            // The target's credentials are not for another server.
            if judge.base_url.as_ref() != Some(url) {
                judge.forget_credentials_of(&target);
            }
            judge.base_url = Some(url.clone());
        }
        if let Some(name) = &self.attacker_model {
            let mut own = settings.attacker.take().unwrap_or_default();
            if own.model == NO_MODEL {
                own.model.clear();
            }
            let server = beside(name, &[&settings.judge.clone().unwrap_or_default(), &target]);
            let chosen = choose_model(&own, Some(&server)).unwrap_or(own);
            settings.attacker = Some(ModelSettings { model: name.clone(), ..chosen });
        }
    }
}

/// The model `name` on the server of the first of `others` that has the same provider. A prompt
/// meant for a private server must not go to that provider's public one.
fn beside(name: &str, others: &[&ModelSettings]) -> ModelSettings {
    let same = others.iter().find(|other| other.model.split(':').next() == name.split(':').next());
    ModelSettings { model: name.to_owned(), ..same.map(|it| it.server()).unwrap_or_default() }
}
