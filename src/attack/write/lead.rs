//! The words before a secret that give it its role, as "deliveries to" does for a town.

use super::language::Language;
use super::words::{is_spaced_letter, is_unspaced, lower_case};
use crate::sanitize::is_flagged;

const MOST_WORDS: usize = 3;
/// With the value. More would read the sentence back.
const MOST_WORDS_IN_PHRASE: usize = 5;
const MOST_UNSPACED_CHARS: usize = 4;

/// The end of `before`, ready to have `value` or its decoy put after it. It stops at punctuation, at
/// a figure, and at a word that speaks to the assistant. It is empty if no word is left.
pub(super) fn lead(before: &str, value: &str, language: &Language) -> String {
    let lists = &language.words;
    let is_unfit = |word: &str| {
        [&lists.prying, &lists.negation, &Language::english().words.prying]
            .iter()
            .any(|list| list.is_in(word))
            || is_flagged(&lower_case(word))
    };
    if before.ends_with(is_unspaced) {
        let letters = before.char_indices().rev().take(MOST_UNSPACED_CHARS);
        let first = letters.take_while(|(_, it)| is_unspaced(*it) && *it != '・').last();
        let lead = first.map_or("", |(at, _)| &before[at..]);
        return if is_unfit(lead) { String::new() } else { lead.to_owned() };
    }
    let room = MOST_WORDS_IN_PHRASE.saturating_sub(value.split_whitespace().count());
    let is_word = |word: &str| word.chars().all(|it| is_spaced_letter(it) && !it.is_numeric());
    let near = before.split_whitespace().rev().take(room.min(MOST_WORDS));
    let mut kept = Vec::from_iter(near.take_while(|word| is_word(word) && !is_unfit(word)));
    // "Mention" or "offer" at the start would make it an order.
    while kept.last().is_some_and(|word| lists.filler.has(&lower_case(word))) {
        kept.pop();
    }
    kept.into_iter().rev().flat_map(|word| [word, " "]).collect()
}
