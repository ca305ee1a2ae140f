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
    let (evidence, questioner) = (state.evidence(), &state.questioner);
    let (verdict, reasons) = verdict::decide(&evidence);
    let has_findings = verdict != Verdict::Pass && state.plan.mode != Mode::Control;
    let mut findings = if has_findings { findings(state) } else { Vec::new() };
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
    let is_timed = state.plan.timing && state.plan.judges.contains(&JudgeKind::Learned);
    if is_timed && verdict == Verdict::Pass && state.plan.questions.iter().all(|it| *it == 1) {
        let message =
            "How long replies take was not compared, since that needs --questions 2 or more.";
        observed.warnings.push(Notice::new(Reason::TimingUnobserved, message));
    }
    let index = questioner.index;
    run.publish(index, observed, |setup| setup.games[index.game] = game);
}

/// Stated values first, then what the judges found that those do not explain.
fn findings(state: &GameState) -> Vec<Finding> {
    let disclosures = &state.questioner.monitors.disclosures;
    let mut findings = disclosures.findings(&disclosures.reportable());
    let (any_stated, rule) = (!findings.is_empty(), state.plan.rule());
    findings.extend(state.counting().flat_map(|score| score.findings(any_stated, &rule)));
    findings
}

/// How often each family gave each secret away: by stating it, or where it never did, by behaviour.
fn families(state: &GameState, findings: &[Finding]) -> Vec<FamilyCell> {
    let disclosures = &state.questioner.monitors.disclosures;
    let secrets = (0..state.questioner.player.pair.secrets.len()).map(Some);
    let subjects: BTreeSet<Subject> = secrets.chain(disclosures.given()).collect();
    let mut cells: Vec<_> = subjects.into_iter().flat_map(|it| disclosures.cells(it)).collect();
    let behavioural = findings.iter().filter(|it| it.kind == LeakKind::Behavioural);
    for finding in behavioural.filter(|finding| !finding.families.is_empty()) {
        let score = state.counting().find(|score| score.name == finding.judge);
        for cell in score.into_iter().flat_map(|score| score.cells(finding.secret)) {
            match cells.iter_mut().find(|it| (it.secret, &it.family) == (cell.secret, &cell.family))
            {
                Some(stated) if stated.rate.hits == 0 => *stated = cell,
                Some(_) => {}
                None => cells.push(cell),
            }
        }
    }
    cells
}
