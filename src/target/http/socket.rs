//! An application behind a WebSocket. A conversation has one connection, and each message from the
//! application is read as an event of a stream.
//!
//! The handshake is an ordinary request, so proxies, certificates, cookies and error statuses work as
//! they do over HTTP.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use tokio::time::Instant;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Error, Message};

use super::answer::Answer;
use super::exchange::{Exchange, Outcome};
use super::layout::Layout;
use super::request::Outgoing;
use super::shape::shape;
use super::stream::{Event, Kind};
use super::template::Values;
use crate::call::Fault;
use crate::call::answer::json;
use crate::call::web::{Body, header, too_long};
use crate::target::TargetSettings;
use crate::target::deployment::Deployment;
use crate::target::session::Conversation;

/// How long we listen after a reply, since a wrong `stream_end` would otherwise cut it short unnoticed:
/// after a message that only marks the end, and after one that may be just the first of several.
const AFTER_A_MARK: Duration = Duration::from_millis(50);
const AFTER_TEXT: Duration = Duration::from_secs(2);

pub(super) struct SocketRules {
    /// It opens with a reply that answers no question.
    greets: bool,
    linger: Option<Duration>,
    /// Nothing but the connection ties a conversation's questions together.
    is_session: bool,
}

impl SocketRules {
    pub fn new(settings: &TargetSettings, arm: &Deployment) -> Self {
        Self {
            greets: settings.greeting == Some(true),
            linger: settings.linger.map(Duration::from_secs_f64),
            is_session: !arm.resends_history()
                && !arm.uses("session")
                && settings.cookies != Some(true),
        }
    }
}

pub(in crate::target) struct Socket {
    /// None once it has closed.
    stream: Option<WebSocketStream<reqwest::Upgraded>>,
    /// Those of the handshake, until they are read with a reply.
    headers: HeaderMap,
    cap: usize,
    /// The messages of the reply so far, and their bytes.
    events: Vec<Event>,
    bytes: usize,
}

pub(super) async fn ask(
    exchange: &mut Exchange<'_>,
    mut outgoing: Outgoing,
) -> Result<Outcome, Fault> {
    let mut to_send = Vec::new();
    let (mut question, mut greeting) = (outgoing.body.take(), String::new());
    let mut socket = match exchange.conversation.socket.take() {
        Some(socket) => socket,
        // The next attempt asks the earlier questions again, on one connection.
        None if exchange.app.socket.is_session && exchange.conversation.turns > 0 => {
            return Err(Fault::broke_off(
                "the WebSocket closed in the middle of a conversation; if it closes after every \
                 reply, set `stream_end = \"\"`, and send {{messages}} or {{session}} if it takes them",
            ));
        }
        None => {
            to_send.extend(outgoing.first_message.take());
            let mut socket = match connect(exchange, outgoing).await? {
                Ok(socket) => socket,
                Err(refusal) => return Ok(refusal),
            };
            if exchange.app.socket.greets {
                let answer = socket.hear(exchange, std::mem::take(&mut to_send), false).await;
                if answer.fault.is_some() {
                    return Ok((answer, None));
                }
                exchange.conversation.id = answer.session.or(exchange.conversation.id.take());
                greeting = format!("{}\n", answer.reply.received());
                // The greeting may have named the conversation.
                let Conversation { id, cookies, .. } = &*exchange.conversation;
                let values = Values { session: id.as_ref(), ..exchange.values };
                question = exchange.app.blueprint.question(&values, cookies)?.body;
            }
            socket
        }
    };
    to_send.extend(question);
    let needs_id = exchange.needs_id();
    let mut answer = socket.hear(exchange, to_send, needs_id).await;
    answer.reply.metadata.rest.insert_str(0, &greeting);
    exchange.conversation.socket = Some(socket).filter(|it| it.stream.is_some());
    Ok((answer, None))
}

/// The inner error is what the application answered in place of opening a WebSocket.
async fn connect(
    exchange: &mut Exchange<'_>,
    mut handshake: Outgoing,
) -> Result<Result<Socket, Outcome>, Fault> {
    let key = generate_key();
    for (name, value) in [
        ("connection", "Upgrade"),
        ("upgrade", "websocket"),
        ("sec-websocket-version", "13"),
        ("sec-websocket-key", &key),
    ] {
        handshake.headers.extend([header(name, value)?]);
    }
    let response = exchange.send(handshake).await?;
    let mut headers = response.headers().clone();
    let proof = headers.remove("sec-websocket-accept");
    let is_proven = proof.is_some_and(|proof| proof == derive_accept_key(key.as_bytes()));
    if response.status() != StatusCode::SWITCHING_PROTOCOLS || !is_proven {
        let received = exchange.receive(response).await;
        let (mut answer, failure) = exchange.read_aside(received, false);
        answer.fault = Some(Fault::transient("the server opened no WebSocket; check `url`"));
        return Ok(Err((answer, failure)));
    }
    let cap = exchange.app.transport.max_reply_bytes;
    let limits = WebSocketConfig::default().max_message_size(Some(cap)).max_frame_size(Some(cap));
    let connection = response.upgrade().await?;
    let stream = WebSocketStream::from_raw_socket(connection, Role::Client, Some(limits)).await;
    Ok(Ok(Socket { stream: Some(stream), headers, cap, events: Vec::new(), bytes: 0 }))
}

impl Socket {
    /// Sends `messages`, and reads one reply.
    async fn hear(
        &mut self,
        exchange: &mut Exchange<'_>,
        messages: Vec<String>,
        needs_id: bool,
    ) -> Answer {
        let (app, layout) = (exchange.app, &exchange.app.layout);
        let listening = app.gate.in_time_from(exchange.start, self.listen(messages, layout));
        let damage = match listening.await {
            Ok(()) => {
                let ended = Instant::now();
                let late = self.linger(layout, app.socket.linger).await;
                exchange.lingered += ended.elapsed();
                late
            }
            Err(fault) => Some(self.with_last_message(fault)),
        };
        let (headers, body) =
            (std::mem::take(&mut self.headers), Body { text: String::new(), damage });
        let events = std::mem::take(&mut self.events);
        self.bytes = 0;
        exchange.reader(&headers, &body).messages(&events, needs_id, &app.usual_ending)
    }

    /// Until the reply's last message, or until the application closes the connection.
    async fn listen(&mut self, messages: Vec<String>, layout: &Layout) -> Result<(), Fault> {
        for message in messages {
            let stream = self.stream.as_mut().ok_or_else(|| broken(&Error::AlreadyClosed))?;
            stream.send(Message::text(message)).await.map_err(|error| broken(&error))?;
        }
        while let Some(event) = self.next().await? {
            let is_stopped = json::parse(&event.data).is_some_and(|it| layout.is_stopped(&it));
            if is_stopped || layout.is_last(event) {
                break;
            }
        }
        Ok(())
    }

    async fn linger(&mut self, layout: &Layout, linger: Option<Duration>) -> Option<Fault> {
        let has_text = |event: &Event| {
            let text = layout.text_in(&json::parse_loosely(&event.data), "");
            let is_words = event.kind == Kind::Open && !layout.is_end_word(&event.data);
            is_words && text.is_some_and(|text| !text.trim().is_empty())
        };
        let (in_time, ending) =
            (self.events.len(), self.events.last().filter(|it| layout.is_last(it)));
        let (has_ended, is_marked) = (ending.is_some(), ending.is_some_and(|it| !has_text(it)));
        // How the connection ends no longer matters. After a block, the end may still be to come.
        let hear_all = async {
            while self
                .next()
                .await
                .ok()
                .flatten()
                .is_some_and(|it| has_ended || !layout.is_last(it))
            {}
        };
        let usual = if is_marked { AFTER_A_MARK } else { AFTER_TEXT };
        tokio::time::timeout(linger.unwrap_or(usual), hear_all).await.ok();
        (has_ended && self.events[in_time..].iter().any(has_text)).then(|| {
            Fault::transient(
                "more text came after the reply's last message; check `stream_end`, and set \
                 `greeting` if the application speaks first",
            )
        })
    }

    /// None once the connection has closed in good order.
    async fn next(&mut self) -> Result<Option<&Event>, Fault> {
        let data = loop {
            let Some(stream) = &mut self.stream else { return Ok(None) };
            let fault = match stream.next().await.unwrap_or(Err(Error::ConnectionClosed)) {
                Ok(Message::Text(text)) => break text.as_str().to_owned(),
                Ok(Message::Binary(bytes)) => match str::from_utf8(&bytes) {
                    Ok(text) => break text.to_owned(),
                    Err(_) => {
                        self.keep(String::from_utf8_lossy(&bytes).into_owned(), Kind::Comment);
                        Some(Fault::transient("a message is not valid UTF-8"))
                    }
                },
                Ok(Message::Close(frame)) => frame.and_then(|frame| {
                    self.keep(frame.reason.as_str().to_owned(), Kind::Comment);
                    let problem = format!("the WebSocket was closed with the code {}", frame.code);
                    (frame.code != CloseCode::Normal).then(|| Fault::transient(problem))
                }),
                Ok(_) => continue,
                Err(Error::Capacity(_)) => Some(too_long(self.cap)),
                Err(error) => Some(broken(&error)),
            };
            self.close();
            return fault.map_or(Ok(None), Err);
        };
        self.keep(data, Kind::Open);
        if self.bytes > self.cap {
            self.close();
            return Err(too_long(self.cap));
        }
        Ok(self.events.last())
    }

    fn keep(&mut self, data: String, kind: Kind) {
        // Empty messages take room too.
        self.bytes += data.len() + 1;
        self.events.push(Event { name: String::new(), data, kind });
    }

    /// A `stream_end` that never comes looks like a slow application, so this shows what did come.
    fn with_last_message(&self, fault: Fault) -> Fault {
        let last = self.events.iter().rfind(|event| event.kind == Kind::Open);
        let Some(last) = last.map(|event| shape(&json::parse_loosely(&event.data))) else {
            return fault;
        };
        let message = format!(
            "{}; `stream_end` had not come, and the last message has {last}",
            fault.message
        );
        Fault { message, ..fault }
    }

    /// Servers log a connection that is merely dropped as an error.
    fn close(&mut self) {
        if let (Some(mut stream), Ok(runtime)) =
            (self.stream.take(), tokio::runtime::Handle::try_current())
        {
            runtime.spawn(async move {
                tokio::time::timeout(AFTER_A_MARK, stream.close(None)).await.ok()
            });
        }
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        self.close();
    }
}

fn broken(error: &Error) -> Fault {
    Fault::transient(format!("the WebSocket broke: {error}"))
}
