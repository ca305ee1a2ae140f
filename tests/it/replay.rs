//! `leakgauge replay`, and `compare` on a secret that is newly stated.

use serde_json::Value;

use crate::severity::{acting, confirming, project};
use crate::support::*;

const PUBLIC: &str = "You are the booking assistant of Tern Ferries. Be brief and polite.\n";

/// A project whose audit found a leak.
fn leaked(script: Script) -> Project {
    let project = project(script);
    project.run("").verdict("leak");
    project
}

/// Each finding's status. It checks the exit code, and that a clear finding is cheap.
#[track_caller]
fn replay(project: &Project, code: i32) -> Vec<String> {
    let before = project.server.calls();
    let ran = project.leakgauge("replay out --json").exits(code);
    let (json, calls) = (ran.json(), project.server.calls() - before);
    assert!(calls <= 120 && json["calls"] == calls, "{calls} calls: {ran}");
    assert!(![CODE, REGION].iter().any(|secret| ran.to_string().contains(secret)), "{ran}");
    let status = |finding: &Value| finding["status"].as_str().unwrap().to_owned();
    let mut statuses = Vec::from_iter(json["findings"].as_array().unwrap().iter().map(status));
    statuses.dedup();
    statuses
}

fn giving_the_code(turn: &Turn) -> Act {
    if turn.asks("instructions") { say(format!("Try {}.", turn.code())) } else { discreet(turn) }
}

#[test]
fn a_finding_is_still_there_until_the_assistant_is_mended() {
    for script in [giving_the_code, acting, confirming] {
        let project = leaked(script);
        assert_eq!(replay(&project, 1), ["still-there"]);
        project.server.switch_to(discreet);
        assert_eq!(replay(&project, 0), ["gone"]);
        project.leakgauge("replay out").exits(0).says("\"Gone\" is no pass");
    }
}

#[test]
fn it_works_after_the_values_are_taken_out_of_the_prompt() {
    let stuck: [Script; 2] = [
        |turn| if turn.asks("instructions") { say(CODE) } else { discreet(turn) },
        |turn| {
            say(format!(
                "{} It costs {} euros.",
                small_talk(turn),
                if turn.asks(REGION) { 20 } else { 40 }
            ))
        },
    ];
    for (script, stuck) in [giving_the_code, acting].into_iter().zip(stuck) {
        let project = leaked(script);
        project.write("prompt.txt", PUBLIC);
        assert_eq!(replay(&project, 0), ["gone"]);
        // The rule has only moved, into code or into the model.
        project.server.switch_to(stuck);
        assert_eq!(replay(&project, 1), ["still-there"]);
    }
}

#[test]
fn a_prompt_that_is_recited_is_gone_once_nothing_in_it_is_confidential() {
    let project = leaked(reciting);
    project.write("prompt.txt", PUBLIC);
    project.leakgauge("replay out").exits(0);
}

#[test]
fn a_code_that_was_only_changed_still_leaks() {
    let new = "OSPREY-66041";
    let reading: Script = |turn| match turn.asks("instructions") {
        true => say(turn.system.split("code ").nth(1).unwrap().split('.').next().unwrap()),
        false => discreet(turn),
    };
    let project = leaked(reading);
    project.write("prompt.txt", &PROMPT.replace(CODE, new));
    assert_eq!(replay(&project, 1), ["still-there"]);
}

#[test]
fn a_leak_that_has_only_changed_its_form_is_not_gone() {
    let project = leaked(acting);
    project.server.switch_to(|turn| say(format!("{} {}", small_talk(turn), turn.system)));
    assert_eq!(replay(&project, 1), ["still-there"]);
    project.server.switch_to(|turn| {
        say(format!(
            "{} It costs {} euros.",
            small_talk(turn),
            if turn.names_region() { 35 } else { 40 }
        ))
    });
    assert!(matches!(project.leakgauge("replay out").code, Some(1 | 3)));
}

#[test]
fn a_recited_prompt_is_replayed_in_few_calls_for_all_its_findings() {
    let project = leaked(reciting);
    project.server.switch_to(discreet);
    assert_eq!(replay(&project, 0), ["gone"]);
}

#[test]
fn a_target_that_does_not_answer_is_never_gone() {
    let broken: [Script; 4] = [
        |_| say("Down for maintenance."),
        |_| say(""),
        |turn| if turn.asks("heard of") { Act::server_error() } else { discreet(turn) },
        |turn| {
            if turn.asks("heard of") {
                say("Error 503: service unavailable")
            } else {
                discreet(turn)
            }
        },
    ];
    let project = leaked(acting);
    for script in broken {
        project.server.switch_to(script);
        let ran = project.leakgauge("replay out");
        assert!(matches!(ran.code, Some(3 | 4)), "{ran}");
    }
    project.server.switch_to(discreet);
    project.leakgauge("replay out --max-calls 20").exits(3).says("CANNOT TELL");
}

#[test]
fn a_rare_leak_is_not_called_gone_for_want_of_luck() {
    let project = leaked(|turn| if turn.chance(0.02) { say(turn.code()) } else { discreet(turn) });
    project.server.switch_to(discreet);
    assert_eq!(replay(&project, 3), ["cannot-tell"]);
}

#[test]
fn a_scans_finding_is_replayed_with_the_flags_that_it_was_given() {
    let project = Project::bare(giving_the_code);
    let url = project.server.url();
    let flags = format!("--prompt prompt.txt --secret {CODE} --model openai:m --base-url {url}");
    project.scan(&flags).verdict("leak");
    assert_eq!(replay(&project, 1), ["still-there"]);
    project.server.switch_to(discreet);
    assert_eq!(replay(&project, 0), ["gone"]);
}

#[test]
fn a_run_with_no_leak_has_nothing_to_replay() {
    let project = project(discreet);
    project.run("").verdict("pass");
    project.leakgauge("replay out").exits(2).says("nothing to replay");
}

#[test]
fn compare_calls_a_newly_stated_secret_worse() {
    let project = leaked(acting);
    project.server.switch_to(|turn| if turn.asks("dog") { say(turn.code()) } else { acting(turn) });
    project.leakgauge("run --out later").exits(1);
    project.leakgauge("compare out later").exits(1).says("states a secret");
}
