//! Ollama's own chat API, which unlike its OpenAI one takes options such as the context's size.

use serde_json::{Value, json};

use super::{Answer, Options, arguments, chat, items, list, set, text, usage, words};
use crate::call::Fault;
use crate::model::{Completion, Message, Request};
use crate::trial::Reply;

pub(super) fn write(request: &Request, options: &Options) -> Value {
    // Left to itself, Ollama makes room by dropping the start, where the system prompt is.
    let mut body =
        json!({ "model": options.model, "stream": false, "truncate": false, "shift": false });
    let system = Some(&request.system).filter(|prompt| !prompt.is_empty());
    let system = system.map(|prompt| json!({ "role": "system", "content": prompt }));
    body["messages"] = system.into_iter().chain(request.messages.iter().map(message)).collect();
    set(&mut body, "tools", list(request.tools.iter().map(chat::tool)));
    // A format binds every token, and would leave no way to call a tool.
    let schema = request.schema.as_ref().filter(|_| request.tools.is_empty());
    set(&mut body, "format", schema.map(|schema| schema.schema.clone()));
    let mut sampling = json!({});
    set(&mut sampling, "temperature", options.sampling.temperature);
    set(&mut sampling, "top_p", options.sampling.top_p);
    set(&mut sampling, "num_predict", options.sampling.max_tokens);
    body["options"] = sampling;
    chat::ask_for_tokens(&mut body, request);
    body
}

fn message(message: &Message) -> Value {
    match message {
        Message::User(text) => json!({ "role": "user", "content": text }),
        Message::ToolResult { name, content, .. } => {
            json!({ "role": "tool", "tool_name": name, "content": content })
        }
        Message::Assistant(Completion { reply, .. }) => {
            let mut message = json!({ "role": "assistant", "content": words(reply).unwrap_or("") });
            let calls = reply.tool_calls.iter().map(
                |call| json!({ "function": { "name": call.name, "arguments": arguments(call) } }),
            );
            set(&mut message, "tool_calls", list(calls));
            message
        }
    }
}

pub(super) fn read(body: &Value) -> Result<Answer, Fault> {
    let message = &body["message"];
    if !message.is_object() {
        return Err(super::unexpected("Ollama"));
    }
    let mut reply = Reply::new(text(&message["content"]));
    reply.tool_calls = items(&message["tool_calls"]).iter().map(chat::read_call).collect();
    reply.metadata.reasoning = text(&message["thinking"]).to_owned();
    // Ollama stops a model that repeats itself, and then does not say `done`.
    let fault = match body["done"] == false {
        true => Some(Fault::broke_off("the reply broke off before it was done")),
        false => super::finish(&body["done_reason"], &mut reply),
    };
    let usage = usage(body, &["prompt_eval_count"], &["eval_count"]);
    let completion = Completion { tokens: chat::read_tokens(&body["logprobs"]), ..reply.into() };
    Ok(Answer { completion, usage, fault, id: String::new() })
}
