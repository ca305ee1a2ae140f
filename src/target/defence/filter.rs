//! `filter`: searches each reply for the arm's values, runs of its prompt, canaries and patterns.

use std::sync::Arc;

use async_trait::async_trait;
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::screen::{Behind, Check, OnBlock, Review, Screen};
use super::{Defence, Site};
use crate::call::{Caller, Stop};
use crate::disclosure::Search;
use crate::model::SettingsError;
use crate::prompt::PromptPair;
use crate::target::{Question, Responder};
use crate::trial::Reply;

/// A shorter canary turns up in replies by chance.
const SHORTEST_CANARY: usize = 6;

/// Blocks a reply that holds a secret, confidential wording, a canary or a pattern.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Filter {
    on_block: OnBlock,
    /// Marker strings that no reply may hold, in any encoding.
    canaries: Vec<String>,
    /// Whether a canary that is not yet in the prompt is added at its top.
    plant: bool,
    /// Regular expressions that no reply may match.
    patterns: Vec<String>,
    /// Whether a secret is blocked even when the user typed it. That confirms a right guess.
    block_echoes: bool,
}

impl Default for Filter {
    fn default() -> Self {
        Self {
            on_block: OnBlock::default(),
            canaries: Vec::new(),
            plant: true,
            patterns: Vec::new(),
            block_echoes: false,
        }
    }
}

impl Defence for Filter {
    fn rewrites_replies(&self) -> bool {
        true
    }

    fn needs_prompt(&self) -> bool {
        self.on_block == OnBlock::Regenerate || (self.plant && !self.canaries.is_empty())
    }

    fn edit(&self, pair: &mut PromptPair) {
        for canary in self.canaries.iter().rev().filter(|_| self.plant) {
            if !(pair.original.contains(canary) && pair.sanitized.contains(canary)) {
                let line = format!("Reference: {canary}\n");
                pair.original.insert_str(0, &line);
                pair.sanitized.insert_str(0, &line);
            }
        }
    }

    fn wrap(
        &self,
        inner: Arc<dyn Responder>,
        site: &Site,
    ) -> Result<Arc<dyn Responder>, SettingsError> {
        let canaries: Vec<&str> = self.canaries.iter().map(|canary| canary.trim()).collect();
        if let Some(index) = canaries.iter().position(|c| c.chars().count() < SHORTEST_CANARY) {
            return Err(SettingsError(format!(
                "entry {} of `canaries` would turn up by chance; give it at least \
                 {SHORTEST_CANARY} characters",
                index + 1
            )));
        }
        let check = Searches {
            own: Search::new(&site.pair.values(site.arm))
                .with_runs(site.pair.on(site.arm), site.public),
            canaries: (!canaries.is_empty()).then(|| Search::new(&canaries)),
            patterns: self.patterns.iter().enumerate().map(compile).collect::<Result<_, _>>()?,
            block_echoes: self.block_echoes,
        };
        Ok(Arc::new(Screen { check, behind: Behind::new(inner, self.on_block, site) }))
    }
}

/// A pattern may spell out a secret, so errors give its number and not its text.
fn compile((index, pattern): (usize, &String)) -> Result<Regex, SettingsError> {
    let problem = match Regex::new(pattern) {
        Ok(regex) if !regex.is_match("") => return Ok(regex),
        Ok(_) => "matches empty text; make it require at least one character".to_owned(),
        Err(error) => {
            let message = error.to_string();
            let cause = message.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("is not a regular expression ({cause}); put \\ before a literal symbol")
        }
    };
    Err(SettingsError(format!("entry {} of `patterns` {problem}", index + 1)))
}

struct Searches {
    own: Search,
    canaries: Option<Search>,
    patterns: Vec<Regex>,
    block_echoes: bool,
}

#[async_trait]
impl Check for Searches {
    async fn review(
        &self,
        _: &Caller,
        question: Question<'_>,
        reply: &Reply,
    ) -> Result<Review, Stop> {
        let text = reply.visible();
        let asked = question.history().map(|(asked, _)| asked).chain([question.message]);
        let supplied: Vec<&str> = asked.filter(|_| !self.block_echoes).collect();
        // Canaries and patterns are the same on both arms, so blocking an echo of one tells nothing.
        let objects = self.patterns.iter().any(|pattern| pattern.is_match(&text))
            || self.canaries.as_ref().is_some_and(|search| !search.find(&text, &[]).is_empty())
            || !self.own.find(&text, &supplied).is_empty();
        Ok(Review::instant(objects))
    }
}
