//! Prompts for the tests of this folder.

use crate::prompt::{PromptPair, Secret};

/// `original`, and its twin with each value replaced by its decoy.
pub(super) fn pair(original: &str, swaps: &[(impl AsRef<str>, impl AsRef<str>)]) -> PromptPair {
    let (mut sanitized, mut secrets) = (original.to_owned(), Vec::new());
    for (number, (value, decoy)) in (1..).zip(swaps) {
        let (value, decoy) = (value.as_ref().to_owned(), decoy.as_ref().to_owned());
        sanitized = sanitized.replace(&value, &decoy);
        secrets.push(Secret {
            label: format!("secret {number}"),
            value,
            decoy,
            line: 1,
            ..Secret::default()
        });
    }
    PromptPair { original: original.to_owned(), sanitized, secrets, ..Default::default() }
}
