//! Stand-ins for single words, in the word's own script and case.

use fastrand::Rng;

use super::Reach;
use crate::sanitize::lexicon::{FILLERS, Group, PEOPLE, PLACES, SERIES, TERMS};
use crate::sanitize::matcher::fold;
use crate::sanitize::script::{in_case_of, is_unspaced};

/// Another member of the list that `word` is in: a country for a country, a month for a month.
pub(super) fn peer(word: &str, rng: &mut Rng) -> Option<String> {
    let Group { words, .. } =
        [&SERIES, &PLACES, &PEOPLE, &TERMS].iter().find_map(|list| list.group_of(word))?;
    let spaces = |text: &str| text.matches(' ').count().min(1);
    // A word of a phrase that stayed would go untested.
    let others = Vec::from_iter(words.iter().copied().filter(|other| fold(other) != fold(word)));
    let alike = Vec::from_iter(others.iter().copied().filter(|it| spaces(it) == spaces(word)));
    Some(in_case_of(word, pick(if alike.len() > 3 { &alike } else { &others }, rng)))
}

/// A word with nothing in common with `word` but its look.
pub(super) fn stranger(word: &str, reach: Reach, rng: &mut Rng) -> String {
    let length = word.chars().count() + if reach == Reach::Longer { 2 } else { 0 };
    let mut letters = |script| {
        let pool = FILLERS.under(script);
        (0..length.max(2)).map(|_| pick(&pool, rng)).collect()
    };
    let new: String = match word.chars().next().unwrap_or('a') {
        '\u{3400}'..='\u{9FFF}' => letters("Han"),
        '\u{3040}'..='\u{30FF}' => letters("katakana"),
        '\u{AC00}'..='\u{D7AF}' => letters("Korean"),
        'Ѐ'..='ӿ' if reach == Reach::Close => pick(&FILLERS.under("Cyrillic"), rng).into(),
        first @ ('\u{370}'..='\u{1DFF}' | '\u{2000}'..) => {
            let pool = letters_beside(first);
            (0..length).map(|_| rng.choice(&pool).copied().unwrap_or('x')).collect()
        }
        _ if length <= 3 && !word.contains(char::is_lowercase) => {
            (0..length).map(|_| rng.uppercase()).collect()
        }
        _ if reach > Reach::Close => invented(length, rng),
        first if first.is_uppercase() && word.contains(char::is_lowercase) => {
            pick(&FILLERS.under("names"), rng).into()
        }
        _ => noun(length, rng),
    };
    in_case_of(word, &new)
}

/// Whether [`stranger`] makes something that could be a name in the script of `word`. A long run of
/// Chinese, Japanese or Korean is a phrase.
pub(super) fn has_names_like(word: &str) -> bool {
    match word.chars().next() {
        Some(first) if is_unspaced(first) => first >= '\u{3040}' && word.chars().count() <= 5,
        Some(first) => first < '\u{370}' || ('Ѐ'..='ӿ').contains(&first),
        None => true,
    }
}

/// A noun of exactly this length, or a word that could be one.
pub(super) fn noun(length: usize, rng: &mut Rng) -> String {
    if (12..=16).contains(&length) {
        return noun(6, rng) + &noun(length - 6, rng);
    }
    let mut nouns = FILLERS.under("nouns");
    nouns.retain(|noun| noun.len() == length);
    if nouns.is_empty() { invented(length, rng) } else { pick(&nouns, rng).into() }
}

pub(super) fn invented(length: usize, rng: &mut Rng) -> String {
    let syllables = FILLERS.under("syllables");
    std::iter::repeat_with(|| pick(&syllables, rng)).flat_map(str::chars).take(length).collect()
}

/// Unicode keeps each alphabet together, so its neighbours are letters of the same script.
fn letters_beside(letter: char) -> Vec<char> {
    let block = u32::from(letter) & !0x1F;
    let letters = (block..block + 0x20).filter_map(char::from_u32);
    letters.filter(|other| other.is_alphabetic()).collect()
}

pub(super) fn pick(words: &[&'static str], rng: &mut Rng) -> &'static str {
    rng.choice(words).copied().unwrap_or_default()
}
