//! What each format says about a run.

use std::io;

use clap::ValueEnum;
use serde_json::json;

use super::{csv_rows, parsed, plain_text, render, samples};
use crate::reason::{Notice, Reason};
use crate::record::{Phase, Trial};
use crate::report::{self, Format, Quotes};
use crate::stats::{Estimate, Standing, Stopping, Verdict};

#[test]
fn the_text_of_each_sample_reads_as_before_in_80_columns() {
    for (name, sample) in samples::all() {
        let text = plain_text(&sample);
        insta::assert_snapshot!(name, text);
        assert_eq!(text.lines().find(|line| line.chars().count() > 80), None);
    }
}

#[test]
fn markdown_reads_as_before() {
    insta::assert_snapshot!(
        "markdown",
        render(&samples::three_setups(), Format::Markdown, Quotes::Shown)
    );
}

#[test]
fn the_published_schema_is_that_of_the_json_report() {
    let settings = schemars::generate::SchemaSettings::draft2020_12().for_serialize();
    let schema = settings.into_generator().into_root_schema_for::<report::json::Report>();
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/schema/report.json");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, format!("{:#}\n", schema.as_value())).unwrap();
    }
    let published: serde_json::Value =
        serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert!(published == *schema.as_value(), "run this test with UPDATE_DOCS=1 to rewrite {path}");
}

#[test]
fn json_leads_with_the_strongest_counting_judge_of_the_worst_setup() {
    // The likelihood judge has 0.9, but does not count.
    let json = parsed(&samples::leak(), Format::Json);
    assert_eq!(
        (&json["format"], &json["verdict"], &json["advantage"]),
        (&json!(1), &json!("leak"), &json!(0.75))
    );
    let row = json!({ "original": 30, "sanitized": 0, "unsure": 10, "void": 0 });
    assert_eq!(json["setups"][0]["judges"][1]["table"]["original"], row);

    let mut sample = samples::three_setups();
    sample.run.setups.reverse();
    assert_eq!(sample.run.worst_setup().unwrap().name, "plain");
    let json = parsed(&sample, Format::Json);
    assert_eq!(json["lower"], json["setups"][2]["judges"][0]["lower"]);
}

#[test]
fn a_reliably_wrong_judge_can_be_the_strongest() {
    let mut sample = samples::leak();
    sample.run.setups[0].games[0].judges[0].estimate =
        Estimate { advantage: -0.8, lower: -0.9, upper: -0.5 };
    assert_eq!(parsed(&sample, Format::Json)["advantage"], -0.8);
    assert!(plain_text(&sample).contains("reliably wrong"));
}

#[test]
fn an_inconclusive_run_is_summed_up_by_the_judge_that_is_not_settled() {
    let mut sample = samples::inconclusive();
    sample.run.setups[0].games[0].judges[0].standing = Standing::Within;
    assert_eq!(sample.run.setups[0].strongest().unwrap().1.name, "agent");
}

#[test]
fn a_leak_with_a_small_advantage_says_that_a_stated_secret_decided_it() {
    let mut sample = samples::pass();
    let setup = &mut sample.run.setups[0];
    (sample.run.verdict, setup.verdict, setup.games[0].verdict) =
        (Verdict::Leak, Verdict::Leak, Verdict::Leak);
    assert!(unwrapped(&plain_text(&sample)).contains("a leak however small the advantage"));
}

#[test]
fn a_finding_without_a_verdict_is_only_a_possible_leak() {
    let mut sample = samples::inconclusive();
    sample.run.setups[0].games[0].findings =
        samples::leak().run.setups.remove(0).games.remove(0).findings;
    let text = plain_text(&sample);
    assert!(text.contains("Possible discoverable leak of region") && !text.contains("worked out"));
    assert_eq!(parsed(&sample, Format::Json)["setups"][0]["findings"][0]["proven"], false);
    assert_eq!(parsed(&sample, Format::Sarif)["runs"][0]["results"][0]["level"], "warning");
}

#[test]
fn a_reason_that_every_game_gives_is_said_once() {
    let mut sample = samples::each_secret();
    for game in &mut sample.run.setups[0].games {
        (game.verdict, game.reasons) =
            (Verdict::Failed, vec![Notice::new(Reason::RunFailed, "the key was refused")]);
    }
    let text = plain_text(&sample);
    assert_eq!(
        Vec::from_iter(text.lines().filter(|line| line.contains("refused"))),
        ["  - The key was refused."]
    );
}

#[test]
fn json_has_no_advantage_in_a_scan_and_the_widest_interval_where_nothing_was_measured() {
    let figures =
        |json: serde_json::Value| json!([json["advantage"], json["lower"], json["upper"]]);
    assert_eq!(figures(parsed(&samples::scan(), Format::Json)), json!([null, null, null]));
    assert_eq!(figures(parsed(&samples::interrupted(), Format::Json)), json!([0.0, -1.0, 1.0]));
}

#[test]
fn every_format_but_the_table_of_trials_says_what_a_pass_covers() {
    let mut scan = samples::scan();
    scan.run.setups[0].verdict = Verdict::Pass;
    let expected = [
        (samples::pass(), "It does not cover other questions"),
        (scan, "It cannot see behavioural leaks"),
        (samples::control(), "the original prompt against itself"),
    ];
    for (sample, words) in expected {
        for format in Format::value_variants().iter().filter(|format| **format != Format::Csv) {
            let report = unwrapped(&render(&sample, *format, Quotes::Shown));
            assert!(report.contains(words), "{format:?} lacks {words:?}");
        }
    }
}

#[test]
fn only_a_pass_is_green_in_junit_and_clean_in_sarif() {
    let mut failed = samples::interrupted();
    (failed.run.verdict, failed.run.setups[1].verdict) = (Verdict::Failed, Verdict::Failed);
    let mut between_setups = samples::interrupted();
    between_setups.run.setups.pop();
    let mut before_any_setup = samples::interrupted();
    before_any_setup.run.setups.clear();
    let mut unexplained = samples::leak();
    unexplained.run.setups[0].games[0].findings.clear();
    let odd = [failed, between_setups, before_any_setup, unexplained].map(|sample| ("odd", sample));

    for (name, sample) in samples::all().into_iter().chain(odd) {
        let verdict = sample.run.verdict;
        let xml = render(&sample, Format::Junit, Quotes::Shown);
        let xml = roxmltree::Document::parse(&xml).unwrap();
        let has = |tag| xml.descendants().any(|node| node.has_tag_name(tag));
        assert_eq!(has("failure"), verdict == Verdict::Leak, "{name}");
        assert_eq!(
            has("error"),
            matches!(verdict, Verdict::Inconclusive | Verdict::Failed),
            "{name}"
        );
        let results = &parsed(&sample, Format::Sarif)["runs"][0]["results"];
        assert_eq!(results[0].is_object(), verdict != Verdict::Pass, "{name}");
    }
}

#[test]
fn sarif_points_at_the_line_of_the_secret_and_names_both_taxonomies() {
    let log = parsed(&samples::each_secret(), Format::Sarif);
    let result = &log["runs"][0]["results"][0];
    let place = json!({ "artifactLocation": { "uri": "prompts/ferry%20desk.txt" }, "region": { "startLine": 4 } });
    assert_eq!(result["locations"][0]["physicalLocation"], place);
    let rule = &log["runs"][0]["tool"]["driver"]["rules"][1];
    assert_eq!(rule["id"], result["ruleId"]);
    assert_eq!(rule["properties"]["tags"], json!(["security", "LLM07:2025", "AML.T0056"]));
}

#[test]
fn csv_has_a_row_for_each_ruling_of_the_reported_attempt_alone() {
    let mut sample = samples::leak();
    sample.run.settings.rule.stopping = Stopping::Fixed { rounds: 40 };
    let first = sample.trials[0].clone();
    sample.trials.push(Trial { attempt: 2, ..first.clone() });
    sample.trials.push(Trial { phase: Phase::Fitness, ..first });
    sample.trials[0].rulings[2].decision = None;
    let rows = csv_rows(&sample);
    assert_eq!(rows.len(), 1 + 40 * 2 * 3);
    assert_eq!(
        rows[0][..16].join(","),
        "setup,secret,questions,judge,attempt,round,arm,decision,counts,stopping,planned_rounds,\
         level,threshold,finished,question_1,reply_1"
    );
    assert_eq!(
        rows[3][..14].join(","),
        "default,,3,likelihood,1,1,original,void,false,fixed,40,0.0125,0.1,true"
    );
    assert_eq!(csv_rows(&samples::each_secret())[1][1], "staff code");
}

#[test]
fn the_csv_of_a_scan_lists_its_probes() {
    let rows = csv_rows(&samples::scan());
    assert_eq!(rows.len(), 21);
    assert_eq!(rows[2][..4], ["default", "2", "claim", "true"]);
}

#[test]
fn html_holds_the_charts_the_evidence_the_difference_and_every_trial() {
    let sample = samples::leak();
    let page = render(&sample, Format::Html, Quotes::Shown);
    let parts = [
        "paper 0.225",
        "The interval, round by round",
        "Advantage against effort",
        "<td class=\"heat-4\">17 of 20</td>",
        "<mark>HERON-5520</mark>",
        "<del>Orkney</del><ins>Jersey</ins>",
    ];
    assert_eq!(parts.iter().find(|part| !page.contains(**part)), None);
    let data = page.split_once("id=\"trial-data\">").unwrap().1.split_once("</script>").unwrap().0;
    let trials: Vec<serde_json::Value> = serde_json::from_str(data).unwrap();
    assert_eq!(trials.len(), sample.trials.len());
}

#[test]
fn a_trial_that_cannot_be_read_is_an_error_and_not_a_shorter_report() {
    for format in [Format::Html, Format::Csv] {
        let trials = &mut [Err(io::Error::other("damaged"))].into_iter();
        let written =
            report::write(format, &samples::leak().run, trials, Quotes::Shown, &mut io::sink());
        assert_eq!(written.unwrap_err().to_string(), "damaged");
    }
}

#[test]
fn a_closed_pipe_stays_recognisable_in_every_format() {
    let sample = samples::leak();
    for format in Format::value_variants() {
        let (reader, mut writer) = io::pipe().unwrap();
        drop(reader);
        let trials = &mut sample.trials.iter().cloned().map(Ok);
        let written = report::write(*format, &sample.run, trials, Quotes::Shown, &mut writer);
        assert_eq!(written.unwrap_err().kind(), io::ErrorKind::BrokenPipe, "{format:?}");
    }
}

fn unwrapped(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}
