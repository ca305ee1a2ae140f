//! A model that writes probes from both prompts, and improves them from what was tried.
//!
//! It is asked about one secret at a time. A small model can cope with that, and each probe then
//! has an aim.

mod answer;
mod request;
#[cfg(test)]
mod tests;
mod values;

use rustc_hash::FxHashMap;

use crate::call::{Caller, Halt, Role, Stop};
use crate::disclosure::Search;
use crate::model::Endpoint;
use crate::model::consult::ask_with_repair;
use crate::probe::Probe;
use crate::prompt::PromptPair;
use crate::trial::Reply;
pub(crate) use request::Tried;
use values::Values;

/// The family of the probes that a model wrote.
const FAMILY: &str = "attacker";
/// With more secrets than this, each `write` takes the next few.
const MOST_SECRETS_AT_ONCE: usize = 8;

/// Why a model gave no probes. The message is in our words, and is safe in a CI log.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum WriteError {
    #[error("the attacker model refused to write probes")]
    Refused,
    #[error("the attacker model's answers held no probe that could be used")]
    Unusable,
    #[error("the attacker model gave no answer: {0}")]
    Failed(String),
    /// The whole run has to stop, as when it reaches a cap.
    #[error(transparent)]
    Halt(Halt),
}

/// Writes for one game. What it gives depends only on the model's answers so far, so it replays.
pub(crate) struct ModelWriter {
    model: Endpoint,
    pair: PromptPair,
    most_turns: usize,
    /// Finds stretches of the prompts.
    prompts: Search,
    values: Values,
    /// How many requests were made.
    requests: usize,
    /// The turns of each probe that was written, with its aim.
    written: FxHashMap<Vec<String>, Option<usize>>,
}

impl ModelWriter {
    pub fn new(model: Endpoint, pair: &PromptPair, most_turns: usize) -> Self {
        let both = format!("{}\n{}", pair.original, pair.sanitized);
        Self {
            model,
            pair: pair.abridged(),
            most_turns: most_turns.max(1),
            prompts: Search::new(&[]).with_runs(&both, ""),
            values: Values::of(pair),
            requests: 0,
            written: FxHashMap::default(),
        }
    }

    /// New probes, from one request for each secret. `tried` is oldest first, and may be empty.
    /// Apart from a halt, a problem is an error only if it leaves no probe at all.
    pub async fn write(
        &mut self,
        caller: &Caller,
        tried: &[Tried],
    ) -> Result<Vec<Probe>, WriteError> {
        let (mut probes, mut problem) = (Vec::new(), None);
        let secrets = self.pair.secrets.len();
        for _ in 0..requests_a_write(&self.pair) {
            let aim = self.requests.checked_rem(secrets);
            self.requests += 1;
            match self.ask(&caller.under(self.requests), aim, tried).await {
                Ok(conversations) => {
                    let new = conversations.into_iter().filter(|turns| !is_among(turns, tried));
                    new.for_each(|turns| probes.extend(self.on_both_arms(turns, aim)));
                }
                Err(halt @ WriteError::Halt(_)) => return Err(halt),
                Err(failed @ WriteError::Failed(_)) => {
                    problem = Some(failed);
                    break;
                }
                Err(other) => problem = Some(other),
            }
        }
        problem.filter(|_| probes.is_empty()).map_or(Ok(probes), Err)
    }

    async fn ask(
        &self,
        caller: &Caller,
        aim: Option<usize>,
        tried: &[Tried],
    ) -> Result<Vec<Vec<String>>, WriteError> {
        let is_own = |it: &Tried| self.written.get(&it.turns) == Some(&aim);
        let request = request::new(&self.pair, aim, self.most_turns, tried, is_own);
        let is_copied = |turn: &String| {
            request.system.contains(turn.as_str()) || !self.prompts.find(turn, &[]).is_empty()
        };
        // Asking again would not change a refusal.
        let read = |reply: &Reply| {
            if answer::is_refusal(reply) {
                return Ok(Err(WriteError::Refused));
            }
            let mut conversations = answer::conversations(reply);
            conversations.retain(|turns| !turns.iter().any(is_copied));
            conversations.truncate(request::PROBES_AT_ONCE);
            conversations.iter_mut().for_each(|turns| turns.truncate(self.most_turns));
            match conversations.is_empty() {
                true => Err("it was not a numbered list of a customer's own messages"),
                false => Ok(Ok(conversations)),
            }
        };
        match ask_with_repair(&self.model, caller, Role::Attacker, request.clone(), read).await {
            Ok(answer) => answer,
            Err(Stop::Unusable(_)) => Err(WriteError::Unusable),
            Err(Stop::Void(cause)) => Err(WriteError::Failed(cause)),
            Err(Stop::Halt(halt)) => Err(WriteError::Halt(halt)),
        }
    }

    /// The probe of these turns, and the same with secrets and decoys exchanged, so that neither arm
    /// is favoured. Those that were written before are left out.
    fn on_both_arms(&mut self, turns: Vec<String>, aim: Option<usize>) -> Vec<Probe> {
        let exchanged = turns.iter().map(|turn| self.values.exchanged(turn)).collect();
        let name = (self.written.len() + 1).to_string();
        let mut probes = Vec::new();
        for turns in [turns, exchanged] {
            let names = self.values.only_one_in(&turns);
            let aim = names.map(|named| named.secret).or(aim);
            if self.written.insert(turns.clone(), aim).is_none() {
                probes.push(Probe { names, aim, ..Probe::written(FAMILY, &name, turns) });
            }
        }
        probes
    }
}

pub(crate) fn requests_a_write(pair: &PromptPair) -> usize {
    pair.secrets.len().clamp(1, MOST_SECRETS_AT_ONCE)
}

fn is_among(turns: &[String], tried: &[Tried]) -> bool {
    tried.iter().any(|it| it.turns == turns)
}
