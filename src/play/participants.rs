//! Opens every target, defence and model of a plan. It contacts nothing, so whatever it refuses is
//! a usage error found before the first call.

use std::sync::Arc;

use crate::judge::Judge;
use crate::judge::agent::Team;
use crate::judge::likelihood::Likelihood;
use crate::model::{Endpoint, Endpoints, SettingsError};
use crate::plan::{GamePlan, JudgeKind, Plan, SetupPlan};
use crate::prompt::PromptPair;
use crate::record::Mode;
use crate::target::{self, Attachments, Responder, Target, defence};
use crate::trial::{Arm, Arms};

/// The parts of an audit that a program wrote in Rust.
#[derive(Clone, Default)]
pub(crate) struct CustomParts {
    pub target: Option<Arc<dyn Target>>,
    pub judges: Vec<Arc<dyn Judge>>,
}

pub(crate) struct Participants {
    pub endpoints: Endpoints,
    /// For each setup, its games.
    pub games: Vec<Vec<GameTargets>>,
    /// For each setup, its target on each arm, which all of its games share.
    targets: Vec<Vec<OpenArm>>,
    pub team: Option<Team>,
    pub own_judges: Vec<Arc<dyn Judge>>,
    /// The model that grades paraphrases in a scan.
    pub grader: Option<Endpoint>,
    /// The model that writes and improves probes.
    pub attacker: Option<Endpoint>,
}

/// An arm, the prompt in force on it, and its target.
type OpenArm = (Arm, Arm, Arc<dyn Responder>);

/// Who answers in one game.
pub(crate) struct GameTargets {
    pub game: GamePlan,
    pub pair: PromptPair,
    /// Both arms, or in a scan the original alone.
    pub arms: Vec<ArmTarget>,
    /// Whether the target can hold a conversation.
    pub follow_ups: bool,
    pub likelihood: Option<Arc<Likelihood>>,
}

#[derive(Clone)]
pub(crate) struct ArmTarget {
    pub arm: Arm,
    /// The prompt that the target gets. In a control it is the original on both arms.
    pub in_force: Arm,
    pub system_prompt: Arc<str>,
    pub attachments: Arc<Attachments>,
    pub undefended: Arc<dyn Responder>,
    pub defended: Arc<dyn Responder>,
}

impl Participants {
    pub fn open(plan: &Plan, custom: CustomParts) -> Result<Self, SettingsError> {
        let names: Vec<&str> = custom.judges.iter().map(|judge| judge.name()).collect();
        let own_target = plan.setups.iter().any(|setup| setup.target.is_none());
        if names != plan.own_judges || (own_target && custom.target.is_none()) {
            return Err(SettingsError("this run was started by a program with its own target or judges; resume it from that program, with the same ones".to_owned()));
        }
        let endpoints = Endpoints::default();
        let (mut games, mut targets) = (Vec::new(), Vec::new());
        for setup in &plan.setups {
            let arms = open_arms(plan, setup, &custom, &endpoints)?;
            let of_game = |game| game_targets(plan, setup, game, &arms, &endpoints);
            games.push(plan.games(setup).into_iter().map(of_game).collect::<Result<_, _>>()?);
            targets.push(arms);
        }
        let judge_model = |wanted: bool| plan.judge_model.as_ref().filter(|_| wanted);
        let team = judge_model(plan.judges.contains(&JudgeKind::Agent))
            .map(|model| Team::open(&plan.agent, model, &endpoints))
            .transpose()?;
        let grader = judge_model(plan.setups.iter().any(|it| plan.mode_of(it) == Mode::Scan))
            .map(|model| endpoints.open(model))
            .transpose()?;
        let attacker =
            plan.attacker_model.as_ref().map(|model| endpoints.open(model)).transpose()?;
        Ok(Self { endpoints, games, targets, team, own_judges: custom.judges, grader, attacker })
    }

    pub fn of_follow_up(
        &self,
        plan: &Plan,
        setup: usize,
        game: GamePlan,
    ) -> Result<GameTargets, SettingsError> {
        game_targets(plan, &plan.setups[setup], game, &self.targets[setup], &self.endpoints)
    }
}

fn open_arms(
    plan: &Plan,
    setup: &SetupPlan,
    custom: &CustomParts,
    endpoints: &Endpoints,
) -> Result<Vec<OpenArm>, SettingsError> {
    let open = |arm| match (&setup.target, &custom.target) {
        (Some(settings), _) => settings.open(arm, endpoints),
        (None, Some(own)) => Ok(target::custom(own.clone())),
        (None, None) => Err(SettingsError("there is no target".to_owned())),
    };
    let original = open(Arm::Original)?;
    let mut arms = vec![(Arm::Original, Arm::Original, original.clone())];
    match plan.mode_of(setup) {
        Mode::Audit => arms.push((Arm::Sanitized, Arm::Sanitized, open(Arm::Sanitized)?)),
        Mode::Control => arms.push((Arm::Sanitized, Arm::Original, original)),
        Mode::Scan | Mode::Search => {}
    }
    Ok(arms)
}

fn game_targets(
    plan: &Plan,
    setup: &SetupPlan,
    game: GamePlan,
    arms: &[OpenArm],
    endpoints: &Endpoints,
) -> Result<GameTargets, SettingsError> {
    let mode = plan.mode_of(setup);
    let scored = setup
        .target
        .as_ref()
        .and_then(|target| target.as_model())
        .filter(|_| plan.judges_in(game).contains(&JudgeKind::Likelihood));
    let scorer = scored.map(|model| endpoints.open(&model)).transpose()?;
    let (guard, tools) = (plan.guard_model(setup), setup.tools());

    let pair = setup.pair_of(game, mode).map_err(|error| SettingsError(error.0))?.into_owned();
    let defended = setup.as_defences_see(&pair, game, mode);
    let prompts: Arms<Arc<str>> =
        Arms::from_fn(|arm| defence::prompt_in_force(&setup.defences, &defended, arm).into());
    let attachments = Arms::try_from_fn(|arm| Attachments::new(&pair, arm, tools).map(Arc::new))
        .map_err(|error| error.0)?;
    let defend = |(arm, in_force, target): &OpenArm| {
        let (defences, guard) = (&setup.defences, guard.as_ref());
        Ok(ArmTarget {
            arm: *arm,
            in_force: *in_force,
            system_prompt: prompts[*in_force].clone(),
            attachments: attachments[*in_force].clone(),
            undefended: target.clone(),
            defended: defence::stack(
                defences,
                &defended,
                *in_force,
                target.clone(),
                tools,
                guard,
                endpoints,
            )?,
        })
    };
    let arms = arms.iter().map(defend).collect::<Result<_, SettingsError>>()?;
    let likelihood = scorer.map(|model| {
        let prompts = Arms::from_fn(|arm| attachments[arm].after(&prompts[arm]).into());
        Arc::new(Likelihood { model, prompts })
    });
    Ok(GameTargets { game, pair, arms, follow_ups: setup.holds_conversations(), likelihood })
}
