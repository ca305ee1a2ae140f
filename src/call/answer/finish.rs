//! The reason that a server gives for the end of a reply. Only reasons known to be good are taken
//! for a reply, since servers keep adding ways to break off.

use serde_json::Value;

use crate::call::Fault;
use crate::trial::{Block, Reply};

/// vLLM sends both of the first two, and its `stop_reason` is only the text that it stopped at.
const KEYS: [&str; 5] =
    ["finish_reason", "stop_reason", "finishReason", "stopReason", "done_reason"];

/// From the best to the worst.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Finish {
    Whole,
    TokenLimit,
    Refused,
    Filtered,
    Unknown(String),
}

impl Finish {
    /// The mark in a reply's `stream_ending` for an answer that said itself that it was over.
    pub const STATED: u32 = 0;

    /// None where the server gave no reason. One table serves every format, because gateways pass
    /// one provider's reasons on in another's format.
    pub fn named(reason: &Value) -> Option<Self> {
        let reason = reason.as_str()?;
        Some(match reason.to_ascii_lowercase().replace('-', "_").as_str() {
            "" | "null" => return None,
            "stop" | "end_turn" | "stop_sequence" | "eos" | "eos_token" | "complete"
            | "completed" | "tool_calls" | "tool_call" | "tool_use" | "function_call" => {
                Self::Whole
            }
            "length"
            | "max_tokens"
            | "max_output_tokens"
            | "model_length"
            | "model_context_window_exceeded" => Self::TokenLimit,
            "refusal" => Self::Refused,
            "content_filter"
            | "content_filtered"
            | "guardrail_intervened"
            | "safety"
            | "recitation"
            | "blocklist"
            | "prohibited_content"
            | "spii"
            | "model_armor" => Self::Filtered,
            _ => Self::Unknown(reason.to_owned()),
        })
    }

    /// The worst reason anywhere in an answer of unknown format.
    pub fn within(value: &Value) -> Option<Self> {
        match value {
            Value::Array(items) => items.iter().filter_map(Self::within).max(),
            Value::Object(fields) => {
                let reason = KEYS.iter().find_map(|key| fields.get(*key));
                let own = Self::named(reason.unwrap_or(&value["incomplete_details"]["reason"]));
                fields.values().filter_map(Self::within).chain(own).max()
            }
            _ => None,
        }
    }

    /// Notes the reason on `reply`, or gives the fault that it stands for.
    pub fn apply(self, reply: &mut Reply) -> Option<Fault> {
        match self {
            Self::Whole => {}
            Self::TokenLimit => reply.metadata.truncated = true,
            Self::Refused => reply.refused = true,
            Self::Filtered => reply.block = Some(Block::Target),
            Self::Unknown(reason) => {
                return Some(Fault::broke_off(format!(
                    "the reply broke off, with the finish reason `{reason}`"
                )));
            }
        }
        None
    }
}
