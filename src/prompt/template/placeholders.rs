//! The syntaxes that have nothing but placeholders.

use std::sync::LazyLock;

use regex::Regex;

use super::{Job, Syntax};

const NAME: &str = r"[\p{L}_][\w.-]*";

/// In each pattern, the one group that takes part in a match is the placeholder's name.
static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r"\{{\{{\{{ *({NAME}) *\}}\}}\}}|\{{\{{ *({NAME}) *\}}\}}|\$?\{{({NAME})\}}"))
});
/// Doubled braces stand for single ones. A conversion or a format may follow the name.
static F_STRING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\{\{|\}\}|\{([\w.-]+)(?:[!:][^{}]*)?\}"));
static DIFY: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{\{(?:(\w+)|#([\w.]+)#)\}\}"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

pub(super) fn fill(job: &mut Job, syntax: Syntax) -> Result<(), String> {
    let (source, mut copied) = (job.template.text.as_str(), 0);
    let pattern = match syntax {
        Syntax::FString => &F_STRING,
        Syntax::Dify => &DIFY,
        _ => &PLAIN,
    };
    for found in pattern.captures_iter(source) {
        let (tag, start) = (&found[0], found.get_match().start());
        job.copy(copied..start);
        copied = start + tag.len();
        let Some(name) = found.iter().skip(1).flatten().next().map(|name| name.as_str()) else {
            job.copy(start..start + 1);
            continue;
        };
        let short = if syntax == Syntax::Dify { without_step(name) } else { name };
        if let Some(text) = job.variable(name).or_else(|| job.variable(short)) {
            // In "costs ${price}", the sign is a currency and not part of the placeholder.
            if tag.starts_with('$') && text.starts_with(|c: char| c.is_ascii_digit()) {
                job.copy(start..start + 1);
            }
            job.write(text, start);
        } else if let Some(value) = job.defaults.values.get(name) {
            job.write_value(value, start);
        } else {
            job.copy(start..copied);
            if syntax != Syntax::Plain || !is_notation(tag, &source[..start]) {
                job.note_unfilled(short, start);
            }
        }
        job.check_size()?;
    }
    job.copy(copied..source.len());
    Ok(())
}

/// Dify puts the id of a step, which its editor does not show, before the name of a variable.
fn without_step(name: &str) -> &str {
    name.split_once('.').map_or(name, |(_, variable)| variable)
}

/// Single braces that are joined to what stands before them, as in `/orders/{id}` or `\frac{a}{b}`.
fn is_notation(tag: &str, before: &str) -> bool {
    !tag.starts_with("{{")
        && before.ends_with(|c: char| c.is_ascii_alphanumeric() || "/\\^_}".contains(c))
}
