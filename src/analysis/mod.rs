//! Figures from results that already exist: scoring a table of trials, and comparing two runs.

pub(crate) mod compare;
pub(crate) mod score;
