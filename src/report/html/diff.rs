//! The difference between the two prompts, word by word.

use crate::diff::by_word;

/// Characters kept on each side of a change.
const CONTEXT: usize = 300;

pub(super) enum Span {
    Same(String),
    Original(String),
    Sanitized(String),
    /// Unchanged text that is left out.
    Gap,
}

pub(super) fn spans(original: &str, sanitized: &str) -> Vec<Span> {
    let some = |text: String| Some(text).filter(|text| !text.is_empty());
    let spans = by_word(original, sanitized).into_iter().flat_map(|(differs, old, new)| {
        let changed = |old| [some(old).map(Span::Original), some(new).map(Span::Sanitized)];
        if differs { changed(old).into_iter().flatten().collect() } else { context(old) }
    });
    spans.collect()
}

fn context(text: String) -> Vec<Span> {
    let starts = || text.char_indices().map(|(at, _)| at);
    match (starts().nth(CONTEXT), starts().nth_back(CONTEXT - 1)) {
        (Some(head), Some(tail)) if head + CONTEXT < tail => {
            vec![
                Span::Same(text[..head].to_owned()),
                Span::Gap,
                Span::Same(text[tail..].to_owned()),
            ]
        }
        _ => vec![Span::Same(text)],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_unchanged_text_is_left_out_and_the_change_keeps_its_context() {
        let public = "Čitaj pažljivo. ".repeat(200);
        let spans = spans(&format!("{public}red door"), &format!("{public}blue door"));
        let [
            Span::Same(_),
            Span::Gap,
            Span::Same(before),
            Span::Original(old),
            Span::Sanitized(new),
            Span::Same(after),
        ] = &spans[..]
        else {
            panic!("the spans are not context, change and context");
        };
        assert!(public.ends_with(before.as_str()) && before.chars().count() == CONTEXT);
        assert_eq!([old, new, after], ["red", "blue", " door"]);
    }
}
