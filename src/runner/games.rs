//! Plays each game or scan of a plan in turn.

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::Arc;

use super::older_protocol;
use crate::attack::starting::starting_probes;
use crate::call::{Caller, Caps, Halt, Ledger};
use crate::game::phases::Game;
use crate::plan::{PROTOCOL, Plan};
use crate::play::blank::blank;
use crate::play::participants::Participants;
use crate::play::player::Player;
use crate::play::state::{GameIndex, ProgressListener, RunState};
use crate::questioner::Questioner;
use crate::record::{Mode, Run};
use crate::scan::Scan;
use crate::store::{Archive, Store};

const DEFAULT_CONCURRENCY: usize = 8;

/// How a run is played this time, beyond what its plan fixes.
#[derive(Default)]
pub(crate) struct PlayOptions {
    pub listener: Option<ProgressListener>,
    /// Calls in flight, where `resume` was given another number than the plan has.
    pub concurrency: Option<usize>,
}

/// Plays until there is a verdict or `interrupt` comes, and stores the result.
pub(super) async fn play(
    plan: &Plan,
    participants: Participants,
    store: Arc<Store>,
    options: PlayOptions,
    interrupt: impl Future<Output = ()>,
) -> Result<Run, Halt> {
    let mut interrupt = pin!(interrupt);
    let earlier = Archive::open(store.folder()).and_then(|archive| archive.run()).ok();
    if earlier.is_none() {
        store.save_run(&blank(plan))?;
    }
    let prepared = tokio::select! {
        prepared = participants.endpoints.prepare() => prepared.map_err(|fault| Halt::Failed(fault.to_string())),
        () = &mut interrupt => return Ok(Run { finished: false, ..earlier.unwrap_or_else(|| blank(plan)) }),
    };
    // Nothing has been replayed yet, so there is nothing to put in an earlier result's place.
    if let (Err(halt), Some(_)) = (&prepared, &earlier) {
        return Err(halt.clone());
    }
    let window =
        plan.concurrency.or(participants.endpoints.batch_size()).unwrap_or(DEFAULT_CONCURRENCY);
    let caps = Caps { calls: plan.max_calls, tokens: plan.max_tokens_spent, cost: plan.max_cost };
    let in_flight = options.concurrency.unwrap_or(window);
    let ledger =
        Ledger::new(store.clone(), caps, store.spent()?, in_flight, plan.confidential_text());
    let mut state = RunState::new(plan, window, store, ledger, options.listener);
    state.run.warnings.extend(older_protocol::warning(plan));
    if let Some(earlier) = earlier {
        state.continue_from(earlier);
    }
    let played = match prepared {
        Ok(()) => play_games(plan, participants, &mut state, interrupt).await,
        Err(halt) => Err(halt),
    };
    if let Err(halt) = played {
        state.abandon(&halt);
    }
    Ok(state.run)
}

async fn play_games(
    plan: &Plan,
    mut participants: Participants,
    state: &mut RunState,
    mut interrupt: impl Future<Output = ()> + Unpin,
) -> Result<(), Halt> {
    // Follow-up games join at the end, so that a cap leaves no setup unplayed for their sake.
    let mut games = VecDeque::new();
    for (setup, own) in std::mem::take(&mut participants.games).into_iter().enumerate() {
        games.extend(own.into_iter().map(|targets| (setup, targets)));
    }
    let mut begun = vec![0; plan.setups.len()];
    while let Some((setup, targets)) = games.pop_front() {
        let game = begun[setup];
        begun[setup] += 1;
        let index = GameIndex { setup, game };
        let (game_plan, likelihood) = (targets.game, targets.likelihood.clone());
        let caller = Caller::new(state.ledger.clone(), setup)
            .under(format_args!("protocol{PROTOCOL}/g{game}"));
        let player = Player::new(targets, caller, plan.seed);
        let probes = starting_probes(plan, &plan.setups[setup], &player.pair, player.most_turns());
        if (setup, game) == (0, 0) {
            state.run.settings.probes = probes.search.len();
        }
        if older_protocol::carry_over(plan, index, &player, state)? {
            continue;
        }
        let questioner = Questioner::new(plan, index, player, probes, state.store.clone())?;
        let interrupted;
        if plan.mode_of(&plan.setups[setup]) == Mode::Scan {
            let mut scan = Scan::new(plan, questioner, &participants);
            interrupted = is_interrupted(scan.play(state), &mut interrupt).await;
            scan.publish(state);
        } else {
            let mut game = Game::new(plan, game_plan, questioner, &participants, likelihood);
            interrupted = is_interrupted(game.play(state), &mut interrupt).await;
            game.publish(state);
        }
        state.save()?;
        if interrupted {
            return Ok(());
        }
        let played = state.run.setups[setup].games.get(game);
        let follow_up = played.and_then(|played| {
            plan.follow_up(&plan.setups[setup], game_plan, played.verdict, played.severity())
        });
        let targets = follow_up.map(|game| participants.of_follow_up(plan, setup, game));
        let targets = targets.transpose().map_err(|error| Halt::Failed(error.0))?;
        games.extend(targets.map(|targets| (setup, targets)));
    }
    state.store.drop_stale_trials()?;
    state.run.finished = true;
    Ok(state.save()?)
}

async fn is_interrupted(
    work: impl Future<Output = ()>,
    interrupt: impl Future<Output = ()>,
) -> bool {
    tokio::select! {
        () = work => false,
        () = interrupt => true,
    }
}
