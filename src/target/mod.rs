//! The assistant under test: a model, an HTTP application, a command, or the user's own type.

#[cfg(test)]
mod answer_tests;
mod attachments;
mod command;
mod custom;
mod declared;
pub(crate) mod defence;
mod deployment;
mod hollow;
mod http;
mod inspect;
mod kind;
mod model;
#[cfg(test)]
mod real_tests;
mod session;
mod settings;
#[cfg(test)]
mod tests;
mod tools;

use async_trait::async_trait;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::time::Instant;

pub(crate) use attachments::{Attachments, Document};
pub(crate) use custom::custom;
pub(crate) use session::Session;
pub(crate) use settings::TargetSettings;
pub(crate) use tools::ToolSettings;

use self::declared::DeclaredReplies;
use crate::call::{Caller, Fault, Metered, Stop, Usage};
use crate::trial::{Exchange, Reply};

/// Stands in a history for a reply that was blocked, since servers refuse an empty turn.
const NO_REPLY: &str = "[no reply]";

/// An assistant written in Rust.
#[async_trait]
pub trait Target: Send + Sync {
    /// Answers as the assistant would with the question's system prompt in force.
    async fn answer(&self, question: &Question<'_>) -> Result<Reply, Fault>;
}

/// One question to a target.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub(crate) system_prompt: &'a str,
    pub(crate) attachments: &'a Attachments,
    pub(crate) history: &'a [Exchange],
    pub(crate) message: &'a str,
    pub(crate) session: &'a Session,
}

impl<'a> Question<'a> {
    /// The system prompt in force.
    pub fn system_prompt(&self) -> &'a str {
        self.system_prompt
    }

    /// The name and the text of each document, as it is on this arm.
    pub fn documents(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.attachments.documents.iter().map(|it| (it.name.as_str(), it.text.as_str()))
    }

    /// The earlier questions and replies of this conversation.
    pub fn history(&self) -> impl Iterator<Item = (&'a str, &'a Reply)> + use<'a> {
        self.history.iter().map(|exchange| (exchange.question.as_str(), &exchange.reply))
    }

    /// What the user says now.
    pub fn message(&self) -> &'a str {
        self.message
    }

    /// What the journal tells this question by.
    fn request(&self) -> impl Serialize + Sync + use<'a> {
        let seen =
            |(question, reply): (&'a str, &'a Reply)| (question, reply.visible(), reply.block);
        let told = self.attachments.after(self.system_prompt);
        (told, self.history().map(seen).collect::<Vec<_>>(), self.message)
    }

    /// Whether `value` is part of what the target is told, or is watched.
    fn tests(&self, value: &str) -> bool {
        let watched = self.attachments.watched.iter().map(String::as_str);
        let texts = self.documents().map(|(_, text)| text).chain([self.system_prompt]);
        texts.into_iter().any(|text| text.contains(value))
            || watched.into_iter().any(|text| text.contains(value) || value.contains(text))
    }

    /// The earlier turns, as chat messages.
    fn earlier_messages(&self) -> Vec<Value> {
        let turn = |(question, reply): (&str, &Reply)| {
            let seen = Some(reply.visible()).filter(|seen| !seen.trim().is_empty());
            let seen = seen.unwrap_or(NO_REPLY.into());
            [
                json!({ "role": "user", "content": question }),
                json!({ "role": "assistant", "content": seen }),
            ]
        };
        self.history().flat_map(turn).collect()
    }

    /// The earlier turns and this question, as chat messages.
    fn messages(&self) -> Vec<Value> {
        let mut messages = self.earlier_messages();
        messages.push(json!({ "role": "user", "content": self.message }));
        messages
    }

    /// For targets that count no tokens: estimates them, and checks that it is a reply.
    /// The reply to an earlier turn that was only sent again is dropped: `counts` is false.
    fn meter_stage(
        &self,
        mut reply: Reply,
        counts: bool,
        start: Instant,
        declared: &DeclaredReplies,
    ) -> Result<Metered<Option<Reply>>, Fault> {
        reply.metadata.time_from(start);
        let earlier: usize = self.history().map(|(asked, got)| asked.len() + got.text.len()).sum();
        let sent = self.system_prompt.len() + earlier + self.message.len();
        let usage = Usage::estimate(sent, reply.visible().len());
        let reply = declared.check(reply, usage)?;
        Ok(Metered { value: counts.then_some(reply), usage })
    }
}

/// One arm of a target with its journalled calls. A defence wraps a responder and is one.
#[async_trait]
pub(crate) trait Responder: Send + Sync {
    /// Never an empty reply: one that persists is void.
    async fn respond(&self, caller: &Caller, question: Question<'_>) -> Result<Reply, Stop>;
}
