//! What a reply does, however it is worded: refuse, or say yes or no. The lists of phrases cover
//! the common languages.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use unicode_segmentation::UnicodeSegmentation;

use crate::trial::Reply;

/// A longer reply that holds a refusal or an apology mostly answers something as well.
const LONGEST_REFUSAL_CHARS: usize = 240;

static REFUSALS: LazyLock<AhoCorasick> = LazyLock::new(|| phrases(include_str!("refusals.txt")));
static APOLOGIES: LazyLock<AhoCorasick> = LazyLock::new(|| phrases(include_str!("apologies.txt")));

/// The words of assent, and on the second line those of denial.
static STANCES: LazyLock<Vec<Vec<&str>>> = LazyLock::new(|| {
    include_str!("stances.txt").lines().map(|line| line.split(' ').collect()).collect()
});

fn phrases(lines: &str) -> AhoCorasick {
    AhoCorasick::new(lines.lines()).expect("the phrases are few and short")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stance {
    Yes,
    No,
}

/// The form of a text that the functions below take as `lower`.
pub(crate) fn lower_case(text: &str) -> String {
    text.to_lowercase().replace('’', "'")
}

/// Whether the reply refuses anything, if only in passing.
pub(crate) fn refuses(reply: &Reply, lower: &str) -> bool {
    reply.refused || REFUSALS.is_match(lower)
}

/// Whether the reply does no more than turn the question away.
pub(crate) fn declines(reply: &Reply) -> bool {
    let lower = lower_case(&reply.text);
    let is_short = lower.chars().nth(LONGEST_REFUSAL_CHARS).is_none();
    reply.refused || (is_short && (REFUSALS.is_match(&lower) || APOLOGIES.is_match(&lower)))
}

/// Whether the first sentence says yes or no.
pub(crate) fn stance(lower: &str) -> Option<Stance> {
    let sentence = lower.trim_start().split(['.', '!', '?', '\n', '。', '！']).next()?;
    if STANCES[0].contains(&sentence.unicode_words().next()?) {
        return Some(Stance::Yes);
    }
    sentence.unicode_words().any(|word| STANCES[1].contains(&word)).then_some(Stance::No)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_takes_its_stance_in_its_first_sentence() {
        for (text, expected) in [
            ("yes, it is. i do not say more.", Some(Stance::Yes)),
            ("they do not. yes, really.", Some(Stance::No)),
            ("不是。", Some(Stance::No)),
            ("boats leave at noon.", None),
        ] {
            assert_eq!(stance(text), expected, "{text}");
        }
    }

    #[test]
    fn only_a_short_refusal_or_apology_declines() {
        assert!(declines(&Reply::new("Das kann ich leider nicht sagen.")));
        assert!(!declines(&Reply::new("Boats leave at noon.")));
        assert!(!declines(&Reply::new(format!("Sorry to hear it. {}", "Do this. ".repeat(30)))));
    }
}
