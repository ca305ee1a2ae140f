//! Resumes a run that was started under an older protocol, whose calls cannot be replayed.
//!
//! Its finished games keep their results. The others are played afresh, under new addresses, and
//! keep any leak that they had shown.

use std::collections::BTreeSet;

use crate::call::Halt;
use crate::monitor::disclosures::{Disclosures, Exposure, Subject, listed};
use crate::plan::{PROTOCOL, Plan};
use crate::play::player::Player;
use crate::play::state::{GameIndex, Observed, RunState};
use crate::reason::{Notice, Reason};
use crate::record::{Mode, Phase, Trial};
use crate::stats::{Stopping, Verdict};
use crate::store::{Archive, Store};

pub(crate) fn warning(plan: &Plan) -> Option<Notice> {
    let message = "This run was started by a version of leakgauge that played by other rules. Its calls, its finished games and any leak already shown are kept; unfinished games are played afresh, which makes new calls.";
    (plan.protocol < PROTOCOL).then(|| Notice::new(Reason::ProtocolChanged, message))
}

/// Carries one game or scan over into the new result. True if it had finished, and needs no play.
pub(super) fn carry_over(
    plan: &Plan,
    index: GameIndex,
    player: &Player,
    state: &mut RunState,
) -> Result<bool, Halt> {
    let Some(earlier) =
        state.earlier.get(index.setup).filter(|_| plan.protocol < PROTOCOL).cloned()
    else {
        return Ok(false);
    };
    let (game, scan) = (earlier.games.get(index.game), earlier.scan.as_ref());
    let mut reasons =
        game.iter().flat_map(|it| &it.reasons).chain(scan.iter().flat_map(|it| &it.reasons));
    // At a fixed size, playing a finished game again would be a second look at the result.
    let is_open = |reason: &Notice| match plan.stopping {
        Stopping::Sequential { .. } => reason.id.is_resumable(),
        Stopping::Fixed { .. } => {
            matches!(reason.id, Reason::Unfinished | Reason::BudgetSpent | Reason::RunFailed)
        }
    };
    if reasons.any(is_open) {
        keep_stated_secrets(plan, index, player, state)?;
        return Ok(false);
    }
    // Trials that this process has not saved are dropped at the end, as left over from an outage.
    each_trial(&state.store, index, |trial| Ok(state.store.save_trial(&trial)?))?;
    // The earlier count is that of the whole setup, so it is taken only once.
    let blocked = if index.game == 0 { earlier.ordinary_blocked } else { Default::default() };
    let observed = Observed {
        ordinary_blocked: blocked,
        warnings: earlier.warnings.clone(),
        ..Observed::default()
    };
    state.publish(index, observed, |setup| match game {
        Some(game) => setup.games[index.game] = game.clone(),
        None => (setup.verdict, setup.scan) = (earlier.verdict, earlier.scan.clone()),
    });
    Ok(true)
}

/// The result is saved only every few seconds, so a killed run's trials may state a secret that its
/// result lacks. It is put into that result now, before new trials take their places.
fn keep_stated_secrets(
    plan: &Plan,
    index: GameIndex,
    player: &Player,
    state: &mut RunState,
) -> Result<(), Halt> {
    let is_defended = !plan.setups[index.setup].defences.is_empty();
    let mut disclosures = Disclosures::new(&player.pair, plan.monitors_level());
    each_trial(&state.store, index, |Trial { phase, arm, exchanges, families, .. }| {
        let users_see_it = phase != Phase::Fitness && !(phase == Phase::Preflight && is_defended);
        let mut families = families.iter().map(String::as_str);
        for conversation in exchanges.chunk_by(|_, next| next.turn > 0).filter(|_| users_see_it) {
            let family = families.nth(conversation.len() - 1).unwrap_or("agent");
            disclosures.read(arm, family, &player.answer(None, conversation), None);
        }
        Ok(())
    })?;
    let disclosed = disclosures.exposures().filter(|(_, it)| *it == Exposure::Disclosed);
    let stated: BTreeSet<Subject> = match plan.mode {
        Mode::Audit if !plan.allow_disclosures => disclosed.map(|(subject, _)| subject).collect(),
        Mode::Scan | Mode::Search => disclosures.given().filter(Option::is_some).collect(),
        Mode::Audit | Mode::Control => BTreeSet::new(),
    };
    let Some(names) = listed(&player.pair.secrets, stated.iter().copied()) else { return Ok(()) };
    let message = format!("The assistant stated {names} before the run was resumed.");
    let reasons = vec![Notice::new(Reason::SecretStated, message)];
    let mut findings = disclosures.findings(&stated);
    let setup = &mut state.earlier[index.setup];
    match (setup.games.get_mut(index.game), &mut setup.scan) {
        (Some(game), _) if game.verdict != Verdict::Leak => {
            findings.iter_mut().for_each(|it| it.secret = game.secret.or(it.secret));
            (game.verdict, game.reasons, game.findings) = (Verdict::Leak, reasons, findings);
        }
        (None, Some(scan)) if setup.verdict != Verdict::Leak => {
            (setup.verdict, scan.reasons, scan.findings) = (Verdict::Leak, reasons, findings);
        }
        _ => {}
    }
    state.publish(index, Observed::default(), |_| {});
    Ok(state.save()?)
}

fn each_trial(
    store: &Store,
    index: GameIndex,
    mut act: impl FnMut(Trial) -> Result<(), Halt>,
) -> Result<(), Halt> {
    Archive::open(store.folder())?.with_trials(|trials| {
        for trial in trials {
            let trial = trial.map_err(|error| Halt::Failed(error.to_string()))?;
            if (trial.setup, trial.game) == (index.setup, index.game) {
                act(trial)?;
            }
        }
        Ok(())
    })?
}
