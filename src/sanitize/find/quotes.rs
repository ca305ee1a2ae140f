//! Quoted phrases that are values, as opposed to words that someone is expected to say.

use std::ops::Range;

use super::Spans;
use crate::sanitize::lexicon::PLAIN;
use crate::sanitize::pattern::pattern;

const MOST_WORDS: usize = 10;
/// A longer string in JSON is a text, whose names and figures are taken one by one.
const MOST_FIELD_WORDS: usize = 3;

pattern!(
    /// A single quote opens only before a word and closes only after one, unlike an apostrophe.
    QUOTED = r#"["“„«`「] ?([^"“”»`」\n]*?) ?["“”»`」](\s*:)?|(?:^|[ (])['‘]([^ '‘’\n](?:[^'‘’\n]|['’][a-z])*?)['’](?:$|[ .,;:)\n])"#
);
pattern!(
    /// The words before something that the assistant or the user says.
    SPOKEN = r"(?i)(?-u:\b)(says?|said|saying|repl(y|ies)|respond|answer|asks?|asked|writes?|types?|tell|greet|like|such as|e\.g\.|example)(?-u:\b)[^.;]{{0,25}}$"
);
pattern!(
    FORBIDDEN = r"(?i)(never|not|n['’]t|avoid|no circumstances)( [a-z]+){{0,2}} (say|writ|tell|us|mention)[a-z]*[^.;,]{{0,25}}$"
);
pattern!(LISTED = r"^[ ,]*((or|and|nor) )?$");
pattern!(
    /// What the assistant would say of itself or to the user is a matter of style.
    PERSONAL = r"(?-u:\b)(I|AI|[Yy]our?|(?i:sorry|please|thanks?|hello|certainly|unfortunately|of course))(?-u:\b)"
);

pub(super) fn claim(spans: &mut Spans, stretch: Range<usize>) {
    let text = &spans.text[stretch.clone()];
    let (mut done, mut is_spoken, mut is_vocabulary) = (0, false, false);
    for quoted in QUOTED.captures_iter(text) {
        let Some(inside) = quoted.get(1).or(quoted.get(3)) else { continue };
        let lead = &text[done..quoted.get_match().start()];
        if !LISTED.is_match(lead) {
            is_spoken = SPOKEN.is_match(lead) && !FORBIDDEN.is_match(lead);
            // A list of words to avoid is a matter of style.
            is_vocabulary = lead.contains("words");
        }
        let is_field = text[..quoted.get_match().start()].trim_end().ends_with("\":");
        done = quoted.get_match().end();

        let phrase = inside.as_str().trim_end_matches(['.', ',', '!', '?', '。']);
        let words: Vec<&str> = phrase.split_whitespace().collect();
        let is_value = phrase.chars().count() >= 3
            && words.len() <= if is_field { MOST_FIELD_WORDS } else { MOST_WORDS }
            && !words.iter().all(|word| PLAIN.has(word))
            && !PERSONAL.is_match(phrase)
            && (!is_vocabulary || phrase.contains(char::is_uppercase));
        if is_value && !is_spoken && quoted.get(2).is_none() {
            let start = stretch.start + inside.start();
            spans.claim(start..start + phrase.len());
        }
    }
}
