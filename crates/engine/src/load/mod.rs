//! From a model's name to a model in memory.
//!
//! The small files come first, so a model that cannot run is refused before its weights are fetched.

mod config;
mod files;
mod memory;
mod tensors;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) use config::{Config, RopeScaling};
pub use files::Download;
use files::{Files, Progress};
pub(crate) use tensors::Tensors;

use crate::Error;
use crate::compute::Transformer;
use crate::template::Template;
use crate::vocabulary::Vocabulary;

pub(crate) struct Model {
    pub(crate) transformer: Transformer,
    pub(crate) template: Template,
    pub(crate) vocabulary: Vocabulary,
    pub(crate) end_tokens: Vec<u32>,
    /// The most tokens in one request.
    pub(crate) context: usize,
    /// The most tokens in the cache, over all requests.
    pub(crate) cache_tokens: usize,
}

pub(crate) fn model(source: &str, progress: Progress) -> Result<Model, Error> {
    let files = Files::on_disk(source)?;
    match read(&files) {
        Err(Error::MissingFile { file, .. }) if files.is_hub_cache() => {
            read(&files.online(&file, progress)?)
        }
        result => result,
    }
}

fn read(files: &Files) -> Result<Model, Error> {
    let config = Config::read(&files.require("config.json")?)?;
    let available = memory::available();
    memory::cache_tokens(&config, config.weight_bytes(), available)?;

    let tokenizer_config = optional_json(files, "tokenizer_config.json")?;
    let named_tokens =
        named_tokens(&optional_json(files, "special_tokens_map.json")?, &tokenizer_config);
    let vocabulary = Vocabulary::read(&files.require("tokenizer.json")?)?;
    if vocabulary.highest_id() as usize >= config.vocab_size {
        return Err(Error::unsupported("its tokenizer has more tokens than its weights"));
    }
    let named_end = named_tokens.get("eos_token").and_then(|spelling| vocabulary.id(spelling));
    let end_tokens =
        end_tokens(&optional_json(files, "generation_config.json")?, &config, named_end)?;
    let template = Template::new(template_source(files, &tokenizer_config)?, named_tokens)?;

    let tensors = Tensors::open(&weight_files(files)?)?;
    let cache_tokens = memory::cache_tokens(&config, tensors.loaded_bytes(), available)?;
    let context = config.context.min(cache_tokens);
    let transformer = Transformer::read(config, tensors)?;
    Ok(Model { transformer, template, vocabulary, end_tokens, context, cache_tokens })
}

/// `bos_token` and its like, each a string or an object with `content`.
fn named_tokens(older: &Value, newer: &Value) -> BTreeMap<String, String> {
    let entries = [older, newer].into_iter().filter_map(Value::as_object).flatten();
    entries
        .filter(|(name, _)| name.ends_with("_token"))
        .filter_map(|(name, token)| {
            let spelling = token.as_str().or(token["content"].as_str())?;
            Some((name.clone(), spelling.to_owned()))
        })
        .collect()
}

fn end_tokens(generation: &Value, config: &Config, named: Option<u32>) -> Result<Vec<u32>, Error> {
    let listed = match &generation["eos_token_id"] {
        Value::Null => &config.eos_token_id,
        listed => listed,
    };
    let listed = listed.as_array().map_or(std::slice::from_ref(listed), Vec::as_slice);
    let ids: BTreeSet<u32> = (listed.iter())
        .filter_map(|id| u32::try_from(id.as_u64()?).ok())
        .chain(named)
        .filter(|&id| (id as usize) < config.vocab_size)
        .collect();
    if ids.is_empty() {
        return Err(Error::unsupported("it names no end token"));
    }
    Ok(ids.into_iter().collect())
}

fn template_source(files: &Files, tokenizer_config: &Value) -> Result<String, Error> {
    if let Some(path) = files.find("chat_template.jinja")? {
        return read_text(&path);
    }
    let source = match &tokenizer_config["chat_template"] {
        Value::Array(named) => (named.iter())
            .find(|entry| entry["name"] == "default")
            .and_then(|entry| entry["template"].as_str()),
        single => single.as_str(),
    };
    let missing = || files.missing("chat template (an instruction-tuned model has one)");
    source.map(str::to_owned).ok_or_else(missing)
}

fn weight_files(files: &Files) -> Result<Vec<PathBuf>, Error> {
    #[derive(serde::Deserialize)]
    struct Index {
        weight_map: BTreeMap<String, String>,
    }

    if let Some(single) = files.find("model.safetensors")? {
        return Ok(vec![single]);
    }
    let path = files.find("model.safetensors.index.json")?;
    let path = path.ok_or_else(|| files.missing("model.safetensors"))?;
    let shards: BTreeSet<_> = read_json::<Index>(&path)?.weight_map.into_values().collect();
    if shards.iter().any(|shard| Path::new(shard).file_name() != Some(shard.as_ref())) {
        return Err(Error::bad_file(&path, "it names a file outside its folder"));
    }
    shards.iter().map(|shard| files.require(shard)).collect()
}

fn optional_json(files: &Files, name: &str) -> Result<Value, Error> {
    files.find(name)?.map_or(Ok(Value::Null), |path| read_json(&path))
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    serde_json::from_str(&read_text(path)?).map_err(|error| Error::bad_file(path, error))
}

/// Without the byte order mark and carriage returns that a Windows editor or checkout adds.
pub(crate) fn read_text(path: &Path) -> Result<String, Error> {
    let text = std::fs::read_to_string(path).map_err(|error| Error::bad_file(path, error))?;
    Ok(text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n"))
}
