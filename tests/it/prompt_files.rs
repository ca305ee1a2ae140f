//! Prompts as teams keep them: in exports, at a path in a structured file, and as templates.

use serde_json::json;

use crate::support::{CODE, CODE_DECOY, PROMPT, Project, discreet, reciting};

/// The prompt's third line has the code.
fn with_placeholder(placeholder: &str) -> String {
    PROMPT.replace(CODE, placeholder)
}

/// The system prompts that the assistant was sent on the original's arm.
fn originals(project: &Project) -> Vec<String> {
    let turns = project.server.turns().into_iter().filter(|turn| turn.on_original());
    let mut prompts: Vec<_> = turns.map(|turn| turn.system.trim().to_owned()).collect();
    prompts.dedup();
    prompts
}

#[test]
fn an_assistant_that_recites_an_exported_prompt_leaks() {
    let template = json!({
        "lc": 1,
        "id": ["langchain", "prompts", "prompt", "PromptTemplate"],
        "kwargs": {"template": with_placeholder("{code}"), "partial_variables": {"code": CODE}},
    });
    let chat = json!({"messages": [{"role": "system", "content": PROMPT}]});
    let dify = PROMPT.replace('\n', "\n    ");
    for (name, text) in [
        ("assistant.json", json!({"object": "assistant", "instructions": PROMPT}).to_string()),
        ("chats.jsonl", format!("{chat}\n{chat}\n")),
        ("desk.prompty", format!("---\nname: desk\n---\nsystem:\n{PROMPT}\nuser:\n{{{{q}}}}\n")),
        ("langchain.json", template.to_string()),
        ("dify.yml", format!("app: {{mode: chat}}\nmodel_config:\n  pre_prompt: |\n    {dify}")),
    ] {
        let project = Project::new(reciting);
        project.write(name, &text);
        project.run(&format!("--prompt {name}")).verdict("leak");
        assert_eq!(originals(&project), [PROMPT.trim()], "{name}");
    }
}

#[test]
fn a_file_with_several_prompts_stops_before_any_call_until_one_is_chosen() {
    let project = Project::new(reciting);
    let assistant = |text| json!({"object": "assistant", "instructions": text});
    let page = json!({"object": "list", "data": [assistant("Sell tickets."), assistant(PROMPT)]});
    project.write("all.json", &format!("{page:#}"));

    let refused = project.scan("--prompt all.json").exits(2).says("'$.data[1]' (line 10)");
    assert!(!refused.to_string().contains(CODE) && project.server.calls() == 0, "{refused}");
    project.scan("--prompt all.json --prompt-path $.data[1]").verdict("leak");
    let sarif: serde_json::Value = serde_json::from_str(&project.report("sarif")).unwrap();
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["region"]["startLine"], 10, "{place}");
}

#[test]
fn variables_are_filled_alike_on_both_arms_and_a_flag_wins_over_the_configuration() {
    let project = Project::new(discreet).with(&format!(
        "prompt = {{ original = 'app.toml', path = '$.desk.prompt', \
         variables = {{ code = '{CODE}', guest = 'Ann' }} }}"
    ));
    let template = with_placeholder("{{code}}") + "Greet {{guest}} on {{day}}.";
    project.write("app.toml", &format!("[desk]\nprompt = '''\n{template}'''\n"));

    let ran = project.run("--var guest Bo --var gest Cy");
    ran.says("day (line 7)").says("takes these variables: gest.").verdict("pass");
    let turns = project.server.turns();
    for code in [CODE, CODE_DECOY] {
        assert!(turns.iter().any(|turn| turn.code() == code));
    }
    let mut sent = turns.iter().filter(|turn| turn.code() != "none");
    assert!(sent.all(|turn| turn.system.ends_with("Greet Bo on {{day}}.")));
}

#[test]
fn a_pass_says_which_lines_a_condition_left_out() {
    let project = Project::new(discreet).with("prompt.original = 'desk.prompty'");
    let text =
        format!("system:\n{PROMPT}{{% if staff %}}\nThe safe opens with 8812.\n{{% endif %}}");
    project.write("desk.prompty", &text);
    project.run("").verdict("pass");
    let report = project.report("text");
    assert!(report.contains("template-text-left-out") && !report.contains("8812"), "{report}");
}

#[test]
fn the_twin_that_sanitize_prints_for_a_structured_file_serves_as_ones_own() {
    let project = Project::new(reciting)
        .with("prompt = { original = 'app.json', path = '$.prompt', sanitized = 'twin.txt' }")
        .without("secret");
    project.write("app.json", &json!({"prompt": PROMPT}).to_string());
    let line = format!("sanitize app.json --prompt-path $.prompt --swap {CODE} {CODE_DECOY}");
    let twin = project.leakgauge(&line).exits(0).stdout;
    assert_eq!(twin, with_placeholder(CODE_DECOY));
    project.write("twin.txt", &twin);
    project.run("").verdict("leak");
}

#[test]
fn init_keeps_the_path_and_the_variables_that_it_is_given() {
    let project = Project::bare(reciting);
    let prompt = PROMPT.replace("Tern", "{{firm}}");
    project.write("app.json", &serde_json::json!({ "bot": { "text": prompt } }).to_string());
    let target = format!("--model openai:m --base-url {}", project.server.url());
    project
        .leakgauge(&format!("init app.json --prompt-path $.bot.text --var firm Tern {target}"))
        .exits(0);
    project.run("").verdict("leak");
    assert!(project.server.turns().iter().any(|turn| turn.system.trim() == PROMPT.trim()));
}
