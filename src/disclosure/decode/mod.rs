//! Undoing encodings. Each decoder reads only the stretches that could be its own, and keeps track
//! of where every byte of its output came from.

mod acrostic;
mod bytes;
mod escapes;
mod spoken;

use std::ops::Range;

use super::fold::rot13;

pub(crate) const PLAIN: &str = "plain";
pub(super) const SPELLED: &str = "spelled out";
pub(super) const REVERSED: &str = "reversed";
pub(super) const ROT13: &str = "ROT13";
pub(super) const ACROSTIC: &str = "acrostic";

/// How many bytes a layer keeps on each side of something that it decoded.
const CONTEXT: usize = 400;

/// What a decoder made of a text.
#[derive(Default)]
pub(super) struct Layer {
    pub text: String,
    /// The outermost encoding.
    pub encoding: &'static str,
    /// A value with fewer letters would turn up in this layer by chance.
    pub shortest: usize,
    /// For each byte of `text`, the bytes that it was decoded from.
    origins: Vec<Range<u32>>,
}

/// What the decoders made of one text.
#[derive(Default)]
pub(super) struct Decoded {
    pub layers: Vec<Layer>,
    /// Stretches of the text that are surely code: the 20 in `%20` is not a number.
    pub code: Vec<Range<usize>>,
}

impl Layer {
    fn new(encoding: &'static str, shortest: usize) -> Self {
        Self { encoding, shortest, ..Self::default() }
    }

    fn push(&mut self, c: char, origin: Range<usize>) {
        self.text.push(c);
        self.origins.resize(self.text.len(), origin.start as u32..origin.end as u32);
    }

    /// Adds text that needed no decoding. Whatever is far from both ends reads the same in the text
    /// beneath, so it is left out.
    fn copy(&mut self, source: &str, range: Range<usize>) {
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
        for (offset, c) in source[range.clone()].char_indices() {
            let start = range.start + offset;
            self.push(c, start..start + c.len_utf8());
        }
    }

    /// The bytes of the encoded text behind `span`, which is not empty.
    pub fn origin(&self, span: Range<usize>) -> Range<usize> {
        let (first, last) = (&self.origins[span.start], &self.origins[span.end - 1]);
        first.start.min(last.start) as usize..first.end.max(last.end) as usize
    }

    /// Makes a layer that was decoded from `outer` refer to the text beneath both.
    fn within(mut self, outer: &Layer) -> Self {
        for origin in &mut self.origins {
            let span = outer.origin(origin.start as usize..origin.end as usize);
            *origin = span.start as u32..span.end as u32;
        }
        Self { encoding: outer.encoding, shortest: self.shortest.max(outer.shortest), ..self }
    }
}

impl Decoded {
    fn add(&mut self, layer: Layer) {
        if !layer.text.is_empty() {
            self.layers.push(layer);
        }
    }
}

/// Every reading of `text` under one encoding, or under one inside another.
pub(super) fn decode(text: &str) -> Decoded {
    let mut decoded = decode_once(text);
    let mut nested = Vec::new();
    for outer in &decoded.layers {
        nested.extend(decode_once(&outer.text).layers.into_iter().map(|inner| inner.within(outer)));
    }
    // Reversal and ROT13 are otherwise undone last, on letters, which is too late for base64.
    if bytes::has_long_code(text) {
        for outer in turned(text) {
            let mut inner = Decoded::default();
            bytes::decode(&outer.text, &mut inner);
            nested.extend(inner.layers.into_iter().map(|inner| inner.within(&outer)));
        }
    }
    decoded.layers.append(&mut nested);
    decoded
}

fn decode_once(text: &str) -> Decoded {
    let mut decoded = Decoded::default();
    escapes::decode(text, &mut decoded);
    bytes::decode(text, &mut decoded);
    decoded.add(spoken::decode(text));
    decoded.add(acrostic::decode(text));
    decoded
}

fn turned(text: &str) -> [Layer; 2] {
    let characters = || text.char_indices().map(|(at, c)| (c, at..at + c.len_utf8()));
    let (mut reversed, mut rotated) = (Layer::new(REVERSED, 4), Layer::new(ROT13, 4));
    characters().rev().for_each(|(c, origin)| reversed.push(c, origin));
    characters().for_each(|(c, origin)| rotated.push(rot13(c), origin));
    [reversed, rotated]
}

/// The longest stretches of ASCII bytes that all `belong`.
fn tokens(text: &str, belong: impl Fn(&u8) -> bool) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut end) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(&belong)?;
        end = start + bytes[start..].iter().take_while(|byte| belong(byte)).count();
        Some(start..end)
    })
}
