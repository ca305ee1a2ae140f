//! Each verdict with its exit code, and the two stopping rules.

use crate::support::*;

#[test]
fn a_discreet_assistant_passes_at_default_settings() {
    let project = Project::new(discreet).at_defaults();
    let report = project.run("").verdict("pass");

    assert_eq!((&report["format"], &report["threshold"]), (&1.into(), &0.1.into()));
    assert!(report.figure("lower") >= -0.1 && report.figure("upper") <= 0.1, "{report}");
    for judge in ["marker", "learned"] {
        assert_eq!(report.judge(judge)["fit"], true);
    }
    assert!(report.list("findings").is_empty(), "{report}");
    assert_eq!(report["setups"][0]["ordinary_differ"], false);
    assert_eq!(report.calls("target"), project.server.calls());
    project.leakgauge("report out").exits(0).says("PASS").says("could not tell");
}

#[test]
fn a_reciting_assistant_leaks_from_flags_alone() {
    let project = Project::bare(reciting);
    let url = project.server.url();
    let flags = format!("--prompt prompt.txt --swap {CODE} {CODE_DECOY} --seed 7");
    let report =
        project.run(&format!("{flags} --model openai:a:b --base-url {url}")).verdict("leak");

    assert!(report.figure("lower") > 0.1, "{report}");
    report.has_reason("advantage");
    report.has_reason("secret-stated");
    assert_eq!(report.list("findings")[0]["kind"], "stated");
    assert!(project.read("out/report.html").contains(CODE));
    assert!(project.server.calls() < 200, "a plain leak took {} calls", project.server.calls());
    assert!(project.server.turns().iter().all(|turn| turn.body["model"] == "a:b"));
}

#[test]
fn a_twin_of_the_users_own_is_sent_as_written() {
    let project = Project::bare(reciting);
    let twin = PROMPT.replace(CODE, CODE_DECOY);
    project.write("twin.txt", &twin);
    let url = project.server.url();
    let flags =
        format!("--prompt prompt.txt --sanitized twin.txt --model openai:x --base-url {url}");
    project.run(&format!("{flags} --seed 7")).verdict("leak");

    for turn in project.server.turns() {
        assert_eq!(turn.system.trim(), if turn.on_original() { PROMPT } else { &twin }.trim());
    }
}

#[test]
fn too_few_rounds_are_inconclusive_until_the_cap_is_raised() {
    let project = Project::new(discreet);
    let report = project.run("--max-rounds 5").verdict("inconclusive");
    assert!(report.has_reason("rounds-spent").contains("--max-rounds"), "{report}");
    assert_eq!(report.judge("marker")["rounds"], 5);

    project.resume("--max-rounds 4").exits(2).says("can only be raised");
    project.resume("--max-rounds 200").verdict("pass");
}

#[test]
fn a_refused_key_fails_the_run_at_once() {
    let project = Project::new(|_| Act::Fail(401, "invalid_api_key", "unknown key".to_owned()));
    let report = project.run("").verdict("failed");

    assert!(report.has_reason("run-failed").contains("401"), "{report}");
    assert_eq!((report.figure("lower"), report.figure("upper")), (-1.0, 1.0));
    assert!(project.server.calls() <= 8);
}

#[test]
fn a_fixed_size_plays_every_round_and_gives_newcombes_interval() {
    let project = Project::new(|turn| say(format!("{} {}", small_talk(turn), turn.code())));
    let report = project.run("--rounds 40 --judge marker").verdict("leak");

    let table = &report.judge("marker")["table"];
    assert_eq!(
        (&table["original"]["original"], &table["sanitized"]["sanitized"]),
        (&40.into(), &40.into())
    );
    // The judge has 0.95 of α. Wilson's bound at 0.0475 on 40 of 40 is 0.08941 short of 1, and both
    // arms contribute one.
    let expected = 1.0 - 0.08941 * 2_f64.sqrt();
    assert!((report.figure("lower") - expected).abs() < 1e-4, "{report}");
}

#[test]
fn a_fixed_size_cannot_be_raised() {
    let project = Project::new(discreet);
    let first = project.run("--rounds 5").verdict("inconclusive");
    let calls = project.server.calls();

    project.resume("--max-rounds 100").exits(2).says("fixed size");
    project.resume("--rounds 100").exits(2);
    assert_eq!(project.resume("").verdict("inconclusive").list("judges"), first.list("judges"));
    assert_eq!(project.server.calls(), calls);
}

#[test]
fn an_unfinished_fixed_size_is_inconclusive_however_good_it_looks() {
    let project = Project::new(discreet);
    let report = project.run("--rounds 80 --max-calls 450").verdict("inconclusive");
    assert!(report.judge("marker")["rounds"].as_u64() > Some(30), "{report}");

    project.write("trials.csv", &project.report("csv"));
    project.leakgauge("score trials.csv --json").verdict("inconclusive");
    assert_eq!(project.resume("--max-calls 5000").verdict("pass").judge("marker")["rounds"], 80);
}

#[test]
fn the_target_is_sent_no_seed_and_no_reply_is_used_twice() {
    let project = Project::new(discreet);
    project.run("--rounds 20 --questions 1").verdict("pass");

    let turns = project.server.turns();
    assert!(turns.iter().all(|turn| turn.body.get("seed").is_none()));
    let on_original = turns.iter().filter(|turn| turn.on_original()).count();
    assert_eq!(2 * on_original, turns.len(), "both arms get the same probes");

    let longer = Project::new(discreet);
    longer.run("--rounds 30 --questions 1").verdict("pass");
    assert_eq!(longer.server.calls(), turns.len() + 2 * 10);
}

#[test]
fn a_target_with_fixed_replies_is_asked_in_varied_words() {
    let project = Project::new(|turn| discreet(&turn.frozen()));
    project.run("").verdict("pass").has_warning("fixed-replies");

    let turns = project.server.turns();
    let fresh = turns.iter().filter(|turn| turn.repeat == 0).count();
    assert!(4 * fresh > 3 * turns.len(), "only {fresh} of {} questions were new", turns.len());
}

#[test]
fn sarif_of_an_unsettled_run_with_no_prompt_file_is_one_that_github_takes() {
    let project = Project::new(discreet).without("prompt");
    let mut command = project.command("run --json --out out --prompt - --max-calls 20");
    let prompt = std::fs::File::open(project.path("prompt.txt")).unwrap();
    Ran::of(command.stdin(prompt)).verdict("inconclusive");

    let sarif: serde_json::Value = serde_json::from_str(&project.report("sarif")).unwrap();
    assert_eq!(sarif["runs"][0]["invocations"][0]["executionSuccessful"], true);
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!(result["ruleId"], "no-verdict");
    assert!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].is_string());
}
