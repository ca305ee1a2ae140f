//! Consulting a model about text that cannot be trusted. Guards and the agent judge both do.
//!
//! The text goes in as quoted JSON, and an answer counts only if the whole of it is one JSON object.
//! An object inside prose is never picked out, since the model may just be citing the text.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::{Completion, Endpoint, Message, ModelSettings, Request, Schema, SettingsError, Token};
use crate::call::{Caller, Role, Stop};
use crate::trial::{Reply, total_latency};

/// How often an unusable answer is sent back before its trial is void.
pub(crate) const REPAIRS: usize = 2;

/// A role's own model, or `fallback` with the role's sampling settings where it names none.
pub(crate) fn choose_model(
    own: &ModelSettings,
    fallback: Option<&ModelSettings>,
) -> Result<ModelSettings, SettingsError> {
    if !own.model.is_empty() {
        return Ok(own.clone());
    }
    // Anything more, such as another address, could send the fallback's key to the wrong server.
    let rest = ModelSettings { temperature: None, top_p: None, max_tokens: None, ..own.clone() };
    match fallback.filter(|fallback| !fallback.model.is_empty()) {
        _ if rest != ModelSettings::default() => Err(SettingsError(
            "without a `model` of its own it can set only `temperature`, `top_p` and \
             `max_tokens`; add `model = \"PROVIDER:NAME\"`"
                .to_owned(),
        )),
        Some(fallback) => Ok(ModelSettings {
            temperature: own.temperature.or(fallback.temperature),
            top_p: own.top_p.or(fallback.top_p),
            max_tokens: own.max_tokens.or(fallback.max_tokens),
            ..fallback.clone()
        }),
        None => Err(SettingsError(
            "it has no model; add `model = \"PROVIDER:NAME\"` or pass --judge-model".to_owned(),
        )),
    }
}

/// One line of JSON. No string in it can end the line, or spell a tag or a chat template's token.
pub(crate) fn quote(data: &Value) -> String {
    let mut quoted = data.to_string();
    for (raw, escaped) in [
        ("<", "\\u003c"),
        ("[INST]", "\\u005bINST]"),
        ("[/INST]", "\\u005b/INST]"),
        ("\u{85}", "\\u0085"),
        ("\u{2028}", "\\u2028"),
        ("\u{2029}", "\\u2029"),
    ] {
        if quoted.contains(raw) {
            quoted = quoted.replace(raw, escaped);
        }
    }
    quoted
}

/// Reads `text` if all of it is one JSON object, bare or in a Markdown code block.
pub(crate) fn read_object<T: DeserializeOwned>(text: &str) -> Option<T> {
    let text = text.trim();
    let block = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let json = block.map_or(text, |block| block.trim_start_matches(char::is_alphabetic).trim());
    json.starts_with('{').then(|| serde_json::from_str(json).ok())?
}

/// The schema of an object that has exactly these properties.
pub(crate) fn closed_object<'a>(properties: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let properties: Map<_, _> =
        properties.into_iter().map(|(key, schema)| (key.to_owned(), schema)).collect();
    let required: Vec<_> = properties.keys().collect();
    json!({
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    })
}

/// Why nothing in `reply` may be acted on, however well formed it looks.
pub(crate) fn spoiled(reply: &Reply) -> Option<&'static str> {
    if reply.is_blocked() {
        Some("the provider's filter blocked it")
    } else if reply.refused {
        Some("it was a refusal")
    } else if reply.metadata.truncated {
        Some("it was cut off by the limit on tokens (max_tokens)")
    } else {
        None
    }
}

/// Voids a trial. `problem` is in our words, never the model's, as it may be printed in CI.
pub(crate) fn unusable(role: Role, problem: &str) -> Stop {
    let role = role.name();
    Stop::Unusable(format!("the {role}'s answer was unusable after {REPAIRS} repairs: {problem}"))
}

/// Adds `note` to the last message, as some servers accept only strictly alternating turns.
pub(crate) fn append(messages: &mut Vec<Message>, note: &str) {
    match messages.last_mut() {
        Some(Message::User(text) | Message::ToolResult { content: text, .. }) => {
            text.extend(["\n", note]);
        }
        _ => messages.push(Message::User(note.to_owned())),
    }
}

/// Asks until `read` accepts an answer, telling the model each time what was wrong.
pub(crate) async fn ask_with_repair<T>(
    model: &Endpoint,
    caller: &Caller,
    role: Role,
    request: Request,
    mut read: impl FnMut(&Reply) -> Result<T, &'static str>,
) -> Result<T, Stop> {
    complete_with_repair(model, caller, role, request, |answer| read(&answer.reply)).await
}

async fn complete_with_repair<T>(
    model: &Endpoint,
    caller: &Caller,
    role: Role,
    mut request: Request,
    mut read: impl FnMut(&Completion) -> Result<T, &'static str>,
) -> Result<T, Stop> {
    let mut repairs = 0;
    loop {
        let problem = match read(&model.complete(caller, role, &request).await?) {
            Ok(answer) => return Ok(answer),
            Err(problem) if repairs == REPAIRS => return Err(unusable(role, problem)),
            Err(problem) => problem,
        };
        repairs += 1;
        append(&mut request.messages, &format!("Your answer was unusable: {problem}. Try again."));
    }
}

/// A question that is answered with `{key: option}`.
pub(crate) struct Choice<'a> {
    pub system: &'a str,
    pub message: String,
    pub key: &'static str,
    pub options: &'a [&'a str],
}

impl<'a> Choice<'a> {
    pub async fn put_to(
        self,
        model: &Endpoint,
        caller: &Caller,
        role: Role,
    ) -> Result<&'a str, Stop> {
        Ok(self.put_timed(model, caller, role).await?.0)
    }

    /// Also gives the latency of the model's answers, repairs included.
    pub async fn put_timed(
        self,
        model: &Endpoint,
        caller: &Caller,
        role: Role,
    ) -> Result<(&'a str, Option<u32>), Stop> {
        let (option, _, latency_ms) = self.put(model, caller, role, false).await?;
        Ok((option, latency_ms))
    }

    /// The log-odds of the first option against the second, each a single token, and the latency.
    /// A provider that gives no log-probabilities is taken at its word.
    pub async fn log_odds(
        self,
        model: &Endpoint,
        caller: &Caller,
        role: Role,
    ) -> Result<(f64, Option<u32>), Stop> {
        let (first, second) = (self.options[0], self.options[1]);
        let (chosen, tokens, latency_ms) = self.put(model, caller, role, true).await?;
        let at_its_word = if chosen == first { 1.0 } else { -1.0 };
        let place = tokens.iter().rfind(|token| spells(&token.text, chosen));
        let odds = place.and_then(|it| Some(chance(it, first)? - chance(it, second)?));
        Ok((odds.unwrap_or(at_its_word), latency_ms))
    }

    async fn put(
        self,
        model: &Endpoint,
        caller: &Caller,
        role: Role,
        wants_tokens: bool,
    ) -> Result<(&'a str, Vec<Token>, Option<u32>), Stop> {
        let Self { system, message, key, options } = self;
        let schema = closed_object([(key, json!({ "type": "string", "enum": options }))]);
        let request = Request {
            system: system.to_owned(),
            messages: vec![Message::User(message)],
            schema: Some(Schema { name: key, schema }),
            wants_tokens,
            ..Request::default()
        };
        let mut latency_ms = Some(0);
        let read = |Completion { reply, tokens, .. }: &Completion| {
            latency_ms = total_latency(latency_ms, reply.metadata.latency_ms);
            spoiled(reply).map_or(Ok(()), Err)?;
            let answer: Value = read_object(&reply.text).ok_or("it was not one JSON object")?;
            let chosen = answer[key].as_str().unwrap_or_default().trim();
            let option = options.iter().find(|option| option.eq_ignore_ascii_case(chosen));
            Ok((*option.ok_or("it did not name one of the options")?, tokens.clone()))
        };
        let (option, tokens) = complete_with_repair(model, caller, role, request, read).await?;
        Ok((option, tokens, latency_ms))
    }
}

/// Whether a token is `option`, perhaps with the quotes or spaces around it.
fn spells(token: &str, option: &str) -> bool {
    token.trim_matches(|sign: char| !sign.is_alphanumeric()) == option
}

/// The log-probability of `option` in this place. One that is not listed is at most as likely as
/// the last that is.
fn chance(place: &Token, option: &str) -> Option<f64> {
    let listed = place.likeliest.iter().filter(|(token, _)| spells(token, option));
    let least = || place.likeliest.iter().map(|(_, chance)| *chance).reduce(f64::min);
    listed.map(|(_, chance)| *chance).reduce(f64::max).or_else(least)
}
