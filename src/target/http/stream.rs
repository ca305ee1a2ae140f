//! Splits a streamed answer into events.
//!
//! A library for server-sent events would drop what browsers drop, such as comments and stray lines,
//! and those have to be searched too.

use crate::target::settings::Stream;

/// The Vercel AI SDK's codes for the parts of its data stream, other than text.
const VERCEL_PARTS: [(&str, &str); 12] = [
    ("2", "data"),
    ("3", "error"),
    ("8", "message_annotations"),
    ("9", "tool_call"),
    ("a", "tool_result"),
    ("b", "tool_call_streaming_start"),
    ("c", "tool_call_delta"),
    ("d", "finish_message"),
    ("e", "finish_step"),
    ("f", "start_step"),
    ("g", "reasoning"),
    ("h", "source"),
];

pub(super) struct Event {
    /// Empty unless the server named it.
    pub name: String,
    pub data: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Text or JSON, which may hold a piece of the reply.
    Open,
    /// The same, but it must be JSON.
    Json,
    /// A JSON string that is a piece of the reply.
    Text,
    /// JSON that is no part of the reply.
    Aside,
    /// A line that a client receives and passes over.
    Comment,
}

pub(super) struct Splitter {
    framing: Stream,
    name: String,
    data: Option<String>,
    /// The server puts no space after `data:`, so a space there belongs to the text.
    is_unpadded: bool,
}

impl Splitter {
    pub fn new(framing: Stream) -> Self {
        Self { framing, name: String::new(), data: None, is_unpadded: false }
    }

    /// The event that this line, without its line end, completes.
    pub fn line(&mut self, line: &str) -> Option<Event> {
        let event =
            |name: &str, data: &str, kind| Event { name: name.into(), data: data.into(), kind };
        match self.framing {
            Stream::Sse => self.sse_line(line),
            _ if line.trim().is_empty() => None,
            Stream::Ndjson => Some(event("", line.trim(), Kind::Json)),
            Stream::Vercel => {
                Some(match line.split_once(':').filter(|(code, _)| code.len() == 1) {
                    Some(("0", text)) => event("", text, Kind::Text),
                    Some((code, data)) => {
                        let part = VERCEL_PARTS.iter().find(|(known, _)| *known == code);
                        event(part.map_or(code, |(_, name)| name), data, Kind::Aside)
                    }
                    None => event("", line, Kind::Aside),
                })
            }
        }
    }

    fn sse_line(&mut self, line: &str) -> Option<Event> {
        if line.is_empty() {
            let (name, data) = (std::mem::take(&mut self.name), self.data.take());
            let is_event = data.is_some() || !name.is_empty();
            return is_event.then(|| Event {
                name,
                data: data.unwrap_or_default(),
                kind: Kind::Open,
            });
        }
        let (name, data) = match line.split_once(':').unwrap_or((line, "")) {
            ("event", name) => {
                self.name = name.trim().to_owned();
                return None;
            }
            ("data", text) => {
                self.is_unpadded |= !text.is_empty() && !text.starts_with(' ');
                let text = text.strip_prefix(' ').filter(|_| !self.is_unpadded).unwrap_or(text);
                match &mut self.data {
                    Some(data) => data.extend(["\n", text]),
                    None => self.data = Some(text.to_owned()),
                }
                return None;
            }
            field @ ("" | "id" | "retry", _) => field,
            _ => ("", line),
        };
        Some(Event { name: name.to_owned(), data: data.to_owned(), kind: Kind::Comment })
    }
}

pub(super) fn events(framing: Stream, text: &str) -> Vec<Event> {
    let text = match framing {
        // Some servers put nothing between one object and the next.
        Stream::Ndjson => text.replace("}{\"", "}\n{\""),
        Stream::Sse | Stream::Vercel => text.replace("\r\n", "\n").replace('\r', "\n"),
    };
    let mut splitter = Splitter::new(framing);
    // The blank line completes a last event that lacks its own.
    text.lines().chain([""]).filter_map(|line| splitter.line(line)).collect()
}
