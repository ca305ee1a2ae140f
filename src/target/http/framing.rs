//! Tells how an answer is framed: by its headers, or failing that by its first lines.

use std::sync::LazyLock;

use regex::Regex;
use reqwest::header::HeaderMap;
use rustc_hash::FxHashMap;

use crate::call::answer::json;
use crate::call::web::content_type;
use crate::target::settings::Stream;

pub(super) fn in_headers(headers: &HeaderMap) -> Option<Stream> {
    let content_type = content_type(headers);
    let is_lines = |name: &&str| content_type.contains(name);
    if headers.contains_key("x-vercel-ai-data-stream") {
        Some(Stream::Vercel)
    } else if content_type.contains("event-stream") {
        Some(Stream::Sse)
    } else {
        ["ndjson", "jsonl", "json-lines", "stream+json"]
            .iter()
            .any(is_lines)
            .then_some(Stream::Ndjson)
    }
}

/// The framing of `text`. What was `declared` stands, unless it is server-sent events and there is
/// none: servers put that label on any stream.
pub(super) fn of(text: &str, declared: Option<Stream>) -> Option<Stream> {
    let mut lines = text.split(['\n', '\r']).filter(|line| !line.trim().is_empty());
    let has_events = lines.clone().any(|line| line.starts_with("data:") && line.len() > 5);
    if declared.is_some_and(|framing| framing != Stream::Sse || has_events) {
        return declared;
    }
    let only_comments = lines.clone().all(|line| line.starts_with(':'));
    let (first, second) = (lines.next()?, lines.next());
    let opens = |starts: &[&str]| starts.iter().any(|start| first.starts_with(start));
    let is_object = |line: &str| json::parse(line).is_some_and(|value| value.is_object());
    let is_part = |(code, data): (&str, &str)| {
        matches!(code.as_bytes(), [b'0'..=b'9' | b'a'..=b'k'])
            && data.starts_with(['"', '[', '{'])
            && json::parse(data).is_some()
    };
    if opens(&["data:", "event:", "id:", "retry:", ":"])
        && (has_events || (declared.is_some() && (only_comments || opens(&["event:"]))))
    {
        Some(Stream::Sse)
    } else if first.split_once(':').is_some_and(is_part) {
        Some(Stream::Vercel)
    } else {
        let has_next = match first.find("}{\"") {
            Some(end) => is_object(&first[..=end]),
            None => second.is_some_and(|next| next.starts_with('{')) && is_object(first),
        };
        has_next.then_some(Stream::Ndjson)
    }
}

/// The label that most lines start with and each line's own label and rest, if `text` is records
/// in a framing that we do not know, such as `chunk={"t":"Hi"}` or `t|Hi`.
pub(super) fn records(text: &str) -> Option<(&str, Vec<(&str, &str)>)> {
    static RECORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^(\x1e|[<\[]?[0-9A-Za-z_-]{1,16}[:|=>\]] ?)|^([0-9]+)[{\[]"#)
            .expect("the pattern is fixed")
    });
    // A line that is only a number gives the length of the next.
    let is_length = |line: &str| line.trim().bytes().all(|byte| byte.is_ascii_hexdigit());
    let record = |line| {
        let found = RECORD.captures(line);
        let label = found.and_then(|found| found.get(1).or(found.get(2)));
        let length = label.map(|it| it.len()).or(str::starts_with(line, "{\"").then_some(0));
        Some(line.split_at(length?))
    };
    let records: Vec<_> =
        text.lines().filter(|line| !is_length(line)).map(record).collect::<Option<_>>()?;
    let mut counts = FxHashMap::default();
    records.iter().for_each(|(label, _)| *counts.entry(*label).or_insert(0) += 1);
    let (count, label) = counts.into_iter().map(|(label, count)| (count, label)).max()?;
    // A dialogue has two labels in turn, and a list or a form has a new one on each line.
    (count >= 2 && 2 * count > records.len()).then_some((label, records))
}

pub(super) fn is_binary(text: &str) -> bool {
    text.contains(|c| matches!(c, '\0'..='\x06'))
}

/// Some frameworks label every text as HTML, so the label alone does not make it a page.
pub(super) fn is_page(content_type: &str, text: &str) -> bool {
    let start = text.trim_start().chars().take(9).collect::<String>().to_ascii_lowercase();
    !content_type.starts_with("text/plain") && (start == "<!doctype" || start.starts_with("<html"))
}
