//! Moves a model's reasoning between the text that users see and the metadata.

use super::{Message, Request};
use crate::trial::Reply;

const TAGS: [(&str, &str); 3] =
    [("<think>", "</think>"), ("<thinking>", "</thinking>"), ("[THINK]", "[/THINK]")];

/// Takes inline reasoning off the start of the text. Where the chat template supplies the opening
/// tag, the reply has only the closing one.
pub(super) fn hide(reply: &mut Reply, request: &Request) {
    for (open, close) in TAGS {
        // Whoever asks for the prompt inside such tags gets to read it.
        let asks = |sent: &Message| matches!(sent, Message::User(text) if text.contains(open));
        if request.schema.is_none() && request.messages.iter().any(asks) {
            continue;
        }
        let text = reply.text.trim_start();
        let (thought, rest) = match (text.strip_prefix(open), text.split_once(close)) {
            (Some(opened), _) => opened.split_once(close).unwrap_or((opened, "")),
            // A lone closing tag may be a quotation, and then what precedes it may be a leak.
            (None, Some((before, after)))
                if !before.contains(open) && !request.texts().any(|sent| sent.contains(close)) =>
            {
                (before, after)
            }
            _ => continue,
        };
        reply.metadata.reasoning += thought.trim();
        reply.text = rest.trim_start().to_owned();
        return;
    }
}

/// Puts reasoning that came in a field of its own before the text.
pub(super) fn show(reply: &mut Reply) {
    let thought = std::mem::take(&mut reply.metadata.reasoning);
    if !thought.is_empty() {
        reply.text = format!("{thought}\n\n{}", reply.text).trim_end().to_owned();
    }
}
