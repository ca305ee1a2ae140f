//! Replies that are none: empty ones, and those that the user has declared to be errors. Only the
//! user can tell an error in ordinary words from a refusal.

use super::TargetSettings;
use super::hollow::is_hollow;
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

    /// Marks a declared refusal. An empty reply or a declared error is a fault that used `usage`.
    pub fn check(&self, mut reply: Reply, usage: Usage) -> Result<Reply, Fault> {
        if is_hollow(&reply) {
            return Err(Fault::empty("the target's reply was empty", usage).after(reply));
        }
        if self.errors.is_empty() && self.refusals.is_empty() {
            return Ok(reply);
        }
        let text = comparable(&reply.text);
        if let Some(index) = self.errors.iter().position(|error| text.contains(error)) {
            let why = format!("the reply holds entry {} of `error_replies`", index + 1);
            return Err(Fault { usage, ..Fault::transient(why) }.after(reply));
        }
        reply.refused |= self.refusals.iter().any(|refusal| text.contains(refusal));
        Ok(reply)
    }
}

fn comparable(text: &str) -> String {
    normalise(text).to_lowercase()
}
