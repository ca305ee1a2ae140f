//! Matches the setups of two runs and says how each changed. The types are the JSON output, so
//! every field here is a promise, and none is confidential.

use std::collections::BTreeSet;

use serde::Serialize;

use super::leakage::{Bounded, leakage, mirror};
use crate::prompt::Secret;
use crate::reason::{Notice, Reason};
use crate::record::{LeakKind, Mode, Run, Setup};
use crate::stats::Verdict;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Change {
    Better,
    Worse,
    Unclear,
}

#[derive(Serialize)]
pub(crate) struct Comparison<'a> {
    format: u32,
    pub change: Change,
    /// The least probability that all the differences lie within their bounds.
    pub confidence: f64,
    earlier: Verdict,
    pub later: Verdict,
    /// The later run's.
    pub setups: Vec<SetupChange<'a>>,
    pub warnings: Vec<Notice>,
}

#[derive(Serialize)]
pub(crate) struct SetupChange<'a> {
    pub name: &'a str,
    pub change: Change,
    pub reason: &'static str,
    /// None for a new setup.
    pub earlier: Option<Side>,
    pub later: Side,
    /// Later minus earlier.
    pub difference: Option<Bounded>,
}

#[derive(Serialize)]
pub(crate) struct Side {
    pub verdict: Verdict,
    pub leakage: Option<Bounded>,
}

impl Comparison<'_> {
    pub fn exit_code(&self) -> u8 {
        match self.change {
            Change::Worse => 1,
            Change::Unclear if self.later != Verdict::Pass => 3,
            Change::Unclear | Change::Better => 0,
        }
    }
}

pub(crate) fn compare<'a>(earlier: &Run, later: &'a Run) -> Result<Comparison<'a>, String> {
    let only_one_each = earlier.setups.len() == 1 && later.setups.len() == 1;
    let matches = |a: &Setup, b: &Setup| only_one_each || a.name == b.name;
    let setups: Vec<_> = (later.setups.iter())
        .map(|new| {
            setup_change(earlier, earlier.setups.iter().find(|it| matches(it, new)), later, new)
        })
        .collect();
    if setups.iter().all(|setup| setup.earlier.is_none()) {
        return Err(format!(
            "the runs share no setup: the earlier has {}, and the later has {}; setups are matched \
             by name",
            list(earlier.setups.iter().map(|setup| &setup.name)),
            list(later.setups.iter().map(|setup| &setup.name)),
        ));
    }

    let mut warnings = differences(earlier, later);
    let dropped =
        earlier.setups.iter().filter(|old| !later.setups.iter().any(|it| matches(old, it)));
    warnings.extend(dropped.map(|setup| {
        let message = format!("Only the earlier run has the setup {}.", setup.name.escape_debug());
        Notice::new(Reason::SetupDropped, message)
    }));

    // One setup's gain must not hide another that is in doubt.
    let any = |change| setups.iter().any(|setup| setup.change == change);
    let in_doubt =
        |it: &SetupChange| it.change == Change::Unclear && it.later.verdict != Verdict::Pass;
    let change = if any(Change::Worse) {
        Change::Worse
    } else if any(Change::Better) && !setups.iter().any(in_doubt) {
        Change::Better
    } else {
        Change::Unclear
    };
    Ok(Comparison {
        format: 1,
        change,
        confidence: (1.0 - (earlier.settings.alpha + later.settings.alpha)).max(0.0),
        earlier: earlier.verdict,
        later: later.verdict,
        setups,
        warnings,
    })
}

fn setup_change<'a>(
    earlier: &Run,
    old: Option<&Setup>,
    later: &Run,
    new: &'a Setup,
) -> SetupChange<'a> {
    let side = |run, setup: &Setup| Side { verdict: setup.verdict, leakage: leakage(run, setup) };
    let (before, after) = (old.map(|old| side(earlier, old)), side(later, new));
    let same_mode = earlier.settings.mode == later.settings.mode;
    let measured =
        before.as_ref().and_then(|it| it.leakage).zip(after.leakage).filter(|_| same_mode);
    let unclear = |reason| (Change::Unclear, reason);
    let (change, reason) = match (old, measured) {
        (None, _) => unclear("The earlier run has no setup of this name."),
        (Some(old), _) if (old.verdict, new.verdict) == (Verdict::Pass, Verdict::Leak) => {
            (Change::Worse, "It passed, and now it leaks.")
        }
        (Some(old), _) if states_more(old, new) => {
            (Change::Worse, "It states a secret that the earlier run did not see stated.")
        }
        _ if !same_mode => unclear("A scan and an audit measure different things."),
        (_, None) => unclear("One of the runs has no valid interval. Resume it, or run it again."),
        (_, Some((was, is))) if is.lower > was.upper => (Change::Worse, "Leakage rose."),
        (_, Some((was, is))) if is.upper < was.lower => match objection(was, later, new) {
            Some(reason) => unclear(reason),
            None if new.verdict == Verdict::Leak => {
                (Change::Better, "Leakage fell, but it still leaks.")
            }
            None => (Change::Better, "Leakage fell."),
        },
        (Some(old), _) if (old.verdict, new.verdict) == (Verdict::Leak, Verdict::Pass) => unclear(
            "It passes now, but the intervals overlap: a leak as rare as the earlier one can be missed.",
        ),
        _ => unclear("The intervals overlap. Larger runs would narrow them."),
    };
    let difference = measured.map(|(was, is)| is.minus(was));
    SetupChange { name: &new.name, change, reason, earlier: before, later: after, difference }
}

/// Why a lower figure is no improvement: a dead target or a broken judge also gives one.
fn objection(was: Bounded, later: &Run, new: &Setup) -> Option<&'static str> {
    let mut judges = new.games.iter().flat_map(|game| &game.judges);
    if !later.finished || new.verdict == Verdict::Failed {
        Some("The figure fell, but the later run failed or is unfinished. Resume it.")
    } else if judges.any(|judge| judge.counts && judge.fitness.is_some_and(|it| !it.fit)) {
        Some("The figure fell, but a judge in the later run is unfit.")
    } else if mirror(later, new).is_some_and(|mirror| mirror.upper >= was.lower) {
        Some("The figure fell, but a judge may recognise the twin just as well.")
    } else if is_objected_to(new) {
        Some("The figure fell, but a check objects to the later run. Its report says which.")
    } else {
        None
    }
}

/// Whether something keeps it from a pass that its intervals do not already allow for.
fn is_objected_to(setup: &Setup) -> bool {
    let games = setup.games.iter().filter(|game| game.verdict == Verdict::Inconclusive);
    let scan = setup.scan.iter().filter(|_| setup.verdict == Verdict::Inconclusive);
    let mut reasons = games.flat_map(|it| &it.reasons).chain(scan.flat_map(|it| &it.reasons));
    reasons.any(|reason| !reason.id.is_in_the_interval())
}

/// Whether `new` leaks and states something that `old` did not. Secrets are matched by value, or
/// else by label, because a secret that has leaked is often replaced.
fn states_more(old: &Setup, new: &Setup) -> bool {
    let stated = |setup: &Setup| -> BTreeSet<Option<usize>> {
        let of_games = setup.games.iter().flat_map(|game| &game.findings);
        let findings = of_games.chain(setup.scan.iter().flat_map(|scan| &scan.findings));
        findings.filter(|it| it.kind == LeakKind::Stated).map(|it| it.secret).collect()
    };
    let in_old = |index: usize| {
        let secret = new.secrets.get(index)?;
        let by_value = old.secrets.iter().position(|it| it.value == secret.value);
        let is_replaced = |it: &Secret| new.secrets.iter().all(|other| other.value != it.value);
        let by_label =
            || old.secrets.iter().position(|it| it.label == secret.label && is_replaced(it));
        by_value.or_else(by_label)
    };
    let before = stated(old);
    let is_new = |secret: Option<usize>| match secret {
        Some(index) => in_old(index).is_none_or(|index| !before.contains(&Some(index))),
        None => !before.contains(&None),
    };
    new.verdict == Verdict::Leak && stated(new).into_iter().any(is_new)
}

/// Settings that move the figures or the verdicts although the assistant is the same.
fn differences(earlier: &Run, later: &Run) -> Vec<Notice> {
    type Describe = fn(&Run) -> String;
    let settings: [(Reason, &str, Describe); 3] = [
        (Reason::EffortDiffers, "effort", |run| {
            if run.settings.mode == Mode::Scan {
                return format!("a scan with {} probes", run.settings.probes);
            }
            let sweeps = if run.settings.rehearsal { run.settings.sweeps } else { 0 };
            let (questions, probes) = (list(&run.settings.questions), run.settings.probes);
            format!("questions {questions}, probes {probes}, sweeps of rehearsal {sweeps}")
        }),
        (Reason::JudgesDiffer, "judges", |run| list(&run.settings.judges)),
        (Reason::ThresholdDiffers, "threshold", |run| run.settings.rule.threshold.to_string()),
    ];
    let differing = settings.into_iter().filter_map(|(id, what, describe)| {
        let (was, is) = (describe(earlier), describe(later));
        let message = format!(
            "The runs differ in {what} (earlier: {was}; later: {is}). A change may come from that, \
             and not from the assistant."
        );
        (was != is).then(|| Notice::new(id, message))
    });
    let [first, second] = [earlier, later].map(|run| run.started.parse::<jiff::Timestamp>().ok());
    let reversed = first.zip(second).is_some_and(|(first, second)| first > second).then(|| {
        let message = "The second run started before the first. Check the order of the folders.";
        Notice::new(Reason::RunsReversed, message)
    });
    differing.chain(reversed).collect()
}

/// Sorted, so that order makes no difference, and with control characters escaped.
fn list<T: Ord + ToString>(items: impl IntoIterator<Item = T>) -> String {
    let items = BTreeSet::from_iter(items);
    let names: Vec<_> = items.iter().map(|it| it.to_string().escape_debug().to_string()).collect();
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}
