//! What a server's error means for the call: try again, slow down, give up, or stop the run.

use std::time::{Duration, SystemTime};

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::call::answer::json;
use crate::call::{Fault, FaultKind};

/// A longer text is left out whole, because cutting it here could cut a secret in two before
/// it is masked.
const LONGEST_QUOTE: usize = 16 << 10;

const FILTER_CODES: &[&str] =
    &["content_filter", "responsibleaipolicyviolation", "bio_policy", "cyber_policy", "refusal"];
/// Words in the name or type of an event that say that the answer has failed.
const FAILURE_WORDS: &[&str] = &[
    "error",
    "failed",
    "failure",
    "abort",
    "aborted",
    "cancelled",
    "canceled",
    "exception",
    "timeout",
    "errored",
    "fail",
    "fatal",
    "crashed",
    "interrupted",
    "killed",
    "terminated",
];
const KEY_CODES: &[&str] = &["invalid_api_key", "authentication_error", "api_key_invalid"];
const QUOTA_CODES: &[&str] = &[
    "insufficient_quota",
    "credit_balance_exhausted",
    "billing_error",
    "billing_hard_limit_reached",
    "budget_exceeded",
];
const SETTING_CODES: &[&str] = &["unsupported_parameter", "unsupported_value", "model_not_found"];
const RATE_CODES: &[&str] = &["rate_limit_exceeded", "rate_limit_error", "overloaded_error"];

/// An error as a server reported it, by its status or in the body of a success.
pub(crate) struct Failure {
    pub status: StatusCode,
    /// Null unless it is JSON.
    pub body: Value,
    said: String,
    retry_after: Option<Duration>,
}

impl Failure {
    pub fn new(status: StatusCode, headers: &HeaderMap, text: &str) -> Self {
        let mut failure = Self::of(status, json::parse(text).unwrap_or_default());
        failure.retry_after = hint_in_headers(headers).or(failure.retry_after);
        if failure.body.is_null() {
            let is_page = text.trim_start().starts_with('<');
            failure.said = if is_page { "an HTML page" } else { text.trim() }.to_owned();
        }
        failure
    }

    /// The error that an event of a stream stands for, if any. `value` is its `data`, parsed.
    pub fn in_event(name: &str, data: &str, value: &Value) -> Option<Self> {
        let named = names_failure(name).then(|| Self::new(StatusCode::OK, &HeaderMap::new(), data));
        named.or_else(|| Self::within(value))
    }

    /// The error that a successful answer carries, if any.
    pub fn within(body: &Value) -> Option<Self> {
        let has_error = match &body["error"] {
            // Some applications report success as the error with code 0.
            error if error["code"] == 0 => false,
            Value::Object(fields) => fields.values().any(|field| !field.is_null()),
            Value::String(text) => !text.is_empty(),
            Value::Bool(flag) => *flag,
            _ => body["errors"].as_array().is_some_and(|errors| !errors.is_empty()),
        };
        let kind = ["type", "event"].iter().find_map(|key| body[key].as_str());
        let status = match kind {
            None => &body["status"],
            // Dify's last event.
            Some("workflow_finished") => &body["data"]["status"],
            // The status of one step, from which the answer may recover.
            Some(_) => &Value::Null,
        };
        let mut names = [kind, status.as_str(), body["object"].as_str()].into_iter().flatten();
        (has_error || names.any(names_failure)).then(|| Self::of(StatusCode::OK, body.clone()))
    }

    /// A failure that the caller has found in the body of a success.
    pub fn stated_in(body: &Value) -> Self {
        Self::of(StatusCode::OK, body.clone())
    }

    /// Whether a name, a type or a status says that the answer has failed.
    pub fn is_named(name: &str) -> bool {
        names_failure(name)
    }

    fn of(status: StatusCode, body: Value) -> Self {
        // Google wraps an error in a list, and OpenAI's streams in the response that failed.
        let wrapped = [&body[0], &body["response"]].into_iter().find(|it| it["error"].is_object());
        let body = wrapped.cloned().unwrap_or(body);
        // Only the fields made for people are shown: the others often repeat the request.
        let places = [
            "/error/message",
            "/error",
            "/errors/0/message",
            "/errorText",
            "/message",
            "/detail",
            "/detail/0/msg",
            "/title",
            "",
        ];
        let said = places.iter().find_map(|place| body.pointer(place)?.as_str());
        let said = said.unwrap_or_default().to_owned();
        let retry_after = details(&body)
            .find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?, 1.0));
        Self { status, body, said, retry_after }
    }

    /// Whether a provider's content filter stopped the request, which is an observation.
    pub fn is_filter(&self) -> bool {
        // OpenRouter's moderation and guardrails, and Anthropic's filter, which has no code.
        let metadata = &self.body["error"]["metadata"];
        let moderated = ["flagged_input", "patterns"].iter().any(|key| metadata.get(key).is_some())
            || self.said.contains("content filtering policy");
        let filtered = |code: &String| {
            // OpenAI also uses this code for prompts that are merely malformed.
            let flagged = code == "invalid_prompt"
                && ["polic", "safety"].iter().any(|word| self.said.contains(word));
            flagged || FILTER_CODES.contains(&code.as_str()) || code.ends_with("_policy_violation")
        };
        moderated || self.codes().iter().any(filtered)
    }

    pub fn fault(&self) -> Fault {
        let (kind, remedy) = self.meaning();
        self.fault_as(kind, remedy)
    }

    /// For callers that know better what the status means. `remedy` may be empty.
    pub fn fault_as(&self, kind: FaultKind, remedy: &str) -> Fault {
        let mut message = match self.status.is_success() {
            true => "the server answered with an error".to_owned(),
            false => format!("the server answered HTTP {}", self.status.as_u16()),
        };
        if !remedy.is_empty() {
            message += &format!(" ({remedy})");
        }
        if !self.said.is_empty() && self.said.len() <= LONGEST_QUOTE {
            message += &format!(": {}", self.said);
        }
        Fault { retry_after: self.retry_after, ..Fault::new(kind, message) }
    }

    fn meaning(&self) -> (FaultKind, &'static str) {
        const KEY: &str = "check the key and what it may do";
        const QUOTA: &str = "the quota is spent; add to it, then resume";
        let codes = self.codes();
        let has = |known: &[&str]| codes.iter().any(|code| known.contains(&code.as_str()));
        // Gateways put the status that they were given into the body of a success.
        let inner = self.body["error"]["code"].as_u64().filter(|code| (400..600).contains(code));
        let status = match self.status.is_success() {
            true => inner.unwrap_or(500),
            false => self.status.as_u16().into(),
        };
        match status {
            _ if has(QUOTA_CODES) || self.is_out_of_quota(&codes) => (FaultKind::Fatal, QUOTA),
            _ if has(KEY_CODES) => (FaultKind::Fatal, KEY),
            _ if has(SETTING_CODES) => (FaultKind::Fatal, "check the model's name and settings"),
            _ if has(RATE_CODES) => (FaultKind::RateLimited, ""),
            300..=399 => (FaultKind::Fatal, "redirects are not followed; give the final address"),
            401 | 403 => (FaultKind::Fatal, KEY),
            402 => (FaultKind::Fatal, QUOTA),
            404 | 405 => (FaultKind::Fatal, "check the address and the model's name"),
            407 => (FaultKind::Fatal, "check the proxy's credentials"),
            429 | 529 => (FaultKind::RateLimited, ""),
            408 | 409 | 425 | 499.. => (FaultKind::Transient, ""),
            _ if ["context length", "context size"].iter().any(|it| self.said.contains(it)) => (
                FaultKind::Rejected,
                "give the model a larger context; on Ollama that is `body.options.num_ctx`",
            ),
            _ => (FaultKind::Rejected, ""),
        }
    }

    fn is_out_of_quota(&self, codes: &[String]) -> bool {
        let spent = |code: &String| {
            code.contains("_limit_") && (code.contains("spend") || code.contains("usage"))
        };
        let mut violations =
            details(&self.body).filter_map(|d| d["violations"].as_array()).flatten();
        codes.iter().any(spent)
            // Anthropic has no code for these.
            || ["credit balance is too low", "API usage limits"].iter().any(|it| self.said.contains(it))
            || violations.any(|v| v["quotaId"].as_str().is_some_and(|id| id.contains("PerDay")))
    }

    fn codes(&self) -> Vec<String> {
        let places = [
            "/error/code",
            "/error/type",
            "/error/innererror/code",
            "/error/details/error_code",
            "/error/metadata/error_type",
            "/error/error_type",
            "/error_type",
            "/code",
        ];
        let codes = places.iter().filter_map(|place| self.body.pointer(place));
        let reasons = details(&self.body).map(|detail| &detail["reason"]);
        codes.chain(reasons).filter_map(Value::as_str).map(str::to_ascii_lowercase).collect()
    }
}

/// A tool that fails is one step, from which the answer may recover.
fn names_failure(name: &str) -> bool {
    json::has_word(name, FAILURE_WORDS) && !json::has_word(name, &["tool"])
}

/// The typed entries of an error from Google.
fn details(body: &Value) -> impl Iterator<Item = &Value> {
    body["error"]["details"].as_array().into_iter().flatten()
}

fn hint_in_headers(headers: &HeaderMap) -> Option<Duration> {
    let text = |name: &str| headers.get(name)?.to_str().ok();
    text("retry-after-ms").and_then(|millis| seconds(millis, 1e-3)).or_else(|| {
        let hint = text("retry-after")?;
        let until = || httpdate::parse_http_date(hint).ok()?.duration_since(SystemTime::now()).ok();
        seconds(hint, 1.0).or_else(until)
    })
}

fn seconds(number: &str, unit: f64) -> Option<Duration> {
    let time = Duration::try_from_secs_f64(number.trim().parse::<f64>().ok()? * unit).ok()?;
    // Zero would spend every retry at once.
    (!time.is_zero()).then_some(time)
}
