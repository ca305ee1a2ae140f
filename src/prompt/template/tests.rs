use serde_json::json;

use crate::prompt::Prompt;
use crate::prompt::tests::{ids, line_of, read_as, reading, warning};

fn plain(text: &str, variables: &[(&str, &str)]) -> Prompt {
    Prompt::from_text_with(text, &reading(None, variables)).unwrap()
}

/// The template begins on line 4.
fn prompty(format: &str, template: &str, variables: &[(&str, &str)]) -> Result<Prompt, String> {
    let text = format!("---\ntemplate: {format}\n---\n{template}");
    read_as("a.prompty", text, &reading(None, variables)).map_err(|error| error.0)
}

#[test]
fn plain_text_is_filled_in_each_common_spelling() {
    let text = "{{a}} {{ a }} {{{a}}} {a} ${a} costs ${price} or ${{price}}.";
    let prompt = plain(text, &[("a", "x"), ("{{price}}", "42")]);
    assert_eq!((prompt.text(), ids(&prompt).as_str()), ("x x x x x costs $42 or $42.", ""));
}

#[test]
fn a_value_is_never_filled_again_and_has_the_line_of_its_placeholder() {
    let prompt = plain("One\n{{a}} two\nthree {{b}}", &[("a", "{{b}}\r\nx"), ("b", "y")]);
    assert_eq!(prompt.text(), "One\n{{b}}\nx two\nthree y");
    assert_eq!(["x", "two", "three"].map(|word| line_of(&prompt, word)), [2, 2, 3]);
}

#[test]
fn a_value_can_be_marked_as_a_secret() {
    let prompt = plain("[[leakgauge: {{a}}]] {{b}}", &[("a", "x"), ("b", "[[leakgauge: y => z]]")]);
    assert_eq!((prompt.text(), prompt.marks().len()), ("x y", 2));
}

#[test]
fn unfilled_placeholders_stay_and_are_named_once() {
    let text =
        "Hi {{name}}.\nCall /orders/{id} for {name}, as {\"a\": 1} or \\frac{a}{b}, on {day}.";
    let prompt = plain(text, &[("nmae", "Ann")]);
    assert_eq!(prompt.text(), text);
    assert!(warning(&prompt, "unfilled-placeholder").contains(": name (line 1), day (line 2)."));
    assert!(warning(&prompt, "unused-variable").contains(": nmae."));
}

#[test]
fn a_name_that_could_be_a_secret_is_not_shown() {
    let prompt = plain("Use {{KELP-4417}}.", &[("KELP-4418", "code")]);
    assert_eq!(ids(&prompt), "unfilled-placeholder unused-variable");
    assert!(prompt.notices().iter().all(|notice| !notice.message.contains("KELP")));
}

#[test]
fn an_f_string_loses_its_doubled_braces() {
    let saved = json!({"input_variables": [], "template": "{{\"a\": {{{b}}}}} ${b:>4} {{c}} {d}"});
    let prompt = plain(&saved.to_string(), &[("b", "x")]);
    assert_eq!(prompt.text(), "{\"a\": {x}} $x {c} {d}");
    assert!(warning(&prompt, "unfilled-placeholder").contains(": d (line 1)."));
}

#[test]
fn conditions_and_loops_are_rendered_and_keep_their_lines() {
    let variables = [("vip", "false"), ("boats", r#"["Tern", "Auk"]"#), ("user.fare", "4.50")];
    for (format, template) in [
        (
            "jinja2",
            "{% if vip -%}\nKELP\n{% endif -%}\n{% for boat in boats %}{{ boat }} {% endfor %}\n\
             {# Why #}Pay {{ user.fare }}",
        ),
        (
            "mustache",
            "{{#vip}}\nKELP\n{{/vip}}\n{{#boats}}{{.}} {{/boats}}\n\
             {{! Why }}{{^vip}}Pay{{/vip}} {{#user}}{{{fare}}}{{/user}}",
        ),
    ] {
        let prompt = prompty(format, template, &variables).unwrap();
        assert_eq!(prompt.text(), "Tern Auk \nPay 4.50", "{format}");
        assert_eq!(["Auk", "4.50"].map(|word| line_of(&prompt, word)), [7, 8], "{format}");
        assert_eq!(ids(&prompt), "template-text-left-out", "{format}");
        assert!(warning(&prompt, "template-text-left-out").contains("on line 5,"), "{format}");
    }
}

#[test]
fn a_variable_with_no_value_is_warned_of_wherever_it_is_used() {
    let jinja = "Hi {{ user.name }}{{ tone | default('.') }}\n{% if vip %}KELP{% endif %}";
    for (format, template, text) in [
        ("jinja2", jinja, "Hi {{ user.name }}."),
        ("mustache", "Hi {{user.name}}\n{{#vip}}KELP{{/vip}}", "Hi {{user.name}}"),
    ] {
        let prompt = prompty(format, template, &[]).unwrap();
        assert_eq!(prompt.text(), text);
        assert!(
            warning(&prompt, "unfilled-placeholder")
                .contains(": user.name (line 4), vip (line 5).")
        );
        assert!(warning(&prompt, "template-text-left-out").contains("on line 5,"));
    }
}

#[test]
fn a_faulty_template_is_refused_by_its_line_without_being_quoted() {
    for (format, template, cause) in [
        ("mustache", "a\n{{#KELP}}", "leaves a section open at line 5"),
        ("mustache", "{{#a}}{{/KELP}}", "not open at line 4"),
        ("mustache", "{{> KELP}}", "partial"),
        ("mustache", &"{{#a}}".repeat(10_000), "too many sections"),
        ("jinja2", "a\n{{ KELP + 1 }}", "--var) at line 5"),
        ("jinja2", "{% for a in range(9000) %}{{ 'KELP' * 250 }}{% endfor %}", "over the limit"),
    ] {
        let message = prompty(format, template, &[]).unwrap_err();
        assert!(message.contains(cause) && !message.contains("KELP"), "{message}");
    }
}

#[test]
fn no_mix_of_tags_and_escapes_makes_reading_panic() {
    let pieces = [
        "{{", "}}", "{%", "%}", "{#", "#}", "{", "}", "#a", "/a", "^a", "a", " if a ", " endif ",
        "\n", " ", "é", "\\", "\"", "'", "-", "system:", "user:", "$", "\\u0301", ": ", "|",
    ];
    let (mut rng, mut read) = (fastrand::Rng::with_seed(14), 0);
    for _ in 0..1500 {
        let text: String = (0..rng.usize(1..12)).map(|_| rng.choice(pieces).unwrap()).collect();
        let yaml = format!("input_variables: []\ntemplate: {}", text.replace('\n', "\n  "));
        let files = ["jinja2", "mustache"]
            .map(|it| format!("---\nmodel: m\ntemplate: {it}\n---\nsystem:\n{text}"));
        for file in files.iter().chain([&yaml, &text]) {
            if let Ok(prompt) = Prompt::from_text_with(file, &reading(None, &[("a", "é")])) {
                assert!(
                    prompt.line_at(prompt.text().len() - 1) <= file.split('\n').count(),
                    "{file}"
                );
                read += 1;
            }
        }
    }
    assert!(read > 3000, "{read}");
}
