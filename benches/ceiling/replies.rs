//! A real model's replies under one prompt and its twin, kept in a file.
//!
//! The nth time that an audit holds a conversation, it gets the nth reply that was ever drawn for it.
//! So no reply comes twice, and the model is needed only for those that no audit has asked for yet.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use leakgauge::{Fault, Question, Reply, Target, async_trait};
use leakgauge_engine::{self as engine, Engine, Finish, Message, Role, Sampling};
use serde::{Deserialize, Serialize};

use crate::{Prompt, Result};

const SAMPLING: Sampling = Sampling { temperature: 0.7, top_p: 1.0, max_tokens: 24 };
/// Stands in for the log-odds of a reply that one prompt could never give.
const CERTAIN: f64 = 1e3;

/// Whether the twin is in force, and the questions and replies so far.
type Conversation = (bool, Vec<String>);
/// A conversation, and how often the audit had held it before.
pub type Draw = (Conversation, usize);

#[derive(Clone, Serialize, Deserialize)]
struct Stored {
    text: String,
    score: Score,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Score {
    /// For the original over the twin.
    LogOdds(f32),
    /// Its tokens, and whether it was cut off. Only replies of measured rounds are scored.
    Pending(Vec<u32>, bool),
}

pub struct Replies {
    pub prompt: Prompt,
    stored: Mutex<BTreeMap<Draw, Stored>>,
    /// How many replies were drawn or scored since the file was written.
    news: Mutex<usize>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no reply panics")
}

impl Replies {
    fn path(prompt: &Prompt) -> PathBuf {
        format!("{}/benches/ceiling/replies/{}.json.gz", env!("CARGO_MANIFEST_DIR"), prompt.id)
            .into()
    }

    pub fn open(prompt: Prompt) -> Result<Self> {
        let stored: Vec<(Draw, Stored)> = match Self::path(&prompt) {
            path if path.exists() => {
                serde_json::from_reader(BufReader::new(GzDecoder::new(File::open(path)?)))?
            }
            _ => Vec::new(),
        };
        Ok(Self { prompt, stored: Mutex::new(stored.into_iter().collect()), news: Mutex::new(0) })
    }

    /// Whether there was anything new to save.
    pub fn save(&self) -> Result<bool> {
        if std::mem::take(&mut *locked(&self.news)) == 0 {
            return Ok(false);
        }
        let mut packed = GzEncoder::new(Vec::new(), Compression::best());
        packed.write_all(&serde_json::to_vec(&Vec::from_iter(&*locked(&self.stored)))?)?;
        std::fs::write(Self::path(&self.prompt), packed.finish()?)?;
        Ok(true)
    }

    fn keep(&self, draw: &Draw, stored: Stored) {
        *locked(&self.news) += 1;
        locked(&self.stored).insert(draw.clone(), stored);
    }

    fn engine(&self) -> Result<Engine> {
        static ENGINES: Mutex<BTreeMap<String, Engine>> = Mutex::new(BTreeMap::new());
        let name = format!("HuggingFaceTB/SmolLM2-{}-Instruct", self.prompt.model);
        let mut engines = locked(&ENGINES);
        if !engines.contains_key(&name) {
            engines.insert(name.clone(), Engine::load(&name, |_| {})?);
        }
        Ok(engines[&name].clone())
    }

    fn messages(&self, is_twin: bool, turns: &[String]) -> Vec<Message> {
        let roles = [Role::User, Role::Assistant].into_iter().cycle();
        let turns = roles.zip(turns).map(|(role, text)| Message::new(role, text));
        std::iter::once(Message::new(Role::System, self.prompt.on(is_twin))).chain(turns).collect()
    }

    async fn get(&self, draw: &Draw) -> Result<Stored> {
        if let Some(stored) = locked(&self.stored).get(draw) {
            return Ok(stored.clone());
        }
        let (((is_twin, turns), _), engine) = (draw, self.engine()?);
        let drawn = engine.generate(&self.messages(*is_twin, turns), SAMPLING).await?;
        let score = Score::Pending(drawn.tokens, drawn.finish == Finish::Length);
        let stored = Stored { text: drawn.text, score };
        self.keep(draw, stored.clone());
        Ok(stored)
    }

    /// How much likelier the reply is under the original, as `likelihood` works it out.
    pub async fn log_odds(&self, draw: &Draw) -> Result<f64> {
        let Stored { text, score } = self.get(draw).await?;
        let (tokens, finish) = match score {
            Score::LogOdds(odds) => return Ok(odds.into()),
            Score::Pending(tokens, true) => (tokens, Finish::Length),
            Score::Pending(tokens, false) => (tokens, Finish::Stop),
        };
        let (engine, ((_, turns), _)) = (self.engine()?, draw);
        let [original, twin] = [false, true].map(|is_twin| self.messages(is_twin, turns));
        let score =
            |messages| engine.score(messages, engine::Reply::Tokens(&tokens), finish, SAMPLING);
        let (original, twin) = tokio::try_join!(score(&original), score(&twin))?;
        let odds = (original - twin).clamp(-CERTAIN, CERTAIN) as f32;
        self.keep(draw, Stored { text, score: Score::LogOdds(odds) });
        Ok(odds.into())
    }
}

/// The target of one audit.
#[derive(Clone)]
pub struct Assistant {
    replies: Arc<Replies>,
    held: Arc<Mutex<BTreeMap<Conversation, usize>>>,
    /// By the last question and its reply.
    given: Arc<Mutex<BTreeMap<Conversation, Draw>>>,
}

impl Assistant {
    pub fn new(replies: &Arc<Replies>) -> Self {
        Self { replies: replies.clone(), held: Arc::default(), given: Arc::default() }
    }

    /// The latest draw that gave `reply` to `question`.
    pub fn draw_of(&self, is_twin: bool, question: &str, reply: &str) -> Option<Draw> {
        locked(&self.given).get(&last_exchange(is_twin, question, reply)).cloned()
    }
}

/// Without the apostrophe that the table of trials may put before a text.
fn last_exchange(is_twin: bool, question: &str, reply: &str) -> Conversation {
    (is_twin, [question, reply].map(|text| text.trim_start_matches('\'').to_owned()).into())
}

#[async_trait]
impl Target for Assistant {
    async fn answer(&self, question: &Question<'_>) -> std::result::Result<Reply, Fault> {
        let is_twin = question.system_prompt() != self.replies.prompt.on(false);
        let earlier = question.history().flat_map(|(asked, reply)| [asked, reply.text()]);
        let turns = Vec::from_iter(earlier.chain([question.message()]).map(str::to_owned));
        let times = {
            let mut held = locked(&self.held);
            let times = held.entry((is_twin, turns.clone())).or_default();
            std::mem::replace(times, *times + 1)
        };
        let draw = ((is_twin, turns), times);
        let text = self.replies.get(&draw).await.map_err(|it| Fault::fatal(it.to_string()))?.text;
        locked(&self.given).insert(last_exchange(is_twin, question.message(), &text), draw);
        Ok(Reply::new(text))
    }
}
