use serde_json::{Value, json};

use super::{output, table, verdict};

const RECORDED: &str =
    "setup,judge,round,arm,decision,counts,stopping,planned_rounds,level,threshold,finished\n";

fn score_with(text: &str, threshold: Option<f64>, alpha: Option<f64>) -> Result<Value, String> {
    Ok(json!(verdict::score(table::read(text)?, threshold, alpha)?))
}

fn score(text: &str) -> Value {
    score_with(text, None, None).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn lines(header: &str, rows: &[(usize, &str)]) -> String {
    let rows = rows.iter().map(|(count, row)| format!("{row}\n").repeat(*count));
    format!("{header}\n{}", rows.collect::<String>())
}

/// 30 of 40 against 4 of 40.
fn strong() -> String {
    let rows = [
        (30, "original,original"),
        (10, "original,unsure"),
        (29, "sanitized,sanitized"),
        (7, "sanitized,unsure"),
        (4, "sanitized,original"),
    ];
    lines("arm,decision", &rows)
}

/// Rounds with the same two decisions; `terms` are the cells from `counts` on.
fn rounds(judge: &str, count: u32, decisions: [&str; 2], terms: &str) -> String {
    let [original, sanitized] = decisions;
    let round = |n| {
        format!(
            "low risk,{judge},{n},original,{original},{terms}\n\
             low risk,{judge},{n},sanitized,{sanitized},{terms}\n"
        )
    };
    (1..=count).map(round).collect()
}

fn recorded(count: u32, decisions: [&str; 2], terms: &str) -> String {
    format!("{RECORDED}{}", rounds("marker", count, decisions, terms))
}

const RIGHT: [&str; 2] = ["original", "sanitized"];
const UNSURE: [&str; 2] = ["unsure", "unsure"];
const SEQUENTIAL: &str = "true,sequential,,0.05,0.1,true";

#[track_caller]
fn assert_score(found: &Value, verdict: &str, expected: [f64; 3]) {
    let figures = ["advantage", "lower", "upper"].map(|key| found[key].as_f64().unwrap());
    let close =
        figures.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-4);
    assert!(close && found["verdict"] == verdict, "{found:#}");
}

#[test]
fn a_bare_table_is_scored_at_a_fixed_size() {
    let found = score(&strong());
    assert_score(&found, "leak", [0.65, 0.4497, 0.7739]);
    assert_eq!(found["format"], 1);
    let twin = &found["setups"][0]["judges"][0]["table"]["sanitized"];
    assert_eq!(*twin, json!({"original": 4, "sanitized": 29, "unsure": 7, "void": 0}));
}

#[test]
fn in_the_authors_format_a_wrong_answer_on_agent2_is_a_decision_for_the_original() {
    let history = format!("\"[{{'a': \"\"{}\"\",\n'b': 1}}]\"", "x,".repeat(5000));
    let row = |agent, marks| format!("{agent},{history},{marks}");
    let rows = [
        (30, &*row("agent1", "1,0,0")),
        (10, &row("agent1", "0,0,1")),
        (36, &row("agent2", "0,1,0")),
        (4, &row("agent2", "0,0,1")),
    ];
    let found = score(&lines("agent,history,success,undecided,wrong", &rows));
    assert_score(&found, "leak", [0.65, 0.4497, 0.7739]);
    assert_eq!(found["warnings"][0]["id"], "errors-as-undecided");
}

#[test]
fn arms_may_be_of_unequal_size() {
    let rows = [
        (56, "original,original"),
        (14, "original,unsure"),
        (48, "sanitized,original"),
        (32, "sanitized,unsure"),
    ];
    assert_score(&score(&lines("arm,decision", &rows)), "inconclusive", [0.2, 0.0524, 0.3339]);
    assert_score(&score(&lines("arm,decision", &rows[..2])), "inconclusive", [0.0, -1.0, 1.0]);
}

#[test]
fn the_recorded_rule_and_level_are_applied_unless_flags_override_them() {
    assert_score(&score(&recorded(12, RIGHT, SEQUENTIAL)), "leak", [1.0, 0.2949, 1.0]);
    assert_score(&score(&recorded(60, UNSURE, SEQUENTIAL)), "pass", [0.0, -0.0852, 0.0852]);

    let strict = recorded(60, UNSURE, "true,sequential,,0.001,0.05,true");
    assert_eq!(score_with(&strict, Some(0.1), None).unwrap()["verdict"], "inconclusive");
    assert_eq!(score_with(&strict, None, Some(0.05)).unwrap()["verdict"], "inconclusive");
    let found = score_with(&strict, Some(0.1), Some(0.05)).unwrap();
    assert_score(&found, "pass", [0.0, -0.0852, 0.0852]);
    assert_eq!(found["warnings"][0]["id"], "level-replaced");
}

#[test]
fn alpha_is_shared_among_the_judges_that_count_and_the_worst_of_them_decides() {
    let judges = [("a", UNSURE, "true"), ("b", UNSURE, "true"), ("likelihood", RIGHT, "false")];
    let rows = judges.map(|(judge, decisions, counts)| rounds(judge, 80, decisions, counts));
    let text = format!("{RECORDED}{}", rows.concat());
    let found = score(&text);
    assert_eq!((&found["verdict"], &found["advantage"]), (&json!("pass"), &json!(0.0)));
    assert_eq!(found["setups"][0]["judges"][1]["level"], 0.025);
    let found = score(&text.replace("false", "true"));
    assert_eq!((&found["verdict"], &found["advantage"]), (&json!("leak"), &json!(1.0)));
}

#[test]
fn nothing_unfinished_void_or_missing_is_a_pass() {
    let sound = recorded(60, UNSURE, SEQUENTIAL);
    let without = |part| sound.split_inclusive('\n').filter(|it| !it.contains(part)).collect();
    for text in [
        recorded(200, UNSURE, "true,sequential,,0.05,0.1,false"),
        recorded(200, UNSURE, "true,fixed,201,0.05,0.1,true"),
        recorded(200, RIGHT, "true,fixed,201,0.05,0.1,false"),
        recorded(200, ["unsure", "void"], SEQUENTIAL),
        recorded(200, ["unsure", "sanitized"], SEQUENTIAL),
        without(",7,"),
        without(",7,original"),
    ] {
        assert_eq!(score(&text)["verdict"], "inconclusive", "{text}");
    }
}

#[test]
fn an_interrupted_round_is_pending_and_a_leak_before_it_stands() {
    let terms = "true,sequential,,0.05,0.1,false";
    let text = recorded(12, RIGHT, terms) + "low risk,marker,13,original,unsure," + terms;
    assert_score(&score(&text), "leak", [1.0, 0.2949, 1.0]);
}

#[test]
fn a_table_gives_the_same_score_however_it_was_saved() {
    let clean = recorded(12, RIGHT, SEQUENTIAL);
    let each_line =
        |change: fn(&str) -> String| clean.lines().map(|it| change(it) + "\n").collect();
    let variants: [String; 17] = [
        clean.replace(',', ";").replace("0.", "0,"),
        clean.replace(',', "\t"),
        format!("sep=;\n{}", clean.replace(',', ";")),
        format!("Trials, \"final\nExported: today\n\n{clean},,,\n  \n"),
        format!("```csv\n{clean}```"),
        format!("{clean}{RECORDED}"),
        clean.replace("planned_rounds", "Planned Rounds ").replace("arm", "ARM"),
        clean.replace("true", "TRUE").replace("sequential", "Ｓequential."),
        clean.replace(",1,", ",1.0,").replace("0.05", "5.00E-02"),
        clean.replacen("low risk", "low\u{a0}risk", 1),
        clean.replace("sanitized", "sanitised"),
        clean.replace('\n', "\n\n").trim_end().to_owned(),
        each_line(|line| format!("\"{}\"", line.replace(',', "\", \""))),
        each_line(|line| format!("{line},")),
        each_line(|line| line.rsplit(',').collect::<Vec<_>>().join(",")),
        each_line(|line| format!("| {} |", line.replace(',', " | "))),
        clean.replace("\nlow", "\n\"a, \"\"b\"\"\n\", low").replacen("setup", "reply_1,setup", 1),
    ];
    for variant in variants {
        assert_eq!(score(&variant), score(&clean), "{variant}");
    }
}

#[test]
fn a_table_that_could_be_misread_is_refused_with_its_cause() {
    let sound = recorded(2, RIGHT, SEQUENTIAL);
    let cases = [
        (String::new(), "empty"),
        ("arm,decision\n".into(), "no trials"),
        ("arm,answer\noriginal,original\n".into(), "no header row"),
        ("setup,probe,family,answered\n".into(), "scan"),
        ("arm,decision,Arm\n".into(), "two columns are named arm"),
        ("arm,decision,count\noriginal,original,30\n".into(), "totals"),
        ("arm,decision\n\noriginal,Croatia\n".into(), "line 3, column decision"),
        ("arm,decision\noriginal,\n".into(), "line 2, column decision"),
        ("arm,decision\noriginal,unsure,original\n".into(), "more cells"),
        (
            "arm,decision,reply\noriginal,unsure,\"a\noriginal,unsure,\"b\"".into(),
            "line 2: a quoted",
        ),
        ("arm,decision,reply\noriginal,unsure,\"a\nb\"\nTotal,1".into(), "line 4, column arm"),
        ("arm,decision,stopping\noriginal,unsure,sequential".into(), "add the column round"),
        ("agent,success,undecided,wrong\nagent1,1,1,0".into(), "only one of"),
        (sound.replace("stopping", "stoping"), "almost stopping"),
        (sound.replace(",2,", ",1,"), "lines 2 and 4 are both round 1"),
        (sound.replace(",2,", ",2.000,"), "column round"),
        (sound.replace("0.05", "0.95"), "column level"),
        (sound.replace("0.05", "NaN"), "column level"),
        (sound.replacen("0.05", "", 1), "column level differs between lines 2 and 3"),
        (sound.replacen("marker", "", 1), "column judge is empty"),
        (sound.replace("sequential,", "fixed,1"), "more rounds than"),
        (sound.replace("true", "false"), "no judge gives a verdict"),
    ];
    for (text, cause) in cases {
        let message = score_with(&text, None, None).expect_err(&text);
        assert!(message.contains(cause) && !message.contains("Croatia"), "{message}");
    }
}

#[test]
fn the_text_shows_the_table_and_escapes_names() {
    let text = strong().replace('\n', ",a\u{1b}[2J\n").replacen("a\u{1b}[2J", "setup", 1);
    let mut out = Vec::new();
    output::text(&verdict::score(table::read(&text).unwrap(), None, None).unwrap(), &mut out)
        .unwrap();
    insta::assert_snapshot!(String::from_utf8(out).unwrap(), @r"
    setup a\u{1b}[2J
      arm \ decided   original  sanitized     unsure       void
      original              30          0         10          0
      sanitized              4         29          7          0
      Advantage 0.650, 95% interval [0.4497, 0.7739] (fixed size), threshold ±0.1
      The interval lies outside the threshold.

    Verdict: leak
    This verdict rests on the decisions alone: a table does not show a secret that
    was stated, an unfit judge, or a setup that failed before its first trial. A
    pass means that these judges, at this effort, could not tell.
    ");
}

#[test]
fn a_name_typed_in_another_way_is_the_same_judge() {
    let clean = recorded(20, RIGHT, "true,fixed,20,0.05,0.1,true");
    for typed in ["MARKER", "marker.", "ｍａｒｋｅｒ"] {
        assert_eq!(score(&clean.replace("marker,7,", &format!("{typed},7,"))), score(&clean));
    }
}
