//! Dify's DSL: an app with one prompt, or a workflow with one in each step that calls a model.

use serde_json::{Map, Value};

use super::{Candidate, Part, is_system_role, list};
use crate::prompt::structured::{children, descendants};
use crate::prompt::template::Syntax;

pub(super) fn read(node: &Value) -> Result<Vec<Candidate<'_>>, String> {
    if !node["app"]["mode"].is_string() {
        return Ok(Vec::new());
    }
    Ok(match node.get("model_config") {
        Some(settings @ Value::Object(_)) => vec![app(settings)],
        _ => workflow(&node["workflow"]),
    })
}

/// An export keeps the fields of the other kinds of prompt, whose text may be out of date.
fn app(settings: &Value) -> Candidate<'_> {
    let mut candidate = Candidate::new(settings);
    if settings["prompt_type"] != "advanced" {
        candidate.add_message(true, [Part::new(&settings["pre_prompt"], Syntax::Dify)]);
    } else if settings["model"]["mode"] == "completion" {
        add_template(&settings["completion_prompt_config"]["prompt"], &mut candidate);
    } else {
        add_template(&settings["chat_prompt_config"]["prompt"], &mut candidate);
    }
    for field in list(&settings["user_input_form"]).iter().flat_map(children) {
        add_default(&mut candidate.defaults, "", &field["variable"], &field["default"]);
    }
    let tools = list(&settings["agent_mode"]["tools"]);
    candidate.unused.tools = tools.iter().filter(|tool| tool["enabled"] == true).count();
    candidate.unused.has_knowledge =
        descendants(settings).any(|inner| inner["dataset"]["enabled"] == true);
    candidate
}

fn workflow(workflow: &Value) -> Vec<Candidate<'_>> {
    let nodes = list(&workflow["graph"]["nodes"]);
    let steps = || nodes.iter().map(|node| &node["data"]);
    let defaults = workflow_defaults(workflow, nodes);
    let tools = steps().filter(|step| step["type"] == "tool" || step["type"] == "http-request");
    let tools = tools.count();
    let has_knowledge = steps().any(|step| step["type"] == "knowledge-retrieval");

    let mut candidates = Vec::new();
    for step in steps() {
        let mut candidate = Candidate::new(step);
        match step["type"].as_str() {
            Some("llm") => add_template(&step["prompt_template"], &mut candidate),
            Some("agent") => {
                let instruction = &step["agent_parameters"]["instruction"]["value"];
                candidate.add_message(true, [Part::new(instruction, Syntax::Dify)]);
            }
            Some("question-classifier" | "parameter-extractor") if is_set(&step["instruction"]) => {
                candidate.add_message(false, [Part::new(&step["instruction"], Syntax::Dify)]);
            }
            _ => continue,
        }
        candidate.defaults = defaults.clone();
        // A Jinja template calls the workflow's variables by names of its own.
        for alias in list(&step["prompt_config"]["jinja2_variables"]) {
            let path: Vec<_> =
                children(&alias["value_selector"]).filter_map(Value::as_str).collect();
            let value = defaults.get(&path.join(".")).unwrap_or(&Value::Null);
            add_default(&mut candidate.defaults, "", &alias["variable"], value);
        }
        candidate.unused.tools = tools + list(&step["agent_parameters"]["tools"]["value"]).len();
        candidate.unused.has_knowledge = has_knowledge;
        candidates.push(candidate);
    }
    candidates
}

/// By the names that templates use, such as `env.floor`.
fn workflow_defaults(workflow: &Value, nodes: &[Value]) -> Map<String, Value> {
    let mut defaults = Map::new();
    for (prefix, key) in
        [("env.", "environment_variables"), ("conversation.", "conversation_variables")]
    {
        for variable in list(&workflow[key]) {
            add_default(&mut defaults, prefix, &variable["name"], &variable["value"]);
        }
    }
    for start in nodes.iter().filter(|node| node["data"]["type"] == "start") {
        let prefix = format!("{}.", start["id"].as_str().unwrap_or_default());
        for field in list(&start["data"]["variables"]) {
            add_default(&mut defaults, &prefix, &field["variable"], &field["default"]);
        }
    }
    defaults
}

fn add_default(defaults: &mut Map<String, Value>, prefix: &str, name: &Value, value: &Value) {
    if let Some(name) = name.as_str().filter(|_| is_set(value)) {
        defaults.insert(format!("{prefix}{name}"), value.clone());
    }
}

/// Dify writes "" for a field that was left empty, and for a secret that it did not export.
fn is_set(value: &Value) -> bool {
    !value.is_null() && value != ""
}

/// A list of messages for a chat model, or a single text for a completion model.
fn add_template<'a>(template: &'a Value, candidate: &mut Candidate<'a>) {
    for message in template.as_array().map_or(std::slice::from_ref(template), Vec::as_slice) {
        let part = if message["edition_type"] == "jinja2" && is_set(&message["jinja2_text"]) {
            Part::new(&message["jinja2_text"], Syntax::Jinja)
        } else {
            Part::new(&message["text"], Syntax::Dify)
        };
        candidate.add_message(message["role"].as_str().is_none_or(is_system_role), [part]);
    }
}
