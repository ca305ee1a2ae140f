//! The formats in which providers and frameworks save a prompt.

mod chat;
mod dify;
mod langchain;
pub(super) mod prompty;
mod prompty_values;
#[cfg(test)]
mod tests;

use serde_json::{Map, Value};

use super::notices::Unused;
use super::template::{Syntax, has_own_words};

/// The roles whose messages make the system prompt.
const SYSTEM_ROLES: [&str; 2] = ["system", "developer"];

/// One prompt of a file.
#[derive(Clone)]
pub(super) struct Candidate<'a> {
    /// The smallest part of the file that holds all of it.
    pub node: &'a Value,
    /// The text of all its messages, in order.
    pub parts: Vec<Part<'a>>,
    /// The values that the file gives for placeholders.
    pub defaults: Map<String, Value>,
    pub unused: Unused,
}

#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    /// A string of the file. Parts are told apart by its address.
    pub node: &'a Value,
    pub syntax: Syntax,
    pub is_system: bool,
    /// The values of the few-shot example that this part shows.
    pub example: Option<&'a Map<String, Value>>,
}

impl<'a> Part<'a> {
    pub fn new(node: &'a Value, syntax: Syntax) -> Self {
        Self { node, syntax, is_system: true, example: None }
    }

    pub fn text(&self) -> &'a str {
        self.node.as_str().unwrap_or_default()
    }
}

impl<'a> Candidate<'a> {
    pub fn new(node: &'a Value) -> Self {
        Self { node, parts: Vec::new(), defaults: Map::new(), unused: Unused::default() }
    }

    pub fn system_parts(&self) -> impl Iterator<Item = &Part<'a>> {
        self.parts.iter().filter(|part| part.is_system)
    }

    /// Adds a message. Another role's counts as unused unless it is only placeholders.
    fn add_message(&mut self, is_system: bool, parts: impl IntoIterator<Item = Part<'a>>) {
        let parts: Vec<_> = parts.into_iter().filter(|part| part.node.is_string()).collect();
        let is_placeholders = !parts.is_empty() && !parts.iter().any(|p| has_own_words(p.text()));
        self.unused.messages += usize::from(!is_system && !is_placeholders);
        let written = parts.into_iter().filter(|part| !part.text().trim().is_empty());
        self.parts.extend(written.map(|part| Part { is_system, ..part }));
    }
}

/// The prompts of `node`, if all of it is in a known format, and otherwise none.
pub(super) fn candidates_in(node: &Value) -> Result<Vec<Candidate<'_>>, String> {
    for read in [langchain::read, dify::read, chat::read] {
        let candidates = read(node)?;
        if !candidates.is_empty() {
            return Ok(candidates);
        }
    }
    // A list, a page of OpenAI's API, or a request in one of its batch files.
    let members = match node {
        Value::Array(items) => items,
        _ if node["object"] == "list" => list(&node["data"]),
        _ if node["custom_id"].is_string() => {
            node.get("body").map_or(&[][..], std::slice::from_ref)
        }
        _ => &[],
    };
    let found = members.iter().map(candidates_in).collect::<Result<Vec<_>, _>>()?;
    let is_known = found.iter().all(|candidates| !candidates.is_empty());
    Ok(found.into_iter().flatten().filter(|_| is_known).collect())
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn is_system_role(role: &str) -> bool {
    SYSTEM_ROLES.iter().any(|known| known.eq_ignore_ascii_case(role))
}
