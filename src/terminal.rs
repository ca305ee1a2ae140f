//! Whether error messages may quote what the user typed, which may be a secret or the prompt.
//!
//! They may only where the command line has found its stderr to be a terminal. A pipe may lead to
//! a CI log, and so may whatever a program does with the library's errors.

use std::io::IsTerminal;
use std::sync::OnceLock;

static MAY_QUOTE: OnceLock<bool> = OnceLock::new();

/// Called once, by the command line.
pub(crate) fn detect() {
    MAY_QUOTE.get_or_init(|| std::io::stderr().is_terminal());
}

pub(crate) fn may_quote() -> bool {
    MAY_QUOTE.get() == Some(&true)
}
