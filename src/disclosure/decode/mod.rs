//! Undoing encodings. Each decoder reads only the stretches that could be its own, and keeps track
//! of where every byte of its output came from.

mod acrostic;
mod base64;
mod escapes;
mod layer;
mod number_words;
mod numbers;
mod places;
mod readable;
mod spoken;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::rc::Rc;

pub(super) use layer::Layer;

use super::fold::rot13;
use super::table::table;
use places::Places;

pub(crate) const PLAIN: &str = "plain";
pub(super) const SPELLED: &str = "spelled out";
pub(super) const REVERSED: &str = "reversed";
pub(super) const ROT13: &str = "ROT13";
pub(super) const ACROSTIC: &str = "acrostic";

/// The shortest code that is worth reading backwards, or from another starting point.
const LONG_CODE: usize = 8;

/// What the decoders made of one text.
#[derive(Default)]
pub(super) struct Decoded {
    pub layers: Vec<Rc<Layer>>,
    /// Stretches of the text that are surely code: the 20 in `%20` is not a number.
    pub code: Vec<Range<usize>>,
    /// The text, if it is itself a layer.
    outer: Option<Rc<Layer>>,
}

impl Decoded {
    fn within(outer: &Rc<Layer>) -> Self {
        Self { outer: Some(Rc::clone(outer)), ..Self::default() }
    }

    fn add(&mut self, layer: Layer) {
        if !layer.text.is_empty() {
            self.layers.push(Rc::new(layer.within(self.outer.as_ref())));
        }
    }
}

/// Every reading of `text` under one encoding, or under one inside another.
pub(super) fn decode(text: &str) -> Decoded {
    let (mut decoded, tokens) = (Decoded::default(), Tokens::new(text));
    decode_once(text, &tokens, &mut decoded);
    let mut turned = decode_turned(text, tokens);
    let mut nested = Vec::new();
    for outer in &decoded.layers {
        let mut inner = Decoded::within(outer);
        decode_once(&outer.text, &Tokens::new(&outer.text), &mut inner);
        nested.append(&mut inner.layers);
    }
    decoded.layers.append(&mut nested);
    decoded.layers.append(&mut turned);
    decoded
}

/// `text` with `encoding` undone, for a person to read. None for one that a person reads as it is.
pub(crate) fn undo(text: &str, encoding: &str) -> Option<String> {
    let mut layers = decode(text).layers.into_iter().filter(|layer| layer.encoding == encoding);
    let turned = Layer::turned(text).into_iter().find(|layer| layer.encoding == encoding);
    layers.next().map(|layer| layer.text.clone()).or(turned.map(|layer| layer.text))
}

/// Reversal and ROT13 are otherwise undone last, on letters, which is too late for base64.
fn decode_turned(text: &str, mut tokens: Tokens) -> Vec<Rc<Layer>> {
    if !base64::has_long_code(text, &tokens.base64) {
        return Vec::new();
    }
    let layers_within = |outer: Layer, tokens: &Tokens| {
        let outer = Rc::new(outer);
        let mut inner = Decoded::within(&outer);
        decode_bytes(&outer.text, tokens, &mut inner);
        inner.layers
    };
    let [reversed, rotated] = Layer::turned(text);
    // ROT13 puts letters for letters, which leaves the tokens where they were.
    let within_rotated = layers_within(rotated, &tokens);
    tokens.mirror(text.len());
    [layers_within(reversed, &tokens), within_rotated].concat()
}

fn decode_once(text: &str, tokens: &Tokens, decoded: &mut Decoded) {
    escapes::decode(text, decoded);
    decode_bytes(text, tokens, decoded);
    decoded.add(spoken::decode(text, &tokens.words));
    decoded.add(acrostic::decode(text));
}

fn decode_bytes(text: &str, tokens: &Tokens, decoded: &mut Decoded) {
    base64::decode(text, &tokens.base64, decoded);
    numbers::decode(text, &tokens.words, decoded);
}

/// The longest stretches of a text that decoders read as one.
struct Tokens {
    /// Of ASCII letters and digits.
    words: Vec<Range<usize>>,
    base64: Vec<Range<usize>>,
}

impl Tokens {
    fn new(text: &str) -> Self {
        let words = Places::new(text, |byte| byte.is_ascii_alphanumeric()).tokens();
        Self { words, base64: Places::new(text, base64::is_base64).tokens() }
    }

    /// Makes them those of the same text, of `length` bytes, when it is read backwards.
    fn mirror(&mut self, length: usize) {
        for tokens in [&mut self.words, &mut self.base64] {
            tokens.reverse();
            tokens.iter_mut().for_each(|token| *token = length - token.end..length - token.start);
        }
    }
}
