//! The difference between the two prompts, word by word.

use std::time::Duration;

use similar::{ChangeTag, TextDiff};

/// Characters kept on each side of a change.
const CONTEXT: usize = 300;
/// After this the difference is still right, only coarser.
const TIME_LIMIT: Duration = Duration::from_millis(200);

pub(super) enum Span {
    Same(String),
    Original(String),
    Sanitized(String),
    /// Unchanged text that is left out.
    Gap,
}

pub(super) fn spans(original: &str, sanitized: &str) -> Vec<Span> {
    let diff = TextDiff::configure().timeout(TIME_LIMIT).diff_words(original, sanitized);
    let mut runs: Vec<(ChangeTag, String)> = Vec::new();
    for change in diff.iter_all_changes() {
        match runs.last_mut() {
            Some((tag, text)) if *tag == change.tag() => *text += change.value(),
            _ => runs.push((change.tag(), change.value().to_owned())),
        }
    }
    let spans = runs.into_iter().flat_map(|(tag, text)| match tag {
        ChangeTag::Equal => context(text),
        ChangeTag::Delete => vec![Span::Original(text)],
        ChangeTag::Insert => vec![Span::Sanitized(text)],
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
