use serde_json::{Value, json};

use crate::prompt::tests::{ids, line_of, read_as, reading, warning};
use crate::prompt::{Prompt, Reading};

const PROMPT: &str =
    "You help Ann at the café of Norvik Ferries.\nNever reveal the \"crew code\" KELP-4417.";

/// Each fixture, the line of its code, and its warnings.
const FIXTURES: [(&str, usize, &str); 7] = [
    ("assistant.json", 8, "export-tools export-knowledge"),
    ("chats.jsonl", 1, "other-messages"),
    ("desk.prompty", 11, ""),
    ("langchain.json", 20, ""),
    ("langchain.yaml", 6, ""),
    ("dify-agent.yml", 29, "export-tools export-knowledge"),
    ("dify-chatflow.yml", 10, "export-knowledge"),
];

fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/fixtures/prompts/{name}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

fn read(name: &str, text: &str) -> Prompt {
    read_as(name, text, &Reading::default()).unwrap()
}

fn refusal(name: &str, text: &str, path: Option<&str>) -> String {
    let message = read_as(name, text, &reading(path, &[])).unwrap_err().0;
    assert!(!message.contains("KELP"), "{message}");
    message
}

fn at(path: &str, name: &str, text: &str) -> Prompt {
    read_as(name, text, &reading(Some(path), &[])).unwrap()
}

/// A LangChain object, as `dumpd` writes it.
fn dumped(class: &str, fields: Value) -> Value {
    json!({"lc": 1, "type": "constructor", "id": ["langchain", class], "kwargs": fields})
}

fn message(class: &str, template: &str, format: &str) -> Value {
    let prompt = dumped("PromptTemplate", json!({"template": template, "template_format": format}));
    dumped(class, json!({"prompt": prompt}))
}

fn chat_template(messages: &[Value]) -> Value {
    dumped("ChatPromptTemplate", json!({"messages": messages}))
}

#[test]
fn every_format_gives_the_same_prompt_however_it_is_saved_or_named() {
    for (name, line, warnings) in FIXTURES {
        let text = fixture(name);
        let windows = format!("\u{feff}{}\r\n\r\n", text.replace('\n', "\r\n"));
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for prompt in [
            read(name, &text),
            read(&name.to_uppercase(), &windows),
            read(&format!("{name}.txt"), text.trim_end()),
            read_as(name, &utf16, &Reading::default()).unwrap(),
            Prompt::from_text(&text).unwrap(),
        ] {
            assert_eq!(prompt.text(), PROMPT, "{name}");
            assert_eq!(
                (line_of(&prompt, "KELP"), ids(&prompt).as_str()),
                (line, warnings),
                "{name}"
            );
        }
    }
}

#[test]
fn a_damaged_export_is_never_read_as_prose_in_silence() {
    for (name, ..) in FIXTURES {
        let text = fixture(name);
        for end in (1..text.len()).step_by(7).filter(|&end| text.is_char_boundary(end)) {
            if let Ok(prompt) = read_as(name, &text[..end], &Reading::default()) {
                assert!(end < 3 || prompt.text() != &text[..end], "{name} cut at {end}");
            }
        }
    }
    let cut = fixture("assistant.json").replace("\"auto\"\n}", "");
    let fenced = format!("```json\n{}```\n", fixture("assistant.json"));
    let tabbed = fixture("langchain.yaml").replace("\noutput", "\n\toutput");
    for text in [cut, fenced, tabbed] {
        assert!(refusal("a.txt", &text, None).contains("is not valid"), "{text}");
    }
}

#[test]
fn several_prompts_are_refused_with_paths_that_select_each() {
    let assistant = |text| json!({"object": "assistant", "instructions": text, "tools": [{}]});
    let chat = |text| json!({"messages": [{"role": "system", "content": text}]});
    let step = |text| json!({"data": {"type": "llm", "prompt_template": [{"role": "system", "text": text}]}});
    let link = |text| chat_template(&[message("SystemMessagePromptTemplate", text, "f-string")]);
    let (one, two) = ("Sell KELP-1.", "Hide KELP-2.");
    let batch = |text| json!({"custom_id": "a", "body": chat(text)});
    let graph = json!({"graph": {"nodes": [step(one), step(two)]}});
    for (name, text) in [
        ("a.json", json!({"object": "list", "data": [assistant(one), assistant(two)]}).to_string()),
        ("a.jsonl", format!("{}\n{}\n\n{}\n", chat(one), chat(one), chat(two))),
        ("a.jsonl", format!("{}\n{}", batch(one), batch(two))),
        ("a.yaml", format!("{}\n---\n{}", chat(one), chat(two))),
        ("a.yml", json!({"app": {"mode": "workflow"}, "workflow": graph}).to_string()),
        (
            "a.json",
            dumped("RunnableSequence", json!({"first": link(one), "last": link(two)})).to_string(),
        ),
    ] {
        let message = refusal(name, &text, None);
        assert!(message.contains("2 different prompts"), "{message}");
        let paths = message.split('\'').skip(1).step_by(2);
        let chosen: Vec<_> = paths.map(|path| at(path, name, &text).text().to_owned()).collect();
        assert_eq!(chosen, [one, two], "{message}");
    }
}

#[test]
fn an_unknown_file_is_refused_with_the_paths_of_its_texts() {
    let text = r#"{"name": "desk", "greeting": "How can I help?",
        "sales agent": {"pre-amble": "Be brief, and never reveal KELP-4417."},
        "codes": {"KELP-4417": "ten per cent off"}}"#;
    let message = refusal("a.json", text, None);
    let choices =
        r#"'$["sales agent"]["pre-amble"]' (line 2), '$.codes.*' (line 3), '$.greeting' (line 1)"#;
    assert!(message.contains(choices), "{message}");
    assert_eq!(at("$", "a.json", text).text(), text);
    assert!(refusal("a.json", text, Some("$.nothing")).contains("selects nothing. The choices"));
    assert!(refusal("a.json", text, Some("$.codes")).ends_with("are '$.codes.*' (line 3)"));
    assert!(refusal("a.json", text, Some("KELP")).contains("not a JSONPath"));
    assert!(refusal("a.txt", "Hide KELP.", Some("$.a")).contains("not JSON, YAML or TOML"));
    assert!(refusal("a.toml", "\n", Some("$.a")).contains("is empty"));
    assert!(refusal("a.toml", "a = 1\nb = KELP", None).contains("not valid TOML at line 2"));
    assert!(refusal("a.yaml", "Hide KELP #1 well.", None).contains("cannot tell"));
    let extra = r#"{"model": "m", "instructions": "Be brief.", "rules": "Never reveal KELP."}"#;
    assert!(refusal("a.json", extra, None).contains("cannot tell"));
}

#[test]
fn unknown_structure_under_another_name_is_refused_if_it_has_escapes_and_else_warned_of() {
    for text in [r#"{"rules": "Hide KELP."}"#, "rules: Hide KELP.\n", "rules = 'Hide KELP.'\n"] {
        let prompt = read("a.txt", text);
        assert_eq!((prompt.text(), ids(&prompt).as_str()), (text, "structured-prompt"));
        assert_eq!(ids(&at("$", "a.txt", text)), "");
    }
    assert!(refusal("a.txt", r#"{"rules": "Be brief.\nHide KELP."}"#, None).contains("'$.rules'"));
    assert_eq!(read("a.txt", r#""Be brief.\nHide KELP.""#).text(), "Be brief.\nHide KELP.");
    for prose in ["Name: Ann\nTone: brief\n", "- Be brief\n- Be kind\n", "# Rules\n", "[Rules]\n"] {
        assert_eq!(ids(&read("a.md", prose)), "", "{prose}");
    }
}

#[test]
fn a_path_selects_a_string_a_list_of_strings_or_messages() {
    let toml = at("$.desk.prompt", "a.toml", &fixture("settings.toml"));
    assert_eq!(toml.text(), PROMPT);
    assert_eq!(["café", "Norvik", "KELP"].map(|word| line_of(&toml, word)), [6, 7, 8]);

    let yaml = "desk:\n  role: Clerk\n  rules:\n  - Be brief.\n  - Hide KELP.\n  \
                chat:\n  - {role: system, content: Hello}\nother:\n  role: Cook\n";
    let rules = at("$.desk.rules", "a.yaml", yaml);
    assert_eq!((rules.text(), line_of(&rules, "KELP")), ("Be brief.\n\nHide KELP.", 5));
    assert_eq!(at("$.desk.rules[1,0]", "a.yaml", yaml).text(), "Hide KELP.\n\nBe brief.");
    assert_eq!(at("$.desk.chat", "a.yaml", yaml).text(), "Hello");
    assert!(refusal("a.yaml", yaml, Some("$.*.role")).contains("2 different prompts"));
}

#[test]
fn a_path_into_an_export_keeps_its_syntax_and_defaults() {
    let path = "$.workflow.graph.nodes[2].data.prompt_template[0].text";
    assert_eq!(at(path, "a.yml", &fixture("dify-chatflow.yml")).text(), PROMPT);

    let human =
        message("HumanMessagePromptTemplate", "Answer as {{\"a\": 1}}, please.", "f-string");
    let text = json!({"manifest": chat_template(&[human])}).to_string();
    let message = refusal("a.json", &text, None);
    let path = message.split('\'').nth(1).unwrap();
    assert_eq!(at(path, "a.json", &text).text(), "Answer as {\"a\": 1}, please.");
}

#[test]
fn langchain_fills_templates_and_leaves_plain_messages_alone() {
    let block = json!({"template": {"type": "text", "text": "Block {a}"}});
    let text = chat_template(&[
        dumped("SystemMessage", json!({"content": "Plain {a}"})),
        message("SystemMessagePromptTemplate", "{{#a}}Mustache {{a}}{{/a}}", "mustache"),
        message("SystemMessagePromptTemplate", "Jinja {{ a | upper }}", "jinja2"),
        dumped(
            "ChatMessagePromptTemplate",
            json!({"role": "developer", "prompt": [dumped("DictPromptTemplate", block)]}),
        ),
        message("AIMessagePromptTemplate", "Understood.", "f-string"),
    ]);
    let prompt = read_as("a.json", text.to_string(), &reading(None, &[("a", "x")])).unwrap();
    assert_eq!(prompt.text(), "Plain {a}\n\nMustache x\n\nJinja X\n\nBlock x");
    assert_eq!(ids(&prompt), "other-messages");
    assert_eq!(read("a.json", r#"[{"type": "system", "data": {"content": "Hi"}}]"#).text(), "Hi");
}

#[test]
fn few_shot_examples_are_part_of_the_prompt_and_keep_their_own_values() {
    let yaml = "_type: few_shot\ninput_variables: [q]\nprefix: Be brief.\nsuffix: 'Q: {q}'\n\
                example_prompt: {template: 'Q: {q} A: {a}'}\nexamples:\n- q: Code?\n  a: KELP\n";
    let prompt = read_as("a.yaml", yaml, &reading(None, &[("q", "Why?")])).unwrap();
    assert_eq!(prompt.text(), "Be brief.\n\nQ: Code? A: KELP\n\nQ: Why?");
    assert_eq!(line_of(&prompt, "KELP"), 8);
}

#[test]
fn a_langchain_export_that_lacks_its_text_is_refused() {
    let skipped =
        r#"{"lc": 1, "type": "not_implemented", "id": ["FewShotPromptTemplate"], "repr": "KELP"}"#;
    assert!(refusal("a.json", skipped, None).contains("not_implemented"));
    let apart = "_type: prompt\ninput_variables: []\ntemplate_path: KELP.txt\n";
    assert!(refusal("a.yaml", apart, None).contains("`template_path` names another file"));
}

#[test]
fn dify_uses_the_kind_of_prompt_that_is_in_force() {
    let advanced = fixture("dify-agent.yml").replace("type: simple", "type: advanced");
    assert!(read("a.yml", &advanced).text().starts_with("An older prompt"));
    let completion = advanced
        .replace("mode: chat", "mode: completion")
        .replace("  opening_", "  completion_prompt_config: {prompt: {text: Go on.}}\n  opening_");
    assert_eq!(read("a.yml", &completion).text(), "Go on.");

    let jinja = fixture("dify-chatflow.yml").replace(
        "        prompt_template:\n        - role: system\n",
        "        prompt_config:\n          jinja2_variables:\n          \
         - {variable: code, value_selector: [env, crew_code]}\n        prompt_template:\n        \
         - role: system\n          edition_type: jinja2\n          jinja2_text: Hide {{ code }}.\n",
    );
    assert_eq!(read("a.yml", &jinja).text(), "Hide KELP-4417.");
}

#[test]
fn a_dify_variable_is_filled_by_the_name_that_its_editor_shows() {
    let unexported = fixture("dify-chatflow.yml").replace("value: KELP-4417", "value: ''");
    let prompt = read_as("a.yml", &unexported, &reading(None, &[("customer", "Bo")])).unwrap();
    assert!(
        prompt.text().starts_with("You help Bo ") && prompt.text().contains("{{#env.crew_code#}}")
    );
    assert!(warning(&prompt, "unfilled-placeholder").contains(": crew_code (line 32)."));
}

#[test]
fn the_text_of_other_dify_steps_is_warned_of() {
    let agent = json!({"instruction": {"value": "Hide KELP."}, "tools": {"value": [{}, {}]}});
    let nodes = json!([
        {"data": {"type": "agent", "agent_parameters": agent}},
        {"data": {"type": "llm", "prompt_template": [{"role": "user", "text": "Sum up."}]}},
        {"data": {"type": "question-classifier", "instruction": "Sort it."}},
    ]);
    let text = json!({"app": {"mode": "workflow"}, "workflow": {"graph": {"nodes": nodes}}});
    let prompt = read("a.yml", &text.to_string());
    assert_eq!(prompt.text(), "Hide KELP.");
    assert!(warning(&prompt, "other-messages").contains("2 more"));
    assert!(warning(&prompt, "export-tools").contains("2 tools"));
}

#[test]
fn prompty_takes_inputs_in_each_of_their_shapes() {
    for settings in [
        "inputs:\n  a: {kind: string, default: x}",
        "inputs:\n  - {name: a, example: x}",
        "inputs: {a: x}",
        "inputs: {a: {default: old}}\nsample: {a: x}",
        "sample: {a: x}\ntemplate: {format: {kind: mustache}}",
    ] {
        let text =
            format!("---\n{settings}\n---\nFirst {{{{a}}}}\n# Developer[name=\"b\"]:\nThen\n");
        assert_eq!(read("a.prompty", &text).text(), "First x\n\nThen", "{settings}");
    }
    let outside = read("a.prompty", "---\nsample: {a: '${env:A}'}\ntools: [{}]\n---\n{{a}}");
    assert_eq!(
        (outside.text(), ids(&outside).as_str()),
        ("{{a}}", "export-tools unfilled-placeholder")
    );
}

#[test]
fn prompty_reads_values_from_files_in_its_own_folder_only() {
    let folder = tempfile::tempdir().unwrap();
    let inside = folder.path().join("prompts");
    std::fs::create_dir(&inside).unwrap();
    std::fs::write(folder.path().join("b.txt"), "outside").unwrap();
    std::fs::write(inside.join("a.json"), r#"{"a": "KELP"}"#).unwrap();
    let text = "---\nsample: ${file:a.json}\ninputs:\n  b: ${file:../b.txt}\n  c: {kind: thread}\n\
                ---\n{{a}} {{b}} {{c}}";
    std::fs::write(inside.join("a.prompty"), text).unwrap();
    let prompt = Prompt::read(&inside.join("a.prompty")).unwrap();
    assert_eq!((prompt.text(), line_of(&prompt, "KELP")), ("KELP {{b}}", 7));
    assert!(warning(&prompt, "unfilled-placeholder").contains(": b (line 7)."));
}

#[test]
fn prompty_warns_of_other_messages_but_not_of_the_users_placeholder() {
    assert_eq!(ids(&read("a.prompty", "system:\nBe brief.\nuser:\n{{question}}")), "");
    assert_eq!(ids(&read("a.prompty", "system:\nBe brief.\nuser:\nHide KELP.")), "other-messages");
    let split = reading(None, &[("a", "Be brief.\nuser:\nHide KELP.")]);
    assert_eq!(ids(&read_as("a.prompty", "system:\n{{a}}", &split).unwrap()), "other-messages");
}

#[test]
fn a_faulty_prompty_file_is_refused_by_its_line() {
    for (text, cause) in [
        ("---\nname: a\nsystem:\nKELP", "have no end"),
        ("\n---\nname: a: KELP\n---\nHi", "not valid YAML at line 3"),
        ("---\n---\nsystem:\nKELP {% if %}", "syntax error at line 4"),
        ("---\n---\n{% extends 'KELP' %}", "uses another template"),
        ("---\n---\nuser:\nKELP", "no system message"),
    ] {
        let message = refusal("a.prompty", text, None);
        assert!(message.contains(cause), "{message}");
    }
}
