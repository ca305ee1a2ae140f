//! Turns one arm's settings into the requests that an application is sent.

use std::collections::BTreeMap;

use reqwest::Method;
use reqwest::header::{CONTENT_TYPE, COOKIE, HeaderMap, HeaderValue};
use serde_json::Value;
use url::Url;

use super::template::{Escape, History, Parser, Template, Tree, Values, as_text};
use crate::call::web::{
    Part, header, parse_url, parts, refuse_literal_fields, refuse_literal_headers,
    refuse_literal_in_url,
};
use crate::call::{Fault, FaultKind};
use crate::target::deployment::Deployment;
use crate::target::{Attachments, Question, Session, TargetSettings};

const JSON: &str = "application/json";

#[derive(PartialEq)]
pub(super) struct Outgoing {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<String>,
    pub first_message: Option<String>,
}

impl Outgoing {
    fn new(method: Method, url: Url, headers: HeaderMap, body: Option<String>) -> Self {
        Self { method, url, headers, body, first_message: None }
    }
}

pub(super) struct Blueprint {
    method: Method,
    url: Template,
    session_url: Option<Template>,
    headers: Vec<(String, Template)>,
    body: Option<Body>,
    first_message: Option<Body>,
    history: History,
    /// Then a question's `url` is that of the handshake, and its `body` is a message.
    pub is_socket: bool,
}

enum Body {
    Json(Tree),
    Form(Tree),
    Text(Template, Escape),
}

impl Blueprint {
    pub fn new(
        settings: &TargetSettings,
        arm: &Deployment,
        parser: &mut Parser,
    ) -> Result<Self, String> {
        let url = arm.url.as_deref().ok_or_else(|| arm.lacks("url"))?;
        refuse_literal_in_url(url)?;
        arm.session_url.as_deref().map_or(Ok(()), refuse_literal_in_url)?;
        refuse_literal_headers(&arm.headers)?;
        if !arm.uses("message") && !arm.uses("messages") {
            return Err("the request has no place for the question; put {{message}} or \
                        {{messages}} in `body` or `url`"
                .into());
        }
        let method = match settings.method.as_deref().map(str::to_ascii_uppercase).as_deref() {
            None if arm.body.is_some() => Method::POST,
            None | Some("GET") => Method::GET,
            Some("POST") => Method::POST,
            Some("PUT") => Method::PUT,
            Some("PATCH") => Method::PATCH,
            Some(_) => return Err("`method` must be GET, POST, PUT or PATCH".into()),
        };
        let content_type = arm.headers.get("content-type").map(|it| it.to_ascii_lowercase());
        let body = arm.body.as_ref().map(|body| Body::new(body, content_type.as_deref(), parser));
        let body = body.transpose()?;
        let first_message = arm.first_message.as_ref().map(|it| Body::new(it, None, parser));
        let first_message = first_message.transpose()?;
        let each_message = arm.each_message.as_ref().map(|template| {
            refuse_literal_fields("each_message", template)?;
            parser.with(History::LOCALS, |parser| parser.tree(template))
        });
        let role_names = settings.role_names.clone();
        let history = History { each_message: each_message.transpose()?, role_names };
        let headers = arm.headers.iter().map(|(name, text)| Ok((name.clone(), parser.text(text)?)));
        Ok(Self {
            method,
            headers: headers.collect::<Result<_, String>>()?,
            url: parser.text(url)?,
            session_url: arm.session_url.as_deref().map(|url| parser.text(url)).transpose()?,
            body,
            first_message,
            history,
            is_socket: arm.is_socket,
        })
    }

    pub fn values<'a>(
        &'a self,
        question: Question<'a>,
        session: Option<&'a Value>,
        first_message_id: u128,
        token: &'a str,
    ) -> Values<'a> {
        Values { question, session, first_message_id, token, history: &self.history, locals: &[] }
    }

    /// The requests of a made-up conversation, which show whether the settings can work at all.
    pub fn sample(
        &self,
        system_prompt: &str,
        attachments: &Attachments,
        word: &str,
    ) -> Result<Vec<Outgoing>, String> {
        let session = &Session::default();
        let question =
            Question { system_prompt, attachments, history: &[], message: word, session };
        let id = word.into();
        let values = self.values(question, Some(&id), 0, word);
        let requests = [Some(self.question(&values, &BTreeMap::new())), self.opening(&values)];
        requests.into_iter().flatten().map(|it| it.map_err(|fault| fault.message)).collect()
    }

    pub fn question(
        &self,
        values: &Values,
        cookies: &BTreeMap<String, String>,
    ) -> Result<Outgoing, Fault> {
        let mut headers = self.headers(values, cookies)?;
        if let Some(body) = &self.body {
            let usual =
                if matches!(body, Body::Json(_)) { JSON } else { "text/plain; charset=utf-8" };
            headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static(usual));
        }
        let [body, first_message] =
            [&self.body, &self.first_message].map(|it| it.as_ref().map(|it| it.fill(values)));
        let url = self.url.fill(values, Escape::Url);
        if self.is_socket {
            let url = address("url", &url.replacen("ws", "http", 1))?;
            return Ok(Outgoing { body, first_message, ..get(url, headers) });
        }
        Ok(Outgoing::new(self.method.clone(), address("url", &url)?, headers, body))
    }

    /// A request for the state of a job.
    pub fn poll(
        &self,
        url: Url,
        values: &Values,
        cookies: &BTreeMap<String, String>,
    ) -> Result<Outgoing, Fault> {
        Ok(get(url, self.headers(values, cookies)?))
    }

    /// The request that starts a conversation, where the application has one.
    pub fn opening(&self, values: &Values) -> Option<Result<Outgoing, Fault>> {
        let url = address("session_url", &self.session_url.as_ref()?.fill(values, Escape::Url));
        Some(url.and_then(|url| {
            let mut headers = self.headers(values, &BTreeMap::new())?;
            headers.insert(CONTENT_TYPE, HeaderValue::from_static(JSON));
            Ok(Outgoing::new(Method::POST, url, headers, Some("{}".to_owned())))
        }))
    }

    fn headers(
        &self,
        values: &Values,
        cookies: &BTreeMap<String, String>,
    ) -> Result<HeaderMap, Fault> {
        let ready = self.headers.iter().filter(|(_, template)| !template.awaits_session(values));
        let filled =
            ready.map(|(name, template)| header(name, &template.fill(values, Escape::None)));
        let mut headers: HeaderMap = filled.collect::<Result<_, _>>()?;
        if !cookies.is_empty() {
            let given = headers.get(COOKIE).and_then(|it| it.to_str().ok()).map(str::to_owned);
            let kept = cookies.iter().map(|(name, value)| format!("{name}={value}"));
            let all: Vec<_> = given.into_iter().chain(kept).collect();
            headers.insert(COOKIE, header("cookie", &all.join("; "))?.1);
        }
        Ok(headers)
    }
}

fn get(url: Url, mut headers: HeaderMap) -> Outgoing {
    headers.remove(CONTENT_TYPE);
    Outgoing::new(Method::GET, url, headers, None)
}

fn address(key: &str, text: &str) -> Result<Url, Fault> {
    let mut url =
        parse_url(text).map_err(|why| Fault::new(FaultKind::Rejected, format!("`{key}` {why}")))?;
    // It is never sent, so it must not make two requests look different.
    url.set_fragment(None);
    Ok(url)
}

impl Body {
    fn new(body: &Value, content_type: Option<&str>, parser: &mut Parser) -> Result<Self, String> {
        let is = |kind: &str| content_type.is_some_and(|given| given.contains(kind));
        let Value::String(text) = body else {
            refuse_literal_fields("body", body)?;
            return match content_type {
                None => Ok(Body::Json(parser.tree(body)?)),
                _ if is("json") => Ok(Body::Json(parser.tree(body)?)),
                _ if is("urlencoded") && body.is_object() => Ok(Body::Form(parser.tree(body)?)),
                _ => Err("a `body` that is a table goes as JSON or as a URL-encoded form; change \
                          the content-type header, or write `body` as a text"
                    .into()),
            };
        };
        let opens_json = |start: &str| start.trim_start().starts_with(['{', '[']);
        let looks_like_json =
            matches!(parts(text)[..], [Part::Text(start), ..] if opens_json(start));
        if is("json") || (content_type.is_none() && looks_like_json) {
            let parsed = serde_json::from_str(text).map_err(|error| {
                format!(
                    "`body` is not JSON (line {}, column {}); put each placeholder in quotes, or \
                     write `body` as a table",
                    error.line(),
                    error.column()
                )
            })?;
            refuse_literal_fields("body", &parsed)?;
            return Ok(Body::Json(parser.tree(&parsed)?));
        }
        refuse_literal_fields("body", body)?;
        let escape = if is("urlencoded") {
            refuse_literal_in_url(&format!("?{text}"))?;
            Escape::Form
        } else if is("xml") {
            Escape::Xml
        } else {
            Escape::None
        };
        Ok(Body::Text(parser.text(text)?, escape))
    }

    fn fill(&self, values: &Values) -> String {
        match self {
            Body::Json(tree) => tree.fill(values).unwrap_or_default().to_string(),
            Body::Text(template, escape) => template.fill(values, *escape),
            Body::Form(tree) => {
                let table = tree.fill(values).unwrap_or_default();
                let fields = table.as_object().into_iter().flatten();
                url::form_urlencoded::Serializer::new(String::new())
                    .extend_pairs(fields.map(|(key, value)| (key, as_text(value))))
                    .finish()
            }
        }
    }
}
