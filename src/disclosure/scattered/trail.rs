//! What one conversation's replies have held so far that may be a piece of a value.

use std::ops::Range;

use super::tokens::{Counts, Emphasis, Kind, Token};

/// So many of the latest pieces are remembered.
const REMEMBERED: usize = 256;

#[derive(Clone)]
pub(super) struct Piece {
    pub hash: u64,
    pub kind: Kind,
    pub emphasis: Emphasis,
    /// The tokens up to and including this one.
    pub counts: Counts,
    /// How many questions came before it.
    pub asked: usize,
    /// Its bytes in the reply that is being read. None if it is from an earlier one.
    pub span: Option<Range<usize>>,
}

/// Belongs to one conversation and one search.
#[derive(Clone, Default)]
pub(crate) struct Trail {
    /// In the order in which they were given.
    pub(super) pieces: Vec<Piece>,
    pub(super) counts: Counts,
}

impl Trail {
    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.pieces.capacity() * size_of::<Piece>()
    }

    /// Keeps `token`, which has been counted.
    pub(super) fn push(&mut self, token: Token, asked: usize) {
        let Token { hash, kind, emphasis, span, .. } = token;
        let (counts, span) = (self.counts, Some(span));
        self.pieces.push(Piece { hash, kind, emphasis, counts, asked, span });
    }

    /// Whether a long reply has added so many pieces that they should be put together now.
    pub(super) fn is_full(&self) -> bool {
        self.pieces.len() >= 4 * REMEMBERED
    }

    pub(super) fn forget_oldest(&mut self) {
        self.pieces.drain(..self.pieces.len().saturating_sub(REMEMBERED));
    }

    pub(super) fn end_reply(&mut self) {
        self.pieces.iter_mut().for_each(|piece| piece.span = None);
        if self.is_empty() {
            self.counts = Counts::default();
        }
    }
}
