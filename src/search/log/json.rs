//! Cuts a stream of JSON into records: lines, documents one after another, or pieces of a long one.
//!
//! A long list or map is cut between two members, and each piece is wrapped in the brackets and keys
//! that stood around it. A piece so has the shape of the whole document, and the same paths fit it.
//! After broken JSON, reading goes on with the next value.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::{memchr2, memchr3};
use regex::{Captures, Regex};
use serde_json::Value;

use super::files::Text;
use super::record::{Flaw, MAX_RECORD, Record};
use crate::call::answer::json;

/// A list or map is cut when it has this many bytes and members. One with few members is more
/// likely a single conversation, so it is kept whole for longer.
const PIECE: (usize, usize) = (256 << 10, 64);
const PIECE_OF_FEW: usize = 16 << 20;
/// Short fields before a list, such as an id, are repeated in each of its pieces up to this size.
const MOST_REPEATED: usize = 1 << 10;
const MAX_DEPTH: usize = 128;

pub(super) fn split(text: &mut Text, emit: &mut dyn FnMut(Record)) {
    let mut splitter = Splitter { line: 1, ..Splitter::default() };
    while text.append_to(&mut splitter.buffer) {
        splitter.scan(emit);
    }
    match splitter.state {
        State::Between | State::Skipping => {}
        State::Stray => splitter.end(Some(Flaw::NotJson), emit),
        State::Structure | State::String => splitter.end(Some(Flaw::CutOff), emit),
    }
    if text.is_cut_off {
        emit(Record::lost(splitter.line, Flaw::CutOff));
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Between,
    Structure,
    String,
    /// In text that is no object or list.
    Stray,
    /// In the rest of a line that was too long.
    Skipping,
}

/// An open list or map. Offsets are from the start of the record.
struct Level {
    is_map: bool,
    open: usize,
    /// Where the current member begins.
    member: usize,
    /// Where the first member that is itself a list or a map begins.
    first_nested: Option<usize>,
    members: usize,
}

#[derive(Default)]
struct Splitter {
    buffer: Vec<u8>,
    /// Where in the buffer the record begins, and how far it has been scanned.
    start: usize,
    at: usize,
    first_line: usize,
    line: usize,
    state: State,
    levels: Vec<Level>,
    /// Whether a list or a map may begin here.
    expects_value: bool,
    is_escaped: bool,
}

impl Splitter {
    fn scan(&mut self, emit: &mut dyn FnMut(Record)) {
        while let Some(&byte) = self.buffer.get(self.at) {
            match (self.state, byte) {
                (State::Between, b'{' | b'[') => self.begin(State::Structure),
                // Also byte order marks and the like, which joining files leaves between records.
                (State::Between, 0..=b' ' | b',' | 0xef | 0xbb | 0xbf) => self.step(byte),
                (State::Between, _) => self.begin(State::Stray),
                (State::Structure, _) => self.structure(byte, emit),
                (State::String | State::Stray, b'\n') | (State::Stray, b'{') => {
                    self.end(Some(Flaw::NotJson), emit);
                }
                (State::String, _) => self.string(byte),
                (State::Skipping, b'\n') => self.state = State::Between,
                (State::Stray | State::Skipping, _) => {
                    let rest = &self.buffer[self.at + 1..];
                    self.at += 1 + memchr2(b'\n', b'{', rest).unwrap_or(rest.len());
                }
            }
        }
        if matches!(self.state, State::Between | State::Skipping) {
            self.start = self.at;
        } else if self.at - self.start > MAX_RECORD {
            emit(Record::lost(self.line, Flaw::TooLarge));
            (self.state, self.start) = (State::Skipping, self.at);
        }
        self.buffer.drain(..self.start);
        (self.start, self.at) = (0, self.at - self.start);
    }

    fn step(&mut self, byte: u8) {
        self.line += usize::from(byte == b'\n');
        self.at += 1;
    }

    fn begin(&mut self, state: State) {
        (self.state, self.start, self.first_line) = (state, self.at, self.line);
        (self.expects_value, self.is_escaped) = (true, false);
        self.levels.clear();
    }

    fn string(&mut self, byte: u8) {
        self.at += 1;
        match byte {
            _ if self.is_escaped => self.is_escaped = false,
            b'\\' => self.is_escaped = true,
            b'"' => self.state = State::Structure,
            _ => {
                let rest = &self.buffer[self.at..];
                self.at += memchr3(b'"', b'\\', b'\n', rest).unwrap_or(rest.len());
            }
        }
    }

    fn structure(&mut self, byte: u8, emit: &mut dyn FnMut(Record)) {
        let opens = matches!(byte, b'{' | b'[');
        if opens && (!self.expects_value || self.levels.len() == MAX_DEPTH) {
            return self.end(Some(Flaw::NotJson), emit);
        }
        let offset = self.at - self.start;
        self.step(byte);
        if !byte.is_ascii_whitespace() {
            self.expects_value = matches!(byte, b':' | b'[');
        }
        match (byte, self.levels.last_mut()) {
            (b'"', _) => self.state = State::String,
            (b'{' | b'[', parent) => {
                if let Some(parent) = parent {
                    parent.first_nested.get_or_insert(parent.member);
                }
                self.levels.push(Level::new(byte == b'{', offset));
            }
            (b'}' | b']', _) => {
                self.levels.pop();
                if self.levels.is_empty() {
                    self.end(None, emit);
                }
            }
            (b',', Some(level)) => {
                (level.member, level.members) = (offset + 1, level.members + 1);
                self.expects_value = !level.is_map;
                let size = offset - level.open;
                if (size > PIECE.0 && level.members >= PIECE.1) || size > PIECE_OF_FEW {
                    self.cut(emit);
                }
            }
            _ => {}
        }
    }

    fn end(&mut self, flaw: Option<Flaw>, emit: &mut dyn FnMut(Record)) {
        parse(&self.buffer[self.start..self.at], self.first_line, flaw, emit);
        self.state = State::Between;
    }

    /// Ends a piece at the comma that was just read, and begins the next with the same wrapping.
    fn cut(&mut self, emit: &mut dyn FnMut(Record)) {
        let text = &self.buffer[self.start..self.at - 1];
        let closers = self.levels.iter().rev().map(|level| if level.is_map { b'}' } else { b']' });
        parse(&[text, &Vec::from_iter(closers)].concat(), self.first_line, None, emit);

        let (mut wrapping, mut levels) = (Vec::new(), Vec::new());
        for (depth, old) in self.levels.iter().enumerate() {
            let mut level = Level::new(old.is_map, wrapping.len());
            wrapping.push(text[old.open]);
            if let Some(inner) = self.levels.get(depth + 1).filter(|_| old.is_map) {
                let fields = &text[old.open + 1..old.first_nested.unwrap_or(old.member)];
                wrapping.extend(if fields.len() <= MOST_REPEATED { fields } else { &[] });
                (level.member, level.first_nested) = (wrapping.len(), Some(wrapping.len()));
                wrapping.extend(&text[old.member..inner.open]);
            }
            levels.push(level);
        }
        wrapping.iter_mut().filter(|byte| **byte == b'\n').for_each(|byte| *byte = b' ');
        let scanned = self.start..self.at;
        (self.levels, self.first_line, self.at) = (levels, self.line, self.start + wrapping.len());
        self.buffer.splice(scanned, wrapping);
    }
}

impl Level {
    fn new(is_map: bool, open: usize) -> Self {
        Self { is_map, open, member: open + 1, first_nested: None, members: 0 }
    }
}

fn parse(bytes: &[u8], line: usize, flaw: Option<Flaw>, emit: &mut dyn FnMut(Record)) {
    let (json, damage) = utf8(bytes);
    let (value, flaw) = match parse_as_written(&json) {
        Some(value) => (value, flaw),
        None => (json::parse_loosely(json.trim_end()), flaw.or(Some(Flaw::NotJson))),
    };
    emit(Record { line, value, json: &json, flaw: flaw.or(damage) });
}

pub(super) fn utf8(bytes: &[u8]) -> (Cow<'_, str>, Option<Flaw>) {
    match str::from_utf8(bytes) {
        Ok(text) => (text.into(), None),
        Err(_) => (String::from_utf8_lossy(bytes), Some(Flaw::Encoding)),
    }
}

/// JSON, also with Python's `NaN` and `Infinity` or a comma before a closing bracket.
pub(super) fn parse_as_written(text: &str) -> Option<Value> {
    // Strings are matched first, so that they stay as they are.
    static LIBERTY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"("(?:[^"\\]|\\.)*")|,\s*([\]}])|NaN|-?Infinity"#)
            .expect("the pattern is fixed")
    });
    json::parse(text).or_else(|| {
        let mend = |found: &Captures| {
            found.get(1).or(found.get(2)).map_or("null", |kept| kept.as_str()).to_owned()
        };
        json::parse(&LIBERTY.replace_all(text, mend))
    })
}
