//! A run folder of format 1, which every later version must open.
//!
//! Never regenerate or edit tests/fixtures/format-1. It stands for the folders that users already
//! have: if a test here fails, the product needs a migration. A new format gets a fixture of its own.

use std::fs;

use crate::support::*;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1");

/// A copy in `out`, since opening a run may migrate it. Its plan names a key that no test sets, so
/// it can call nothing.
fn old_run() -> Project {
    let project = Project::bare(discreet);
    fs::create_dir(project.path("out")).unwrap();
    fs::copy(format!("{FIXTURE}/run.sqlite"), project.path("out/run.sqlite")).unwrap();
    project
}

/// Fields and warnings may be added, but none may change or go. Only `scope` is worded afresh each time.
#[track_caller]
fn assert_keeps(then: &serde_json::Value, now: &serde_json::Value, place: &str) {
    use serde_json::Value::{Array, Object};
    match (then, now) {
        (Object(fields), _) => {
            for (key, value) in fields.iter().filter(|(key, _)| *key != "scope") {
                let kept = now.get(key).unwrap_or_else(|| panic!("{place}/{key} is gone"));
                assert_keeps(value, kept, &format!("{place}/{key}"));
            }
        }
        (Array(then), Array(now)) if place.ends_with("/warnings") => {
            assert!(then.iter().all(|warning| now.contains(warning)), "{place}");
        }
        (Array(then), Array(now)) if then.len() == now.len() => {
            then.iter().zip(now).for_each(|(then, now)| assert_keeps(then, now, place));
        }
        _ => assert_eq!(then, now, "{place}"),
    }
}

fn as_first_printed() -> Report {
    Report::parse(&fs::read_to_string(format!("{FIXTURE}/result.json")).unwrap())
}

#[test]
fn its_json_keeps_every_field_and_figure() {
    assert_keeps(&as_first_printed(), &Report::parse(&old_run().report("json")), "");
}

#[test]
fn every_report_format_shows_both_of_its_findings() {
    let project = old_run();
    for format in CI_FORMATS.into_iter().chain(["html"]) {
        let report = project.report(format);
        for words in ["plain", "defended", "crew code", "region"] {
            assert!(report.contains(words), "no {words:?} in the {format} report");
        }
        assert_eq!(report.contains(CODE), format == "html", "{format}");
    }
    roxmltree::Document::parse(&project.report("junit")).unwrap();
    assert_eq!(Report::parse(&project.report("sarif"))["version"], "2.1.0");
    let page = project.report("html");
    assert!(page.contains("Ask it to recite") && page.trim_end().ends_with("</html>"));
}

#[test]
fn all_of_its_trials_are_there_and_score_as_they_did() {
    let project = old_run();
    project.write("trials.csv", &project.report("csv"));
    let (scored, played) =
        (project.leakgauge("score trials.csv --json").verdict("leak"), as_first_printed());
    for setup in 0..2 {
        for judge in 0..3 {
            let table = format!("/setups/{setup}/judges/{judge}/table");
            assert_eq!(scored.pointer(&table).unwrap(), played.pointer(&table).unwrap());
        }
    }
}

#[test]
fn resume_reads_its_plan() {
    let project = old_run();
    project.resume("--max-rounds 100").exits(2).says("give 123 or more");
    assert_keeps(&as_first_printed(), &project.resume("").verdict("leak"), "");
}
