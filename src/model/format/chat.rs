//! OpenAI's chat completions, which Azure, OpenRouter and most other servers speak too.

use serde_json::{Value, json};

use super::{Answer, Dialect, Options, arguments, items, list, set, text, tool_call, usage, words};
use crate::call::Fault;
use crate::model::{Completion, Message, Request, Token, Tool};
use crate::trial::{Reply, ToolCall};

pub(super) fn write(request: &Request, options: &Options) -> Value {
    let system = (!request.system.is_empty()).then(|| system(&request.system, options));
    let mut body = json!({ "model": options.model });
    body["messages"] = system.into_iter().chain(request.messages.iter().map(message)).collect();
    set(&mut body, "temperature", options.sampling.temperature);
    set(&mut body, "top_p", options.sampling.top_p);
    // OpenAI's reasoning models refuse the old name, and some other servers ignore the new one.
    let limit = match options.dialect {
        Dialect::OpenAi | Dialect::Azure => "max_completion_tokens",
        _ => "max_tokens",
    };
    // A project that logs its calls would keep the secrets. Some other servers refuse the field.
    set(&mut body, "store", (options.dialect == Dialect::OpenAi).then_some(false));
    set(&mut body, limit, options.sampling.max_tokens);
    set(&mut body, "tools", list(request.tools.iter().map(tool)));
    if let Some(schema) = &request.schema {
        body["response_format"] = json!({
            "type": "json_schema",
            "json_schema": { "name": schema.name, "strict": true, "schema": schema.schema },
        });
    }
    ask_for_tokens(&mut body, request);
    body
}

pub(super) fn ask_for_tokens(body: &mut Value, request: &Request) {
    // The most that OpenAI and Ollama allow.
    const LIKELIEST: u32 = 20;
    set(body, "logprobs", request.wants_tokens.then_some(true));
    set(body, "top_logprobs", request.wants_tokens.then_some(LIKELIEST));
}

pub(super) fn read_tokens(tokens: &Value) -> Vec<Token> {
    let candidate = |it: &Value| Some((text(&it["token"]).to_owned(), it["logprob"].as_f64()?));
    let token = |it: &Value| Token {
        text: text(&it["token"]).to_owned(),
        likeliest: items(&it["top_logprobs"]).iter().filter_map(candidate).collect(),
    };
    items(tokens).iter().map(token).collect()
}

fn system(prompt: &str, options: &Options) -> Value {
    if options.dialect == Dialect::OpenRouter && options.model.starts_with("anthropic/") {
        return json!({ "role": "system", "content": [super::cached_text(prompt)] });
    }
    json!({ "role": "system", "content": prompt })
}

pub(super) fn tool(tool: &Tool) -> Value {
    json!({
        "type": "function",
        "function": { "name": tool.name, "description": tool.description, "parameters": tool.schema() },
    })
}

fn message(message: &Message) -> Value {
    match message {
        Message::User(text) => json!({ "role": "user", "content": text }),
        Message::ToolResult { call_id, content, .. } => {
            json!({ "role": "tool", "tool_call_id": call_id, "content": content })
        }
        Message::Assistant(Completion { reply, echo, .. }) => {
            let mut message = json!({ "role": "assistant", "content": words(reply) });
            let echo = echo.as_ref().unwrap_or(&Value::Null);
            let calls = reply.tool_calls.iter().enumerate().map(|(index, call)| {
                let function =
                    json!({ "name": call.name, "arguments": arguments(call).to_string() });
                let call = json!({ "id": call.id, "type": "function", "function": function });
                with_reasoning(call, &echo["tool_calls"][index])
            });
            set(&mut message, "tool_calls", list(calls));
            with_reasoning(message, echo)
        }
    }
}

/// Copies what servers want back with a tool's result, from a message or from one of its calls:
/// the signed reasoning of OpenRouter and of Gemini, and DeepSeek's reasoning.
fn with_reasoning(mut to: Value, from: &Value) -> Value {
    for key in ["reasoning_details", "extra_content", "reasoning_content"] {
        set(&mut to, key, from.get(key).filter(|it| !it.is_null()).cloned());
    }
    to
}

fn echo(message: &Value) -> Option<Value> {
    let kept = |from: &Value| with_reasoning(Value::Null, from);
    let (mut echo, calls) = (kept(message), list(items(&message["tool_calls"]).iter().map(kept))?);
    set(&mut echo, "tool_calls", Some(calls).filter(|all| all.iter().any(Value::is_object)));
    Some(echo).filter(Value::is_object)
}

pub(super) fn read(body: &Value) -> Result<Answer, Fault> {
    let choice = &body["choices"][0];
    let (message, finish) = (&choice["message"], &choice["finish_reason"]);
    if !message.is_object() && !finish.is_string() {
        return Err(super::unexpected("chat completions"));
    }
    let mut reply = Reply::new(text(&message["content"]));
    let mut refusal = text(&message["refusal"]).to_owned();
    let thoughts = [text(&message["reasoning"]), text(&message["reasoning_content"])];
    reply.metadata.reasoning = thoughts.into_iter().max_by_key(|t| t.len()).unwrap_or("").into();
    for part in items(&message["content"]) {
        reply.text += text(&part["text"]);
        refusal += text(&part["refusal"]);
        reply.metadata.reasoning.extend(items(&part["thinking"]).iter().map(|p| text(&p["text"])));
    }
    super::add_refusal(&mut reply, &refusal);
    reply.tool_calls = items(&message["tool_calls"]).iter().map(read_call).collect();
    let legacy = Some(&message["function_call"]).filter(|call| call.is_object());
    reply
        .tool_calls
        .extend(legacy.map(|it| tool_call(&Value::Null, &it["name"], &it["arguments"])));
    let fault = super::finish(finish, &mut reply);
    let tokens = read_tokens(&choice["logprobs"]["content"]);
    Ok(Answer {
        completion: Completion { echo: echo(message), reply, tokens },
        usage: usage(&body["usage"], &["prompt_tokens"], &["completion_tokens"]),
        id: text(&body["id"]).to_owned(),
        fault,
    })
}

pub(super) fn read_call(call: &Value) -> ToolCall {
    tool_call(&call["id"], &call["function"]["name"], &call["function"]["arguments"])
}
