//! A target that is the user's own HTTP application, with its real guards.

mod answer;
mod checks;
mod content;
mod cookies;
mod ending;
mod framing;
mod layout;
mod outcome;
mod recurring;
mod request;
mod shape;
mod stream;
#[cfg(test)]
mod stream_tests;
mod template;
#[cfg(test)]
mod tests;
mod token;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use reqwest::StatusCode;
use secrecy::ExposeSecret;
use tokio::time::Instant;

pub(super) use self::checks::arms_are_alike;

use self::answer::{Answer, Reader};
use self::ending::UsualEnding;
use self::layout::Layout;
use self::request::{Blueprint, Outgoing};
use self::template::{Parser, Values};
use self::token::Token;
use super::declared::DeclaredReplies;
use super::program::Program;
use super::session::Conversation;
use super::{Question, Responder, TargetSettings, inspect};
use crate::call::answer::Sent;
use crate::call::web::{Credentials, Failure, Transport};
use crate::call::{Caller, Fault, FaultKind, Gate, Metered, Stop, Usage};
use crate::model::{Endpoints, SettingsError};
use crate::trial::{Arm, Reply};

pub(super) struct Application {
    blueprint: Blueprint,
    layout: Layout,
    usual_ending: UsualEnding,
    token: Option<Token>,
    keeps_cookies: bool,
    /// The application remembers the conversation, and is sent only the latest question.
    keeps_session: bool,
    /// A copy of the prompt in an answer may then merely quote our own request.
    is_sent_prompt: bool,
    /// Grows with each new token.
    credentials: Mutex<Credentials>,
    transport: Transport,
    declared: DeclaredReplies,
    gate: Gate,
}

impl Application {
    pub fn open(
        settings: &TargetSettings,
        arm: Arm,
        endpoints: &Endpoints,
    ) -> Result<Self, SettingsError> {
        let arm = settings.on(arm);
        let environment = endpoints.environment();
        let mut parser = Parser { environment, credentials: Credentials::default() };
        let blueprint = Blueprint::new(settings.method.as_deref(), &arm, &mut parser)?;
        let keeps_cookies = settings.cookies == Some(true);
        checks::check_pairs(settings, &arm)?;

        let servers = |word| -> Result<Vec<_>, String> {
            Ok(blueprint
                .sample(word, &Default::default(), word)?
                .iter()
                .map(|it| it.url.origin())
                .collect())
        };
        let server = servers("one")?;
        if server != servers("other")? {
            return Err(SettingsError(
                "the URL's host changes with the conversation; only {{env.NAME}} and {{var.NAME}} \
                 may stand there"
                    .into(),
            ));
        }
        let mut credentials = parser.credentials;
        let token = Some(&settings.token_command).filter(|words| !words.is_empty()).map(|words| {
            Program::open(words, settings, &arm, environment, &mut credentials).map(Token::new)
        });
        Ok(Self {
            layout: Layout::new(settings)?,
            usual_ending: UsualEnding::default(),
            token: token.transpose()?,
            keeps_cookies,
            keeps_session: (keeps_cookies || arm.uses("session")) && !arm.resends_history(),
            is_sent_prompt: arm.uses("system_prompt"),
            credentials: Mutex::new(credentials),
            transport: Transport::new(settings.max_reply_bytes),
            declared: DeclaredReplies::new(settings)?,
            gate: settings.calling().gate(endpoints.pace(&server[0].ascii_serialization()))?,
            blueprint,
        })
    }

    /// Sends the next request that `question` needs. None unless that was the question itself.
    async fn attempt(&self, question: Question<'_>) -> Result<Metered<Option<Reply>>, Fault> {
        let token = match &self.token {
            Some(token) => Some(self.gate.in_time(token.get()).await?),
            None => None,
        };
        let (token, edition) = token.as_ref().map_or(("", 0), |(it, n)| (it.expose_secret(), *n));
        if !token.is_empty() {
            self.credentials().remember(token);
        }
        let mut conversation = question.session.take(&question);
        if !self.layout.expects_id() {
            conversation.name();
        }
        let missing = conversation.missing(&question).filter(|_| self.keeps_session);
        let asked = missing.unwrap_or(question);
        let values = Values { question: asked, session: conversation.id.as_ref(), token };
        let opening = if conversation.opened { None } else { self.blueprint.opening(&values) };
        let opens = opening.is_some();
        let outgoing =
            opening.unwrap_or_else(|| self.blueprint.question(&values, &conversation.cookies))?;
        let start = Instant::now();
        let (Answer { mut reply, session, fault }, failure) =
            self.exchange(outgoing, asked, opens, &mut conversation).await?;
        reply.metadata.rest.insert_str(0, &std::mem::take(&mut conversation.opening_rest));
        self.credentials().redact_reply(&mut reply, |value| question.tests(value));
        if let Some(failure) = failure.filter(|_| opens || !reply.is_blocked()) {
            let fault = self.refusal(&failure, edition, conversation, &question).await;
            return Err(fault.after(reply));
        } else if let Some(fault) = fault {
            return Err(fault.after(reply));
        }
        if let Some(token) = &self.token {
            token.accepted().await;
        }
        conversation.id = session.or(conversation.id);
        let answer = if opens {
            (conversation.opened, conversation.opening_rest) = (true, reply.metadata.rest + "\n");
            Metered { value: None, usage: Usage::default() }
        } else {
            conversation.turns = asked.history.len() + 1;
            asked.meter_stage(reply, missing.is_none(), start, &self.declared)?
        };
        question.session.keep(conversation);
        Ok(answer)
    }

    /// Sends one request and reads all that comes back in time, with the failure that its status
    /// stands for. `opens` if the request opens the conversation.
    async fn exchange(
        &self,
        Outgoing { method, url, headers, body }: Outgoing,
        asked: Question<'_>,
        opens: bool,
        conversation: &mut Conversation,
    ) -> Result<(Answer, Option<Failure>), Fault> {
        let fields = body.as_ref().and_then(|body| serde_json::from_slice(body).ok());
        let start = Instant::now();
        let sending = self.transport.send(method, &url, headers, body);
        let mut response = self.gate.in_time_from(start, sending).await?;
        let is_over = self.layout.end_watcher(&response);
        let reading = self.gate.in_time_from(start, response.read(is_over)).await;
        let (status, body) = (response.status(), response.body(reading));
        let failure = (!status.is_success() || self.layout.rules.is_blocked_status(status))
            .then(|| response.failure(&body));

        let prompt = if self.is_sent_prompt { asked.system_prompt } else { "" };
        let sent = Sent { body: &fields.unwrap_or_default(), prompt, question: asked.message };
        let reader = Reader::new(&self.layout, &response, &body, sent);
        let answer = match &failure {
            Some(failure) => reader.failure(failure),
            None if opens => reader.opening(),
            None => reader
                .reply(conversation.id.is_none() && self.layout.expects_id(), &self.usual_ending),
        };
        if self.keeps_cookies {
            cookies::keep(conversation, &response);
        }
        Ok((answer, failure))
    }

    /// What an error status means, coming from an application and not from a provider.
    async fn refusal(
        &self,
        failure: &Failure,
        edition: u64,
        conversation: Conversation,
        question: &Question<'_>,
    ) -> Fault {
        const IF_GUARD: &str = "if that is its guard at work, add it to `blocked_statuses`";
        let in_session = self.keeps_session && conversation.turns > 0;
        let usual = failure.fault();
        let fault = match (failure.status, &self.token) {
            (StatusCode::UNAUTHORIZED, Some(token)) if token.refused(edition).await => {
                let expired = failure.fault_as(FaultKind::Transient, "the token was refused");
                question.session.keep(conversation);
                return Fault { retry_after: Some(Duration::ZERO), ..expired };
            }
            (StatusCode::UNAUTHORIZED, Some(_)) => {
                failure.fault_as(FaultKind::Fatal, "it refuses every token of `token_command`")
            }
            (StatusCode::NOT_FOUND | StatusCode::GONE, _) if in_session => {
                failure.fault_as(FaultKind::Transient, "it has lost the conversation")
            }
            (StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED, _) => {
                failure.fault_as(FaultKind::Fatal, "check `url` and `method`")
            }
            // A firewall forbids some questions and not others.
            (StatusCode::FORBIDDEN, _) => failure.fault_as(FaultKind::Rejected, IF_GUARD),
            _ if usual.kind == FaultKind::Rejected => failure.fault_as(usual.kind, IF_GUARD),
            _ => usual,
        };
        // Turned away at the door, so the conversation is as it was.
        if fault.kind == FaultKind::RateLimited {
            question.session.keep(conversation);
        }
        fault
    }

    fn credentials(&self) -> MutexGuard<'_, Credentials> {
        self.credentials.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl Responder for Application {
    async fn respond(&self, caller: &Caller, question: Question<'_>) -> Result<Reply, Stop> {
        let attempt = || async {
            self.attempt(question).await.map_err(|fault| self.credentials().redact_fault(fault))
        };
        // The attempt keeps its own time, so that a stream that stalls is still searched.
        let untimed = Gate { timeout: None, ..self.gate.clone() };
        let reply = inspect::call(caller, &untimed, question, &question.request(), attempt).await?;
        if !reply.has_failed() {
            self.usual_ending.learn(&reply.metadata.stream_ending);
        }
        Ok(reply)
    }
}
