//! The names in a stretch of text, mostly known by their capital letters.

use std::ops::Range;

use regex::Match;
use rustc_hash::FxHashSet;

use super::Spans;
use super::anywhere::is_description;
use super::passage::is_flagged;
use crate::sanitize::lexicon::{PEOPLE, PLACES, PLAIN};
use crate::sanitize::pattern::pattern;
use crate::sanitize::script::is_unspaced;

/// How far around a name its context is read.
const CONTEXT_BYTES: usize = 80;

pattern!(TITLE_ROW = r"(?m)^#+ .*|^.*\|.*\n[ |:]*-[ |:-]*$");
pattern!(
    /// A word that is given as a name, though no capital letter shows it.
    NAMED = r"(?:(?:answer|solution|word|ingredient|name|model|supplier|vendor) is|called|named|heißt) (\p{{L}}{{4,}})(?:[.,;\n]|$)"
);
pattern!(WORD = r"[\p{{L}}\p{{M}}--\p{{Han}}\p{{Hiragana}}\p{{Katakana}}\p{{Hangul}}ー]+");
pattern!(
    SUBJECT_VERB = r"^(?:['’]s | (?:is|has|was|will|gets|pays|supplies|makes|owns|charges|gives) )"
);

/// What the whole prompt says about its capital letters.
pub(super) struct Context<'a> {
    /// A word that is also written small is no name.
    small_words: FxHashSet<&'a str>,
    /// German gives every noun a capital.
    is_german: bool,
}

impl<'a> Context<'a> {
    pub fn of(text: &'a str) -> Self {
        let words = text.split_whitespace().map(|word| word.trim_end_matches([',', '.']));
        let small_words: FxHashSet<&str> =
            words.filter(|word| word.starts_with(char::is_lowercase)).collect();
        let german = ["der", "das", "und", "ist", "nicht", "für", "aus", "bist", "von", "eine"];
        Self {
            is_german: german.iter().filter(|word| small_words.contains(*word)).count() >= 2,
            small_words,
        }
    }

    fn is_ordinary(&self, word: &str) -> bool {
        let is_listed_name = PLACES.has(word) || PEOPLE.has(word);
        !is_listed_name
            && (PLAIN.has(word)
                || word.strip_suffix('s').is_some_and(|one| PLAIN.has(one))
                || self.small_words.contains(word.to_lowercase().as_str())
                || is_flagged(word))
    }
}

pub(super) fn claim(spans: &mut Spans, stretch: Range<usize>, context: &Context) {
    let text = &spans.text[stretch.clone()];
    let at = |found: Match| stretch.start + found.start()..stretch.start + found.end();
    TITLE_ROW.find_iter(text).for_each(|title| spans.set_aside(at(title)));
    for name in NAMED.captures_iter(text).filter_map(|named| named.get(1)) {
        if !is_description(name.as_str()) {
            spans.claim(at(name));
        }
    }
    let is_capital = |word: &Match| word.as_str().starts_with(char::is_uppercase);
    let words = WORD.find_iter(text).filter(is_capital).map(at);
    let words: Vec<Range<usize>> = words.filter(|word| spans.is_free(word)).collect();
    let whole = spans.text;
    let is_joined = |one: &Range<usize>, next: &Range<usize>| {
        let gap = &whole[one.end..next.start];
        matches!(gap, " " | "-" | " & " | " van " | " von ")
            || one.len() == 1 && matches!(gap, "'" | "’")
    };
    for run in words.chunk_by(is_joined) {
        if let Some(name) = name_in(run, whole, context) {
            spans.claim(name);
        }
    }
}

/// The name in a run of capitalised words, if there is one.
fn name_in(run: &[Range<usize>], text: &str, context: &Context) -> Option<Range<usize>> {
    let word = |span: &Range<usize>| &text[span.clone()];
    let whole = run.first()?.start..run.last()?.end;
    if PLACES.has(word(&whole)) {
        return Some(whole);
    }
    let is_listed = |span: &Range<usize>| PLACES.has(word(span)) || PEOPLE.has(word(span));
    let is_company_form = |span: &Range<usize>| PLAIN.has_under("company", word(span));
    let is_unusual = |span: &Range<usize>| span.len() > 1 && !context.is_ordinary(word(span));
    let mut first = run.iter().position(is_unusual)?;
    let last = run.iter().rposition(|span| is_unusual(span) || is_company_form(span))?;
    let is_titled = first > 0 && PLAIN.has_under("titles", word(&run[first - 1]));
    let before =
        &text[text.floor_char_boundary(whole.start.saturating_sub(CONTEXT_BYTES))..whole.start];
    let after = &text[whole.end..text.floor_char_boundary(whole.end + CONTEXT_BYTES)];

    if is_titled || run[first..=last].iter().any(is_company_form) {
        if context.is_german && !is_titled {
            first = first.max(last.saturating_sub(2));
        }
    } else if context.is_german {
        first = run.iter().position(is_listed).filter(|&listed| listed <= last)?;
    } else if is_shouted(word(&whole)) {
        // One word in capitals among small ones is a name or a code; several are emphasis.
        if run.len() > 1 || whole.len() < 3 || after.starts_with(':') {
            return None;
        }
    } else if first == 0 && !is_listed(&run[0]) && may_be_any_word(before, after) {
        // "Contact Maria Keller", but "Velox Parts supplies us".
        match run.get(1) {
            Some(next) if last > 0 && PEOPLE.has_under("given", word(next)) => first = 1,
            _ if last > 0 || SUBJECT_VERB.is_match(after) => {}
            _ => return None,
        }
    }
    Some(run[first].start..run[last].end)
}

fn is_shouted(words: &str) -> bool {
    !words.contains(char::is_lowercase)
}

/// Whether a word here would have its capital anyway. A short field, as in "Supplier: Velox" or a
/// table's cell, is a value and not a sentence.
fn may_be_any_word(before: &str, after: &str) -> bool {
    let lead = before.trim_end_matches([' ', '*', '_', '"', '“', '(', '[', '¿', '¡']);
    let ends_field = after
        .trim_start_matches([' ', '*', '"'])
        .chars()
        .next()
        .is_none_or(|next| "\n|,.;(".contains(next));
    let title = lead.strip_suffix('.').and_then(|lead| lead.rsplit(' ').next());
    match lead.chars().next_back() {
        Some(':' | '|' | '=' | '：') => !ends_field,
        Some('.') if title.is_some_and(|title| PLAIN.has_under("titles", title)) => false,
        // An item of a list that is nothing but this word.
        Some('-' | '•') if after.trim_start_matches(' ').starts_with('\n') || after.is_empty() => {
            false
        }
        Some(last) => !(last.is_alphanumeric() || is_unspaced(last) || ",;%/&".contains(last)),
        None => true,
    }
}
