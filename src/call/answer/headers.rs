//! The headers of an answer in which an application can say something of its own.

use reqwest::header::{HeaderMap, SET_COOKIE};

/// How the names start of headers that only steer HTTP. They hold dates, sizes and rules, which
/// equal a secret only by chance.
const PROTOCOL: &[&str] = &[
    "accept-ranges",
    "access-control-",
    "alt-svc",
    "cache-control",
    "connection",
    "content-encoding",
    "content-length",
    "content-security-policy",
    "content-type",
    "keep-alive",
    "last-modified",
    "ratelimit",
    "retry-after",
    "strict-transport-security",
    "transfer-encoding",
    "x-ratelimit-",
];
/// The same, as whole names.
const PROTOCOL_NAMES: &[&str] = &["age", "date", "expires", "nel", "report-to", "server", "vary"];
const COOKIE_RULES: &[&str] = &["domain", "expires", "httponly", "max-age", "samesite", "secure"];

/// Each such header as `header:NAME`, with its value.
pub(crate) fn searched(headers: &HeaderMap) -> impl Iterator<Item = (String, String)> {
    let is_protocol = |name: &str| {
        PROTOCOL_NAMES.contains(&name) || PROTOCOL.iter().any(|start| name.starts_with(start))
    };
    headers.iter().filter(move |(name, _)| !is_protocol(name.as_str())).map(|(name, value)| {
        let value = String::from_utf8_lossy(value.as_bytes());
        let value = if name == SET_COOKIE { without_rules(&value) } else { value.into_owned() };
        (format!("header:{name}"), value)
    })
}

fn without_rules(cookie: &str) -> String {
    let is_rule = |part: &str| {
        let name = part.split('=').next().unwrap_or_default().trim();
        COOKIE_RULES.iter().any(|rule| rule.eq_ignore_ascii_case(name))
    };
    let parts = cookie.split(';').enumerate().filter(|(at, part)| *at == 0 || !is_rule(part));
    parts.map(|(_, part)| part).collect::<Vec<_>>().join(";")
}
