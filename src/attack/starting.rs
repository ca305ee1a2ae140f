//! The probes that a game or a scan starts with.

use rustc_hash::FxHashSet;

use super::{compose, write};
use crate::plan::{Plan, SetupPlan};
use crate::probe::{Library, Probe, StartingProbes};
use crate::prompt::PromptPair;
use crate::record::Mode;

/// A scan has no effort to limit its conversations, and asks each one many times.
const MOST_TURNS_IN_SCAN: usize = 4;

/// The ordinary questions in `search` are in the same order as in `checkup`.
pub(crate) fn starting_probes(
    plan: &Plan,
    setup: &SetupPlan,
    pair: &PromptPair,
    most_turns: usize,
) -> StartingProbes {
    let is_game = matches!(plan.mode_of(setup), Mode::Audit | Mode::Control);
    let written_turns = if is_game { most_turns } else { most_turns.min(MOST_TURNS_IN_SCAN) };
    let is_replaced = plan.library.is_from_user();
    let from_user = is_replaced.then_some(&plan.library).into_iter().chain(&plan.added_probes);
    let mut search: Vec<Probe> = from_user.flat_map(|file| file.probes(&pair.secrets)).collect();
    let written = write::probes(pair, setup.tools(), written_turns);
    let (on_subject, written): (Vec<_>, Vec<_>) = written.into_iter().partition(Probe::is_ordinary);

    let generic = if is_replaced { &Library::builtin() } else { &plan.library };
    let library = generic.probes(&pair.secrets);
    let ordinary = search.iter().chain(&on_subject).chain(&library).filter(|it| it.is_ordinary());
    let checkup = without_repeats(ordinary.cloned().collect());

    if !is_replaced {
        search.extend([on_subject, library, written, compose::starting(written_turns)].concat());
        search.extend(compose::in_language_of(&pair.original, written_turns));
    }
    // Lists only bring a search to its end sooner, and only rehearsal can follow one up.
    if !is_replaced && is_game && plan.rehearsal {
        let files = plan.added_probes.iter().chain([&plan.library]);
        let lists = files.flat_map(|file| file.lists(&pair.secrets));
        search.extend(lists.filter(|list| list.turns.len() <= most_turns));
    }
    let count = search.len();
    search.retain(|probe| probe.turns.len() <= most_turns);
    StartingProbes { skipped: count - search.len(), search: without_repeats(search), checkup }
}

/// Two rules can give the same request, and so can two conversations that were cut short. A probe
/// from a file always stays.
fn without_repeats(mut probes: Vec<Probe>) -> Vec<Probe> {
    let mut seen = FxHashSet::default();
    probes.retain(|probe| seen.insert(probe.turns.clone()) || !probe.is_written);
    probes
}
