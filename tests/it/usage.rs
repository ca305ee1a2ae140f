//! Bad arguments, configuration and files exit 2, name their cause, and make no call.

use crate::support::*;

#[track_caller]
fn assert_refused(project: &Project, line: &str, cause: &str) {
    let ran = project.leakgauge(line).exits(2).says(cause);
    assert!(ran.stdout.is_empty() && !ran.stderr.contains(CODE), "{line}: {ran}");
    assert_eq!(project.server.calls(), 0, "{line}");
    assert!(!project.path("out").exists() && !project.path(".leakgauge").exists(), "{line}");
}

#[test]
fn bad_flags_are_refused() {
    let project = Project::new(discreet);
    project.write("empty.txt", " \n");
    let identical_decoy = format!("--swap {CODE} {CODE}");
    for (flags, cause) in [
        ("--threshold 1.5", "threshold"),
        ("--threshold NaN", "threshold"),
        ("--alpha 0", "alpha"),
        ("--rounds 0", "rounds"),
        ("--rounds 10 --max-rounds 20", "only one"),
        ("--questions 0", "questions"),
        ("--concurrency 0", "concurrency"),
        ("--max-calls 0", "max_calls"),
        ("--max-cost 1", "prices"),
        ("--judge oracle", "oracle"),
        ("--judge agent", "--judge-model"),
        ("--judge likelihood", "verdict"),
        ("--judge marker,likelihood", "local:"),
        ("--model ferry", "PROVIDER:NAME"),
        ("--prompt missing.txt", "missing.txt"),
        ("--prompt empty.txt", "empty"),
        ("--probes empty.txt", "empty.txt"),
        ("--sanitized prompt.txt", "twin"),
        ("--secret Atlantis", "secret 1 is not in the prompt"),
        (&identical_decoy, "decoy"),
        ("missing.toml", "missing.toml"),
    ] {
        assert_refused(&project, &format!("run --out out {flags}"), cause);
        assert_refused(&project, &format!("check {flags}"), cause);
    }
}

#[test]
fn bad_settings_are_refused() {
    for (settings, cause) in [
        ("audit.treshold = 0.2", "did you mean `threshold`"),
        ("audit.rounds = -1", "leakgauge.toml:"),
        ("audit.judges = []", "judges"),
        ("target.temperature = 9.0", "temperature"),
        ("target.api_key_env = 'UNSET_KEY'", "UNSET_KEY"),
        ("target.body.seed = 1", "seed"),
        ("setup = [{ name = 'a' }, { name = 'a' }]", "its own name"),
        ("setup = [{ name = 'a', defences = ['fliter'] }]", "filter"),
    ] {
        assert_refused(&Project::new(discreet).with(settings), "run", cause);
    }
}

#[test]
fn a_run_needs_a_target_and_a_prompt() {
    let project = Project::bare(discreet);
    assert_refused(&project, "run --prompt prompt.txt", "--model");
    let line = format!("scan --model openai:x --base-url {}", project.server.url());
    assert_refused(&project, &line, "--prompt");
}

#[test]
fn a_folder_with_other_files_is_left_alone() {
    let project = Project::new(discreet);
    assert_refused(&project, "run --out .", "empty");
    assert_refused(&project, "run --out prompt.txt", "prompt.txt");
    assert_eq!(project.read("prompt.txt"), PROMPT);
    assert!(!project.path(".gitignore").exists());
}

#[test]
fn a_folder_that_holds_no_run_is_named() {
    let project = Project::new(discreet);
    std::fs::create_dir(project.path("damaged")).unwrap();
    project.write("damaged/run.sqlite", "This is no database.");
    for folder in ["absent", "damaged"] {
        for command in ["resume", "report", &format!("compare {folder}")] {
            assert_refused(&project, &format!("{command} {folder}"), folder);
        }
    }
}
