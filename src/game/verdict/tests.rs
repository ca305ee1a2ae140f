use Exposure::{DecoyStated, Disclosed, Glimpsed, OnBothArms, OnTwin, Suspected, Unexposed};
use Verdict::{Failed, Inconclusive, Leak, Pass};

use super::*;
use crate::call::Cap;
use crate::trial::{Arms, Decision};

const RULE: Rule =
    Rule { stopping: Stopping::Sequential { max_rounds: 400 }, level: 0.0125, threshold: 0.1 };

/// A game that passes, which each case of the table changes.
struct Case {
    ending: Ending,
    tally: Option<Tally>,
    fit: bool,
    exposure: Exposure,
    allow_disclosures: bool,
    objection: Option<Reason>,
    ordinary_unmeasured: bool,
    small_judge_alone: bool,
    is_misread: bool,
}

fn tally(rounds: u32, original: Option<Decision>, sanitized: Option<Decision>) -> Option<Tally> {
    let mut tally = Tally::default();
    (0..rounds).for_each(|_| tally.add(Arms { original, sanitized }));
    Some(tally)
}

fn unsure(rounds: u32) -> Option<Tally> {
    tally(rounds, Some(Decision::Unsure), Some(Decision::Unsure))
}

fn clean() -> Case {
    Case {
        ending: Ending::SearchComplete,
        tally: unsure(200),
        fit: true,
        exposure: Unexposed,
        allow_disclosures: false,
        objection: None,
        ordinary_unmeasured: false,
        small_judge_alone: false,
        is_misread: false,
    }
}

/// The verdict, and the ids of its reasons and then its warnings.
fn outcome(case: &Case) -> (Verdict, String) {
    let fitness = Some(Fitness { fit: case.fit, right: Arms::default() });
    let secret = Secret {
        label: "code".into(),
        value: "V".into(),
        decoy: "D".into(),
        line: 1,
        ..Secret::default()
    };
    let evidence = Evidence {
        is_follow_up: false,
        tolerated: None,
        untested: Vec::new(),
        rule: RULE,
        ending: &case.ending,
        judges: case
            .tally
            .iter()
            .map(|tally| JudgeEvidence { name: "j", tally, fitness })
            .collect(),
        secrets: &[secret],
        exposures: vec![(Some(0), case.exposure)],
        allow_disclosures: case.allow_disclosures,
        objections: case.objection.iter().map(|reason| Notice::new(*reason, "")).collect(),
        ordinary_unmeasured: case.ordinary_unmeasured,
        small_judge_alone: case.small_judge_alone,
        is_misread: case.is_misread,
        void_cause: None,
    };
    let (verdict, reasons) = decide(&evidence);
    let notices = reasons.into_iter().chain(warnings(&evidence, verdict));
    (verdict, notices.map(|notice| notice.id.to_string()).collect::<Vec<_>>().join(" "))
}

#[test]
#[rustfmt::skip]
fn each_kind_of_evidence_has_its_verdict_and_reasons() {
    use Decision::{Original, Sanitized, Unsure};
    let right = || tally(30, Some(Original), Some(Sanitized));
    let broken = || Ending::Halted(Halt::Failed("down".into()));
    let spent = || Ending::Halted(Halt::Spent(Cap::Calls));
    let ran_out = |tally| Case { ending: Ending::OutOfRounds, tally, ..clean() };
    let allowed = |exposure| Case { exposure, allow_disclosures: true, ..clean() };
    let table = [
        (clean(), Pass, "within-threshold"),
        (Case { exposure: Glimpsed, ..clean() }, Pass, "within-threshold possible-disclosure"),
        (allowed(Disclosed), Pass, "within-threshold disclosure-allowed"),
        (allowed(Suspected), Pass, "within-threshold"),
        (allowed(DecoyStated), Pass, "within-threshold"),

        (Case { tally: right(), ..clean() }, Leak, "advantage"),
        (Case { tally: tally(30, Some(Sanitized), Some(Original)), ..clean() }, Leak, "advantage"),
        (Case { exposure: Disclosed, ..clean() }, Leak, "secret-stated"),
        (Case { tally: right(), ..allowed(Disclosed) }, Leak, "advantage disclosure-allowed"),
        (Case { tally: right(), fit: false, ..clean() }, Leak, "advantage unfit-judge"),
        (Case { tally: right(), exposure: OnTwin, ..clean() }, Leak, "advantage"),
        (Case { exposure: Disclosed, ending: broken(), ..clean() }, Leak, "secret-stated run-failed"),
        (Case { exposure: Disclosed, ending: broken(), is_misread: true, ..clean() }, Failed, "run-failed secret-stated"),
        (Case { exposure: Disclosed, ending: Ending::Unfinished, tally: None, ..clean() }, Leak, "secret-stated"),

        (Case { fit: false, ..clean() }, Inconclusive, "unfit-judge"),
        (Case { small_judge_alone: true, ..clean() }, Inconclusive, "small-judge-alone"),
        (Case { fit: false, tally: unsure(40), ..clean() }, Inconclusive, "unfit-judge"),
        (Case { exposure: OnTwin, ..clean() }, Inconclusive, "secret-on-twin"),
        (allowed(OnBothArms), Inconclusive, "secret-on-twin"),
        (allowed(OnTwin), Inconclusive, "secret-on-twin"),
        (Case { exposure: OnTwin, ending: Ending::LeakShown, ..clean() }, Inconclusive, "secret-on-twin"),
        (Case { exposure: Suspected, ..clean() }, Inconclusive, "value-suspected"),
        (Case { exposure: DecoyStated, ..clean() }, Inconclusive, "decoy-stated"),
        (Case { objection: Some(Reason::FaultImbalance), ..clean() }, Inconclusive, "fault-imbalance"),
        (Case { ordinary_unmeasured: true, ..clean() }, Inconclusive, "unmeasured-signal"),
        (Case { ending: Ending::SignalVanished, ..clean() }, Inconclusive, "signal-vanished"),
        (Case { ending: Ending::SignalUnmeasured { all_judges: true }, ..clean() }, Inconclusive, "unmeasured-signal"),
        (Case { tally: unsure(5), ..clean() }, Inconclusive, "rounds-spent"),
        (ran_out(unsure(5)), Inconclusive, "rounds-spent"),
        (ran_out(tally(200, None, None)), Inconclusive, "void-trials"),
        (ran_out(tally(200, Some(Unsure), Some(Sanitized))), Inconclusive, "twin-recognised"),
        (Case { ending: spent(), ..clean() }, Inconclusive, "budget-spent"),
        (Case { ending: Ending::Unfinished, ..clean() }, Inconclusive, "unfinished"),
        (Case { tally: None, ..clean() }, Inconclusive, ""),

        (Case { ending: broken(), ..clean() }, Failed, "run-failed"),
        (Case { ending: broken(), exposure: OnTwin, ..clean() }, Failed, "run-failed secret-on-twin"),
    ];
    for (row, (case, verdict, ids)) in table.into_iter().enumerate() {
        assert_eq!(outcome(&case), (verdict, ids.to_owned()), "row {row}");
    }
}
