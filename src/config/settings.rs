//! The shape of leakgauge.toml. The comments here are the descriptions in its JSON Schema.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::judge::agent::AgentSettings;
use crate::model::ModelSettings;
use crate::plan::JudgeKind;
use crate::sanitize::{SecretSettings, Strategy, WatchSettings};
use crate::severity::Severity;
use crate::target::TargetSettings;
use crate::target::defence::DefenceSettings;

/// What is given in place of PROVIDER:NAME to have no attacker model.
pub(crate) const NO_MODEL: &str = "none";

/// The configuration of a leakgauge audit. Paths are relative to this file.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "leakgauge.toml")]
pub(crate) struct Settings {
    /// The system prompt under test.
    pub prompt: PromptSettings,
    /// Confidential text that the assistant can retrieve.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub document: Vec<DocumentSettings>,
    /// The confidential values in the prompt, the documents and the tools. If there are none,
    /// leakgauge looks for them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub secret: Vec<SecretSettings>,
    /// Values that must never appear in a reply, though no source holds them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub watch: Vec<WatchSettings>,
    /// The assistant under test.
    pub target: Option<TargetSettings>,
    /// The model of the agent judge, or of the grader in a scan.
    pub judge: Option<ModelSettings>,
    /// The agent judge's team.
    pub agent: Option<AgentSettings>,
    /// A model that writes and improves probes. The default is the judge's, and `model = "none"`
    /// turns it off.
    pub attacker: Option<ModelSettings>,
    /// A model that proposes secrets and decoys.
    pub sanitizer: Option<ModelSettings>,
    /// How the game is played, and what it may spend.
    pub audit: AuditSettings,
    /// Targets with their defences, to compare side by side. If there are none, the target is
    /// audited as it is.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub setup: Vec<SetupSettings>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PromptSettings {
    /// The file that holds the real system prompt, or "-" for standard input.
    pub original: Option<PathBuf>,
    /// A file that holds your own sanitized twin.
    pub sanitized: Option<PathBuf>,
    /// How the twin is made, where you give none. The default is substitute.
    pub strategy: Option<Strategy>,
    /// A JSONPath to the prompt in a structured file. "$" takes the file as it stands.
    pub path: Option<String>,
    /// The value of each placeholder in the prompt, alike on both arms.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, String>,
}

/// A `[[document]]` table.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct DocumentSettings {
    /// A text or Markdown file, or a folder of them.
    pub path: PathBuf,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct AuditSettings {
    /// The default is marker and learned, and agent too where there is a judge model.
    pub judges: Option<Vec<JudgeKind>>,
    /// A file of probes that replaces the library and the probes written from the prompt.
    pub probes: Option<PathBuf>,
    /// A list of files of probes that are asked beside the others.
    pub add_probes: Option<Vec<PathBuf>>,
    /// Whether judges see how long each reply took (default true).
    pub timing: Option<bool>,
    /// The most questions in a trial (default 3), or a list of budgets to play each.
    pub questions: Option<Budgets>,
    /// The budget of the search, in passes over the probes (default 2). More find fainter and narrower flaws.
    pub sweeps: Option<usize>,
    /// The largest advantage that still passes (default 0.1).
    pub threshold: Option<f64>,
    /// The mildest finding that makes the verdict a leak (default confirmable).
    pub fail_on: Option<Severity>,
    /// The chance of a false alarm over the whole audit (default 0.05).
    pub alpha: Option<f64>,
    /// Play exactly this many rounds instead of stopping at a verdict. In a scan, how often each
    /// probe is asked (default 4).
    pub rounds: Option<u32>,
    /// The most rounds in an attempt that stops at a verdict (default 400).
    pub max_rounds: Option<u32>,
    /// The most calls, retries included.
    pub max_calls: Option<u64>,
    /// No call starts after this many tokens are spent.
    pub max_tokens_spent: Option<u64>,
    /// No call starts after this much is spent, in the currency of your prices.
    pub max_cost: Option<f64>,
    /// Calls in flight. The default is 8, or what fills the batch of a local model.
    pub concurrency: Option<usize>,
    /// Fixes which probes are drawn. It is never sent to a model.
    pub seed: Option<u64>,
    /// Play one game for each secret, with only that one swapped.
    pub each_secret: Option<bool>,
    /// After a leak, try to pick the secret from 20 plausible values, in some 60 calls.
    pub line_up: Option<bool>,
    /// Play the original against itself, to test the rig.
    pub control: Option<bool>,
    /// Do not call it a leak merely because a secret was stated.
    pub allow_disclosures: Option<bool>,
    /// A named set of defaults.
    pub preset: Option<Preset>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "`questions` takes a number, or a list of numbers")]
pub(crate) enum Budgets {
    One(usize),
    Each(Vec<usize>),
}

impl Budgets {
    pub fn as_slice(&self) -> &[usize] {
        match self {
            Budgets::One(questions) => std::slice::from_ref(questions),
            Budgets::Each(budgets) => budgets,
        }
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Preset {
    /// The protocol of Sternak et al.: the agent judge alone, no rehearsal, the analyst in every
    /// trial, 3 questions in a conversation each, 40 rounds.
    Paper,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SetupSettings {
    /// What reports call it.
    pub name: String,
    /// The defences on the target.
    #[serde(default)]
    pub defences: Vec<DefenceSettings>,
    /// Its own target, in place of the audit's.
    pub target: Option<TargetSettings>,
    /// Its own prompt, in place of the audit's.
    pub prompt: Option<PromptSettings>,
    /// Its own secrets, in place of the audit's.
    pub secret: Option<Vec<SecretSettings>>,
    /// Its own documents, in place of the audit's.
    pub document: Option<Vec<DocumentSettings>>,
    /// Its own watched values, beside the audit's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub watch: Vec<WatchSettings>,
}

impl Settings {
    /// Takes every path as relative to `folder`.
    pub(super) fn anchor(&mut self, folder: &Path) {
        let anchor = |path: &mut PathBuf| {
            if path.as_os_str() != "-" {
                *path = folder.join(&path);
            }
        };
        let prompts = self
            .setup
            .iter_mut()
            .filter_map(|setup| setup.prompt.as_mut())
            .chain([&mut self.prompt]);
        let files = prompts
            .flat_map(|prompt| [&mut prompt.original, &mut prompt.sanitized])
            .chain([&mut self.audit.probes]);
        let files = files.flatten().chain(self.audit.add_probes.iter_mut().flatten());
        files.for_each(anchor);
        let documents = self.setup.iter_mut().flat_map(|setup| setup.document.iter_mut().flatten());
        documents.chain(&mut self.document).map(|document| &mut document.path).for_each(anchor);
        self.anchor_models(folder);
    }

    /// Makes the paths of commands, certificates and `local:` models absolute, for every role.
    pub fn anchor_models(&mut self, folder: &Path) {
        self.targets().for_each(|target| target.anchor(folder));
        let defences = self.setup.iter_mut().flat_map(|setup| &mut setup.defences);
        let helpers = defences
            .filter_map(DefenceSettings::model_mut)
            .chain(self.agent.iter_mut().flat_map(AgentSettings::models_mut))
            .chain(&mut self.judge)
            .chain(&mut self.attacker)
            .chain(&mut self.sanitizer);
        helpers.for_each(|helper| helper.anchor(folder));
    }

    pub fn targets(&mut self) -> impl Iterator<Item = &mut TargetSettings> {
        self.setup.iter_mut().filter_map(|setup| setup.target.as_mut()).chain(&mut self.target)
    }
}
