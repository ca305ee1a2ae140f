//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{
    Answer, Dialect, Options, arguments, items, list, set, text, tool_call, turns, usage, words,
};
use crate::call::Fault;
use crate::model::{Completion, Message, Request};
use crate::trial::Reply;

/// The API demands a limit, and every model accepts this one.
const DEFAULT_MAX_TOKENS: u32 = 4096;

pub(super) fn write(request: &Request, options: &Options) -> Value {
    let max_tokens = options.sampling.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS);
    let mut body = match options.dialect {
        // The model is named in the address.
        Dialect::Vertex => json!({ "anthropic_version": "vertex-2023-10-16" }),
        _ => json!({ "model": options.model }),
    };
    body["max_tokens"] = max_tokens.into();
    if !request.system.is_empty() {
        body["system"] = json!([super::cached_text(&request.system)]);
    }
    body["messages"] = turns(request, "assistant", "content", blocks);
    set(&mut body, "temperature", options.sampling.temperature);
    set(&mut body, "top_p", options.sampling.top_p);
    let tools = request.tools.iter().map(|tool| {
        json!({ "name": tool.name, "description": tool.description, "input_schema": tool.schema() })
    });
    set(&mut body, "tools", list(tools));
    // Not a forced tool, which models that think refuse.
    if let Some(schema) = &request.schema {
        body["output_config"]["format"] = json!({ "type": "json_schema", "schema": schema.schema });
    }
    body
}

fn blocks(message: &Message) -> Vec<Value> {
    let said = |text: &str| json!({ "type": "text", "text": text });
    match message {
        Message::User(text) => vec![said(text)],
        Message::ToolResult { call_id, content, .. } => {
            vec![json!({ "type": "tool_result", "tool_use_id": call_id, "content": content })]
        }
        Message::Assistant(Completion { echo: Some(content), .. }) => items(content).to_vec(),
        Message::Assistant(Completion { reply, .. }) => {
            let calls = reply.tool_calls.iter().map(|call| {
                json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": arguments(call) })
            });
            words(reply).map(said).into_iter().chain(calls).collect()
        }
    }
}

pub(super) fn read(body: &Value) -> Result<Answer, Fault> {
    let content = body["content"].as_array().ok_or_else(|| super::unexpected("Messages"))?;
    let mut reply = Reply::default();
    for block in content {
        match text(&block["type"]) {
            "text" => reply.text += text(&block["text"]),
            "thinking" => reply.metadata.reasoning += text(&block["thinking"]),
            "tool_use" => {
                reply.tool_calls.push(tool_call(&block["id"], &block["name"], &block["input"]))
            }
            _ => {}
        }
    }
    let fault = super::finish(&body["stop_reason"], &mut reply);
    // Signed thinking must come back with a tool's result.
    let thought = content.iter().any(|block| text(&block["type"]).ends_with("thinking"));
    let echo = (thought && !reply.tool_calls.is_empty()).then(|| body["content"].clone());
    let input = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    Ok(Answer {
        completion: Completion { echo, ..reply.into() },
        usage: usage(&body["usage"], &input, &["output_tokens"]),
        id: text(&body["id"]).to_owned(),
        fault,
    })
}
