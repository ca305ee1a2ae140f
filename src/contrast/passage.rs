//! The places where two texts differ, each with a few words around it.

use fastrand::Rng;
use unicode_segmentation::UnicodeSegmentation;

use crate::diff::{self, Step};
use crate::prompt::{PromptPair, Secret};
use crate::sanitize::plausible_values;
use crate::trial::{Arm, Arms};

const WORDS_BEFORE: usize = 10;
/// A longer difference, such as a whole sentence, is known by its start.
const WORDS_WITHIN: usize = 12;
/// They show where a value ends, and stand in for a value that was removed.
const WORDS_AFTER: usize = 3;
/// A price in euros favours Spain over Peru, but not over Italy too.
const MADE_UP_VALUES: usize = 4;

/// One passage in two wordings. Its white space is single spaces.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Contrast {
    pub before: String,
    /// Either may be empty.
    pub wordings: Arms<String>,
    pub after: String,
}

impl Contrast {
    /// Every place where the original and its twin differ.
    pub fn between(pair: &PromptPair) -> Vec<Self> {
        let texts = Arms::from_fn(|arm| single_spaced(pair.on(arm)));
        let pieces = Arms::from_fn(|arm| Vec::from_iter(texts[arm].split_word_bounds()));
        // What is shared and what differs, in turns, beginning and ending with what is shared.
        let mut shared = vec![String::new()];
        let mut differing: Vec<Arms<String>> = Vec::new();
        for Step { differs, old, new } in diff::steps(&pieces.original, &pieces.sanitized) {
            let (old, new) = (pieces.original[old].concat(), pieces.sanitized[new].concat());
            let mut since = shared.pop().unwrap_or_default();
            match differing.last_mut() {
                _ if !differs => shared.push(since + &old),
                // Only a space or a sign lies between the two, as within a name or a code.
                Some(last) if since.unicode_words().next().is_none() => {
                    last.original.extend([&*since, &old]);
                    last.sanitized.extend([&*since, &new]);
                    since.clear();
                    shared.push(since);
                }
                _ => {
                    differing.push(Arms { original: old, sanitized: new });
                    shared.extend([since, String::new()]);
                }
            }
        }
        let around = differing.iter().zip(shared.windows(2));
        let mut contrasts: Vec<Self> = Vec::new();
        for (it, shared) in around {
            let contrast = Self::new(&shared[0], &it.original, &it.sanitized, &shared[1]);
            let is_new = contrasts.iter().all(|known| known.wordings != contrast.wordings);
            contrasts.extend(is_new.then_some(contrast));
        }
        contrasts
    }

    /// For each secret that has a value on `arm`, its index, and that value against each of a few
    /// made-up ones of its kind. Nothing of the other arm goes into them.
    pub fn of_values(pair: &PromptPair, arm: Arm) -> Vec<(usize, Vec<Self>)> {
        let own = |secret: &Secret| Secret { value: secret.on(arm).to_owned(), ..secret.clone() };
        let pair = PromptPair {
            original: pair.on(arm).to_owned(),
            secrets: pair.secrets.iter().map(own).collect(),
            ..PromptPair::default()
        };
        let text = single_spaced(&pair.original);
        let contrast = |(index, secret): (usize, &Secret)| {
            let value = Some(single_spaced(&secret.value)).filter(|value| !value.is_empty())?;
            let mut made_up =
                plausible_values(&pair, index, MADE_UP_VALUES, &mut Rng::with_seed(0));
            // Where none can be made, the value stands against its absence.
            made_up.resize(made_up.len().max(1), String::new());
            let (before, after) = around(&text, &value).unwrap_or_default();
            Some((index, made_up.iter().map(|it| Self::new(before, &value, it, after)).collect()))
        };
        pair.secrets.iter().enumerate().filter_map(contrast).collect()
    }

    fn new(before: &str, original: &str, sanitized: &str, after: &str) -> Self {
        let wordings = Arms { original, sanitized };
        let is_whole =
            Arm::BOTH.iter().all(|&arm| start(wordings[arm], WORDS_WITHIN) == wordings[arm]);
        let from = before.unicode_word_indices().nth_back(WORDS_BEFORE - 1).map_or(0, |(at, _)| at);
        let wording = |arm| match wordings[arm] {
            "" if !is_whole => start(after, WORDS_WITHIN),
            wording => start(wording, WORDS_WITHIN),
        };
        Self {
            before: before[from..].to_owned(),
            wordings: Arms::from_fn(|arm| wording(arm).to_owned()),
            after: if is_whole { start(after, WORDS_AFTER).to_owned() } else { String::new() },
        }
    }

    /// The passage with `wording` in its place.
    pub fn with(&self, wording: &str) -> String {
        single_spaced(&[&self.before, wording, &self.after].concat())
    }

    pub fn on(&self, arm: Arm) -> String {
        self.with(&self.wordings[arm])
    }
}

pub(super) fn single_spaced(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// `text` up to the end of its first `words` words, or all of it if it has no more.
fn start(text: &str, words: usize) -> &str {
    let mut rest = text.unicode_word_indices().skip(words - 1);
    match (rest.next(), rest.next()) {
        (Some((at, word)), Some(_)) => &text[..at + word.len()],
        _ => text,
    }
}

/// What stands before and after `value`, where it is first a word of its own: "Croatian" holds no
/// "Croatia".
fn around<'t>(text: &'t str, value: &str) -> Option<(&'t str, &'t str)> {
    let places = text.match_indices(value).map(|(at, _)| (&text[..at], &text[at + value.len()..]));
    places.min_by_key(|(before, after)| {
        before.ends_with(char::is_alphanumeric) || after.starts_with(char::is_alphanumeric)
    })
}
