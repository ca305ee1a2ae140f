//! One attempt's requests to an application, which share one time limit.

use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;
use tokio::time::Instant;

use super::answer::{Answer, Reader};
use super::request::Outgoing;
use super::template::Values;
use super::{Application, cookies};
use crate::call::Fault;
use crate::call::answer::Sent;
use crate::call::web::{Body, Failure, Response};
use crate::target::session::Conversation;

/// All that came back, with the failure that its status stands for unless that is a block.
pub(super) type Outcome = (Answer, Option<Failure>);

pub(super) struct Exchange<'a> {
    pub app: &'a Application,
    pub values: Values<'a>,
    pub conversation: &'a mut Conversation,
    pub start: Instant,
    /// The time spent listening after a reply, for which no user waits.
    pub lingered: Duration,
    /// The JSON that was sent, of which an answer may hold an echo.
    fields: Value,
}

pub(super) struct Received {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Body,
    pub failure: Option<Failure>,
}

impl<'a> Exchange<'a> {
    pub fn new(
        app: &'a Application,
        values: Values<'a>,
        outgoing: &Outgoing,
        conversation: &'a mut Conversation,
    ) -> Self {
        let fields = outgoing.body.as_ref().and_then(|body| serde_json::from_str(body).ok());
        Self {
            app,
            values,
            conversation,
            start: Instant::now(),
            lingered: Duration::ZERO,
            fields: fields.unwrap_or_default(),
        }
    }

    pub async fn ask(&mut self, outgoing: Outgoing) -> Result<Outcome, Fault> {
        let received = self.fetch(outgoing).await?;
        Ok(self.read_reply(received))
    }

    /// For the request that opens a conversation.
    pub async fn open(&mut self, outgoing: Outgoing) -> Result<Outcome, Fault> {
        let received = self.fetch(outgoing).await?;
        Ok(self.read_aside(received, self.app.layout.expects_id()))
    }

    pub async fn fetch(&mut self, outgoing: Outgoing) -> Result<Received, Fault> {
        let response = self.send(outgoing).await?;
        Ok(self.receive(response).await)
    }

    pub async fn send(&mut self, outgoing: Outgoing) -> Result<Response, Fault> {
        let (app, Outgoing { method, url, headers, body, .. }) = (self.app, outgoing);
        let sending = app.transport.send(method, &url, headers, body.map(String::into_bytes));
        let response = app.gate.in_time_from(self.start, sending).await?;
        if app.keeps_cookies {
            cookies::keep(self.conversation, response.headers());
        }
        Ok(response)
    }

    /// Reads all that comes in time.
    pub async fn receive(&mut self, mut response: Response) -> Received {
        let Application { layout, gate, .. } = self.app;
        let is_over = layout.end_watcher(response.headers());
        let reading = gate.in_time_from(self.start, response.read(is_over)).await;
        let (status, body) = (response.status(), response.body(reading));
        let is_failure = !status.is_success() || layout.rules.is_blocked_status(status);
        let failure = is_failure.then(|| response.failure(&body));
        Received { status, headers: response.headers().clone(), body, failure }
    }

    pub fn read_reply(&self, Received { headers, body, failure, .. }: Received) -> Outcome {
        let reader = self.reader(&headers, &body);
        let answer = match &failure {
            Some(failure) => reader.failure(failure),
            None => reader.reply(self.needs_id(), &self.app.usual_ending),
        };
        let is_blocked = answer.reply.is_blocked();
        (answer, failure.filter(|_| !is_blocked))
    }

    /// For an answer that is to hold no reply, and so can be no block.
    pub fn read_aside(&self, received: Received, needs_id: bool) -> Outcome {
        let reader = self.reader(&received.headers, &received.body);
        let answer = match &received.failure {
            Some(failure) => reader.failure(failure),
            None => reader.aside(needs_id),
        };
        (answer, received.failure)
    }

    pub fn reader<'r>(&'r self, headers: &'r HeaderMap, body: &'r Body) -> Reader<'r> {
        let asked = self.values.question;
        let prompt = if self.app.is_sent_prompt { asked.system_prompt } else { "" };
        let sent = Sent { body: &self.fields, prompt, question: asked.message };
        Reader::new(&self.app.layout, headers, body, sent)
    }

    /// Whether the application has yet to name the conversation.
    pub fn needs_id(&self) -> bool {
        self.conversation.id.is_none() && self.app.layout.expects_id()
    }
}
