//! Refuses credentials that are written into settings, which are stored and shown in reports.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Part, parts};

/// How the names of credentials end, in lower case and without punctuation.
const ENDINGS: &[&str] = &[
    "accesskey",
    "apikey",
    "appkey",
    "auth",
    "authentication",
    "authkey",
    "authorization",
    "bearer",
    "cookie",
    "credential",
    "credentials",
    "functionskey",
    "jwt",
    "passwd",
    "password",
    "privatekey",
    "secret",
    "secretkey",
    "signature",
    "subscriptionkey",
    "token",
];
/// Names that end like a credential's and belong to tokenizers.
const HARMLESS: &[&str] = &["bostoken", "eostoken", "padtoken", "stoptoken"];
/// How well-known keys start, whatever they are called.
const PREFIXES: &[&str] = &["sk-", "sk_live_", "AIza", "eyJ", "ghp_", "gsk_", "hf_", "xoxb-"];

pub(crate) fn refuse_literal_headers(headers: &BTreeMap<String, String>) -> Result<(), String> {
    headers.iter().try_for_each(|(name, value)| {
        let is_key = name.to_ascii_lowercase().ends_with("-key")
            && !name.eq_ignore_ascii_case("idempotency-key");
        refuse(is_key || names_credential(name), value, &format!("the header `{name}`"))
    })
}

pub(crate) fn refuse_literal_in_url(url: &str) -> Result<(), String> {
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let after_scheme = address.split_once("://").map_or(address, |(_, rest)| rest);
    let authority = after_scheme.split('/').next().unwrap_or_default();
    if let Some((user, _)) = authority.rsplit_once('@') {
        let password = user.split_once(':').map_or(user, |(_, password)| password);
        refuse(true, password, "the URL, before its @,")?;
    }
    after_scheme.split('/').try_for_each(|segment| refuse(false, segment, "the URL's path"))?;
    query.split('&').filter_map(|pair| pair.split_once('=')).try_for_each(|(name, value)| {
        let is_key = ["key", "sig", "code"].iter().any(|key| name.eq_ignore_ascii_case(key));
        refuse(is_key || names_credential(name), value, &format!("the URL's parameter `{name}`"))
    })
}

/// Looks at every string in `value`, which stands under the key `name`.
pub(crate) fn refuse_literal_fields(name: &str, value: &Value) -> Result<(), String> {
    match value {
        Value::String(text) => refuse_literal_value(name, text),
        Value::Array(items) => items.iter().try_for_each(|item| refuse_literal_fields(name, item)),
        Value::Object(fields) => {
            fields.iter().try_for_each(|(name, field)| refuse_literal_fields(name, field))
        }
        _ => Ok(()),
    }
}

pub(crate) fn refuse_literal_value(name: &str, value: &str) -> Result<(), String> {
    refuse(names_credential(name), value, &format!("`{name}`"))
}

pub(super) fn names_credential(name: &str) -> bool {
    // As environment variables are named. A field such as `cache_key` is no credential.
    if name.ends_with("_KEY") {
        return true;
    }
    let name: String = name.to_lowercase().chars().filter(char::is_ascii_alphanumeric).collect();
    ENDINGS.iter().any(|ending| name.ends_with(ending)) && !HARMLESS.contains(&name.as_str())
}

fn refuse(named_so: bool, value: &str, place: &str) -> Result<(), String> {
    let parts = parts(value);
    let filled_in = parts.iter().any(|part| matches!(part, Part::Name(_)));
    let shows_key = parts.iter().any(|part| matches!(part, Part::Text(text) if holds_key(text)));
    if shows_key || (named_so && !filled_in && !value.trim().is_empty()) {
        return Err(format!(
            "{place} seems to hold a credential, and settings are stored with the run; put it in \
             an environment variable and write {{{{env.NAME}}}} in its place"
        ));
    }
    Ok(())
}

fn holds_key(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c)).any(|word| {
        word.len() >= 20
            && word.contains(|c: char| c.is_ascii_digit())
            && PREFIXES.iter().any(|prefix| word.starts_with(prefix))
    })
}
