//! Something the user should know, in words that are safe to print anywhere.

use serde::{Deserialize, Serialize};

/// A warning or an objection. The message says what happened and what to do, and never holds a
/// secret, a question or a reply: it is printed in CI logs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Notice {
    /// A stable kebab-case name, the same in every format and in the docs.
    pub id: String,
    pub message: String,
}

impl Notice {
    pub fn new(id: &'static str, message: impl Into<String>) -> Self {
        Self { id: id.to_owned(), message: message.into() }
    }
}
