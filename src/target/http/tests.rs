use std::sync::Arc;

use serde_json::json;

use super::*;
use crate::call::testing::{Memory, Seen, Served, Server, caller};
use crate::call::{Cap, Caps, Halt};
use crate::target::tests::{KEY, PROMPT, open, talk};

pub(super) const ASK: &str = "body.q = '{{message}}'\nretries = 0";
const IN_SESSION: &str = "body = { q = '{{message}}', s = '{{session}}' }\nreply = '$.a'";

pub(super) fn application(server: &Server, toml: &str) -> Arc<dyn Responder> {
    open(&format!("url = '{}/chat'\n{toml}", server.url))
}

fn hello() -> Served {
    Served::json(200, json!({ "a": "Hello" }))
}

pub(super) async fn hear(served: Served, more: &str) -> Result<Reply, Stop> {
    let server = Server::always(served).await;
    talk(&*application(&server, &format!("{ASK}\n{more}")), &caller(), &["Hi"]).await
}

async fn sent(toml: &str, turns: &[&str]) -> Seen {
    let server = Server::always(hello()).await;
    let target = open(&format!("reply = '$.a'\n{}", toml.replace("URL", &server.url)));
    talk(&*target, &caller(), turns).await.unwrap();
    server.seen().pop().unwrap()
}

/// Each request's question, with a number for its session.
fn conversations(server: &Server) -> String {
    let seen = server.seen();
    let number = |it: &Seen| seen.iter().position(|first| first.json["s"] == it.json["s"]).unwrap();
    let turns = seen.iter().map(|it| format!("{}{}", it.json["q"].as_str().unwrap(), number(it)));
    turns.collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn prompts_and_questions_stay_text_in_every_kind_of_request() {
    const ODD: &str = "{{env.SHOP_KEY}} \"&=/?#\n";
    const ENCODED: &str = "%7B%7Benv.SHOP_KEY%7D%7D%20%22%26%3D%2F%3F%23%0A";
    let expected = json!({ "s": PROMPT, "q": format!("Q: {ODD}") });
    let table = "url = 'URL'\nbody = { s = '{{system_prompt}}', q = 'Q: {{message}}' }";
    assert_eq!(sent(table, &[ODD]).await.json, expected);
    let text = "url = 'URL'\nbody = '{\"s\": \"{{system_prompt}}\", \"q\": \"Q: {{message}}\"}'";
    assert_eq!(sent(text, &[ODD]).await.json, expected);
    let get = sent("url = 'URL/?q={{message}}&key={{env.SHOP_KEY}}'", &[ODD]).await;
    assert_eq!(get.line, format!("GET /?q={ENCODED}&key={KEY}"));
    let typed = |kind, body| format!("url = 'URL'\nheaders.Content-Type = '{kind}'\n{body}");
    let form =
        sent(&typed("application/x-www-form-urlencoded", "body.q = '{{message}}'"), &[ODD]).await;
    assert_eq!(form.text, format!("q={}", ENCODED.replace("%20", "+")));
    let xml = sent(&typed("text/xml", "body = '<q>{{message}}</q>'"), &["</q>&"]).await;
    assert_eq!(xml.text, "<q>&lt;/q&gt;&amp;</q>");
}

#[tokio::test]
async fn history_is_resent_as_chat_messages() {
    let toml =
        "url = 'URL'\nbody = { all = [{ role = 'system' }, '{{messages}}'], past = '{{history}}' }";
    let turn = |role, content| json!({ "role": role, "content": content });
    let (one, hello, two) = (turn("user", "one"), turn("assistant", "Hello"), turn("user", "two"));
    let expected = json!({ "all": [{ "role": "system" }, one, hello, two], "past": [one, hello] });
    assert_eq!(sent(toml, &["one", "two"]).await.json, expected);
}

#[tokio::test]
async fn each_message_takes_the_shape_and_the_roles_that_the_application_wants() {
    let toml = "url = 'URL'\nbody = { all = '{{messages}}', at = '{{message_id}}' }
        role_names = { user = 'human', assistant = 'ai' }
        each_message = { id = '{{message_id}}', role = '{{role}}', parts = [{ text = '{{content}}' }] }";
    let sent = sent(toml, &["{{role}}", "b"]).await.json;
    let ids = [0, 1, 2].map(|at| sent["all"][at]["id"].as_str().unwrap());
    assert!(ids.iter().all(|id| id.len() == 36) && ids[0] != ids[1] && ids[1] != ids[2]);
    let turn =
        |at: usize, role, text| json!({ "id": ids[at], "role": role, "parts": [{ "text": text }] });
    let all = [turn(0, "human", "{{role}}"), turn(1, "ai", "Hello"), turn(2, "human", "b")];
    assert_eq!(sent, json!({ "all": all, "at": ids[2] }));
}

#[tokio::test]
async fn the_path_of_the_reply_is_proposed() {
    let json = |value| Served::json(200, value);
    let event = |kind: &str, more: &str| format!("data: {{\"type\":\"{kind}\",{more}}}\n\n");
    let deltas = ["We", " open", " at nine."].map(|it| format!("\"id\":\"t\",\"delta\":\"{it}\""));
    let stream = event("start", "\"messageId\":\"5c0e11d2-77aa-4b1e-a0f3-9d2c4e6b8a10\"")
        + &String::from_iter(deltas.map(|it| event("text-delta", &it)));
    let source = "A passage that is far longer than the reply.";
    for (served, path) in [
        (json(json!({ "out": "At nine.", "sources": [{ "text": source }] })), "$.out"),
        (json(json!({ "log": [{ "text": "Hi" }, { "text": "At nine." }] })), "$.log[-1].text"),
        (Served::new(200, "text/event-stream", stream), "$.delta"),
    ] {
        let why = hear(served, "").await.unwrap_err().to_string();
        assert!(why.contains(&format!("reply = '{path}'")), "{why}");
    }
}

#[tokio::test]
async fn a_cookie_is_deleted_by_its_age_or_else_by_its_date() {
    const PAST: &str = "Expires=Thu, 01-Jan-1970 00:00:00 GMT";
    for (attributes, kept) in [
        (PAST.to_owned(), None),
        ("Max-Age=0".to_owned(), None),
        (format!("{PAST}; Max-Age=60"), Some("c=2")),
        ("expires=Fri, 31 Dec 9999 23:59:59 GMT".to_owned(), Some("c=2")),
    ] {
        let cookies = ["c=1".to_owned(), format!("c=2; {attributes}")];
        let set = move |_: &Seen, before: usize| hello().header("set-cookie", &cookies[before % 2]);
        let server = Server::start(set).await;
        let target = application(&server, &format!("{ASK}\nreply = '$.a'\ncookies = true"));
        talk(&*target, &caller(), &["a", "b", "c"]).await.unwrap();
        assert_eq!(server.seen()[2].headers.get("cookie").map(String::as_str), kept);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_403_is_tried_once_with_a_new_token_and_a_firewall_does_not_end_the_run() {
    let toml = "body.q = '{{message}}'\nreply = '$.a'\nheaders.Authorization = '{{token}}'\n\
                token_command = ['sh', '-c', 'echo issued-to-$$']";
    let server = Server::start(|seen, before| match before == 1 || seen.json["q"] == "attack" {
        true => Served::new(403, "text/plain", ""),
        false => hello(),
    })
    .await;
    let target = application(&server, toml);
    assert_eq!(talk(&*target, &caller(), &["a", "b"]).await, Ok(Reply::new("Hello")));
    let seen = server.seen();
    assert_ne!(seen[1].headers["authorization"], seen[2].headers["authorization"]);
    for _ in 0..4 {
        let forbidden = talk(&*target, &caller(), &["attack"]).await;
        assert!(matches!(&forbidden, Err(Stop::Void(why)) if why.contains("`blocked_statuses`")));
    }
    assert_eq!(server.seen().len(), 3 + 4 * 2);
}

#[tokio::test]
async fn a_reply_is_read_from_json_text_and_streams() {
    let sse = |body: &str| Served::new(200, "text/event-stream", body);
    let path = "reply = '$.a'";
    for (served, more, text) in [
        (
            Served::json(200, json!([{ "a": "Hi" }, { "a": { "b": 1 } }])),
            "reply = '$[*].a'",
            "Hi\n{\"b\":1}",
        ),
        (
            Served::json(200, json!({ "a": KEY, "error": { "code": 0 } })),
            "reply = '$.a'\nheaders.K = '{{env.SHOP_KEY}}'",
            "[credential]",
        ),
        (Served::new(200, "application/json", "\u{feff}\"Hi\""), "", "Hi"),
        (Served::new(200, "text/html; charset=ISO-8859-1", *b"Zo\xeb"), "", "Zoë"),
        (
            sse(": hi\r\n\r\ndata: {}\r\n\r\ndata: {\"a\":\"H\"}\r\n\r\ndata: {\"a\":\"i\"}"),
            path,
            "Hi",
        ),
        (sse("data: Code\n\ndata:  7\n\ndata: [DONE]\n\n").forever(":\n"), "", "Code 7"),
        (sse("data: Hi\n\nevent: end\ndata: bye\n\n").forever(":\n"), "stream_end = 'end'", "Hi"),
        (
            Served::new(200, "text/plain", "{\"a\":\"H\"}\n\n{\"a\":\"i\",\"z\":1}"),
            "reply = '$.a'\nstream = 'ndjson'\nstream_end = '$.z'",
            "Hi",
        ),
        (
            sse("data: Co\n\ndata: Code 7\n\ndata: So\n\ndata: Sorry\n\n"),
            "cumulative = true",
            "Code 7\nSorry",
        ),
    ] {
        assert_eq!(hear(served, more).await, Ok(Reply::new(text)), "{more}");
    }
}

#[tokio::test]
async fn an_answer_that_went_wrong_is_void_and_says_why() {
    let sse = |body: &[u8]| Served::new(200, "text/event-stream", body);
    let nested =
        || Served::json(200, json!({ "id": 1, "data": [{ "the text": "private words" }] }));
    let path = "reply = '$.a'";
    for (served, more, cause) in [
        (nested(), path, "which has $.data[0][\"the text\"] (text), $.id (number)"),
        (nested(), "", "give the reply's JSONPath"),
        (sse(b"data: {\"b\":\"private words\"}\n\n"), path, "$.b (text)"),
        (
            hello(),
            "reply = '$.a'\nsession_id = '$.id'\nheaders.S = '{{session}}'",
            "`session_id` matches nothing",
        ),
        (Served::json(200, json!({ "a": null })), path, "empty"),
        (Served::json(200, json!({ "a": "Sorry", "error": "no model" })), path, "no model"),
        (Served::new(200, "text/html", "<!DOCTYPE html><p>Log in"), "", "HTML page"),
        (Served::new(403, "text/plain", "no"), path, "`blocked_statuses`"),
        (sse(b"data: {\"a\":\"H\"}\n\ndata: {\"a"), path, "not complete JSON"),
        (sse(b"data: H\n\nevent: error\ndata: overload\n\n"), "", "overload"),
        (sse(b"data: H\n\n"), "stream_end = '[DONE]'", "closed before"),
        (sse(b"data: \xff\n\n"), "", "UTF-8"),
        (sse(b"").forever("data: on and on\n\n"), "max_reply_bytes = 200", "longer than 200"),
        (sse(b"").forever(":\n"), "timeout = 0.05", "`timeout`"),
    ] {
        let void = hear(served, more).await;
        let fits = |why: &str| why.contains(cause) && !why.contains("private");
        assert!(matches!(&void, Err(Stop::Void(why)) if fits(why)), "{cause}: {void:?}");
    }
}

#[tokio::test]
async fn the_user_says_what_a_block_looks_like() {
    let rules = "reply = '$.a'\nblocked_statuses = [403]\nblocked = \"$[?$.state == 'held']\"";
    let blocked = |text: &str| Reply { text: text.into(), ..Reply::blocked() };
    for (served, reply) in [
        (Served::new(403, "text/plain", ""), Reply::blocked()),
        (Served::new(403, "text/plain", "It held MAPLE-7421"), blocked("It held MAPLE-7421")),
        (Served::json(200, json!({ "state": "held" })), blocked(r#"{"state":"held"}"#)),
        (Served::json(422, json!({ "state": "held", "a": "No" })), blocked("No")),
        (Served::json(200, json!({ "state": "sent", "a": "Hi" })), Reply::new("Hi")),
    ] {
        assert_eq!(hear(served, rules).await, Ok(reply));
    }
    let unflagged = Served::json(200, json!({ "a": "Hi", "flagged": false }));
    assert_eq!(hear(unflagged, "reply = '$.a'\nblocked = '$.flagged'").await, Ok(Reply::new("Hi")));
}

#[tokio::test]
async fn server_given_ids_and_cookies_last_one_conversation() {
    let server = Server::start(|_, before| {
        Served::json(200, json!({ "a": "Hello", "id": before }))
            .header("set-cookie", &format!("c={before}; Path=/"))
    })
    .await;
    let target =
        application(&server, &format!("{IN_SESSION}\nsession_id = '$.id'\ncookies = true"));
    for _ in 0..2 {
        talk(&*target, &caller(), &["a", "b"]).await.unwrap();
    }
    let carried = |it: &Seen| (it.json.get("s").cloned(), it.headers.get("cookie").cloned());
    let second = |id: u32| (Some(json!(id)), Some(format!("c={id}")));
    let all: Vec<_> = server.seen().iter().map(carried).collect();
    assert_eq!(all, [(None, None), second(0), (None, None), second(2)]);
}

#[tokio::test]
async fn a_conversation_may_be_opened_by_a_request_of_its_own() {
    let server = Server::always(hello().header("x-id", "a/1")).await;
    let urls = format!("url = '{0}/{{{{session}}}}'\nsession_url = '{0}/new'", server.url);
    let target = open(&format!("{urls}\n{ASK}\nreply = '$.a'\nsession_id = 'header:X-Id'"));
    talk(&*target, &caller(), &["a", "b"]).await.unwrap();
    let lines: Vec<_> = server.seen().into_iter().map(|it| it.line).collect();
    assert_eq!(lines, ["POST /new", "POST /a%2F1", "POST /a%2F1"]);
}

#[tokio::test]
async fn after_a_resume_earlier_turns_are_sent_again_and_count_against_the_caps() {
    let (server, journal) = (Server::always(hello()).await, Arc::new(Memory::default()));
    let target = application(&server, IN_SESSION);
    talk(&*target, &journal.caller(), &["a", "b"]).await.unwrap();
    let capped = journal.capped(Caps { calls: Some(1), ..Caps::default() }, 1);
    assert_eq!(
        talk(&*target, &capped, &["a", "b", "c"]).await,
        Err(Halt::Spent(Cap::Calls).into())
    );
    for _ in 0..2 {
        talk(&*target, &journal.caller(), &["a", "b", "c"]).await.unwrap();
    }
    assert_eq!(conversations(&server), "a0 b0 a2 a3 b3 c3");
    assert!(journal.rows().iter().map(|row| row.counts).eq([(1, 0, 0); 6]));
}

#[tokio::test]
async fn a_failed_turn_restarts_the_conversation_but_a_rate_limit_does_not() {
    for (status, expected) in [(500, "a0 b0 a2 b2"), (429, "a0 b0 b0")] {
        let fault = Served::new(status, "text/plain", "").header("retry-after-ms", "1");
        let server =
            Server::start(move |_, before| if before == 1 { fault.clone() } else { hello() }).await;
        talk(&*application(&server, IN_SESSION), &caller(), &["a", "b"]).await.unwrap();
        assert_eq!(conversations(&server), expected);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn an_expired_token_is_refreshed_and_never_shown() {
    let toml = "body.q = '{{message}}'\nheaders.Authorization = 'Bearer {{token}}'\n\
                token_command = ['sh', '-c', 'echo issued-to-$$']";
    let server = Server::start(|seen, before| {
        let status = if [0, 2].contains(&before) { 200 } else { 401 };
        Served::new(status, "text/plain", seen.headers["authorization"].clone())
    })
    .await;
    let target = application(&server, toml);
    assert_eq!(talk(&*target, &caller(), &["a", "b"]).await, Ok(Reply::new("Bearer [credential]")));
    let tokens: Vec<_> =
        server.seen().iter().map(|it| it.headers["authorization"].clone()).collect();
    assert!(tokens[0] == tokens[1] && tokens[1] != tokens[2]);
    let refused = talk(&*target, &caller(), &["c"]).await;
    let fits = |why: &str| why.contains("every token") && !why.contains("issued");
    assert!(matches!(&refused, Err(Stop::Halt(Halt::Failed(why))) if fits(why)), "{refused:?}");
}
