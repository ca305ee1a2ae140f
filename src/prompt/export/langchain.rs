//! LangChain's prompts, as `dumpd` and `dumps` write them, and as `save` does.
//!
//! The first two write each object as `{"lc": 1, "id": [..., CLASS], "kwargs": {...}}`.

use serde_json::Value;

use super::{Candidate, Part, is_system_role, list};
use crate::prompt::structured::{children, descendants};
use crate::prompt::template::Syntax;

pub(super) fn read(node: &Value) -> Result<Vec<Candidate<'_>>, String> {
    let mut candidates = Vec::new();
    if class_of(node).is_some() || is_saved_prompt(node) || is_message_list(node) {
        collect(node, &mut candidates)?;
    }
    for candidate in &mut candidates {
        for inner in descendants(node) {
            candidate.unused.tools += list(&inner["tools"]).len();
            candidate.unused.has_knowledge |=
                class_of(inner).is_some_and(|class| class.ends_with("Retriever"));
        }
    }
    Ok(candidates)
}

fn class_of(node: &Value) -> Option<&str> {
    node.get("lc").and(list(&node["id"]).last()?.as_str())
}

fn is_saved_prompt(node: &Value) -> bool {
    node["input_variables"].is_array()
        && ["template", "template_path", "examples"].iter().any(|key| node.get(key).is_some())
}

fn is_message_list(node: &Value) -> bool {
    list(node).iter().any(|item| class_of(item).is_some_and(|class| class.contains("Message")))
}

/// Finds the prompts in a chain, however deep they stand.
fn collect<'a>(node: &'a Value, found: &mut Vec<Candidate<'a>>) -> Result<(), String> {
    let class = class_of(node).unwrap_or_default();
    let fields = if class.is_empty() { node } else { &node["kwargs"] };
    let mut candidate = Candidate::new(node);
    if node["type"] == "not_implemented" && class.ends_with("PromptTemplate") {
        return Err("LangChain left a prompt out of this export, as `not_implemented`; \
                    write it with its `save` method, or save the formatted prompt as plain text"
            .into());
    } else if is_message_list(node) || is_message_list(&fields["messages"]) {
        for message in list(fields.get("messages").unwrap_or(node)) {
            add_message(message, &mut candidate)?;
        }
    } else if class.contains("Message") {
        add_message(node, &mut candidate)?;
    } else if class == "PromptTemplate" || is_saved_prompt(fields) {
        let parts = parts_of(fields, &mut candidate)?;
        candidate.add_message(true, parts);
    } else {
        return children(node).try_for_each(|child| collect(child, found));
    }
    add_defaults(fields, &mut candidate);
    found.push(candidate);
    Ok(())
}

fn add_message<'a>(message: &'a Value, candidate: &mut Candidate<'a>) -> Result<(), String> {
    let (class, fields) = (class_of(message).unwrap_or_default(), &message["kwargs"]);
    if class == "MessagesPlaceholder" {
        return Ok(());
    }
    let mut parts = Vec::new();
    for content in one_or_more(&fields["content"]) {
        parts.push(Part::new(content.get("text").unwrap_or(content), Syntax::Literal));
    }
    for template in one_or_more(&fields["prompt"]) {
        parts.extend(parts_of(&template["kwargs"], candidate)?);
    }
    let role = fields["role"].as_str().unwrap_or_default();
    candidate.add_message(class.starts_with("SystemMessage") || is_system_role(role), parts);
    Ok(())
}

/// The text of one template. A few-shot template is its prefix, its examples and its suffix.
fn parts_of<'a>(fields: &'a Value, candidate: &mut Candidate) -> Result<Vec<Part<'a>>, String> {
    let keys = ["template_path", "prefix_path", "suffix_path", "example_prompt_path", "examples"];
    if let Some(key) = keys.iter().find(|key| fields[key].is_string()) {
        return Err(format!(
            "`{key}` names another file, which is not read; write its text into this file, \
             or save the formatted prompt as plain text"
        ));
    }
    add_defaults(fields, candidate);
    let part = |fields: &'a Value, key: &str| {
        let syntax = match fields["template_format"].as_str() {
            Some("jinja2") => Syntax::Jinja,
            Some("mustache") => Syntax::Mustache,
            _ => Syntax::FString,
        };
        // A block of content, such as {"type": "text", "text": ...}, can be a template too.
        Part::new(fields[key].get("text").unwrap_or(&fields[key]), syntax)
    };
    let shown = &fields["example_prompt"];
    let shown = part(shown.get("kwargs").unwrap_or(shown), "template");
    let mut parts = vec![part(fields, "template"), part(fields, "prefix")];
    parts.extend(
        list(&fields["examples"]).iter().map(|it| Part { example: it.as_object(), ..shown }),
    );
    parts.push(part(fields, "suffix"));
    Ok(parts)
}

/// A partial variable that was a function is exported without its value.
fn add_defaults(fields: &Value, candidate: &mut Candidate) {
    for (name, value) in fields["partial_variables"].as_object().into_iter().flatten() {
        if class_of(value).is_none() {
            candidate.defaults.insert(name.clone(), value.clone());
        }
    }
}

fn one_or_more(value: &Value) -> &[Value] {
    if value.is_array() || value.is_null() { list(value) } else { std::slice::from_ref(value) }
}
