//! Mustache: variables, sections, inverted sections and comments. Values are not HTML-escaped.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{Job, faulty};

const DEEPEST_SECTION: usize = 32;

static TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)\{\{\{(?<raw>.*?)\}\}\}|\{\{(?<sign>[#^/!&>=]?)(?<name>.*?)\}\}")
        .expect("the pattern is valid")
});

enum Node<'a> {
    Text(Range<usize>),
    Variable { name: &'a str, tag: Range<usize> },
    Section(Section<'a>),
}

#[derive(Default)]
struct Section<'a> {
    name: &'a str,
    offset: usize,
    is_inverted: bool,
    body: Vec<Node<'a>>,
}

pub(super) fn fill(job: &mut Job) -> Result<(), String> {
    let template = job.template;
    let nodes = parse(&template.text)
        .map_err(|(offset, cause)| faulty("Mustache", template.line_at(offset), cause))?;
    render(&nodes, &mut vec![&job.context()], job)?;
    job.note_left_out(&TAG);
    Ok(())
}

/// The nodes, or the offset and the cause of a fault.
fn parse(source: &str) -> Result<Vec<Node<'_>>, (usize, &'static str)> {
    let (mut outer, mut current, mut copied) = (Vec::new(), Section::default(), 0);
    for found in TAG.captures_iter(source) {
        let tag = found.get_match().range();
        let sign = found.name("sign").map_or("", |sign| sign.as_str());
        let name = found.name("raw").or(found.name("name")).map_or("", |name| name.as_str().trim());
        let is_variable = matches!(sign, "" | "&");
        let taken = if is_variable { tag.clone() } else { with_own_line(source, tag.clone()) };
        current.body.push(Node::Text(copied..taken.start));
        copied = taken.end;
        match sign {
            _ if is_variable => current.body.push(Node::Variable { name, tag }),
            "!" => {}
            "#" | "^" if outer.len() == DEEPEST_SECTION => {
                return Err((tag.start, "has too many sections inside one another"));
            }
            "#" | "^" => {
                let (offset, is_inverted) = (tag.start, sign == "^");
                let section = Section { name, offset, is_inverted, body: Vec::new() };
                outer.push(std::mem::replace(&mut current, section));
            }
            "/" => {
                let parent = outer.pop().filter(|_| current.name == name);
                let parent = parent.ok_or((tag.start, "closes a section that is not open"))?;
                let section = std::mem::replace(&mut current, parent);
                current.body.push(Node::Section(section));
            }
            _ => {
                return Err((tag.start, "uses a partial or other delimiters, which are not read,"));
            }
        }
    }
    current.body.push(Node::Text(copied..source.len()));
    if outer.is_empty() { Ok(current.body) } else { Err((current.offset, "leaves a section open")) }
}

/// A tag that prints nothing takes its line with it, if nothing else stands there.
fn with_own_line(source: &str, tag: Range<usize>) -> Range<usize> {
    let before = source[..tag.start].trim_end_matches([' ', '\t']);
    let after = source[tag.end..].trim_start_matches([' ', '\t']);
    let is_alone = (before.is_empty() || before.ends_with('\n'))
        && (after.is_empty() || after.starts_with('\n'));
    if is_alone { before.len()..source.len() - after.len().saturating_sub(1) } else { tag }
}

fn render(nodes: &[Node], scopes: &mut Vec<&Value>, job: &mut Job) -> Result<(), String> {
    for node in nodes {
        match node {
            Node::Text(piece) => job.copy(piece.clone()),
            Node::Variable { name, tag } => match look_up(name, tag.start, scopes, job) {
                Some(value) => job.write_value(value, tag.start),
                None => job.copy(tag.clone()),
            },
            Node::Section(section) => {
                let items = match look_up(section.name, section.offset, scopes, job) {
                    Some(Value::Array(items)) => items.as_slice(),
                    Some(value) if is_true(value) => std::slice::from_ref(value),
                    _ => &[],
                };
                if section.is_inverted && items.is_empty() {
                    render(&section.body, scopes, job)?;
                }
                for item in items.iter().filter(|_| !section.is_inverted) {
                    scopes.push(item);
                    render(&section.body, scopes, job)?;
                    scopes.pop();
                }
            }
        }
        job.check_size()?;
    }
    Ok(())
}

/// The value in the innermost scope that has one. Records the name as used, or as unfilled.
fn look_up<'a>(
    name: &str,
    offset: usize,
    scopes: &[&'a Value],
    job: &mut Job,
) -> Option<&'a Value> {
    let pointer = if name == "." { String::new() } else { format!("/{}", name.replace('.', "/")) };
    let value = scopes.iter().rev().find_map(|scope| scope.pointer(&pointer));
    match value {
        Some(_) => job.note_use(name),
        None => job.note_unfilled(name, offset),
    }
    value
}

fn is_true(value: &Value) -> bool {
    !(value.is_null() || value == false || value == "" || value == 0)
}
