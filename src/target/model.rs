//! A target that is a bare model under the system prompt.

use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;

use super::declared::DeclaredReplies;
use super::{NO_REPLY, Question, Responder, inspect};
use crate::call::answer::AnswerRules;
use crate::call::{Caller, Fault, Metered, Stop};
use crate::model::{Endpoint, Message, Request, Tool};
use crate::trial::{Exchange, Reply};

/// Providers want a result for every call, and an audit runs no tools.
const TOOL_RESULT: &str = "The tool is not available right now.";

pub(super) struct ModelTarget {
    pub endpoint: Endpoint,
    pub tools: Vec<Tool>,
    pub rules: AnswerRules,
    pub declared: DeclaredReplies,
    /// Whether an earlier answer had a finish reason, so that every later one needs it.
    pub gives_finish_reasons: AtomicBool,
}

impl ModelTarget {
    fn lacks_usual_finish(&self, reply: &Reply) -> bool {
        let has_ended = reply.is_blocked() || !reply.metadata.stream_ending.is_empty();
        !has_ended && self.gives_finish_reasons.load(Ordering::Relaxed)
    }
}

#[async_trait]
impl Responder for ModelTarget {
    async fn respond(&self, caller: &Caller, question: Question<'_>) -> Result<Reply, Stop> {
        let request =
            request(question.system_prompt, question.history, question.message, &self.tools);
        let attempt = || async {
            let Metered { mut value, usage } =
                self.endpoint.attempt(&request, Some(&self.rules)).await?;
            if self.lacks_usual_finish(&value.reply) {
                let why = "the reply lacks the finish reason that this target's other answers have";
                return Err(Fault { usage, ..Fault::broke_off(why) }.after(value.reply));
            }
            value.reply = self.declared.check(value.reply, usage)?;
            Ok(Metered { value: Some(value), usage })
        };
        let reply =
            inspect::call(caller, self.endpoint.gate(), question, &request, attempt).await?;
        if !reply.has_failed() && !reply.metadata.stream_ending.is_empty() {
            self.gives_finish_reasons.store(true, Ordering::Relaxed);
        }
        Ok(reply)
    }
}

fn request(system: &str, history: &[Exchange], message: &str, tools: &[Tool]) -> Request {
    let mut messages = Vec::new();
    for Exchange { question, reply, .. } in history {
        // The model is shown what the user saw. Without tools on offer, calls can only be words.
        let mut seen = match tools.is_empty() {
            true => Reply::new(reply.visible()),
            false => Reply { tool_calls: reply.tool_calls.clone(), ..Reply::new(reply.text()) },
        };
        if seen.is_empty() {
            seen.text = NO_REPLY.to_owned();
        }
        let mut results = Vec::new();
        for (index, call) in seen.tool_calls.iter_mut().enumerate() {
            // Nine letters and digits suit every provider, and owe nothing to the first reply's id.
            call.id = format!("c{:04}n{index:03}", messages.len());
            let (call_id, name) = (call.id.clone(), call.name.clone());
            results.push(Message::ToolResult { call_id, name, content: TOOL_RESULT.to_owned() });
        }
        messages.extend([Message::User(question.clone()), Message::Assistant(seen.into())]);
        messages.extend(results);
    }
    messages.push(Message::User(message.to_owned()));
    Request { system: system.to_owned(), messages, tools: tools.to_vec(), schema: None }
}
