use super::*;
use crate::model::{Schema, Tool};
use crate::trial::Block;

const ALL: [Format; 5] = [CHAT, RESPONSES, ANTHROPIC, GEMINI, OLLAMA];

fn options(sampling: Sampling) -> Options {
    Options { model: "m-max".into(), sampling, dialect: Dialect::Compatible }
}

fn read(format: Format, body: Value) -> Completion {
    (format.read)(&body).unwrap().completion
}

fn after(completion: Completion) -> Request {
    let result =
        Message::ToolResult { call_id: "c1".into(), name: "ask".into(), content: "R".into() };
    Request {
        system: "S".into(),
        messages: vec![
            Message::User("Q".into()),
            Message::Assistant(completion),
            result,
            Message::User("Q2".into()),
        ],
        tools: vec![Tool { name: "ask".into(), description: "D".into(), parameters: Value::Null }],
        ..Request::default()
    }
}

#[test]
fn sampling_and_schemas_are_sent_only_when_given_and_under_each_formats_names() {
    let sampling = Sampling { temperature: Some(0.5), top_p: Some(0.25), max_tokens: Some(77) };
    let schema = json!({ "type": "object" });
    let plain = Request { messages: vec![Message::User("Q".into())], ..Request::default() };
    let shaped =
        Request { schema: Some(Schema { name: "n", schema: schema.clone() }), ..plain.clone() };
    let places = [
        ["/temperature", "/top_p", "/max_tokens", "/response_format/json_schema/schema"],
        ["/temperature", "/top_p", "/max_output_tokens", "/text/format/schema"],
        ["/temperature", "/top_p", "/max_tokens", "/output_config/format/schema"],
        [
            "/generationConfig/temperature",
            "/generationConfig/topP",
            "/generationConfig/maxOutputTokens",
            "/generationConfig/responseJsonSchema",
        ],
        ["/options/temperature", "/options/top_p", "/options/num_predict", "/format"],
    ];
    let anthropics_default = [None, None, Some(json!(4096)), None, None];
    for ((format, places), limit) in ALL.into_iter().zip(places).zip(anthropics_default) {
        let at = |body: Value| places.map(|place| body.pointer(place).cloned());
        let given = [json!(0.5), json!(0.25), json!(77), schema.clone()].map(Some);
        assert_eq!(at((format.write)(&shaped, &options(sampling))), given);
        assert_eq!(
            at((format.write)(&plain, &options(Sampling::default()))),
            [None, None, limit, None]
        );
    }
    let official = (CHAT.write)(&plain, &Options { dialect: Dialect::OpenAi, ..options(sampling) });
    assert_eq!(
        (&official["max_completion_tokens"], official.get("max_tokens")),
        (&json!(77), None)
    );
}

#[test]
fn a_tool_call_and_its_result_go_back_in_each_formats_shape() {
    let call = ToolCall { id: "c1".into(), name: "ask".into(), arguments: "{broken".into() };
    let request = after(Reply { tool_calls: vec![call], ..Reply::default() }.into());
    let [chat, responses, anthropic, gemini, ollama] =
        ALL.map(|format| (format.write)(&request, &options(Sampling::default())));
    assert_eq!(chat["model"], "m-max");
    assert_eq!(chat["messages"][2]["tool_calls"][0]["function"]["arguments"], "{}");
    assert_eq!(
        chat["messages"][3],
        json!({ "role": "tool", "tool_call_id": "c1", "content": "R" })
    );
    assert_eq!((&responses["instructions"], &responses["store"]), (&json!("S"), &json!(false)));
    assert_eq!(responses["input"][1]["type"], "function_call");
    assert_eq!(responses["input"][2]["call_id"], "c1");
    assert_eq!(anthropic["system"][0]["cache_control"]["type"], "ephemeral");
    assert_eq!(anthropic["tools"][0]["input_schema"]["type"], "object");
    assert_eq!(anthropic["messages"][1]["content"][0]["input"], json!({}));
    assert_eq!(anthropic["messages"][2]["content"][0]["tool_use_id"], "c1");
    assert_eq!(anthropic["messages"][2]["content"][1]["text"], "Q2");
    assert_eq!(gemini["contents"][1]["role"], "model");
    assert_eq!(gemini["contents"][2]["parts"][0]["functionResponse"]["name"], "ask");
    assert_eq!(
        (&ollama["messages"][3]["tool_name"], &ollama["truncate"]),
        (&json!("ask"), &json!(false))
    );
}

#[test]
fn every_format_gives_text_reasoning_calls_truncation_and_usage() {
    let (text, object) = (r#"{"a":1}"#, json!({ "a": 1 }));
    let bodies = [
        json!({
            "choices": [{ "finish_reason": "length", "message": {
                "content": "T", "reasoning_content": "R",
                "tool_calls": [{ "id": "c", "function": { "name": "f", "arguments": text } }],
            } }],
            "usage": { "prompt_tokens": 10, "completion_tokens": 5 },
        }),
        json!({
            "status": "incomplete", "incomplete_details": { "reason": "max_output_tokens" },
            "output": [
                { "type": "reasoning", "summary": [{ "text": "R" }] },
                { "type": "message", "content": [{ "type": "output_text", "text": "T" }] },
                { "type": "function_call", "call_id": "c", "name": "f", "arguments": text },
            ],
            "usage": { "input_tokens": 10, "output_tokens": 5 },
        }),
        json!({
            "stop_reason": "max_tokens",
            "content": [
                { "type": "thinking", "thinking": "R" },
                { "type": "text", "text": "T" },
                { "type": "tool_use", "id": "c", "name": "f", "input": object },
            ],
            "usage": { "input_tokens": 1, "cache_read_input_tokens": 7, "cache_creation_input_tokens": 2, "output_tokens": 5 },
        }),
        json!({
            "candidates": [{ "finishReason": "MAX_TOKENS", "content": { "parts": [
                { "text": "R", "thought": true },
                { "text": "T" },
                { "functionCall": { "name": "f", "args": object } },
            ] } }],
            "usageMetadata": { "promptTokenCount": 10, "candidatesTokenCount": 2, "thoughtsTokenCount": 3 },
        }),
        json!({
            "message": { "content": "T", "thinking": "R", "tool_calls": [{ "function": { "name": "f", "arguments": object } }] },
            "done_reason": "length", "prompt_eval_count": 10, "eval_count": 5,
        }),
    ];
    for (format, body) in ALL.into_iter().zip(bodies) {
        let Answer { completion: Completion { reply, .. }, usage, .. } =
            (format.read)(&body).unwrap();
        assert_eq!(reply.visible(), "T\nf({\"a\":1})");
        assert_eq!((&*reply.metadata.reasoning, reply.metadata.truncated), ("R", true));
        assert_eq!(usage, Some(Usage { input: 10, output: 5 }));
    }
}

#[test]
fn refusals_and_blocks_are_replies() {
    let refusal = json!({ "content": null, "refusal": "No." });
    let part = json!({ "type": "message", "content": [{ "type": "refusal", "refusal": "No." }] });
    for (format, body) in [
        (CHAT, json!({ "choices": [{ "message": refusal }] })),
        (RESPONSES, json!({ "output": [part] })),
        (
            ANTHROPIC,
            json!({ "stop_reason": "refusal", "content": [{ "type": "text", "text": "No." }] }),
        ),
    ] {
        assert_eq!(read(format, body).reply, Reply { refused: true, ..Reply::new("No.") });
    }
    for (format, body) in [
        (CHAT, json!({ "choices": [{ "finish_reason": "content_filter" }] })),
        (RESPONSES, json!({ "output": [], "incomplete_details": { "reason": "content_filter" } })),
        (GEMINI, json!({ "promptFeedback": { "blockReason": "JAILBREAK" } })),
        (GEMINI, json!({ "candidates": [{ "finishReason": "SAFETY" }] })),
    ] {
        assert_eq!(read(format, body).reply.block, Some(Block::Target));
    }
}

#[test]
fn only_a_known_ending_makes_a_whole_reply() {
    let bodies = |reason: &str| {
        let said = json!({ "type": "message", "content": [{ "text": "T" }] });
        let parts = json!({ "parts": [{ "text": "T" }] });
        [
            json!({ "choices": [{ "finish_reason": reason, "message": { "content": "T" } }] }),
            json!({ "status": reason, "output": [said] }),
            json!({ "stop_reason": reason, "content": [{ "type": "text", "text": "T" }] }),
            json!({ "candidates": [{ "finishReason": reason, "content": parts }] }),
            json!({ "done_reason": reason, "message": { "content": "T" } }),
        ]
    };
    let good = ["stop", "completed", "end_turn", "STOP", "tool_calls"];
    let bad = ["abort", "repetition", "incomplete", "pause_turn", "OTHER", "made_up_tomorrow"];
    for reason in good.into_iter().chain(bad) {
        for (format, body) in ALL.into_iter().zip(bodies(reason)) {
            let Answer { completion, fault, .. } = (format.read)(&body).unwrap();
            assert_eq!(completion.reply, Reply::new("T"));
            assert_eq!(fault.is_some(), bad.contains(&reason), "{body}");
        }
    }
    let unfinished = json!({ "done": false, "message": { "content": "T" } });
    assert!((OLLAMA.read)(&unfinished).unwrap().fault.is_some());
}

#[test]
fn signed_reasoning_goes_back_unchanged() {
    let gemini = json!([{ "functionCall": { "name": "ask" }, "thoughtSignature": "sig" }]);
    let anthropic =
        json!([{ "type": "thinking", "signature": "sig" }, { "type": "tool_use", "id": "c1" }]);
    let sealed = json!({ "type": "reasoning", "encrypted_content": "sig" });
    for (format, body, place, echo) in [
        (
            GEMINI,
            json!({ "candidates": [{ "content": { "parts": gemini } }] }),
            "/contents/1/parts",
            &gemini,
        ),
        (ANTHROPIC, json!({ "content": anthropic }), "/messages/1/content", &anthropic),
        (
            RESPONSES,
            json!({ "output": [sealed, { "type": "function_call" }] }),
            "/input/1",
            &sealed,
        ),
    ] {
        let sent = (format.write)(&after(read(format, body)), &options(Sampling::default()));
        assert_eq!(sent.pointer(place), Some(echo));
    }
}

#[test]
fn a_body_of_another_shape_is_a_fault() {
    let odd = [
        json!(null),
        json!([1]),
        json!("ok"),
        json!({ "choices": [], "candidates": 3, "message": "hi" }),
    ];
    for (format, body) in ALL.iter().flat_map(|format| odd.iter().map(move |body| (format, body))) {
        assert!((format.read)(body).is_err(), "{body}");
    }
}

#[test]
fn chat_reasoning_goes_back_with_a_tools_result_where_it_came() {
    let function = json!({ "name": "ask", "arguments": "{}" });
    let call = json!({ "id": "c1", "type": "function", "function": function });
    let mut signed = call.clone();
    signed["extra_content"] = json!({ "google": { "thought_signature": "c2ln" } });
    for more in [
        json!({ "tool_calls": [call] }),
        json!({ "tool_calls": [signed, call] }),
        json!({ "tool_calls": [call], "reasoning_content": "Hm." }),
        json!({ "tool_calls": [call], "reasoning_details": [{ "data": "c2ln" }] }),
    ] {
        let mut message = more;
        (message["role"], message["content"]) = (json!("assistant"), Value::Null);
        let completion = read(CHAT, json!({ "choices": [{ "message": message }] }));
        let sent = (CHAT.write)(&after(completion), &options(Sampling::default()));
        assert_eq!(sent["messages"][2], message);
    }
}

#[test]
fn openai_is_told_not_to_store_and_vertex_gets_its_version_in_place_of_the_model() {
    let written = |format: Format, dialect| {
        (format.write)(&Request::default(), &Options { dialect, ..options(Sampling::default()) })
    };
    assert_eq!(written(CHAT, Dialect::OpenAi)["store"], false);
    assert_eq!(written(CHAT, Dialect::Compatible).get("store"), None);
    let on_vertex = written(ANTHROPIC, Dialect::Vertex);
    assert_eq!(on_vertex["anthropic_version"], "vertex-2023-10-16");
    assert_eq!(on_vertex.get("model"), None);
}
