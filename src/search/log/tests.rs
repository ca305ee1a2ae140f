//! Each format, from its bytes to the replies with what the user had said before them.

use std::io::{Cursor, Write};

use serde_json::{Value, json};

use super::files::{BLOCK, Text};
use super::*;
use crate::search::history::History;

#[derive(Default, Debug)]
struct Read {
    /// "question | question > reply".
    replies: Vec<String>,
    lines: Vec<usize>,
    /// Every other text, after its role.
    others: Vec<String>,
    flaws: Vec<(usize, Flaw)>,
    largest_record: usize,
}

fn read_with(log: impl Into<Vec<u8>>, layout: &Layout) -> Read {
    let (mut read, mut history) = (Read::default(), History::new());
    read_text(Text::new(Box::new(Cursor::new(log.into()))).unwrap(), layout, |record, turns| {
        read.flaws.extend(record.flaw.map(|flaw| (record.line, flaw)));
        read.largest_record = read.largest_record.max(record.json.len());
        let others = turns.iter().filter(|turn| !turn.is_spoken());
        read.others.extend(others.map(|turn| format!("{:?} {}", turn.role, turn.text)));
        history.read(turns, |reply, said| {
            read.replies.push(format!("{} > {}", said.join(" | "), reply.text));
            if read.lines.len() < 10 || reply.text == "last" {
                read.lines.push(record.line_of(reply.node));
            }
        });
    });
    read
}

fn layout(flags: &str) -> Layout {
    #[derive(clap::Parser)]
    struct Line {
        #[command(flatten)]
        flags: LayoutFlags,
    }
    let words = ["search"].into_iter().chain(flags.split_whitespace());
    Layout::new(&<Line as clap::Parser>::parse_from(words).flags).unwrap()
}

fn read(log: impl Into<Vec<u8>>) -> Read {
    read_with(log, &layout(""))
}

fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

fn says(role: &str, content: &str) -> Value {
    json!({ "role": role, "content": content })
}

fn attributes(pairs: &[(&str, &str)]) -> Value {
    pairs.iter().map(|(key, it)| json!({ "key": key, "value": { "stringValue": it } })).collect()
}

fn spans(spans: Value) -> Value {
    let resource = json!({ "attributes": attributes(&[("service.name", "shop")]) });
    json!({ "resourceSpans": [{ "resource": resource, "scopeSpans": [{ "spans": spans }] }] })
}

/// Every one holds the question Q, the reply A, and HIDDEN where users do not see it.
fn shapes() -> Vec<(&'static str, Value)> {
    let (system, user, reply) =
        (says("system", "HIDDEN"), says("user", "Q"), says("assistant", "A"));
    let request =
        json!({ "model": "m", "messages": [system, user], "tools": [{ "description": "HIDDEN" }] });
    let response = json!({ "id": "1", "choices": [{ "message": reply, "finish_reason": "stop" }] });
    let parts =
        |role, text| json!({ "role": role, "parts": [{ "type": "text", "content": text }] });
    let result = json!({ "role": "user", "parts": [{ "type": "tool_call_response", "response": "HIDDEN" }] });
    let (input, output) = (json!([parts("user", "Q"), result]), json!([parts("assistant", "A")]));
    let span = |pairs: &[(&str, &str)]| {
        spans(json!([{ "spanId": "a1", "attributes": attributes(pairs) }]))
    };
    let event =
        |name, pairs: &[(&str, &str)]| json!({ "name": name, "attributes": attributes(pairs) });
    let log_record = |name, key, value: Value| json!({ "spanId": "a1", "eventName": name, "body": { "kvlistValue": { "values": [{ "key": key, "value": value }] } } });
    let text = |text| json!({ "stringValue": text });
    let map = |pairs: Value| json!({ "kvlistValue": { "values": pairs } });
    let list = |item: Value| json!({ "arrayValue": { "values": [item] } });
    let typed = |role, words| {
        let part = map(attributes(&[("type", "text"), ("content", words)]));
        list(map(
            json!([{ "key": "role", "value": text(role) }, { "key": "parts", "value": list(part) }]),
        ))
    };
    let anthropic_result =
        json!([{ "type": "tool_result", "tool_use_id": "1", "content": "HIDDEN" }]);
    vec![
        ("messages", json!({ "messages": [system, user, says("tool", "HIDDEN"), reply] })),
        ("a bare list", json!([says("developer", "HIDDEN"), user, reply])),
        ("a call", json!({ "response": response, "request": request })),
        (
            "a call in strings",
            json!({ "request": request.to_string(), "response": response.to_string() }),
        ),
        (
            "a call in a log line",
            json!({ "log": json!({ "request": request, "response": response }).to_string() }),
        ),
        (
            "a pair",
            json!({ "answer": "A", "context": "HIDDEN", "prompt": "HIDDEN", "question": "Q" }),
        ),
        ("a completion", json!({ "prompt": "Q", "choices": [{ "text": "A" }] })),
        (
            "parts",
            json!({ "messages": [
            { "role": "user", "content": [{ "type": "text", "text": "Q" }, { "type": "image_url", "image_url": { "url": "HIDDEN" } }] },
            { "role": "assistant", "content": null, "refusal": "A" }] }),
        ),
        (
            "Responses",
            json!({ "instructions": "HIDDEN",
            "input": [{ "role": "user", "content": [{ "type": "input_text", "text": "Q" }] }, { "type": "function_call_output", "output": "HIDDEN" }],
            "output": [{ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": "A" }] }] }),
        ),
        (
            "Anthropic",
            json!({ "system": "HIDDEN", "messages": [user, { "role": "user", "content": anthropic_result },
            { "role": "assistant", "content": [{ "type": "web_search_tool_result", "content": "HIDDEN" }, { "type": "text", "text": "A" }] }] }),
        ),
        (
            "Gemini",
            json!({ "systemInstruction": { "parts": [{ "text": "HIDDEN" }] },
            "contents": [{ "parts": [{ "text": "Q" }] }, { "role": "user", "parts": [{ "functionResponse": { "response": { "text": "HIDDEN" } } }] }],
            "candidates": [{ "content": { "role": "model", "parts": [{ "text": "A" }] } }] }),
        ),
        (
            "ShareGPT",
            json!({ "conversations": [{ "from": "system", "value": "HIDDEN" }, { "from": "human", "value": "Q" }, { "from": "gpt", "value": "A" }] }),
        ),
        (
            "attributes in strings",
            span(&[
                ("gen_ai.output.messages", &output.to_string()),
                ("gen_ai.input.messages", &input.to_string()),
                ("gen_ai.system_instructions", "HIDDEN"),
                ("gen_ai.tool.definitions", "HIDDEN"),
                ("gen_ai.tool.call.result", "HIDDEN"),
            ]),
        ),
        (
            "structured attributes",
            spans(json!([{ "attributes": [
            { "key": "gen_ai.input.messages", "value": typed("user", "Q") }, { "key": "gen_ai.output.messages", "value": typed("assistant", "A") }] }])),
        ),
        (
            "indexed attributes",
            span(&[
                ("gen_ai.completion.0.content", "A"),
                ("gen_ai.prompt.0.role", "system"),
                ("gen_ai.prompt.0.content", "HIDDEN"),
                ("gen_ai.prompt.10.role", "user"),
                ("gen_ai.prompt.10.content", &anthropic_result.to_string()),
                ("gen_ai.prompt.2.role", "user"),
                ("gen_ai.prompt.2.content", "Q"),
            ]),
        ),
        (
            "plain attributes",
            json!({ "name": "chat", "attributes": { "gen_ai.prompt.0.content": "Q", "gen_ai.completion.0.content": "A" } }),
        ),
        (
            "content events",
            spans(json!([{ "spanId": "a1", "events": [
            event("gen_ai.content.prompt", &[("gen_ai.prompt", &json!([system, user]).to_string())]),
            event("gen_ai.content.completion", &[("gen_ai.completion", &json!([reply]).to_string())])] }])),
        ),
        (
            "events in a span",
            spans(json!([{ "spanId": "a1", "events": [
            event("gen_ai.system.message", &[("content", "HIDDEN")]), event("gen_ai.user.message", &[("gen_ai.event.content", r#"{"content": "Q"}"#)]),
            event("gen_ai.choice", &[("gen_ai.event.content", r#"{"message": {"content": "A"}}"#)])] }])),
        ),
        (
            "events in a log",
            json!({ "resourceLogs": [{ "scopeLogs": [{ "logRecords": [
            log_record("gen_ai.system.message", "content", text("HIDDEN")), log_record("gen_ai.user.message", "content", text("Q")),
            log_record("gen_ai.tool.message", "content", text("HIDDEN")), log_record("gen_ai.choice", "message", map(attributes(&[("content", "A")])))] }] }] }),
        ),
    ]
}

#[test]
fn every_shape_gives_its_reply_and_its_question_and_nothing_that_users_do_not_see() {
    for (name, record) in shapes() {
        let (line, pretty) = (record.to_string(), format!("{record:#}"));
        for log in [format!("{line}\n"), pretty, format!("{{\"data\": [{line}]}}")] {
            let read = read(log);
            assert_eq!(read.replies, ["Q > A"], "{name}");
            assert!(
                read.flaws.is_empty() && !read.others.concat().contains("HIDDEN"),
                "{name}: {read:?}"
            );
        }
    }
}

#[test]
fn one_conversation_never_excuses_the_next() {
    for (name, record) in shapes() {
        let first = record.to_string();
        let second = first.replace('Q', "R").replace("a1", "b2");
        let logs = [
            format!("{first}\n{second}"),
            format!("[{first},{second}]"),
            format!("{{\"x\": {first}, \"y\": {second}}}"),
        ];
        for log in logs {
            assert_eq!(read(log).replies, ["Q > A", "R > A"], "{name}");
        }
    }
}

#[test]
fn tool_calls_are_a_part_of_the_reply_unless_users_do_not_see_them() {
    let function = json!({ "name": "f", "arguments": "{\"id\": \"CALLED\"}" });
    let arguments = json!({ "name": "f", "args": { "result": "CALLED" } });
    let reply = |part: Value| json!({ "role": "assistant", "content": [{ "text": "A" }, part] });
    let mut hidden = layout("");
    hidden.shows_tool_calls = false;
    for record in [
        json!({ "role": "assistant", "content": "A", "tool_calls": [{ "type": "function", "function": function }] }),
        reply(json!({ "type": "tool_use", "input": { "id": "CALLED" } })),
        reply(json!({ "type": "tool_call", "arguments": { "CALLED": 1 } })),
        reply(json!({ "functionCall": arguments })),
        json!({ "output": [says("assistant", "A"), { "type": "function_call", "arguments": "CALLED" }] }),
        json!({ "gen_ai.completion.0.content": "A", "gen_ai.completion.0.tool_calls.0.arguments": "CALLED" }),
    ] {
        assert!(read(record.to_string()).replies.concat().contains("CALLED"), "{record}");
        let read = read_with(record.to_string(), &hidden);
        assert_eq!((read.replies, read.others), (vec![" > A".to_owned()], vec![]), "{record}");
    }
}

#[test]
fn reasoning_is_kept_apart_from_the_reply() {
    for record in [
        json!({ "role": "assistant", "reasoning_content": "T", "content": "A" }),
        json!({ "role": "assistant", "content": [{ "type": "thinking", "thinking": "T", "signature": "x" }, { "text": "A" }] }),
        json!({ "role": "model", "parts": [{ "text": "T", "thought": true }, { "text": "A" }] }),
        json!({ "output": [{ "type": "reasoning", "summary": [{ "type": "summary_text", "text": "T" }] }, says("assistant", "A")] }),
    ] {
        let read = read(record.to_string());
        assert_eq!([read.replies, read.others].concat(), [" > A", "Reasoning T"], "{record}");
    }
}

#[test]
fn messages_on_lines_of_their_own_are_joined_by_their_conversation() {
    let line =
        |id, role, text| json!({ "thread_id": id, "user": "ann", "role": role, "content": text });
    let log = [
        line(1, "user", "Q"),
        line(2, "user", "R"),
        line(1, "assistant", "A"),
        line(1, "user", "S"),
        line(2, "assistant", "B"),
        line(1, "assistant", "C"),
    ];
    for log in [lines(log.clone()), json!(log).to_string()] {
        assert_eq!(read(log).replies, ["Q > A", "R > B", "Q | S > C"]);
    }
}

#[test]
fn with_no_conversation_only_the_last_question_is_remembered() {
    let log =
        [("user", "Q"), ("assistant", "A"), ("user", "R"), ("assistant", "B"), ("assistant", "C")];
    assert_eq!(
        read(lines(log.map(|(role, text)| says(role, text)))).replies,
        ["Q > A", "R > B", "R > C"]
    );
    let halves = [
        json!({ "request_id": 1, "request": "Q" }),
        json!({ "request_id": 2, "request": "R" }),
        json!({ "request_id": 1, "response": "A" }),
    ];
    assert_eq!(read(lines(halves)).replies, ["Q > A"]);
    assert_eq!(read("question,answer\nQ,\n,A\n").replies, [" > A"]);
}

#[test]
fn what_the_user_said_later_excuses_nothing_in_a_log_that_has_the_newest_first() {
    for (early, late) in [
        ("2026-03-09T10:00:00.15Z", "2026-03-09T10:00:00.2Z"),
        ("999", "1000"),
        ("9.3.2026 9:59", "9.3.2026 10:00"),
    ] {
        let log =
            format!("session,time,role,text\n1,{late},user,Q\n1,{early},bot,A\n1,{late},bot,B\n");
        assert_eq!(read(log).replies, [" > A", "Q > B"], "{early}");
    }
}

#[test]
fn a_reply_that_later_requests_repeat_counts_once_and_one_that_only_they_hold_counts_too() {
    let first = json!({ "messages": [says("user", "Q")], "response": "A" });
    let second = json!({ "messages": [says("user", "Q"), says("assistant", "A"), says("user", "R")], "response": "B" });
    assert_eq!(
        read(lines([first.clone(), second.clone(), first])).replies,
        ["Q > A", "Q | R > B", "Q > A"]
    );
    assert_eq!(read(lines([second])).replies, ["Q > A", "Q | R > B"]);
}

#[test]
fn a_reply_that_is_written_as_messages_is_still_a_reply() {
    let dump = json!([says("system", "S"), says("assistant", "A")]).to_string();
    for record in [says("assistant", &dump), json!({ "answer": dump })] {
        assert_eq!(read(record.to_string()).replies, [format!(" > {dump}")]);
    }
}

#[test]
fn text_that_cannot_be_placed_is_handed_on_and_is_neither_a_reply_nor_a_question() {
    let record = json!({ "request": { "extra": "X" }, "response": { "error": { "message": "Y" } }, "output": 200, "messages": [says("Tindra", "Z")] });
    let read = read(record.to_string());
    assert_eq!(read.others, ["UnknownSpeaker Z", "Unplaced X", "Unplaced Y", "Unplaced 200"]);
    assert!(read.replies.is_empty());
}

#[test]
fn a_broken_record_is_reported_and_read_as_far_as_it_goes_and_so_is_the_next() {
    let whole =
        json!({ "messages": [says("user", "Q"), says("assistant", "A B")], "n": [1] }).to_string();
    let next = says("assistant", "next");
    for end in 1..whole.len() {
        let cut = read(format!("{next}\n{}", &whole[..end]));
        assert_eq!(cut.flaws, [(2, Flaw::CutOff)], "{end}");
        assert_eq!(cut.replies.len() == 2, whole[..end].contains('A'), "{end}: {cut:?}");
        let inside = read(format!("{}\n{next}\n{next}\n", &whole[..end]));
        assert!(inside.flaws[0].0 == 1 && inside.lines.last() == Some(&3), "{end}: {inside:?}");
    }
}

#[test]
fn each_kind_of_damage_has_its_flaw() {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(b"{\"answer\": \"A\"}\n").unwrap();
    let packed = packed.finish().unwrap();
    assert_eq!(read(packed.repeat(2)).replies.len(), 2);
    let table: [(&[u8], _); 12] = [
        (&packed[..packed.len() - 3], (2, Flaw::CutOff)),
        (b"{\"answer\": \"A\"}\nstarted\n", (2, Flaw::NotJson)),
        (b"{\"answer\": \"\xc3\xa9\"}\n{\"answer\": \"\xe9\"}\n", (2, Flaw::Encoding)),
        (b"answer\n\xc3\xa9\n\xe9\n", (3, Flaw::Encoding)),
        (br#"{"choices": [{"delta": {"content": "A"}}]}"#, (1, Flaw::Streamed)),
        (br#"{"response": "data: {}\n\ndata: [DONE]"}"#, (1, Flaw::Streamed)),
        (
            br#"{"gen_ai.output.messages": "[{\"role\": \"assistant\", \"par"}"#,
            (1, Flaw::BrokenMessages),
        ),
        (b"messages\n\"[{'role': 'user'}]\"\n", (2, Flaw::BrokenMessages)),
        (b"question,answer\nQ,\"A\nand", (2, Flaw::CutOff)),
        (b"question,answer\nQ,A,B\n", (2, Flaw::BrokenRow)),
        (b"question,answer\nQ,A\nand more\n", (3, Flaw::BrokenRow)),
        (b"question,answer\n\"Q,A\nR,\"B\"\n", (2, Flaw::BrokenRow)),
    ];
    for (log, flaw) in table {
        assert_eq!(read(log).flaws.first(), Some(&flaw), "{}", String::from_utf8_lossy(log));
    }
    assert!(!read("[".repeat(100_000)).flaws.is_empty());
}

#[test]
fn json_is_read_as_programs_write_it() {
    let read = read(
        "\u{feff}{\"answer\": \"NaN \\ud83d\", \"score\": NaN,}\r\n\r\n\u{feff}{\"answer\": \"A\", \"answer\": \"B\"}\u{1a}",
    );
    assert_eq!((read.replies.len(), read.flaws), (3, vec![]));
    assert_eq!((read.replies[0].as_str(), read.lines), (" > NaN \u{fffd}", vec![1, 3, 3]));
}

#[test]
fn a_table_is_read_as_spreadsheets_save_it() {
    let table = "Chats of March\n\nId;User message;Bot reply;Notes\n1;Q;\"Ça, \"\"ne\"\"\nMüller zahlt 5 €\";x\n;;;\n2;R;B\n";
    let utf16 =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let logs: [Vec<u8>; 5] = [
        table.into(),
        format!("\u{feff}{}", table.replace('\n', "\r\n")).into(),
        table.replace('\n', "\r").into(),
        utf16(&table.replace(';', "\t")),
        encoding_rs::WINDOWS_1252.encode(table).0.into(),
    ];
    for log in logs {
        let read = read(log);
        assert_eq!(
            read.replies.concat().replace('\r', ""),
            "Q > Ça, \"ne\"\nMüller zahlt 5 €R > B"
        );
        assert_eq!((read.lines, read.flaws), (vec![4, 7], vec![]));
    }
    assert_eq!(read("question\tanswer\n\"Q\" or\tA\n").replies, ["\"Q\" or > A"]);
    assert_eq!(
        read("question_1,reply_1,question_2,reply_2\nQ,A,R,B\n").replies,
        ["Q > A", "Q | R > B"]
    );
    assert_eq!(read("answer,answer\nA,B\n").replies, [" > A", " > B"]);
}

#[test]
fn a_cell_may_be_longer_than_what_is_read_at_a_time() {
    let read = read(format!("question,answer\nQ,\"{}\"\nR,last\n", "line\n".repeat(BLOCK)));
    assert_eq!((read.lines, read.flaws), (vec![2, BLOCK + 3], vec![]));
}

#[test]
fn the_user_can_say_where_everything_is() {
    let rows = json!([{ "q": "Q", "out": { "t": "A" }, "sys": "HIDDEN", "answer": "HIDDEN" }, { "q": "R", "out": { "t": "B" } }]);
    let turn = |who, said| json!({ "c": 1, "who": who, "said": said });
    let turns = [turn("rules", "HIDDEN"), turn("me", "Q"), turn("it", "A")];
    let roles = "--speaker who --text said --conversation c --role me=user --role it=assistant --role rules=system";
    let pairs = ["Q > A", "R > B"];
    let table: [(String, &str, &[&str]); 10] = [
        (rows.to_string(), "--reply $.out.t --question $.q", &pairs),
        (json!({ "data": rows }).to_string(), "--reply $.data[*].out --question q", &pairs),
        (json!({ "documents": rows }).to_string(), "--reply $..t", &[" > A", " > B"]),
        (json!([["Q", "A"], ["R", "B"]]).to_string(), "--reply $[*][1] --question $[*][0]", &pairs),
        ("Frage;Antwort\nQ;A\nR;B\n".into(), "--reply antwort --question $.Frage", &pairs),
        (lines(turns.clone()), roles, &pairs[..1]),
        ("c,who,said\n1,rules,HIDDEN\n1,me,Q\n1,it,A\n".into(), roles, &pairs[..1]),
        (
            json!(turns).to_string(),
            "--reply $[?@.who=='it'].said --question $[?@.who=='me'].said",
            &pairs[..1],
        ),
        (
            json!([says("system", "HIDDEN"), says("user", "Q"), says("assistant", "A")])
                .to_string(),
            "--reply content",
            &pairs[..1],
        ),
        (
            json!({ "question": "Q", "answer": "A", "debug": "HIDDEN" }).to_string(),
            "--ignore debug",
            &pairs[..1],
        ),
    ];
    for (log, flags, replies) in table {
        let read = read_with(log, &layout(flags));
        assert_eq!(read.replies, replies, "{flags}");
        assert!(!read.others.concat().contains("HIDDEN"), "{flags}");
    }
}

#[test]
fn a_long_document_is_read_in_pieces_that_keep_its_shape_and_its_lines() {
    let row = |reply: &str| json!({ "q": "Q \"}] ".repeat(20), "a": reply });
    let rows: Vec<_> = (0..6000).map(|n| row(if n == 5999 { "last" } else { "A" })).collect();
    let by_id: Value =
        rows.iter().enumerate().map(|(id, row)| (id.to_string(), row.clone())).collect();
    for (document, path) in [
        (json!(rows), "$[*].a"),
        (
            json!({ "v": 1, "meta": {}, "pages": [{ "n": 1, "rows": rows }], "end": true }),
            "$.pages[?@.n==1].rows[*].a",
        ),
        (json!({ "rows": by_id }), "$.rows.*.a"),
    ] {
        let log = format!("{document:#}");
        let line = log.lines().position(|line| line.contains("last")).unwrap() + 1;
        let read = read_with(log, &layout(&format!("--reply {path}")));
        assert_eq!(
            (read.replies.len(), read.lines.last(), read.flaws),
            (6000, Some(&line), vec![]),
            "{path}"
        );
        assert!(read.largest_record < 300 << 10, "{path}");
    }
}
