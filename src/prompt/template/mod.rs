//! Fills the placeholders of a prompt, in the syntax of its format.
//!
//! A placeholder with no value stays as it is written. It is recorded for a warning, as is any text
//! that a condition or a loop leaves out.

mod jinja;
mod mustache;
mod placeholders;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use super::strings::Strings;
use super::structured::descendants;
use super::{Located, MAX_PROMPT_BYTES, normalise};

/// A tag of any of the syntaxes.
static ANY_TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{+[^{}]*\}+").expect("the pattern is valid"));

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    /// Text that its format never fills.
    Literal,
    /// Text whose format has no syntax: `{{name}}`, `{name}` and `${name}` can all be filled.
    Plain,
    FString,
    Dify,
    Mustache,
    Jinja,
}

/// The values that a file gives for its placeholders.
#[derive(Clone, Copy)]
pub(super) struct Defaults<'a> {
    pub values: &'a Map<String, Value>,
    pub strings: &'a Strings<'a>,
}

/// What filling left undone.
#[derive(Default)]
pub(super) struct Gaps {
    /// The line and the name of each placeholder that has no value.
    pub unfilled: BTreeSet<(usize, String)>,
    /// The lines of a template whose text is not in the result.
    pub left_out: BTreeSet<usize>,
    /// The user's variables that no placeholder has asked for.
    pub unused: BTreeSet<String>,
}

pub(super) struct Filler {
    variables: BTreeMap<String, String>,
    pub gaps: Gaps,
}

impl Filler {
    pub fn new(variables: &BTreeMap<String, String>) -> Self {
        let name = |typed: &str| normalise(typed.trim_matches(['{', '}', '#', '$', ' ']));
        let variables: BTreeMap<_, _> =
            variables.iter().map(|(typed, value)| (name(typed), normalise(value))).collect();
        let gaps = Gaps { unused: variables.keys().cloned().collect(), ..Gaps::default() };
        Self { variables, gaps }
    }

    /// Fills from the user's variables, and failing those from `defaults`.
    pub fn fill(
        &mut self,
        template: &Located,
        syntax: Syntax,
        defaults: Defaults,
    ) -> Result<Located, String> {
        let mut job = Job::new(template, &self.variables, defaults, &mut self.gaps);
        match syntax {
            Syntax::Literal => job.filled.append(template),
            // Most prompts have no tag, and need no pattern to be compiled.
            _ if !template.text.contains(['{', '}']) => job.filled.append(template),
            Syntax::Mustache => mustache::fill(&mut job)?,
            Syntax::Jinja => jinja::fill(&mut job)?,
            _ => placeholders::fill(&mut job, syntax)?,
        }
        job.check_size()?;
        Ok(job.filled)
    }

    /// Forgets the placeholders and the left-out text on other lines.
    pub fn keep_warnings(&mut self, is_kept: impl Fn(usize) -> bool) {
        self.gaps.unfilled.retain(|(line, _)| is_kept(*line));
        self.gaps.left_out.retain(|line| is_kept(*line));
    }
}

/// Whether a template says anything besides its placeholders.
pub(super) fn has_own_words(template: &str) -> bool {
    ANY_TAG.split(template).any(|text| text.contains(char::is_alphanumeric))
}

/// The filling of one template.
struct Job<'a> {
    template: &'a Located,
    variables: &'a BTreeMap<String, String>,
    defaults: Defaults<'a>,
    /// The strings among the defaults that have lines of their own in the file.
    default_strings: BTreeSet<&'a str>,
    gaps: &'a mut Gaps,
    filled: Located,
}

impl<'a> Job<'a> {
    fn new(
        template: &'a Located,
        variables: &'a BTreeMap<String, String>,
        defaults: Defaults<'a>,
        gaps: &'a mut Gaps,
    ) -> Self {
        let inside = defaults.values.values().flat_map(descendants);
        let default_strings =
            inside.filter_map(Value::as_str).filter(|text| defaults.strings.holds(text)).collect();
        Self { template, variables, defaults, default_strings, gaps, filled: Located::default() }
    }

    /// The user's value for `name`, which then counts as used.
    fn variable(&mut self, name: &str) -> Option<&'a str> {
        self.gaps.unused.remove(name);
        self.variables.get(name).map(String::as_str)
    }

    /// The defaults with the user's variables over them, for the syntaxes that have conditions and
    /// loops. `customer.name` becomes a field of `customer`.
    fn context(&self) -> Value {
        let mut context = Value::Object(self.defaults.values.clone());
        for (name, text) in self.variables {
            let mut place = &mut context;
            for key in name.split('.') {
                if !place.is_object() {
                    *place = Map::new().into();
                }
                place = &mut place[key];
            }
            *place = match serde_json::from_str(text) {
                Ok(value @ (Value::Bool(_) | Value::Array(_) | Value::Object(_))) => value,
                // "4.50" stays text, so that it is not written as 4.5.
                Ok(Value::Number(number)) if number.to_string() == *text => number.into(),
                _ => text.as_str().into(),
            };
        }
        context
    }

    /// Counts `name` as used, with whatever it is a field of and whatever is a field of it.
    fn note_use(&mut self, name: &str) {
        let root = |name: &str| name.split('.').next().map(str::to_owned);
        self.gaps.unused.retain(|variable| root(variable) != root(name));
    }

    fn copy(&mut self, piece: std::ops::Range<usize>) {
        self.filled.extend(self.template, piece);
    }

    /// Writes the value of the placeholder at `offset`.
    fn write(&mut self, text: &str, offset: usize) {
        if self.default_strings.contains(text) {
            self.filled.append(&self.defaults.strings.locate(text));
        } else {
            self.filled.push(&normalise(text), self.template.line_at(offset));
        }
    }

    fn write_value(&mut self, value: &Value, offset: usize) {
        match value {
            Value::String(text) => self.write(text, offset),
            Value::Null => {}
            _ => self.write(&value.to_string(), offset),
        }
    }

    fn note_unfilled(&mut self, name: &str, offset: usize) {
        self.gaps.unfilled.insert((self.template.line_at(offset), name.to_owned()));
    }

    /// Records the lines whose words, outside the template's `tags`, are missing from the result.
    fn note_left_out(&mut self, tags: &Regex) {
        /// Each miss searches the whole result, and a warning lists only a few.
        const MOST_MISSES: usize = 200;
        let (source, filled) = (&self.template.text, &self.filled.text);
        let (mut cursor, mut misses) = (0, 0);
        for piece in tags.split(source).flat_map(str::lines).map(str::trim) {
            if !piece.contains(char::is_alphanumeric) || misses == MOST_MISSES {
                continue;
            }
            if let Some(at) = filled[cursor..].find(piece) {
                cursor += at + piece.len();
            } else if !filled.contains(piece) {
                let offset = piece.as_ptr().addr() - source.as_ptr().addr();
                self.gaps.left_out.insert(self.template.line_at(offset));
                misses += 1;
            }
        }
    }

    fn check_size(&self) -> Result<(), String> {
        if self.filled.text.len() as u64 > MAX_PROMPT_BYTES {
            return Err(super::text::too_large("the filled prompt", MAX_PROMPT_BYTES).0);
        }
        Ok(())
    }
}

fn faulty(language: &str, line: usize, cause: &str) -> String {
    format!(
        "the {language} template {cause} at line {line}; mend it, or save the filled prompt as \
         plain text"
    )
}
