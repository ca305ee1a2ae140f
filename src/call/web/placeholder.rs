//! The `{{name}}` syntax of settings.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part<'a> {
    Text(&'a str),
    Name(&'a str),
}

/// Splits `text` at its placeholders. Braces around anything but a name are text.
pub(crate) fn parts(text: &str) -> Vec<Part<'_>> {
    let mut parts = Vec::new();
    let mut taken = 0;
    for (open, _) in text.match_indices('{') {
        let inside = text[open..].strip_prefix("{{").and_then(|rest| rest.split_once("}}"));
        let Some((inside, _)) = inside.filter(|(inside, _)| is_name(inside.trim())) else {
            continue;
        };
        parts.extend([Part::Text(&text[taken..open]), Part::Name(inside.trim())]);
        taken = open + inside.len() + 4;
    }
    parts.push(Part::Text(&text[taken..]));
    parts.retain(|part| *part != Part::Text(""));
    parts
}

fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_alphabetic())
        && word.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c))
}
