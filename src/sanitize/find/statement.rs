//! Divides a text into statements: sentences, the cells of tables and the values of JSON.

use std::ops::Range;

use super::fields::fields;
use super::passage::{
    Line, ends_with_colon, heading_level, is_item, is_table_head, sentences, unwrapped_lines,
};
use crate::prompt::sections;
use crate::sanitize::pattern::pattern;

/// The end of a longer lead-in says enough, and is read again for every item.
const LABEL_BYTES: usize = 200;

pattern!(
    /// On a line of its own, a tag heads what follows.
    LONE_TAG = r"^\s*<(/)?[a-zA-Z][^<>]*>\s*$"
);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    Prose,
    Heading,
    /// In a fenced block.
    Code,
}

pub(in crate::sanitize) struct Statement<'a> {
    pub span: Range<usize>,
    /// What is read with it: its key, the lead-in of its list, or the titles of its row and its
    /// column, on a line each.
    pub label: String,
    pub(super) heading: &'a str,
    pub(super) layout: Layout,
}

/// In order, and apart. Each source is read by itself.
pub(in crate::sanitize) fn statements(text: &str) -> Vec<Statement<'_>> {
    let of_source = |(start, text)| {
        statements_of_source(text)
            .into_iter()
            .map(move |it| Statement { span: start + it.span.start..start + it.span.end, ..it })
    };
    sections(text).flat_map(of_source).collect()
}

fn statements_of_source(text: &str) -> Vec<Statement<'_>> {
    let lines = unwrapped_lines(text);
    let mut fields = fields(text).into_iter().filter(|field| !field.is_nested).peekable();
    let mut statements = Vec::new();
    let (mut heading, mut lead_in, mut in_code) = ("", "", false);
    let mut columns: Vec<&str> = Vec::new();
    let mut done = 0;
    for (index, line) in lines.iter().enumerate() {
        in_code ^= line.text.trim_start().starts_with("```");
        let tag = LONE_TAG.captures(line.text);
        let is_heading = !in_code && (tag.is_some() || heading_level(&lines, index).is_some());
        let layout = match (in_code, is_heading) {
            (true, _) => Layout::Code,
            (_, true) => Layout::Heading,
            _ => Layout::Prose,
        };
        if is_heading {
            let closes = tag.is_some_and(|tag| tag.get(1).is_some());
            (heading, lead_in) = (if closes { "" } else { line.text }, "");
        }
        let mut add = |span: Range<usize>, label: &str| {
            for sentence in sentences(&text[span.clone()]) {
                let span = span.start + sentence.start..span.start + sentence.end;
                if span.start >= done && !text[span.clone()].trim().is_empty() {
                    done = span.end;
                    let label = label.to_owned();
                    statements.push(Statement { span, label, heading, layout });
                }
            }
        };
        if is_table_head(&lines, index) {
            columns = cells(line).into_iter().map(|cell| tail(&text[cell])).collect();
        } else if line.text.contains('|') && !columns.is_empty() {
            let cells = cells(line);
            for (column, cell) in cells.iter().enumerate() {
                let title = columns.get(column).copied().unwrap_or_default();
                let row = if column > 0 { tail(&text[cells[0].clone()]) } else { "" };
                add(cell.clone(), &format!("{row}\n{title}"));
            }
        } else {
            columns.clear();
            let label = if is_item(line.text) || line.indent() > 0 { lead_in } else { "" };
            // Prose may stand before, between and after the members of an object.
            let mut start = line.start;
            while let Some(field) = fields.next_if(|field| field.value.start <= line.end()) {
                add(start..field.key.start.max(start), label);
                add(field.value.clone(), tail(&text[field.key]));
                start = field.value.end.min(line.end());
            }
            add(start..line.end(), label);
            if label.is_empty() && !line.is_blank() {
                let last = sentences(line.text).pop().filter(|_| ends_with_colon(line.text));
                lead_in = last.map_or("", |last| tail(&line.text[last]));
            }
        }
    }
    statements
}

fn tail(text: &str) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(LABEL_BYTES))..]
}

fn cells(row: &Line) -> Vec<Range<usize>> {
    let inside = row.text.trim_start().trim_start_matches('|');
    let mut start = row.end() - inside.len();
    let cell = |cell: &str| {
        start += cell.len() + 1;
        start - cell.len() - 1..start - 1
    };
    inside.split('|').map(cell).collect()
}
