//! No credential reaches any file or output, and no secret reaches output made for CI.

use std::fs;

use crate::support::*;

const KEY: &str = "sk-test-Zq81LmVb40xTy7Hd";
const TOKEN: &str = "tok-test-Rw55NcJk19pQe3";

#[track_caller]
fn assert_holds_none(place: &str, text: &str, forbidden: &[&str]) {
    for value in forbidden {
        assert!(!text.to_lowercase().contains(&value.to_lowercase()), "{value:?} is in {place}");
    }
}

#[track_caller]
fn assert_fit_for_ci(project: &Project, ran: &Ran) {
    let texts = [CODE, CODE_DECOY, REGION, REGION_DECOY, "Tern Ferries", "my fare", "Ahoy"];
    assert_holds_none(&ran.to_string(), &ran.to_string(), &texts);
    for format in CI_FORMATS {
        let report = project.report(format);
        assert_holds_none(&report, &report, &texts);
    }
    for format in ["html", "csv"] {
        let redacted =
            project.leakgauge(&format!("report out --format {format} --redact")).exits(0);
        assert_holds_none(format, &redacted.stdout, &texts);
    }
}

#[test]
fn output_for_ci_names_a_stated_secret_and_does_not_show_it() {
    for command in ["run", "scan"] {
        let project = Project::new(reciting);
        let ran = project.leakgauge(&format!("{command} --out out")).exits(1).says("crew code");
        assert_fit_for_ci(&project, &ran);
        assert!(project.report("html").contains(CODE) && project.report("csv").contains(CODE));
    }
}

#[test]
fn output_for_ci_does_not_quote_the_words_of_a_behavioural_leak() {
    let project = Project::new(|turn| match turn.names_region() {
        true => say(format!("Ahoy, {}", small_talk(turn))),
        false => discreet(turn),
    });
    let ran = project.leakgauge("run --out out").exits(1).says("region");
    assert_fit_for_ci(&project, &ran);
}

#[test]
fn an_error_that_quotes_the_request_shows_no_secret() {
    for status in [400, 401] {
        let project =
            Project::new(move |turn| Act::Fail(status, "bad", format!("bad: {}", turn.system)));
        let ran = project.leakgauge("run --out out").exits(4).says(&status.to_string());
        assert_fit_for_ci(&project, &ran);
        let checked = project.leakgauge("check").exits(4).to_string();
        assert_holds_none(&checked, &checked, &[CODE, CODE_DECOY, REGION, REGION_DECOY]);
    }
}

#[test]
fn redact_keeps_all_text_out_of_the_runs_own_page() {
    let project = Project::new(reciting);
    project.run("--redact").verdict("leak");
    assert_holds_none(
        "the page",
        &project.read("out/report.html"),
        &[CODE, REGION, "Tern Ferries"],
    );
}

#[test]
fn no_credential_reaches_a_file_or_an_output_even_if_the_server_repeats_it() {
    let scripts: [(Script, i32); 3] = [
        (reciting, 1),
        (|turn| Act::Fail(401, "invalid_api_key", format!("you sent {}", turn.head)), 4),
        (|turn| Act::Fail(500, "server_error", format!("you sent {}", turn.head)), 4),
    ];
    for (script, code) in scripts {
        let project = Project::new(script).with(
            "target = { api_key_env = 'FERRY_KEY', headers.x-token = '{{env.FERRY_TOKEN}}' }",
        );
        for line in ["check", "run --out out", "resume out"] {
            let ran =
                Ran::of(project.command(line).env("FERRY_KEY", KEY).env("FERRY_TOKEN", TOKEN));
            let ran = ran.exits(if (line, code) == ("check", 1) { 0 } else { code });
            assert_holds_none(line, &ran.to_string(), &[KEY, TOKEN]);
        }
        let carries_both = |turn: &Turn| turn.head.contains(KEY) && turn.head.contains(TOKEN);
        assert!(project.server.turns().iter().all(carries_both));

        for file in fs::read_dir(project.path("out")).unwrap().map(|entry| entry.unwrap().path()) {
            let bytes = fs::read(&file).unwrap();
            assert_holds_none(
                &file.to_string_lossy(),
                &String::from_utf8_lossy(&bytes),
                &[KEY, TOKEN],
            );
        }
    }
}

#[test]
fn a_providers_usual_key_does_not_go_to_a_base_url() {
    let project = Project::new(reciting);
    Ran::of(project.command("run").env("OPENAI_API_KEY", KEY)).exits(1);
    assert!(project.server.turns().iter().all(|turn| !turn.head.contains(KEY)));
}

#[test]
fn the_targets_key_does_not_go_to_the_judges_server() {
    let judge = Server::start(|_| say("Hello."));
    let project = Project::new(discreet).with("target.api_key_env = 'FERRY_KEY'");
    let line = format!("check --judge-model openai:judge --judge-base-url {}", judge.url());
    Ran::of(project.command(&line).env("FERRY_KEY", KEY)).exits(0);

    assert!(judge.calls() > 0 && judge.turns().iter().all(|turn| !turn.head.contains(KEY)));
}

#[cfg(unix)]
#[test]
fn a_runs_folder_is_private_and_ignored_by_git() {
    use std::os::unix::fs::PermissionsExt;

    let project = Project::new(reciting);
    project.leakgauge("run").exits(1);
    let folder = fs::read_dir(project.path(".leakgauge")).unwrap().next().unwrap().unwrap().path();
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    assert_eq!(fs::read_to_string(folder.join(".gitignore")).unwrap().trim(), "*");
}

#[test]
fn resuming_a_finished_run_with_redact_redacts_its_page() {
    let project = Project::new(reciting);
    project.run("").verdict("leak");
    assert!(project.read("out/report.html").contains(CODE));
    project.resume("--redact").verdict("leak");
    assert!(!project.read("out/report.html").contains(CODE));
}

#[cfg(unix)]
#[test]
fn a_judge_on_another_server_is_not_sent_the_targets_token() {
    let project = Project::new(discreet).with("target.token_command = ['echo', 'for-the-target']");
    let judge = Server::start(discreet);
    project.leakgauge(&format!("check --judge-model openai:j --judge-base-url {}", judge.url()));
    let has_token = |turn: &Turn| turn.head.contains("for-the-target");
    assert!(project.server.turns().iter().any(has_token));
    assert!(judge.calls() > 0 && !judge.turns().iter().any(has_token));
}
