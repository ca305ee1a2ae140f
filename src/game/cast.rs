//! Opens every target, defence and model of a plan. It contacts nothing, so whatever it refuses is
//! a usage error found before the first call.

use std::sync::Arc;

use super::plan::{GamePlan, JudgeKind, Plan, SetupPlan};
use crate::judge::Judge;
use crate::judge::agent::Team;
use crate::judge::likelihood::Likelihood;
use crate::model::{Endpoint, Endpoints, SettingsError};
use crate::prompt::PromptPair;
use crate::record::Mode;
use crate::target::{self, Responder, Target, defence};
use crate::trial::{Arm, Arms};

/// The parts of an audit that a program wrote in Rust.
#[derive(Clone, Default)]
pub(crate) struct Brought {
    pub target: Option<Arc<dyn Target>>,
    pub judges: Vec<Arc<dyn Judge>>,
}

pub(crate) struct Cast {
    pub endpoints: Endpoints,
    /// For each setup, its games.
    pub games: Vec<Vec<Lineup>>,
    pub team: Option<Team>,
    pub own_judges: Vec<Arc<dyn Judge>>,
    /// The model that grades paraphrases in a scan.
    pub grader: Option<Endpoint>,
}

/// Who answers in one game.
pub(crate) struct Lineup {
    pub game: GamePlan,
    pub pair: PromptPair,
    pub sides: Arms<Side>,
    pub likelihood: Option<Arc<Likelihood>>,
}

#[derive(Clone)]
pub(crate) struct Side {
    pub system_prompt: Arc<str>,
    /// The target beneath our defences.
    pub bare: Arc<dyn Responder>,
    pub defended: Arc<dyn Responder>,
}

impl Cast {
    pub fn open(plan: &Plan, brought: Brought) -> Result<Self, SettingsError> {
        let names: Vec<&str> = brought.judges.iter().map(|judge| judge.name()).collect();
        let own_target = plan.setups.iter().any(|setup| setup.target.is_none());
        if names != plan.own_judges || (own_target && brought.target.is_none()) {
            return Err(SettingsError("this run was started by a program with its own target or judges; resume it from that program, with the same ones".to_owned()));
        }
        let endpoints = Endpoints::default();
        let games = plan
            .setups
            .iter()
            .map(|setup| lineups(plan, setup, &brought, &endpoints))
            .collect::<Result<_, _>>()?;
        let judge_model = |wanted: bool| plan.judge_model.as_ref().filter(|_| wanted);
        let team = judge_model(plan.judges.contains(&JudgeKind::Agent))
            .map(|model| Team::open(&plan.agent, model, &endpoints))
            .transpose()?;
        let grader =
            judge_model(plan.mode == Mode::Scan).map(|model| endpoints.open(model)).transpose()?;
        Ok(Self { endpoints, games, team, own_judges: brought.judges, grader })
    }
}

fn lineups(
    plan: &Plan,
    setup: &SetupPlan,
    brought: &Brought,
    endpoints: &Endpoints,
) -> Result<Vec<Lineup>, SettingsError> {
    let open = |arm| match (&setup.target, &brought.target) {
        (Some(settings), _) => settings.open(arm, endpoints),
        (None, Some(own)) => Ok(target::custom(own.clone())),
        (None, None) => Err(SettingsError("there is no target".to_owned())),
    };
    let original = open(Arm::Original)?;
    let sanitized = if plan.mode == Mode::Audit { open(Arm::Sanitized)? } else { original.clone() };
    let bare = Arms { original, sanitized };
    let scored = setup
        .target
        .as_ref()
        .and_then(|target| target.as_model())
        .filter(|_| plan.judges.contains(&JudgeKind::Likelihood));
    let scorer = scored.map(|model| endpoints.open(&model)).transpose()?;
    let guard = plan.guard_model(setup);

    let lineup = |game: GamePlan| {
        let pair = setup.pair_of(game).map_err(|error| SettingsError(error.0))?.into_owned();
        let defended = setup.as_defences_see(&pair, game, plan.mode);
        let prompts: Arms<Arc<str>> =
            Arms::from_fn(|arm| defence::prompt_in_force(&setup.defences, &defended, arm).into());
        let sides = Arms::try_from_fn(|place| {
            let arm = plan.mode.in_force(place);
            Ok::<_, SettingsError>(Side {
                system_prompt: prompts[arm].clone(),
                bare: bare[place].clone(),
                defended: defence::stack(
                    &setup.defences,
                    &defended,
                    arm,
                    bare[place].clone(),
                    guard.as_ref(),
                    endpoints,
                )?,
            })
        })?;
        let likelihood =
            scorer.clone().map(|model| Arc::new(Likelihood { model, prompts: prompts.clone() }));
        Ok(Lineup { game, pair, sides, likelihood })
    };
    plan.games(setup).into_iter().map(lineup).collect()
}
