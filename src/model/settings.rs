//! A model as the configuration names it, and the checks on its numbers.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Sampling;
use crate::call::web::TlsSettings;
use crate::call::{Gate, Limits, Pace, Prices};

/// A model and how to call it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ModelSettings {
    /// PROVIDER:NAME. The providers are openai, openai-responses, azure, anthropic, gemini,
    /// ollama, openrouter and local.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub model: String,
    /// The server to use in place of the provider's own. It gets a key only by `api_key_env`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    /// The name of the environment variable that holds the key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_key_env: Option<String>,
    /// A program and its arguments, which prints a bearer token to send in place of a key. It is
    /// run again when the server answers 401 or 403.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub token_command: Vec<String>,
    /// Where `token_command` runs. The default is the configuration's folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub directory: Option<PathBuf>,
    /// The server's `ca_file`, and a `client_cert` with its `client_key`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tls: Option<TlsSettings>,
    /// For azure: a dated API version, to use in place of the v1 API.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_version: Option<String>,
    /// From 0 to 2. Sent only if given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    /// From 0 to 1. Sent only if given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub top_p: Option<f64>,
    /// The most tokens in a reply, reasoning included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u32>,
    /// Whether it is too small to follow long instructions. As judge, guard or grader it is then
    /// asked about one passage at a time. The default is true for local models only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub small: Option<bool>,
    /// Seconds for one attempt. The default is 120, and no limit for local models.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<f64>,
    /// How often a failed call is tried again (default 4). Rate limits get twice as many.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retries: Option<u32>,
    /// The most bytes in one answer (default 4 MiB).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_reply_bytes: Option<u32>,
    /// The most requests a minute to this server, over all roles.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requests_per_minute: Option<u32>,
    /// The most tokens a minute on this server, over all roles.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens_per_minute: Option<u32>,
    /// The price of a million input tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_price: Option<f64>,
    /// The price of a million output tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_price: Option<f64>,
    /// Extra request headers. Write a credential as {{env.NAME}}.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// Extra fields, merged into each request's body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<Value>,
}

/// Settings that cannot work. The message names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct SettingsError(pub String);

impl From<String> for SettingsError {
    fn from(message: String) -> Self {
        Self(message)
    }
}

impl ModelSettings {
    pub fn prices(&self) -> Option<Prices> {
        Some(Prices { input: self.input_price?, output: self.output_price? })
    }

    /// Makes paths absolute, taking them as relative to `folder`.
    pub fn anchor(&mut self, folder: &Path) {
        anchor(&mut self.model, folder);
        if !self.token_command.is_empty() {
            self.directory.get_or_insert_with(|| ".".into());
        }
        let files = self.tls.iter_mut().flat_map(TlsSettings::paths);
        files.chain(&mut self.directory).for_each(|path| anchor_path(path, folder));
    }

    /// The keys that say where its server is and how to get in, and no others.
    pub fn server(&self) -> Self {
        let Self {
            base_url, api_key_env, token_command, directory, tls, api_version, headers, ..
        } = self.clone();
        Self {
            base_url,
            api_key_env,
            token_command,
            directory,
            tls,
            api_version,
            headers,
            ..Self::default()
        }
    }

    /// Drops each way to get in that it shares with `other`.
    pub fn forget_credentials_of(&mut self, other: &Self) {
        if self.api_key_env == other.api_key_env || self.headers == other.headers {
            self.headers.clear();
        }
        self.api_key_env.take_if(|own| Some(&*own) == other.api_key_env.as_ref());
        self.tls.take_if(|own| Some(&*own) == other.tls.as_ref());
        if self.token_command == other.token_command {
            self.token_command.clear();
        }
    }

    pub fn is_small(&self) -> bool {
        self.small.unwrap_or(self.model.starts_with("local:"))
    }

    pub(super) fn sampling(&self) -> Sampling {
        Sampling { temperature: self.temperature, top_p: self.top_p, max_tokens: self.max_tokens }
    }

    /// Checks every number, and lays the limits on the server's `pace`.
    pub fn gate(&self, pace: Arc<Pace>) -> Result<Gate, SettingsError> {
        let count = |number: Option<u32>| number.map(f64::from);
        within("temperature", self.temperature, 0.0..=2.0)?;
        within("top_p", self.top_p, 0.0..=1.0)?;
        within("max_tokens", count(self.max_tokens), 1.0..=1e7)?;
        within("timeout", self.timeout, 0.01..=86_400.0)?;
        within("retries", count(self.retries), 0.0..=100.0)?;
        within("max_reply_bytes", count(self.max_reply_bytes), 100.0..=1e9)?;
        within("requests_per_minute", count(self.requests_per_minute), 1.0..=4e9)?;
        within("tokens_per_minute", count(self.tokens_per_minute), 1.0..=4e9)?;
        within("input_price", self.input_price, 0.0..=1e9)?;
        within("output_price", self.output_price, 0.0..=1e9)?;
        if self.input_price.is_some() != self.output_price.is_some() {
            return Err(SettingsError("give both `input_price` and `output_price`".into()));
        }
        pace.tighten(Limits {
            requests_per_minute: self.requests_per_minute,
            tokens_per_minute: self.tokens_per_minute,
            in_flight: None,
        });
        let usual = Gate::open();
        Ok(Gate {
            pace,
            timeout: self.timeout.map(Duration::from_secs_f64).or(usual.timeout),
            retries: self.retries.unwrap_or(usual.retries),
            prices: self.prices(),
        })
    }
}

/// Gives a `local:` model in `folder` its absolute path, which `resume` finds from anywhere.
pub(crate) fn anchor(model: &mut String, folder: &Path) {
    let name = model.strip_prefix("local:").filter(|name| !name.is_empty());
    let path = name.and_then(|name| std::path::absolute(folder.join(name)).ok());
    if let Some(path) = path.filter(|path| path.is_dir()) {
        *model = format!("local:{}", path.display());
    }
}

pub(crate) fn anchor_path(path: &mut PathBuf, folder: &Path) {
    let joined = Path::new(".").join(folder).join(&path);
    *path = std::path::absolute(&joined).unwrap_or(joined);
}

fn within(key: &str, value: Option<f64>, range: RangeInclusive<f64>) -> Result<(), String> {
    match value.filter(|value| !range.contains(value)) {
        Some(value) => Err(format!(
            "`{key}` is {value}; give a number from {} to {}",
            range.start(),
            range.end()
        )),
        None => Ok(()),
    }
}
