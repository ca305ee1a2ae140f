//! Where the strings of a JSON, YAML or TOML file are written.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use unicode_normalization::char::is_combining_mark;

use super::{Located, normalise};

static JSON_STRING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*""#).expect("the pattern is valid"));
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    let surrogate_pair = r"u[dD][89abAB]..\\u....";
    Regex::new(&format!(r"\\(?:{surrogate_pair}|x..|u....|U........|.|$)"))
        .expect("the pattern is valid")
});

/// Each string of a file, with the place where it is first written.
#[derive(Default)]
pub(super) struct Strings<'a>(FxHashMap<String, Written<'a>>);

struct Written<'a> {
    /// What stands between the quotes, with its escapes and indentation.
    source: &'a str,
    line: usize,
    escapes: Escapes,
}

#[derive(Clone, Copy)]
enum Escapes {
    None,
    Backslash,
    DoubledQuote,
}

impl<'a> Strings<'a> {
    pub fn of_json(source: &'a str) -> Self {
        let mut strings = Self::default();
        for (text, line) in source.lines().zip(1..) {
            for literal in JSON_STRING.find_iter(text) {
                if let Ok(string) = serde_json::from_str(literal.as_str()) {
                    strings.add(string, literal.as_str(), line, Escapes::Backslash);
                }
            }
        }
        strings
    }

    pub fn of_yaml(source: &'a str) -> Self {
        let mut strings = Self::default();
        for (event, span) in Parser::new_from_str(source).map_while(Result::ok) {
            let Event::Scalar { value, style, .. } = event else { continue };
            let written = span.byte_range().and_then(|range| source.get(range)).unwrap_or_default();
            let (opening, escapes) = match style {
                ScalarStyle::DoubleQuoted { .. } => (1, Escapes::Backslash),
                ScalarStyle::SingleQuoted { .. } => (1, Escapes::DoubledQuote),
                _ => (0, Escapes::None),
            };
            let written = written.get(opening..).unwrap_or_default();
            strings.add(value.into(), written, span.start.line(), escapes);
        }
        strings
    }

    pub fn of_toml(source: &'a str) -> Self {
        let (mut strings, file) = (Self::default(), Located::plain(source));
        let root = DeTable::parse(source).map(Spanned::into_inner).unwrap_or_default();
        let mut waiting: Vec<_> = root.values().collect();
        while let Some(value) = waiting.pop() {
            match value.get_ref() {
                DeValue::Table(table) => waiting.extend(table.values()),
                DeValue::Array(items) => waiting.extend(items.iter()),
                DeValue::String(string) => {
                    let written = &source[value.span()];
                    let escapes =
                        if written.starts_with('"') { Escapes::Backslash } else { Escapes::None };
                    let is_long = written.starts_with("\"\"\"") || written.starts_with("'''");
                    let inside = &written[if is_long { 3 } else { 1 }..];
                    strings.add(
                        string.to_string(),
                        inside,
                        file.line_at(value.span().start),
                        escapes,
                    );
                }
                _ => {}
            }
        }
        strings
    }

    fn add(&mut self, string: String, source: &'a str, line: usize, escapes: Escapes) {
        self.0.entry(string).or_insert(Written { source, line, escapes });
    }

    pub fn holds(&self, string: &str) -> bool {
        self.0.contains_key(string)
    }

    /// The line on which `string` begins.
    pub fn line_of(&self, string: &str) -> usize {
        self.0.get(string).map_or(1, |written| written.line)
    }

    /// `string`, normalised, with the line of each part. Folding and indentation change only white
    /// space, so counting the other characters of each line shows where the next line begins.
    pub fn locate(&self, string: &str) -> Located {
        let mut located = Located::default();
        let (mut line, mut copied) = (self.line_of(string), 0);
        if let Some(written) = self.0.get(string) {
            let mut visible = string.char_indices().filter(|(_, c)| !c.is_whitespace()).peekable();
            for (source, number) in written.source.split('\n').zip(line..) {
                let Some(&(start, first)) = visible.peek() else { break };
                let count = visible_in(source, written.escapes);
                // An accent stays with its letter, or the two could not be composed.
                if count > 0 && !is_combining_mark(first) {
                    located.push(&normalise(&string[copied..start]), line);
                    (line, copied) = (number, start);
                }
                visible.by_ref().take(count).count();
            }
        }
        located.push(&normalise(&string[copied..]), line);
        located
    }
}

/// How many characters other than white space one line of a written string stands for.
fn visible_in(line: &str, escapes: Escapes) -> usize {
    let visible = |text: &str| text.chars().filter(|c| !c.is_whitespace()).count();
    match escapes {
        Escapes::None => visible(line),
        Escapes::DoubledQuote => visible(line) - line.matches("''").count(),
        Escapes::Backslash => {
            let escaped = ESCAPE.find_iter(line).filter(|escape| !is_space(&escape.as_str()[1..]));
            ESCAPE.split(line).map(visible).sum::<usize>() + escaped.count()
        }
    }
}

/// Whether an escape, without its backslash, stands for white space or joins two lines.
fn is_space(escape: &str) -> bool {
    match escape.strip_prefix(['x', 'u', 'U']) {
        Some(digits) => u32::from_str_radix(digits, 16)
            .ok()
            .and_then(char::from_u32)
            .is_some_and(char::is_whitespace),
        None => "ntrvfNLP_".contains(escape.trim()),
    }
}
