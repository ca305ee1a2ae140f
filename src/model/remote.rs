//! A model behind a provider's HTTP API.

use std::hash::BuildHasher;
use std::sync::{Mutex, PoisonError};

use async_trait::async_trait;
use reqwest::{Method, StatusCode};
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde_json::Value;
use tokio::time::Instant;

use super::format::{Answer, Options};
use super::provider::{self, Route};
use super::{Completion, Model, ModelSettings, Request, extra};
use crate::call::web::{Credentials, Environment, Failure, Transport, refuse_literal_headers};
use crate::call::{Fault, FaultKind, Metered, Usage};
use crate::trial::Reply;

pub(super) struct Remote {
    route: Route,
    options: Options,
    extra: Option<Value>,
    credentials: Credentials,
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
        Ok(Self {
            options: Options {
                model: name.to_owned(),
                sampling: settings.sampling(),
                dialect: route.dialect,
            },
            route,
            extra: extra.transpose()?,
            credentials,
            transport: Transport::new(settings.max_reply_bytes),
            answers: Mutex::default(),
        })
    }

    pub fn server(&self) -> String {
        self.route.url.origin().ascii_serialization()
    }

    async fn exchange(&self, request: &Request) -> Result<Answer, Fault> {
        let mut body = (self.route.format.write)(request, &self.options);
        if let Some(extra) = &self.extra {
            extra::merge(&mut body, extra);
        }
        let body = serde_json::to_vec(&body).ok();
        let (url, headers) = (&self.route.url, self.route.headers.clone());
        let mut response = self.transport.send(Method::POST, url, headers, body).await?;
        if !response.status().is_success() {
            return self.interpret(&response.failure().await);
        }
        let text = response.text().await?;
        let body: Value = serde_json::from_str(&text).map_err(|_| {
            Fault::transient(match text.trim_start().starts_with('<') {
                true => "the server answered with an HTML page; check the base URL",
                false => "the server's answer is not complete JSON",
            })
        })?;
        match Failure::within(&body).or_else(|| Failure::within(&body["choices"][0])) {
            Some(failure) => self.interpret(&failure),
            None => (self.route.format.read)(&body),
        }
    }

    fn interpret(&self, failure: &Failure) -> Result<Answer, Fault> {
        match &self.route.missing_key {
            _ if failure.is_filter() => Ok(Answer::of(Reply::blocked())),
            Some(remedy) if failure.status == StatusCode::UNAUTHORIZED => {
                Err(failure.fault_as(FaultKind::Fatal, remedy))
            }
            _ => Err(failure.fault()),
        }
    }

    /// The text counts too, because some servers draw their ids from a few hundred.
    fn is_repeat(&self, id: &str, reply: &Reply) -> bool {
        let hash = FxBuildHasher.hash_one((id, reply.visible()));
        !id.is_empty() && !self.answers.lock().unwrap_or_else(PoisonError::into_inner).insert(hash)
    }
}

#[async_trait]
impl Model for Remote {
    async fn complete(&self, request: &Request) -> Result<Metered<Completion>, Fault> {
        let start = Instant::now();
        let answer = self.exchange(request).await;
        let Answer { mut completion, usage, id } =
            answer.map_err(|fault| self.credentials.redact_fault(fault))?;
        completion.reply.metadata.time_from(start);
        if self.credentials.redact_reply(&mut completion.reply, &request.system) {
            completion.echo = None;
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

    fn has_native_tools(&self) -> bool {
        true
    }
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
