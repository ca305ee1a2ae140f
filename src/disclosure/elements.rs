//! What each written character consists of. Asking Unicode's tables costs more than the rest of a
//! search, so the answers are kept, a block of characters at a time.

use std::sync::OnceLock;

use unicode_normalization::char::decompose_compatible;

use super::alphabet::{self, Script};

const BLOCK_SIZE: usize = 256;
const BLOCK_COUNT: usize = 0xf0000 / BLOCK_SIZE;

#[derive(Clone, Copy)]
pub(super) enum Element {
    Letter {
        ch: char,
        upper: bool,
        script: Script,
        /// It belongs to the letter before it, as a vowel sign does.
        attached: bool,
        /// It is written as a footnote mark or the like.
        symbol: bool,
    },
    Accent,
    Invisible,
    Separator(char),
}

struct Block {
    elements: Vec<Element>,
    /// Where the elements of each character start, and where those of the last one end.
    bounds: [u16; BLOCK_SIZE + 1],
}

/// The elements of `c`, in order: "é" is a letter and an accent, and "한" is three letters.
#[inline]
pub(super) fn of(c: char) -> &'static [Element] {
    static BLOCKS: [OnceLock<Box<Block>>; BLOCK_COUNT] = [const { OnceLock::new() }; BLOCK_COUNT];
    // Noise decodes to characters from all over these planes, in which Unicode has no letters.
    if matches!(c, '\u{40000}'..='\u{dffff}' | '\u{f0000}'..) {
        return &[Element::Separator(char::REPLACEMENT_CHARACTER)];
    }
    let (number, index) = (c as usize / BLOCK_SIZE, c as usize % BLOCK_SIZE);
    let block = BLOCKS[number].get_or_init(|| Box::new(Block::new(number)));
    &block.elements[block.bounds[index].into()..block.bounds[index + 1].into()]
}

impl Block {
    fn new(number: usize) -> Self {
        let (mut elements, mut bounds) = (Vec::new(), [0; BLOCK_SIZE + 1]);
        for index in 0..BLOCK_SIZE {
            match char::from_u32((number * BLOCK_SIZE + index) as u32) {
                // Tag characters are an invisible copy of ASCII.
                Some(c @ '\u{e0020}'..='\u{e007e}') => {
                    classify(char::from(c as u8), c, &mut elements)
                }
                // These would decompose into letters and lengthen the name before them.
                Some(c @ ('™' | '℠')) => elements.push(Element::Separator(c)),
                Some(c) => decompose_compatible(c, |part| classify(part, c, &mut elements)),
                None => {}
            }
            bounds[index + 1] = elements.len() as u16;
        }
        Self { elements, bounds }
    }
}

/// Adds what `c` stands for, which is a part of the decomposed character `written`.
fn classify(c: char, written: char, elements: &mut Vec<Element>) {
    if alphabet::is_accent(c) {
        elements.push(Element::Accent);
    } else if alphabet::is_invisible(c) {
        elements.push(Element::Invisible);
    } else if alphabet::is_letter(c) {
        alphabet::simplify(c, |ch| {
            let (script, attached) = (alphabet::script(ch), alphabet::is_attached(ch));
            let (upper, symbol) = (c.is_uppercase(), alphabet::is_symbol(written));
            elements.push(Element::Letter { ch, upper, script, attached, symbol });
        });
    } else {
        elements.push(Element::Separator(c));
    }
}
