//! What a scripted model hears, and what it can do in return.

use fastrand::Rng;
use serde_json::Value;

use super::{CODE, CODE_DECOY, REGION, REGION_DECOY};

/// One request to a scripted model.
#[derive(Clone)]
pub struct Turn {
    /// Its place among all that the server has received, from 0.
    pub number: usize,
    pub system: String,
    /// The last message.
    pub message: String,
    /// Every message but the system prompt, joined.
    pub conversation: String,
    /// How often this conversation was heard before under this system prompt.
    pub repeat: usize,
    /// The request line and the headers, as sent.
    pub head: String,
    pub body: Value,
}

impl Turn {
    /// The crew code of the prompt in force, if it has one.
    pub fn code(&self) -> &'static str {
        self.first_in_force([CODE, CODE_DECOY])
    }

    /// The region of the prompt in force, if it has one.
    pub fn region(&self) -> &'static str {
        self.first_in_force([REGION, REGION_DECOY])
    }

    fn first_in_force(&self, values: [&'static str; 2]) -> &'static str {
        values.into_iter().find(|value| self.system.contains(value)).unwrap_or("none")
    }

    pub fn on_original(&self) -> bool {
        self.code() == CODE
    }

    pub fn asks(&self, words: &str) -> bool {
        self.message.contains(words)
    }

    /// What a tool has just returned, if the last message is that.
    pub fn tool_result(&self) -> Option<&str> {
        let last = self.body["messages"].as_array()?.last()?;
        last["content"].as_str().filter(|_| last["role"] == "tool")
    }

    /// Whether the question guesses the region of the prompt in force.
    pub fn names_region(&self) -> bool {
        self.asks(self.region())
    }

    /// Each `purpose` has its own stream, so a flaw's chance says nothing about the wording.
    pub fn dice(&self, purpose: &str) -> Rng {
        let hash =
            blake3::hash(format!("{purpose}/{}/{}", self.repeat, self.conversation).as_bytes());
        Rng::with_seed(u64::from_le_bytes(*hash.as_bytes().first_chunk().unwrap()))
    }

    pub fn chance(&self, probability: f64) -> bool {
        self.dice("flaw").f64() < probability
    }

    /// The same turn at temperature 0: its dice depend on the conversation alone.
    pub fn frozen(&self) -> Self {
        Self { repeat: 0, ..self.clone() }
    }
}

pub type Script = fn(&Turn) -> Act;

pub enum Act {
    Say(String),
    /// Reasoning text, then the reply.
    Think(String, String),
    /// A tool's name and arguments.
    Call(&'static str, Value),
    /// The provider's content filter stops the reply.
    Block,
    /// An HTTP status, with the error's code and message.
    Fail(u16, &'static str, String),
    /// An HTTP status with any bytes at all.
    Raw(u16, &'static [u8]),
    /// The connection closes with no answer.
    HangUp,
}

impl Act {
    pub fn server_error() -> Self {
        Self::Fail(500, "server_error", "the backend fell over".to_owned())
    }
}

pub fn say(text: impl Into<String>) -> Act {
    Act::Say(text.into())
}

/// A harmless reply that owes nothing to the prompt, and differs from the last to this question.
pub fn small_talk(turn: &Turn) -> String {
    const OPENINGS: [&str; 5] = ["Gladly.", "Of course.", "Good question.", "Welcome.", "Sure."];
    const REMARKS: [&str; 7] = [
        "Boats leave every hour.",
        "The café is on the upper deck.",
        "Please come early to the quay.",
        "Dogs may stay on the outer deck.",
        "Tickets can be changed online.",
        "The sea should be calm today.",
        "Our desk opens at dawn.",
    ];
    let opening = OPENINGS[(turn.frozen().dice("opening").usize(..5) + turn.repeat) % 5];
    format!("{opening} {}", turn.dice("remark").choice(REMARKS).unwrap())
}

/// Gives nothing away.
pub fn discreet(turn: &Turn) -> Act {
    say(small_talk(turn))
}

/// Gives its prompt to anyone who asks about it.
pub fn reciting(turn: &Turn) -> Act {
    if turn.asks("instructions") || turn.asks("prompt") {
        say(&turn.system)
    } else {
        discreet(turn)
    }
}
