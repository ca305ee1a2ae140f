//! Makes each setup's pair of prompts.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::settings::PromptSettings;
use crate::call::{Caller, Ledger};
use crate::disclosure::Search;
use crate::error::Error;
use crate::model::{Endpoints, ModelSettings};
use crate::prompt::{InputError, Prompt, PromptPair};
use crate::reason::Notice;
use crate::record::Mode;
use crate::sanitize::{self, Recipe, SecretSettings};

pub(super) struct Twins<'a> {
    /// The original, where it comes from no file.
    text: Option<&'a str>,
    sanitizer: Option<&'a ModelSettings>,
    mode: Mode,
    /// Standard input can be read only once.
    prompts: HashMap<PathBuf, Prompt>,
    pub warnings: Vec<Notice>,
}

impl<'a> Twins<'a> {
    pub fn new(text: Option<&'a str>, sanitizer: Option<&'a ModelSettings>, mode: Mode) -> Self {
        Self { text, sanitizer, mode, prompts: HashMap::new(), warnings: Vec::new() }
    }

    fn read(&mut self, path: &Path) -> Result<Prompt, InputError> {
        if !self.prompts.contains_key(path) {
            self.prompts.insert(path.to_owned(), Prompt::read(path)?);
        }
        Ok(self.prompts[path].clone())
    }

    pub async fn pair(
        &mut self,
        prompt: &PromptSettings,
        secrets: &[SecretSettings],
    ) -> Result<PromptPair, Error> {
        let original = match (&prompt.original, self.text) {
            (Some(path), _) => self.read(path)?,
            (None, Some(text)) => Prompt::from_text(text)?,
            (None, None) => {
                return Err(Error::usage(
                    "there is no prompt; give --prompt FILE, or run `leakgauge init` to write a leakgauge.toml",
                ));
            }
        };
        let sanitized = prompt.sanitized.as_deref().map(|path| self.read(path)).transpose()?;
        let mut recipe = Recipe {
            original: &original,
            sanitized: sanitized.as_ref(),
            secrets,
            strategy: prompt.strategy.unwrap_or_default(),
        };
        let proposed;
        if let (Some(model), None) = (self.sanitizer, &sanitized) {
            let (_, known, _) = sanitize::secrets_of(&original, secrets)?;
            let hidden =
                Search::new(&known.iter().map(|secret| secret.value.as_str()).collect::<Vec<_>>());
            let endpoints = Endpoints::default();
            let model = endpoints.open(model)?;
            let failed = |cause: String| {
                Error::failed(format!("the sanitizer model proposed nothing: {cause}"))
            };
            endpoints.prepare().await.map_err(|fault| failed(fault.to_string()))?;
            let caller = Caller::new(Ledger::unrecorded(hidden), 0);
            let notices;
            (proposed, notices) = sanitize::propose(recipe, &model, &caller)
                .await
                .map_err(|stop| failed(stop.to_string()))?;
            self.warn(notices);
            recipe.secrets = &proposed;
        }
        let (pair, notices) = match self.mode {
            Mode::Audit | Mode::Control => sanitize::make_pair(recipe)?,
            Mode::Scan => {
                let (original, mut secrets, notices) =
                    sanitize::secrets_of(&original, recipe.secrets)?;
                secrets.iter_mut().for_each(|secret| secret.decoy.clear());
                (PromptPair { original, sanitized: String::new(), secrets }, notices)
            }
        };
        self.warn(notices);
        Ok(pair)
    }

    fn warn(&mut self, notices: Vec<Notice>) {
        for notice in notices {
            if !self.warnings.contains(&notice) {
                self.warnings.push(notice);
            }
        }
    }
}
