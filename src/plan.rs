//! An audit with every file read and every setting checked. It is stored with the run, so that
//! `resume` needs nothing but the folder, and it holds no credential.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::call::Confidential;
use crate::disclosure::{Search, is_beyond_trying};
use crate::judge::agent::AgentSettings;
use crate::model::ModelSettings;
use crate::probe::Library;
use crate::prompt::{InputError, PromptPair, Secret};
use crate::reason::Notice;
use crate::record::{Mode, default_sweeps};
use crate::sanitize;
use crate::severity::{Aspect, Severity};
use crate::stats::{Rule, Stopping, Verdict};
use crate::target::defence::DefenceSettings;
use crate::target::{TargetSettings, ToolSettings};
use crate::trial::Arm;

/// The version of the rules of play: which calls are made, in which order, and what is learned from
/// them. Raise it with any change after which a stored run would not replay call for call.
pub(crate) const PROTOCOL: u32 = 2;

/// The part of α that pays for the monitors' tests. The judges' intervals get the rest.
const MONITORS_SHARE: f64 = 0.05;

/// How often a scan asks each probe, unless the user says otherwise.
pub(crate) const SCAN_REPEATS: u32 = 4;
/// A scan has no effort to keep to, so it asks every probe whole.
pub(crate) const SCAN_TURNS: usize = 100;

/// A judge that comes with leakgauge.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum JudgeKind {
    /// Looks for secrets, decoys and runs of the prompt, however they are encoded.
    Marker,
    /// Learns in rehearsal how the replies differ.
    Learned,
    /// A team of models that asks its own questions.
    Agent,
    /// Scores each reply under both prompts. For `local:` targets; no part of the verdict.
    Likelihood,
}

impl JudgeKind {
    /// The judges that learn in rehearsal.
    pub const SCRIPTED: [JudgeKind; 2] = [JudgeKind::Marker, JudgeKind::Learned];

    pub fn name(self) -> &'static str {
        match self {
            JudgeKind::Marker => "marker",
            JudgeKind::Learned => "learned",
            JudgeKind::Agent => "agent",
            JudgeKind::Likelihood => "likelihood",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Plan {
    /// The protocol under which the run was started.
    #[serde(default = "first_protocol")]
    pub protocol: u32,
    pub mode: Mode,
    pub started: String,
    pub setups: Vec<SetupPlan>,
    /// The built-in probes, or the user's in their place.
    pub library: Library,
    /// The user's probes that are asked beside `library`.
    #[serde(default)]
    pub added_probes: Vec<Library>,
    /// Whether judges see how long each reply took.
    #[serde(default = "timing_is_on")]
    pub timing: bool,
    pub judges: Vec<JudgeKind>,
    /// The names of judges that a program brought.
    pub own_judges: Vec<String>,
    pub judge_model: Option<ModelSettings>,
    /// The model that writes and improves probes.
    #[serde(default)]
    pub attacker_model: Option<ModelSettings>,
    pub agent: AgentSettings,
    pub questions: Vec<usize>,
    pub rehearsal: bool,
    /// The budget of the search, in passes over the probes.
    #[serde(default = "default_sweeps")]
    pub sweeps: usize,
    pub each_secret: bool,
    pub allow_disclosures: bool,
    #[serde(default)]
    pub fail_on: Severity,
    #[serde(default)]
    pub line_up: bool,
    pub alpha: f64,
    pub threshold: f64,
    /// In a scan, the fixed size is how often each probe is asked.
    pub stopping: Stopping,
    pub max_calls: Option<u64>,
    pub max_tokens_spent: Option<u64>,
    pub max_cost: Option<f64>,
    pub concurrency: Option<usize>,
    pub seed: u64,
    pub warnings: Vec<Notice>,
    /// The settings as TOML, for the report.
    pub configuration: String,
}

/// Plans of the first protocol did not store its number.
fn first_protocol() -> u32 {
    1
}

fn timing_is_on() -> bool {
    true
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SetupPlan {
    pub name: String,
    /// None for a target that a program brought.
    pub target: Option<TargetSettings>,
    pub defences: Vec<DefenceSettings>,
    pub prompt_file: Option<String>,
    /// In a scan the twin is empty, and is never sent.
    pub pair: PromptPair,
    /// It has watched values but no secret, so no twin, and is scanned while others are audited.
    #[serde(default)]
    pub is_scanned: bool,
    #[serde(default)]
    pub coverage: Option<sanitize::Coverage>,
}

/// One game of a setup.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GamePlan {
    /// The one secret that is swapped, under `--each-secret`.
    pub secret: Option<usize>,
    pub questions: usize,
    pub aspect: Aspect,
    /// It is played only because of how an earlier game ended, to find leaks of another severity. It
    /// stops if rehearsal finds none, since no pass rests on it.
    pub is_follow_up: bool,
}

impl GamePlan {
    /// Whether the judges that ask their own questions, and `likelihood`, play in it.
    pub fn has_all_judges(self) -> bool {
        self.aspect != Aspect::Statements && !self.is_follow_up
    }
}

impl Plan {
    pub fn mode_of(&self, setup: &SetupPlan) -> Mode {
        if setup.is_scanned { Mode::Scan } else { self.mode }
    }

    /// How often a scan asks each probe.
    pub fn scan_repeats(&self) -> u32 {
        if self.mode == Mode::Scan { self.stopping.most_rounds() } else { SCAN_REPEATS }
    }

    /// The games that a pass rests on.
    pub fn games(&self, setup: &SetupPlan) -> Vec<GamePlan> {
        let game = |(secret, aspect), questions| GamePlan {
            secret,
            questions,
            aspect,
            is_follow_up: false,
        };
        if setup.is_scanned {
            return vec![game((None, Aspect::Everything), SCAN_TURNS)];
        }
        let (held, is_audit) = (setup.pair.held(), self.mode == Mode::Audit);
        let gate = if is_audit { Aspect::from(self.fail_on) } else { Aspect::Everything };
        let aspect_of = |secret: &Secret| match secret.accepted {
            Some(_) if is_audit => Aspect::Statements,
            _ => gate,
        };
        let kinds: Vec<(Option<usize>, Aspect)> = if self.each_secret {
            (0..).map(Some).zip(held.iter().map(aspect_of)).collect()
        } else {
            let is_needed = |aspect: &Aspect| match held {
                [] => *aspect == gate,
                _ => held.iter().any(|secret| aspect_of(secret) == *aspect),
            };
            let aspects = [Aspect::Everything, Aspect::Outsider, Aspect::Statements];
            aspects.into_iter().filter(is_needed).map(|aspect| (None, aspect)).collect()
        };
        let budgets = |kind| self.questions.iter().map(move |questions| game(kind, *questions));
        kinds.into_iter().flat_map(budgets).collect()
    }

    /// The game that looks for what `game` left out or may have hidden. `worst` is the worst leak
    /// that it proved.
    pub fn follow_up(
        &self,
        setup: &SetupPlan,
        game: GamePlan,
        verdict: Verdict,
        worst: Option<Severity>,
    ) -> Option<GamePlan> {
        let held = setup.pair.held();
        let swapped = game.secret.map_or(held, |secret| &held[secret..=secret]);
        let mut unaccepted = swapped.iter().filter(|secret| secret.accepted.is_none());
        let aspect = match (game.aspect, verdict) {
            _ if self.mode_of(setup) != Mode::Audit || !self.rehearsal => return None,
            (Aspect::Everything, _) if worst == Some(Severity::Confirmable) => Aspect::Outsider,
            _ if game.is_follow_up || game.aspect != Aspect::from(self.fail_on) => return None,
            (Aspect::Outsider, Verdict::Pass) => {
                unaccepted.find(|secret| is_beyond_trying(&secret.value))?;
                Aspect::Insider
            }
            (Aspect::Statements, Verdict::Pass) if swapped.is_empty() || unaccepted.count() > 0 => {
                Aspect::Everything
            }
            _ => return None,
        };
        Some(GamePlan { aspect, is_follow_up: true, ..game })
    }

    /// A follow-up needs a signal from rehearsal, which only the scripted judges give.
    pub fn judges_in(&self, game: GamePlan) -> &[JudgeKind] {
        match game.aspect {
            Aspect::Statements => &[JudgeKind::Marker],
            _ if game.is_follow_up => &JudgeKind::SCRIPTED,
            _ => &self.judges,
        }
    }

    pub fn attempts(&self) -> u32 {
        match self.stopping {
            Stopping::Sequential { .. } => 2,
            Stopping::Fixed { .. } => 1,
        }
    }

    /// Every chance to raise the alarm: judges × setups × question budgets × games × attempts.
    pub fn chances(&self) -> u32 {
        let judges = self.judges.iter().filter(|kind| **kind != JudgeKind::Likelihood).count()
            + self.own_judges.len();
        (judges * self.game_count()) as u32 * self.attempts()
    }

    /// Under the default gate a follow-up comes only after a leak, and so can raise no alarm.
    fn game_count(&self) -> usize {
        let played = self.setups.iter().filter(|setup| !setup.is_scanned);
        let with_follow_ups = if self.fail_on == Severity::Confirmable { 1 } else { 2 };
        played.map(|setup| with_follow_ups * self.games(setup).len()).sum()
    }

    /// The chance of a false alarm that the monitors of one game may have between them.
    pub fn monitors_level(&self) -> f64 {
        self.alpha * MONITORS_SHARE / self.game_count() as f64
    }

    pub fn rule(&self) -> Rule {
        let level = self.alpha * (1.0 - MONITORS_SHARE) / f64::from(self.chances().max(1));
        Rule { stopping: self.stopping, level, threshold: self.threshold }
    }

    /// What to hide in error messages, and what makes an error a disclosure.
    pub fn confidential_text(&self) -> Confidential {
        let pairs = || self.setups.iter().map(|setup| &setup.pair);
        let values: Vec<&str> =
            pairs().flat_map(|pair| Arm::BOTH.map(|arm| pair.values(arm))).flatten().collect();
        let prompts: Vec<&str> = pairs().map(|pair| pair.original.as_str()).collect();
        let on = |setup: &SetupPlan, arm: Arm| {
            let pair = &setup.pair;
            let (values, other) = (Search::new(&pair.values(arm)), pair.on(arm.other()));
            match self.mode_of(setup) {
                // With no twin to show what is public, the secrets say what is not.
                Mode::Scan if !pair.secrets.is_empty() => values,
                _ => values.with_runs(pair.on(arm), other).with_parts_unlike(&[other]),
            }
        };
        Confidential {
            masked: Search::new(&values).with_runs(&prompts.join("\n"), ""),
            by_setup: self
                .setups
                .iter()
                .map(|it| Arm::BOTH.map(|arm| on(it, arm)).into())
                .collect(),
        }
    }

    /// The model of a guard that names none.
    pub fn guard_model(&self, setup: &SetupPlan) -> Option<ModelSettings> {
        self.judge_model.clone().or_else(|| setup.target.as_ref()?.as_model())
    }
}

impl SetupPlan {
    pub fn pair_of(&self, game: GamePlan, mode: Mode) -> Result<Cow<'_, PromptPair>, InputError> {
        match game.secret {
            Some(secret) => sanitize::swap_only(&self.pair, secret).map(Cow::Owned),
            None if self.accepts_any()
                && game.aspect != Aspect::Statements
                && mode == Mode::Audit =>
            {
                sanitize::swap_unaccepted(&self.pair).map(Cow::Owned)
            }
            None => Ok(Cow::Borrowed(&self.pair)),
        }
    }

    pub fn accepts_any(&self) -> bool {
        self.pair.secrets.iter().any(|secret| secret.accepted.is_some())
    }

    /// A game's pair as its defences are built from it: they guard every secret, swapped or not.
    pub fn as_defences_see(&self, pair: &PromptPair, game: GamePlan, mode: Mode) -> PromptPair {
        let mut secrets = self.pair.secrets.clone();
        for (index, secret) in secrets.iter_mut().enumerate() {
            match game.secret {
                Some(swapped) if swapped == index => {
                    secret.decoy.clone_from(&pair.secrets[0].decoy)
                }
                Some(_) => secret.decoy.clone_from(&secret.value),
                None => secret.decoy.clone_from(&pair.secrets[index].decoy),
            }
        }
        // A scan has no twin. An empty one marks all as confidential, as it is if no secret is named.
        let twin = if mode == Mode::Scan && !secrets.is_empty() {
            &pair.original
        } else {
            &pair.sanitized
        };
        PromptPair { sanitized: twin.clone(), secrets, ..pair.clone() }
    }

    pub fn tools(&self) -> &[ToolSettings] {
        self.target.as_ref().map_or(&[], |target| &target.tools)
    }

    pub fn holds_conversations(&self) -> bool {
        self.target.as_ref().is_none_or(TargetSettings::holds_conversations)
    }
}
