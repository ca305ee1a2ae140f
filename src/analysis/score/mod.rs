//! The advantage and its interval from a table of trials.
//!
//! Text becomes rows in `cells`, rows become trials in `table`, and `verdict` scores them.

pub(crate) mod columns;
pub(crate) mod output;
pub(crate) mod table;
#[cfg(test)]
mod tests;
pub(crate) mod verdict;
