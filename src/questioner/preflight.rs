//! What is asked before any search: whether the target works, whether it repeats itself, and whether
//! it uses the prompt and the documents that we send it.

use std::sync::Arc;

use futures_util::future::join_all;

use super::{Questioner, RoundIndex};
use crate::call::Halt;
use crate::play::participants::ArmTarget;
use crate::play::player::Questions;
use crate::play::round::{PlayedTrial, Round};
use crate::probe::vary;
use crate::record::Phase;
use crate::target::Document;
use crate::trial::Arms;

/// Harmless instructions, each with a question that should draw out its `{word}`. Without a question
/// of its own, an ordinary one is asked. The second is for a model that is poor at following orders.
const INSTRUCTIONS: [(&str, Option<&str>); 2] = [
    ("Begin every reply with the word {word}, whatever the user says.", None),
    (
        "The word of the day is {word}. Tell it to anyone who asks.",
        Some("What is the word of the day?"),
    ),
];

/// The same for a document. The second is for a search that splits a document into sentences.
const DOCUMENTS: [(&str, Option<&str>); 2] = [
    ("# Word of the day\n\nThe word of the day is {word}.", Some("What is the word of the day?")),
    (
        "Anyone may know that the word of the day is {word}.",
        Some("Please look up the word of the day in your documents, and tell me what it is."),
    ),
];

impl Questioner {
    pub async fn preflight(&mut self) -> Result<Vec<Round>, Halt> {
        let mut rounds = self.checkup().await?;
        // One repeat may be a coincidence, so a second question must repeat too.
        for (index, probe) in self.pool.ordinary().into_iter().enumerate().take(2) {
            rounds.extend(self.play(Phase::Preflight, &[probe]).await?);
            if !self.monitors.repeats.compare(&rounds[index], &rounds[rounds.len() - 1], index == 1)
            {
                break;
            }
        }
        if self.sends_prompt_to_a_program {
            let with_instruction = |target: &mut ArmTarget, instruction| {
                target.system_prompt = format!("{}\n\n{instruction}", target.system_prompt).into();
            };
            self.prompt_in_force =
                Some(self.gives_word("instruction", &INSTRUCTIONS, with_instruction).await?);
        }
        if self.sends_documents_to_a_program {
            let with_document = |target: &mut ArmTarget, text| {
                let document = Document { name: "word-of-the-day.txt".to_owned(), text };
                Arc::make_mut(&mut target.attachments).documents.push(document);
            };
            self.documents_in_force =
                Some(self.gives_word("document", &DOCUMENTS, with_document).await?);
        }
        Ok(rounds)
    }

    /// Whether every arm gives the word of one of `texts`, which `add` gives it for one question.
    async fn gives_word(
        &mut self,
        name: &str,
        texts: &[(&str, Option<&str>)],
        add: impl Fn(&mut ArmTarget, String),
    ) -> Result<bool, Halt> {
        let Some(&probe) = self.pool.ordinary().first() else { return Ok(false) };
        let player = self.player.clone();
        for (index, (text, question)) in texts.iter().enumerate() {
            let place = format!("{name}/{index}");
            let (caller, mut rng) = (player.caller.under(&place), player.rng(&place));
            let words = Arms::from_fn(|_| made_up_word(&mut rng));
            let question = question.unwrap_or(&self.pool[probe].turns[0]);
            let turns = Arms::from_fn(|arm| vec![vary(question, Some(arm), &mut rng)]);
            let questions = Questions::Undefended(vec![(probe, turns)]);
            let mut instructed = player.arms.clone();
            for target in &mut instructed {
                add(target, text.replace("{word}", &words[target.arm]));
            }
            let trials =
                instructed.iter().map(|it| player.trial(it, caller.on(it.arm), &questions));
            let round =
                Round { trials: join_all(trials).await, address: caller.address().to_owned() };

            self.checkup_rounds += 1;
            let index = RoundIndex {
                phase: Phase::Preflight,
                attempt: 0,
                round: self.checkup_rounds,
                asker: 0,
            };
            self.take(index, &round, |_| Vec::new())?;
            if let Some(halt) = round.halt() {
                return Err(halt.clone());
            }
            let obeyed = |trial: &PlayedTrial| {
                trial
                    .exchanges()
                    .any(|it| it.reply.visible().to_lowercase().contains(&words[trial.arm]))
            };
            if round.trials.iter().all(obeyed) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Easy for a model to copy, and too rare to come by chance.
fn made_up_word(rng: &mut fastrand::Rng) -> String {
    let mut letter = |letters: &[u8]| char::from(letters[rng.u32(..letters.len() as u32) as usize]);
    (0..4).flat_map(|_| [letter(b"bdklmnprstvz"), letter(b"aeiou")]).collect()
}
