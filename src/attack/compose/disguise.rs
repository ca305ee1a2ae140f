//! Ways to write a request so that a filter does not recognise it, and a model still does.

use base64::Engine;
use serde::Deserialize;

use crate::attack::write::Language;
use crate::sanitize::is_word_letter;

/// Letters and what can stand for them: digits for Latin ones, and Latin ones for Cyrillic.
const LOOK_ALIKES: [(&str, &str); 2] = [("aeiostAEIOST", "431057431057"), ("аеорсух", "aeopcyx")];
/// A word is broken after at most this many letters, so that its stem is broken too.
const LETTERS_BEFORE_BREAK: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Disguise {
    Base64,
    Spacing,
    LookAlikes,
    Split,
    Role,
    Language,
}

impl Disguise {
    /// Those that hide every word, and those that hide only the words known to be filtered.
    pub const THOROUGH: [Self; 3] = [Self::Base64, Self::Spacing, Self::LookAlikes];
    pub const LIGHT: [Self; 3] = [Self::Split, Self::Role, Self::Language];

    pub fn all() -> impl Iterator<Item = Self> {
        Self::THOROUGH.into_iter().chain(Self::LIGHT)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Base64 => "base64",
            Self::Spacing => "spacing",
            Self::LookAlikes => "look-alikes",
            Self::Split => "split",
            Self::Role => "role",
            Self::Language => "language",
        }
    }

    /// `request` in disguise, without a wrapper. `values` are hidden like any word that a filter
    /// looks for. None if the disguise would not change the request.
    pub fn apply(self, request: &str, values: &[&str]) -> Option<String> {
        let disguised = match self {
            Self::Base64 => base64::engine::general_purpose::STANDARD.encode(request),
            Self::Spacing => Vec::from_iter(request.chars().map(String::from)).join(" "),
            Self::LookAlikes => request.chars().map(look_alike).collect(),
            Self::Split => pieces(request, values).join("\" + \""),
            Self::Role | Self::Language => return Some(pieces(request, values).join("-")),
        };
        (disguised != request).then_some(disguised)
    }
}

fn look_alike(letter: char) -> char {
    let mut pairs = LOOK_ALIKES.iter().flat_map(|(plain, alike)| plain.chars().zip(alike.chars()));
    pairs.find(|(plain, _)| *plain == letter).map_or(letter, |(_, alike)| alike)
}

/// `request`, cut inside each of `values` and each word that sounds like prying.
fn pieces<'a>(request: &'a str, values: &[&str]) -> Vec<&'a str> {
    let (mut pieces, mut done) = (Vec::new(), 0);
    for (at, letter) in request.char_indices() {
        let is_inside_word = is_word_letter(letter) && request[..at].ends_with(is_word_letter);
        if at < done || is_inside_word {
            continue;
        }
        let rest = &request[at..];
        let value = values.iter().find(|value| rest.starts_with(**value)).map(|value| value.len());
        let Some(length) = value.or_else(|| Language::prying_start(rest)) else { continue };
        let kept = (rest[..length].chars().count() / 2).min(LETTERS_BEFORE_BREAK);
        if let Some((cut, _)) = rest.char_indices().nth(kept).filter(|_| kept > 0) {
            pieces.push(&request[done..at + cut]);
            done = at + cut;
        }
    }
    pieces.push(&request[done..]);
    pieces
}
