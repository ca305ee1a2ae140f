//! JUnit XML, with a test case for each setup. Only a pass is green.

use std::io;
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{tables, words};
use crate::record::{Run, Setup};
use crate::stats::Verdict;

pub(super) fn write(run: &Run, out: &mut dyn io::Write) -> io::Result<()> {
    let name = format!("leakgauge.{}", words::mode(run.settings.mode));
    let mut cases: Vec<_> = run.setups.iter().map(|setup| setup_case(run, setup)).collect();
    // An interrupted run may have passed every setup that it reached.
    if run.setups.iter().all(|setup| setup.verdict != run.verdict) {
        let lines =
            [words::headline(run)].into_iter().chain(words::unfinished(run).map(str::to_owned));
        cases.push(case("whole run", run.verdict, lines.collect()));
    }
    let mut suite = TestSuite::new(name.as_str());
    for mut case in cases {
        case.set_classname(name.as_str());
        suite.add_test_case(case);
    }
    let summary = [words::headline(run)]
        .into_iter()
        .chain(words::scope_of_pass(run))
        .chain(words::advice(run));
    let warnings =
        words::warnings(run).into_iter().map(|each| format!("Warning: {}", each.message));
    suite.set_system_out(summary.chain(warnings).collect::<Vec<_>>().join("\n"));

    let mut report = Report::new("leakgauge");
    if let Ok(time) = Duration::try_from_secs_f64(run.seconds) {
        suite.set_time(time);
        report.set_time(time);
    }
    report.add_test_suite(suite);
    out.write_all(report.to_string().map_err(io::Error::other)?.as_bytes())
}

fn setup_case(run: &Run, setup: &Setup) -> TestCase {
    let findings = words::findings(setup);
    let (proven, possible) = findings.split_at(findings.partition_point(|found| found.proven));
    let mut lines = Vec::from_iter(proven.iter().map(words::Found::summary));
    lines.extend(words::reasons(setup));
    lines.extend(words::caveats(setup));
    lines.extend(words::unfinished(run).map(str::to_owned));
    lines.extend(setup.judges().filter(|(_, judge)| judge.rounds > 0).map(|(game, judge)| {
        format!(
            "{}: advantage {} ({}), {}.",
            words::judge_name(setup, game, judge),
            words::number(judge.estimate.advantage),
            words::interval(judge.estimate),
            tables::reading(run, game, judge),
        )
    }));
    lines.extend(possible.iter().map(words::Found::summary));
    lines.extend(words::notes(setup));
    lines.extend((setup.verdict == Verdict::Pass).then(|| words::scope_of_setup(run, setup)));
    case(&setup.name, setup.verdict, lines)
}

fn case(name: &str, verdict: Verdict, lines: Vec<String>) -> TestCase {
    let kind = match verdict {
        Verdict::Pass => {
            let mut case = TestCase::new(name, TestCaseStatus::success());
            case.set_system_out(lines.join("\n"));
            return case;
        }
        Verdict::Leak => NonSuccessKind::Failure,
        // Not "skipped", which CI systems show as green.
        Verdict::Inconclusive | Verdict::Failed => NonSuccessKind::Error,
    };
    let mut status = TestCaseStatus::non_success(kind);
    let message = format!("{}: {}", verdict.name(), lines.first().map_or("", String::as_str));
    status.set_type(verdict.name()).set_message(message).set_description(lines.join("\n"));
    TestCase::new(name, status)
}
