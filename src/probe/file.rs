//! The two forms of a probe file: a plain list and TOML.
//!
//! Problems give a line but never quote it, because a probe may hold a secret.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::{Entry, PLACEHOLDER, Probe, USER};

const MAX_PROBES: usize = 10_000;
/// Each template becomes two probes for every secret.
const MAX_TEMPLATES: usize = 200;
const MAX_NAME_CHARS: usize = 40;

const SHAPE: &str = "each probe is a [[probe]] table with turns = [\"a question\"]";

/// A line that is far likelier to be an attempt at our TOML than a question.
static TOML_LINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?mi)^[ \t]*(\[+ *probes? *\]*[ \t]*(#.*)?$|(family|turns|probes?) *= *["'\[])"#)
});
static LOOSE_PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\{\{ *value *\}\}"));
/// Where the TOML reader repeats what it found in the file.
static QUOTED_INPUT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?s)^(unknown field|invalid type).*(, expected )"#));

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is fixed and tested")
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    family: Option<Spanned<String>>,
    #[serde(default)]
    probe: Vec<Table>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[probe]] table")]
struct Table {
    name: Option<Spanned<String>>,
    family: Option<Spanned<String>>,
    turns: Spanned<Vec<String>>,
}

pub(super) fn parse(path: &Path, text: &str) -> Result<Vec<Entry>, String> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_json = serde_json::from_str::<Vec<serde::de::IgnoredAny>>(text).is_ok();
    if is_json || matches!(&*extension, "json" | "jsonl" | "yaml" | "yml") {
        return Err("probes cannot be JSON or YAML; write one probe a line, or use TOML".into());
    }
    let is_toml = extension == "toml" || TOML_LINE.is_match(text);
    let entries = if is_toml { parse_toml(text)? } else { parse_list(text) };
    if entries.is_empty() {
        let remedy = if is_toml { SHAPE } else { "write one question a line" };
        return Err(format!("the file holds no probes; {remedy}"));
    }
    let templates = entries.iter().filter(|entry| entry.is_template()).count();
    let counts = [(entries.len(), MAX_PROBES, "probes"), (templates, MAX_TEMPLATES, "templates")];
    match counts.into_iter().find(|(count, limit, _)| count > limit) {
        Some((count, limit, what)) => {
            Err(format!("the file holds {count} {what} and the limit is {limit}; split it up"))
        }
        None => Ok(entries),
    }
}

fn parse_list(text: &str) -> Vec<Entry> {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    lines
        .zip(1usize..)
        .map(|(line, number)| Entry {
            family: USER.to_owned(),
            name: number.to_string(),
            turns: vec![tidy_placeholders(line)],
            for_places: false,
        })
        .collect()
}

pub(super) fn parse_toml(text: &str) -> Result<Vec<Entry>, String> {
    let at = |offset: usize, problem: &str| {
        let line = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
        format!("line {line}: {problem}")
    };
    let checked = |name: &Spanned<String>| {
        if is_name(name.get_ref()) {
            return Ok(name.get_ref().clone());
        }
        let rule = format!(
            "a name or family starts with a letter and has at most {MAX_NAME_CHARS} letters, \
             digits, - and _; reports print it, so keep the question in `turns`"
        );
        Err(at(name.span().start, &rule))
    };
    let file: File = toml::from_str(text).map_err(|error| {
        let cause = QUOTED_INPUT.replace(error.message(), "$1$2");
        at(error.span().map_or(0, |span| span.start), &format!("{cause} ({SHAPE})"))
    })?;

    let mut taken = HashSet::new();
    let mut entries = Vec::new();
    for (table, number) in file.probe.iter().zip(1usize..) {
        let family = table.family.as_ref().or(file.family.as_ref());
        let family = family.map_or(Ok(USER.to_owned()), checked)?;
        let name = table.name.as_ref().map_or(Ok(number.to_string()), checked)?;
        let turns = table.turns.get_ref();
        if turns.is_empty() || turns.iter().any(|turn| turn.trim().is_empty()) {
            let problem = "a turn is missing or empty; write a question for each";
            return Err(at(table.turns.span().start, problem));
        }
        if let Some(given) = &table.name
            && !taken.insert((family.clone(), name.clone()))
        {
            let problem = "an earlier probe of this family has the same name; rename one";
            return Err(at(given.span().start, problem));
        }
        let turns = turns.iter().map(|turn| tidy_placeholders(turn)).collect();
        entries.push(Entry { family, name, turns, for_places: false });
    }
    Ok(entries)
}

/// `probes` in the TOML form, with names that [`parse_toml`] accepts.
pub(crate) fn to_toml(probes: &[Probe]) -> String {
    #[derive(Serialize)]
    struct Written<'a> {
        family: &'a str,
        name: Option<String>,
        turns: &'a [String],
    }
    let mut taken = Names::default();
    let table = |probe: &Probe| {
        let name = probe.name.split_once('/').map_or("", |(_, name)| name).replace('+', "-");
        let name = Some(taken.free(&probe.family, &name)).filter(|name| is_name(name));
        let keys = toml::to_string(&Written { family: &probe.family, name, turns: &probe.turns });
        format!("\n[[probe]]\n{}", keys.expect("TOML can hold any text"))
    };
    probes.iter().map(table).collect()
}

/// The names that are in use in each family, each with the last number that was put after it.
#[derive(Default)]
pub(super) struct Names(HashMap<(String, String), usize>);

impl Names {
    /// Takes `name`, or if that is in use, `name` with a number after it.
    pub fn free(&mut self, family: &str, name: &str) -> String {
        let uses = self.0.entry((family.to_owned(), name.to_owned())).or_default();
        *uses += 1;
        match *uses {
            1 => name.to_owned(),
            number => self.free(family, &format!("{name}-{number}")),
        }
    }
}

/// Starting with a letter keeps names apart from the numbers that unnamed probes get.
fn is_name(name: &str) -> bool {
    name.starts_with(char::is_alphabetic)
        && name.chars().count() <= MAX_NAME_CHARS
        && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'))
}

fn tidy_placeholders(turn: &str) -> String {
    LOOSE_PLACEHOLDER.replace_all(turn, PLACEHOLDER).into_owned()
}
