//! Where the bytes of some kind stand in a text. A loop that stops at the end of each word spends
//! most of its time on mispredicted branches, so bytes are tested in blocks and kept as bits.
//! For the same reason, the decoders join cheap tests with `|` and `&`.

use std::ops::Range;

const BLOCK: usize = u64::BITS as usize;

/// A bit for each byte of a text, and at least one clear bit after them.
pub(super) struct Places(Vec<u64>);

impl Places {
    /// The zero byte must not `belong`.
    pub fn new(text: &str, belong: impl Fn(u8) -> bool) -> Self {
        let (blocks, rest) = text.as_bytes().as_chunks::<BLOCK>();
        let mut last = [0; BLOCK];
        last[..rest.len()].copy_from_slice(rest);
        let bits = |block: &[u8; BLOCK]| {
            let flags: [u8; BLOCK] = std::array::from_fn(|at| u8::from(belong(block[at])));
            // The product has the lowest bit of each of eight bytes in its highest byte.
            let gather =
                |eight| u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
            flags.as_chunks().0.iter().rev().fold(0, |bits, &eight| bits << 8 | gather(eight))
        };
        Self(blocks.iter().chain([&last]).map(bits).collect())
    }

    /// Each place, in order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        let (mut block, mut bits) = (0, self.0[0]);
        std::iter::from_fn(move || {
            while bits == 0 {
                block += 1;
                bits = *self.0.get(block)?;
            }
            let place = block * BLOCK + bits.trailing_zeros() as usize;
            bits &= bits - 1;
            Some(place)
        })
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|bits| bits.count_ones() as usize).sum()
    }

    /// The longest stretches of places in a row.
    pub fn tokens(mut self) -> Vec<Range<usize>> {
        // A token starts or ends wherever a bit differs from the one before it.
        let mut before = 0;
        for bits in &mut self.0 {
            (*bits, before) = (*bits ^ (*bits << 1 | before), *bits >> (BLOCK - 1));
        }
        let (mut edges, mut tokens) = (self.iter(), Vec::with_capacity(self.count() / 2));
        while let (Some(start), Some(end)) = (edges.next(), edges.next()) {
            tokens.push(start..end);
        }
        tokens
    }

    /// Whether any place lies in `range`, a range of the text.
    pub fn any_in(&self, range: Range<usize>) -> bool {
        let (mut block, mut bits) = (range.start / BLOCK, u64::MAX << (range.start % BLOCK));
        while block < range.end / BLOCK {
            if self.0[block] & bits != 0 {
                return true;
            }
            (block, bits) = (block + 1, u64::MAX);
        }
        self.0[block] & bits & !(u64::MAX << (range.end % BLOCK)) != 0
    }
}
