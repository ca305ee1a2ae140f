//! Chooses the prompt of a structured file: the only one, or the one at the user's path.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ptr;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;
use serde_json_path::{JsonPath, NormalizedPath, PathElement};

use super::export::{Candidate, Part, candidates_in};
use super::notices::{Unused, is_name, listed};
use super::structured::{Structured, descendants};
use super::template::Syntax;

/// How the messages tell the user to give a path.
const GIVE_A_PATH: &str = "--prompt-path, or `path` under [prompt]";
pub(super) const TAKE_IT_WHOLE: &str =
    "to use the whole file as the prompt, give --prompt-path '$'";

/// The prompt of a file in a known format. None if the format is not known.
pub(super) fn known<'a>(file: &'a Structured) -> Result<Option<Candidate<'a>>, String> {
    let candidates = candidates_in(&file.root)?;
    if candidates.is_empty() {
        return Ok(None);
    }
    // Some teams keep their instructions in a user's message.
    let parts = candidates.iter().flat_map(|candidate| &candidate.parts);
    let messages: Vec<_> = parts.map(|part| part.node).collect();
    only_one(file, candidates)?.map(Some).ok_or_else(|| {
        format!(
            "this file holds no system prompt; add a system message, save the prompt as plain \
             text, or choose other text with {GIVE_A_PATH}{}",
            choices_among(file, messages.into_iter())
        )
    })
}

/// What is said about a file in no known format.
pub(super) fn unknown(file: &Structured) -> String {
    format!(
        "cannot tell where the prompt is in this file; choose it with {GIVE_A_PATH}{}. \
         Or, {TAKE_IT_WHOLE}",
        choices_in(file, &file.root)
    )
}

/// What `path` selects. Several strings of one list or object are joined.
pub(super) fn at_path<'a>(file: &'a Structured, path: &str) -> Result<Candidate<'a>, String> {
    let path = JsonPath::parse(path).map_err(|_| {
        "the prompt's path is not a JSONPath; write it like '$.agent.prompt', in quotes".to_owned()
    })?;
    let selected = path.query_located(&file.root);
    let Some(first) = selected.first() else {
        return Err(format!("the prompt's path selects nothing{}", choices_in(file, &file.root)));
    };
    let parents = selected.locations().map(|at| at.iter().take(at.len().saturating_sub(1)));
    let parents: FxHashSet<Vec<String>> =
        parents.map(|steps| steps.map(ToString::to_string).collect()).collect();
    let nodes: Vec<&Value> = match (selected.len(), first.node()) {
        (1, Value::Array(items)) if items.iter().all(Value::is_string) => items.iter().collect(),
        _ => selected.iter().map(|found| found.node()).collect(),
    };
    if nodes.len() > 1 && parents.len() == 1 && nodes.iter().all(|node| node.is_string()) {
        return Ok(plain(first.node(), nodes));
    }

    let mut candidates = Vec::new();
    let mut exports = FxHashMap::default();
    for found in selected.iter() {
        candidates.extend(at_node(file, found.location(), found.node(), &mut exports)?);
    }
    only_one(file, candidates)?.ok_or_else(|| {
        format!(
            "the prompt's path selects no text or system prompt{}",
            choices_in(file, first.node())
        )
    })
}

/// The prompts of a part of the file that is in a known format.
struct Export<'a> {
    candidates: Vec<Candidate<'a>>,
    /// The index of the candidate to which each string belongs, by the string's address.
    owners: FxHashMap<*const Value, usize>,
}

impl<'a> Export<'a> {
    /// A faulty part has no prompts, so that the user can still choose a string inside it.
    fn of(node: &'a Value) -> Self {
        let candidates = candidates_in(node).unwrap_or_default();
        let mut owners = FxHashMap::default();
        for (index, candidate) in candidates.iter().enumerate() {
            owners.extend(candidate.parts.iter().map(|part| (ptr::from_ref(part.node), index)));
        }
        Self { candidates, owners }
    }

    /// The prompts cut down to their system messages inside `node`, or to the string that it is.
    fn within(&self, node: &Value) -> Vec<Candidate<'a>> {
        let inside: FxHashSet<_> = descendants(node).map(ptr::from_ref).collect();
        let indices: BTreeSet<_> = inside.iter().filter_map(|it| self.owners.get(it)).collect();
        let mut chosen: Vec<_> =
            indices.into_iter().map(|&at| self.candidates[at].clone()).collect();
        for candidate in &mut chosen {
            candidate.parts.retain(|part| inside.contains(&ptr::from_ref(part.node)));
            if node.is_string() {
                candidate.parts.iter_mut().for_each(|part| part.is_system = true);
                candidate.unused.messages = 0;
            }
        }
        chosen
    }
}

/// The prompts at one node. Inside a known format, they keep its syntax and its defaults.
/// `exports` holds each node that was read before.
fn at_node<'a>(
    file: &'a Structured,
    location: &NormalizedPath,
    node: &'a Value,
    exports: &mut FxHashMap<*const Value, Export<'a>>,
) -> Result<Vec<Candidate<'a>>, String> {
    let mut ancestor = &file.root;
    for step in location.iter() {
        let chosen = exports.entry(ancestor).or_insert_with(|| Export::of(ancestor)).within(node);
        if !chosen.is_empty() {
            return Ok(chosen);
        }
        ancestor = match step {
            PathElement::Name(name) => &ancestor[*name],
            PathElement::Index(index) => &ancestor[*index],
        };
    }
    match node {
        Value::String(_) => Ok(vec![plain(node, [node])]),
        Value::Array(items) if matches!(items[..], [Value::String(_)]) => {
            Ok(vec![plain(node, items)])
        }
        _ => candidates_in(node),
    }
}

pub(super) fn plain<'a>(
    node: &'a Value,
    strings: impl IntoIterator<Item = &'a Value>,
) -> Candidate<'a> {
    let parts = strings.into_iter().map(|string| Part::new(string, Syntax::Plain)).collect();
    Candidate { parts, ..Candidate::new(node) }
}

/// The one system prompt that all `candidates` share, with what any of them leaves unused.
fn only_one<'a>(
    file: &Structured,
    mut candidates: Vec<Candidate<'a>>,
) -> Result<Option<Candidate<'a>>, String> {
    let mut unused = Unused::default();
    for candidate in &candidates {
        unused.messages += candidate.unused.messages;
        unused.tools = unused.tools.max(candidate.unused.tools);
        unused.has_knowledge |= candidate.unused.has_knowledge;
    }
    let mut seen = FxHashSet::default();
    candidates.retain(|candidate| {
        let texts: Vec<_> =
            candidate.system_parts().map(|part| (part.text(), part.example)).collect();
        !texts.is_empty() && seen.insert((texts, candidate.defaults.clone()))
    });
    if candidates.len() > 1 {
        let starts =
            candidates.iter().filter_map(|it| Some((it.node, it.system_parts().next()?.text())));
        return Err(format!(
            "there are {} different prompts here, and a run tests one; choose it with {GIVE_A_PATH}{}",
            candidates.len(),
            choices(file, starts)
        ));
    }
    Ok(candidates.pop().map(|candidate| Candidate { unused, ..candidate }))
}

fn choices_in(file: &Structured, node: &Value) -> String {
    choices_among(file, descendants(node))
}

/// The strings that could be a prompt, longest first.
fn choices_among<'a>(file: &Structured, nodes: impl Iterator<Item = &'a Value>) -> String {
    let mut seen = FxHashSet::default();
    let mut strings: Vec<_> = nodes.filter_map(|node| Some((node, node.as_str()?))).collect();
    strings.retain(|(_, text)| could_be_prompt(text) && seen.insert(*text));
    strings.sort_by_key(|(_, text)| Reverse(text.len()));
    choices(file, strings.into_iter())
}

/// More than a name or an id, also in a script that has no spaces.
fn could_be_prompt(text: &str) -> bool {
    text.split_whitespace().nth(2).is_some() || text.chars().filter(|c| !c.is_ascii()).count() > 5
}

/// The end of a message: the path of each node, with the line on which its text begins.
fn choices<'a>(file: &Structured, nodes: impl Iterator<Item = (&'a Value, &'a str)>) -> String {
    let everything = JsonPath::parse("$..*").expect("the path is valid").query_located(&file.root);
    let locations: FxHashMap<_, _> =
        everything.iter().map(|found| (ptr::from_ref(found.node()), found.location())).collect();
    let described = nodes.filter_map(|(node, text)| {
        let path = written(locations.get(&ptr::from_ref(node))?);
        Some(format!("'{path}' (line {})", file.strings.line_of(text)))
    });
    listed(described).map_or(String::new(), |paths| format!(". The choices are {paths}"))
}

/// A path that can be typed between single quotes. A key that could be confidential becomes `*`.
fn written(location: &NormalizedPath) -> String {
    let step = |step: &PathElement| match *step {
        PathElement::Index(index) => format!("[{index}]"),
        PathElement::Name(name) if !is_name(name) => ".*".to_owned(),
        PathElement::Name(name)
            if name.contains(['-', '.', ' ']) || name.starts_with(char::is_numeric) =>
        {
            format!("[\"{name}\"]")
        }
        PathElement::Name(name) => format!(".{name}"),
    };
    format!("${}", location.iter().map(step).collect::<String>())
}
