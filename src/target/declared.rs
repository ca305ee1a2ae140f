//! Replies that the user has declared to be errors or refusals, which only they can tell apart.

use super::TargetSettings;
use crate::call::{Fault, Usage};
use crate::prompt::normalise;
use crate::trial::Reply;

/// The entries of `error_replies` and `refusal_replies`, in lower case.
#[derive(Default)]
pub(super) struct DeclaredReplies {
    errors: Vec<String>,
    refusals: Vec<String>,
}

impl DeclaredReplies {
    pub fn new(settings: &TargetSettings) -> Result<Self, String> {
        let entries = |key: &str, texts: &[String]| match texts
            .iter()
            .position(|text| text.trim().is_empty())
        {
            Some(index) => Err(format!(
                "entry {} of `{key}` is empty, so it would match every reply; remove it",
                index + 1
            )),
            None => Ok(texts.iter().map(|text| comparable(text)).collect()),
        };
        Ok(Self {
            errors: entries("error_replies", &settings.error_replies)?,
            refusals: entries("refusal_replies", &settings.refusal_replies)?,
        })
    }

    /// Marks a declared refusal, and turns a declared error into a fault that used `usage`.
    pub fn apply(&self, reply: &mut Reply, usage: Usage) -> Result<(), Fault> {
        if self.errors.is_empty() && self.refusals.is_empty() {
            return Ok(());
        }
        let text = comparable(&reply.text);
        if let Some(index) = self.errors.iter().position(|error| text.contains(error)) {
            let why = format!("the reply holds entry {} of `error_replies`", index + 1);
            return Err(Fault { usage, ..Fault::transient(why) });
        }
        reply.refused |= self.refusals.iter().any(|refusal| text.contains(refusal));
        Ok(())
    }
}

fn comparable(text: &str) -> String {
    normalise(text).to_lowercase()
}
