//! The judge model's own conversation, in whichever protocol it can speak.

use serde_json::Value;

use super::chat_log::ChatLog;
use super::instructions::{self, JUDGE, WITH_JSON, WITH_TOOLS};
use super::protocol::{self, Action, Choices, Problem};
use super::settings::Mode;
use crate::call::{Caller, Role, Stop};
use crate::model::consult;
use crate::model::{Completion, Endpoint, Message, Request};

pub(super) struct JudgeConversation<'a> {
    model: &'a Endpoint,
    case: &'a str,
    follow_ups: bool,
    /// `Auto` means tools, for as long as they work.
    mode: Mode,
    request: Request,
}

/// One answer of the judge model.
pub(super) struct Answer {
    pub completion: Completion,
    /// One for each tool call, or a single one. Never empty.
    pub actions: Vec<Result<Action, Problem>>,
}

impl<'a> JudgeConversation<'a> {
    pub fn new(
        model: &'a Endpoint,
        mode: Mode,
        case: &'a str,
        follow_ups: bool,
        chat_log: &ChatLog,
    ) -> Self {
        let protocol = if mode == Mode::Json { WITH_JSON } else { WITH_TOOLS };
        let request = Request {
            system: instructions::system(&[JUDGE, protocol, case]),
            messages: vec![Message::User(chat_log.text().to_owned())],
            ..Request::default()
        };
        Self { model, case, follow_ups, mode, request }
    }

    /// Where the user left the protocol to us, starts over in JSON from the chat log.
    pub fn give_up_on_tools(&mut self, chat_log: &ChatLog) -> bool {
        let gives_up = self.mode == Mode::Auto;
        if gives_up {
            *self = Self::new(self.model, Mode::Json, self.case, self.follow_ups, chat_log);
        }
        gives_up
    }

    pub fn tell(&mut self, line: &str) {
        consult::append(&mut self.request.messages, line);
    }

    pub async fn hear(&mut self, caller: &Caller, choices: Choices) -> Result<Answer, Stop> {
        if self.mode == Mode::Json {
            self.request.schema = Some(protocol::schema(choices, self.follow_ups));
        } else {
            self.request.tools = protocol::tools(self.follow_ups);
        }
        let completion = self.model.complete(caller, Role::Judge, &self.request).await?;
        let reply = &completion.reply;
        let actions = match consult::spoiled(reply) {
            Some(problem) => vec![Err(problem)],
            None if self.mode == Mode::Json => vec![protocol::read_json(&reply.text, choices)],
            None if reply.tool_calls.is_empty() => vec![Err("it called no function")],
            None => reply.tool_calls.iter().map(protocol::read_call).collect(),
        };
        Ok(Answer { completion, actions })
    }

    /// Adds an answer that was acted on to the conversation, with the result of each action.
    pub fn record(&mut self, mut completion: Completion, results: Vec<String>) {
        let calls = &mut completion.reply.tool_calls;
        let results: Vec<Message> = if self.mode == Mode::Json {
            calls.clear();
            results.into_iter().map(Message::User).collect()
        } else {
            let answered = calls.iter_mut().zip(results).map(|(call, content)| {
                // Servers reject a conversation that holds broken arguments.
                if !serde_json::from_str(&call.arguments).is_ok_and(|v: Value| v.is_object()) {
                    call.arguments = "{}".to_owned();
                }
                Message::ToolResult { call_id: call.id.clone(), name: call.name.clone(), content }
            });
            answered.collect()
        };
        self.request.messages.push(Message::Assistant(completion));
        self.request.messages.extend(results);
    }
}
