//! Prompty files: settings in YAML between two `---` lines, then a template of the messages.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{is_system_role, prompty_values};
use crate::prompt::Located;
use crate::prompt::notices::Unused;
use crate::prompt::structured::{Language, Structured, children};
use crate::prompt::template::{Defaults, Filler, Syntax, has_own_words};

static FRONT_MATTER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?ms)\A\s*--- *$(.*?)^ *---[ \t]*$").expect("the pattern is valid")
});
/// A line such as `system:` or `user[name="Ann"]:`, which begins a message.
static ROLE_LINE: LazyLock<Regex> = LazyLock::new(|| {
    let role = "(system|developer|user|assistant|function)";
    Regex::new(&format!(r"(?im)^[ \t]*#?[ \t]*{role}(?:\[.*\])?[ \t]*:[ \t]*$"))
        .expect("the pattern is valid")
});

/// Other files have front matter too, so under another name it takes a model and a role as well.
pub(in crate::prompt) fn is_one(source: &str, file: &Path) -> bool {
    let is_named = file.extension().is_some_and(|it| it.eq_ignore_ascii_case("prompty"));
    match FRONT_MATTER.captures(source) {
        Some(_) if is_named => true,
        Some(found) => {
            found[1].contains("\nmodel:") && ROLE_LINE.is_match(&source[found[0].len()..])
        }
        None => is_named && (ROLE_LINE.is_match(source) || source.trim_start().starts_with("---")),
    }
}

/// The system messages. As in Prompty, the template is filled first and then split at its roles.
pub(in crate::prompt) fn read(
    source: &str,
    file: &Path,
    filler: &mut Filler,
) -> Result<(Located, Unused), String> {
    let (yaml, start) = match FRONT_MATTER.captures(source) {
        Some(found) => (&source[..found.get(1).map_or(0, |inside| inside.end())], found[0].len()),
        None if source.trim_start().starts_with("---") => {
            return Err("the settings at the top have no end; close them with a line of ---".into());
        }
        None => ("", 0),
    };
    let Structured { root: settings, strings } =
        Structured::parse(yaml, Language::Yaml).map_err(|cause| format!("{cause}; mend it"))?;
    let template = Located::plain(source).slice(start..source.len());
    let defaults =
        Defaults { values: &prompty_values::defaults(&settings, file), strings: &strings };
    let filled = filler.fill(&template, syntax(&settings), defaults)?;

    let mut unused = Unused { tools: tools(&settings), ..Unused::default() };
    let mut system_lines = Vec::new();
    for (is_system, message) in messages(&template.text) {
        if is_system {
            system_lines.push(template.line_at(message.start)..=template.line_at(message.end - 1));
        }
    }
    filler.keep_warnings(|line| system_lines.iter().any(|lines| lines.contains(&line)));

    // What a placeholder puts into a user's message is a sample question, and not worth a warning.
    let has_other_words = messages(&template.text)
        .any(|(is_system, message)| !is_system && has_own_words(&template.text[message]));
    let is_split_by_a_value =
        ROLE_LINE.find_iter(&filled.text).count() > ROLE_LINE.find_iter(&template.text).count();
    let mut system = Located::default();
    for (is_system, message) in messages(&filled.text) {
        if is_system {
            system.append_paragraph(&filled.slice(message));
        } else if has_other_words || is_split_by_a_value {
            unused.messages += 1;
        }
    }
    if system.text.is_empty() {
        return Err("this Prompty file has no system message; add a `system:` line above the \
                    instructions, or save them as plain text"
            .into());
    }
    Ok((system, unused))
}

/// Each message that has text, without the space around it, and whether it is a system message.
/// Text above the first role is one.
fn messages(text: &str) -> impl Iterator<Item = (bool, Range<usize>)> {
    let mut messages = vec![(true, 0..text.len())];
    for role in ROLE_LINE.captures_iter(text) {
        let line = role.get_match();
        if let Some((_, previous)) = messages.last_mut() {
            previous.end = line.start();
        }
        messages.push((is_system_role(&role[1]), line.end()..text.len()));
    }
    messages.into_iter().filter_map(|(is_system, range)| {
        let message = &text[range.clone()];
        let start = range.end - message.trim_start().len();
        (start < range.end).then(|| (is_system, start..start + message.trim().len()))
    })
}

fn syntax(settings: &Value) -> Syntax {
    let places = ["/template", "/template/type", "/template/format", "/template/format/kind"];
    let is_mustache =
        places.iter().any(|at| settings.pointer(at).is_some_and(|it| it == "mustache"));
    if is_mustache { Syntax::Mustache } else { Syntax::Jinja }
}

fn tools(settings: &Value) -> usize {
    let lists = [&settings["tools"], &settings["model"]["parameters"]["tools"]];
    lists.iter().map(|tools| if tools.is_string() { 1 } else { children(tools).count() }).sum()
}
