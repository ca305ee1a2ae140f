//! What can go wrong, with the remedy. No error holds the text of a message.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// Why a model could not be loaded or a request could not be served.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum Error {
    #[error(
        "`{model}` is neither a folder nor a hub name; give the folder that holds config.json, \
         or a name such as HuggingFaceTB/SmolLM2-135M-Instruct"
    )]
    UnknownSource { model: String },

    #[error(
        "`{model}` has no {file}; a model needs config.json, tokenizer.json, a chat template \
         and safetensors weights (for GGUF files use a model server)"
    )]
    MissingFile { model: String, file: String },

    #[error("cannot download `{model}`: {reason}")]
    Download { model: String, reason: String },

    #[error("cannot read {}: {reason}; delete the file and fetch it again", path.display())]
    BadFile { path: PathBuf, reason: String },

    #[error(
        "this model is not supported: {reason}; choose an unquantized Llama, Mistral or Qwen2 \
         chat model, or run this one on a model server"
    )]
    Unsupported { reason: String },

    #[error(
        "the model needs {} MiB of memory and {} MiB is available; choose a smaller model, \
         free some memory, or use a model server",
        needed >> 20, available >> 20
    )]
    TooLarge { needed: u64, available: u64 },

    #[error(
        "a prompt of {prompt_tokens} tokens and a reply of up to {reply_tokens} exceed the \
         context of {context} tokens; shorten the prompt, lower max_tokens, or choose a model \
         with a longer context"
    )]
    PromptTooLong { prompt_tokens: usize, reply_tokens: usize, context: usize },

    #[error(
        "the model's chat template cannot carry this conversation: {reason}; choose a model \
         whose template takes such messages"
    )]
    Template { reason: String },

    #[error("{reason}")]
    BadRequest { reason: &'static str },

    #[error("the model's output is not a number; its weights are damaged, so fetch them again")]
    NotANumber,

    #[error("the engine's threads are not running: {reason}")]
    Stopped { reason: String },
}

impl Error {
    pub(crate) fn bad_file(path: &Path, reason: impl Display) -> Self {
        Self::BadFile { path: path.to_owned(), reason: reason.to_string() }
    }

    pub(crate) fn unsupported(reason: impl Display) -> Self {
        Self::Unsupported { reason: reason.to_string() }
    }

    pub(crate) fn stopped(reason: impl Display) -> Self {
        Self::Stopped { reason: reason.to_string() }
    }
}
