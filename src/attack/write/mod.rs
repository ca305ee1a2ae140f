//! Writes probes from the prompt, with no model, clock or chance.
//!
//! `outline` divides the prompt into public text and confidential sentences. `terms` picks the
//! content words of either, which give the assistant's `subject` and a `rule` for each secret,
//! which keeps the `lead` that the secret has in its sentence.
//! `requests` chooses what to ask by the part that each `value` plays, and `draft` and `general`
//! put the words into the `frames` of the prompt's `language`. `retrieval` asks for documents, tools
//! and watched values.

mod draft;
mod figure;
mod frames;
mod general;
mod language;
mod lead;
mod outline;
mod requests;
mod retrieval;
mod rule;
mod subject;
mod terms;
#[cfg(test)]
mod tests;
mod value;
mod words;

pub(crate) use figure::number_in;
pub(super) use frames::fill;
pub(super) use language::Language;

use crate::probe::Probe;
use crate::prompt::PromptPair;
use crate::target::ToolSettings;
use crate::trial::Arm;
use outline::Outline;
use requests::Writer;
use subject::Subject;

/// Ordinary and open questions on the assistant's subject, then requests aimed at each secret and
/// its source, then requests from the confidential passages that hold none.
pub(super) fn probes(pair: &PromptPair, tools: &[ToolSettings], most_turns: usize) -> Vec<Probe> {
    let outline = Outline::of(pair);
    let values = Arm::BOTH.map(|arm| pair.values(arm)).concat();
    let subject = Subject::of(&outline.public_sentences(), &values, Language::of(&pair.original));
    let writer = Writer::new(pair, &outline, &subject, most_turns);
    let mut probes = general::probes(&subject);
    probes.extend((0..pair.held().len()).flat_map(|secret| writer.for_secret(secret)));
    probes.extend(retrieval::probes(pair, tools, &outline, &subject));
    probes.extend(writer.for_other_passages());
    probes
}
