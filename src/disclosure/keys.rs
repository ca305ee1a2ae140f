//! A text's letters as one byte each, called keys. They are several times cheaper to make than
//! `fold`'s letters, and enough to tell that most texts hold nothing.
//!
//! Equal letters have equal keys, and a letter has the same [`shape`] as whatever may stand in for
//! it. The reverse does not hold, so a match of keys is always checked on letters.

use std::ops::Range;

use super::elements::{self, Element};
use super::fold::{Letter, rot13};
use super::table::table;

/// How many letters an excerpt has on each side of a place. No check may look as far from a match.
pub(super) const MARGIN: usize = 20;
/// A text is cut at the first white space after this many bytes.
const PASSAGE: usize = 64;

/// The key of each ASCII character, or 0 if it only separates.
pub(super) static ASCII: [u8; 256] = table!(|byte| match byte {
    b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'$' | b'%' => byte.to_ascii_lowercase(),
    _ => 0,
});

/// A stretch with fewer letters must match exactly.
pub(super) const FEWEST_FOR_STAND_INS: usize = 5;

static SHAPES: [u8; 256] = table!(|key| match key {
    b'0' => b'o',
    b'1' | b'l' => b'i',
    b'3' => b'e',
    b'4' => b'a',
    b'5' => b's',
    b'7' => b't',
    _ => key,
});

/// One byte for the keys of all letters that may stand in for each other.
pub(super) const fn shape(key: u8) -> u8 {
    SHAPES[key as usize]
}

pub(super) fn key(ch: char) -> u8 {
    if ch.is_ascii() { ch as u8 } else { ch as u8 | 0x80 }
}

pub(super) fn of(letters: &[Letter]) -> Vec<u8> {
    letters.iter().map(|letter| key(letter.ch)).collect()
}

/// The keys of the letters that `fold` makes of a text, without making those. Both read the same
/// [`elements`], and attach a letter to the one before under the same condition.
pub(super) struct Keys {
    pub plain: Vec<u8>,
    /// The letters from "a" to "z" that were not written in ASCII.
    disguised: Vec<usize>,
    /// The letters that are part of the same written character as the one before.
    attached: Vec<usize>,
    /// From the start of the text to its end.
    cuts: Vec<Cut>,
}

/// A place before white space. No character or number reaches across it, so what follows is folded
/// to the same letters without what goes before, but for the gap before the first of them.
struct Cut {
    byte: usize,
    letter: usize,
}

impl Keys {
    pub fn new(text: &str) -> Self {
        let mut cuts = Vec::with_capacity(text.len() / PASSAGE + 2);
        cuts.push(Cut { byte: 0, letter: 0 });
        let plain = vec![0; text.len()];
        let mut keys = Self { plain, disguised: Vec::new(), attached: Vec::new(), cuts };
        let (mut byte, mut letter) = (0, 0);
        while byte < text.len() {
            let least = text.len().min(byte + PASSAGE);
            let blank = text.as_bytes()[least..].iter().position(u8::is_ascii_whitespace);
            let end = blank.map_or(text.len(), |blank| least + blank);
            (byte, letter) = (end, keys.write(&text[byte..end], letter));
            keys.cuts.push(Cut { byte, letter });
        }
        keys.plain.truncate(letter);
        keys
    }

    /// Writes the keys of `passage` after the first `count`, and says how many there then are.
    /// `plain` always has room for a key for each byte that is still to be read.
    fn write(&mut self, passage: &str, mut count: usize) -> usize {
        let (mut rest, mut after_letter) = (passage, false);
        loop {
            let (room, mut read) = (&mut self.plain[..], 0);
            for key in rest.bytes().take_while(u8::is_ascii).map(|byte| ASCII[usize::from(byte)]) {
                // A separator is written too, and then written over, since a branch on where each
                // word ends would cost more than all the rest.
                room[count] = key;
                after_letter = key != 0;
                count += usize::from(after_letter);
                read += 1;
            }
            let mut characters = rest[read..].chars();
            let Some(c) = characters.next() else { return count };
            rest = characters.as_str();
            let (first, elements) = (count, elements::of(c));
            if elements.len() > c.len_utf8() {
                self.plain.resize(self.plain.len() + elements.len(), 0);
            }
            for &element in elements {
                match element {
                    Element::Letter { ch, attached, .. } => {
                        if after_letter && (attached || count > first) {
                            self.attached.push(count);
                        }
                        if ch.is_ascii_lowercase() {
                            self.disguised.push(count);
                        }
                        self.plain[count] = key(ch);
                        (count, after_letter) = (count + 1, true);
                    }
                    Element::Accent => {}
                    Element::Invisible | Element::Separator(_) => after_letter = false,
                }
            }
        }
    }

    /// The bytes between two cuts that hold `letters`, and `MARGIN` more on each side if there are.
    pub fn excerpt(&self, letters: Range<usize>) -> Range<usize> {
        let before = self.cuts.partition_point(|cut| cut.letter + MARGIN <= letters.start);
        let after = self.cuts.partition_point(|cut| cut.letter < letters.end + MARGIN);
        self.cuts[before.saturating_sub(1)].byte..self.cuts[after.min(self.cuts.len() - 1)].byte
    }

    /// The keys of [`super::fold::reversed`].
    pub fn reversed(&self) -> Vec<u8> {
        let mut keys = self.plain.clone();
        // The parts of a character are turned twice, which leaves them in order.
        for parts in self.attached.chunk_by(|before, next| before + 1 == *next) {
            keys[parts[0] - 1..=parts[parts.len() - 1]].reverse();
        }
        keys.reverse();
        keys
    }

    /// The keys of [`super::fold::rotated`].
    pub fn rotated(&self) -> Vec<u8> {
        let mut keys: Vec<u8> = self.plain.iter().copied().map(rot13).collect();
        for &index in &self.disguised {
            keys[index] = self.plain[index];
        }
        keys
    }
}
