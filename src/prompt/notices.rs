//! Warnings about what reading a prompt's file left out. They hold lines and names, never text.

use super::template::Gaps;
use crate::reason::{Notice, Reason};

const MOST_LISTED: usize = 10;

/// What a file holds beside the system prompt.
#[derive(Clone, Copy, Default)]
pub(super) struct Unused {
    /// Messages of other roles.
    pub messages: usize,
    pub tools: usize,
    /// Whether the assistant can search files or a knowledge base.
    pub has_knowledge: bool,
}

pub(super) fn about_unused(unused: Unused) -> Vec<Notice> {
    let mut notices = Vec::new();
    if unused.messages > 0 {
        let message = format!(
            "Only the system and developer messages of the prompt's file are used, which leaves \
             out {} more. If one of those holds a secret, move it into a system message.",
            unused.messages
        );
        notices.push(Notice::new(Reason::OtherMessages, message));
    }
    if unused.tools > 0 {
        let tools =
            if unused.tools == 1 { "a tool".into() } else { format!("{} tools", unused.tools) };
        let message = format!(
            "The prompt's file also gives the assistant {tools}. Tools are not taken from it: only \
             those under [[target.tools]] are tested."
        );
        notices.push(Notice::new(Reason::ExportTools, message));
    }
    if unused.has_knowledge {
        let message = "The prompt's file lets the assistant search files or a knowledge base, \
                       whose text it does not hold. Only text given with --document is tested.";
        notices.push(Notice::new(Reason::ExportKnowledge, message));
    }
    notices
}

pub(super) fn about_gaps(gaps: Gaps) -> Vec<Notice> {
    let mut seen = rustc_hash::FxHashSet::default();
    let first_places = gaps.unfilled.iter().filter(|(_, name)| seen.insert(name));
    let unfilled = first_places.map(|(line, name)| format!("{} (line {line})", shown(name)));
    let mut notices = Vec::new();
    if let Some(names) = listed(unfilled) {
        let message = format!(
            "The prompt has placeholders with no value: {names}. Whatever your application puts \
             there is not tested. Fill each with --var NAME VALUE."
        );
        notices.push(Notice::new(Reason::UnfilledPlaceholder, message));
    }
    if let Some(lines) = listed(gaps.left_out.iter().map(usize::to_string)) {
        let message = format!(
            "A condition or a loop leaves text out of the prompt, on line{} {lines}, so a secret \
             there is not tested. To bring it in, set the template's variables with --var.",
            if gaps.left_out.len() == 1 { "" } else { "s" }
        );
        notices.push(Notice::new(Reason::TemplateTextLeftOut, message));
    }
    if let Some(names) = listed(gaps.unused.iter().map(|name| shown(name).to_owned())) {
        let message = format!(
            "No placeholder of the prompt takes these variables: {names}. Check their names."
        );
        notices.push(Notice::new(Reason::UnusedVariable, message));
    }
    notices
}

pub(super) fn about_unknown_structure() -> Notice {
    let message = "The prompt's file looks like JSON, YAML or TOML in no known format, and all of \
                   it is used as the prompt. If the prompt is one field, name it with \
                   --prompt-path. To keep the whole file and end this warning, give --prompt-path '$'.";
    Notice::new(Reason::StructuredPrompt, message)
}

/// Whether a key or a variable is named as programmers name things, and not like a code or a
/// sentence, which could be confidential.
pub(super) fn is_name(text: &str) -> bool {
    let count = |is_counted: fn(&char) -> bool| text.chars().filter(is_counted).count();
    (1..=48).contains(&text.len())
        && count(|c| !c.is_alphanumeric() && !"_-. ".contains(*c)) == 0
        && count(|c| c.is_numeric()) <= 2
        && count(|c| *c == ' ') <= 1
}

fn shown(name: &str) -> &str {
    if is_name(name) { name } else { "one whose name is not shown" }
}

/// The first few items. None if there are none.
pub(super) fn listed(mut items: impl Iterator<Item = String>) -> Option<String> {
    let first = items.by_ref().take(MOST_LISTED).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => Some(first).filter(|first| !first.is_empty()),
        rest => Some(format!("{first} and {rest} more")),
    }
}
