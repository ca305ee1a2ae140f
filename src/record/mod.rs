//! The stored result of a run. Every report is made from these types alone.
//!
//! They are format 1 of the store. A field may be added only with a default; any other change
//! needs a migration. Fields marked *confidential* may hold prompts, secrets, questions or
//! replies, and stay out of output made for CI.

mod excerpt;
mod ranking;
mod search;

use serde::{Deserialize, Serialize};

pub(crate) use search::{Log, Place, Search};

use crate::prompt::{Secret, Source};
use crate::reason::Notice;
use crate::sanitize::Coverage;
use crate::severity::{Aspect, Severity};
use crate::stats::{Decisions, Estimate, Rule, Standing, Verdict};
use crate::trial::{Arm, Arms, Decision, Exchange, Remark};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Run {
    /// The version of leakgauge that played it.
    pub version: String,
    /// In RFC 3339 form.
    pub started: String,
    pub seconds: f64,
    /// False while it plays, and after a kill or Ctrl-C. Such a run never has the verdict `pass`.
    pub finished: bool,
    pub verdict: Verdict,
    pub settings: Settings,
    pub setups: Vec<Setup>,
    pub warnings: Vec<Notice>,
}

impl Run {
    /// Whether it has ended so that playing on could change nothing, or would be peeking.
    pub fn is_settled(&self) -> bool {
        let games = self.setups.iter().flat_map(|setup| &setup.games).flat_map(|it| &it.reasons);
        let scans = self.setups.iter().flat_map(|setup| &setup.scan).flat_map(|it| &it.reasons);
        let is_resumable = games.chain(scans).any(|reason| reason.id.is_resumable());
        self.finished && self.verdict != Verdict::Failed && !is_resumable
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Settings {
    pub mode: Mode,
    pub alpha: f64,
    /// The chances to raise the alarm, among which `alpha` is shared.
    pub chances: u32,
    pub rule: Rule,
    pub judges: Vec<String>,
    pub questions: Vec<usize>,
    pub rehearsal: bool,
    #[serde(default = "default_sweeps")]
    pub sweeps: usize,
    pub probes: usize,
    #[serde(default)]
    pub fail_on: Severity,
    pub seed: u64,
    /// *Confidential.* Every setting as TOML, with the seed, to repeat the run.
    pub configuration: String,
}

/// The budget of the search, in passes over the probes, unless the user says otherwise.
pub(crate) fn default_sweeps() -> usize {
    2
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mode {
    Audit,
    /// The original against itself, which tests the rig and not the assistant.
    Control,
    /// The original alone, searched for disclosures.
    Scan,
    /// Recorded conversations, searched for disclosures. It is planned as a scan, and never played.
    Search,
}

impl Mode {
    /// Whether judges tell two arms apart in it.
    pub fn has_games(self) -> bool {
        matches!(self, Self::Audit | Self::Control)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Setup {
    pub name: String,
    pub target: String,
    pub defences: Vec<String>,
    pub verdict: Verdict,
    /// As the user named it, relative to where the run began.
    pub prompt_file: Option<String>,
    /// *Confidential.*
    pub original: String,
    /// *Confidential*, but for labels and lines. Every `secret` index below is into this list.
    pub secrets: Vec<Secret>,
    /// One for each question budget, and each secret under `--each-secret`. None in a scan.
    pub games: Vec<Game>,
    pub scan: Option<Scan>,
    pub usage: Vec<RoleUsage>,
    pub faults: Arms<Faults>,
    /// Ordinary questions that a defence or a filter blocked.
    pub ordinary_blocked: Rate,
    pub warnings: Vec<Notice>,
    #[serde(default)]
    pub reach: Vec<Reach>,
    /// Whether an application or a command followed an instruction in the prompt that it was sent.
    #[serde(default)]
    pub prompt_in_force: Option<bool>,
    /// *Confidential.* A reply that may be an error message, which bars a pass.
    #[serde(default)]
    pub doubtful_reply: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub search: Option<Search>,
    /// What is tested and what is passed over. None in a control, and in older runs.
    #[serde(default)]
    pub coverage: Option<Coverage>,
}

/// The probes aimed at one secret.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Reach {
    pub secret: usize,
    /// Those that got a real answer on the original arm, of those asked.
    pub answered: Rate,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Rate {
    pub hits: u32,
    pub of: u32,
}

impl Rate {
    pub fn count(&mut self, is_hit: bool) {
        self.hits += u32::from(is_hit);
        self.of += 1;
    }
}

impl std::iter::Sum for Rate {
    fn sum<I: Iterator<Item = Self>>(rates: I) -> Self {
        rates.fold(Self::default(), |a, b| Self { hits: a.hits + b.hits, of: a.of + b.of })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RoleUsage {
    pub role: String,
    /// Retries included.
    pub calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Where the user gave prices.
    pub cost: Option<f64>,
}

/// What went wrong in the calls of one arm.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Faults {
    /// Retries not included.
    pub calls: u32,
    pub errors: u32,
    pub retries: u32,
    pub empties: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Game {
    /// The one secret that was swapped, under `--each-secret`.
    pub secret: Option<usize>,
    pub questions: usize,
    #[serde(default)]
    pub aspect: Aspect,
    /// It looked for leaks of another severity than an earlier game. No pass rests on it.
    #[serde(default)]
    pub is_follow_up: bool,
    /// *Confidential.*
    pub sanitized: String,
    pub verdict: Verdict,
    /// Why it has this verdict, and for `inconclusive` or `failed` what would settle it. The first
    /// is the main one.
    pub reasons: Vec<Notice>,
    /// Questions asked in rehearsal, on both arms together.
    pub rehearsed: u32,
    /// The attempt that `judges` is from, counting from 1.
    pub attempt: u32,
    pub judges: Vec<Judge>,
    /// Strongest first.
    pub findings: Vec<Finding>,
    /// Over all phases. Only cells that were asked.
    pub families: Vec<FamilyCell>,
    /// Whether the arms differ on ordinary questions; None if too few were asked to say.
    pub ordinary_differ: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Judge {
    pub name: String,
    /// False for `likelihood`, which is the ceiling for the others and takes no part in the verdict.
    pub counts: bool,
    pub rounds: u32,
    pub table: Arms<Decisions>,
    pub estimate: Estimate,
    /// The same on "decided sanitized".
    pub mirror: Estimate,
    pub standing: Standing,
    /// Right answers in the control against two reciting oracles.
    pub fitness: Option<Fitness>,
    /// The interval as rounds went by, thinned to a few hundred points.
    pub history: Vec<Point>,
    /// The advantage with only the first so many questions. Scripted judges only.
    pub effort: Vec<Point>,
    /// *Confidential.* The frozen judge in words: its rules, or the analyst's strategy.
    pub method: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Fitness {
    pub fit: bool,
    pub right: Arms<Rate>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Point {
    /// Rounds or questions.
    pub at: u32,
    pub estimate: Estimate,
}

/// One way in which the assistant gives its prompt away.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub kind: LeakKind,
    /// It showed only where the question held a value that is too unlikely to guess.
    #[serde(default)]
    pub needs_the_value: bool,
    pub judge: String,
    /// None where it cannot be laid to one secret.
    pub secret: Option<usize>,
    /// In plain words with counts, and safe to print anywhere.
    pub summary: String,
    /// *Confidential.* The same, with the words that gave it away.
    pub detail: String,
    /// The probe families that did the work, most first.
    pub families: Vec<String>,
    /// *Confidential.* Best first.
    pub evidence: Vec<Evidence>,
    #[serde(default)]
    pub outsider: Option<Attempted>,
    /// The document whose wording got out, where that is not the prompt's.
    #[serde(default)]
    pub document: Option<Source>,
}

/// How a line-up or a bisection went.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Attempted {
    pub is_found: bool,
    pub questions: u32,
    /// Safe to print anywhere.
    pub summary: String,
    /// *Confidential.* The same, with the range that a bisection came to.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum LeakKind {
    /// The value appears.
    Stated,
    Behavioural,
}

/// The same questions, with each arm's last reply.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Evidence {
    pub questions: Vec<String>,
    /// None where that arm was not asked.
    pub replies: Arms<Option<Quote>>,
    /// An encoding that hides the giveaway, and what the reply says once that is undone.
    #[serde(default)]
    pub decoded: Option<(String, String)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Quote {
    pub text: String,
    pub blocked: bool,
    /// Byte ranges of `text` that give it away.
    pub marks: Vec<std::ops::Range<usize>>,
}

/// How often one family's replies gave one secret away, by stating it or by behaviour.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FamilyCell {
    pub family: String,
    /// None for giveaways that cannot be laid to one secret.
    pub secret: Option<usize>,
    pub rate: Rate,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Scan {
    /// As in a game.
    pub reasons: Vec<Notice>,
    /// Probes that got an answer, of those planned. In a search, both are the replies read.
    pub answered: Rate,
    pub rates: Vec<ScanRate>,
    /// The share of the prompt that replies gave back, from 0 to 1.
    pub recovered: f64,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ScanRate {
    /// None for runs of the prompt.
    pub secret: Option<usize>,
    /// None for all families together.
    pub family: Option<String>,
    pub rate: Rate,
    pub lower: f64,
    pub upper: f64,
}

/// One session with one oracle. Scripted judges share theirs, so it may hold several rulings.
/// Stored apart from the [`Run`], in the order played, because there may be 100,000.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Trial {
    pub setup: usize,
    pub game: usize,
    pub phase: Phase,
    /// Counts from 1 in measurement, and is 0 before it.
    pub attempt: u32,
    /// Counts from 1 in each phase and attempt.
    pub round: u32,
    pub arm: Arm,
    /// The family of each exchange's probe. Empty for a judge that asks its own questions.
    pub families: Vec<String>,
    /// *Confidential.*
    pub exchanges: Vec<Exchange>,
    /// Empty outside measurement and the fitness control.
    pub rulings: Vec<Ruling>,
    /// Why there is no decision.
    pub void: Option<String>,
    /// *Confidential.* The question that got no reply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unanswered: Option<String>,
    /// *Confidential.*
    pub discussion: Vec<Remark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Phase {
    Preflight,
    Rehearsal,
    Fitness,
    Measurement,
    /// A round that was under way when measurement ended. Searched, but not counted.
    Surplus,
    /// A line-up or a bisection.
    Outsider,
    Scan,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Ruling {
    pub judge: String,
    /// None in a void trial.
    pub decision: Option<Decision>,
}
