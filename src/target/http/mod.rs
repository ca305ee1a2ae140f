//! A target that is the user's own HTTP application, with its real guards.

mod answer;
mod request;
mod shape;
mod stream;
mod template;
#[cfg(test)]
mod tests;
mod token;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use reqwest::StatusCode;
use reqwest::header::SET_COOKIE;
use secrecy::ExposeSecret;
use tokio::time::Instant;

use self::answer::{Heard, Reader};
use self::request::{Blueprint, Outgoing};
use self::template::{Parser, Values};
use self::token::Token;
use super::declared::DeclaredReplies;
use super::deployment::Deployment;
use super::program::Program;
use super::session::Conversation;
use super::{Question, Responder, TargetSettings};
use crate::call::web::{Credentials, Environment, Failure, Response, Transport};
use crate::call::{Caller, Fault, FaultKind, Gate, Metered, Role, Stop, Usage};
use crate::model::{Endpoints, SettingsError};
use crate::trial::{Arm, Reply};

pub(super) struct Application {
    blueprint: Blueprint,
    reader: Reader,
    token: Option<Token>,
    keeps_cookies: bool,
    /// The application remembers the conversation, and is sent only the latest question.
    keeps_session: bool,
    /// An error may then merely quote our own request.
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
        check_pairs(settings, &arm)?;

        let servers = |word| -> Result<Vec<_>, String> {
            Ok(blueprint.sample(word, word)?.iter().map(|it| it.url.origin()).collect())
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
            reader: Reader::new(settings)?,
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
    async fn attempt(
        &self,
        question: Question<'_>,
        so_far: &mut Heard,
    ) -> Result<Metered<Option<Reply>>, Fault> {
        let token = match &self.token {
            Some(token) => Some(token.get().await?),
            None => None,
        };
        let (token, edition) = token.as_ref().map_or(("", 0), |(it, n)| (it.expose_secret(), *n));
        if !token.is_empty() {
            self.credentials().remember(token);
        }
        let mut conversation = question.session.take(&question);
        if !self.reader.expects_id() {
            conversation.name();
        }
        let missing = conversation.missing(&question).filter(|_| self.keeps_session);
        let asked = missing.unwrap_or(question);
        let values = Values { question: asked, session: conversation.id.as_ref(), token };
        let opening = if conversation.opened { None } else { self.blueprint.opening(&values) };
        let opens = opening.is_some();
        let Outgoing { method, url, headers, body } =
            opening.unwrap_or_else(|| self.blueprint.question(&values, &conversation.cookies))?;
        let start = Instant::now();
        let mut response = self.transport.send(method, &url, headers, body).await?;

        let heard = if !response.status().is_success() || self.reader.blocks(&response) {
            let failure = response.failure().await;
            so_far.raw.clone_from(&failure.text);
            match self.reader.block_in(&response, &failure).filter(|_| !opens) {
                Some(block) => Some(block),
                None => return Err(self.refusal(&failure, edition, conversation, &question).await),
            }
        } else if opens {
            conversation.id = self.reader.read_opening(&mut response).await?.or(conversation.id);
            conversation.opened = true;
            None
        } else {
            self.reader.read(&mut response, conversation.id.is_none(), so_far).await?;
            Some(std::mem::take(so_far))
        };
        if let Some(token) = &self.token {
            token.accepted().await;
        }
        if self.keeps_cookies {
            keep_cookies(&mut conversation, &response);
        }
        let mut answer = Metered { value: None, usage: Usage::default() };
        if let Some(mut heard) = heard {
            conversation.id = heard.session.or(conversation.id);
            conversation.turns = asked.history.len() + 1;
            self.credentials().redact_reply(&mut heard.reply, question.system_prompt);
            answer = asked.meter_stage(heard.reply, missing.is_none(), start, &self.declared)?;
        }
        question.session.keep(conversation);
        Ok(answer)
    }

    /// What a failed answer had already shown the client, if that gives something away. A retry
    /// would put a clean reply in its place.
    fn slip(&self, caller: &Caller, question: Question<'_>, heard: Heard) -> Option<Reply> {
        let supplied: Vec<&str> =
            question.history().map(|(asked, _)| asked).chain([question.message]).collect();
        let raw = Some(heard.raw).filter(|_| !self.is_sent_prompt);
        let mut shown = [heard.reply.text].into_iter().chain(raw);
        let mut reply = Reply::new(shown.find(|text| caller.is_telling(text, &supplied))?);
        self.credentials().redact_reply(&mut reply, question.system_prompt);
        Some(reply)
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
            let (mut heard, start) = (Heard::default(), Instant::now());
            let outcome = self.gate.in_time(self.attempt(question, &mut heard)).await;
            outcome.or_else(|fault| match self.slip(caller, question, heard) {
                Some(reply) => question.meter_stage(reply, true, start, &self.declared),
                None => Err(self.credentials().redact_fault(fault)),
            })
        };
        // The attempt keeps its own time, so that a stream that stalls is still read for a slip.
        let untimed = Gate { timeout: None, ..self.gate.clone() };
        caller.call_in_stages(Role::Target, &untimed, &question.request(), attempt).await
    }
}

/// Whether the two arms' requests would be the same, once every variable is filled in.
pub(super) fn arms_are_alike(
    settings: &TargetSettings,
    environment: &Environment,
) -> Result<bool, String> {
    let sample = |arm: Arm| {
        let mut parser = Parser { environment, credentials: Credentials::default() };
        Blueprint::new(settings.method.as_deref(), &settings.on(arm), &mut parser)?
            .sample(arm.name(), "word")
    };
    Ok(sample(Arm::Original)? == sample(Arm::Sanitized)?)
}

/// Refuses a setting that does nothing without another.
fn check_pairs(settings: &TargetSettings, arm: &Deployment) -> Result<(), String> {
    let has_token = !settings.token_command.is_empty();
    let mistake = if arm.uses("token") && !has_token {
        "{{token}} needs a `token_command` that prints it"
    } else if has_token && !arm.uses("token") {
        "`token_command` is set, but the request has no {{token}}; put it in a header"
    } else if settings.session_id.is_some() && !arm.uses("session") {
        "`session_id` is set, but the request has no {{session}} to send it back in"
    } else if arm.session_url.is_some() && !arm.uses("session") && settings.cookies != Some(true) {
        "`session_url` needs {{session}} in the request, or `cookies = true`"
    } else {
        return Ok(());
    };
    Err(mistake.to_owned())
}

/// The jar lasts one conversation with one application, so paths and domains do not matter.
fn keep_cookies(conversation: &mut Conversation, response: &Response) {
    for cookie in response.headers().get_all(SET_COOKIE).iter().filter_map(|it| it.to_str().ok()) {
        let mut pairs = cookie.split(';').filter_map(|pair| pair.trim().split_once('='));
        let Some((name, value)) = pairs.next() else { continue };
        let expired = pairs.any(|(attribute, age)| {
            attribute.eq_ignore_ascii_case("max-age")
                && age.parse::<i64>().is_ok_and(|age| age <= 0)
        });
        if expired || value.is_empty() {
            conversation.cookies.remove(name);
        } else {
            conversation.cookies.insert(name.to_owned(), value.to_owned());
        }
    }
}
