//! Scores each group of trials under its recorded rule. The types are the JSON output, so every
//! field here is a promise.

use std::collections::HashMap;

use serde::Serialize;

use super::columns::Design;
use super::table::{Group, Key, Table};
use crate::reason::{Notice, Reason};
use crate::stats::{self, Decisions, Estimate, Rule, Standing, Stopping, Tally, Verdict};
use crate::trial::{Arm, Arms};

const SCOPE: &str = "This verdict rests on the decisions alone: a table does not show a secret that \
                     was stated, an unfit judge, or a setup that failed before its first trial. A \
                     pass means that these judges, at this effort, could not tell.";

#[derive(Serialize)]
pub(crate) struct Score {
    format: u32,
    pub verdict: Verdict,
    /// Of the strongest judge on the worst setup.
    #[serde(flatten)]
    strongest: Estimate,
    pub scope: &'static str,
    pub setups: Vec<Setup>,
    pub warnings: Vec<Notice>,
}

#[derive(Serialize)]
pub(crate) struct Setup {
    pub name: Option<String>,
    verdict: Verdict,
    #[serde(flatten)]
    strongest: Estimate,
    pub judges: Vec<Judge>,
}

#[derive(Serialize)]
pub(crate) struct Judge {
    pub name: Option<String>,
    pub secret: Option<String>,
    pub questions: Option<u32>,
    pub attempt: Option<u32>,
    pub counts: bool,
    verdict: Verdict,
    pub reason: &'static str,
    #[serde(flatten)]
    pub estimate: Estimate,
    pub stopping: Design,
    pub level: f64,
    pub threshold: f64,
    pub table: Arms<Decisions>,
}

/// `threshold` and `alpha` are the user's, and override the table's.
pub(crate) fn score(
    table: Table,
    threshold: Option<f64>,
    alpha: Option<f64>,
) -> Result<Score, String> {
    let Table { groups, mut warnings } = table;
    let chances = groups.iter().filter(|group| group.terms.counts != Some(false)).count();
    if chances == 0 {
        return Err("column counts is false on every row, so no judge gives a verdict".into());
    }
    if alpha.is_some() && groups.iter().any(|group| group.terms.level.is_some()) {
        let message = "--alpha replaces the level that the table records, and is shared only among \
                       the judges in the table. The run may have had more chances to find a leak.";
        warnings.push(Notice::new(Reason::LevelReplaced, message));
    }
    let shared_level = alpha.unwrap_or(stats::DEFAULT_ALPHA) / chances as f64;

    let mut setups: Vec<(Option<String>, Vec<Judge>)> = Vec::new();
    let mut places = HashMap::new();
    for group in &groups {
        let level = group.terms.level.filter(|_| alpha.is_none()).unwrap_or(shared_level);
        let threshold = threshold.or(group.terms.threshold).unwrap_or(stats::DEFAULT_THRESHOLD);
        let place = *places.entry(&group.key.setup).or_insert_with(|| {
            setups.push((group.key.setup.clone(), Vec::new()));
            setups.len() - 1
        });
        setups[place].1.push(judge(group, level, threshold, &mut warnings)?);
    }

    let (verdict, strongest) = sum_up(setups.iter().flat_map(|(_, judges)| judges));
    let setups = setups.into_iter().map(|(name, judges)| {
        let (verdict, strongest) = sum_up(judges.iter());
        Setup { name, verdict, strongest, judges }
    });
    Ok(Score { format: 1, verdict, strongest, scope: SCOPE, setups: setups.collect(), warnings })
}

/// The worst verdict of the judges that count, with the largest advantage among those that have it.
fn sum_up<'a>(judges: impl Iterator<Item = &'a Judge>) -> (Verdict, Estimate) {
    let strength = |judge: &Judge| (judge.verdict, judge.estimate.advantage.abs());
    let strongest = judges
        .filter(|judge| judge.counts)
        .reduce(|best, next| if strength(next) > strength(best) { next } else { best });
    let unknown = Estimate { advantage: 0.0, lower: -1.0, upper: 1.0 };
    strongest.map_or((Verdict::Inconclusive, unknown), |judge| (judge.verdict, judge.estimate))
}

fn judge(
    group: &Group,
    level: f64,
    threshold: f64,
    warnings: &mut Vec<Notice>,
) -> Result<Judge, String> {
    let terms = group.terms;
    let design = terms.design.unwrap_or(Design::Fixed);
    let finished = terms.finished.unwrap_or(true);
    let (table, [estimate, mirror]) = match tally(group, warnings) {
        Some(tally) => {
            let stopping = match design {
                Design::Sequential => Stopping::Sequential { max_rounds: tally.rounds() },
                Design::Fixed => Stopping::Fixed { rounds: tally.rounds() },
            };
            let rule = Rule { stopping, level, threshold };
            (tally.table(), [tally.estimate(&rule), tally.mirror(&rule)])
        }
        None if design == Design::Sequential => {
            return Err(format!(
                "line {}: sequential trials are scored in pairs; add the column round",
                group.first_line
            ));
        }
        None => {
            (group.decisions, Arm::BOTH.map(|side| stats::unpaired(&group.decisions, side, level)))
        }
    };

    let sizes = Arm::BOTH.map(|arm| table[arm].trials());
    let cut_short = match (design, terms.planned_rounds) {
        (Design::Sequential, _) => false,
        (Design::Fixed, None) => !finished,
        (Design::Fixed, Some(planned)) if sizes.iter().any(|size| *size > planned) => {
            return Err(format!(
                "line {}: this judge has more rounds than its {planned} planned_rounds; a fixed \
                 size cannot be raised afterwards, so remove the later ones",
                group.first_line
            ));
        }
        (Design::Fixed, Some(planned)) => sizes != [planned; 2],
    };
    let open = |reason| (Verdict::Inconclusive, reason);
    let (verdict, reason) = match Standing::of(estimate, mirror, threshold) {
        _ if sizes.contains(&0) => open("An arm has no trials."),
        _ if cut_short => open("The fixed number of rounds was not reached; resume the run."),
        Standing::Outside => (Verdict::Leak, "The interval lies outside the threshold."),
        Standing::Within if finished => (Verdict::Pass, "The interval lies within the threshold."),
        Standing::Within => open("The run is unfinished, so it cannot pass; resume it."),
        Standing::Open if Standing::of(estimate, estimate, threshold) == Standing::Within => {
            open("The interval on \"decided sanitized\" does not lie within the threshold.")
        }
        Standing::Open => open("The interval spans the threshold; a larger run may settle it."),
    };

    let Key { judge: name, secret, questions, attempt, .. } = group.key.clone();
    Ok(Judge {
        name,
        secret,
        questions,
        attempt,
        counts: terms.counts.unwrap_or(true),
        verdict,
        reason,
        estimate,
        stopping: design,
        level,
        threshold,
        table,
    })
}

/// The group's trials as rounds, or None if they form none.
fn tally(group: &Group, warnings: &mut Vec<Notice>) -> Option<Tally> {
    let (&first, &last) = (group.rounds.keys().next()?, group.rounds.keys().next_back()?);
    let mut tally = Tally::default();
    if group.terms.design.is_none() {
        for round in group.rounds.values() {
            tally.add(Arms::try_from_fn(|arm| round[arm].map(|it| it.decision).ok_or(())).ok()?);
        }
        return Some(tally);
    }
    // A recorded rule played every round on both arms, so what is absent is pending or was lost.
    let mut lost = 0;
    for number in first.min(1)..=last {
        let round = group.rounds.get(&number).copied().unwrap_or_default();
        if round.original.is_none() || round.sanitized.is_none() {
            if group.terms.finished == Some(false) {
                break;
            }
            lost += 1;
        }
        tally.add(Arms::from_fn(|arm| round[arm].and_then(|trial| trial.decision)));
    }
    if lost > 0 {
        let line = group.first_line;
        let message = format!(
            "The judge that starts on line {line} lacks a trial in {lost} of its rounds. Those \
             rounds count as void."
        );
        warnings.push(Notice::new(Reason::MissingTrials, message));
    }
    Some(tally)
}
