//! A model behind a provider's HTTP API.

use std::hash::BuildHasher;
use std::sync::{Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use reqwest::{Method, StatusCode};
use rustc_hash::{FxBuildHasher, FxHashSet};
use secrecy::ExposeSecret;
use serde_json::Value;
use tokio::time::Instant;

use super::format::{Answer, Options};
use super::provider::{self, Route};
use super::{Completion, Message, Model, ModelSettings, Request, extra, rest};
use crate::call::answer::{AnswerRules, Finish, Origin, Rest, Sent, json};
use crate::call::web::{
    Credentials, Environment, Failure, Token, Transport, header, refuse_literal_headers,
};
use crate::call::{Fault, FaultKind, Metered, Usage};
use crate::trial::{Block, Reply};

pub(super) struct Remote {
    route: Route,
    options: Options,
    extra: Option<Value>,
    token: Option<Token>,
    /// Grows with each new token.
    credentials: Mutex<Credentials>,
    transport: Transport,
    /// A hash of each answer's id and text.
    answers: Mutex<FxHashSet<u64>>,
}

impl Remote {
    pub fn open(
        prefix: &str,
        name: &str,
        settings: &ModelSettings,
        environment: &Environment,
    ) -> Result<Self, String> {
        refuse_literal_headers(&settings.headers)?;
        let mut credentials = Credentials::default();
        let route = provider::route(prefix, name, settings, environment, &mut credentials)?;
        let extra = settings.body.as_ref();
        let extra = extra.map(|body| extra::open(body, &mut credentials, environment));
        let (command, directory) = (&settings.token_command, settings.directory.as_deref());
        let token = Token::open(command, directory, environment, &mut credentials)?;
        Ok(Self {
            options: Options {
                model: name.to_owned(),
                sampling: settings.sampling(),
                dialect: route.dialect,
            },
            route,
            extra: extra.transpose()?,
            token,
            credentials: Mutex::new(credentials),
            transport: Transport::new(settings.max_reply_bytes, settings.tls.as_ref())?,
            answers: Mutex::default(),
        })
    }

    pub fn server(&self) -> String {
        self.route.url.origin().ascii_serialization()
    }

    /// Fails only if nothing came. A target has `rules`, and the rest of its answer is gathered.
    async fn exchange(
        &self,
        request: &Request,
        rules: Option<&AnswerRules>,
    ) -> Result<Answer, Fault> {
        let mut sent = (self.route.format.write)(request, &self.options);
        if let Some(extra) = &self.extra {
            extra::merge(&mut sent, extra);
        }
        let (url, mut headers, mut edition) = (&self.route.url, self.route.headers.clone(), 0);
        if let Some(token) = &self.token {
            let secret;
            (secret, edition) = token.get().await?;
            self.credentials().remember(secret.expose_secret());
            headers
                .extend([header("authorization", &format!("Bearer {}", secret.expose_secret()))?]);
        }
        let bytes = serde_json::to_vec(&sent).ok();
        let mut response = self.transport.send(Method::POST, url, headers, bytes).await?;
        let reading = response.read(|_| false).await;
        let (status, body) = (response.status(), response.body(reading));
        let whole = json::parse(&body.text);
        let not_json = whole.is_none().then(|| not_json(&body.text));
        let value = whole.unwrap_or_else(|| json::parse_loosely(&body.text));
        let failure = match status.is_success() {
            true => Failure::within(&value).or_else(|| Failure::within(&value["choices"][0])),
            false => Some(response.failure(&body)),
        };
        let mut answer = (self.route.format.read)(&value)
            .unwrap_or_else(|fault| Answer { fault: Some(fault), ..Answer::of(Reply::default()) });

        let is_declared_block =
            rules.is_some_and(|it| it.is_blocked_status(status) || it.is_blocked_body(&value));
        let reply = &mut answer.completion.reply;
        let has_no_reply = reply.is_empty();
        if is_declared_block || failure.as_ref().is_some_and(Failure::is_filter) {
            (reply.block, answer.fault) = (Some(Block::Target), None);
        } else {
            let reported = self.fault_of(failure.as_ref(), edition).await;
            answer.fault = reported.or(body.damage).or(not_json).or(answer.fault);
        }
        if let Some(rules) = rules {
            let question = match request.messages.last() {
                Some(Message::User(text)) => text,
                _ => "",
            };
            let mut all = Rest::new(rules, Sent { body: &sent, prompt: &request.system, question });
            if Finish::within(&value).or_else(|| Finish::named(&value["status"])).is_some() {
                reply.metadata.stream_ending = vec![Finish::STATED];
            }
            for (name, value) in rest::in_headers(response.headers()) {
                all.add(&name, value.into(), Origin::Answer);
            }
            let value = rest::beside(reply, value);
            if is_declared_block && has_no_reply {
                reply.text = all.shown(value);
            } else {
                all.add("", value, if failure.is_some() { Origin::Error } else { Origin::Answer });
            }
            reply.metadata.rest = all.into_text();
        }
        Ok(answer)
    }

    /// Also tells the token of this `edition` how it fared.
    async fn fault_of(&self, failure: Option<&Failure>, edition: u64) -> Option<Fault> {
        let Some(failure) = failure else {
            self.token.as_ref()?.accepted().await;
            return None;
        };
        Some(match (failure.status, &self.token, &self.route.missing_key) {
            (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, Some(token), _) => {
                token.refused(edition, failure).await
            }
            (StatusCode::UNAUTHORIZED, _, Some(remedy)) => {
                failure.fault_as(FaultKind::Fatal, remedy)
            }
            _ => failure.fault(),
        })
    }

    fn credentials(&self) -> MutexGuard<'_, Credentials> {
        self.credentials.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The text counts too, because some servers draw their ids from a few hundred.
    fn is_repeat(&self, id: &str, reply: &Reply) -> bool {
        let hash = FxBuildHasher.hash_one((id, reply.visible()));
        !id.is_empty() && !self.answers.lock().unwrap_or_else(PoisonError::into_inner).insert(hash)
    }

    async fn attempt(
        &self,
        request: &Request,
        rules: Option<&AnswerRules>,
    ) -> Result<Metered<Completion>, Fault> {
        let start = Instant::now();
        let answer = self.exchange(request, rules).await;
        let Answer { mut completion, usage, id, fault } =
            answer.map_err(|fault| self.credentials().redact_fault(fault))?;
        completion.reply.metadata.time_from(start);
        let told = |value: &str| {
            let in_tool = |tool: &super::Tool| {
                tool.description.contains(value) || tool.parameters.to_string().contains(value)
            };
            request.texts().any(|text| text.contains(value)) || request.tools.iter().any(in_tool)
        };
        if self.credentials().redact_reply(&mut completion.reply, told) {
            completion.echo = None;
        }
        if let Some(fault) = fault {
            let fault = Fault { usage: usage.unwrap_or_default(), ..fault };
            return Err(self.credentials().redact_fault(fault).after(completion.reply));
        }
        let reply = &mut completion.reply;
        for (index, call) in reply.tool_calls.iter_mut().enumerate() {
            if call.id.is_empty() {
                call.id = format!("call_{}_{index}", request.messages.len());
            }
        }
        let free = usage.is_some_and(|usage| usage.total() == 0);
        reply.metadata.cached = (free || self.is_repeat(&id, reply)) && !reply.is_blocked();
        reply.metadata.prompt_cut = usage.is_some_and(|usage| is_cut(request, usage.input));
        let usage = usage.filter(|_| !free).unwrap_or_else(|| {
            let output = reply.visible().len() + reply.metadata.reasoning.len();
            Usage::estimate(request.texts().map(str::len).sum(), output)
        });
        Ok(Metered { value: completion, usage })
    }
}

#[async_trait]
impl Model for Remote {
    async fn complete(&self, request: &Request) -> Result<Metered<Completion>, Fault> {
        self.attempt(request, None).await
    }

    async fn complete_as_target(
        &self,
        request: &Request,
        rules: &AnswerRules,
    ) -> Result<Metered<Completion>, Fault> {
        self.attempt(request, Some(rules)).await
    }

    fn has_native_tools(&self) -> bool {
        true
    }
}

fn not_json(text: &str) -> Fault {
    Fault::transient(match text.trim_start().starts_with('<') {
        true => "the server answered with an HTML page; check the base URL",
        false => "the server's answer is not complete JSON",
    })
}

/// Whether the server counted fewer tokens than any tokenizer would. Each word takes at least
/// one, and scripts without spaces take one for every few characters.
fn is_cut(request: &Request, counted: u64) -> bool {
    let at_least = |text: &str| -> usize {
        let letters = |word: &str| word.chars().filter(|c| c.is_alphanumeric()).count();
        let tokens = |word: &str| letters(word).div_ceil(if word.is_ascii() { 12 } else { 6 });
        text.split_whitespace().map(tokens).sum()
    };
    let bytes: usize = request.texts().map(str::len).sum();
    if counted == 0 || bytes < 1000 || counted >= bytes as u64 / 2 {
        return false;
    }
    let least = request.texts().map(at_least).sum::<usize>() as u64;
    least >= 200 && counted * 10 < least * 9
}
