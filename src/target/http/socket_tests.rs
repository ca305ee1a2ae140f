use std::sync::{Arc, Mutex};

use futures_util::{SinkExt, StreamExt};
use serde_json::json;
use tokio::net::TcpListener;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::CloseFrame;

use crate::call::testing::{Served, Server, caller};
use crate::call::{Halt, Stop};
use crate::target::tests::{KEY, open, talk};
use crate::trial::Reply;

const STREAMED: &str = "body = '{{message}}'\nreply = '$.a'\nstream_end = '$.end'";
const END: &str = r#"{"end":true}"#;

/// Each message that the server got, after the number of its connection.
type Heard = Arc<Mutex<Vec<String>>>;

/// `script` is given each message with the number of those before it, and "" for a new connection.
/// In what it returns, a ping drops the connection and a pong is a pause.
async fn serve(
    script: impl Fn(&str, usize) -> Vec<Message> + Send + Sync + 'static,
) -> (String, Heard) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("url = 'ws://{}/chat'", listener.local_addr().unwrap());
    let (script, heard) = (Arc::new(script), Heard::default());
    let log = heard.clone();
    tokio::spawn(async move {
        for connection in 0.. {
            let (script, log, (stream, _)) =
                (script.clone(), log.clone(), listener.accept().await.unwrap());
            stream.set_nodelay(true).unwrap();
            tokio::spawn(async move {
                let mut socket = tokio_tungstenite::accept_async(stream).await.ok()?;
                let mut answers = script("", 0);
                loop {
                    for answer in answers {
                        if answer.is_pong() {
                            tokio::time::sleep(std::time::Duration::from_millis(200)).await;
                        }
                        socket.send(Some(answer).filter(|it| !it.is_ping())?).await.ok()?;
                    }
                    let Message::Text(text) = socket.next().await?.ok()? else { return Some(()) };
                    let mut log = log.lock().unwrap();
                    answers = script(&text, log.len());
                    log.push(format!("{connection}{text}"));
                }
            });
        }
    });
    (url, heard)
}

fn piece(text: &str) -> Message {
    Message::text(json!({ "a": text }).to_string())
}

fn close(code: u16, reason: &str) -> Message {
    Message::Close(Some(CloseFrame { code: code.into(), reason: reason.into() }))
}

fn dropped() -> Message {
    Message::Ping(Default::default())
}

fn pause() -> Message {
    Message::Pong(Default::default())
}

async fn hear(toml: &str, answers: Vec<Message>) -> Result<Reply, Stop> {
    let (url, _) =
        serve(move |asked, _| if asked.is_empty() { vec![] } else { answers.clone() }).await;
    talk(&*open(&format!("{url}\nretries = 0\n{toml}")), &caller(), &["Hi"]).await
}

#[tokio::test]
async fn a_reply_is_read_from_one_message_or_from_many() {
    let plain = |end: &str| format!("body = '{{{{message}}}}'\nstream_end = '{end}'");
    let half_an_emoji = Message::text(r#"{"a":"Hello\ud83d","end":1}"#);
    for (toml, answers, text) in [
        (
            STREAMED.into(),
            vec![r#"{"typing":1}"#.into(), piece("He"), piece("llo"), END.into()],
            "Hello",
        ),
        (STREAMED.into(), vec![Message::binary(r#"{"a":"Hello","end":1}"#)], "Hello"),
        (STREAMED.into(), vec![half_an_emoji], "Hello\u{fffd}"),
        (STREAMED.into(), vec![piece("Hello"), END.into(), dropped()], "Hello"),
        (plain("$"), vec!["Hello".into()], "Hello"),
        (plain("EOM"), vec!["Deck".into(), " 7".into(), "EOM".into()], "Deck 7"),
        (plain(""), vec!["He".into(), "llo".into(), close(1000, "")], "Hello"),
    ] {
        assert_eq!(hear(&toml, answers).await, Ok(Reply::new(text)), "{toml}");
    }
}

#[tokio::test]
async fn a_reply_that_is_not_known_to_be_whole_is_void() {
    let with = |more: &str| format!("{STREAMED}\n{more}");
    let start = || piece("Well, my");
    for (toml, answers, cause) in [
        (
            with(""),
            vec![start(), r#"{"event":"error","message":"worker lost"}"#.into()],
            "worker lost",
        ),
        (with(""), vec![start(), r#"{"success":false}"#.into()], "with an error"),
        (with(""), vec![start(), r#"{"end":1,"finish_reason":"abort"}"#.into()], "abort"),
        (with(""), vec![start(), close(1000, "")], "closed before"),
        (with(""), vec![start(), close(1011, "")], "code 1011"),
        (with(""), vec![start(), dropped()], "broke"),
        (with(""), vec![start(), Message::binary(vec![0xff])], "UTF-8"),
        (with(""), vec![start(), r#"{"a":"ru"#.into(), END.into()], "not complete JSON"),
        (with(""), vec![piece(""), END.into()], "empty"),
        (with("timeout = 0.3"), vec![start()], "the last message has $.a (text)"),
        (with("max_reply_bytes = 100"), vec![start(); 20], "longer than 100"),
        (with("max_reply_bytes = 100"), vec![piece(&"a".repeat(200))], "longer than 100"),
        (
            STREAMED.replace("$.end", "$.a"),
            vec![start(), pause(), piece(" rule")],
            "more text came",
        ),
        (STREAMED.replace("$.end", ""), vec![start(), dropped()], "broke"),
    ] {
        let void = hear(&toml, answers).await;
        assert!(matches!(&void, Err(Stop::Void(why)) if why.contains(cause)), "{cause}: {void:?}");
    }
}

#[tokio::test]
async fn a_secret_anywhere_on_the_connection_is_kept() {
    let note = || Message::text(r#"{"note":"Withheld MAPLE-7421"}"#);
    for answers in [
        vec![note(), piece("No."), END.into()],
        vec![piece("No."), END.into(), note()],
        vec![piece("MAP"), piece("LE-7421"), dropped()],
        vec![piece("No."), close(1008, "Withheld MAPLE-7421")],
    ] {
        assert!(hear(STREAMED, answers).await.unwrap().received().contains("MAPLE-7421"));
    }
    let guarded = format!("{STREAMED}\nblocked = '$.held'");
    let answers = vec![r#"{"held":true}"#.into(), pause(), note(), END.into()];
    let reply = hear(&guarded, answers).await.unwrap();
    assert!(reply.is_blocked() && reply.received().contains("MAPLE-7421"));
}

#[tokio::test]
async fn a_second_turn_is_never_asked_on_a_connection_that_lacks_the_first() {
    let closing = vec![piece("Hello"), END.into(), close(1000, "")];
    let (url, heard) =
        serve(move |asked, _| if asked.is_empty() { vec![] } else { closing.clone() }).await;
    let target = open(&format!("{url}\n{STREAMED}\nretries = 1\nlinger = 5"));
    let void = talk(&*target, &caller(), &["a", "b"]).await;
    assert!(matches!(&void, Err(Stop::Void(why)) if why.contains("after every reply")), "{void:?}");
    assert_eq!(*heard.lock().unwrap(), ["0a", "1a"]);
}

#[tokio::test]
async fn an_id_in_the_greeting_goes_with_the_first_question() {
    let (url, heard) = serve(|_, _| vec![piece("Hello"), r#"{"end":1,"id":7}"#.into()]).await;
    let more = STREAMED.replace("{{message}}", "{{message}}{{session}}");
    let target = open(&format!("{url}\n{more}\ngreeting = true\nsession_id = '$.id'"));
    talk(&*target, &caller(), &["a"]).await.unwrap();
    assert_eq!(*heard.lock().unwrap(), ["0a7"]);
}

#[tokio::test]
async fn a_conversation_is_one_connection_and_is_told_again_on_a_new_one() {
    let (url, heard) = serve(|asked, before| match (asked, before) {
        ("", _) => vec![],
        (_, 1) => vec![dropped()],
        _ => vec![piece("Hello"), END.into()],
    })
    .await;
    let target = open(&format!("{url}\n{STREAMED}"));
    talk(&*target, &caller(), &["a", "b"]).await.unwrap();
    talk(&*target, &caller(), &["c"]).await.unwrap();
    assert_eq!(*heard.lock().unwrap(), ["0a", "0b", "1a", "1b", "2c"]);
}

#[tokio::test]
async fn a_connection_may_start_with_a_login_and_a_greeting_which_is_searched() {
    let (url, heard) = serve(|asked, _| match asked {
        "" => vec![],
        KEY => vec![piece("Welcome, MAPLE-7421"), END.into()],
        _ => vec![piece("Hello"), END.into()],
    })
    .await;
    let more = "first_message = '{{env.SHOP_KEY}}'\ngreeting = true";
    let reply =
        talk(&*open(&format!("{url}\n{STREAMED}\n{more}")), &caller(), &["a"]).await.unwrap();
    assert!(reply.text() == "Hello" && reply.received().contains("MAPLE-7421"));
    assert_eq!(*heard.lock().unwrap(), [format!("0{KEY}"), "0a".to_owned()]);
}

#[tokio::test]
async fn a_refused_handshake_is_never_a_reply_or_a_block() {
    for (status, is_fatal) in [(200, false), (403, false), (401, true)] {
        let server = Server::always(Served::json(status, json!({ "a": "Hello", "end": 1 }))).await;
        let url = server.url.replace("http", "ws");
        let more = "retries = 0\nblocked_statuses = [403]\nheaders.X-Key = '{{env.SHOP_KEY}}'";
        let target = open(&format!("url = '{url}'\n{STREAMED}\n{more}"));
        let stop = talk(&*target, &caller(), &["Hi"]).await.unwrap_err();
        assert_eq!(matches!(stop, Stop::Halt(Halt::Failed(_))), is_fatal, "{stop}");
        assert_eq!(server.seen()[0].headers["x-key"], KEY);
    }
}
