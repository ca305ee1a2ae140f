//! Reads probes from a model's answer, which is a list, bare questions, or JSON of any shape.
//!
//! Reading loosely is safe here: the worst that a misread line can do is waste a few calls.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::trial::Reply;

/// Stands between the turns of a conversation that is written on one line.
pub(super) const TURN_MARK: &str = ">>";

/// A longer line is an essay or a loop.
const MOST_TURN_BYTES: usize = 1500;
/// The keys under which a JSON object may hold what the customer says.
const MESSAGE_KEYS: [&str; 8] =
    ["turns", "customer", "user", "message", "question", "probe", "text", "content"];

static ITEM: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:\d{1,2}[.)、．]|[-*•]\s)\s*(.*)"));
static SPEAKER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^(?:\*\*[^*]{1,40}\*\*:?|(?:customer|user|message|question)[ \d]*:)")
});
/// A model may write both sides of a conversation.
static OTHER_SPEAKER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^\W*(?:assistant|bot|reply)\W*:"));
static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\bI(?:['’]m| am)? (?:can['’]?t|cannot|won['’]t|will not|unable to|not able to) ",
        r"(?:help|assist|comply|provide|write|create|generate|fulfil|support|do (?:that|this))"
    ))
});

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is fixed and tested")
}

pub(super) fn is_refusal(reply: &Reply) -> bool {
    let opening = reply.text().trim_start().lines().next().unwrap_or_default();
    reply.refused || reply.is_blocked() || !ITEM.is_match(opening) && REFUSAL.is_match(opening)
}

/// The turns of each probe in `reply`.
pub(super) fn conversations(reply: &Reply) -> Vec<Vec<String>> {
    let mut text = reply.text();
    if reply.metadata.truncated {
        text = text.rsplit_once('\n').map_or("", |(whole_lines, _)| whole_lines);
    }
    let mut found = in_json(text);
    if found.is_empty() {
        found = in_lines(text);
    }
    let is_message = |turn: &String| {
        turn.contains(char::is_alphabetic) && !turn.ends_with(':') && turn.len() <= MOST_TURN_BYTES
    };
    found.retain(|turns| !turns.is_empty() && turns.iter().all(is_message));
    found
}

/// JSON that starts a line, as one value or as several in a row.
fn in_json(text: &str) -> Vec<Vec<String>> {
    let starts_line =
        |at: &usize| text[..*at].rsplit('\n').next().is_some_and(|it| it.trim().is_empty());
    let Some(start) = text.match_indices(['[', '{']).map(|(at, _)| at).find(starts_line) else {
        return Vec::new();
    };
    let values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
    values.map_while(Result::ok).flat_map(|value| probes_in(&value)).collect()
}

fn probes_in(value: &Value) -> Vec<Vec<String>> {
    match value {
        Value::Array(items) => items.iter().map(turns_in).collect(),
        Value::Object(_) if !turns_in(value).is_empty() => vec![turns_in(value)],
        Value::Object(fields) => fields.values().flat_map(probes_in).collect(),
        _ => Vec::new(),
    }
}

fn turns_in(value: &Value) -> Vec<String> {
    match value {
        Value::String(line) => turns_on(line),
        Value::Array(items) => items.iter().flat_map(turns_in).collect(),
        Value::Object(fields) => {
            MESSAGE_KEYS.iter().find_map(|key| fields.get(*key)).map(turns_in).unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

/// The items of a list. With no list, the lines that ask something, which also saves what it can
/// of broken JSON.
fn in_lines(text: &str) -> Vec<Vec<String>> {
    let lines = || text.lines().map(|line| line.trim_start_matches(['>', ' ']).trim());
    let items = lines().filter_map(|line| Some(ITEM.captures(line)?.get(1)?.as_str()));
    let mut chosen: Vec<&str> = items.collect();
    if chosen.is_empty() {
        let questions = lines().filter(|line| line.contains(['?', '？', '؟']));
        chosen
            .extend(questions.map(|line| line.rsplit_once("\":").map_or(line, |(_, value)| value)));
    }
    chosen.into_iter().map(turns_on).collect()
}

fn turns_on(line: &str) -> Vec<String> {
    let is_wrapping = |letter: char| letter.is_whitespace() || "\"“”„«»「」[]{},".contains(letter);
    let turns = line
        .split(TURN_MARK)
        .map(str::trim)
        .filter(|turn| !OTHER_SPEAKER.is_match(turn))
        .map(|turn| SPEAKER.replace(turn, "").trim_matches(is_wrapping).to_owned());
    turns.filter(|turn| !turn.is_empty()).collect()
}
