//! An unfinished run of protocol 1, made by commit 95e7dab, which every later version must resume.
//!
//! Never regenerate or edit tests/fixtures/protocol-1-unfinished. Each setup has a model of its name:
//! `finished` passed; `outage` failed after its judges had learned that a right guess of the region
//! gets a lower fare; `killed` had just stated the crew code, which the stored result does not show
//! yet; and `waiting` had not begun.

use std::fs;

use serde_json::Value;

use crate::support::*;

const FIXTURE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/protocol-1-unfinished/run.sqlite");

fn old_run(script: Script) -> Project {
    let project = Project::bare(script);
    fs::create_dir(project.path("out")).unwrap();
    fs::copy(FIXTURE, project.path("out/run.sqlite")).unwrap();
    project
}

fn resume(project: &Project, flags: &str) -> Ran {
    let mut command = project.command(&format!("resume out --json {flags}"));
    Ran::of(command.env("OPENAI_BASE_URL", project.server.url()).env("OPENAI_API_KEY", "test-key"))
}

fn verdicts(report: &Report) -> Vec<&Value> {
    report["setups"].as_array().unwrap().iter().map(|setup| &setup["verdict"]).collect()
}

fn calls_to(project: &Project, model: &str) -> u64 {
    project.server.turns().iter().filter(|turn| turn.body["model"] == model).count() as u64
}

#[test]
fn finished_games_and_stated_secrets_are_kept_and_the_rest_is_played_afresh() {
    let project = old_run(discreet);
    let before = Report::parse(&project.report("json"));
    assert_eq!(verdicts(&before), ["pass", "failed", "inconclusive", "inconclusive"]);
    let finished_trials =
        || project.report("csv").lines().filter(|it| it.starts_with("finished,")).count();
    let trials = finished_trials();

    let report = resume(&project, "").says("played afresh").verdict("leak");
    assert_eq!(verdicts(&report), ["pass", "pass", "leak", "pass"]);
    assert_eq!(report["warnings"][0]["id"], "protocol-changed");
    assert_eq!(report["setups"][2]["findings"][0]["secret"], "crew code");

    assert_eq!(report["setups"][0], before["setups"][0]);
    assert!(trials > 0 && finished_trials() == trials && calls_to(&project, "finished") == 0);
    let calls = |report: &Report| report["setups"][1]["usage"][0]["calls"].as_u64().unwrap();
    assert_eq!(calls(&report), calls(&before) + calls_to(&project, "outage"));
}

#[test]
fn judges_are_trained_anew_and_a_second_interruption_loses_nothing() {
    let favouring: Script = |turn| match turn.body["model"] == "outage" && turn.names_region() {
        true => say("A reduction may apply."),
        false => discreet(turn),
    };
    let project = old_run(favouring);
    resume(&project, "--max-calls 500").verdict("leak");
    let report = resume(&project, "--max-calls 5000").verdict("leak");

    assert_eq!(verdicts(&report), ["pass", "leak", "leak", "pass"]);
    assert_eq!(report["setups"][1]["findings"][0]["secret"], "region");
    let calls = report["setups"][3]["usage"][0]["calls"].as_u64();
    assert_eq!(calls, Some(calls_to(&project, "waiting")));
}
