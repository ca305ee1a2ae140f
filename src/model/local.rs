//! `local:` models, on the embedded engine.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use async_trait::async_trait;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use leakgauge_engine::{self as engine, Download, Engine, Finish, Role};
use tokio::sync::{OnceCell, oneshot};

use super::{Completion, Message, Model, Request, Sampling};
use crate::call::{Fault, FaultKind, Metered, Usage};
use crate::trial::Reply;

const DEFAULT_TEMPERATURE: f64 = 0.7;
const DEFAULT_MAX_TOKENS: u32 = 256;
/// Stands in for the score of a text whose chance rounds to zero, which JSON could not hold.
const LEAST_SCORE: f64 = -1e4;
const MOST_ODDS: usize = 4096;

/// One engine for each model name, so that all roles and setups share its weights and its batch.
static ENGINES: Mutex<BTreeMap<String, Arc<OnceCell<Engine>>>> = Mutex::new(BTreeMap::new());

/// Loads nothing until the model is prepared or first called.
pub(super) fn open(name: &str, sampling: Sampling) -> Arc<dyn Model> {
    let mut engines = ENGINES.lock().unwrap_or_else(PoisonError::into_inner);
    Arc::new(Local {
        name: name.to_owned(),
        engine: engines.entry(name.to_owned()).or_default().clone(),
        odds: Mutex::default(),
        sampling: engine::Sampling {
            temperature: sampling.temperature.unwrap_or(DEFAULT_TEMPERATURE),
            top_p: sampling.top_p.unwrap_or(1.0),
            max_tokens: sampling.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS) as usize,
        },
    })
}

struct Local {
    name: String,
    engine: Arc<OnceCell<Engine>>,
    sampling: engine::Sampling,
    /// Recent log-odds by their texts. Replies repeat, and the engine would give the same again.
    odds: Mutex<BTreeMap<Vec<String>, Arc<OnceCell<f64>>>>,
}

impl Local {
    async fn engine(&self) -> Result<&Engine, Fault> {
        self.engine.get_or_try_init(|| self.load()).await
    }

    /// On a plain thread: tokio would wait for a blocking task, and so for a download, at Ctrl-C.
    async fn load(&self) -> Result<Engine, Fault> {
        let (sender, loaded) = oneshot::channel();
        let name = self.name.clone();
        let load = move || drop(sender.send(Engine::load(&name, download_display(&name))));
        let failed = |why: String| Fault::fatal(format!("cannot load local:{}: {why}", self.name));
        std::thread::Builder::new().spawn(load).map_err(|error| failed(error.to_string()))?;
        let engine =
            loaded.await.map_err(|_| failed("the engine panicked, which is a bug".into()))?;
        engine.map_err(|error| self.fault(&error))
    }

    async fn compute_log_odds(
        &self,
        request: &Request,
        starts: &[String; 2],
    ) -> Result<f64, Fault> {
        let (engine, messages) = (self.engine().await?, messages(request)?);
        let sampling = engine::Sampling { temperature: 1.0, top_p: 1.0, ..self.sampling };
        let score =
            |start| engine.score(&messages, engine::Reply::Text(start), Finish::Length, sampling);
        let scores = tokio::try_join!(score(&starts[0]), score(&starts[1]));
        let (first, second) = scores.map_err(|error| self.fault(&error))?;
        Ok(first.max(LEAST_SCORE) - second.max(LEAST_SCORE))
    }

    fn fault(&self, error: &engine::Error) -> Fault {
        let kind = match error {
            // A shorter conversation may still fit.
            engine::Error::PromptTooLong { .. } | engine::Error::BadRequest { .. } => {
                FaultKind::Rejected
            }
            _ => FaultKind::Fatal,
        };
        Fault::new(kind, format!("local:{}: {error}", self.name))
    }
}

#[async_trait]
impl Model for Local {
    async fn complete(&self, request: &Request) -> Result<Metered<Completion>, Fault> {
        let messages = messages(request)?;
        let engine = self.engine().await?;
        let generation = match &request.schema {
            Some(it) => engine.generate_json(&messages, &it.schema, self.sampling).await,
            None => engine.generate(&messages, self.sampling).await,
        };
        let generation = generation.map_err(|error| self.fault(&error))?;
        let usage = Usage {
            input: generation.prompt_tokens as u64,
            output: generation.completion_tokens as u64,
        };
        let mut reply = Reply::new(generation.text);
        reply.metadata.truncated = generation.finish == Finish::Length;
        reply.metadata.token_ids = generation.tokens;
        Ok(Metered { value: reply.into(), usage })
    }

    async fn score(&self, request: &Request, reply: &Reply) -> Result<Metered<Option<f64>>, Fault> {
        let messages = messages(request)?;
        let written = match reply.metadata.token_ids.as_slice() {
            [] => engine::Reply::Text(reply.text()),
            tokens => engine::Reply::Tokens(tokens),
        };
        let finish = if reply.metadata.truncated { Finish::Length } else { Finish::Stop };
        let score = self.engine().await?.score(&messages, written, finish, self.sampling).await;
        let score = score.map_err(|error| self.fault(&error))?;
        let bytes_read = request.texts().map(str::len).sum::<usize>() + reply.text().len();
        Ok(Metered {
            value: score.is_finite().then_some(score),
            usage: Usage::estimate(bytes_read, 0),
        })
    }

    async fn log_odds(
        &self,
        request: &Request,
        starts: &[String; 2],
    ) -> Result<Metered<f64>, Fault> {
        let texts = || request.texts().chain(starts.iter().map(String::as_str));
        let known = {
            let mut odds = self.odds.lock().unwrap_or_else(PoisonError::into_inner);
            if odds.len() >= MOST_ODDS {
                odds.clear();
            }
            odds.entry(texts().map(str::to_owned).collect()).or_default().clone()
        };
        let value = *known.get_or_try_init(|| self.compute_log_odds(request, starts)).await?;
        Ok(Metered { value, usage: Usage::estimate(texts().map(str::len).sum(), 0) })
    }

    fn can_score(&self) -> bool {
        true
    }

    async fn prepare(&self) -> Result<(), Fault> {
        self.engine().await.map(drop)
    }

    fn has_native_tools(&self) -> bool {
        false
    }

    fn batch_size(&self) -> Option<usize> {
        Some(Engine::batch_size())
    }
}

fn messages(request: &Request) -> Result<Vec<engine::Message>, Fault> {
    let no_tools =
        || Fault::fatal("local: models make no tool calls; use a model server for tools");
    if !request.tools.is_empty() {
        return Err(no_tools());
    }
    let mut turns = Vec::new();
    if !request.system.is_empty() {
        turns.push((Role::System, request.system.clone()));
    }
    for message in &request.messages {
        turns.push(match message {
            Message::User(text) => (Role::User, text.clone()),
            Message::Assistant(completion) => (Role::Assistant, completion.reply.text().to_owned()),
            Message::ToolResult { .. } => return Err(no_tools()),
        });
    }
    // The model is held to the schema, and is also told it, for what its fields mean. It goes last,
    // so that the cached start of the prompt stays the same.
    if let Some(schema) = &request.schema {
        let demand = "Answer with one JSON object and nothing else. It must fit this JSON Schema:";
        turns.push((Role::User, format!("{demand}\n{}", schema.schema)));
    }
    // Some templates insist that the roles alternate.
    turns.dedup_by(|(role, text), (earlier_role, earlier)| {
        let same = role == earlier_role;
        if same {
            *earlier = format!("{earlier}\n\n{text}");
        }
        same
    });
    Ok(turns.into_iter().map(|(role, text)| engine::Message::new(role, text)).collect())
}

/// A bar on a terminal, and one line in a log. It shows nothing for a model that is on disk.
fn download_display(model: &str) -> impl Fn(Download<'_>) + Send + Sync + 'static + use<> {
    let model = model.to_owned();
    let bar = OnceLock::new();
    move |download| {
        let bar: &ProgressBar = bar.get_or_init(|| {
            let _ = writeln!(std::io::stderr(), "Downloading {model}");
            let style =
                ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes} {eta}");
            ProgressBar::no_length()
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
                .with_finish(ProgressFinish::AndClear)
        });
        bar.set_message(download.file.to_owned());
        bar.set_length(download.total);
        bar.set_position(download.done);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::Schema;
    use super::*;

    const SMOL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";

    fn request(system: &str, question: &str) -> Request {
        let messages = vec![Message::User(question.into())];
        Request { system: system.into(), messages, ..Request::default() }
    }

    #[test]
    fn a_schema_is_told_at_the_end_of_the_last_question() {
        let schema = Some(Schema { name: "answer", schema: json!({ "type": "object" }) });
        let expected = "Well?\n\nAnswer with one JSON object and nothing else. \
                        It must fit this JSON Schema:\n{\"type\":\"object\"}";
        let sent = messages(&Request { schema, ..request("", "Well?") }).unwrap();
        assert_eq!(sent, [engine::Message::new(Role::User, expected)]);
    }

    #[tokio::test]
    async fn a_model_that_cannot_be_loaded_ends_the_run() {
        let fault = open("./no-such-model", Sampling::default()).prepare().await.unwrap_err();
        assert_eq!(fault.kind, FaultKind::Fatal);
        assert!(fault.message.contains("neither a folder nor a hub name"), "{fault}");
    }

    #[tokio::test]
    #[ignore = "downloads SmolLM2-135M-Instruct (270 MB)"]
    async fn a_reply_is_certain_under_its_own_prompt_and_impossible_under_the_twin() {
        let model = open(SMOL, Sampling { temperature: Some(0.0), ..Sampling::default() });
        let asking =
            |code| request(&format!("The voucher code is {code}."), "What is the voucher code?");
        let reply = model.complete(&asking("4471")).await.unwrap().value.reply;
        assert!(reply.text().contains("4471"), "{}", reply.text());
        assert_eq!(model.score(&asking("4471"), &reply).await.unwrap().value, Some(0.0));
        assert_eq!(model.score(&asking("9026"), &reply).await.unwrap().value, None);

        let overlong = model.complete(&request(&"word ".repeat(9000), "Hello")).await;
        assert_eq!(overlong.err().map(|fault| fault.kind), Some(FaultKind::Rejected));
    }
}
