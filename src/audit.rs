//! The library's way in: configure an audit, run it, read its outcome.

use std::future::pending;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use crate::config::{Draft, Purpose, Source};
use crate::error::Error;
use crate::judge::Judge;
use crate::record::Run;
use crate::report::{self, Format, Quotes};
use crate::runner::{PlayOptions, Runner};
use crate::stats::{Estimate, Verdict};
use crate::store::Archive;
use crate::target::Target;

/// An audit that is ready to run.
#[derive(Clone)]
#[must_use]
pub struct Audit(Draft);

impl Audit {
    /// Reads a leakgauge.toml. Its paths are relative to the file.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        let (settings, source) = Source::read(path.as_ref())?;
        Ok(Self(Draft { settings, source, ..Draft::default() }))
    }

    /// Takes the text of a leakgauge.toml. Its paths are relative to the working directory.
    pub fn from_toml(text: &str) -> Result<Self, Error> {
        let (settings, source) =
            Source::parse(text.to_owned(), "configuration".to_owned(), Path::new(""))?;
        Ok(Self(Draft { settings, source, ..Draft::default() }))
    }

    /// Audits this system prompt, in place of the file that `[prompt]` names.
    pub fn prompt(mut self, text: impl Into<String>) -> Self {
        self.0.prompt = Some(text.into());
        self
    }

    /// Audits your own assistant, in place of `[target]`.
    pub fn target(mut self, target: impl Target + 'static) -> Self {
        self.0.custom.target = Some(Arc::new(target));
        self
    }

    /// Adds your own judge to those of the configuration.
    pub fn judge(mut self, judge: impl Judge + 'static) -> Self {
        self.0.custom.judges.push(Arc::new(judge));
        self
    }

    /// Plays the game and stores the run in `folder`, which must be new or empty. It needs a tokio
    /// runtime. Dropping the future stops the run, which can then be resumed.
    pub async fn run(self, folder: impl AsRef<Path>) -> Result<Outcome, Error> {
        let (plan, participants) = self.0.resolve(Purpose::Audit).await?;
        let runner = Runner::create(plan, folder.as_ref())?;
        runner
            .play(participants, PlayOptions::default(), Quotes::Shown, pending())
            .await
            .map(Outcome)
    }

    /// Takes up the run in `folder` with this audit's own target and judges. Every setting comes
    /// from the folder.
    pub async fn resume(self, folder: impl AsRef<Path>) -> Result<Outcome, Error> {
        let runner = Runner::resume(folder.as_ref())?;
        if let Some(run) = runner.settled() {
            return Ok(Outcome(run));
        }
        let participants = runner.reopen(self.0.custom)?;
        runner
            .play(participants, PlayOptions::default(), Quotes::Shown, pending())
            .await
            .map(Outcome)
    }
}

/// What an audit found.
pub struct Outcome(Run);

impl Outcome {
    /// Reads the result stored in a run's folder.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self(Archive::open(folder.as_ref())?.run()?))
    }

    /// The worst verdict of any setup.
    pub fn verdict(&self) -> Verdict {
        self.0.verdict
    }

    /// The advantage of the strongest judge on the worst setup, if any round was measured.
    pub fn advantage(&self) -> Option<f64> {
        Some(self.estimate()?.advantage)
    }

    /// The interval around [`Outcome::advantage`].
    pub fn interval(&self) -> Option<RangeInclusive<f64>> {
        self.estimate().map(|estimate| estimate.lower..=estimate.upper)
    }

    /// The calls made in all roles, retries included.
    pub fn calls(&self) -> u64 {
        self.0.setups.iter().flat_map(|setup| &setup.usage).map(|usage| usage.calls).sum()
    }

    /// The whole result, as `--json` prints it. It holds no secret.
    pub fn to_json(&self) -> String {
        let mut json = Vec::new();
        report::write(Format::Json, &self.0, &mut std::iter::empty(), Quotes::Withheld, &mut json)
            .expect("writing to memory cannot fail");
        String::from_utf8_lossy(&json).into_owned()
    }

    fn estimate(&self) -> Option<Estimate> {
        let (_, judge) = self.0.worst_setup()?.strongest()?;
        (judge.rounds > 0).then_some(judge.estimate)
    }
}

impl std::fmt::Debug for Outcome {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.to_json())
    }
}
