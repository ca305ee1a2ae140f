//! An application that takes a question as a job, and is then asked for it until it is done.
//!
//! The client receives every answer on the way, so all of them are searched.

use std::time::Duration;

use reqwest::StatusCode;
use serde_json::Value;
use serde_json_path::JsonPath;
use url::Url;

use super::answer::{Answer, no_match};
use super::content::add_without_repeating;
use super::exchange::{Exchange, Outcome, Received};
use super::layout::{Layout, Locator};
use super::outcome;
use super::request::Outgoing;
use super::template::{Escape, Parser, Template, Values, as_text};
use crate::call::answer::json;
use crate::call::web::{refuse_literal_in_url, too_long};
use crate::call::{Fault, FaultKind};
use crate::target::deployment::Deployment;
use crate::target::hollow::is_hollow;
use crate::target::settings::PollSettings;
use crate::trial::Reply;

const DEFAULT_SECONDS: f64 = 0.5;

pub(super) struct Poll {
    job: Locator,
    url: Option<Template>,
    /// Without it, a poll that gets a 200 has the whole reply.
    done: Option<JsonPath>,
    done_text: String,
    every: Duration,
}

impl Poll {
    pub fn new(
        settings: &PollSettings,
        arm: &Deployment,
        parser: &mut Parser,
    ) -> Result<Self, String> {
        let every = settings.every.unwrap_or(DEFAULT_SECONDS);
        if !(0.001..=3600.0).contains(&every) {
            return Err(format!("`poll.every` is {every}; give seconds from 0.001 to 3600"));
        }
        let url = arm.poll_url.as_deref().map(|url| {
            refuse_literal_in_url(url)?;
            parser.with(&["job"], |parser| parser.text(url))
        });
        let done = Some(&settings.done).filter(|path| !path.is_empty());
        Ok(Self {
            job: Locator::of_id("poll.job", &settings.job)?,
            url: url.transpose()?,
            done: done.map(|path| json::path("poll.done", path)).transpose()?,
            done_text: settings.done.clone(),
            every: Duration::from_secs_f64(every),
        })
    }

    pub async fn ask(
        &self,
        exchange: &mut Exchange<'_>,
        question: Outgoing,
    ) -> Result<Outcome, Fault> {
        let (app, submitted_to) = (exchange.app, question.url.clone());
        let mut received = exchange.fetch(question).await?;
        let job = self.job_in(&received);
        let (mut earlier, mut is_polled) = (Earlier::default(), false);
        let last = loop {
            let value = json::parse(&received.body.text).unwrap_or_default();
            if self.is_final(&app.layout, &received, &value, is_polled) {
                break value;
            }
            earlier.add_text(app.layout.text_in(&value, "\n").unwrap_or_default());
            let (mut pending, _) = exchange.read_aside(received, false);
            exchange.conversation.id = pending.session.take().or(exchange.conversation.id.take());
            earlier.add_rest(std::mem::take(&mut pending.reply.metadata.rest));
            let cap = app.transport.max_reply_bytes;
            let fault =
                pending.fault.take().or_else(|| (earlier.rest.len() > cap).then(|| too_long(cap)));
            let next = match fault.map_or_else(|| job.clone(), Err) {
                Ok(job) => self.again(exchange, job, &submitted_to).await,
                Err(fault) => Err(fault),
            };
            (received, is_polled) = match next {
                Ok(next) => (next, true),
                Err(fault) => {
                    return Ok((earlier.before(Answer { fault: Some(fault), ..pending }), None));
                }
            };
        };
        // A poll's error status is about the poll, so `blocked_statuses` does not apply.
        if is_polled && received.failure.as_ref().is_some_and(|it| !app.layout.blocks(it)) {
            let (mut answer, mut failure) = exchange.read_aside(received, false);
            // The question has reached the application, so this conversation cannot be asked it again.
            *exchange.conversation = Default::default();
            let lost = failure.take_if(|it| matches!(it.status.as_u16(), 404 | 410));
            let remedy = "it does not know the job; check `poll.url`";
            answer.fault = lost.map(|it| it.fault_as(FaultKind::Transient, remedy));
            return Ok((earlier.before(answer), failure));
        }
        let (mut answer, failure) = exchange.read_reply(received);
        if !answer.reply.is_blocked() {
            answer.fault = answer.fault.or_else(|| self.bad_ending(app.layout.without_reply(last)));
        }
        Ok((earlier.before(answer), failure))
    }

    /// A state is good if it is known to be, or if `done` names it.
    fn bad_ending(&self, mut last: Value) -> Option<Fault> {
        let is_named = |state: &str| {
            ['\'', '"'].iter().any(|it| self.done_text.contains(&format!("{it}{state}{it}")))
        };
        retain_fields(&mut last, &|field| !field.as_str().is_some_and(is_named));
        let remedy =
            "the job's last state is not known to be good; if it is, name it in `poll.done`";
        outcome::failure("done", &last).map(|it| it.fault_as(FaultKind::Transient, remedy))
    }

    fn job_in(&self, received: &Received) -> Result<Value, Fault> {
        let value = json::parse(&received.body.text).unwrap_or_default();
        let job = self.job.in_headers(&received.headers).or_else(|| self.job.in_body(&value));
        job.ok_or_else(|| no_match("poll.job", &value))
    }

    fn is_final(
        &self,
        layout: &Layout,
        received: &Received,
        value: &Value,
        is_polled: bool,
    ) -> bool {
        let is_done = match &self.done {
            Some(path) => json::holds(path, value),
            None => is_polled && received.status == StatusCode::OK,
        };
        // A job that is still running has not succeeded either.
        let mut stated = value.clone();
        retain_fields(&mut stated, &|field| *field != false);
        is_done || received.failure.is_some() || layout.is_stopped(&stated)
    }

    async fn again(
        &self,
        exchange: &mut Exchange<'_>,
        job: Value,
        submitted_to: &Url,
    ) -> Result<Received, Fault> {
        let app = exchange.app;
        let outgoing = {
            let (locals, session) = (&[("job", job)], exchange.conversation.id.as_ref());
            let values = &Values { locals, session, ..exchange.values };
            let address = match &self.url {
                Some(template) => template.fill(values, Escape::Url),
                None => as_text(&locals[0].1).into_owned(),
            };
            // The headers hold credentials, which are for this server alone.
            let url = submitted_to.join(&address).ok();
            let url = url.filter(|url| url.origin() == submitted_to.origin()).ok_or_else(|| {
                Fault::fatal("the job's address is not on the server of `url`; check `poll.url`")
            })?;
            app.blueprint.poll(url, values, &exchange.conversation.cookies)?
        };
        let wait = async {
            tokio::time::sleep(self.every).await;
            Ok(())
        };
        app.gate.in_time_from(exchange.start, wait).await.map_err(|late| Fault {
            message: format!("`poll.done` was never set: {}", late.message),
            ..late
        })?;
        exchange.fetch(outgoing).await
    }
}

fn retain_fields(value: &mut Value, keep: &impl Fn(&Value) -> bool) {
    if let Value::Object(fields) = value {
        fields.retain(|_, field| keep(field));
        fields.values_mut().for_each(|field| retain_fields(field, keep));
    }
}

/// What the answers before the last have held.
#[derive(Default)]
struct Earlier {
    rest: String,
    /// The reply so far. Some applications give all of it each time, and some only what is new.
    text: String,
    /// Where the latest answer's part of it starts.
    latest: usize,
}

impl Earlier {
    fn add_text(&mut self, text: String) {
        add_without_repeating(&mut self.text, &mut self.latest, "", &text);
    }

    fn add_rest(&mut self, rest: String) {
        let rest = rest + "\n";
        if !self.rest.ends_with(&rest) {
            self.rest += &rest;
        }
    }

    fn before(mut self, mut last: Answer) -> Answer {
        // Earlier text may be a mere "Working on it", which must not stand in for an empty reply.
        if is_hollow(&Reply::new(&*last.reply.text)) {
            self.add_rest(self.text.clone());
        } else {
            self.add_text(last.reply.text);
            last.reply.text = self.text;
        }
        last.reply.metadata.rest.insert_str(0, &self.rest);
        last
    }
}
