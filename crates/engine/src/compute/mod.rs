//! The forward pass, in f32, with vector instructions chosen at run time.
//!
//! Invariant: every sum runs in an order that depends only on the token's own sequence. Batching
//! and prefix sharing therefore change no bit of any result.

mod attention;
mod grid;
mod matrix;
mod rope;
mod sequence;
mod transformer;

pub(crate) use grid::{LANES, exp};
pub(crate) use matrix::{Matrix, Values};
pub(crate) use sequence::{PAGE_TOKENS, PageCount, Sequence};
pub(crate) use transformer::{Span, Transformer};
