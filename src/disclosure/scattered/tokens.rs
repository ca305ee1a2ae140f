//! Cuts a text into tokens, and says how far each stands out from its sentence.
//!
//! A token is a word or a number, with whatever is tied to it: `ops@acme.example` and `1,200` are one
//! token each, so that no part of another address or amount passes for a piece of a secret.

use std::ops::Range;

use crate::disclosure::alphabet::Script;
use crate::disclosure::elements::{self, Element};
use crate::disclosure::keys::ASCII;
use crate::disclosure::phrases::extended;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    Letter,
    Number,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Emphasis {
    /// Amid running text.
    Plain,
    /// With a capital, or at one end of a clause, a line or a quotation.
    Marked,
    /// Alone in quotes, on a line or after a colon. For a letter or a number, the end of a clause will do.
    SetOff,
}

pub(super) struct Token {
    /// Of its folded letters.
    pub hash: u64,
    pub length: usize,
    pub kind: Kind,
    pub emphasis: Emphasis,
    pub span: Range<usize>,
}

/// How many tokens of each kind there have been, by their emphasis.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts([[u32; 3]; 3]);

impl Counts {
    pub fn add(&mut self, token: &Token) {
        let count = &mut self.0[token.kind as usize][token.emphasis as usize];
        *count = count.saturating_add(1);
    }

    /// Those of `kind` with at least this emphasis.
    pub fn of(&self, kind: Kind, emphasis: Emphasis) -> u32 {
        self.0[kind as usize][emphasis as usize..].iter().fold(0, |sum, n| sum.saturating_add(*n))
    }
}

/// The letters of a token so far.
#[derive(Default)]
struct Spelling {
    hash: u64,
    length: usize,
    digits: usize,
    /// In a script that puts no spaces between words.
    is_unspaced: bool,
}

impl Spelling {
    fn push(&mut self, ch: char) {
        self.hash = extended(self.hash, ch);
        self.length += 1;
        self.digits += usize::from(ch.is_ascii_digit());
    }

    /// Takes in the token that starts at byte `at`, if one does, and says where it ends.
    fn read(&mut self, text: &str, mut at: usize) -> usize {
        let bytes = text.as_bytes();
        let key = |at: usize| bytes.get(at).map_or(0, |&byte| ASCII[usize::from(byte)]);
        loop {
            while key(at) != 0 && !self.is_unspaced {
                self.push(key(at).into());
                at += 1;
            }
            at += match bytes.get(at) {
                Some(0x80..) => match text[at..].chars().next().filter(|&c| self.take(c)) {
                    Some(c) => c.len_utf8(),
                    None => return at,
                },
                Some(b' ') | None => return at,
                _ if self.length == 0 || self.is_unspaced || key(at + 1) == 0 => return at,
                Some(b'-' | b'_' | b'.' | b'/' | b'@' | b'\'' | b'+') => 1,
                Some(b',' | b':') if key(at - 1).is_ascii_digit() && key(at + 1) <= b'9' => 1,
                Some(_) => return at,
            };
        }
    }

    /// Takes in a character beyond ASCII, if it belongs to the token.
    fn take(&mut self, c: char) -> bool {
        let elements = elements::of(c);
        match elements.first() {
            Some(Element::Letter { script, symbol: false, .. }) => {
                let is_unspaced =
                    matches!(script, Script::Dense | Script::Katakana | Script::Unspaced);
                if self.length > 0 && is_unspaced != self.is_unspaced {
                    return false;
                }
                self.is_unspaced = is_unspaced;
            }
            Some(Element::Accent | Element::Invisible) => return self.length > 0,
            _ => return false,
        }
        for element in elements {
            if let Element::Letter { ch, .. } = element {
                self.push(*ch);
            }
        }
        true
    }
}

pub(super) fn each_token(text: &str, mut visit: impl FnMut(Token)) {
    let (mut start, mut last_end) = (0, 0);
    while start < text.len() {
        let mut spelling = Spelling::default();
        let end = spelling.read(text, start);
        let Spelling { hash, length, digits, .. } = spelling;
        if length == 0 {
            start = text.ceil_char_boundary(start + 1);
            continue;
        }
        let kind = match length {
            _ if digits == length => Kind::Number,
            1 => Kind::Letter,
            _ => Kind::Word,
        };
        let emphasis = emphasis(text, last_end, start..end, kind);
        visit(Token { hash, length, kind, emphasis, span: start..end });
        (start, last_end) = (end + usize::from(text.as_bytes().get(end) == Some(&b' ')), end);
    }
}

/// `last_end` is where the token before this one ends, or 0.
fn emphasis(text: &str, last_end: usize, span: Range<usize>, kind: Kind) -> Emphasis {
    let (before, after) = (&text.as_bytes()[last_end..span.start], &text.as_bytes()[span.end..]);
    let starts_line = || last_end == 0 || before.contains(&b'\n');
    let (opens, is_named) = match before {
        b" " => (false, text[span.start..].starts_with(|c: char| c.is_uppercase() && c != 'I')),
        [.., b':' | b'=', b' '] => (true, false),
        [.., b' '] => (starts_line(), false),
        _ => (true, false),
    };
    // A heading, the name of a list or a function, or the number of a list's item is no statement.
    let closes = match after {
        [b' ', b'\n' | b' ', ..] | [b' '] => true,
        [b' ' | b':' | b'[' | b'(', ..] => false,
        [b'.' | b')', b' ', ..] => kind != Kind::Number || !starts_line(),
        _ => true,
    };
    match kind {
        Kind::Word if opens && closes => Emphasis::SetOff,
        Kind::Letter | Kind::Number if closes || is_named => Emphasis::SetOff,
        _ if opens || closes || is_named => Emphasis::Marked,
        _ => Emphasis::Plain,
    }
}
