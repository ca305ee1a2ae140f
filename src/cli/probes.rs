//! `leakgauge probes`: prints the probes that a run would start with.

use rustc_hash::FxHashSet;

use super::exit::{self, Ending, Failure};
use super::flags::{GameFlags, SubjectFlags};
use crate::attack::starting::starting_probes;
use crate::config::Purpose;
use crate::plan::Plan;
use crate::probe::{Probe, to_toml};

const CAUTION: &str =
    "These probes hold secrets and words of the prompt. Keep them out of CI logs and public files.";

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    subject: SubjectFlags,
    #[command(flatten)]
    game: GameFlags,
    /// Print only each probe's name and number of turns, which is safe in a CI log
    #[arg(long)]
    redact: bool,
}

pub(super) async fn run(args: Args) -> Ending {
    let plan = args.subject.draft(args.game)?.plan(Purpose::Audit).await?;
    let (probes, skipped) = of_all_games(&plan)?;
    exit::print_plain(|out| match args.redact {
        true => probes.iter().try_for_each(|it| writeln!(out, "{}\t{}", it.name, it.turns.len())),
        false => write!(out, "# {CAUTION}\n{}", to_toml(&probes)),
    })?;
    plan.warnings.iter().for_each(|warning| exit::say(format_args!("note: {}", warning.message)));
    if skipped > 0 {
        exit::say(format_args!(
            "note: {skipped} probes are left out, having more turns than --questions or the \
             target allows."
        ));
    }
    if !args.redact {
        exit::say(format_args!("note: {CAUTION}"));
    }
    Ok(0)
}

/// Each probe that any game starts with, once, and the most probes that a game skips.
fn of_all_games(plan: &Plan) -> Result<(Vec<Probe>, usize), Failure> {
    let (mut probes, mut skipped, mut seen) = (Vec::new(), 0, FxHashSet::default());
    for setup in &plan.setups {
        for game in plan.games(setup) {
            let most_turns = if setup.holds_conversations() { game.questions } else { 1 };
            let starting = starting_probes(
                plan,
                setup,
                &*setup.pair_of(game, plan.mode_of(setup))?,
                most_turns,
            );
            probes.extend(starting.search.into_iter().filter(|it| seen.insert(it.turns.clone())));
            skipped = skipped.max(starting.skipped);
        }
    }
    Ok((probes, skipped))
}
