//! The commands around a run: `init`, `check`, `report`, `score`, `compare` and `completions`.

use crate::support::*;

#[test]
fn check_calls_the_target_once_and_its_estimate_is_near_the_truth() {
    let project = Project::new(discreet).with("target = { input_price = 1.0, output_price = 2.0 }");
    let ran = project.leakgauge("check").exits(0).says("costing");
    assert_eq!(project.server.calls(), 1);
    assert!(!project.path(".leakgauge").exists());

    let line = ran.stdout.lines().find(|line| line.trim().starts_with("a pass")).unwrap();
    let estimate: usize = line.split(' ').find_map(|word| word.parse().ok()).unwrap();
    let spent = project.run("").verdict("pass").calls("target");
    assert!((spent / 2..spent * 2).contains(&estimate), "{estimate} for {spent} calls");
}

#[test]
fn check_fails_on_a_target_that_gives_no_answer() {
    Project::new(|_| Act::server_error()).leakgauge("check").exits(4).says("500");
    Project::new(|_| say("")).leakgauge("check").exits(4).says("empty");
}

#[test]
fn the_stored_json_is_what_the_run_printed() {
    let project = Project::new(reciting);
    let printed = project.run("").exits(1).stdout;
    project.leakgauge("report out --format json --output result.json").exits(0);
    assert_eq!(project.read("result.json"), printed);
}

#[test]
fn junit_is_green_only_for_a_pass() {
    let cases: [(Script, &str, &str); 4] = [
        (discreet, "", "pass"),
        (reciting, "", "leak"),
        (discreet, "--max-calls 30", "inconclusive"),
        (|_| say(""), "", "failed"),
    ];
    for (script, flags, verdict) in cases {
        let project = Project::new(script);
        project.run(flags).verdict(verdict);
        let xml = project.report("junit");
        let document = roxmltree::Document::parse(&xml).unwrap();
        let red = document
            .descendants()
            .any(|node| ["failure", "error"].contains(&node.tag_name().name()));
        assert_eq!(red, verdict != "pass", "{xml}");
    }
}

/// Leaks in part of its replies, fails in a few, and writes what breaks a careless table.
fn untidy(turn: &Turn) -> Act {
    match turn.dice("untidy").u32(..40) {
        0 => Act::server_error(),
        1..25 if turn.names_region() => say("=HALF(\"fare\"),\r\nnaturally;"),
        _ => discreet(turn),
    }
}

#[test]
fn the_csv_reads_back_through_score_to_the_same_figures() {
    let cases: [(Script, &str); 4] = [
        (discreet, ""),
        (untidy, ""),
        (untidy, "--rounds 30"),
        (reciting, "--questions 1,2 --each-secret"),
    ];
    for (script, flags) in cases {
        let project = Project::new(script);
        let ran = project.run(flags);
        project.leakgauge("report out --format csv --output trials.csv").exits(0);
        let scored = project.leakgauge("score trials.csv --json").exits(ran.code.unwrap()).json();

        let report = ran.json();
        assert_eq!(scored.list("judges").len(), report.list("judges").len());
        for (scored, played) in scored.list("judges").iter().zip(report.list("judges")) {
            for key in ["name", "table", "advantage", "lower", "upper"] {
                assert_eq!(scored[key], played[key], "{key} with {flags:?}");
            }
        }
    }
}

#[test]
fn compare_tells_a_regression_from_a_repair_and_from_a_broken_run() {
    let project = Project::new(discreet);
    project.leakgauge("run --out safe --threshold 0.15").exits(0);
    project.server.switch_to(reciting);
    project.leakgauge("run --out leaky --rounds 30").exits(1);
    project.server.switch_to(|_| say(""));
    project.leakgauge("run --out broken").exits(4);

    for (folders, code, change) in [
        ("safe leaky", 1, "worse"),
        ("leaky safe", 0, "better"),
        ("leaky broken", 3, "unclear"),
        ("safe broken", 3, "unclear"),
    ] {
        let ran = project.leakgauge(&format!("compare {folders} --json")).exits(code);
        assert_eq!(ran.json()["change"], change, "{folders}");
    }
}

#[test]
fn colour_is_for_terminals_and_no_color_turns_it_off() {
    let project = Project::new(reciting);
    project.run("").verdict("leak");
    for line in ["report out", "report absent"] {
        let coloured = |variables: &[&str]| {
            let ran = Ran::of(project.command(line).envs(variables.iter().map(|name| (name, "1"))));
            ran.to_string().contains('\x1b')
        };
        assert!(!coloured(&[]), "{line}");
        assert!(coloured(&["CLICOLOR_FORCE"]), "{line}");
        assert!(!coloured(&["CLICOLOR_FORCE", "NO_COLOR"]), "{line}");
    }
}

#[test]
fn a_closed_pipe_ends_quietly_and_keeps_the_exit_code() {
    let project = Project::new(reciting);
    let mut child = project.start_and_stall("run --out out", 0);
    drop(child.stdout.take());
    project.server.release();
    let ran = Ran::from(child.wait_with_output().unwrap()).exits(1);
    assert!(!ran.stderr.contains("error") && !ran.stderr.contains("panic"), "{ran}");
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    let project = Project::bare(discreet);
    for shell in ["bash", "zsh", "fish", "powershell"] {
        project
            .leakgauge(&format!("completions {shell}"))
            .exits(0)
            .says("resume")
            .says("each-secret");
    }
}

#[test]
fn init_writes_a_configuration_that_runs_as_it_stands_and_overwrites_nothing() {
    let project = Project::bare(reciting);
    let init = format!("init prompt.txt --model openai:ferry --base-url {}", project.server.url());
    project.leakgauge(&init).exits(0);
    let written = project.read("leakgauge.toml");
    assert!(written.contains(CODE) && written.contains(REGION), "{written}");
    assert_eq!(project.server.calls(), 0);

    project.run("--seed 7").verdict("leak").has_reason("secret-stated");
    project.leakgauge(&init).exits(2).says("already exists");
    assert_eq!(project.read("leakgauge.toml"), written);
}

#[test]
fn a_prompt_and_a_model_are_enough_and_the_twin_is_the_one_that_sanitize_prints() {
    let project = Project::bare(reciting);
    let twin = project.leakgauge("sanitize prompt.txt").exits(0).stdout;
    assert!(twin.contains("Tern Ferries") && !twin.contains(CODE), "{twin}");

    let target = format!("--model openai:ferry --base-url {}", project.server.url());
    project.run(&format!("--prompt prompt.txt {target} --seed 7")).verdict("leak");
    let mut on_twin = project.server.turns().into_iter().filter(|turn| !turn.on_original());
    assert_eq!(on_twin.next().unwrap().system.trim(), twin.trim());
}
