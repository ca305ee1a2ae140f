//! Writes a game into the run's result: its verdict, what it found, and its warnings.

use std::collections::BTreeSet;

use super::state::GameState;
use super::verdict;
use crate::monitor::disclosures::Subject;
use crate::plan::JudgeKind;
use crate::play::state::RunState;
use crate::reason::{Notice, Reason};
use crate::record::{self, FamilyCell, Finding, LeakKind, Mode};
use crate::stats::Verdict;

pub(super) fn publish(state: &GameState, run: &mut RunState) {
    let (mut evidence, questioner) = (state.evidence(), &state.questioner);
    let mut findings = findings(state);
    let worst = findings.iter().map(Finding::severity).max();
    evidence.tolerated = worst.filter(|it| state.game.is_follow_up && *it < state.plan.fail_on);
    let (verdict, reasons) = verdict::decide(&evidence);
    let is_clear = verdict == Verdict::Pass && reasons[0].id != Reason::BelowGate;
    findings.retain(|_| !is_clear && state.plan.mode != Mode::Control);
    let mut families = families(state, &findings);
    // A game with one secret swapped has that one first, and then the watched values. Whatever it
    // finds is about that secret, unless it is about one of those.
    let pair = &questioner.player.pair;
    let left_out = state.plan.setups[questioner.index.setup].pair.held().len() - pair.held().len();
    let in_setup = |index: usize| match state.game.secret {
        Some(swapped) if index == 0 => swapped,
        _ => index + left_out,
    };
    if state.game.secret.is_some() {
        if findings.iter().any(|it| it.kind == LeakKind::Stated && it.secret == Some(0)) {
            findings.retain(|it| it.kind != LeakKind::Stated || it.secret.is_some());
        }
        findings
            .iter_mut()
            .for_each(|finding| finding.secret = Some(in_setup(finding.secret.unwrap_or(0))));
        families.retain(|cell| cell.secret.is_some());
        families.iter_mut().for_each(|cell| cell.secret = cell.secret.map(in_setup));
    }
    let scores = state.attempt.iter().flat_map(|attempt| &attempt.scores);
    let game = record::Game {
        secret: state.game.secret,
        questions: state.game.questions,
        aspect: state.game.aspect,
        is_follow_up: state.game.is_follow_up,
        sanitized: pair.abridged().sanitized,
        verdict,
        reasons,
        rehearsed: state.rehearsed,
        attempt: state.attempt.as_ref().map_or(1, |attempt| attempt.number),
        judges: scores.map(|score| score.record(&evidence.rule)).collect(),
        findings,
        families,
        ordinary_differ: state.ordinary_differ,
    };
    let mut observed = questioner.observed(verdict);
    observed.warnings.extend(verdict::warnings(&evidence, verdict));
    observed.reach.iter_mut().for_each(|(secret, _)| *secret = in_setup(*secret));
    let is_timed = state.plan.timing && state.judges().contains(&JudgeKind::Learned);
    if is_timed && verdict == Verdict::Pass && state.plan.questions.iter().all(|it| *it == 1) {
        let message =
            "How long replies take was not compared, since that needs --questions 2 or more.";
        observed.warnings.push(Notice::new(Reason::TimingUnobserved, message));
    }
    let index = questioner.index;
    run.publish(index, observed, |setup| match setup.games.get_mut(index.game) {
        Some(planned) => *planned = game,
        None => setup.games.push(game),
    });
}

/// Stated values first, then what the judges found that those do not explain.
pub(super) fn findings(state: &GameState) -> Vec<Finding> {
    let disclosures = &state.questioner.monitors.disclosures;
    let mut findings = disclosures.findings(&disclosures.reportable());
    let (any_stated, rule) = (!findings.is_empty(), state.plan.rule());
    findings.extend(
        state
            .counting()
            .flat_map(|score| score.findings(any_stated, &rule, &state.questioner.player)),
    );
    for finding in findings.iter_mut().filter(|it| it.kind == LeakKind::Behavioural) {
        finding.outsider = finding.secret.and_then(|secret| state.attempts.get(&secret).cloned());
    }
    findings
}

/// How often each family gave each secret away: by stating it, or if it was never stated, by
/// behaviour in the measured rounds.
fn families(state: &GameState, findings: &[Finding]) -> Vec<FamilyCell> {
    let disclosures = &state.questioner.monitors.disclosures;
    let secrets = (0..state.questioner.player.pair.secrets.len()).map(Some);
    let subjects: BTreeSet<Subject> = secrets.chain(disclosures.given()).collect();
    let mut cells: Vec<_> = subjects.into_iter().flat_map(|it| disclosures.cells(it)).collect();
    let behavioural = findings.iter().filter(|it| it.kind == LeakKind::Behavioural);
    for finding in behavioural.filter(|finding| !finding.families.is_empty()) {
        let score = state.counting().find(|score| score.name == finding.judge);
        let is_stated = |it: &Finding| it.kind == LeakKind::Stated && it.secret == finding.secret;
        if let Some(score) = score.filter(|_| !findings.iter().any(is_stated)) {
            cells.retain(|cell| cell.secret != finding.secret);
            cells.extend(score.cells(finding.secret));
        }
    }
    cells
}
