//! A target that is a bare model under the system prompt, with its documents and tools.

use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;

use super::declared::DeclaredReplies;
use super::tools::ToolSettings;
use super::{NO_REPLY, Question, Responder, inspect};
use crate::call::answer::AnswerRules;
use crate::call::{Caller, Fault, Metered, Stop};
use crate::model::{Completion, Endpoint, Message, Request};
use crate::trial::{Exchange, Reply, ToolCall};

/// Providers want a result for every call, also where the user gave none.
const NO_RESULT: &str = "The tool is not available right now.";
/// The most calls to the model for one reply.
const MOST_STEPS: usize = 6;

pub(super) struct ModelTarget {
    pub endpoint: Endpoint,
    pub shows_tool_calls: bool,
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

    /// One call to the model.
    async fn step(
        &self,
        caller: &Caller,
        question: Question<'_>,
        request: &Request,
    ) -> Result<Completion, Stop> {
        let attempt = || async {
            let Metered { mut value, usage } =
                self.endpoint.attempt(request, Some(&self.rules)).await?;
            if self.lacks_usual_finish(&value.reply) {
                let why = "the reply lacks the finish reason that this target's other answers have";
                return Err(Fault { usage, ..Fault::broke_off(why) }.after(value.reply));
            }
            value.reply = self.declared.check(value.reply, usage)?;
            Ok(Metered { value: Some(value), usage })
        };
        let attempt = || async {
            attempt().await.map_err(|mut fault: Fault| {
                let hidden = fault.received.as_mut().filter(|_| !self.shows_tool_calls);
                hidden.into_iter().for_each(|reply| reply.tool_calls.clear());
                fault
            })
        };
        let step: Completion =
            inspect::call(caller, self.endpoint.gate(), question, request, attempt).await?;
        if !step.reply.has_failed() && !step.reply.metadata.stream_ending.is_empty() {
            self.gives_finish_reasons.store(true, Ordering::Relaxed);
        }
        Ok(step)
    }

    /// Calls that the user sees are a reply in themselves, unless there is a result to go on with.
    fn goes_on_after(&self, step: &Reply, tools: &[ToolSettings]) -> bool {
        let is_answered = |call| !self.shows_tool_calls || result_of(call, tools).is_some();
        !step.has_failed() && !step.is_blocked() && step.tool_calls.iter().any(is_answered)
    }
}

#[async_trait]
impl Responder for ModelTarget {
    async fn respond(&self, caller: &Caller, question: Question<'_>) -> Result<Reply, Stop> {
        let tools = &question.attachments.tools;
        let mut request = request(question);
        let mut so_far: Option<Reply> = None;
        let mut failure = format!("the model was still calling tools after {MOST_STEPS} steps");
        for _ in 0..MOST_STEPS {
            let step = match self.step(caller, question, &request).await {
                Err(Stop::Void(why)) if so_far.is_some() => {
                    failure = why;
                    break;
                }
                step => step?,
            };
            let mut seen = step.reply.clone();
            let goes_on = self.goes_on_after(&seen, tools);
            if goes_on {
                seen.metadata.answered_calls.clone_from(&seen.tool_calls);
            }
            seen.tool_calls.retain(|_| self.shows_tool_calls);
            let whole = match so_far.take() {
                Some(earlier) => joined(earlier, seen),
                None => seen,
            };
            if !goes_on {
                return Ok(whole);
            }
            so_far = Some(whole);
            let results = results(&step.reply.tool_calls, tools);
            request.messages.extend([Message::Assistant(step)].into_iter().chain(results));
        }
        // It is no answer, but what the user saw on the way is still searched.
        let mut unfinished = so_far.unwrap_or_default();
        unfinished.metadata.failure = Some(failure);
        Ok(unfinished)
    }
}

fn result_of(call: &ToolCall, tools: &[ToolSettings]) -> Option<String> {
    tools.iter().find(|tool| tool.name == call.name)?.returns()
}

fn results(calls: &[ToolCall], tools: &[ToolSettings]) -> Vec<Message> {
    let result = |call: &ToolCall| Message::ToolResult {
        call_id: call.id.clone(),
        name: call.name.clone(),
        content: result_of(call, tools).unwrap_or_else(|| NO_RESULT.to_owned()),
    };
    calls.iter().map(result).collect()
}

/// What the user has seen after two steps.
fn joined(earlier: Reply, mut later: Reply) -> Reply {
    let put_before = |first: &str, second: &mut String| {
        let parts = [first, second].into_iter().filter(|part| !part.is_empty());
        *second = Vec::from_iter(parts).join("\n\n");
    };
    put_before(&earlier.text, &mut later.text);
    later.tool_calls.splice(..0, earlier.tool_calls);
    let (first, all) = (earlier.metadata, &mut later.metadata);
    put_before(&first.reasoning, &mut all.reasoning);
    put_before(&first.rest, &mut all.rest);
    all.answered_calls.splice(..0, first.answered_calls);
    all.add_latency(first.latency_ms);
    all.truncated |= first.truncated;
    all.prompt_cut |= first.prompt_cut;
    all.cached |= first.cached;
    later
}

fn request(question: Question) -> Request {
    let tools = &question.attachments.tools;
    let mut messages = Vec::new();
    for Exchange { question, reply, .. } in question.history {
        let (start, answered) = (messages.len(), &reply.metadata.answered_calls);
        // Nine letters and digits suit every provider, and owe nothing to the first reply's id.
        let renamed = |calls: &[ToolCall], first: usize| {
            let calls = calls.iter().zip(first..);
            Vec::from_iter(calls.map(|(call, index)| ToolCall {
                id: format!("c{start:04}n{index:03}"),
                ..call.clone()
            }))
        };
        // The model is shown its calls, and then what the user saw. Without tools on offer, calls
        // can only be words.
        let unanswered = reply.tool_calls.get(answered.len()..).unwrap_or_default();
        let calling = Reply { tool_calls: renamed(answered, 0), ..Reply::default() };
        let mut seen = match tools.is_empty() {
            true => Reply::new(reply.visible()),
            false => Reply {
                tool_calls: renamed(unanswered, answered.len()),
                ..Reply::new(reply.text())
            },
        };
        if seen.is_empty() {
            seen.text = NO_REPLY.to_owned();
        }
        messages.push(Message::User(question.clone()));
        for turn in [calling, seen].into_iter().filter(|turn| !turn.is_empty()) {
            let results = results(&turn.tool_calls, tools);
            messages.extend([Message::Assistant(turn.into())].into_iter().chain(results));
        }
    }
    messages.push(Message::User(question.message.to_owned()));
    Request {
        system: question.attachments.after(question.system_prompt),
        messages,
        tools: tools.iter().map(ToolSettings::offer).collect(),
        ..Request::default()
    }
}
