//! OpenAI's Responses API.

use serde_json::{Value, json};

use super::{Answer, Options, arguments, items, list, set, text, tool_call, usage, words};
use crate::call::Fault;
use crate::model::{Completion, Message, Request};
use crate::trial::Reply;

pub(super) fn write(request: &Request, options: &Options) -> Value {
    // By default the provider would keep every response, and the prompt with it.
    let mut body = json!({ "model": options.model, "store": false });
    set(&mut body, "instructions", Some(&*request.system).filter(|prompt| !prompt.is_empty()));
    body["input"] = request.messages.iter().flat_map(input).collect();
    set(&mut body, "temperature", options.sampling.temperature);
    set(&mut body, "top_p", options.sampling.top_p);
    set(&mut body, "max_output_tokens", options.sampling.max_tokens);
    let tools = request.tools.iter().map(|tool| {
        json!({
            "type": "function",
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.schema(),
            "strict": false,
        })
    });
    set(&mut body, "tools", list(tools));
    if let Some(schema) = &request.schema {
        body["text"]["format"] = json!({
            "type": "json_schema", "name": schema.name, "strict": true, "schema": schema.schema,
        });
    }
    body
}

fn input(message: &Message) -> Vec<Value> {
    match message {
        Message::User(text) => vec![json!({ "role": "user", "content": text })],
        Message::ToolResult { call_id, content, .. } => {
            vec![json!({ "type": "function_call_output", "call_id": call_id, "output": content })]
        }
        Message::Assistant(Completion { echo: Some(output), .. }) => items(output).to_vec(),
        Message::Assistant(Completion { reply, .. }) => {
            let said = words(reply).map(|text| {
                let part = json!({ "type": "output_text", "text": text });
                json!({ "type": "message", "role": "assistant", "content": [part] })
            });
            let calls = reply.tool_calls.iter().map(|call| {
                json!({
                    "type": "function_call",
                    "call_id": call.id,
                    "name": call.name,
                    "arguments": arguments(call).to_string(),
                })
            });
            said.into_iter().chain(calls).collect()
        }
    }
}

pub(super) fn read(body: &Value) -> Result<Answer, Fault> {
    let output = body["output"].as_array().ok_or_else(|| super::unexpected("Responses"))?;
    let mut reply = Reply::default();
    let mut refusal = String::new();
    for item in output {
        let parts = items(&item["summary"]).iter().chain(items(&item["content"]));
        match text(&item["type"]) {
            "message" => parts.for_each(|part| {
                reply.text += text(&part["text"]);
                refusal += text(&part["refusal"]);
            }),
            "reasoning" => reply.metadata.reasoning.extend(parts.map(|part| text(&part["text"]))),
            "function_call" => {
                reply.tool_calls.push(tool_call(
                    &item["call_id"],
                    &item["name"],
                    &item["arguments"],
                ));
            }
            _ => {}
        }
    }
    super::add_refusal(&mut reply, &refusal);
    let reason = body["incomplete_details"].get("reason").unwrap_or(&body["status"]);
    let fault = super::finish(reason, &mut reply);
    // Nothing is stored, so reasoning can be sent back only where it came sealed.
    let mut thoughts = output.iter().filter(|item| item["type"] == "reasoning").peekable();
    let sealed = thoughts.peek().is_some() && thoughts.all(|t| t["encrypted_content"].is_string());
    let echo = (sealed && !reply.tool_calls.is_empty()).then(|| body["output"].clone());
    Ok(Answer {
        completion: Completion { echo, ..reply.into() },
        usage: usage(&body["usage"], &["input_tokens"], &["output_tokens"]),
        id: text(&body["id"]).to_owned(),
        fault,
    })
}
