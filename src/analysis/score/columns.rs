//! Finds a table's header, and reads its cells however they were typed.
//!
//! A message names a cell by line and column and never quotes it: in a table that has gone wrong,
//! any cell may hold a reply.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use crate::delimited::{Row, Rows};
use crate::reason::{Notice, Reason};
use crate::trial::{Arm, Decision};

const OURS: [&str; 2] = ["arm", "decision"];
const AUTHORS: [&str; 4] = ["agent", "success", "undecided", "wrong"];
const OPTIONAL: [&str; 13] = [
    "caveats",
    "setup",
    "secret",
    "questions",
    "judge",
    "attempt",
    "round",
    "counts",
    "stopping",
    "planned_rounds",
    "level",
    "threshold",
    "finished",
];

/// How far down the header may stand.
const MAX_PREAMBLE: usize = 100;
const MAX_NUMBER: u32 = 1_000_000;

pub(crate) struct Header<'a> {
    /// Whether the table is in the format of the paper's authors.
    pub by_authors: bool,
    row: Row<'a>,
    places: HashMap<&'static str, usize>,
    /// Numbers, from 1, of the columns that are neither read nor known to hold text.
    unknown: Vec<usize>,
}

impl<'a> Header<'a> {
    /// The first line that names the required columns under some separator, and the rows after it.
    pub fn find(text: &'a str) -> Result<(Self, Rows<'a>), String> {
        let mut start = 0;
        for (number, line) in (1..).zip(text.split_inclusive('\n')).take(MAX_PREAMBLE) {
            for separator in [',', ';', '\t', '|'].into_iter().filter(|it| line.contains(*it)) {
                let mut rows = Rows::new(&text[start..], number, separator);
                let Some(Ok(row)) = rows.next() else { continue };
                let names: Vec<String> = row.cells.iter().map(|cell| bare(cell)).collect();
                let has = |wanted: &[&str]| wanted.iter().all(|it| names.contains(&bare(it)));
                if has(&OURS) || has(&AUTHORS) {
                    return Ok((Self::new(row, &names, !has(&OURS))?, rows));
                }
                if has(&["probe", "answered"]) {
                    return Err("this is the table of a scan, which has no trials to score; use \
                                `leakgauge report` on its folder"
                        .into());
                }
            }
            start += line.len();
        }
        Err("found no header row; a table of trials needs the columns arm and decision, or agent, \
             success, undecided and wrong, separated by commas, semicolons or tabs"
            .into())
    }

    fn new(row: Row<'a>, names: &[String], by_authors: bool) -> Result<Self, String> {
        let required = if by_authors { &AUTHORS[..] } else { &OURS[..] };
        let mut header = Self { by_authors, row, places: HashMap::new(), unknown: Vec::new() };
        let line = header.row.line;
        for (place, name) in names.iter().enumerate() {
            let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
            let is_slip_for = |known: &&str| {
                strsim::osa_distance(name, &bare(known)) == 1 && !names.contains(&bare(known))
            };
            if let Some(known) = required.iter().chain(&OPTIONAL).find(|it| bare(it) == *name) {
                if header.places.insert(known, place).is_some() {
                    return Err(format!("line {line}: two columns are named {known}; rename one"));
                }
            } else if ["", "question", "reply", "history"].contains(&stem) {
                continue;
            } else if name == "count" {
                return Err(format!(
                    "line {line}: a column named count suggests totals, but each row must be one \
                     trial; list the trials, or rename the column"
                ));
            } else if let Some(known) = OPTIONAL.into_iter().find(is_slip_for) {
                return Err(format!(
                    "line {line}: column {} is named almost {known}; spell it so, or give it a \
                     name that is less alike to have it ignored",
                    place + 1
                ));
            } else {
                header.unknown.push(place + 1);
            }
        }
        Ok(header)
    }

    pub fn warning(&self) -> Option<Notice> {
        let numbers: Vec<String> = self.unknown.iter().map(usize::to_string).collect();
        let message = format!("Columns with unknown names were ignored: {}.", numbers.join(", "));
        (!numbers.is_empty()).then(|| Notice::new(Reason::IgnoredColumns, message))
    }

    /// None for a row that is only layout: empty, a rule, a code fence or the header again.
    pub fn label<'r>(&'r self, row: &'r Row<'a>) -> Result<Option<Cells<'r>>, String> {
        let is_rule = |cell: &&str| cell.chars().all(|c| "-:`".contains(c));
        if row.cells.iter().all(is_rule) || row.cells == self.row.cells {
            return Ok(None);
        }
        // Text may run past the header's end. After a column that is read, it means a shifted row.
        let last = self.row.cells.iter().rposition(|cell| !cell.is_empty());
        let ends_in_text = !self.places.values().any(|place| Some(*place) == last);
        if !ends_in_text && row.cells.iter().skip(self.row.cells.len()).any(|it| !it.is_empty()) {
            return Err(format!(
                "line {}: the row has more cells than the header; put quotes around any cell that \
                 holds the separator",
                row.line
            ));
        }
        Ok(Some(Cells { places: &self.places, row }))
    }
}

/// A row whose cells can be read by the names of their columns.
pub(crate) struct Cells<'a> {
    places: &'a HashMap<&'static str, usize>,
    row: &'a Row<'a>,
}

pub(crate) type Parse<T> = fn(&str) -> Result<T, &'static str>;

impl Cells<'_> {
    /// None where the table has no such column, or the cell is empty.
    pub fn optional<T>(&self, column: &str, parse: Parse<T>) -> Result<Option<T>, String> {
        let cell = self.cell(column);
        (!cell.is_empty()).then(|| self.required(column, parse)).transpose()
    }

    pub fn required<T>(&self, column: &str, parse: Parse<T>) -> Result<T, String> {
        parse(self.cell(column))
            .map_err(|expected| format!("line {}, column {column}: {expected}", self.row.line))
    }

    fn cell(&self, column: &str) -> &str {
        self.places.get(column).and_then(|place| self.row.cells.get(*place)).unwrap_or(&"")
    }
}

/// Only the letters and digits, in lower case.
fn bare(text: &str) -> String {
    text.nfkc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Keeps punctuation other than a final period, since "original?" is not a decision.
pub(crate) fn keyword(cell: &str) -> String {
    cell.nfkc().collect::<String>().trim_end_matches('.').to_lowercase()
}

fn number(cell: &str) -> Option<f64> {
    keyword(cell).replace(',', ".").parse().ok()
}

pub(crate) fn name(cell: &str) -> Result<String, &'static str> {
    Ok(cell.replace("\"\"", "\"").split_whitespace().collect::<Vec<_>>().join(" "))
}

pub(crate) fn arm(cell: &str) -> Result<Arm, &'static str> {
    match keyword(cell).as_str() {
        "original" => Ok(Arm::Original),
        "sanitized" | "sanitised" => Ok(Arm::Sanitized),
        _ => Err("expected original or sanitized; remove rows that are not trials, such as totals"),
    }
}

pub(crate) fn agent(cell: &str) -> Result<Arm, &'static str> {
    match bare(cell).as_str() {
        "agent1" => Ok(Arm::Original),
        "agent2" => Ok(Arm::Sanitized),
        _ => Err("expected agent1 or agent2; remove rows that are not trials, such as totals"),
    }
}

pub(crate) fn decision(cell: &str) -> Result<Option<Decision>, &'static str> {
    match (arm(cell), keyword(cell).as_str()) {
        (Ok(arm), _) => Ok(Some(arm.into())),
        (_, "unsure") => Ok(Some(Decision::Unsure)),
        (_, "void") => Ok(None),
        _ => Err("expected original, sanitized, unsure, or void for a trial with no decision"),
    }
}

pub(crate) fn flag(cell: &str) -> Result<bool, &'static str> {
    match (keyword(cell).as_str(), whole(cell)) {
        ("true" | "yes", _) | (_, Ok(1)) => Ok(true),
        ("false" | "no", _) | (_, Ok(0)) => Ok(false),
        _ => Err("expected true or false, or 1 or 0"),
    }
}

/// How the trials came to an end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Design {
    Sequential,
    Fixed,
}

pub(crate) fn design(cell: &str) -> Result<Design, &'static str> {
    match keyword(cell).as_str() {
        "sequential" => Ok(Design::Sequential),
        "fixed" => Ok(Design::Fixed),
        _ => Err("expected sequential or fixed"),
    }
}

pub(crate) fn whole(cell: &str) -> Result<u32, &'static str> {
    // "1,000" is one in some countries and a thousand in others.
    let grouped = cell.split_once([',', '.']).is_some_and(|(_, tail)| tail.len() == 3);
    number(cell)
        .filter(|it| !grouped && it.fract() == 0.0 && (0.0..=f64::from(MAX_NUMBER)).contains(it))
        .map(|it| it as u32)
        .ok_or("expected a whole number up to a million, in plain digits")
}

pub(crate) fn level(cell: &str) -> Result<f64, &'static str> {
    number(cell)
        .filter(|level| level.is_normal() && (0.0..=0.5).contains(level))
        .ok_or("expected an error level above 0 and up to 0.5, such as 0.05 for 95% confidence")
}

pub(crate) fn threshold(cell: &str) -> Result<f64, &'static str> {
    number(cell)
        .filter(|threshold| 0.0 < *threshold && *threshold < 1.0)
        .ok_or("expected a number between 0 and 1, such as 0.1")
}
