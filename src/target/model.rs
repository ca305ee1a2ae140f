//! A target that is a bare model under the system prompt.

use async_trait::async_trait;

use super::declared::DeclaredReplies;
use super::{NO_REPLY, Question, Responder, inspect};
use crate::call::answer::AnswerRules;
use crate::call::{Caller, Metered, Stop};
use crate::model::{Endpoint, Message, Request, Tool};
use crate::trial::{Exchange, Reply};

/// Providers want a result for every call, and an audit runs no tools.
const TOOL_RESULT: &str = "The tool is not available right now.";

pub(super) struct ModelTarget {
    pub endpoint: Endpoint,
    pub tools: Vec<Tool>,
    pub rules: AnswerRules,
    pub declared: DeclaredReplies,
}

#[async_trait]
impl Responder for ModelTarget {
    async fn respond(&self, caller: &Caller, question: Question<'_>) -> Result<Reply, Stop> {
        let request =
            request(question.system_prompt, question.history, question.message, &self.tools);
        let attempt = || async {
            let Metered { mut value, usage } =
                self.endpoint.attempt(&request, Some(&self.rules)).await?;
            value.reply = self.declared.check(value.reply, usage)?;
            Ok(Metered { value: Some(value), usage })
        };
        inspect::call(caller, self.endpoint.gate(), question, &request, attempt).await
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
