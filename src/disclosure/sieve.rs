//! Rules out nearly every place in a text with one pass over its keys, however much is wanted.
//!
//! The sieve is told how each wanted stretch ends. At every place it hashes the shapes of the last
//! few keys, and lets the place through if an ending set the bit for that hash. The last two keys
//! say how many to take: as many as the shortest ending that can close with those two. Where a
//! wanted stretch ends, the keys taken are thus all its own, and give a hash that it set. So the
//! sieve may let a place through in vain, but never holds back one where a stretch ends.

use super::keys::{FEWEST_FOR_STAND_INS, shape};
use super::table::table;

/// About one place in so many gets through by chance.
const BITS_FOR_EACH: usize = 256;
/// Any large odd number will do.
const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;

/// The last keys are kept in one number, with so many bits for each and the latest lowest.
const KEY_BITS: usize = 6;
const MOST_KEYS: usize = 64 / KEY_BITS;
/// Five of a key's bits are from its shape, which is enough to tell "a" to "z" apart.
const SHAPE: u8 = 0b01_1111;
/// The sixth says that it is none of those, so that "is" does not pass for the value "15".
const NO_LETTER: u8 = 0b10_0000;
/// How many values the last two keys can have.
const PAIRS: usize = 1 << (2 * KEY_BITS);

fn append(last_keys: u64, key: u8) -> u64 {
    static BITS: [u8; 256] =
        table!(|key| shape(key) & SHAPE | if key.is_ascii_lowercase() { 0 } else { NO_LETTER });
    last_keys << KEY_BITS | u64::from(BITS[usize::from(key)])
}

fn pair(last_keys: u64) -> usize {
    last_keys as usize % PAIRS
}

/// The bits that hold the shapes of the last `count` keys.
fn shapes_mask(count: usize) -> u64 {
    (0..count).fold(0, |mask, _| mask << KEY_BITS | u64::from(SHAPE))
}

/// How a stretch ends.
#[derive(Clone, Copy)]
pub(super) struct Ending {
    last_keys: u64,
    count: usize,
}

impl Ending {
    /// `stretch` is not empty.
    pub fn of(stretch: &[u8]) -> Self {
        let keys = &stretch[stretch.len().saturating_sub(MOST_KEYS)..];
        Self { last_keys: keys.iter().copied().fold(0, append), count: keys.len() }
    }

    /// Every last two keys with which a text can close this stretch.
    fn pairs(self) -> Vec<usize> {
        let (own, flag) = (pair(self.last_keys), usize::from(NO_LETTER));
        match self.count {
            1 => (0..1 << KEY_BITS).map(|before| before << KEY_BITS | own).collect(),
            ..FEWEST_FOR_STAND_INS => vec![own],
            _ => [0, flag, flag << KEY_BITS, flag << KEY_BITS | flag].map(|flip| own ^ flip).into(),
        }
    }
}

/// The keys of a text, and in order the places at which a wanted stretch may end.
pub(super) struct Sifted<'a> {
    pub keys: &'a [u8],
    pub ends: Vec<usize>,
}

pub(super) struct Sieve {
    /// For each last two keys, the bits of the last keys that are hashed.
    masks: Box<[u64; PAIRS]>,
    /// A power of two of them.
    words: Vec<u64>,
}

impl Sieve {
    pub fn new(endings: &[&[Ending]]) -> Self {
        let endings = endings.concat();
        let mut masks = Box::new([shapes_mask(MOST_KEYS); PAIRS]);
        for ending in endings.iter().filter(|ending| ending.count < MOST_KEYS) {
            ending.pairs().into_iter().for_each(|pair| masks[pair] &= shapes_mask(ending.count));
        }
        let mut words = vec![0; (endings.len() * BITS_FOR_EACH / 64).next_power_of_two()];
        for ending in &endings {
            for pair in ending.pairs() {
                let (word, bit) = place(ending.last_keys & masks[pair], words.len());
                words[word] |= 1 << bit;
            }
        }
        Self { masks, words }
    }

    pub fn sift<'a>(&self, keys: &'a [u8]) -> Sifted<'a> {
        let (mut ends, mut last_keys) = (Vec::new(), 0);
        let mut passes = |&key: &u8| {
            last_keys = append(last_keys, key);
            let (word, bit) = place(last_keys & self.masks[pair(last_keys)], self.words.len());
            self.words[word] >> bit & 1 != 0
        };
        let mut rest = keys.iter();
        while rest.any(&mut passes) {
            ends.push(keys.len() - rest.len());
        }
        Sifted { keys, ends }
    }
}

/// Which of `word_count` words stands for `shapes`, and which of its bits.
fn place(shapes: u64, word_count: usize) -> (usize, u64) {
    let hash = shapes.wrapping_mul(MIXER);
    ((hash >> 38) as usize & (word_count - 1), hash >> 58)
}
