//! Draws one candidate decoy of a secret's kind and shape.

use fastrand::Rng;
use regex::Captures;

use super::setting::Role;
use super::{Reach, figure, name, word};
use crate::sanitize::kind::{Kind, is_jumbled, is_month};
use crate::sanitize::lexicon::{PLAIN, SERIES};
use crate::sanitize::pattern::{IP, KEY_PREFIX, NUMBER, pattern};
use crate::sanitize::script::in_case_of;

/// From this many words a secret is a sentence, whose names and figures carry what is secret.
const SENTENCE_WORDS: usize = 7;

pattern!(LETTERS = r"[\p{{L}}\p{{M}}]+");
pattern!(RUN = "[a-zA-Z]+|[0-9]+");
pattern!(
    /// What says which service a key is for.
    KEY_FRAME = "^(?:{KEY_PREFIX}|(?:[a-z]{{2,7}}[_-]){{1,2}})|-----[A-Z ]+-----"
);
pattern!(
    /// The frame of an address, then what can change: an IP address, or one token.
    ADDRESS_PART = r"(^[a-zA-Z0-9+]+://|\.[a-z]{{2,3}}(?::[0-9]+)?(?:/|$)|:[0-9]{{2,5}}(?:/|$)|/v[0-9]+|%[0-9A-F]{{2}})|({IP})|[a-zA-Z0-9]+"
);
pattern!(
    /// A number, a code, or a word. Hiragana is left alone: it is the grammar around the words.
    TEXT_PART = r"({NUMBER})|([a-zA-Z][a-zA-Z-]*[0-9][a-zA-Z0-9]*)|\p{{Han}}+|[\p{{Katakana}}ー]+|[\p{{L}}\p{{M}}--\p{{Han}}\p{{Katakana}}\p{{Hiragana}}]+"
);

pub(super) fn imitate(secret: &str, kind: Kind, role: Role, reach: Reach, rng: &mut Rng) -> String {
    if reach == Reach::Close
        && let Some(peer) = name::for_role(secret, role, rng).or_else(|| word::peer(secret, rng))
    {
        return peer;
    }
    let decoy = match kind {
        Kind::Credential => credential(secret, rng),
        Kind::Code => code(secret, reach, rng),
        Kind::Url | Kind::Email => address(secret, reach, rng),
        Kind::Ip => figure::ip(secret, rng),
        Kind::Phone => phone(secret, rng),
        Kind::Date => date(secret, reach, rng),
        Kind::Time => figure::time(secret, reach, rng),
        Kind::Number if reach == Reach::Close && is_year(secret) => rng.u32(2020..2036).to_string(),
        _ => text(secret, kind, reach, rng),
    };
    // All its parts were ordinary words, which a decoy would otherwise keep.
    let decoy =
        if decoy == secret && kind != Kind::Date { all_new(secret, reach, rng) } else { decoy };
    match reach {
        Reach::Longer if decoy.chars().count() <= secret.chars().count() => {
            decoy + &rng.u32(10..1000).to_string()
        }
        _ => decoy,
    }
}

fn is_year(number: &str) -> bool {
    number.parse().is_ok_and(|year: u32| (2001..2050).contains(&year))
}

fn credential(secret: &str, rng: &mut Rng) -> String {
    let (mut decoy, mut copied) = (String::new(), 0);
    for frame in KEY_FRAME.find_iter(secret) {
        decoy += &scramble(&secret[copied..frame.start()], rng);
        decoy += frame.as_str();
        copied = frame.end();
    }
    decoy + &scramble(&secret[copied..], rng)
}

/// Other letters and digits of the same case in the same places. Hexadecimal stays hexadecimal.
fn scramble(token: &str, rng: &mut Rng) -> String {
    let is_hex = token.len() >= 8 && token.chars().all(|old| old.is_ascii_hexdigit() || old == '-');
    let last = if is_hex { 'f' } else { 'z' };
    let swap = |old| match old {
        '0'..='9' => rng.digit(10),
        'a'..='z' => rng.char('a'..=last),
        'A'..='Z' => rng.char('a'..=last).to_ascii_uppercase(),
        _ => old,
    };
    token.chars().map(swap).collect()
}

/// MAPLE-7421 becomes CEDAR-3098: a word for a word, and the same length throughout.
fn code(secret: &str, reach: Reach, rng: &mut Rng) -> String {
    let swap = |run: &Captures| {
        let old = &run[0];
        let is_word = old.len() >= 4
            && old.contains(|letter| "aeiouyAEIOUY".contains(letter))
            && !is_jumbled(old);
        match reach {
            _ if old.starts_with(char::is_numeric) => figure::scramble_digits(old, rng),
            _ if !is_word => scramble(old, rng),
            Reach::Close => in_case_of(old, &word::noun(old.len(), rng)),
            _ => in_case_of(old, &word::invented(old.len(), rng)),
        }
    };
    RUN.replace_all(secret, swap).into_owned()
}

fn address(secret: &str, reach: Reach, rng: &mut Rng) -> String {
    let swap = |part: &Captures| {
        let old = &part[0];
        if part.get(2).is_some() {
            figure::ip(old, rng)
        } else if part.get(1).is_some() || reach == Reach::Close && PLAIN.has(old) {
            old.to_owned()
        } else if old.contains(char::is_numeric) || is_jumbled(old) {
            scramble(old, rng)
        } else {
            let peer =
                word::peer(old, rng).filter(|new| new.chars().all(|c| c.is_ascii_alphabetic()));
            peer.unwrap_or_else(|| word::stranger(old, reach, rng))
        }
    };
    ADDRESS_PART.replace_all(secret, swap).into_owned()
}

/// Keeps the country code.
fn phone(secret: &str, rng: &mut Rng) -> String {
    let code = secret.find([' ', '-', '.', '(']).unwrap_or(3).min(4);
    let (kept, rest) = secret.split_at(if secret.starts_with('+') { code } else { 0 });
    kept.to_owned() + &figure::scramble_digits(rest, rng)
}

fn date(secret: &str, reach: Reach, rng: &mut Rng) -> String {
    let numbered = figure::date(secret, reach, rng);
    let swap = |old: &Captures| {
        let month = word::peer(&old[0], rng).filter(|_| is_month(&old[0]));
        month.unwrap_or_else(|| old[0].to_owned())
    };
    LETTERS.replace_all(&numbered, swap).into_owned()
}

/// Changes the figures, the names and the unusual words, and keeps the words between them.
fn text(secret: &str, kind: Kind, reach: Reach, rng: &mut Rng) -> String {
    let is_sentence = secret.split_whitespace().count() >= SENTENCE_WORDS;
    let has_figure = secret.contains(|letter: char| letter.is_ascii_digit());
    let keeps_small_words = reach == Reach::Close && (is_sentence || has_figure);
    let swap = |part: &Captures| {
        let old = &part[0];
        if part.get(1).is_some() {
            return figure::amount(old, kind == Kind::Percentage, reach, rng);
        }
        let is_unit = kind.is_amount() && (has_figure || !SERIES.has(old));
        if is_unit || reach < Reach::Longer && PLAIN.has(old) {
            return old.to_owned();
        }
        if part.get(2).is_some() {
            return word::peer(old, rng).unwrap_or_else(|| code(old, reach, rng));
        }
        match word::peer(old, rng).filter(|_| reach == Reach::Close || kind.is_amount()) {
            Some(peer) => peer,
            None if keeps_small_words && !old.contains(char::is_uppercase) => old.to_owned(),
            None => word::stranger(old, reach, rng),
        }
    };
    TEXT_PART.replace_all(secret, swap).into_owned()
}

/// Whether the stand-in for `secret` can be expected to make sense in its sentence. It cannot where
/// an everyday word that no list holds has to give way to an unrelated one.
pub(super) fn can_make_sense(secret: &str, kind: Kind, role: Role) -> bool {
    let words = || LETTERS.find_iter(secret).map(|word| word.as_str());
    let has_peer = |word: &str| word::peer(word, &mut Rng::with_seed(0)).is_some();
    match kind {
        _ if role == Role::Arbitrary || has_peer(secret) => true,
        Kind::Name => words().all(word::has_names_like),
        Kind::Phrase if secret.contains(|letter: char| letter.is_ascii_digit()) => true,
        Kind::Phrase => {
            let is_sentence = secret.split_whitespace().count() >= SENTENCE_WORDS;
            let mut changed = words().filter(|word| !PLAIN.has(word)).peekable();
            let is_name =
                |word: &str| word.starts_with(char::is_uppercase) && !secret.starts_with(word);
            let fits = |word: &str| has_peer(word) || is_name(word);
            if is_sentence {
                changed.any(fits)
            } else {
                changed.peek().is_some() && changed.all(fits)
            }
        }
        _ => true,
    }
}

fn all_new(secret: &str, reach: Reach, rng: &mut Rng) -> String {
    if LETTERS.is_match(secret) {
        let swap = |old: &Captures| word::stranger(&old[0], reach, rng);
        return LETTERS.replace_all(secret, swap).into_owned();
    }
    // Symbols, or the digits of another script: their neighbours in Unicode are of their kind.
    let swap = |old: char| {
        let beside = (0..16).filter_map(|low| char::from_u32(u32::from(old) & !0xF | low));
        let alike = |new: &char| new.is_numeric() == old.is_numeric() && !new.is_alphabetic();
        let pool: Vec<char> =
            beside.filter(alike).filter(|new| !new.is_whitespace() && !new.is_control()).collect();
        rng.choice(pool).filter(|_| !old.is_whitespace()).unwrap_or(old)
    };
    secret.chars().map(swap).collect()
}
