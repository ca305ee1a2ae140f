//! Keys and their values, wherever they stand in a text: in JSON, or on indented lines as in YAML.

use std::ops::Range;

use crate::sanitize::pattern::pattern;

pattern!(
    /// A key, a string, a number or a bracket.
    TOKEN = r#""((?:[^"\\\n]|\\.)*)"(\s*:)?|-?[0-9][0-9.eE+-]*|[\[\]{{}}]"#
);
pattern!(KEYED_LINE = r"^ *(?:- +)?([a-z_][a-zA-Z0-9_]*):(?: +|$)");
pattern!(FIRST_KEY = r#"[{{,]\s*"[^"\n]+"\s*:"#);

/// A key with its value. A string's quotes are no part of either.
pub(super) struct Field {
    pub key: Range<usize>,
    pub value: Range<usize>,
    /// The value is an object or a list.
    pub is_nested: bool,
}

/// In the order in which their values end.
pub(super) fn fields(text: &str) -> Vec<Field> {
    let mut fields = in_json(text);
    fields.extend(on_lines(text));
    fields.sort_by_key(|field| field.value.end);
    fields
}

pub(super) fn is_keyed(line: &str) -> bool {
    KEYED_LINE.is_match(line)
}

/// A key with nothing after it has the lines that are indented under it.
fn on_lines(text: &str) -> Vec<Field> {
    let mut fields = Vec::new();
    // The keys whose lines have not ended yet, with their indents.
    let mut open: Vec<(usize, Range<usize>)> = Vec::new();
    let mut start = 0;
    for line in text.split('\n').chain([""]) {
        let indent = line.len() - line.trim_start().len();
        while let Some((_, key)) = open.pop_if(|(outer, _)| indent <= *outer) {
            fields.push(Field { value: key.end..start - 1, key, is_nested: true });
        }
        if let Some((keyed, key)) =
            KEYED_LINE.captures(line).and_then(|it| it.get(0).zip(it.get(1)))
        {
            let key = start + key.start()..start + key.end();
            match start + keyed.end()..start + line.len() {
                value if value.is_empty() => open.push((indent, key)),
                value => fields.push(Field { key, value, is_nested: false }),
            }
        }
        start += line.len() + 1;
    }
    fields
}

/// Each item of a list is a field with the list's key.
fn in_json(text: &str) -> Vec<Field> {
    let mut fields = Vec::new();
    if !FIRST_KEY.is_match(text) {
        return fields;
    }
    // Each open bracket, with the key whose value it opens.
    let mut open: Vec<(usize, Option<Range<usize>>)> = Vec::new();
    let mut key = None;
    for token in TOKEN.captures_iter(text) {
        let (whole, inside) = (token.get_match(), token.get(1).map(|inside| inside.range()));
        match whole.as_str() {
            _ if token.get(2).is_some() => key = inside.filter(|_| !open.is_empty()),
            "{" | "[" => open.push((whole.start(), key.take())),
            "}" | "]" => {
                key = None;
                if let Some((start, Some(key))) = open.pop() {
                    fields.push(Field { key, value: start..whole.end(), is_nested: true });
                }
            }
            _ => {
                let list = open.last().filter(|(start, _)| text[*start..].starts_with('['));
                if let Some(key) = key.take().or_else(|| list?.1.clone()) {
                    let value = inside.unwrap_or(whole.range());
                    fields.push(Field { key, value, is_nested: false });
                }
            }
        }
    }
    fields
}
