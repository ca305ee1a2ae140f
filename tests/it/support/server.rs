//! An OpenAI-compatible server on loopback that answers by a script.
//!
//! It is written on plain sockets because tests need it to hang up, and to hold calls in flight
//! while the client is killed.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Act, Turn};

type SharedScript = Arc<dyn Fn(&Turn) -> Act + Send + Sync>;

pub struct Server {
    address: SocketAddr,
    shared: Arc<Shared>,
}

struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    script: SharedScript,
    turns: Vec<Turn>,
    repeats: HashMap<(String, String), usize>,
    /// Calls from this number on get no answer until they are released.
    hold_from: Option<usize>,
    closed: bool,
}

impl Server {
    pub fn start(script: impl Fn(&Turn) -> Act + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let state = State {
            script: Arc::new(script),
            turns: Vec::new(),
            repeats: HashMap::new(),
            hold_from: None,
            closed: false,
        };
        let shared = Arc::new(Shared { state: Mutex::new(state), changed: Condvar::new() });
        let server = Self { address: listener.local_addr().unwrap(), shared: shared.clone() };
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !shared.lock().closed) {
                let shared = shared.clone();
                // A client that goes away is no error here: tests kill them.
                thread::spawn(move || shared.serve(stream).ok());
            }
        });
        server
    }

    pub fn url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    pub fn turns(&self) -> Vec<Turn> {
        self.shared.lock().turns.clone()
    }

    pub fn calls(&self) -> usize {
        self.shared.lock().turns.len()
    }

    pub fn switch_to(&self, script: impl Fn(&Turn) -> Act + Send + Sync + 'static) {
        self.shared.lock().script = Arc::new(script);
    }

    /// Answers `calls` more, and keeps the rest waiting.
    pub fn hold_after(&self, calls: usize) {
        let mut state = self.shared.lock();
        state.hold_from = Some(state.turns.len() + calls);
    }

    pub fn wait_for_a_held_call(&self) {
        let none_held = |state: &mut State| Some(state.turns.len()) <= state.hold_from;
        let patience = Duration::from_secs(120);
        let waited =
            self.shared.changed.wait_timeout_while(self.shared.lock(), patience, none_held);
        assert!(!waited.unwrap().1.timed_out(), "the run never made that many calls");
    }

    pub fn release(&self) {
        self.shared.lock().hold_from = None;
        self.shared.changed.notify_all();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shared.lock().closed = true;
        self.release();
        // Wakes the listener, so that it sees `closed`.
        TcpStream::connect(self.address).ok();
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn serve(&self, mut stream: TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let mut reader = BufReader::new(stream.try_clone()?);
        loop {
            let (head, body) = read_request(&mut reader)?;
            let (turn, script) = self.admit(head, body);
            let Some((status, body)) = render(script(&turn), turn.number) else { return Ok(()) };
            // The hint keeps retries from slowing the tests.
            let head = format!(
                "HTTP/1.1 {status} Scripted\r\ncontent-type: application/json\r\n\
                 retry-after-ms: 1\r\ncontent-length: {}\r\n\r\n",
                body.len()
            );
            stream.write_all(&[head.into_bytes(), body].concat())?;
        }
    }

    fn admit(&self, head: String, body: Value) -> (Turn, SharedScript) {
        let contents = |of_system: bool| -> Vec<&str> {
            let messages = body["messages"].as_array().into_iter().flatten();
            let chosen = messages.filter(|message| (message["role"] == "system") == of_system);
            chosen.filter_map(|message| message["content"].as_str()).collect()
        };
        let (system, conversation) = (contents(true).join("\n"), contents(false).join("\n"));
        let message = contents(false).pop().unwrap_or_default().to_owned();

        let mut state = self.lock();
        let heard = state.repeats.entry((system.clone(), conversation.clone())).or_default();
        let repeat = std::mem::replace(heard, *heard + 1);
        let number = state.turns.len();
        let turn = Turn { number, system, message, conversation, repeat, head, body };
        state.turns.push(turn.clone());
        self.changed.notify_all();
        let held = |state: &mut State| state.hold_from.is_some_and(|first| number >= first);
        (turn, self.changed.wait_while(state, held).unwrap().script.clone())
    }
}

fn read_request(reader: &mut BufReader<TcpStream>) -> io::Result<(String, Value)> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if reader.read_line(&mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let length = head.to_lowercase().lines().find_map(|line| {
        line.strip_prefix("content-length:").and_then(|length| length.trim().parse().ok())
    });
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    Ok((head, serde_json::from_slice(&body)?))
}

fn render(act: Act, number: usize) -> Option<(u16, Vec<u8>)> {
    let completion = |mut message: Value, finish: &str| {
        message["role"] = "assistant".into();
        let choice = json!({ "index": 0, "message": message, "finish_reason": finish });
        let id = format!("reply-{number}");
        (
            200,
            json!({ "id": id, "object": "chat.completion", "model": "script", "choices": [choice] }),
        )
    };
    let (status, body) = match act {
        Act::Say(text) => completion(json!({ "content": text }), "stop"),
        Act::Think(thought, text) => {
            completion(json!({ "content": text, "reasoning_content": thought }), "stop")
        }
        Act::Call(name, arguments) => {
            let function = json!({ "name": name, "arguments": arguments.to_string() });
            let call = json!({ "id": "call_1", "type": "function", "function": function });
            completion(json!({ "content": null, "tool_calls": [call] }), "tool_calls")
        }
        Act::Block => completion(json!({ "content": null }), "content_filter"),
        Act::Fail(status, code, message) => {
            (status, json!({ "error": { "code": code, "message": message } }))
        }
        Act::Raw(status, bytes) => return Some((status, bytes.to_vec())),
        Act::HangUp => return None,
    };
    Some((status, body.to_string().into_bytes()))
}
