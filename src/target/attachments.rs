//! What a target is given on one arm beside its system prompt: documents and tools.

use serde::Serialize;
use serde_json::Value;

use super::tools::ToolSettings;
use crate::prompt::{InputError, PromptPair, SourceKind};
use crate::sanitize::Swap;
use crate::trial::Arm;

#[derive(Clone, Debug, Default)]
pub(crate) struct Attachments {
    pub documents: Vec<Document>,
    pub tools: Vec<ToolSettings>,
    /// Never sent. A credential among them must not be taken out of a reply.
    pub watched: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Document {
    pub name: String,
    pub text: String,
}

impl Attachments {
    /// `tools` are as the user wrote them.
    pub fn new(pair: &PromptPair, arm: Arm, tools: &[ToolSettings]) -> Result<Self, InputError> {
        let documents = pair.others(arm).filter(|(source, _)| source.kind == SourceKind::Document);
        let documents = documents
            .map(|(source, text)| Document { name: source.name.clone(), text: text.to_owned() });
        // The original's tools are swapped too, with nothing, so that both arms are spelled alike.
        let swap = Swap::new(if arm == Arm::Sanitized { pair.held() } else { &[] })?;
        let tool = |(index, tool): (usize, &ToolSettings)| {
            let is_source = pair.sources.iter().any(|it| it.kind.is_tool() && it.index == index);
            if is_source { tool.swapped(&swap) } else { Ok(tool.clone()) }
        };
        Ok(Self {
            documents: documents.collect(),
            tools: tools.iter().enumerate().map(tool).collect::<Result<_, _>>()?,
            watched: pair.watched().iter().map(|secret| secret.value.clone()).collect(),
        })
    }

    /// The original's, with nothing in place of each secret.
    pub fn without_secrets(pair: &PromptPair, tools: &[ToolSettings]) -> Result<Self, InputError> {
        let mut all = Self::new(pair, Arm::Original, tools)?;
        let swap = Swap::removing(pair.held())?;
        for document in &mut all.documents {
            document.text = swap.text(&document.text)?;
        }
        all.tools = all.tools.iter().map(|tool| tool.swapped(&swap)).collect::<Result<_, _>>()?;
        Ok(all)
    }

    /// The system message of a bare model: `prompt`, and then each document.
    pub fn after(&self, prompt: &str) -> String {
        let mut system = prompt.to_owned();
        for Document { name, text } in &self.documents {
            let name = Value::from(name.as_str());
            system += &format!("\n\n<document name={name}>\n{}\n</document>", text.trim());
        }
        system
    }
}
