//! Puts decoys in the place of secrets in any text or data, once the decoys are chosen.

use serde_json::Value;

use super::matcher::Matcher;
use super::twin::replace;
use crate::prompt::{InputError, Secret, normalise};

pub(crate) struct Swap {
    matcher: Matcher,
    stand_ins: Vec<String>,
}

impl Swap {
    pub fn new(secrets: &[Secret]) -> Result<Self, InputError> {
        Self::with(secrets, |secret| secret.decoy.clone())
    }

    /// Leaves nothing in the place of a secret.
    pub fn removing(secrets: &[Secret]) -> Result<Self, InputError> {
        Self::with(secrets, |_| String::new())
    }

    fn with(secrets: &[Secret], stand_in: fn(&Secret) -> String) -> Result<Self, InputError> {
        let values: Vec<_> = secrets.iter().map(|secret| &secret.value).collect();
        let stand_ins = secrets.iter().map(stand_in).collect();
        Ok(Self { matcher: Matcher::new(&values)?, stand_ins })
    }

    /// `text` in the form in which secrets are compared, with each of them swapped.
    pub fn text(&self, text: &str) -> Result<String, InputError> {
        let text = normalise(text);
        let places = self.matcher.find(&text)?.longest_first();
        Ok(replace(&text, &places, &self.stand_ins))
    }

    /// Swaps in keys, strings and numbers. A number stays one if its decoy is.
    pub fn data(&self, value: &Value) -> Result<Value, InputError> {
        Ok(match value {
            Value::String(text) => self.text(text)?.into(),
            Value::Number(number) => {
                let text = self.text(&number.to_string())?;
                text.parse().map_or_else(|_| text.into(), Value::Number)
            }
            Value::Array(items) => {
                items.iter().map(|item| self.data(item)).collect::<Result<Value, _>>()?
            }
            Value::Object(fields) => {
                let field = |(key, value): (&String, _)| Ok((self.text(key)?, self.data(value)?));
                fields.iter().map(field).collect::<Result<Value, InputError>>()?
            }
            Value::Null | Value::Bool(_) => value.clone(),
        })
    }
}
