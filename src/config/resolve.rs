//! From settings to a plan: reads the files, makes the twins and fills in the defaults.

use std::path::Path;

use super::rules::{check_numbers, check_plan, check_prompts};
use super::settings::{NO_MODEL, Preset, Settings, SetupSettings};
use super::source::Source;
use super::twins::{Twin, Twins};
use crate::error::Error;
use crate::model::ModelSettings;
use crate::model::consult::choose_model;
use crate::plan::{JudgeKind, PROTOCOL, Plan, SCAN_REPEATS, SCAN_TURNS, SetupPlan};
use crate::play::participants::{CustomParts, Participants};
use crate::probe::Library;
use crate::prompt::PromptPair;
use crate::reason::{Notice, Reason};
use crate::record::{self, Mode, default_sweeps};
use crate::stats::{DEFAULT_ALPHA, DEFAULT_THRESHOLD, Stopping};
use crate::target::{TargetSettings, ToolSettings};

const QUESTIONS: usize = 3;
const MAX_ROUNDS: u32 = 400;
const PAPER_ROUNDS: u32 = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Audit,
    Scan,
}

/// An audit as it was asked for, not yet checked.
#[derive(Clone, Default)]
pub(crate) struct Draft {
    pub settings: Settings,
    pub source: Source,
    /// The original, where it comes from no file.
    pub prompt: Option<String>,
    /// The probes in place of the library, where they come from no file.
    pub library: Option<Library>,
    pub custom: CustomParts,
    /// In a replay, the setups of the earlier run.
    pub earlier: Vec<record::Setup>,
}

impl Draft {
    /// Calls nothing but the sanitizer model, and that only once all else is in order.
    pub async fn resolve(mut self, purpose: Purpose) -> Result<(Plan, Participants), Error> {
        let Settings { target, setup: setups, .. } = &self.settings;
        let each_has_own = !setups.is_empty() && setups.iter().all(|setup| setup.target.is_some());
        if !(each_has_own || target.is_some() || self.custom.target.is_some()) {
            return Err(Error::usage(
                "there is no target; give --model PROVIDER:NAME, or a [target] table",
            ));
        }
        let plan = self.plan(purpose).await?;
        check_prompts(&plan).map_err(Error::usage)?;
        let participants = Participants::open(&plan, self.custom.clone())
            .map_err(|error| self.source.point(error.0))?;
        Ok((plan, participants))
    }

    /// The plan alone, which needs no target and no key but the sanitizer model's.
    pub async fn plan(&mut self, purpose: Purpose) -> Result<Plan, Error> {
        check_numbers(&self.settings.audit).map_err(Error::usage)?;
        // Flags name folders from here, and the run may be resumed from elsewhere.
        self.settings.anchor_models(Path::new("."));
        self.settings.audit.seed.get_or_insert_with(|| fastrand::u32(..).into());
        let mut plan = self.plan_without_setups(purpose)?;
        let mut setups = self.settings.setup.clone();
        if setups.is_empty() {
            setups.push(SetupSettings { name: "default".to_owned(), ..SetupSettings::default() });
        }
        let mut twins = Twins::new(self);
        for (index, setup) in setups.into_iter().enumerate() {
            let is_watched = !(setup.watch.is_empty()
                && self.settings.watch.is_empty()
                && self.earlier.is_empty());
            let twin = match plan.mode {
                Mode::Scan | Mode::Search => Twin::None,
                Mode::Audit if is_watched => Twin::IfAnySecret,
                Mode::Audit | Mode::Control => Twin::Needed,
            };
            let made = twins.pair(Some((index, &setup)), twin).await?;
            plan.setups.push(SetupPlan {
                target: self.target_of(Some(&setup)).cloned(),
                name: setup.name,
                defences: setup.defences,
                prompt_file: made.prompt_file,
                is_scanned: !made.has_twin && plan.mode != Mode::Scan,
                pair: made.pair,
                // A control tests the rig, and no secret.
                coverage: Some(made.coverage).filter(|_| plan.mode != Mode::Control),
            });
        }
        plan.warnings = twins.warnings;
        let scanned = plan.setups.iter().filter(|setup| setup.is_scanned);
        let scanned = Vec::from_iter(scanned.map(|setup| format!("{:?}", setup.name)));
        if !scanned.is_empty() {
            let is_all = scanned.len() == plan.setups.len();
            let place = if is_all { String::new() } else { format!(" in {}", scanned.join(", ")) };
            let message = format!(
                "No source holds a secret{place}, so there is no twin to compare with. The replies \
                 are scanned for the watched values instead."
            );
            plan.warnings.push(Notice::new(Reason::OnlyWatched, message));
            if is_all {
                self.settings.audit.rounds = None;
                plan.setups.iter_mut().for_each(|setup| setup.is_scanned = false);
                let Plan { setups, warnings, .. } = plan;
                plan = Plan { setups, warnings, ..self.plan_without_setups(Purpose::Scan)? };
            }
        }
        if self.settings.audit.probes.is_some() {
            plan.warnings.push(Notice::new(
                Reason::LibraryOff,
                "--probes has turned off the library and the probes written from the prompt. To \
                 ask your probes beside those, use --add-probes.",
            ));
        }
        check_plan(&plan).map_err(|message| self.source.point(message))?;
        Ok(plan)
    }

    /// The judge's model writes probes too, unless the user or the preset has fixed what is asked.
    fn attacker_model(
        &self,
        judge: Option<&ModelSettings>,
    ) -> Result<Option<ModelSettings>, Error> {
        let audit = &self.settings.audit;
        match &self.settings.attacker {
            None => Ok(judge.filter(|_| audit.probes.is_none() && audit.preset.is_none()).cloned()),
            Some(own) if own.model == NO_MODEL => Ok(None),
            Some(own) => choose_model(own, judge)
                .map(Some)
                .map_err(|error| Error::usage(format!("[attacker]: {error}"))),
        }
    }

    /// The pair of the setup called `name`, or else that of the audit, with the tools of its target
    /// and the warnings about it.
    pub async fn pair(
        &mut self,
        name: Option<&str>,
        twin: Twin,
    ) -> Result<(PromptPair, Vec<ToolSettings>, Vec<Notice>), Error> {
        self.settings.anchor_models(Path::new("."));
        let setups = &self.settings.setup;
        let own = setups.iter().enumerate().find(|(_, setup)| Some(setup.name.as_str()) == name);
        let differs = |it: &SetupSettings| {
            let has_tools = it.target.as_ref().is_some_and(|target| !target.tools.is_empty());
            it.prompt.is_some() || it.secret.is_some() || it.document.is_some() || has_tools
        };
        if own.is_none() && (name.is_some() || setups.iter().any(differs)) {
            let names = Vec::from_iter(setups.iter().map(|setup| setup.name.as_str()));
            return Err(Error::usage(format!(
                "each setup may have twins of its own; give --setup with one of {names:?}"
            )));
        }
        let tools = self.target_of(own.map(|(_, setup)| setup)).map(|target| target.tools.clone());
        let mut twins = Twins::new(self);
        Ok((twins.pair(own, twin).await?.pair, tools.unwrap_or_default(), twins.warnings))
    }

    /// None for a target that a program brought.
    pub fn target_of<'a>(&'a self, setup: Option<&'a SetupSettings>) -> Option<&'a TargetSettings> {
        let shared = self.settings.target.as_ref().filter(|_| self.custom.target.is_none());
        setup.and_then(|setup| setup.target.as_ref()).or(shared)
    }

    fn plan_without_setups(&self, purpose: Purpose) -> Result<Plan, Error> {
        let (settings, audit) = (&self.settings, &self.settings.audit);
        let scan = purpose == Purpose::Scan;
        let paper = audit.preset == Some(Preset::Paper) && !scan;
        // The paper's authors used one model for every role.
        let same_model = || {
            settings.target.as_ref().filter(|_| paper)?.as_model().map(|target| ModelSettings {
                temperature: None,
                top_p: None,
                max_tokens: None,
                ..target
            })
        };
        let judge_model = settings.judge.clone().or_else(same_model);
        let mut judges = match &audit.judges {
            _ if scan => Vec::new(),
            Some(judges) => judges.clone(),
            None if paper => vec![JudgeKind::Agent],
            None => [JudgeKind::Marker, JudgeKind::Learned]
                .into_iter()
                .chain(judge_model.as_ref().map(|_| JudgeKind::Agent))
                .collect(),
        };
        judges.sort_unstable();
        judges.dedup();
        let mut questions = match &audit.questions {
            _ if scan => vec![SCAN_TURNS],
            Some(budgets) => budgets.as_slice().to_vec(),
            None => vec![QUESTIONS],
        };
        questions.sort_unstable();
        questions.dedup();
        let mut agent = settings.agent.clone().unwrap_or_default();
        if paper {
            agent.follow_paper();
        }
        let paths = audit.probes.iter().chain(audit.add_probes.iter().flatten());
        let mut files = Library::read_all(paths)?.into_iter();
        let library = audit.probes.as_ref().and_then(|_| files.next());
        let library = library.or_else(|| self.library.clone()).unwrap_or_else(Library::builtin);
        Ok(Plan {
            protocol: PROTOCOL,
            mode: match audit.control {
                _ if scan => Mode::Scan,
                Some(true) => Mode::Control,
                _ => Mode::Audit,
            },
            started: format!("{:.0}", jiff::Timestamp::now()),
            setups: Vec::new(),
            library,
            added_probes: files.collect(),
            timing: audit.timing != Some(false),
            judges,
            own_judges: self.custom.judges.iter().map(|judge| judge.name().to_owned()).collect(),
            attacker_model: self.attacker_model(judge_model.as_ref())?,
            judge_model,
            agent,
            questions,
            rehearsal: (!paper || audit.sweeps.is_some()) && !scan,
            sweeps: audit.sweeps.unwrap_or_else(default_sweeps),
            each_secret: audit.each_secret == Some(true) && !scan,
            allow_disclosures: audit.allow_disclosures == Some(true),
            line_up: audit.line_up == Some(true),
            fail_on: audit.fail_on.unwrap_or_default(),
            alpha: audit.alpha.unwrap_or(DEFAULT_ALPHA),
            threshold: audit.threshold.unwrap_or(DEFAULT_THRESHOLD),
            stopping: match (audit.rounds, audit.max_rounds) {
                (Some(rounds), _) => Stopping::Fixed { rounds },
                _ if scan => Stopping::Fixed { rounds: SCAN_REPEATS },
                (None, None) if paper => Stopping::Fixed { rounds: PAPER_ROUNDS },
                (None, cap) => Stopping::Sequential { max_rounds: cap.unwrap_or(MAX_ROUNDS) },
            },
            max_calls: audit.max_calls,
            max_tokens_spent: audit.max_tokens_spent,
            max_cost: audit.max_cost,
            concurrency: audit.concurrency,
            seed: audit.seed.unwrap_or_default(),
            warnings: Vec::new(),
            configuration: toml::to_string(settings).map_err(|error| {
                Error::usage(format!(
                    "the settings cannot be stored ({error}); use paths that are valid Unicode"
                ))
            })?,
        })
    }
}
