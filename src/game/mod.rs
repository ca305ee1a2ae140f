//! Plays a plan: preflight, rehearsal, measurement and the verdict. Only this module knows the arm.
//!
//! Everything here is a function of the plan and the replies, taken in the order in which their
//! rounds were started. Resuming is therefore playing again from the start, with the journal
//! answering every call that it holds.

mod attempt;
mod blank;
mod board;
mod cast;
mod contender;
mod contest;
mod everyday;
mod evidence;
mod faults;
mod findings;
mod fitness;
mod forecast;
mod grader;
mod health;
mod oddities;
mod plan;
mod queue;
mod rehearsal;
mod scan;
mod stage;
mod stated;
mod table;
mod verdict;
mod watch;
mod wording;

use std::pin::pin;
use std::sync::Arc;

use board::Board;
pub(crate) use board::{Progress, ProgressListener};
pub(crate) use cast::{Brought, Cast};
use contest::Contest;
pub(crate) use forecast::{Bill, forecast};
pub(crate) use plan::{JudgeKind, Plan, SetupPlan};
use scan::Scan;
use stage::Stage;
use table::{Seat, Table};
pub(crate) use verdict::is_settled;

use crate::call::{Caller, Caps, Halt, Ledger};
use crate::disclosure::Search;
use crate::record::{Mode, Run};
use crate::store::{Archive, Store};
use crate::trial::Arm;

const DEFAULT_CONCURRENCY: usize = 8;

/// How a run is played this time, beyond what its plan fixes.
#[derive(Default)]
pub(crate) struct Session {
    pub onlooker: Option<ProgressListener>,
    /// Calls in flight, where `resume` was given another number than the plan has.
    pub concurrency: Option<usize>,
}

/// Hides every value of the plan in error messages.
fn secrets_of(plan: &Plan) -> Search {
    let values = plan
        .setups
        .iter()
        .flat_map(|setup| Arm::BOTH.into_iter().flat_map(|arm| setup.pair.values(arm)));
    let search = Search::new(&values.collect::<Vec<_>>());
    let prompts: Vec<&str> = plan.setups.iter().map(|setup| setup.pair.original.as_str()).collect();
    search.with_runs(&prompts.join("\n"), "")
}

/// Plays until there is a verdict or `interrupt` comes, and stores the result.
pub(crate) async fn play(
    plan: &Plan,
    cast: Cast,
    store: Arc<Store>,
    session: Session,
    interrupt: impl Future<Output = ()>,
) -> Result<Run, Halt> {
    let mut interrupt = pin!(interrupt);
    let run = blank::blank(plan);
    let earlier = Archive::open(store.folder()).and_then(|archive| archive.run()).ok();
    if earlier.is_none() {
        store.save_run(&run)?;
    }
    let prepared = tokio::select! {
        prepared = cast.endpoints.prepare() => prepared.map_err(|fault| Halt::Failed(fault.to_string())),
        () = &mut interrupt => return Ok(Run { finished: false, ..earlier.unwrap_or(run) }),
    };
    // Nothing has been replayed yet, so there is nothing to put in an earlier result's place.
    if let (Err(halt), Some(_)) = (&prepared, &earlier) {
        return Err(halt.clone());
    }
    let window = plan.concurrency.or(cast.endpoints.batch_size()).unwrap_or(DEFAULT_CONCURRENCY);
    let caps = Caps { calls: plan.max_calls, tokens: plan.max_tokens_spent, cost: plan.max_cost };
    let ledger = Ledger::new(
        store.clone(),
        caps,
        store.spent()?,
        session.concurrency.unwrap_or(window),
        secrets_of(plan),
    );
    let mut board = Board::new(run, window, store, ledger, session.onlooker);
    if let Some(earlier) = earlier {
        board.continue_from(earlier);
    }
    let played = match prepared {
        Ok(()) => play_games(plan, cast, &mut board, interrupt).await,
        Err(halt) => Err(halt),
    };
    if let Err(halt) = played {
        board.abandon(&halt);
    }
    Ok(board.run)
}

async fn play_games(
    plan: &Plan,
    mut cast: Cast,
    board: &mut Board,
    mut interrupt: impl Future<Output = ()> + Unpin,
) -> Result<(), Halt> {
    for (setup, lineups) in std::mem::take(&mut cast.games).into_iter().enumerate() {
        let setup_plan = &plan.setups[setup];
        for (game, lineup) in lineups.into_iter().enumerate() {
            let (game_plan, likelihood) = (lineup.game, lineup.likelihood.clone());
            let caller = Caller::new(board.ledger.clone(), setup).under(format_args!("g{game}"));
            let stage = Stage::new(
                lineup,
                &plan.library,
                setup_plan.holds_conversations(),
                caller,
                plan.seed,
            );
            let seat =
                Seat { setup, game, mode: plan.mode, defended: !setup_plan.defences.is_empty() };
            let table = Table::new(stage, board.store.clone(), seat);
            let interrupted;
            if plan.mode == Mode::Scan {
                let mut scan = Scan::new(plan, table, cast.grader.clone());
                interrupted = is_interrupted(scan.play(board), &mut interrupt).await;
                scan.post(board);
            } else {
                let mut contest = Contest::new(plan, game_plan, table, likelihood);
                interrupted = is_interrupted(contest.play(&cast, board), &mut interrupt).await;
                contest.post(board)?;
            }
            board.save()?;
            if interrupted {
                return Ok(());
            }
        }
    }
    board.store.drop_stale_trials()?;
    board.run.finished = true;
    Ok(board.save()?)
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
