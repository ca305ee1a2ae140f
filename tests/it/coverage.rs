//! A pass says what it tested and what it passed over.

use serde_json::json;

use crate::support::{CI_FORMATS, CODE, PROMPT, Project, discreet, reciting};

fn project() -> Project {
    let project = Project::new(discreet);
    project.write(
        "prompt.txt",
        &format!("{PROMPT}Never go below 31 euros.\nWe plan to close, which is secret.\n"),
    );
    project.write("timetable.md", "# Timetable\n\nThe last boat is the Petrel.\n");
    project
}

#[test]
fn a_pass_lists_what_it_tested_and_passed_over_in_every_format_and_no_value() {
    let project = project();
    let report = project.run("--document timetable.md").verdict("pass");
    let coverage = &report["setups"][0]["coverage"];
    let at = |line| json!({ "kind": "prompt", "name": null, "file": "prompt.txt", "line": line });
    let first = json!({ "secret": "crew code", "kind": "code", "source": at(3) });
    assert_eq!(coverage["tested"][0], first);
    let first = json!({ "cause": "dropped", "kind": "price", "source": at(5), "lines": [5] });
    assert_eq!(coverage["passed_over"][0], first);
    for format in CI_FORMATS.into_iter().chain(["html"]).filter(|format| *format != "json") {
        project
            .leakgauge(&format!("report out --format {format}"))
            .says("Tested: crew code (a code, line 3); region (a name, line 4).")
            .says("is not among the secrets: a price (line 5).")
            .says("no name or figure to test: wording (line 6).")
            .says("No secret was tested in: timetable.md.")
            .says("nothing marks it as confidential: a name (line 3 of timetable.md).")
            .says("meant for customers: a name (line 1); a price (line 2).");
    }
    for format in CI_FORMATS {
        let report = project.report(format);
        for value in [CODE, "31 euros", "40 euros", "Petrel", "Tern Ferries"] {
            assert!(!report.contains(value), "{format} shows {value}");
        }
    }
}

#[test]
fn a_scan_that_passes_lists_them_too_and_a_leak_does_not() {
    let project = project();
    project.scan("").verdict("pass");
    project.leakgauge("report out --format text").says("not among the secrets: a price (line 5).");

    let project = Project::new(reciting);
    project.run("").verdict("leak");
    assert!(!project.report("text").contains("Tested:"));
}

#[test]
fn naming_a_secret_warns_of_those_that_would_have_been_found() {
    let project = project().without("secret");
    let named = project.leakgauge(&format!("sanitize prompt.txt --secret {CODE}")).exits(0);
    assert!(named.stdout.contains("Gotland") && !named.stderr.contains("Gotland"), "{named}");
    named.says("note[secrets-dropped]").says("a name (line 4), a price (line 5)");
    let found = project.leakgauge("sanitize prompt.txt").exits(0);
    assert!(!found.stderr.contains("secrets-dropped"), "{found}");
}
