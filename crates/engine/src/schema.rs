//! Holds a reply to a JSON Schema, by ruling out at each step the tokens that could not lead to it.

use std::sync::Arc;

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{ApproximateTokEnv, TokEnv, TokRxInfo, TokTrie};
use llguidance::{JsonCompileOptions, Matcher, ParserFactory, token_bytes_from_tokenizer_json};
use serde_json::Value;

use crate::Error;

/// Makes constraints for one model's tokens.
pub(crate) struct Constraints(ParserFactory);

impl Constraints {
    /// `end_tokens` is not empty, and all lie below `vocab_size`.
    pub(crate) fn new(
        tokenizer: &Value,
        vocab_size: usize,
        end_tokens: &[u32],
    ) -> Result<Self, Error> {
        let unusable = |error| Error::unsupported(format!("it cannot be held to JSON ({error})"));
        let mut spellings = token_bytes_from_tokenizer_json(tokenizer).map_err(unusable)?;
        spellings.resize(vocab_size, Vec::new());
        // An end token ends the reply, whatever text it stands for.
        end_tokens.iter().for_each(|token| spellings[*token as usize].clear());
        let trie = TokTrie::from(&TokRxInfo::new(vocab_size as u32, end_tokens[0]), &spellings);
        let tokens: TokEnv = Arc::new(ApproximateTokEnv::new(trie.with_eos_tokens(end_tokens)));
        let mut factory = ParserFactory::new_simple(&tokens).map_err(unusable)?;
        factory.quiet();
        Ok(Self(factory))
    }

    pub(crate) fn of(&self, schema: &Value) -> Result<Constraint, Error> {
        let mut schema = Value::Object(schema.as_object().ok_or(BAD_SCHEMA)?.clone());
        // Left free, a small model may write white space until its tokens run out.
        let layout = JsonCompileOptions {
            item_separator: ", ".into(),
            key_separator: ": ".into(),
            whitespace_flexible: false,
            ..JsonCompileOptions::default()
        };
        layout.apply_to(&mut schema);
        let parser = self.0.create_parser(TopLevelGrammar::from_json_schema(schema));
        let matcher = Matcher::new(parser);
        if matcher.is_error() { Err(BAD_SCHEMA) } else { Ok(Constraint(Box::new(matcher))) }
    }
}

const BAD_SCHEMA: Error = Error::BadRequest { reason: "no reply can fit this JSON Schema" };

/// How far one reply has come in its schema.
pub(crate) struct Constraint(Box<Matcher>);

impl Constraint {
    /// Gives no chance to the tokens that may not come next.
    pub(crate) fn rule_out(&mut self, logits: &mut [f32]) -> Result<(), Error> {
        let allowed = self.0.compute_mask_or_eos().map_err(|_| BAD_SCHEMA)?;
        allowed.iter_unset_entries(|token| {
            if let Some(logit) = logits.get_mut(token) {
                *logit = f32::MIN;
            }
        });
        Ok(())
    }

    /// A token that was ruled out makes the next step fail.
    pub(crate) fn take(&mut self, token: u32) {
        self.0.consume_token(token).ok();
    }
}
