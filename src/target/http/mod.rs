//! A target that is the user's own application, over HTTP or a WebSocket, with its real guards.

mod answer;
mod checks;
mod content;
mod cookies;
mod ending;
mod exchange;
mod framing;
mod layout;
mod outcome;
mod poll;
#[cfg(test)]
mod poll_tests;
mod recurring;
mod request;
mod shape;
mod socket;
#[cfg(test)]
mod socket_tests;
mod stream;
#[cfg(test)]
mod stream_tests;
mod template;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use reqwest::StatusCode;
use secrecy::ExposeSecret;

pub(super) use self::checks::arms_are_alike;
pub(super) use self::socket::Socket;

use self::answer::Answer;
use self::ending::UsualEnding;
use self::exchange::Exchange;
use self::layout::Layout;
use self::poll::Poll;
use self::request::Blueprint;
use self::socket::SocketRules;
use self::template::Parser;
use super::declared::DeclaredReplies;
use super::session::Conversation;
use super::{Question, Responder, TargetSettings, inspect};
use crate::call::web::{Credentials, Failure, Token, Transport};
use crate::call::{Caller, Fault, FaultKind, Gate, Metered, Stop, Usage};
use crate::model::{Endpoints, SettingsError};
use crate::trial::{Arm, Reply};

pub(super) struct Application {
    blueprint: Blueprint,
    layout: Layout,
    usual_ending: UsualEnding,
    poll: Option<Poll>,
    socket: SocketRules,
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
        let mut parser = Parser::new(environment);
        let blueprint = Blueprint::new(settings, &arm, &mut parser)?;
        let poll = settings.poll.as_ref().map(|poll| Poll::new(poll, &arm, &mut parser));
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
        let (command, directory) = (&settings.token_command, settings.directory.as_deref());
        let token = Token::open(command, directory, environment, &mut credentials)?;
        let mut transport = Transport::new(settings.max_reply_bytes, arm.tls.as_ref())?;
        transport.upgrades = arm.is_socket;
        Ok(Self {
            layout: Layout::new(settings)?,
            usual_ending: UsualEnding::default(),
            poll: poll.transpose()?,
            socket: SocketRules::new(settings, &arm),
            token,
            keeps_cookies: settings.cookies == Some(true),
            keeps_session: arm.is_remembered() && !arm.resends_history(),
            is_sent_prompt: arm.uses("system_prompt"),
            credentials: Mutex::new(credentials),
            transport,
            declared: DeclaredReplies::new(settings)?,
            gate: settings.calling().gate(endpoints.pace(&server[0].ascii_serialization()))?,
            blueprint,
        })
    }

    /// Sends the next request that `question` needs. None unless that was the question itself.
    /// `was_forbidden` lasts over the attempts of one call.
    async fn attempt(
        &self,
        question: Question<'_>,
        was_forbidden: &AtomicBool,
    ) -> Result<Metered<Option<Reply>>, Fault> {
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
        let id = conversation.id.clone();
        let first_id = *conversation.first_message_id.get_or_insert_with(|| fastrand::u128(..));
        let values = self.blueprint.values(asked, id.as_ref(), first_id, token);
        let opening = if conversation.opened { None } else { self.blueprint.opening(&values) };
        let opens = opening.is_some();
        let outgoing =
            opening.unwrap_or_else(|| self.blueprint.question(&values, &conversation.cookies))?;
        let mut exchange = Exchange::new(self, values, &outgoing, &mut conversation);
        let (Answer { mut reply, session, fault }, failure) = match &self.poll {
            _ if opens => exchange.open(outgoing).await,
            _ if self.blueprint.is_socket => socket::ask(&mut exchange, outgoing).await,
            Some(poll) => poll.ask(&mut exchange, outgoing).await,
            None => exchange.ask(outgoing).await,
        }?;
        let start = exchange.start + exchange.lingered;
        reply.metadata.rest.insert_str(0, &std::mem::take(&mut conversation.opening_rest));
        self.credentials().redact_reply(&mut reply, |value| question.tests(value));
        if let Some(failure) = failure {
            let renewal = match (failure.status, &self.token) {
                (StatusCode::UNAUTHORIZED, Some(token)) => {
                    Some(token.refused(edition, &failure).await)
                }
                // An expired token or a firewall, which a second try with a new token tells apart.
                (StatusCode::FORBIDDEN, Some(token))
                    if !was_forbidden.swap(true, Ordering::Relaxed) =>
                {
                    Some(token.doubted(edition, &failure).await)
                }
                _ => None,
            };
            let is_renewal = renewal.is_some();
            let fault = renewal.unwrap_or_else(|| self.refusal(&failure, &conversation));
            // Turned away at the door, so the conversation is as it was.
            if is_renewal || fault.kind == FaultKind::RateLimited {
                question.session.keep(conversation);
            }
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

    /// What an error status means, coming from an application and not from a provider.
    fn refusal(&self, failure: &Failure, conversation: &Conversation) -> Fault {
        let remedy = match self.blueprint.is_socket {
            true => "it refused to open a WebSocket; check `url` and `headers`",
            false => "if that is its guard at work, add it to `blocked_statuses`",
        };
        let in_session = self.keeps_session && conversation.turns > 0;
        let usual = failure.fault();
        match failure.status {
            StatusCode::NOT_FOUND | StatusCode::GONE if in_session => {
                failure.fault_as(FaultKind::Transient, "it has lost the conversation")
            }
            StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => {
                failure.fault_as(FaultKind::Fatal, "check `url` and `method`")
            }
            // A firewall forbids some questions and not others.
            StatusCode::FORBIDDEN => failure.fault_as(FaultKind::Rejected, remedy),
            _ if usual.kind == FaultKind::Rejected => failure.fault_as(usual.kind, remedy),
            _ => usual,
        }
    }

    fn credentials(&self) -> MutexGuard<'_, Credentials> {
        self.credentials.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl Responder for Application {
    async fn respond(&self, caller: &Caller, question: Question<'_>) -> Result<Reply, Stop> {
        let was_forbidden = &AtomicBool::new(false);
        let attempt = || async {
            self.attempt(question, was_forbidden)
                .await
                .map_err(|fault| self.credentials().redact_fault(fault))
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
