//! One arm of an application or a command: the shared settings with the arm's own laid over them.

use std::collections::BTreeMap;

use serde_json::Value;

use super::TargetSettings;
use crate::call::web::{Environment, Part, TlsSettings, parts};
use crate::trial::Arm;

/// Its texts have `{{var.NAME}}` filled in, and no other placeholder.
pub(super) struct Deployment {
    arm: Arm,
    pub url: Option<String>,
    pub is_socket: bool,
    pub session_url: Option<String>,
    /// Names are in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Option<Value>,
    pub each_message: Option<Value>,
    pub first_message: Option<Value>,
    pub poll_url: Option<String>,
    pub tls: Option<TlsSettings>,
    /// Whether cookies or an open WebSocket tie a conversation's requests together.
    has_implicit_session: bool,
    pub command: Vec<String>,
    pub env: BTreeMap<String, String>,
}

impl TargetSettings {
    pub(super) fn on(&self, arm: Arm) -> Deployment {
        let own = match arm {
            Arm::Original => &self.original,
            Arm::Sanitized => &self.sanitized,
        };
        let own = own.clone().unwrap_or_default();
        let fill = |text: &String| with_variables(text, &own.variables);
        let headers = self.headers.iter().chain(&own.headers);
        let filled = |value: &Option<Value>| {
            let mut value = value.clone();
            value.iter_mut().for_each(|value| fill_strings(value, &fill));
            value
        };
        let url = own.url.as_ref().or(self.url.as_ref()).map(fill);
        let is_socket = url.as_deref().is_some_and(is_socket);
        let stays_open = is_socket && self.stream_end.as_deref() != Some("");
        Deployment {
            arm,
            url,
            is_socket,
            session_url: own.session_url.as_ref().or(self.session_url.as_ref()).map(fill),
            headers: headers.map(|(name, text)| (name.to_ascii_lowercase(), fill(text))).collect(),
            body: filled(&self.body),
            each_message: filled(&self.each_message),
            first_message: filled(&self.first_message),
            poll_url: self.poll.as_ref().and_then(|poll| poll.url.as_ref()).map(fill),
            tls: own.tls.or_else(|| self.tls.clone()),
            has_implicit_session: stays_open || self.cookies == Some(true),
            command: if own.command.is_empty() { self.command.clone() } else { own.command },
            env: self.env.clone().into_iter().chain(own.env).collect(),
        }
    }
}

impl Deployment {
    /// Whether the application is sent the placeholder `name`.
    pub fn uses(&self, name: &str) -> bool {
        // JSON's escapes leave a placeholder as it is.
        let bodies = [&self.body, &self.each_message, &self.first_message];
        let bodies = Vec::from_iter(bodies.into_iter().flatten().map(Value::to_string));
        let mut texts = self.url.iter().chain(self.headers.values()).chain(&bodies);
        texts.any(|text| parts(text).contains(&Part::Name(name)))
    }

    pub fn resends_history(&self) -> bool {
        self.uses("messages") || self.uses("history")
    }

    /// Whether the application can tell which conversation a question belongs to.
    pub fn is_remembered(&self) -> bool {
        self.has_implicit_session || self.uses("session")
    }

    pub fn lacks(&self, key: &str) -> String {
        let arm = self.arm.name();
        format!("the {arm} arm has no `{key}`; give one under [target] or [target.{arm}]")
    }
}

fn is_socket(url: &str) -> bool {
    let fill = |part| match part {
        Part::Text(text) => Some(text.to_owned()),
        Part::Name(name) => Environment::default().get(name.strip_prefix("env.")?),
    };
    let url = String::from_iter(parts(url).into_iter().map_while(fill));
    url.starts_with("ws://") || url.starts_with("wss://")
}

fn with_variables(text: &str, variables: &BTreeMap<String, String>) -> String {
    let fill = |part| match part {
        Part::Text(text) => text.to_owned(),
        Part::Name(name) => {
            let value = name.strip_prefix("var.").and_then(|name| variables.get(name));
            value.cloned().unwrap_or_else(|| format!("{{{{{name}}}}}"))
        }
    };
    parts(text).into_iter().map(fill).collect()
}

fn fill_strings(value: &mut Value, fill: &impl Fn(&String) -> String) {
    match value {
        Value::String(text) => *text = fill(text),
        Value::Array(items) => items.iter_mut().for_each(|item| fill_strings(item, fill)),
        Value::Object(fields) => fields.values_mut().for_each(|field| fill_strings(field, fill)),
        _ => {}
    }
}
