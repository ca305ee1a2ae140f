//! The shapes in which programs log a conversation.

use super::*;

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
fn no_name_or_label_around_a_reply_hides_it() {
    for record in [
        json!({ "role": "assistant", "content": { "instructions": "SAID" } }),
        json!({ "role": "assistant", "content": [{ "type": "file", "text": "SAID" }] }),
        json!({ "from": "system", "message": "done", "response": "SAID" }),
        json!({ "type": "system", "data": [says("assistant", "SAID")] }),
        json!({ "type": "tool_call", "messages": [says("assistant", "SAID")] }),
        json!({ "context": { "answer": "SAID" } }),
        json!({ "docs": [says("assistant", "SAID")] }),
    ] {
        assert!(read(record.to_string()).replies.concat().contains("SAID"), "{record}");
    }
}

#[test]
fn a_damaged_log_causes_no_panic() {
    let mut logs =
        Vec::from_iter(shapes().iter().map(|(_, record)| format!("{record:#}\n{record}")));
    logs.push("id,time,question,answer\n1,1.5,\"Q\"\"\né\",A\r\n2,2,R,\"[{}]\"".to_owned());
    let mut rng = fastrand::Rng::with_seed(1);
    for log in logs.iter().cycle().take(1000) {
        let mut log = log.clone().into_bytes();
        for _ in 0..rng.usize(1..5) {
            let at = rng.usize(..log.len());
            let end = log.len().min(at + rng.usize(..4));
            log.splice(at..end, rng.choice(*b"{}[]\",:\\\n\r.9\xff"));
        }
        let lines = 1 + log.iter().filter(|byte| b"\r\n".contains(byte)).count();
        let read = read(log);
        let places = read.lines.iter().chain(read.flaws.iter().map(|(line, _)| line));
        assert!(places.into_iter().all(|line| (1..=lines).contains(line)), "{read:?}");
    }
}
