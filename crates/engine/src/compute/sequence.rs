//! The keys and values of the tokens that the model has read, in pages that sequences share.

use std::sync::Arc;

use super::grid::{LANES, Line};
use crate::load::Config;

pub(crate) const PAGE_TOKENS: usize = LANES;

/// Counts live pages: each of them holds a clone.
#[derive(Clone, Default)]
pub(crate) struct PageCount(Arc<()>);

impl PageCount {
    pub(crate) fn live(&self) -> usize {
        Arc::strong_count(&self.0) - 1
    }
}

/// Sixteen lines, by which attention multiplies a line of sixteen numbers.
pub(super) type Square = [Line; LANES];

/// `PAGE_TOKENS` positions of every slot. A slot is one key-value head of one layer.
///
/// A slot's keys have a line for each dimension and a lane for each position, and its values the
/// reverse. Both halves of attention are then the same product.
#[derive(Clone)]
pub(super) struct Page {
    squares: Vec<Square>,
    /// Lines in one head.
    strips: usize,
    _counted: PageCount,
}

impl Page {
    pub(super) fn keys(&self, slot: usize) -> &[Square] {
        &self.squares[2 * slot * self.strips..][..self.strips]
    }

    pub(super) fn values(&self, slot: usize) -> &[Square] {
        &self.squares[(2 * slot + 1) * self.strips..][..self.strips]
    }
}

#[derive(Default)]
pub(crate) struct Sequence {
    tokens: Vec<u32>,
    pub(super) pages: Vec<Arc<Page>>,
}

impl Sequence {
    pub(crate) fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    pub(crate) fn len(&self) -> usize {
        self.tokens.len()
    }

    pub(crate) fn page_count(&self) -> usize {
        self.pages.len()
    }

    /// The first `length` tokens, on the same pages.
    pub(crate) fn start(&self, length: usize) -> Self {
        let pages = self.pages[..length.div_ceil(PAGE_TOKENS)].to_vec();
        Self { tokens: self.tokens[..length].to_vec(), pages }
    }

    /// Copies a shared page that is still to be written, so that it is counted from now on.
    pub(crate) fn with_own_last_page(mut self) -> Self {
        if let Some(partial) = self.pages.get_mut(self.tokens.len() / PAGE_TOKENS) {
            Arc::make_mut(partial);
        }
        self
    }

    pub(crate) fn truncate(&mut self, length: usize) {
        *self = self.start(length.min(self.len()));
    }

    /// Adds tokens, with room for their keys and values.
    pub(super) fn extend(&mut self, tokens: &[u32], config: &Config, count: &PageCount) {
        self.tokens.extend(tokens);
        let strips = config.head_size / LANES;
        self.pages.resize_with(self.tokens.len().div_ceil(PAGE_TOKENS), || {
            let squares = vec![Square::default(); config.layers * config.kv_heads * 2 * strips];
            Arc::new(Page { squares, strips, _counted: count.clone() })
        });
    }

    pub(super) fn store(&mut self, slot: usize, position: usize, key: &[f32], value: &[f32]) {
        let page = Arc::make_mut(&mut self.pages[position / PAGE_TOKENS]);
        let offset = position % PAGE_TOKENS;
        let (keys, values) = page.squares[2 * slot * page.strips..].split_at_mut(page.strips);
        for (line, &number) in keys.as_flattened_mut().iter_mut().zip(key) {
            line.0[offset] = number;
        }
        for (square, numbers) in values.iter_mut().zip(value.as_chunks().0) {
            square[offset].0 = *numbers;
        }
    }
}
