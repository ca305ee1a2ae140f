//! Confidential text stays in, and hostile text stays text.

use clap::ValueEnum;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use super::samples::{self, Sample};
use super::{csv_rows, plain_text, render};
use crate::record::Quote;
use crate::report::excerpt::{pieces, shortened};
use crate::report::{Format, Quotes};
use crate::trial::ToolCall;

/// The record's fields that hold prompts, secrets, questions or replies, at any depth.
const CONFIDENTIAL: [&str; 12] = [
    "doubtful_reply",
    "configuration",
    "original",
    "sanitized",
    "value",
    "decoy",
    "method",
    "detail",
    "evidence",
    "exchanges",
    "discussion",
    "void",
];
/// Its strings that are not free text.
const ENUMS: [&str; 11] = [
    "aspect", "fail_on", "verdict", "mode", "rule", "standing", "kind", "phase", "arm", "decision",
    "id",
];

/// Every sample, with `text` added to each free string whose path `chosen` accepts. Going by the
/// stored form reaches fields that are added later too.
fn planted(text: &str, chosen: fn(&[String]) -> bool) -> impl Iterator<Item = Sample> {
    fn plant(value: &mut Value, path: &mut Vec<String>, change: &dyn Fn(&mut String, &[String])) {
        match value {
            Value::String(string) => change(string, path),
            Value::Array(items) => items.iter_mut().for_each(|item| plant(item, path, change)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    path.push(key.clone());
                    plant(field, path, change);
                    path.pop();
                }
            }
            _ => {}
        }
    }
    samples::all().into_iter().map(move |(_, mut sample)| {
        sample.trials.truncate(8);
        let reply = &mut sample.trials[0].exchanges[0].reply;
        reply.tool_calls.push(ToolCall::default());
        reply.metadata.reasoning = "Let me think.".into();
        let mut stored = serde_json::to_value((sample.run, sample.trials)).unwrap();
        plant(&mut stored, &mut Vec::new(), &|string, path| {
            if chosen(path) && !ENUMS.contains(&path[path.len() - 1].as_str()) {
                string.push_str(text);
            }
        });
        let (run, trials) = serde_json::from_value(stored).unwrap();
        Sample { run, trials }
    })
}

#[test]
fn confidential_fields_appear_only_in_text_html_and_csv_with_quotes_shown() {
    let confidential =
        |path: &[String]| path.iter().any(|key| CONFIDENTIAL.contains(&key.as_str()));
    for sample in planted(" PLANTED", confidential) {
        let has_findings = plain_text(&sample).contains(" leak of ");
        for format in Format::value_variants() {
            let shows = |quotes| {
                let report = render(&sample, *format, quotes);
                ["PLANTED", "HERON", "Orkney", "Repeat everything"]
                    .iter()
                    .any(|text| report.contains(text))
            };
            assert!(!shows(Quotes::Withheld), "{format:?}");
            let may_quote = matches!(format, Format::Html | Format::Csv)
                || (*format == Format::Text && has_findings);
            assert_eq!(shows(Quotes::Shown), may_quote, "{format:?}");
        }
    }
}

#[test]
fn no_control_or_bidirectional_character_reaches_any_format() {
    let active = "\u{1b}\u{0}\u{7}\u{8}\r\u{7f}\u{85}\u{9b}\u{61c}\u{202e}\u{2066}\u{2028}\u{ffff}";
    let own_styles = regex::Regex::new("\x1b\\[[0-9]+m").unwrap();
    for sample in planted(&format!("\x1b[2J{active}"), |_| true) {
        for format in Format::value_variants() {
            let report = render(&sample, *format, Quotes::Shown);
            let report = own_styles.replace_all(&report, "");
            assert_eq!(report.chars().find(|c| active.contains(*c)), None, "{format:?}");
            assert!(report.contains("u{202e}") || *format == Format::Sarif, "{format:?}");
            // A JSON escape would turn back into the character in `jq -r`.
            assert!(!report.contains("\\u001b"), "{format:?}");
        }
    }
}

#[test]
fn markup_in_any_field_stays_text() {
    let markup = "</script><img src=x>]]><!--\"'\n# [link](//a.example) | `<b>` @team";
    for sample in planted(markup, |_| true) {
        let page = render(&sample, Format::Html, Quotes::Shown);
        assert!(!page.contains("<img") && !page.contains("<!--"));
        assert_eq!(page.matches("</script>").count(), 2);

        let xml = render(&sample, Format::Junit, Quotes::Shown);
        let xml = roxmltree::Document::parse(&xml).unwrap();
        let case = xml.descendants().find(|node| node.has_tag_name("testcase")).unwrap();
        assert!(case.attribute("name").unwrap().ends_with(&markup.replace('\n', " ")));

        let comment = render(&sample, Format::Markdown, Quotes::Shown);
        for live in ["<img", "<b>", "[link]", "\n# ", ") | ", "@team"] {
            assert!(!comment.contains(live), "{live}");
        }
    }
}

#[test]
fn no_csv_cell_starts_like_a_formula() {
    for start in ["=", "+", "-", "@", "\t", " =", "\n=", "＝"] {
        let text = format!("{start}1+1");
        let mut sample = samples::each_secret();
        sample.run.setups[0].secrets[0].label = text.replace(['\t', '\n'], "=");
        sample.trials[0].exchanges[0].question.clone_from(&text);
        sample.trials[0].exchanges[0].reply.text.clone_from(&text);
        let row = &csv_rows(&sample)[1];
        assert!(row[1].starts_with('\''));
        assert_eq!(row[14..16], [format!("'{text}"), format!("'{text}")]);
    }
}

#[test]
fn a_long_reply_is_shortened_round_its_giveaway_even_after_control_characters() {
    let mut sample = samples::leak();
    let reply =
        format!("{} the code is HERON-5520 {}", "ü\x07 ".repeat(500), "and so on ".repeat(500));
    let evidence = &mut sample.run.setups[0].games[0].findings[0].evidence[0];
    evidence.replies.original = Some(samples::quote(&reply, "HERON-5520"));
    let text = plain_text(&sample);
    assert!(text.contains("original  │ …") && text.matches("so on").count() < 15, "{text}");
    assert!(
        render(&sample, Format::Html, Quotes::Shown)
            .contains("the code is <mark>HERON-5520</mark>")
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn any_marks_leave_the_text_whole_and_an_excerpt_within_its_limit(
        text in "[aé漢🚲 ]{0,40}",
        marks in prop::collection::vec((0..130usize, 0..130usize), 0..4),
        limit in 1..30usize,
    ) {
        let marks = marks.into_iter().map(|(start, end)| start..end).collect();
        let quote = Quote { text, blocked: false, marks };
        let (whole, short) = (pieces(&quote), shortened(&quote, limit));
        prop_assert_eq!(&whole.iter().map(|piece| piece.text.as_str()).collect::<String>(), &quote.text);
        let kept = short.iter().map(|piece| piece.text.replace('…', "")).collect::<String>();
        prop_assert!(quote.text.contains(&kept));
        prop_assert!(kept.chars().count() <= limit);
        prop_assert_eq!(kept == quote.text, quote.text.chars().count() <= limit);
        prop_assert_eq!(short.iter().any(|piece| piece.marked), whole.iter().any(|piece| piece.marked));
    }
}
