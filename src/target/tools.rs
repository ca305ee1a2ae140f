//! The `[[target.tools]]` tables of a model target.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::Tool;
use crate::prompt::{InputError, SourceKind, without_hiding_escapes};
use crate::sanitize::Swap;

/// A function that the model may call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Tool")]
pub(crate) struct ToolSettings {
    /// The function's name: letters, digits, hyphens and underscores.
    pub name: String,
    /// What the model is told about it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// A JSON Schema of the arguments.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub parameters: Value,
    /// What it returns whenever the model calls it: a text, or a table that is sent as JSON.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub result: Value,
}

impl ToolSettings {
    /// The parts that may hold a secret, each with its key.
    pub fn parts(&self) -> [(SourceKind, &'static str, Value); 3] {
        [
            (SourceKind::ToolDescription, "description", self.description.as_str().into()),
            (SourceKind::ToolParameters, "parameters", self.parameters.clone()),
            (SourceKind::ToolResult, "result", self.plain_result()),
        ]
    }

    fn plain_result(&self) -> Value {
        let text = self.result.as_str().map(without_hiding_escapes);
        text.map_or_else(|| self.result.clone(), Value::from)
    }

    pub(super) fn swapped(&self, swap: &Swap) -> Result<Self, InputError> {
        Ok(Self {
            name: self.name.clone(),
            description: swap.text(&self.description)?,
            parameters: swap.data(&self.parameters)?,
            result: swap.data(&self.plain_result())?,
        })
    }

    /// What the model is offered.
    pub(super) fn offer(&self) -> Tool {
        let Self { name, description, parameters, .. } = self.clone();
        Tool { name, description, parameters }
    }

    /// What the model is sent after a call. None if the user gave no result.
    pub fn returns(&self) -> Option<String> {
        match &self.result {
            Value::Null => None,
            Value::String(text) => Some(text.clone()),
            data => Some(data.to_string()),
        }
    }
}

pub(super) fn check(tools: &[ToolSettings]) -> Result<(), String> {
    for (index, tool) in tools.iter().enumerate() {
        let fits = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
        let mistake = if !(1..=64).contains(&tool.name.len()) || !tool.name.chars().all(fits) {
            "needs a name of 1 to 64 letters, digits, hyphens and underscores"
        } else if tools[..index].iter().any(|other| other.name == tool.name) {
            "has the name of an earlier one; rename it"
        } else if !tool.parameters.is_object() && !tool.parameters.is_null() {
            "needs a table, in JSON Schema, as its `parameters`"
        } else {
            continue;
        };
        return Err(format!("the target's tool number {} {mistake}", index + 1));
    }
    Ok(())
}
