//! Reads a CSV or TSV log. Each row becomes a JSON object, with the header's names as its keys.

use memchr::memrchr;
use serde_json::{Map, Value};

use super::files::Text;
use super::json::utf8;
use super::layout::Layout;
use super::names::Meaning;
use super::record::{Flaw, MAX_RECORD, Record};
use super::turn::insert_beside;
use crate::delimited::{Row, Rows};

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
/// How far down the header may stand.
const MAX_PREAMBLE: usize = 20;
/// A longer cell is no column's name.
const MAX_NAME: usize = 100;

pub(super) struct Table {
    separator: char,
    header_line: usize,
    names: Vec<String>,
    /// A row may leave out its last cells, but none of the first so many, where the messages are.
    needed: usize,
}

impl Table {
    /// The header is the line with the most names that mean something. None if the text is JSON.
    pub fn find(start: &[u8], layout: &Layout) -> Option<Self> {
        let start = String::from_utf8_lossy(start);
        let (mut best, mut most) = (None, 0);
        for (header_line, line) in (1..).zip(start.lines()).take(MAX_PREAMBLE) {
            if starts_json(line) {
                break;
            }
            for separator in SEPARATORS {
                let Some(Ok(row)) = Rows::new(line, header_line, separator).next() else {
                    continue;
                };
                let names: Vec<String> = row.cells.iter().map(|cell| unquoted(cell)).collect();
                let meanings: Vec<_> = names.iter().map(|name| layout.column(name)).collect();
                let known =
                    meanings.iter().filter(|it| !matches!(it, Meaning::Other | Meaning::Ignored));
                let last_text = meanings.iter().rposition(|meaning| meaning.holds_messages());
                let count = known.count();
                if count > most
                    && last_text.is_some()
                    && names.iter().all(|it| it.len() <= MAX_NAME)
                {
                    let needed = last_text.map_or(0, |place| place + 1);
                    (best, most) = (Some(Self { separator, header_line, names, needed }), count);
                }
            }
        }
        best
    }

    pub fn split(&self, text: &mut Text, emit: &mut dyn FnMut(Record)) {
        let (mut bytes, mut pending, mut line) = (Vec::new(), String::new(), 1);
        // After an open quote, the text is read again only when it has doubled.
        let (mut wanted, mut has_more) = (0, true);
        while has_more {
            has_more = text.append_to(&mut bytes);
            let whole_lines = memrchr(b'\n', &bytes).map_or(0, |end| end + 1);
            let end = if has_more { whole_lines } else { bytes.len() };
            let (decoded, damage) = utf8(&bytes[..end]);
            if let Some(flaw) = damage {
                let sound = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
                emit(Record::lost(
                    line + pending.matches('\n').count() + sound.matches('\n').count(),
                    flaw,
                ));
            }
            pending += &decoded;
            bytes.drain(..end);
            if bytes.len() > MAX_RECORD {
                return emit(Record::lost(line, Flaw::TooLarge));
            }
            if pending.len() >= wanted || !has_more {
                let may_grow = has_more && pending.len() < MAX_RECORD;
                let done = self.rows(&pending, &mut line, may_grow, emit);
                pending.drain(..done);
                wanted = 2 * pending.len();
            }
        }
        if text.is_cut_off {
            emit(Record::lost(line, Flaw::CutOff));
        }
    }

    /// Reads rows from `line` on, up to one that more text may complete. Gives the bytes read.
    fn rows(
        &self,
        text: &str,
        line: &mut usize,
        may_grow: bool,
        emit: &mut dyn FnMut(Record),
    ) -> usize {
        let mut rest = text;
        while !rest.is_empty() {
            let (first, after) = rest.split_once('\n').unwrap_or((rest, ""));
            let mut rows = Rows::new(rest, *line, self.separator);
            match rows.next().filter(|_| *line > self.header_line) {
                Some(Ok(row)) => {
                    self.record(&row, None).map(&mut *emit);
                    (rest, *line) = rows.rest();
                    continue;
                }
                Some(Err(broken)) if broken.is_open && may_grow => break,
                Some(Err(broken)) => {
                    let cells: Vec<_> = first.split(self.separator).map(str::trim).collect();
                    // Many programs write TSV with no quoting, and there a quote is only text.
                    let fits = self.separator == '\t' && cells.len() == self.names.len();
                    let flaw = if broken.is_open {
                        Some(Flaw::CutOff)
                    } else {
                        (!fits).then_some(Flaw::BrokenRow)
                    };
                    self.record(&Row { line: *line, cells }, flaw).map(&mut *emit);
                }
                None if *line == self.header_line => {}
                None => emit(Record { line: *line, value: first.into(), json: "", flaw: None }),
            }
            (rest, *line) = (after, *line + 1);
        }
        text.len() - rest.len()
    }

    /// None for an empty row, or the header again.
    fn record(&self, row: &Row, flaw: Option<Flaw>) -> Option<Record<'static>> {
        // DOS tools end a file with Ctrl-Z.
        let filled = row.cells.iter().rposition(|cell| !matches!(*cell, "" | "\u{1a}"))? + 1;
        if row.cells.iter().map(|cell| cell.trim_start_matches('\u{feff}')).eq(&self.names) {
            return None;
        }
        let mut fields = Map::with_capacity(row.cells.len());
        for (place, cell) in row.cells.iter().enumerate() {
            let name = self.names.get(place).cloned().unwrap_or_default();
            insert_beside(&mut fields, name, unquoted(cell).into());
        }
        let fits = row.cells.len() >= self.needed && filled <= self.names.len();
        let flaw = flaw.or((!fits).then_some(Flaw::BrokenRow));
        Some(Record { line: row.line, value: Value::Object(fields), json: "", flaw })
    }
}

fn starts_json(line: &str) -> bool {
    let mut marks = line.chars().filter(|c| !c.is_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some('{'), _) | (Some('['), None | Some('{' | '[' | '"'))
    )
}

fn unquoted(cell: &str) -> String {
    if cell.contains('"') { cell.replace("\"\"", "\"") } else { cell.to_owned() }
}
