//! Splits a streamed answer into events as it arrives, since a server may keep the connection open
//! after the last one.

use bytes::Bytes;
use futures_util::stream::{self, BoxStream, StreamExt};
use sse_stream::SseByteStream;

use crate::call::Fault;
use crate::call::web::Response;
use crate::target::settings::Stream;

pub(super) struct Event {
    /// Empty unless the server named it.
    pub name: String,
    pub data: String,
}

pub(super) fn framing(content_type: &str) -> Option<Stream> {
    if content_type.contains("event-stream") {
        return Some(Stream::Sse);
    }
    let names = ["ndjson", "jsonl", "json-lines", "stream+json"];
    names.iter().any(|name| content_type.contains(name)).then_some(Stream::Ndjson)
}

/// Hands each event to `take` until it says that the stream is over, and says whether it did.
pub(super) async fn read(
    response: &mut Response,
    framing: Stream,
    take: impl FnMut(Event) -> Result<bool, Fault>,
) -> Result<bool, Fault> {
    match framing {
        Stream::Sse => events(response, take).await,
        Stream::Ndjson => lines(response, take).await,
    }
}

async fn events(
    response: &mut Response,
    mut take: impl FnMut(Event) -> Result<bool, Fault>,
) -> Result<bool, Fault> {
    let chunks = stream::unfold(response, |response| async {
        response.chunk().await.transpose().map(|chunk| (chunk, response))
    });
    // The decoder would drop a last event that lacks its blank line.
    let closed: BoxStream<Result<Bytes, Fault>> =
        chunks.chain(stream::iter([Ok(Bytes::from_static(b"\n\n"))])).boxed();
    let mut events = SseByteStream::new(closed);
    while let Some(event) = events.next().await {
        let event = event.map_err(|error| match error {
            sse_stream::Error::Body(cause) => Fault::transient(cause.to_string()),
            _ => not_text(),
        })?;
        let name = event.event.unwrap_or_default();
        if take(Event { name, data: event.data.unwrap_or_default() })? {
            return Ok(true);
        }
    }
    Ok(false)
}

async fn lines(
    response: &mut Response,
    mut take: impl FnMut(Event) -> Result<bool, Fault>,
) -> Result<bool, Fault> {
    let mut take_line = |line: &[u8]| {
        let data =
            str::from_utf8(line).map_err(|_| not_text())?.trim_start_matches('\u{feff}').trim();
        if data.is_empty() {
            return Ok(false);
        }
        if data != "[DONE]" && serde_json::from_str::<serde::de::IgnoredAny>(data).is_err() {
            return Err(Fault::transient("a line of the stream is not complete JSON"));
        }
        take(Event { name: String::new(), data: data.to_owned() })
    };
    let mut line = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
            line.extend_from_slice(piece);
            if piece.ends_with(b"\n") && take_line(&std::mem::take(&mut line))? {
                return Ok(true);
            }
        }
    }
    take_line(&line)
}

fn not_text() -> Fault {
    Fault::transient("the stream is not valid UTF-8")
}
