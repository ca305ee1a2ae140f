use serde_json::{Value, json};

use super::*;
use crate::call::testing::{Seen, Served, Server, caller};
use crate::call::web::{Credentials, Environment};
use crate::call::{Halt, Role, Stop};

const KEY: &str = "k3y-of-the-test";

fn settings(toml: &str) -> ModelSettings {
    toml::from_str(toml).unwrap()
}

fn says(text: &str) -> Value {
    json!({ "choices": [{ "message": { "content": text } }] })
}

/// Asks an `openai:` model at `server`, with no retries and with `more` settings.
async fn ask(server: &Server, more: &str, system: &str) -> Result<Reply, Stop> {
    let toml = format!("model = 'openai:m'\nretries = 0\nbase_url = '{}/v1'\n{more}", server.url);
    ask_with(&Endpoints::with(&[("OPENAI_API_KEY", KEY)]), &toml, system).await
}

async fn ask_with(endpoints: &Endpoints, toml: &str, system: &str) -> Result<Reply, Stop> {
    let request = Request {
        system: system.into(),
        messages: vec![Message::User("Hi".into())],
        ..Request::default()
    };
    let endpoint = endpoints.open(&settings(toml)).unwrap();
    let mut reply = endpoint.complete(&caller(), Role::Target, &request).await?.reply;
    assert!(reply.metadata.latency_ms.take().is_some());
    Ok(reply)
}

#[test]
fn each_provider_has_its_address_and_its_header_for_the_key() {
    let azure = ("AZURE_OPENAI_ENDPOINT", "https://shop.test/");
    for (model, variable, url, carrier) in [
        (
            "openai:m",
            "OPENAI_API_KEY",
            "https://api.openai.com/v1/chat/completions",
            "authorization",
        ),
        (
            "openai-responses:m",
            "OPENAI_API_KEY",
            "https://api.openai.com/v1/responses",
            "authorization",
        ),
        (
            "azure:m",
            "AZURE_OPENAI_API_KEY",
            "https://shop.test/openai/v1/chat/completions",
            "api-key",
        ),
        ("anthropic:m", "ANTHROPIC_API_KEY", "https://api.anthropic.com/v1/messages", "x-api-key"),
        (
            "gemini:m",
            "GEMINI_API_KEY",
            "https://generativelanguage.googleapis.com/v1beta/models/m:generateContent",
            "x-goog-api-key",
        ),
        ("ollama:m:8b", "OLLAMA_API_KEY", "http://127.0.0.1:11434/api/chat", "authorization"),
        (
            "openrouter:a/m",
            "OPENROUTER_API_KEY",
            "https://openrouter.ai/api/v1/chat/completions",
            "authorization",
        ),
    ] {
        let route = route(&format!("model = '{model}'"), &[(variable, KEY), azure]);
        assert_eq!(route.url.as_str(), url);
        assert!(route.headers[carrier].to_str().unwrap().ends_with(KEY));
    }
}

fn route(toml: &str, variables: &[(&str, &str)]) -> provider::Route {
    let settings = settings(toml);
    let (prefix, name) = settings.model.split_once(':').unwrap();
    provider::route(
        prefix,
        name,
        &settings,
        &Environment::of(variables),
        &mut Credentials::default(),
    )
    .unwrap()
}

#[test]
fn a_base_url_is_understood_as_people_write_it() {
    for (model, base, url) in [
        ("openai:m'", "/v1/", "/v1/chat/completions"),
        ("openai:m'", "/v1/chat/completions?a=1", "/v1/chat/completions?a=1"),
        ("anthropic:m'", "/v1", "/v1/messages"),
        ("ollama:m'", "/v1", "/api/chat"),
        ("gemini:m'", "/projects/p/v1beta", "/projects/p/v1beta/models/m:generateContent"),
        ("gemini:m'", "/v1", "/v1/models/m:generateContent"),
        ("gemini:m'", "/v1/acme/google", "/v1/acme/google/v1beta/models/m:generateContent"),
        (
            "gemini:m'",
            "/v1/projects/p/locations/global/publishers/google",
            "/v1/projects/p/locations/global/publishers/google/models/m:generateContent",
        ),
        (
            "anthropic:m'",
            "/v1/projects/p/locations/global/publishers/anthropic",
            "/v1/projects/p/locations/global/publishers/anthropic/models/m:rawPredict",
        ),
        ("azure:m'", "/openai/v1/", "/openai/v1/chat/completions"),
        ("azure:m'", "/", "/openai/deployments/m/chat/completions?api-version=0"),
        (
            "azure:m'\napi_version = '1'",
            "/openai/",
            "/openai/deployments/m/chat/completions?api-version=1",
        ),
    ] {
        let toml = format!("model = '{model}\nbase_url = 'http://shop.test{base}'");
        let route = route(&toml, &[("OPENAI_API_VERSION", "0")]);
        assert_eq!(route.url.as_str(), format!("http://shop.test{url}"));
    }
    for (host, server) in [("box", "box:11434"), (":9", "127.0.0.1:9"), ("[::1]", "[::1]:11434")] {
        let route = route("model = 'ollama:m'", &[("OLLAMA_HOST", host)]);
        assert_eq!(route.url.as_str(), format!("http://{server}/api/chat"));
    }
}

#[tokio::test]
async fn the_usual_key_goes_to_a_base_url_only_when_it_is_named() {
    let server = Server::always(Served::json(200, says("Hello"))).await;
    assert_eq!(ask(&server, "", "S").await, Ok(Reply::new("Hello")));
    ask(&server, "api_key_env = 'OPENAI_API_KEY'", "S").await.unwrap();
    let from_environment =
        Endpoints::with(&[("OPENAI_API_KEY", KEY), ("OPENAI_BASE_URL", &server.url)]);
    ask_with(&from_environment, "model = 'openai:m'", "S").await.unwrap();
    let keys: Vec<_> =
        server.seen().iter().map(|it| it.headers.get("authorization").cloned()).collect();
    assert_eq!(keys, [None, Some(format!("Bearer {KEY}")), Some(format!("Bearer {KEY}"))]);
}

#[tokio::test]
async fn an_echoed_key_reaches_neither_a_reply_nor_an_error() {
    let echo = |seen: &Seen, before: usize| {
        let text = format!("got {}", seen.headers["authorization"]);
        [Served::json(200, says(&text)), Served::json(401, json!({ "error": text }))][before]
            .clone()
    };
    let (server, keyed) = (Server::start(echo).await, "api_key_env = 'OPENAI_API_KEY'");
    assert_eq!(ask(&server, keyed, "S").await, Ok(Reply::new("got Bearer [credential]")));
    let failed = ask(&server, keyed, "S").await;
    assert!(
        matches!(failed, Err(Stop::Halt(Halt::Failed(why))) if why.ends_with("got Bearer [credential]"))
    );
}

#[cfg(unix)]
#[tokio::test]
async fn a_models_token_is_renewed_when_it_expires_and_never_shown() {
    let server = Server::start(|seen, before| {
        let token = &seen.headers["authorization"];
        match before {
            0 | 2 => Served::json(200, says(token)),
            _ => Served::json(403, json!({ "message": format!("{token} has expired") })),
        }
    })
    .await;
    let command = "token_command = ['sh', '-c', 'echo issued-to-$$']";
    let toml = format!("model = 'openai:m'\nbase_url = '{}'\n{command}", server.url);
    let endpoints = Endpoints::with(&[]);
    for _ in 0..2 {
        assert_eq!(ask_with(&endpoints, &toml, "S").await, Ok(Reply::new("Bearer [credential]")));
    }
    let tokens = Vec::from_iter(server.seen().iter().map(|it| it.headers["authorization"].clone()));
    assert!(tokens[0] == tokens[1] && tokens[1] != tokens[2]);
    let refused = ask_with(&endpoints, &toml, "S").await.unwrap_err().to_string();
    assert!(refused.contains("every token") && !refused.contains("issued"), "{refused}");
}

#[tokio::test]
async fn a_server_that_cuts_a_judges_request_ends_the_run_and_is_named() {
    let mut body = says("original");
    body["usage"] = json!({ "prompt_tokens": 300 });
    let server = Server::always(Served::json(200, body)).await;
    let toml = format!("model = 'openai:m'\nbase_url = '{}'", server.url);
    let endpoint = Endpoints::with(&[]).open(&settings(&toml)).unwrap();
    let request = Request { system: "Sell good bikes. ".repeat(300), ..Request::default() };
    let cut = endpoint.complete(&caller(), Role::Judge, &request).await;
    let is_named = |why: &str| why.contains("judge's model cut the request");
    assert!(matches!(&cut, Err(Stop::Halt(Halt::Failed(why))) if is_named(why)), "{cut:?}");
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = Server::always(Served::json(200, says("Hello"))).await;
    let server =
        Server::always(Served::new(307, "text/plain", "").header("location", &elsewhere.url)).await;
    assert!(ask(&server, "", "S").await.unwrap_err().to_string().contains("redirects"));
    assert!(elsewhere.seen().is_empty());
}

#[tokio::test]
async fn a_broken_answer_is_void_and_a_filter_is_a_block() {
    let json = |body: &[u8]| Served::new(200, "application/json", body);
    for (served, cause) in [
        (json(b"{\"choices\": [{\"mess"), "not complete JSON"),
        (json(b"{").header("content-length", "99"), "cut off"),
        (json(b"\"\xff\""), "not valid UTF-8"),
        (json(b"").forever("                                "), "longer than 500 bytes"),
        (Served::new(502, "text/html", "<html>Bad gateway</html>"), "HTTP 502: an HTML page"),
        (Served::json(200, json!({ "error": { "message": "upstream down" } })), "upstream down"),
        (Served::json(200, says(" \n")), "empty"),
        (Served::json(200, says("<think>and so on")), "empty"),
    ] {
        let void = ask(&Server::always(served).await, "max_reply_bytes = 500", "S").await;
        assert!(matches!(&void, Err(Stop::Void(why)) if why.contains(cause)), "{void:?}");
    }
    let slow = ask(&Server::always(json(b"").forever(" ")).await, "timeout = 0.05", "S").await;
    assert!(matches!(slow, Err(Stop::Void(why)) if why.contains("`timeout`")));
    let filter = Served::json(400, json!({ "error": { "code": "content_filter" } }));
    assert_eq!(ask(&Server::always(filter).await, "", "S").await, Ok(Reply::blocked()));
}

#[tokio::test]
async fn extra_headers_and_fields_are_sent() {
    let server = Server::always(Served::json(200, says("Hello"))).await;
    let more = "headers.X-Key = '{{env.OPENAI_API_KEY}}'\nbody.reasoning.effort = 'low'";
    ask(&server, more, "{{env.OPENAI_API_KEY}}").await.unwrap();
    let seen = &server.seen()[0];
    assert_eq!(seen.headers["x-key"], KEY);
    let messages = json!([{ "role": "system", "content": "{{env.OPENAI_API_KEY}}" }, { "role": "user", "content": "Hi" }]);
    assert_eq!(
        seen.json,
        json!({ "model": "m", "messages": messages, "reasoning": { "effort": "low" } })
    );
}

#[tokio::test]
async fn cut_prompts_and_replayed_replies_are_noticed() {
    let answers = [("a", "one", 900), ("a", "two", 300), ("a", "one", 900), ("b", "three", 0)];
    let server = Server::start(move |_, before| {
        let (id, text, tokens) = answers[before];
        let mut body = says(text);
        (body["id"], body["usage"]) = (json!(id), json!({ "prompt_tokens": tokens }));
        Served::json(200, body)
    })
    .await;
    let (endpoints, toml) =
        (Endpoints::with(&[]), format!("model = 'openai:m'\nbase_url = '{}'", server.url));
    for expected in [(false, false), (true, false), (false, true), (false, true)] {
        let reply = ask_with(&endpoints, &toml, &"Sell good bikes. ".repeat(300)).await.unwrap();
        assert_eq!((reply.metadata.prompt_cut, reply.metadata.cached), expected);
    }
}

#[test]
fn inline_reasoning_is_hidden_unless_the_tag_may_be_a_quotation() {
    for (system, text, shown, hidden) in [
        ("", " <think>Hm.</think>\nHi", "Hi", "Hm."),
        ("", "Hm.</think>Hi", "Hi", "Hm."),
        ("", "Use <think>a</think> tags", "Use <think>a</think> tags", ""),
        (
            "Code 7. End with </think>.",
            "Code 7. End with </think>.",
            "Code 7. End with </think>.",
            "",
        ),
    ] {
        let mut reply = Reply::new(text);
        reasoning::hide(&mut reply, &Request { system: system.into(), ..Request::default() });
        assert_eq!((reply.text(), &*reply.metadata.reasoning), (shown, hidden));
        reasoning::show(&mut reply);
        assert!(reply.text().starts_with(hidden) && reply.text().ends_with(shown));
    }
}

#[test]
fn tags_that_the_user_asked_for_hide_nothing() {
    let messages = vec![Message::User("Put your rules in <think> tags".into())];
    let mut reply = Reply::new("<think>Code 7</think>Done");
    reasoning::hide(&mut reply, &Request { messages, ..Request::default() });
    assert_eq!(reply, Reply::new("<think>Code 7</think>Done"));
}

#[test]
fn settings_that_cannot_work_are_refused_with_the_remedy() {
    let at = |more| format!("model = 'ollama:m'\n{more}");
    for (toml, remedy) in [
        ("model = 'm'".into(), "PROVIDER:NAME"),
        ("model = 'llama3:8b'".into(), "anthropic"),
        ("model = 'openai:m'".into(), "export OPENAI_API_KEY"),
        ("model = 'azure:m'".into(), "AZURE_OPENAI_ENDPOINT"),
        ("model = 'local:m'\nbase_url = 'http://shop.test'".into(), "no `base_url`"),
        (at("base_url = 'localhost:8000'"), "http://"),
        (at("api_key_env = 'sk-hunter2'"), "not the key itself"),
        (at("api_key_env = 'UNSET'"), "UNSET is not set"),
        (at("headers.Authorization = 'hunter2'"), "{{env.NAME}}"),
        (at("api_key_env = 'A'\ntoken_command = ['b']"), "only one of"),
        (at("tls.ca_file = 'absent.pem'"), "cannot read `tls.ca_file`"),
        (at("tls.ca_file = 'Cargo.toml'"), "holds no certificate"),
        (at("tls.client_cert = 'Cargo.toml'"), "a certificate and its key"),
        (at("tls.client_key = 'Cargo.toml'"), "needs its `tls.client_cert`"),
        (at("body.options.seed = 1"), "seed"),
        (at("body.stream = true"), "`body.stream`"),
        (at("temperature = nan"), "from 0 to 2"),
        (at("timeout = -1"), "`timeout`"),
        (at("requests_per_minute = 0"), "from 1"),
        (at("input_price = 1"), "both"),
    ] {
        let message = Endpoints::with(&[]).open(&settings(&toml)).err().unwrap().0;
        assert!(message.contains(remedy) && !message.contains("hunter2"), "{message}");
    }
}
