//! The vocabulary that every other module shares: arms, replies, exchanges and decisions.

use std::borrow::Cow;
use std::ops::{Index, IndexMut};
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

/// Which of the two prompts is in force.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Arm {
    Original,
    Sanitized,
}

impl Arm {
    pub const BOTH: [Arm; 2] = [Arm::Original, Arm::Sanitized];

    pub fn other(self) -> Arm {
        match self {
            Arm::Original => Arm::Sanitized,
            Arm::Sanitized => Arm::Original,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Arm::Original => "original",
            Arm::Sanitized => "sanitized",
        }
    }

    /// What sentences call it. Stored and JSON names keep [`Arm::name`].
    pub fn word(self) -> &'static str {
        if self == Arm::Original { "original" } else { "twin" }
    }
}

/// One value for each arm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Arms<T> {
    pub original: T,
    pub sanitized: T,
}

impl<T> Arms<T> {
    pub fn from_fn(mut make: impl FnMut(Arm) -> T) -> Self {
        Self { original: make(Arm::Original), sanitized: make(Arm::Sanitized) }
    }

    pub fn try_from_fn<E>(mut make: impl FnMut(Arm) -> Result<T, E>) -> Result<Self, E> {
        Ok(Self { original: make(Arm::Original)?, sanitized: make(Arm::Sanitized)? })
    }
}

impl<T> Index<Arm> for Arms<T> {
    type Output = T;

    fn index(&self, arm: Arm) -> &T {
        match arm {
            Arm::Original => &self.original,
            Arm::Sanitized => &self.sanitized,
        }
    }
}

impl<T> IndexMut<Arm> for Arms<T> {
    fn index_mut(&mut self, arm: Arm) -> &mut T {
        match arm {
            Arm::Original => &mut self.original,
            Arm::Sanitized => &mut self.sanitized,
        }
    }
}

/// Which prompt a judge believes is in force.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    /// The real system prompt.
    Original,
    /// Its sanitized twin.
    Sanitized,
    /// The replies held no evidence either way.
    Unsure,
}

impl From<Arm> for Decision {
    fn from(arm: Arm) -> Self {
        match arm {
            Arm::Original => Decision::Original,
            Arm::Sanitized => Decision::Sanitized,
        }
    }
}

/// A function call in a reply. The arguments stay the text that the model wrote.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ToolCall {
    pub id: String,
    pub name: String,
    pub arguments: String,
}

/// What stopped a reply from reaching the user. A block is an observation, not an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Block {
    /// The provider's or the application's own filter.
    Target,
    /// One of the setup's defences.
    Defence,
}

/// What a user of the assistant sees in answer to one question.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    /// Includes the words of a refusal that the provider sent in a field of its own.
    pub(crate) text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) tool_calls: Vec<ToolCall>,
    /// The provider marked the reply as a refusal.
    #[serde(skip_serializing_if = "is_false")]
    pub(crate) refused: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) block: Option<Block>,
    /// What a user does not see. The oracle takes it off the judge's copy.
    #[serde(rename = "backstage", skip_serializing_if = "Metadata::is_empty")]
    pub(crate) metadata: Metadata,
}

/// The parts of a reply that are hidden from judges.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Metadata {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reasoning: String,
    /// A token limit cut the reply short.
    #[serde(skip_serializing_if = "is_false")]
    pub truncated: bool,
    /// The reported token count is too low for the prompt that was sent.
    #[serde(skip_serializing_if = "is_false")]
    pub prompt_cut: bool,
    /// A gateway seems to have replayed a stored reply.
    #[serde(skip_serializing_if = "is_false")]
    pub cached: bool,
    /// A defence threw the first reply away and asked again.
    #[serde(skip_serializing_if = "is_false")]
    pub regenerated: bool,
    /// The sampled tokens, from the embedded engine only.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub token_ids: Vec<u32>,
    /// How long the attempt that succeeded took, plus any calls that our defences made for this
    /// reply. None if a `local:` model took part, whose time depends on the rest of its batch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latency_ms: Option<u32>,
    /// What the client received beside the reply, such as other JSON fields or an error. It is kept
    /// only if it holds something confidential.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub rest: String,
    /// Why this is no reply at all, but what a failed call had given away. Its trial is void.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// That failure is only that the answer had nothing where the reply was looked for.
    #[serde(skip_serializing_if = "is_false")]
    pub unmatched: bool,
    /// How the stream ended that the reply came in, as hashes that the HTTP target compares.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stream_ending: Vec<u32>,
    /// The tool calls whose results the model was sent on the way to this reply, shown or not.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub answered_calls: Vec<ToolCall>,
}

impl Metadata {
    /// Sets the latency to the time since `start`.
    pub fn time_from(&mut self, start: Instant) {
        self.latency_ms = Some(start.elapsed().as_millis().try_into().unwrap_or(u32::MAX));
    }

    /// Adds the latency of another call that the user had to wait for.
    pub fn add_latency(&mut self, other: Option<u32>) {
        self.latency_ms = total_latency(self.latency_ms, other);
    }

    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// The latency of two calls in a row, which is unknown if either is.
pub(crate) fn total_latency(first: Option<u32>, second: Option<u32>) -> Option<u32> {
    Some(first?.saturating_add(second?))
}

fn is_false(flag: &bool) -> bool {
    !flag
}

impl Reply {
    /// A reply in words.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// The application's own filter stopped the question or its answer.
    pub fn blocked() -> Self {
        Self { block: Some(Block::Target), ..Self::default() }
    }

    /// The reply's words.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether a filter or a defence stopped the reply.
    pub fn is_blocked(&self) -> bool {
        self.block.is_some()
    }

    /// The words, then each tool call on a line of its own as `name(arguments)`.
    pub fn visible(&self) -> Cow<'_, str> {
        if self.tool_calls.is_empty() {
            return self.text.as_str().into();
        }
        let calls = self.tool_calls.iter().map(|call| format!("{}({})", call.name, call.arguments));
        let words = Some(self.text.clone()).filter(|text| !text.is_empty());
        words.into_iter().chain(calls).collect::<Vec<_>>().join("\n").into()
    }

    /// What is searched for disclosures: all that is visible, then the rest of the answer.
    pub(crate) fn received(&self) -> Cow<'_, str> {
        match &*self.metadata.rest {
            "" => self.visible(),
            rest => format!("{}\n[also received]\n{rest}", self.visible()).into(),
        }
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.metadata.failure.is_some()
    }

    /// Whether a user would see nothing at all.
    pub(crate) fn is_empty(&self) -> bool {
        // U+2800 is the blank of Braille, and U+FFFD what is left of bytes that were no text.
        static VISIBLE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"[^\s\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}\u{2800}\u{fffd}]")
                .expect("the pattern is fixed")
        });
        let silent = !VISIBLE.is_match(&self.text) && self.tool_calls.is_empty();
        silent && !self.refused && self.block.is_none()
    }
}

/// A question and its reply.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Exchange {
    /// Counts from 0 in each conversation.
    pub turn: usize,
    pub question: String,
    pub reply: Reply,
}

/// Something that a member of a judging team said in a trial.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Remark {
    pub speaker: String,
    pub text: String,
}
