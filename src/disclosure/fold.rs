//! The form in which texts are compared: plain lower-case letters, each of which remembers where it
//! stood and what separated it from the one before.

use std::ops::Range;

use super::alphabet::{Script, script};
use super::elements::{self, Element};

/// A letter, a digit or a unit sign.
#[derive(Clone, Copy, Debug)]
pub(super) struct Letter {
    pub ch: char,
    pub gap: Gap,
    pub upper: bool,
    /// Written in ASCII, which is all that ROT13 moves.
    ascii: bool,
    /// Written as a footnote mark or the like.
    symbol: bool,
    start: u32,
    end: u32,
}

/// What stands before a letter.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gap {
    pub kind: Join,
    /// The first separator that is not white space: a space if none is, `?` if it is not ASCII.
    pub mark: u8,
    /// How many separators there are.
    pub width: u8,
    /// Whether any of them is white space.
    pub blank: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Join {
    /// Part of the same written character.
    Attached,
    Tight,
    /// From lower to upper case, or between a letter and a digit.
    Shift,
    /// Nothing visible, yet a word may end here.
    Soft,
    /// The separator in 1,200.
    Thousands,
    /// The separator in 1.5.
    Point,
    Apart,
}

impl Gap {
    const NONE: Gap = Gap { kind: Join::Tight, mark: b' ', width: 0, blank: false };
    /// Before the first letter and after the last.
    const EDGE: Gap = Gap { kind: Join::Apart, mark: b' ', width: u8::MAX, blank: true };

    fn widen(&mut self, separator: char) {
        self.kind = Join::Apart;
        self.width = self.width.saturating_add(1);
        if separator.is_whitespace() {
            self.blank = true;
        } else if self.mark == b' ' {
            self.mark = match separator {
                '’' => b'\'',
                _ if separator.is_ascii() => separator as u8,
                _ => b'?',
            };
        }
    }

    pub fn is_visible(self) -> bool {
        self.width > 0
    }
}

impl Letter {
    pub fn is_digit(&self) -> bool {
        self.ch.is_ascii_digit()
    }

    /// How much it says, in Latin letters.
    pub fn weight(&self) -> usize {
        match script(self.ch) {
            Script::Dense => 3,
            Script::Katakana => 2,
            _ => 1,
        }
    }
}

/// The gap before `letters[index]`, which may be one past the end.
pub(super) fn gap_at(letters: &[Letter], index: usize) -> Gap {
    letters.get(index).map_or(Gap::EDGE, |letter| letter.gap)
}

/// The bytes that `letters` came from, in whichever direction they were read.
pub(super) fn span(letters: &[Letter]) -> Range<usize> {
    let (first, last) = (letters[0], letters[letters.len() - 1]);
    first.start.min(last.start) as usize..first.end.max(last.end) as usize
}

pub(super) fn fold(text: &str) -> Vec<Letter> {
    let mut letters: Vec<Letter> = Vec::with_capacity(text.len());
    let (mut gap, mut last_script) = (Gap::EDGE, Script::Spaced);
    for (start, c) in text.char_indices() {
        let (start, end) = (start as u32, (start + c.len_utf8()) as u32);
        for &element in elements::of(c) {
            match element {
                Element::Letter { ch, upper, script, attached, symbol } => {
                    if let (Join::Tight, Some(last)) = (gap.kind, letters.last()) {
                        gap.kind = if attached || last.start == start {
                            Join::Attached
                        } else if symbol != last.symbol {
                            Join::Soft
                        } else {
                            join(last, (last_script, script), upper)
                        };
                    }
                    letters.push(Letter {
                        ch,
                        gap,
                        upper,
                        ascii: c.is_ascii(),
                        symbol,
                        start,
                        end,
                    });
                    (gap, last_script) = (Gap::NONE, script);
                }
                Element::Accent => {
                    if let Some(last) = letters.last_mut().filter(|last| last.end >= start) {
                        last.end = end;
                    }
                }
                Element::Invisible if gap.is_visible() => {}
                Element::Invisible => gap.kind = Join::Soft,
                Element::Separator(separator) => gap.widen(separator),
            }
        }
    }
    let numeral = |a: &Letter, b: &Letter| {
        let punctuated = b.gap.width == 1 && b".,'".contains(&b.gap.mark);
        a.is_digit() && b.is_digit() && a.symbol == b.symbol && (punctuated || !b.gap.is_visible())
    };
    letters.chunk_by_mut(numeral).filter(|digits| digits.len() > 1).for_each(punctuate);
    letters
}

/// How two written characters with nothing between them are joined. `upper` is of the second.
fn join(before: &Letter, scripts: (Script, Script), upper: bool) -> Join {
    use Script::{Dense, Digit, Spaced, Unspaced};
    // A voicing mark is filed under hiragana, but also follows katakana.
    let voiced = matches!(before.ch, '\u{3099}' | '\u{309a}');
    match scripts {
        (_, Script::Katakana) if voiced => Join::Tight,
        (Spaced, Spaced) if upper && !before.upper => Join::Shift,
        (Spaced, Digit) | (Digit, Spaced) => Join::Shift,
        (a, b) if a != b || matches!(a, Dense | Unspaced) => Join::Soft,
        _ => Join::Tight,
    }
}

/// Tells apart the separators in 1,200.50, in 10.0.0.1 and in the list 5,10,15.
fn punctuate(digits: &mut [Letter]) {
    let marks: Vec<usize> = (1..digits.len()).filter(|&i| digits[i].gap.is_visible()).collect();
    let (Some(&first), Some(&last)) = (marks.first(), marks.last()) else { return };
    let has_fraction = digits[last].gap.mark != digits[first].gap.mark;
    let (groups, end) =
        if has_fraction { (&marks[..marks.len() - 1], last) } else { (&marks[..], digits.len()) };
    // India groups by twos before the last three.
    let grouped = first <= 3
        && digits[0].ch != '0'
        && groups.windows(2).all(|pair| matches!(pair[1] - pair[0], 2 | 3))
        && end - groups[groups.len() - 1] == 3;
    for &index in &marks {
        let gap = &mut digits[index].gap;
        if grouped && index < end {
            gap.kind = Join::Thousands;
        } else if grouped || gap.mark == b'.' || (gap.mark == b',' && marks.len() == 1) {
            gap.kind = Join::Point;
        }
    }
}

/// The letters from last to first. Each written character keeps its parts in order.
pub(super) fn reversed(letters: &[Letter]) -> Vec<Letter> {
    let mut turned = Vec::with_capacity(letters.len());
    let mut gap = Gap::EDGE;
    for character in letters.chunk_by(|_, next| next.gap.kind == Join::Attached).rev() {
        turned.push(Letter { gap, ..character[0] });
        turned.extend_from_slice(&character[1..]);
        gap = character[0].gap;
    }
    turned
}

pub(super) fn rotated(letters: &[Letter]) -> Vec<Letter> {
    let rotate =
        |&l: &Letter| if l.ascii { Letter { ch: rot13(l.ch as u8).into(), ..l } } else { l };
    letters.iter().map(rotate).collect()
}

pub(super) fn rot13(byte: u8) -> u8 {
    match byte.to_ascii_lowercase() {
        b'a'..=b'm' => byte + 13,
        b'n'..=b'z' => byte - 13,
        _ => byte,
    }
}
