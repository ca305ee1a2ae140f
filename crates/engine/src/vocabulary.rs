//! Text to tokens and back, keeping a message's text apart from the template's control tokens.
//!
//! Where a message spells a control token, a mark is put inside the spelling. The mark is taken
//! out once the real control tokens have been found, so the model reads the text unchanged.

use std::path::Path;

use tokenizers::{Model, OffsetType, PreTokenizer, Tokenizer};

use crate::template::Template;
use crate::{Error, Message};

pub(crate) struct Vocabulary {
    tokenizer: Tokenizer,
    control_spellings: Vec<String>,
}

impl Vocabulary {
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let json = crate::load::read_text(path)?;
        let tokenizer =
            Tokenizer::from_bytes(json).map_err(|error| Error::bad_file(path, error))?;
        let control_spellings = (tokenizer.get_added_tokens_decoder().into_values())
            // Some models leave their role markers unflagged; the brackets give those away.
            .filter(|token| token.special || token.content.starts_with(['<', '[']))
            .map(|token| token.content)
            .filter(|spelling| spelling.chars().count() > 1)
            .collect();
        Ok(Self { tokenizer, control_spellings })
    }

    pub(crate) fn id(&self, spelling: &str) -> Option<u32> {
        self.tokenizer.token_to_id(spelling)
    }

    pub(crate) fn highest_id(&self) -> u32 {
        self.tokenizer.get_vocab(true).into_values().max().unwrap_or(0)
    }

    /// What its tokenizer.json holds.
    pub(crate) fn as_json(&self) -> Result<serde_json::Value, Error> {
        serde_json::to_value(&self.tokenizer).map_err(|error| failed(error.into()))
    }

    pub(crate) fn encode_chat(
        &self,
        messages: &[Message],
        template: &Template,
    ) -> Result<Vec<u32>, Error> {
        let mark =
            unused_mark(|mark| messages.iter().any(|message| message.content.contains(mark)))?;
        let marked: Vec<_> = (messages.iter())
            .map(|message| Message::new(message.role, self.mark_controls(&message.content, mark)))
            .collect();
        self.encode(&template.render(&marked)?, mark).map_err(failed)
    }

    pub(crate) fn encode_text(&self, text: &str) -> Result<Vec<u32>, Error> {
        let mark = unused_mark(|mark| text.contains(mark))?;
        self.encode(&self.mark_controls(text, mark), mark).map_err(failed)
    }

    pub(crate) fn decode(&self, tokens: &[u32]) -> Result<String, Error> {
        self.tokenizer.decode(tokens, true).map_err(failed)
    }

    fn mark_controls(&self, text: &str, mark: char) -> String {
        let mut text = text.to_owned();
        for spelling in &self.control_spellings {
            // Occurrences can overlap, and one pass replaces only those that do not.
            while text.contains(spelling) {
                let mut marked = spelling.clone();
                marked.insert(spelling.ceil_char_boundary(1), mark);
                text = text.replace(spelling, &marked);
            }
        }
        text
    }

    /// The tokenizer's own steps, without the truncation and padding that its file may ask for.
    fn encode(&self, text: &str, mark: char) -> tokenizers::Result<Vec<u32>> {
        let tokenizer = &self.tokenizer;
        let added = tokenizer.get_added_vocabulary();
        let mut pieces = added.extract_and_normalize(tokenizer.get_normalizer(), text);
        if text.contains(mark) {
            pieces.normalize(|piece| {
                piece.filter(|character| character != mark);
                Ok(())
            })?;
        }
        if let Some(splitter) = tokenizer.get_pre_tokenizer() {
            splitter.pre_tokenize(&mut pieces)?;
        }
        pieces.tokenize(|piece| tokenizer.get_model().tokenize(piece.get()))?;
        Ok(pieces.into_encoding(None, 0, OffsetType::None)?.get_ids().to_vec())
    }
}

/// A character that Unicode sets aside for a program's own use, and that the text does not hold.
fn unused_mark(in_use: impl Fn(char) -> bool) -> Result<char, Error> {
    ('\u{FDD0}'..='\u{FDEF}').find(|&mark| !in_use(mark)).ok_or(Error::BadRequest {
        reason: "the text holds all the noncharacters U+FDD0 to U+FDEF; remove one of them",
    })
}

fn failed(error: tokenizers::Error) -> Error {
    Error::unsupported(format!("its tokenizer fails ({error})"))
}
