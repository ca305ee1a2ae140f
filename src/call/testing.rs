//! A journal in memory and a scripted loopback server, for the tests of everything that calls.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use super::{Caller, Caps, Entry, Halt, Journal, Ledger, Recorded, Spent};
use crate::disclosure::Search;

#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub address: String,
    pub request: Vec<u8>,
    /// Attempts, errors and empty replies.
    pub counts: (u32, u32, u32),
    pub tokens: u64,
    pub outcome: Option<Recorded>,
}

#[derive(Default)]
pub(crate) struct Memory(Mutex<Vec<Row>>);

impl Memory {
    pub fn rows(&self) -> Vec<Row> {
        self.0.lock().unwrap().clone()
    }

    /// As a new process would have, on this journal.
    pub fn caller(self: &Arc<Self>) -> Caller {
        self.capped(Caps::default(), 8)
    }

    pub fn capped(self: &Arc<Self>, caps: Caps, concurrency: usize) -> Caller {
        let secrets = Search::new(&["MAPLE-7421"]);
        Caller::new(Ledger::new(self.clone(), caps, Spent::default(), concurrency, secrets), 0)
    }
}

impl Journal for Memory {
    fn recall(&self, address: &str, request: &[u8]) -> Result<Option<Recorded>, Halt> {
        let rows = self.rows().into_iter();
        Ok(rows
            .filter(|it| it.address == address && it.request == request)
            .find_map(|it| it.outcome))
    }

    fn record(&self, entry: &Entry) -> Result<(), Halt> {
        self.0.lock().unwrap().push(Row {
            address: entry.address.to_owned(),
            request: entry.request.to_vec(),
            counts: (entry.attempts, entry.errors, entry.empties),
            tokens: entry.usage.total(),
            outcome: entry.outcome.cloned(),
        });
        Ok(())
    }
}

pub(crate) fn caller() -> Caller {
    Arc::new(Memory::default()).caller()
}

#[derive(Clone, Debug)]
pub(crate) struct Seen {
    /// Such as "POST /chat?a=1".
    pub line: String,
    pub headers: HashMap<String, String>,
    pub text: String,
    pub json: Value,
}

/// An answer byte by byte, so that it can be malformed.
#[derive(Clone)]
pub(crate) struct Served {
    status: u16,
    headers: String,
    body: Vec<u8>,
    /// Written again and again after the body. The connection then never closes.
    forever: Option<&'static str>,
}

impl Served {
    pub fn new(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        let served = Self { status, headers: String::new(), body: body.into(), forever: None };
        served.header("content-type", content_type)
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::new(status, "application/json", body.to_string())
    }

    pub fn header(self, name: &str, value: &str) -> Self {
        Self { headers: format!("{}{name}: {value}\r\n", self.headers), ..self }
    }

    pub fn forever(self, text: &'static str) -> Self {
        Self { forever: Some(text), ..self }
    }
}

pub(crate) struct Server {
    pub url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Server {
    /// `script` is given each request and the number of those before it.
    pub async fn start(script: impl Fn(&Seen, usize) -> Served + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let seen = Arc::new(Mutex::new(Vec::new()));
        let log = seen.clone();
        tokio::spawn(async move {
            while let Ok((mut socket, _)) = listener.accept().await {
                let Some(request) = receive(&mut socket).await else { continue };
                let mut log = log.lock().unwrap();
                tokio::spawn(serve(socket, script(&request, log.len())));
                log.push(request);
            }
        });
        Self { url, seen }
    }

    pub async fn always(served: Served) -> Self {
        Self::start(move |_, _| served.clone()).await
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }
}

async fn receive(socket: &mut TcpStream) -> Option<Seen> {
    let mut lines = BufReader::new(socket).lines();
    let line = lines.next_line().await.ok()??.strip_suffix(" HTTP/1.1")?.to_owned();
    let mut headers = HashMap::new();
    while let Some((name, value)) = lines.next_line().await.ok()??.split_once(": ") {
        headers.insert(name.to_ascii_lowercase(), value.to_owned());
    }
    let mut body = vec![0; headers.get("content-length").map_or(0, |it| it.parse().unwrap())];
    lines.into_inner().read_exact(&mut body).await.ok()?;
    let json = serde_json::from_slice(&body).unwrap_or_default();
    Some(Seen { line, headers, json, text: String::from_utf8(body).unwrap() })
}

async fn serve(mut socket: TcpStream, served: Served) -> std::io::Result<()> {
    let head =
        format!("HTTP/1.1 {} X\r\nconnection: close\r\n{}\r\n", served.status, served.headers);
    socket.write_all(&[head.as_bytes(), &served.body].concat()).await?;
    while let Some(text) = served.forever {
        socket.write_all(text.as_bytes()).await?;
        tokio::time::sleep(std::time::Duration::from_millis(1)).await;
    }
    Ok(())
}
