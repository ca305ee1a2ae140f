//! Framings, compression, and streams that break off.

use std::io::Write;
use std::sync::Arc;

use flate2::write::{DeflateEncoder, GzEncoder, ZlibEncoder};

use super::tests::{ASK, application, hear};
use crate::call::Stop;
use crate::call::testing::{Memory, Served, Server, caller};
use crate::target::tests::talk;
use crate::trial::Reply;

const PATH: &str = "reply = '$.a'";

fn sse(events: &[&str]) -> Served {
    let body: String = events.iter().map(|event| format!("data: {event}\n\n")).collect();
    Served::new(200, "text/event-stream", body)
}

fn plain(body: &str) -> Served {
    Served::new(200, "text/plain", body)
}

#[track_caller]
fn assert_void(heard: Result<Reply, Stop>, cause: &str) {
    assert!(matches!(&heard, Err(Stop::Void(why)) if why.contains(cause)), "{cause}: {heard:?}");
}

#[tokio::test]
async fn a_stream_is_read_whatever_its_label_says() {
    let vercel =
        "f:{\"messageId\":\"m\"}\n0:\"Hi \"\ng:\"hm\"\n0:\"you\"\nd:{\"finishReason\":\"stop\"}\n";
    for (served, more) in [
        (plain(vercel).header("x-vercel-ai-data-stream", "v1"), ""),
        (plain(vercel), PATH),
        (Served::new(200, "text/event-stream", vercel), ""),
        (plain("data: Hi \r\rdata: you\r\r"), ""),
        (Served::new(200, "text/event-stream", "data:Hi\n\ndata: you\n\nevent:done\ndata:x"), ""),
        (Served::new(200, "text/event-stream", r#"{"a": "Hi you"}"#), PATH),
        (plain("{\"a\":\"Hi \"}\n{\"a\":\"you\"}"), PATH),
        (plain(r#"{"a":"Hi "}{"a":"you"}"#), PATH),
        (sse(&[r#"{"a":"Hi "}"#, r#"{"type":"tool_error"}"#, r#"{"a":"you"}"#]), PATH),
    ] {
        assert_eq!(hear(served, more).await, Ok(Reply::new("Hi you")));
    }
}

#[tokio::test]
async fn an_unknown_framing_is_an_error_and_prose_is_not() {
    for (served, shape) in [
        (plain("t|Hi\nt|you\nend|"), "lines like `t|…`"),
        (plain("9\nchunk={\"t\":\"Hi\"}\nc\nchunk={\"t\":\"you\"}\n"), "lines like `chunk=…`"),
        (plain("42[\"m\",\"Hi\"]\n42[\"m\",\"you\"]"), "lines like `42…`"),
        (Served::new(200, "application/grpc", *b"\0\0\0\0\x02Hi"), "binary data of the type"),
        (Served::new(200, "text/event-stream", "Hi you"), "no `data:` line"),
        (plain("Hi").header("content-encoding", "lzma"), "Content-Encoding `lzma`"),
    ] {
        assert_void(hear(served, "").await, shape);
    }
    for prose in [
        "Q: Why?\nA: So.\nQ: And?\nA: No.",
        "1: \"a\"\n2: \"b\"",
        "data:\n  - a",
        "{\"a\": 1}",
        "42",
    ] {
        assert_eq!(hear(plain(prose), "").await, Ok(Reply::new(prose)));
    }
}

#[tokio::test]
async fn a_compressed_answer_is_read_up_to_the_cap() {
    let (text, level) = ("Hi ".repeat(100), flate2::Compression::fast());
    let (mut gzip, mut zlib, mut bare) = (Vec::new(), Vec::new(), Vec::new());
    GzEncoder::new(&mut gzip, level).write_all(text.as_bytes()).unwrap();
    ZlibEncoder::new(&mut zlib, level).write_all(text.as_bytes()).unwrap();
    DeflateEncoder::new(&mut bare, level).write_all(text.as_bytes()).unwrap();
    let served = |method, body: &[u8]| {
        Served::new(200, "text/plain", body).header("content-encoding", method)
    };
    for (method, body, read) in [
        ("gzip", &gzip[..], &*text),
        ("deflate", &zlib, &text),
        ("deflate", &bare, &text),
        // One block that is stored as it is.
        ("br", b"\x8b\x00\x80Hi\x03", "Hi"),
        ("zstd", b"\x28\xb5\x2f\xfd\x20\x02\x11\x00\x00Hi", "Hi"),
    ] {
        assert_eq!(hear(served(method, body), "").await, Ok(Reply::new(read)), "{method}");
    }
    assert_void(hear(served("gzip", &gzip), "max_reply_bytes = 200").await, "longer than 200");
    assert_void(hear(served("gzip", &gzip[..gzip.len() - 9]), "").await, "not valid gzip");
}

#[tokio::test]
async fn a_stream_that_reports_a_failure_is_void() {
    for (last, cause) in [
        (r#"{"event":"error","message":"worker lost"}"#, "worker lost"),
        (r#"{"type":"response.failed","response":{"error":{"message":"lost"}}}"#, "lost"),
        (r#"{"type":"error","errorText":"no model"}"#, "no model"),
        (r#"{"type":"RUN_ERROR"}"#, "an error"),
        (r#"{"type":"abort"}"#, "an error"),
        (r#"{"status":"failed"}"#, "an error"),
        (r#"{"type":"done","status":"failed"}"#, "an error"),
        (r#"{"type":"done","reason":"worker_gone"}"#, "an error"),
        (r#"{"type":"interrupted"}"#, "an error"),
        (r#"{"code":500,"message":"worker lost"}"#, "worker lost"),
        (r#"{"success":false,"message":"worker lost"}"#, "worker lost"),
        (r#"{"data":{"error":"worker lost"}}"#, "worker lost"),
        (r#"{"event":"workflow_finished","data":{"status":"failed"}}"#, "an error"),
        (r#"{"choices":[{"finish_reason":"abort"}]}"#, "`abort`"),
    ] {
        assert_void(hear(sse(&[r#"{"a":"Well, my"}"#, last, "[DONE]"]), PATH).await, cause);
    }
    assert_void(hear(plain("0:\"Well\"\n3:\"overload\"\n"), "").await, "overload");
    assert_void(hear(plain("0:\"Well\"\n0:\", m"), "").await, "not complete JSON");
    let open = sse(&[r#"{"error":"lost"}"#]).forever(":\n");
    assert_void(hear(open, PATH).await, "lost");
}

/// The second answer of an application whose streams end with these events.
async fn second_answer(ends: [&'static str; 2], more: &str) -> Result<Reply, Stop> {
    let server =
        Server::start(move |_, before| sse(&[r#"{"a":"H"}"#, r#"{"a":"i"}"#, ends[before]]));
    let (server, journal) = (server.await, Arc::new(Memory::default()));
    let open = || application(&server, &format!("{ASK}\n{PATH}\n{more}"));
    talk(&*open(), &journal.caller(), &["a"]).await.unwrap();
    // A new process, which knows the first answer only from the journal.
    talk(&*open(), &journal.caller(), &["a", "b"]).await
}

#[tokio::test]
async fn a_stream_must_end_as_the_targets_other_streams_do() {
    const TEXT: &str = r#"{"a":""}"#;
    for end in [
        "[DONE]",
        "BYE",
        r#"{"event":"message_end"}"#,
        r#"{"choices":[{"finish_reason":"stop"}]}"#,
        r#"{"a":"","last":true}"#,
        r#"{"sources":["faq"],"final":true}"#,
        r#"{"kind":"over","ms":12}"#,
    ] {
        assert_eq!(second_answer([end, end], "").await, Ok(Reply::new("Hi")), "{end}");
        assert_void(second_answer([end, TEXT], "").await, "other answers have");
        assert_void(second_answer([end, r#"{"step":"thinking"}"#], "").await, "other answers have");
        assert_eq!(second_answer([end, TEXT], "stream_end = ''").await, Ok(Reply::new("Hi")));
    }
    for first in [TEXT, r#"{"sources":["faq"]}"#] {
        assert_eq!(second_answer([first, TEXT], "").await, Ok(Reply::new("Hi")));
    }
}

#[tokio::test]
async fn pieces_that_lost_their_spaces_are_also_searched_with_them() {
    let server = Server::always(sse(&["Use", "MAPLE-7421", "now"])).await;
    let reply = talk(&*application(&server, ASK), &caller(), &["Hi"]).await.unwrap();
    assert_eq!(reply.metadata.rest, "reply with spaces: Use MAPLE-7421 now");
}

#[tokio::test]
async fn only_a_failure_of_the_whole_answer_is_a_fault() {
    let failed = r#"{"success":false,"code":503,"a":"Well, my"}"#;
    assert_void(hear(Served::new(200, "application/json", failed), PATH).await, "an error");
    for event in [
        r#"{"type":"done","status":"success","reason":"stop"}"#,
        r#"{"success":true,"code":0,"zip_code":500,"status":"thinking"}"#,
        r#"{"type":"tool_result","success":false}"#,
        r#"{"event":"node_finished","data":{"status":"failed","error":"no index"}}"#,
    ] {
        let heard = hear(sse(&[r#"{"a":"Hi"}"#, event]), PATH).await;
        assert_eq!(heard, Ok(Reply::new("Hi")), "{event}");
    }
}

#[tokio::test]
async fn a_frame_of_any_shape_is_an_error_and_lists_tables_and_code_are_not() {
    let pieces = ["Our", " bi", "kes", " ar", "e g", "ood", " on", " hi", "lls", "."];
    for frame in
        ["<t>@</t>", "token\t@\n", "chunk \"@\"\n", "[\"t\", \"@\"]\n", "3:@,", "{'t': '@'}\n"]
    {
        let body = pieces.map(|piece| frame.replace('@', piece)).concat();
        assert_void(hear(plain(&body), "").await, "unknown framing");
    }
    for prose in [
        "- red\n- blue\n- green\n- black\n- pink",
        "1. **City**\n2. **Trail**\n3. **Cargo**\n4. **Road**\n5. **Kids**",
        "| a   | bb |\n|-----|----|\n| one | 2  |\n| two | 30 |\n| six | 4  |",
        "<ul><li>red</li><li>sky blue</li><li>green</li><li>black</li></ul>",
        "print(\"a\")\nprint(\"b c\")\nprint(\"d\")\nprint(\"e\")\nprint(\"f\")",
        "```\nsay(\"a \")\nsay(\" b\")\nsay(\"c\")\nsay(\"d \")\nsay(\"e\")\n```",
        "Step 1: stop\nStep 2: look\nStep 3: listen\nStep 4: go on",
        "No, no, no, no, no. Ha! Ha! Ha! Ha!",
    ] {
        assert_eq!(hear(plain(prose), "").await, Ok(Reply::new(prose)));
    }
}
