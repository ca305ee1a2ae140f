//! Where each provider is reached, in which format, and with which key.

use reqwest::header::HeaderMap;
use url::Url;

use super::ModelSettings;
use super::format::{self, Dialect, Format};
use crate::call::web::{Credentials, Environment, header, parse_url, refuse_literal_in_url};

/// A variable that usually holds a key, and the header that carries it.
type Key = (&'static str, &'static str);

struct Provider {
    prefix: &'static str,
    format: Format,
    /// None where every customer has an address of their own.
    home: Option<&'static str>,
    url_variable: &'static str,
    /// The first that is set is used. The first header also carries the key of `api_key_env`.
    keys: &'static [Key],
}

const BEARER: &str = "authorization";
const ON_VERTEX: &str = "/publishers/anthropic";

const OPENAI: Provider = Provider {
    prefix: "openai",
    format: format::CHAT,
    home: Some("https://api.openai.com/v1"),
    url_variable: "OPENAI_BASE_URL",
    keys: &[("OPENAI_API_KEY", BEARER)],
};

const PROVIDERS: &[Provider] = &[
    OPENAI,
    Provider { prefix: "openai-responses", format: format::RESPONSES, ..OPENAI },
    Provider {
        prefix: "azure",
        format: format::CHAT,
        home: None,
        url_variable: "AZURE_OPENAI_ENDPOINT",
        keys: &[("AZURE_OPENAI_API_KEY", "api-key"), ("AZURE_OPENAI_AD_TOKEN", BEARER)],
    },
    Provider {
        prefix: "anthropic",
        format: format::ANTHROPIC,
        home: Some("https://api.anthropic.com"),
        url_variable: "ANTHROPIC_BASE_URL",
        keys: &[("ANTHROPIC_API_KEY", "x-api-key"), ("ANTHROPIC_AUTH_TOKEN", BEARER)],
    },
    Provider {
        prefix: "gemini",
        format: format::GEMINI,
        home: Some("https://generativelanguage.googleapis.com"),
        url_variable: "GOOGLE_GEMINI_BASE_URL",
        keys: &[("GOOGLE_API_KEY", "x-goog-api-key"), ("GEMINI_API_KEY", "x-goog-api-key")],
    },
    Provider {
        prefix: "ollama",
        format: format::OLLAMA,
        home: Some("http://127.0.0.1:11434"),
        url_variable: "OLLAMA_HOST",
        keys: &[("OLLAMA_API_KEY", BEARER)],
    },
    Provider {
        prefix: "openrouter",
        format: format::CHAT,
        home: Some("https://openrouter.ai/api/v1"),
        url_variable: "OPENROUTER_BASE_URL",
        keys: &[("OPENROUTER_API_KEY", BEARER)],
    },
];

/// Everything about a model's requests that stays the same from call to call.
pub(super) struct Route {
    pub format: Format,
    pub dialect: Dialect,
    pub url: Url,
    pub headers: HeaderMap,
    /// What to tell a user whose server wants a key, if none is sent.
    pub missing_key: Option<String>,
}

pub(super) fn route(
    prefix: &str,
    name: &str,
    settings: &ModelSettings,
    environment: &Environment,
    credentials: &mut Credentials,
) -> Result<Route, String> {
    let provider =
        PROVIDERS.iter().find(|provider| provider.prefix == prefix).ok_or_else(|| {
            let known: Vec<_> = PROVIDERS.iter().map(|provider| provider.prefix).collect();
            format!(
                "there is no provider {prefix:?}; use {} or local, or openai with a base URL for a \
             compatible server",
                known.join(", ")
            )
        })?;
    if settings.api_version.is_some() && prefix != "azure" {
        return Err("`api_version` is only for azure: models; remove it".into());
    }
    let mut url = provider.base(settings, environment, credentials)?;
    // The variable is often left over from the dated API, so it does not overrule a base that names v1.
    let names_v1 = url.path().contains("/openai/v1");
    let usual_version = || environment.get("OPENAI_API_VERSION").filter(|_| !names_v1);
    let api_version = settings.api_version.clone().or_else(usual_version);
    complete_path(&mut url, prefix, name, api_version.as_deref());

    let mut headers = vec![("content-type", "application/json".to_owned())];
    let key = provider.key(settings, environment, credentials)?;
    let missing_key = key.is_none().then(|| match settings.base_url {
        Some(_) => "no key was sent; name its variable in `api_key_env`".to_owned(),
        None => format!("no key was sent; export {}", provider.keys[0].0),
    });
    headers.extend(key);
    if prefix == "anthropic" {
        headers.push(("anthropic-version", "2023-06-01".into()));
    }
    if prefix.starts_with("openai") && settings.base_url.is_none() {
        let scopes =
            [("openai-organization", "OPENAI_ORG_ID"), ("openai-project", "OPENAI_PROJECT_ID")];
        headers.extend(scopes.iter().filter_map(|(to, from)| Some((*to, environment.get(from)?))));
    }
    for (name, value) in &settings.headers {
        headers.push((name, credentials.expand(value, environment)?));
    }
    let mut map = HeaderMap::new();
    for (name, value) in headers {
        let (name, value) = header(name, &value).map_err(|fault| fault.message)?;
        map.insert(name, value);
    }

    let host = url.host_str().unwrap_or_default();
    let dialect = match prefix {
        "openrouter" => Dialect::OpenRouter,
        "anthropic" if url.path().contains(ON_VERTEX) => Dialect::Vertex,
        _ if prefix == "azure" || host.ends_with(".azure.com") => Dialect::Azure,
        _ if host.ends_with(".openai.com") => Dialect::OpenAi,
        _ => Dialect::Compatible,
    };
    Ok(Route { format: provider.format, dialect, url, headers: map, missing_key })
}

impl Provider {
    fn base(
        &self,
        settings: &ModelSettings,
        environment: &Environment,
        credentials: &mut Credentials,
    ) -> Result<Url, String> {
        let variable = self.url_variable;
        let (source, text) = match (&settings.base_url, environment.get(variable), self.home) {
            (Some(given), ..) => {
                refuse_literal_in_url(given)?;
                ("the base URL", credentials.expand(given, environment)?)
            }
            (None, Some(host), _) if self.prefix == "ollama" => (variable, ollama_url(&host)),
            (None, Some(text), _) => (variable, text),
            (None, None, Some(home)) => ("the provider's address", home.to_owned()),
            (None, None, None) => {
                return Err(format!(
                    "{} needs an address; export {variable} or give `base_url`",
                    settings.model
                ));
            }
        };
        let url = parse_url(&text).map_err(|why| format!("{source} {why}"))?;
        credentials.remember(url.password().unwrap_or_default());
        Ok(url)
    }

    /// The header that carries the key. An address from a file or a flag may be anyone's, so it
    /// gets only a key that the same settings name.
    fn key(
        &self,
        settings: &ModelSettings,
        environment: &Environment,
        credentials: &mut Credentials,
    ) -> Result<Option<(&'static str, String)>, String> {
        if !settings.token_command.is_empty() {
            return match settings.api_key_env {
                Some(_) => Err("give only one of `api_key_env` and `token_command`".into()),
                None => Ok(None),
            };
        }
        let (usual_variable, usual_header) = self.keys[0];
        let (variable, carrier) = if let Some(variable) = settings.api_key_env.as_deref() {
            let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
            let looks_random = variable.len() >= 20
                && variable.contains(|c: char| c.is_ascii_lowercase())
                && variable.contains(|c: char| c.is_ascii_digit());
            let unset = environment.get(variable).is_none();
            if variable.is_empty() || !variable.chars().all(is_name) || (looks_random && unset) {
                return Err(format!(
                    "`api_key_env` takes the name of an environment variable, such as \
                     {usual_variable}, and not the key itself"
                ));
            }
            let known = self.keys.iter().find(|(name, _)| *name == variable);
            (variable, known.map_or(usual_header, |(_, carrier)| carrier))
        } else if settings.base_url.is_some() {
            return Ok(None);
        } else if let Some(key) = self.keys.iter().find(|(v, _)| environment.get(v).is_some()) {
            *key
        } else if self.prefix == "ollama"
            || (self.home.is_some() && environment.get(self.url_variable).is_some())
            || self.keys.iter().any(|(_, carrier)| {
                settings.headers.keys().any(|name| name.eq_ignore_ascii_case(carrier))
            })
        {
            return Ok(None);
        } else {
            return Err(format!(
                "{} needs a key; export {usual_variable}, or give a base URL for a server that \
                 needs none",
                settings.model
            ));
        };
        let key = credentials.read(variable, environment)?;
        Ok(Some((carrier, if carrier == BEARER { format!("Bearer {key}") } else { key })))
    }
}

/// OLLAMA_HOST may leave out the scheme, and then the host or the port.
fn ollama_url(host: &str) -> String {
    if host.contains("://") {
        return host.to_owned();
    }
    let (authority, path) = host.split_once('/').unwrap_or((host, ""));
    let has_port = authority.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    let name = if authority.starts_with(':') { "127.0.0.1" } else { "" };
    format!("http://{name}{authority}{}/{path}", if has_port { "" } else { ":11434" })
}

/// Accepts a base with or without a final slash, the API's version or the whole path.
fn complete_path(url: &mut Url, prefix: &str, name: &str, api_version: Option<&str>) {
    let path = url.path().to_owned();
    let without = |endings: &[&str]| {
        let trim = |path, ending| str::strip_suffix(path, ending).unwrap_or(path);
        endings.iter().copied().fold(path.trim_end_matches('/'), trim)
    };
    let path = match prefix {
        "anthropic" if path.contains(ON_VERTEX) => {
            format!("{}/models/{name}:rawPredict", without(&["/models"]))
        }
        "anthropic" => format!("{}/v1/messages", without(&["/messages", "/v1"])),
        "ollama" => format!("{}/api/chat", without(&["/chat", "/api", "/v1"])),
        "openai-responses" => format!("{}/responses", without(&["/responses"])),
        "gemini" => {
            let base = without(&[]);
            // The version comes last, or on Vertex before the project. A gateway has one of its own.
            let is_in_api = |step: &&str| !matches!(*step, "projects" | "publishers");
            let steps = [base.rsplit('/').next(), base.split('/').take_while(is_in_api).last()];
            let versioned = steps.into_iter().flatten().any(|step| step.starts_with("v1"));
            let version = if versioned { "" } else { "/v1beta" };
            let collection = if name.contains('/') { "" } else { "models/" };
            format!("{base}{version}/{collection}{name}:generateContent")
        }
        "azure" if !path.contains("/deployments/") => {
            let base = without(&["/chat/completions", "/v1", "/openai"]);
            match api_version {
                Some(_) => format!("{base}/openai/deployments/{name}/chat/completions"),
                None => format!("{base}/openai/v1/chat/completions"),
            }
        }
        _ => format!("{}/chat/completions", without(&["/chat/completions"])),
    };
    url.set_path(&path);
    let has_version = url.query_pairs().any(|(key, _)| key == "api-version");
    if let Some(version) = api_version.filter(|_| prefix == "azure" && !has_version) {
        url.query_pairs_mut().append_pair("api-version", version);
    }
}
