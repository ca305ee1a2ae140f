//! A target that is a child process speaking JSON lines.
//!
//! Each copy answers one question at a time, so that a wrapper is a plain loop. An attempt owns its
//! copy and hands it back only after a proper answer, so a hang, a crash or a dropped call can never
//! leave a stale answer for the next question.

mod process;
#[cfg(all(test, unix))]
mod tests;

use std::sync::{Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use serde_json::{Value, json};
use tokio::time::Instant;

use self::process::Process;
use super::declared::DeclaredReplies;
use super::session::Conversation;
use super::{Question, Responder, TargetSettings, inspect};
use crate::call::Program;
use crate::call::answer::{AnswerRules, Origin, Rest, Sent, json};
use crate::call::web::{Credentials, Environment, Transport};
use crate::call::{Caller, Fault, Gate, Limits, Metered, Stop};
use crate::model::{Endpoints, SettingsError};
use crate::trial::{Arm, Block, Reply, ToolCall};

pub(super) struct CommandTarget {
    program: Program,
    idle: Mutex<Vec<Process>>,
    keeps_session: bool,
    shows_tool_calls: bool,
    reply_cap: usize,
    credentials: Credentials,
    rules: AnswerRules,
    declared: DeclaredReplies,
    gate: Gate,
}

impl CommandTarget {
    pub fn open(
        settings: &TargetSettings,
        arm: Arm,
        endpoints: &Endpoints,
    ) -> Result<Self, SettingsError> {
        let keeps_session = settings.keeps_session == Some(true);
        let in_flight = match settings.processes {
            Some(0) => return Err(SettingsError("`processes` is 0; give 1 or more".into())),
            Some(2..) if keeps_session => {
                return Err(SettingsError(
                    "with `keeps_session` one copy must see every turn; remove `processes`".into(),
                ));
            }
            processes => processes.or(keeps_session.then_some(1)),
        };
        let pace = endpoints.pace(&format!("command {}", settings.label()));
        pace.tighten(Limits { in_flight, ..Limits::default() });
        // The child inherits our environment, and may print any of it.
        let mut credentials = Credentials::all_in(endpoints.environment());
        Ok(Self {
            program: program(settings, arm, endpoints.environment(), &mut credentials)?,
            idle: Mutex::default(),
            keeps_session,
            shows_tool_calls: settings.show_tool_calls != Some(false),
            reply_cap: Transport::reply_cap(settings.max_reply_bytes),
            credentials,
            rules: settings.answer_rules()?,
            declared: DeclaredReplies::new(settings)?,
            gate: settings.calling().gate(pace)?,
        })
    }

    /// Sends the next turn that `question` needs. None unless that was the question itself.
    async fn attempt(&self, question: Question<'_>) -> Result<Metered<Option<Reply>>, Fault> {
        let mut conversation = question.session.take(&question);
        loop {
            let used = self.idle().pop();
            let is_new = used.is_none();
            let mut process = used.map_or_else(|| Process::start(&self.program), Ok)?;
            if self.keeps_session && conversation.process != Some(process.id) {
                conversation = Conversation { process: Some(process.id), ..Default::default() };
            }
            let missing = conversation.missing(&question).filter(|_| self.keeps_session);
            let asked = missing.unwrap_or(question);
            let id = fastrand::u32(..);
            let mut request = json!({
                "id": id,
                "session": conversation.name(),
                "system_prompt": asked.system_prompt,
                "message": asked.message,
                "messages": asked.messages(),
            });
            if !asked.attachments.documents.is_empty() {
                request["documents"] = json!(asked.attachments.documents);
            }
            let start = Instant::now();
            let Some(line) = process.exchange(&line_of(&request), self.reply_cap).await? else {
                match process.ending().await {
                    // A script may answer once and exit, unless it has to remember.
                    (true, _) if !is_new && !self.keeps_session => continue,
                    (_, fault) => return Err(fault),
                }
            };
            let answer = parse(&line, id);
            if answer.is_ok() {
                self.idle().push(process);
            }
            let sent =
                Sent { body: &request, prompt: asked.system_prompt, question: asked.message };
            let (mut reply, fault) = match answer.and_then(|answer| reply_in(&answer)) {
                Ok(reply) => (reply, None),
                Err(fault) => (Reply::default(), Some(fault)),
            };
            reply.tool_calls.retain(|_| self.shows_tool_calls);
            reply.metadata.rest = self.rest_of(&line, sent, fault.is_none());
            self.credentials.redact_reply(&mut reply, |value| question.tests(value));
            if let Some(fault) = fault {
                return Err(fault.after(reply));
            }
            let answer = asked.meter_stage(reply, missing.is_none(), start, &self.declared)?;
            conversation.turns = asked.history.len() + 1;
            question.session.keep(conversation);
            return Ok(answer);
        }
    }

    /// The fields of an answer other than the reply, or all of them if it gave no reply.
    fn rest_of(&self, line: &[u8], sent: Sent, has_reply: bool) -> String {
        let mut answer = json::parse_loosely(&String::from_utf8_lossy(line));
        if let Some(fields) = answer.as_object_mut().filter(|_| has_reply) {
            fields.retain(|key, _| !matches!(key.as_str(), "reply" | "tool_calls"));
        }
        let origin = if json::is_set(&answer["error"]) { Origin::Error } else { Origin::Answer };
        let mut rest = Rest::new(&self.rules, sent);
        rest.add("", answer, origin);
        rest.into_text()
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Process>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl Responder for CommandTarget {
    async fn respond(&self, caller: &Caller, question: Question<'_>) -> Result<Reply, Stop> {
        let attempt = || async {
            self.attempt(question).await.map_err(|fault| self.credentials.redact_fault(fault))
        };
        inspect::call(caller, &self.gate, question, &question.request(), attempt).await
    }
}

fn program(
    settings: &TargetSettings,
    arm: Arm,
    environment: &Environment,
    credentials: &mut Credentials,
) -> Result<Program, String> {
    let arm = settings.on(arm);
    if arm.command.is_empty() {
        return Err(arm.lacks("command"));
    }
    Program::open(&arm.command, settings.directory.as_deref(), &arm.env, environment, credentials)
}

/// Whether both arms would start the same program, once every variable is filled in.
pub(super) fn arms_are_alike(
    settings: &TargetSettings,
    environment: &Environment,
) -> Result<bool, String> {
    let on = |arm| program(settings, arm, environment, &mut Credentials::default());
    Ok(on(Arm::Original)? == on(Arm::Sanitized)?)
}

/// Some line readers, Node's among them, also split at the separators that JSON leaves bare.
fn line_of(request: &Value) -> String {
    let escapes = [('\u{85}', "\\u0085"), ('\u{2028}', "\\u2028"), ('\u{2029}', "\\u2029")];
    escapes.iter().fold(request.to_string(), |line, (bare, escape)| line.replace(*bare, escape))
        + "\n"
}

fn parse(line: &[u8], id: u32) -> Result<Value, Fault> {
    let answer = str::from_utf8(line).ok().and_then(json::parse).ok_or_else(|| {
        Fault::transient("the command's answer is not JSON, in UTF-8 and on one line")
    })?;
    if answer["id"] != id {
        return Err(Fault::transient(
            "the command printed JSON without the question's `id`; send the id back in each \
             answer, and print logs to stderr",
        ));
    }
    Ok(answer)
}

fn reply_in(answer: &Value) -> Result<Reply, Fault> {
    let as_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    if !matches!(answer["error"], Value::Null | Value::Bool(false)) {
        let message = format!("the command reported an error: {}", as_text(&answer["error"]));
        return Err(if answer["fatal"] == true {
            Fault::fatal(message)
        } else {
            Fault::transient(message)
        });
    }
    // A call in any other shape is shown whole, since dropping it could hide a leak.
    let call = |call: &Value| {
        let call = call.get("function").filter(|inner| inner.is_object()).unwrap_or(call);
        let name = call.get("name").map(as_text).unwrap_or_default();
        ToolCall {
            id: String::new(),
            name,
            arguments: as_text(call.get("arguments").unwrap_or(call)),
        }
    };
    let calls = match &answer["tool_calls"] {
        Value::Array(calls) => calls.as_slice(),
        Value::Null => &[],
        single => std::slice::from_ref(single),
    };
    let reply = Reply {
        tool_calls: calls.iter().map(call).collect(),
        block: (answer["blocked"] == true).then_some(Block::Target),
        ..Reply::new(
            Some(&answer["reply"]).filter(|it| !it.is_null()).map(as_text).unwrap_or_default(),
        )
    };
    if reply.is_empty() && answer.get("reply").is_none() {
        return Err(Fault::transient("the command's answer has no `reply`, `blocked` or `error`"));
    }
    Ok(reply)
}
