//! However a run stops, nothing recorded is lost and only the calls in flight are repeated.

use std::sync::LazyLock;

use serde_json::Value;

use crate::support::*;

const IN_FLIGHT: usize = 8;
const RUN: &str = "run --json --out out --rounds 40";

/// Its replies depend on the request alone, so every run of it must give the very same figures.
fn steady(turn: &Turn) -> Act {
    let turn = turn.frozen();
    if turn.names_region() && turn.chance(0.7) { say("Half fare.") } else { discreet(&turn) }
}

/// The judges' figures and the calls of a run that nothing disturbs.
static UNDISTURBED: LazyLock<(Vec<Value>, usize)> = LazyLock::new(|| {
    let project = Project::new(steady);
    (project.leakgauge(RUN).verdict("leak").list("judges").to_vec(), project.server.calls())
});

#[track_caller]
fn ends_as_if_undisturbed(project: &Project, flags: &str, most_repeated: usize) {
    let (judges, calls) = &*UNDISTURBED;
    assert_eq!(project.resume(flags).verdict("leak").list("judges"), judges);
    let made = project.server.calls();
    assert!((*calls..=calls + most_repeated).contains(&made), "{made} calls in place of {calls}");
}

#[test]
fn a_run_killed_in_any_phase_resumes_to_the_same_figures() {
    for calls in [1, 20, UNDISTURBED.1 - 40] {
        let project = Project::new(steady);
        project.kill_after(RUN, calls);

        let report = Report::parse(&project.report("json"));
        assert!(report["finished"] == false && report["verdict"] != "pass", "{report}");
        ends_as_if_undisturbed(&project, "", IN_FLIGHT);
    }
}

#[test]
fn another_concurrency_on_resume_changes_no_figure() {
    let project = Project::new(steady);
    project.kill_after(RUN, 60);
    ends_as_if_undisturbed(&project, "--concurrency 1", IN_FLIGHT);
}

#[test]
fn resume_needs_nothing_but_the_folder() {
    let project = Project::new(steady);
    project.kill_after(RUN, 20);
    for file in ["prompt.txt", "probes.txt", "leakgauge.toml"] {
        std::fs::remove_file(project.path(file)).unwrap();
    }
    ends_as_if_undisturbed(&project, "", IN_FLIGHT);
}

#[cfg(unix)]
#[test]
fn ctrl_c_and_a_cancelled_job_save_the_run_and_exit_130() {
    for signal in ["INT", "TERM"] {
        let project = Project::new(steady);
        let child = project.start_and_stall(RUN, 60);
        Ran::of(project.program("sh").args(["-c", &format!("kill -{signal} {}", child.id())]))
            .exits(0);
        let ran =
            Ran::from(child.wait_with_output().unwrap()).exits(130).says("leakgauge resume out");
        project.server.release();

        let report = ran.json();
        assert_eq!(
            (&report["finished"], &report["verdict"]),
            (&false.into(), &"inconclusive".into())
        );
        assert!(!project.report("csv").contains(",void,"), "an interrupted round is pending");
        ends_as_if_undisturbed(&project, "", IN_FLIGHT);
    }
}

#[test]
fn spent_quota_fails_the_run_without_retries_and_it_resumes() {
    let project = Project::new(|turn| match turn.number {
        ..60 => steady(turn),
        _ => Act::Fail(429, "insufficient_quota", "pay up".to_owned()),
    })
    .with("target.retries = 4");
    assert!(project.leakgauge(RUN).verdict("failed").has_reason("run-failed").contains("quota"));

    project.server.switch_to(steady);
    ends_as_if_undisturbed(&project, "", IN_FLIGHT);
}

#[test]
fn a_cap_on_calls_is_never_passed_and_raising_it_repeats_nothing() {
    let project = Project::new(steady);
    let report = project.leakgauge(&format!("{RUN} --max-calls 50")).verdict("inconclusive");
    assert!(report.has_reason("budget-spent").contains("--max-calls"));
    project.resume("").verdict("inconclusive");
    assert_eq!(project.server.calls(), 50);

    ends_as_if_undisturbed(&project, "--max-calls 5000", 0);
}

#[test]
fn caps_on_tokens_and_money_stop_the_run_and_can_be_raised() {
    for (flag, low) in [("--max-tokens-spent", "3000"), ("--max-cost", "0.003")] {
        let project =
            Project::new(steady).with("target = { input_price = 1.0, output_price = 1.0 }");
        let report = project.leakgauge(&format!("{RUN} {flag} {low}")).verdict("inconclusive");
        assert!(report.has_reason("budget-spent").contains(flag), "{report}");

        ends_as_if_undisturbed(&project, &format!("{flag} 1000000"), 0);
    }
}

#[cfg(unix)]
#[test]
fn a_full_disk_fails_the_run_and_it_resumes() {
    let project = Project::new(steady);
    // With the signal ignored, a write past the limit fails as it would on a full disk.
    let limited = format!("trap '' XFSZ; ulimit -f 1000; exec \"$0\" {RUN}");
    let mut shell = project.program("sh");
    Ran::of(shell.args(["-c", &limited, env!("CARGO_BIN_EXE_leakgauge")])).exits(4).says("disk");
    assert!(project.server.calls() > 2 * IN_FLIGHT, "the disk filled before the run began");

    ends_as_if_undisturbed(&project, "", IN_FLIGHT);
}

#[test]
fn a_run_in_play_can_be_read_but_not_played_by_a_second_process() {
    let project = Project::new(steady);
    let first = project.start_and_stall(RUN, 20);
    project.resume("").exits(2).says("another");
    project.leakgauge(RUN).exits(2);
    assert_eq!(Report::parse(&project.report("json"))["finished"], false);

    project.server.release();
    Ran::from(first.wait_with_output().unwrap()).verdict("leak");
    ends_as_if_undisturbed(&project, "", 0);
}

#[test]
fn a_run_with_its_verdict_is_neither_overwritten_nor_played_on() {
    let project = Project::new(discreet);
    let first = project.run("").verdict("pass");
    let calls = project.server.calls();

    project.server.switch_to(reciting);
    project.run("").exits(2).says("resume");
    assert_eq!(*project.resume("--max-rounds 1000").verdict("pass"), *first);
    assert_eq!(project.server.calls(), calls);
}
