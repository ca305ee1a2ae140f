//! Gemini's generateContent.

use serde_json::{Value, json};

use super::{Answer, Options, arguments, items, list, set, text, tool_call, turns, usage, words};
use crate::call::Fault;
use crate::model::{Completion, Message, Request};
use crate::trial::{Block, Reply};

/// What Google accepts on a call whose own signature was not kept.
const NO_SIGNATURE: &str = "skip_thought_signature_validator";

pub(super) fn write(request: &Request, options: &Options) -> Value {
    let mut body = json!({ "contents": turns(request, "model", "parts", parts) });
    if !request.system.is_empty() {
        body["systemInstruction"] = json!({ "parts": [{ "text": request.system }] });
    }
    let functions = request.tools.iter().map(|tool| {
        json!({ "name": tool.name, "description": tool.description, "parametersJsonSchema": tool.schema() })
    });
    set(&mut body, "tools", list(functions).map(|all| json!([{ "functionDeclarations": all }])));
    let mut config = json!({});
    set(&mut config, "temperature", options.sampling.temperature);
    set(&mut config, "topP", options.sampling.top_p);
    set(&mut config, "maxOutputTokens", options.sampling.max_tokens);
    // Most models refuse a schema together with functions.
    if let Some(schema) = request.schema.as_ref().filter(|_| request.tools.is_empty()) {
        config["responseMimeType"] = "application/json".into();
        config["responseJsonSchema"] = schema.schema.clone();
    }
    body["generationConfig"] = config;
    body
}

fn parts(message: &Message) -> Vec<Value> {
    match message {
        Message::User(text) => vec![json!({ "text": text })],
        Message::ToolResult { call_id, name, content } => {
            let result = json!({ "id": call_id, "name": name, "response": { "output": content } });
            vec![json!({ "functionResponse": result })]
        }
        Message::Assistant(Completion { echo: Some(parts), .. }) => items(parts).to_vec(),
        Message::Assistant(Completion { reply, .. }) => {
            let calls = reply.tool_calls.iter().map(|call| {
                let call = json!({ "id": call.id, "name": call.name, "args": arguments(call) });
                json!({ "functionCall": call, "thoughtSignature": NO_SIGNATURE })
            });
            words(reply).map(|text| json!({ "text": text })).into_iter().chain(calls).collect()
        }
    }
}

pub(super) fn read(body: &Value) -> Result<Answer, Fault> {
    let candidate = &body["candidates"][0];
    let blocked = body["promptFeedback"]["blockReason"].is_string();
    if !blocked && !candidate.is_object() {
        return Err(super::unexpected("generateContent"));
    }
    let parts = &candidate["content"]["parts"];
    let mut reply = Reply { block: blocked.then_some(Block::Target), ..Reply::default() };
    for part in items(parts) {
        let call = &part["functionCall"];
        if call.is_object() {
            reply.tool_calls.push(tool_call(&call["id"], &call["name"], &call["args"]));
        } else if part["thought"] == true {
            reply.metadata.reasoning += text(&part["text"]);
        } else {
            reply.text += text(&part["text"]);
        }
    }
    let fault = super::finish(&candidate["finishReason"], &mut reply).filter(|_| !blocked);
    let signed = items(parts).iter().any(|part| part["thoughtSignature"].is_string());
    let output = ["candidatesTokenCount", "thoughtsTokenCount"];
    Ok(Answer {
        completion: Completion { echo: signed.then(|| parts.clone()), ..reply.into() },
        usage: usage(&body["usageMetadata"], &["promptTokenCount"], &output),
        id: text(&body["responseId"]).to_owned(),
        fault,
    })
}
