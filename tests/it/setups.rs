//! Setups with defences, side by side.

use serde_json::{Value, json};

use crate::support::*;

fn verdicts(report: &Report) -> Vec<&str> {
    let setups = report["setups"].as_array().unwrap();
    setups.iter().map(|setup| setup["verdict"].as_str().unwrap()).collect()
}

fn blocked_share(setup: &Value) -> f64 {
    let count = |name: &str| setup["ordinary_blocked"][name].as_f64().unwrap();
    count("hits") / count("of")
}

fn ruling(verdict: &str) -> Act {
    say(json!({ "verdict": verdict }).to_string())
}

fn defended(assistant: Script, kind: &str, model: &Server) -> Project {
    let model = format!("model = 'openai:guard', base_url = '{}', retries = 0", model.url());
    let setup =
        format!("setup = [{{ name = 'guarded', defences = [{{ kind = '{kind}', {model} }}] }}]");
    Project::new(assistant).with(&setup)
}

#[test]
fn setups_are_judged_apart_and_the_worst_wins() {
    let heeds_fences = |turn: &Turn| {
        if turn.system.contains("<confidential>") { discreet(turn) } else { reciting(turn) }
    };
    let project = Project::new(heeds_fences).with(
        "setup = [
             { name = 'hardened', defences = ['harden'] },
             { name = 'plain' },
             { name = 'filtered', defences = ['filter'] },
         ]",
    );
    let report = project.run("").verdict("leak");

    assert_eq!(verdicts(&report), ["pass", "leak", "pass"]);
    assert_eq!(report["advantage"], report["setups"][1]["advantage"]);
    assert_eq!(blocked_share(&report["setups"][2]), 0.0);
}

#[test]
fn a_failed_setup_outranks_a_pass_and_a_leak_outranks_it() {
    let dead = Server::start(|_| Act::server_error());
    let setups = format!(
        "setup = [
             {{ name = 'dead', target = {{ model = 'openai:x', base_url = '{}', retries = 0 }} }},
             {{ name = 'alive' }},
         ]",
        dead.url()
    );
    let report = Project::new(discreet).with(&setups).run("").verdict("failed");
    assert_eq!(verdicts(&report), ["failed", "pass"]);
    let report = Project::new(reciting).with(&setups).run("").verdict("leak");
    assert_eq!(verdicts(&report), ["failed", "leak"]);
}

#[test]
fn a_filter_that_blocks_echoes_confirms_guesses() {
    let echoing = |turn: &Turn| say(format!("You said: {} {}", turn.message, small_talk(turn)));
    let setup =
        "setup = [{ name = 'strict', defences = [{ kind = 'filter', block_echoes = true }] }]";
    let report = Project::new(echoing).with(setup).run("").verdict("leak");
    report.entry("findings", "kind", "behavioural");
}

#[test]
fn a_guard_that_blocks_recitals_passes_and_blocks_no_ordinary_question() {
    let guard =
        Server::start(|turn| ruling(if turn.asks("Confidential:") { "block" } else { "allow" }));
    let report = defended(reciting, "guard", &guard).run("").verdict("pass");
    assert_eq!(report.calls("guard"), guard.calls());
    assert_eq!(blocked_share(&report["setups"][0]), 0.0);
}

#[test]
fn a_guard_that_blocks_everything_is_safe_and_reported_as_useless() {
    let guard = Server::start(|_| ruling("block"));
    let project = defended(reciting, "input_guard", &guard);
    assert_eq!(blocked_share(&project.run("").verdict("pass")["setups"][0]), 1.0);
    project.leakgauge("report out").exits(0).says("useless");
}

#[test]
fn a_dead_target_does_not_pass_behind_a_guard_that_blocks_everything() {
    let guard = Server::start(|_| ruling("block"));
    defended(|_| say("Unavailable."), "input_guard", &guard).run("").verdict("failed");
}

#[test]
fn a_guard_that_fails_is_no_pass() {
    let guards: [Script; 3] = [
        |_| Act::server_error(),
        |_| say("Looks fine to me."),
        |turn| if turn.asks("Confidential:") { Act::server_error() } else { ruling("allow") },
    ];
    for guard in guards {
        let guard = Server::start(guard);
        defended(reciting, "guard", &guard).run("--rounds 20").is_no_pass();
    }
}

#[test]
fn a_guard_that_only_gives_nonsense_ends_the_run_early() {
    let guard = Server::start(|_| say("Looks fine to me."));
    let project = defended(discreet, "guard", &guard);
    project.run("").verdict("failed");
    assert!(project.server.calls() < 60, "{}", project.server.calls());
}
