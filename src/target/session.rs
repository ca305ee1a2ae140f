//! What a target remembers of one conversation.
//!
//! Some targets keep the conversation on their side. Whenever such a target cannot have the
//! earlier turns (they were replayed from the journal, a defence asks afresh, or an attempt failed
//! at an unknown point), they are sent again in a new session before the question itself.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use serde_json::Value;

use super::Question;
use super::http::Socket;
use crate::trial::Block;

/// Never stored.
#[derive(Default)]
pub(crate) struct Session(Mutex<Conversation>);

#[derive(Default)]
pub(super) struct Conversation {
    /// How much of the history the target has been through.
    pub turns: usize,
    pub id: Option<Value>,
    pub first_message_id: Option<u128>,
    pub cookies: BTreeMap<String, String>,
    pub socket: Option<Socket>,
    /// Whether `session_url` was called.
    pub opened: bool,
    /// What its answer held, until that is searched along with the next reply.
    pub opening_rest: String,
    /// The process that remembers it, where the target is a command.
    pub process: Option<u64>,
}

impl Session {
    /// Takes the conversation for one attempt. Unless the attempt gets as far as
    /// [`Session::keep`], the next one starts anew.
    pub(super) fn take(&self, question: &Question) -> Conversation {
        let taken = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        if taken.turns > question.history.len() { Conversation::default() } else { taken }
    }

    pub(super) fn keep(&self, conversation: Conversation) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = conversation;
    }
}

impl Conversation {
    /// The first earlier question that the target still lacks. One that a defence blocked is
    /// left out, as it may never have reached the target.
    pub fn missing<'a>(&self, question: &Question<'a>) -> Option<Question<'a>> {
        let mut unseen = question.history.iter().enumerate().skip(self.turns);
        let (turn, exchange) = unseen.find(|(_, it)| it.reply.block != Some(Block::Defence))?;
        Some(Question {
            history: &question.history[..turn],
            message: &exchange.question,
            ..*question
        })
    }

    /// Gives the conversation a random UUID, unless it has an id.
    pub fn name(&mut self) -> &Value {
        self.id.get_or_insert_with(|| uuid(fastrand::u128(..)).into())
    }
}

/// Random bits as a UUID of version 4.
pub(super) fn uuid(bits: u128) -> String {
    let hex = format!("{bits:032x}");
    format!("{}-{}-4{}-a{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
}
