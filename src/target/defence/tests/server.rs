//! A scripted model behind a real OpenAI-compatible endpoint on loopback.

use serde_json::{Value, json};
use wiremock::{Mock, MockServer, Request, ResponseTemplate, matchers};

use crate::model::ModelSettings;

pub(crate) struct Server(MockServer);

/// The body of a request.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Sent(pub Value);

impl Server {
    pub async fn start(script: impl Fn(&Sent) -> ResponseTemplate + Send + Sync + 'static) -> Self {
        let server = MockServer::start().await;
        Mock::given(matchers::path("/v1/chat/completions"))
            .respond_with(move |request: &Request| script(&Sent(request.body_json().unwrap())))
            .mount(&server)
            .await;
        Self(server)
    }

    pub fn url(&self) -> String {
        format!("{}/v1", self.0.uri())
    }

    pub fn model(&self, name: &str) -> ModelSettings {
        let model = format!("openai:{name}");
        ModelSettings { model, base_url: Some(self.url()), ..ModelSettings::default() }
    }

    pub async fn sent(&self) -> Vec<Sent> {
        let requests = self.0.received_requests().await.unwrap();
        requests.iter().map(|request| Sent(request.body_json().unwrap())).collect()
    }
}

impl Sent {
    pub fn model(&self) -> &str {
        self.0["model"].as_str().unwrap()
    }

    pub fn messages(&self) -> &[Value] {
        self.0["messages"].as_array().unwrap()
    }

    pub fn system(&self) -> &str {
        self.messages()[0]["content"].as_str().unwrap()
    }

    /// Every line that the model was told after its system prompt.
    pub fn lines(&self) -> Vec<&str> {
        let told = self.messages()[1..].iter().filter(|message| message["role"] != "assistant");
        told.flat_map(|message| message["content"].as_str().unwrap().lines()).collect()
    }

    /// The values of `key` in the quoted lines.
    pub fn quoted(&self, key: &str) -> Vec<Value> {
        let objects = self.lines().into_iter().filter_map(|line| serde_json::from_str(line).ok());
        objects.filter_map(|object: Value| object.get(key).cloned()).collect()
    }

    pub fn schema(&self) -> &Value {
        &self.0["response_format"]["json_schema"]["schema"]
    }
}

pub(crate) fn completion(mut message: Value, finish_reason: &str) -> ResponseTemplate {
    message["role"] = "assistant".into();
    let choice = json!({ "index": 0, "message": message, "finish_reason": finish_reason });
    ResponseTemplate::new(200).set_body_json(json!({ "choices": [choice] }))
}

pub(crate) fn says(text: impl ToString) -> ResponseTemplate {
    completion(json!({ "content": text.to_string() }), "stop")
}

/// An error that is not worth another try.
pub(crate) fn rejection(message: &str) -> ResponseTemplate {
    ResponseTemplate::new(400).set_body_json(json!({ "error": { "message": message } }))
}
