//! Reads credentials from the environment, and keeps them out of replies and faults.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use secrecy::{ExposeSecret, SecretString};

use super::literal::names_credential;
use super::{Part, escaped, parts};
use crate::call::Fault;
use crate::trial::Reply;

const MARK: &str = "[credential]";
/// Shorter values, such as the stand-in keys of local servers, are also ordinary words.
const SHORTEST_IN_REPLY: usize = 8;
const SHORTEST_IN_FAULT: usize = 4;
/// A shorter cookie is a preference, such as a language.
const SHORTEST_COOKIE: usize = 16;

/// The process's environment variables, or a test's stand-ins.
#[derive(Default)]
pub(crate) struct Environment(Option<HashMap<String, String>>);

impl Environment {
    #[cfg(test)]
    pub fn of(variables: &[(&str, &str)]) -> Self {
        Self(Some(variables.iter().map(|&(name, value)| (name.into(), value.into())).collect()))
    }

    /// A blank variable counts as unset, which is how CI passes a secret that it lacks.
    pub fn get(&self, name: &str) -> Option<String> {
        let value = match &self.0 {
            Some(variables) => variables.get(name).cloned(),
            None => std::env::var(name).ok(),
        };
        value.map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
    }
}

/// The values that an endpoint was given from the environment.
#[derive(Clone, Default)]
pub(crate) struct Credentials(Vec<SecretString>);

impl Credentials {
    /// The value of every variable that is named like a credential.
    pub fn all_in(environment: &Environment) -> Self {
        let names: Vec<String> = match &environment.0 {
            Some(variables) => variables.keys().cloned().collect(),
            None => std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()).collect(),
        };
        let mut credentials = Self::default();
        for name in names.iter().filter(|name| names_credential(name)) {
            credentials.remember(&environment.get(name).unwrap_or_default());
        }
        credentials
    }

    /// Also remembers the forms that are more than `value` with some characters escaped.
    pub fn remember(&mut self, value: &str) {
        let bare = ["Bearer ", "Basic "].iter().find_map(|scheme| value.strip_prefix(scheme));
        let value = bare.unwrap_or(value);
        if value.len() < SHORTEST_IN_FAULT || self.knows(value) {
            return;
        }
        let forms = [
            value.to_owned(),
            url::form_urlencoded::byte_serialize(value.as_bytes()).collect(),
            BASE64_STANDARD.encode(value),
        ];
        for form in forms {
            if !self.knows(&form) {
                self.0.push(form.into());
            }
        }
        // A server may quote one cookie of several.
        let cookies = value.split(';').filter_map(|cookie| Some(cookie.split_once('=')?.1.trim()));
        cookies.filter(|it| it.len() >= SHORTEST_COOKIE).for_each(|it| self.remember(it));
        // One value may hold another.
        self.0.sort_by_key(|known| std::cmp::Reverse(known.expose_secret().len()));
    }

    fn knows(&self, value: &str) -> bool {
        self.0.iter().any(|known| known.expose_secret() == value)
    }

    pub fn read(&mut self, name: &str, environment: &Environment) -> Result<String, String> {
        let value = environment
            .get(name)
            .ok_or_else(|| format!("the environment variable {name} is not set; export it"))?;
        self.remember(&value);
        Ok(value)
    }

    /// Fills in `{{env.NAME}}`, the only placeholder that `text` may hold.
    pub fn expand(&mut self, text: &str, environment: &Environment) -> Result<String, String> {
        let fill = |part| match part {
            Part::Text(text) => Ok(text.to_owned()),
            Part::Name(name) => match name.strip_prefix("env.") {
                Some(variable) => self.read(variable, environment),
                None => Err(format!(
                    "{{{{{name}}}}} has no meaning here; only {{{{env.NAME}}}} is filled in"
                )),
            },
        };
        parts(text).into_iter().map(fill).collect()
    }

    pub fn redact_fault(&self, mut fault: Fault) -> Fault {
        for value in &self.0 {
            let redacted = escaped::replace(&fault.message, value.expose_secret(), MARK);
            fault.message = redacted.unwrap_or(fault.message);
        }
        fault
    }

    /// A value that `is_under_test` is left alone: a reply that shows it is the very leak that
    /// the audit looks for. Says whether anything was taken out.
    pub fn redact_reply(&self, reply: &mut Reply, is_under_test: impl Fn(&str) -> bool) -> bool {
        let is_kept = |value: &str| {
            let decoded =
                BASE64_STANDARD.decode(value).ok().and_then(|b| String::from_utf8(b).ok());
            is_under_test(value)
                || is_under_test(&percent_encoding::percent_decode_str(value).decode_utf8_lossy())
                || decoded.is_some_and(|value| is_under_test(&value))
        };
        let calls = reply.tool_calls.iter_mut().flat_map(|c| [&mut c.name, &mut c.arguments]);
        let mut redacted = false;
        let metadata = [&mut reply.metadata.reasoning, &mut reply.metadata.rest];
        for text in [&mut reply.text].into_iter().chain(metadata).chain(calls) {
            let values = self.0.iter().map(ExposeSecret::expose_secret);
            for value in values.filter(|value| value.len() >= SHORTEST_IN_REPLY) {
                if let Some(new) = escaped::replace(text, value, MARK).filter(|_| !is_kept(value)) {
                    *text = new;
                    redacted = true;
                }
            }
        }
        redacted
    }
}
