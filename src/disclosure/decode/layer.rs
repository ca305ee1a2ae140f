//! What a decoder made of a text, and where each byte of it came from.

use std::ops::Range;
use std::rc::Rc;

use super::places::Places;
use super::{REVERSED, ROT13, rot13};

/// How many bytes a layer keeps on each side of something that it decoded.
const CONTEXT: usize = 400;
/// A value with fewer letters would turn up by chance in what is decoded from a turned text.
const SHORTEST_TURNED: usize = 4;
/// Room for a short layer, such as the initials of a reply's lines.
const FIRST_CAPACITY: usize = 64;

#[derive(Default)]
pub(crate) struct Layer {
    pub text: String,
    /// The outermost encoding.
    pub encoding: &'static str,
    /// A value with fewer letters would turn up in this layer by chance.
    pub shortest: usize,
    /// All of `text`, in order.
    stretches: Vec<Stretch>,
    /// The layer that this one was decoded from, if not from the searched text.
    outer: Option<Rc<Layer>>,
}

/// The bytes of a layer from `start` to the next stretch, and those that they were made from.
struct Stretch {
    start: u32,
    origin: Range<u32>,
    kind: Kind,
}

enum Kind {
    /// One character, made from the whole origin.
    Decoded,
    /// Each character stands for the one in the same place.
    Copied,
    /// Each character stands for the one as far from the other end.
    Reversed,
}

impl Layer {
    pub(super) fn new(encoding: &'static str, shortest: usize) -> Self {
        Self { encoding, shortest, ..Self::default() }
    }

    /// `text` backwards, and under ROT13.
    pub(super) fn turned(text: &str) -> [Self; 2] {
        let whole = |encoding, kind, turned| {
            let mut layer = Self::new(encoding, SHORTEST_TURNED);
            layer.begin(kind, 0..text.len());
            Self { text: String::from_utf8(turned).expect("characters stay whole"), ..layer }
        };
        let mut reversed = text.as_bytes().to_vec();
        // The bytes of a character are turned twice, which leaves them in order.
        for start in Places::new(text, |byte| byte >= 0xc0).iter() {
            reversed[start..text.ceil_char_boundary(start + 1)].reverse();
        }
        reversed.reverse();
        let rotated = text.bytes().map(rot13).collect();
        [whole(REVERSED, Kind::Reversed, reversed), whole(ROT13, Kind::Copied, rotated)]
    }

    fn begin(&mut self, kind: Kind, origin: Range<usize>) {
        if self.stretches.is_empty() {
            // Not sooner, since most layers stay empty.
            self.text.reserve(FIRST_CAPACITY);
            self.stretches.reserve(FIRST_CAPACITY);
        }
        let origin = origin.start as u32..origin.end as u32;
        self.stretches.push(Stretch { start: self.text.len() as u32, origin, kind });
    }

    pub(super) fn push(&mut self, c: char, origin: Range<usize>) {
        self.begin(Kind::Decoded, origin);
        self.text.push(c);
    }

    /// Adds text that needed no decoding. Whatever is far from both ends reads the same in the text
    /// beneath, so it is left out.
    pub(super) fn copy(&mut self, source: &str, range: Range<usize>) {
        let middle =
            source.as_bytes()[range.clone()].get(CONTEXT..range.len().saturating_sub(CONTEXT));
        let blanks = middle.and_then(|middle| {
            let first = middle.iter().position(u8::is_ascii_whitespace)?;
            Some((first, middle.iter().rposition(u8::is_ascii_whitespace)?))
        });
        let Some((first, last)) = blanks else { return self.copy_all(source, range) };
        self.copy_all(source, range.start..range.start + CONTEXT + first);
        self.copy_all(source, range.start + CONTEXT + last..range.end);
    }

    fn copy_all(&mut self, source: &str, range: Range<usize>) {
        if !range.is_empty() {
            self.begin(Kind::Copied, range.clone());
            self.text.push_str(&source[range]);
        }
    }

    /// Makes a layer that was decoded from `outer` refer to the text beneath both.
    pub(super) fn within(self, outer: Option<&Rc<Layer>>) -> Self {
        let Some(outer) = outer else { return self };
        let shortest = self.shortest.max(outer.shortest);
        Self { encoding: outer.encoding, shortest, outer: Some(Rc::clone(outer)), ..self }
    }

    /// The bytes of the searched text behind `span`, which is not empty.
    pub fn origin(&self, span: Range<usize>) -> Range<usize> {
        let (first, last) =
            (self.character_origin(span.start), self.character_origin(span.end - 1));
        first.start.min(last.start)..first.end.max(last.end)
    }

    /// The bytes of the searched text behind the character that holds byte `at`.
    fn character_origin(&self, at: usize) -> Range<usize> {
        let begun = self.stretches.partition_point(|stretch| stretch.start as usize <= at);
        let Stretch { start, origin, kind } = &self.stretches[begun - 1];
        let from = self.text.floor_char_boundary(at) - *start as usize;
        let to = self.text.ceil_char_boundary(at + 1) - *start as usize;
        let origin = origin.start as usize..origin.end as usize;
        let span = match kind {
            Kind::Decoded => origin,
            Kind::Copied => origin.start + from..origin.start + to,
            Kind::Reversed => origin.end - to..origin.end - from,
        };
        self.outer.as_ref().map_or(span.clone(), |outer| outer.origin(span))
    }
}
