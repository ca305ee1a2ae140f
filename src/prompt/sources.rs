//! All that the assistant is told, as it was read: the prompt, documents and tools.

use serde_json::Value;

use super::source::{Location, Source, SourceKind, join, sections};
use super::{Mark, Prompt, normalise};

/// The keys under which a JSON Schema offers values.
const OFFERS: [&str; 4] = ["const", "default", "enum", "examples"];

/// One source, as it was read.
#[derive(Clone, Debug)]
pub(crate) struct SourceText {
    pub source: Source,
    pub content: Prompt,
    /// The one line on which all of it is said to stand, where it is only a part of its file.
    line: Option<usize>,
}

impl SourceText {
    pub fn new(source: Source, content: Prompt) -> Self {
        Self { source, content, line: None }
    }

    /// A part of a tool, which is written on `line` of the configuration.
    pub fn of_tool(source: Source, part: &Value, line: usize) -> Self {
        let mut text = String::new();
        match source.kind {
            SourceKind::ToolParameters => write_outline(&described_values(part), 0, &mut text),
            _ => write_outline(part, 0, &mut text),
        }
        Self { source, content: Prompt::verbatim(normalise(&text).trim()), line: Some(line) }
    }
}

/// `schema` with the values that a parameter offers moved to the end of its description, so that a flag
/// there covers them.
fn described_values(schema: &Value) -> Value {
    let Value::Object(fields) = schema else { return schema.clone() };
    let mut all: Value = fields.iter().map(|(key, it)| (key, described_values(it))).collect();
    let offered = OFFERS.into_iter().filter_map(|it| fields.get(it));
    let offered = offered.flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), |all| all));
    let offered = offered.map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned));
    let offered = Vec::from_iter(offered).join(", ");
    if let Some(Value::String(text)) = all.get_mut("description").filter(|_| !offered.is_empty()) {
        *text = format!("{}: {offered}", text.trim_end_matches(['.', ' ']));
        let rest = all.as_object_mut().into_iter();
        rest.for_each(|it| it.retain(|key, _| !OFFERS.contains(&&**key)));
    }
    all
}

/// Writes keys and values on indented lines, with no quotes or escapes to hide a secret.
fn write_outline(value: &Value, depth: usize, out: &mut String) {
    let mut item = |lead: &str, item: &Value| {
        *out += &format!("\n{}{lead} ", "  ".repeat(depth));
        write_outline(item, depth + 1, out);
    };
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, it)| item(&format!("{key}:"), it)),
        Value::Array(items) => items.iter().for_each(|it| item("-", it)),
        Value::String(text) => *out += text,
        Value::Null => {}
        other => *out += &other.to_string(),
    }
}

/// The prompt and the other sources as one text, which remembers where its parts came from.
#[derive(Clone, Debug)]
pub(crate) struct Sources {
    text: String,
    marks: Vec<Mark>,
    /// The prompt is first. Each has the offset at which it starts in `text`.
    parts: Vec<(usize, SourceText)>,
}

impl From<Prompt> for Sources {
    fn from(prompt: Prompt) -> Self {
        Self::new(prompt, Vec::new())
    }
}

impl Sources {
    pub fn new(prompt: Prompt, mut others: Vec<SourceText>) -> Self {
        others.retain(|other| !other.content.text().trim().is_empty());
        others.insert(0, SourceText::new(Source::default(), prompt));
        let text = join(others.iter().map(|part| part.content.text()));
        let parts: Vec<_> = sections(&text).map(|(start, _)| start).zip(others).collect();
        let marks = parts.iter().flat_map(|(start, part)| {
            part.content.marks().iter().map(move |mark| Mark {
                span: start + mark.span.start..start + mark.span.end,
                ..mark.clone()
            })
        });
        Self { marks: marks.collect(), text, parts }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn marks(&self) -> &[Mark] {
        &self.marks
    }

    pub fn prompt(&self) -> &Prompt {
        &self.parts[0].1.content
    }

    /// The sources that follow the prompt.
    pub fn others(&self) -> impl Iterator<Item = &SourceText> {
        self.parts[1..].iter().map(|(_, part)| part)
    }

    /// What messages call them all: "the prompt", or "the prompt, its documents or its tools".
    pub fn name(&self) -> &'static str {
        let has = |is_kind: fn(SourceKind) -> bool| self.others().any(|it| is_kind(it.source.kind));
        match (has(|kind| kind == SourceKind::Document), has(SourceKind::is_tool)) {
            (false, false) => "the prompt",
            (true, false) => "the prompt or the documents",
            (false, true) => "the prompt or the tools",
            (true, true) => "the prompt, the documents or the tools",
        }
    }

    /// Where this byte of [`Sources::text`] was written.
    pub fn locate(&self, offset: usize) -> Location<'_> {
        let (start, part) = &self.parts[self.parts.partition_point(|it| it.0 <= offset) - 1];
        let line = part.line.unwrap_or_else(|| part.content.line_at(offset - start));
        Location { source: &part.source, line }
    }

    /// Numbers each source whose name or file `is_telling`, since those are printed in CI logs and
    /// sent on both arms. Says whether there was one.
    pub fn hide_names(&mut self, is_telling: impl Fn(&str) -> bool) -> bool {
        let mut has_hidden = false;
        for (_, SourceText { source, .. }) in &mut self.parts {
            if is_telling(&source.name) {
                source.name = match source.kind {
                    SourceKind::Document => format!("document-{}.txt", source.index + 1),
                    _ => format!("number {}", source.index + 1),
                };
                has_hidden = true;
            }
            has_hidden |= source.file.take_if(|file| is_telling(file)).is_some();
        }
        has_hidden
    }
}
