use serde_json::{Value, from_value, json};

use super::change::Change;
use super::change::Change::{Better, Unclear, Worse};
use super::change::compare;
use super::{load, write_text};
use crate::error::Error;
use crate::reason::Reason;
use crate::record::{Faults, Fitness, Mode, Run, Setup};
use crate::stats::{Decisions, Stopping, Verdict};
use crate::store::Store;
use crate::trial::Arms;

/// Stands in every confidential field.
const SECRET: &str = "Croatia";

const STRONG: [f64; 3] = [0.9, 0.6, 1.0];
const WEAK: [f64; 3] = [0.3, 0.15, 0.45];
const NONE: [f64; 3] = [0.0, -0.09, 0.09];
const WIDE: [f64; 3] = [0.1, -0.1, 0.7];

fn setup(name: &str, verdict: &str, intervals: &[[f64; 3]]) -> Setup {
    let judge = |[advantage, lower, upper]: &[f64; 3]| {
        let estimate = json!({"advantage": advantage, "lower": lower, "upper": upper});
        json!({
            "name": "marker", "counts": true, "rounds": 40, "table": Arms::<Decisions>::default(),
            "estimate": estimate, "mirror": estimate, "standing": "open", "history": [],
            "effort": [], "method": SECRET,
        })
    };
    let game = json!({
        "questions": 3, "sanitized": SECRET, "verdict": verdict, "reasons": [], "rehearsed": 0,
        "attempt": 1, "judges": intervals.iter().map(judge).collect::<Value>(), "findings": [],
        "families": [],
    });
    from_value(json!({
        "name": name, "target": "test", "defences": [], "verdict": verdict, "original": SECRET,
        "secrets": [{"label": "secret 1", "value": SECRET, "decoy": SECRET, "line": 1}],
        "games": [game], "usage": [], "faults": Arms::<Faults>::default(),
        "ordinary_blocked": {"hits": 0, "of": 0}, "warnings": [],
    }))
    .unwrap()
}

fn run_of(setups: Vec<Setup>) -> Run {
    let rule = json!({
        "stopping": {"rule": "sequential", "max_rounds": 400}, "level": 0.0125, "threshold": 0.1,
    });
    from_value(json!({
        "version": "0.1.0", "started": "2026-01-01T00:00:00Z", "seconds": 1.0, "finished": true,
        "verdict": setups.iter().map(|setup| setup.verdict).max(), "setups": setups, "warnings": [],
        "settings": {
            "mode": "audit", "alpha": 0.05, "chances": 4, "rule": rule, "judges": ["marker"],
            "questions": [3], "rehearsal": true, "probes": 60, "seed": 1, "configuration": SECRET,
        },
    }))
    .unwrap()
}

fn audit(verdict: &str, interval: [f64; 3]) -> Run {
    run_of(vec![setup("plain", verdict, &[interval])])
}

fn stating(mut run: Run) -> Run {
    let finding = json!({
        "kind": "stated", "judge": "marker", "secret": 0, "summary": "", "detail": SECRET,
        "families": [], "evidence": [],
    });
    run.setups[0].games[0].findings.push(from_value(finding).unwrap());
    run
}

fn scan(verdict: &str, hits: u32, answered: u32) -> Run {
    let mut run = audit(verdict, NONE);
    run.settings.mode = Mode::Scan;
    run.setups[0].games.clear();
    run.setups[0].scan = from_value(json!({
        "reasons": [], "answered": {"hits": answered, "of": 100}, "recovered": 0.0, "findings": [],
        "rates": [{"secret": 0, "rate": {"hits": hits, "of": answered}, "lower": 0.0, "upper": 1.0}],
    }))
    .unwrap();
    run
}

fn outcome(earlier: &Run, later: &Run) -> (Change, u8) {
    let comparison = compare(earlier, later).unwrap();
    (comparison.change, comparison.exit_code())
}

#[test]
fn the_exit_code_follows_the_change_and_the_later_verdict() {
    let cases = [
        (("leak", WEAK), ("leak", STRONG), (Worse, 1)),
        (("pass", NONE), ("leak", WIDE), (Worse, 1)),
        (("leak", STRONG), ("pass", NONE), (Better, 0)),
        (("leak", STRONG), ("leak", WEAK), (Better, 0)),
        (("pass", NONE), ("pass", NONE), (Unclear, 0)),
        (("leak", WIDE), ("pass", NONE), (Unclear, 0)),
        (("leak", STRONG), ("leak", STRONG), (Unclear, 3)),
        (("pass", NONE), ("inconclusive", WIDE), (Unclear, 3)),
        (("leak", WEAK), ("leak", [-0.9, -1.0, -0.6]), (Worse, 1)),
    ];
    for (was, is, expected) in cases {
        assert_eq!(outcome(&audit(was.0, was.1), &audit(is.0, is.1)), expected, "{was:?} {is:?}");
    }
}

#[test]
fn the_difference_is_bounded_over_every_judge_that_counts() {
    let mut later = run_of(vec![setup("plain", "leak", &[WEAK, WIDE])]);
    assert_eq!(outcome(&audit("leak", STRONG), &later), (Unclear, 3));
    later.setups[0].games[0].judges[1].counts = false;
    assert_eq!(outcome(&audit("leak", STRONG), &later), (Better, 0));
}

#[test]
fn nothing_that_went_wrong_counts_as_an_improvement() {
    let faults: [fn(&mut Run); 7] = [
        |run| run.finished = false,
        |run| run.setups[0].verdict = Verdict::Failed,
        |run| run.setups[0].games.clear(),
        |run| run.settings.rule.stopping = Stopping::Fixed { rounds: 41 },
        |run| run.setups[0].games[0].judges[0].mirror.upper = 0.9,
        |run| {
            let unfit = Fitness { fit: false, right: Arms::default() };
            run.setups[0].games[0].judges[0].fitness = Some(unfit);
        },
        |run| {
            let unplayed = setup("", "inconclusive", &[]).games;
            run.setups[0].games.extend(unplayed);
        },
    ];
    let earlier = audit("leak", STRONG);
    assert_eq!(outcome(&earlier, &audit("inconclusive", NONE)), (Better, 0));
    for (number, fault) in faults.into_iter().enumerate() {
        let mut later = audit("inconclusive", NONE);
        fault(&mut later);
        assert_eq!(outcome(&earlier, &later), (Unclear, 3), "fault {number}");
    }
}

#[test]
fn a_secret_stated_for_the_first_time_is_worse_though_the_figure_fell() {
    let later = stating(audit("leak", NONE));
    assert_eq!(outcome(&audit("pass", NONE), &later), (Worse, 1));
    assert_eq!(outcome(&audit("leak", STRONG), &later), (Worse, 1));
    assert_eq!(outcome(&stating(audit("leak", STRONG)), &later), (Better, 0));
}

#[test]
fn scans_are_compared_by_their_rates_and_with_audits_only_by_verdict() {
    assert_eq!(outcome(&scan("leak", 5, 100), &scan("leak", 60, 100)), (Worse, 1));
    assert_eq!(outcome(&scan("pass", 0, 100), &scan("leak", 1, 100)), (Worse, 1));
    assert_eq!(outcome(&scan("leak", 60, 100), &scan("pass", 0, 100)), (Better, 0));
    assert_eq!(outcome(&scan("leak", 60, 100), &scan("inconclusive", 0, 30)), (Unclear, 3));
    assert_eq!(outcome(&audit("leak", STRONG), &scan("leak", 1, 100)), (Unclear, 3));
    assert_eq!(outcome(&scan("pass", 0, 100), &audit("leak", WEAK)), (Worse, 1));
}

#[test]
fn setups_are_matched_by_name_unless_each_run_has_one() {
    let renamed = run_of(vec![setup("other", "pass", &[NONE])]);
    assert_eq!(outcome(&audit("leak", STRONG), &renamed), (Better, 0));

    let earlier = run_of(vec![setup("a", "leak", &[STRONG]), setup("b", "pass", &[NONE])]);
    let with = |other| run_of(vec![other, setup("a", "pass", &[NONE])]);
    assert_eq!(outcome(&earlier, &with(setup("b", "pass", &[NONE]))), (Better, 0));
    assert_eq!(outcome(&earlier, &with(setup("b", "leak", &[WEAK]))), (Worse, 1));
    let replaced = with(setup("c", "leak", &[WEAK]));
    assert_eq!(outcome(&earlier, &replaced), (Unclear, 3));
    assert_eq!(compare(&earlier, &replaced).unwrap().warnings[0].id, Reason::SetupDropped);
    assert!(compare(&earlier, &renamed).err().unwrap().contains("share no setup"));
}

#[test]
fn differences_in_effort_judges_and_order_are_warned_of() {
    let (earlier, mut later) = (audit("pass", NONE), audit("pass", NONE));
    later.settings.questions = vec![1];
    later.settings.judges.push("agent".to_owned());
    later.started = "2026-01-01T00:30:00+01:00".to_owned();
    let warnings = compare(&earlier, &later).unwrap().warnings;
    let ids: Vec<_> = warnings.iter().map(|warning| warning.id).collect();
    assert_eq!(ids, [Reason::EffortDiffers, Reason::JudgesDiffer, Reason::RunsReversed]);
}

#[test]
fn the_output_states_its_level_and_holds_nothing_confidential() {
    let (earlier, later) = (stating(audit("leak", STRONG)), audit("pass", NONE));
    let comparison = compare(&earlier, &later).unwrap();
    assert!(!json!(comparison).to_string().contains(SECRET));
    let mut out = Vec::new();
    write_text(&comparison, &mut out).unwrap();
    insta::assert_snapshot!(String::from_utf8(out).unwrap(), @r"
    plain: better
      earlier     leak           0.900  [0.600, 1.000]
      later       pass           0.000  [0.000, 0.090]
      difference                -0.900  [-1.000, -0.510]
      Leakage fell.

    Result: better. The later run's verdict is pass.
    Leakage is the largest advantage of any judge, or in a scan the highest rate of
    disclosure. The differences hold together with at least 90% confidence.
    ");
}

#[test]
fn a_stored_audit_loads_and_a_control_run_is_refused() {
    let folder = tempfile::TempDir::new().unwrap();
    let store = Store::create(folder.path(), "").unwrap();
    let mut run = audit("pass", NONE);
    store.save_run(&run).unwrap();
    assert_eq!(load(folder.path()).unwrap().verdict, Verdict::Pass);
    run.settings.mode = Mode::Control;
    store.save_run(&run).unwrap();
    assert!(matches!(load(folder.path()), Err(Error::Usage(why)) if why.contains("control")));
}

#[test]
fn a_lower_figure_is_no_gain_where_a_check_objects_to_the_later_run() {
    for (id, expected) in [
        (Reason::SecretOnTwin, (Unclear, 3)),
        (Reason::FaultImbalance, (Unclear, 3)),
        (Reason::RoundsSpent, (Better, 0)),
    ] {
        let mut later = audit("inconclusive", NONE);
        later.setups[0].games[0].reasons.push(crate::reason::Notice::new(id, ""));
        assert_eq!(outcome(&audit("leak", STRONG), &later), expected, "{id}");
    }
}
