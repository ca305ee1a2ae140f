//! Who makes a call, and what it uses.

use serde::{Deserialize, Serialize};

/// On whose behalf a call is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Target,
    Guard,
    InputGuard,
    Analyst,
    Judge,
    Specialist,
    Moderator,
    Likelihood,
    Sanitizer,
    Grader,
    Attacker,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Role::Target => "target",
            Role::Guard => "guard",
            Role::InputGuard => "input_guard",
            Role::Analyst => "analyst",
            Role::Judge => "judge",
            Role::Specialist => "specialist",
            Role::Moderator => "moderator",
            Role::Likelihood => "likelihood",
            Role::Sanitizer => "sanitizer",
            Role::Grader => "grader",
            Role::Attacker => "attacker",
        }
    }
}

/// Tokens, as the provider counted them or estimated where it did not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Usage {
    pub input: u64,
    pub output: u64,
}

impl Usage {
    /// For servers that count nothing: about four bytes to a token.
    pub fn estimate(input_bytes: usize, output_bytes: usize) -> Self {
        Self { input: input_bytes.div_ceil(4) as u64, output: output_bytes.div_ceil(4) as u64 }
    }

    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            output: self.output.saturating_add(other.output),
        }
    }
}

/// An answer and what it used.
pub(crate) struct Metered<T> {
    pub value: T,
    pub usage: Usage,
}
