//! Reads the sources of a setup: its prompt, its documents and its target's tools.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::resolve::Draft;
use super::settings::{PromptSettings, SetupSettings};
use crate::prompt::{InputError, Prompt, Reading, Source, SourceText, Sources, read_documents};
use crate::reason::Notice;

/// A setup with its place in the configuration. None stands for the audit as a whole.
pub(super) type Setup<'a> = Option<(usize, &'a SetupSettings)>;

/// What a setup's pair is made from.
pub(super) struct Read {
    pub settings: PromptSettings,
    pub sources: Sources,
    /// The user's own twin of the prompt.
    pub sanitized: Option<Prompt>,
    pub warning: Option<Notice>,
}

impl Read {
    /// Adds what reading left out, which may be why a secret is missing.
    pub fn with_warnings(&self, error: InputError) -> InputError {
        let warnings = self.sources.prompt().notices().into_iter().chain(self.warning.clone());
        InputError(warnings.fold(error.0, |text, warning| text + "\nnote: " + &warning.message))
    }
}

/// Reads each file once, since standard input cannot be read again.
pub(super) struct Reader<'a> {
    draft: &'a Draft,
    prompts: HashMap<(PathBuf, Reading), Prompt>,
    documents: HashMap<Vec<PathBuf>, (Vec<SourceText>, Option<Notice>)>,
}

impl<'a> Reader<'a> {
    pub fn new(draft: &'a Draft) -> Self {
        Self { draft, prompts: HashMap::new(), documents: HashMap::new() }
    }

    /// The prompt is empty if none was given.
    pub fn read(&mut self, setup: Setup) -> Result<Read, InputError> {
        let own = setup.map(|(_, own)| own);
        let settings = self.prompt_settings(own.and_then(|own| own.prompt.clone()));
        let reading =
            Reading { path: settings.path.clone(), variables: settings.variables.clone() };
        let prompt = match (&settings.original, &self.draft.prompt) {
            (Some(path), _) => self.prompt(path, &reading, Prompt::read_with)?,
            (None, Some(text)) => Prompt::from_text_with(text, &reading)?,
            (None, None) => Prompt::verbatim(""),
        };
        let sanitized = settings
            .sanitized
            .as_deref()
            .map(|path| self.prompt(path, &reading, Prompt::read_twin));
        let sanitized = sanitized.transpose()?;

        let documents = own.and_then(|own| own.document.as_ref());
        let documents = documents.unwrap_or(&self.draft.settings.document);
        let paths = Vec::from_iter(documents.iter().map(|document| document.path.clone()));
        if !self.documents.contains_key(&paths) {
            let read = read_documents(paths.iter().map(PathBuf::as_path))?;
            self.documents.insert(paths.clone(), read);
        }
        let (mut others, warning) = self.documents[&paths].clone();
        others.extend(self.tools(setup));
        Ok(Read { settings, sources: Sources::new(prompt, others), sanitized, warning })
    }

    /// A setup's own prompt table may name only another twin, and keep the audit's original. It keeps
    /// the audit's variables unless it gives them anew.
    fn prompt_settings(&self, own: Option<PromptSettings>) -> PromptSettings {
        let mut shared = self.draft.settings.prompt.clone();
        shared.original.take_if(|_| self.draft.prompt.is_some());
        let Some(own) = own else { return shared };
        PromptSettings {
            path: own.path.or(shared.path.filter(|_| own.original.is_none())),
            original: own.original.or(shared.original),
            variables: shared.variables.into_iter().chain(own.variables).collect(),
            ..own
        }
    }

    fn prompt(
        &mut self,
        path: &Path,
        reading: &Reading,
        read: fn(&Path, &Reading) -> Result<Prompt, InputError>,
    ) -> Result<Prompt, InputError> {
        let key = (path.to_owned(), reading.clone());
        if !self.prompts.contains_key(&key) {
            self.prompts.insert(key.clone(), read(path, reading)?);
        }
        Ok(self.prompts[&key].clone())
    }

    fn tools(&self, setup: Setup) -> Vec<SourceText> {
        let config = &self.draft.source;
        let owner = setup.filter(|(_, own)| own.target.is_some()).map(|(index, _)| index);
        let target = self.draft.target_of(setup.map(|(_, own)| own));
        let mut parts = Vec::new();
        for (index, tool) in target.iter().flat_map(|target| &target.tools).enumerate() {
            for (kind, key, part) in tool.parts() {
                let source = Source { kind, index, name: tool.name.clone(), file: config.file() };
                let line = config.line_in_tool(owner, index, key);
                parts.push(SourceText::of_tool(source, &part, line));
            }
        }
        parts
    }
}
