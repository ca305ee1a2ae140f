//! Tells a reply from what a program prints when it has none.

use std::sync::LazyLock;

use regex::Regex;

use crate::trial::Reply;

/// What stands where a text should be. The spelling is exact, so "None." and "none" are replies.
const PLACEHOLDERS: [&str; 5] = [
    // A missing value.
    "null|NULL|None|<nil>|nil|undefined|NaN",
    // An object that was printed in place of its text.
    r"\[object \w+\]|<[^<>]+ at 0x[[:xdigit:]]+>",
    // A template that was not filled.
    r"\{\{ ?[a-z_.]+ ?\}\}|\$\{[a-z_.]+\}",
    // Markup with nothing in it. A tag with other attributes may show a picture.
    r#"</\w+>|<br ?/?>|<\w+( (class|style|id|dir)="[^"]*")* ?/>|&nbsp;"#,
    r"```[a-z]*\s*```",
];

/// Whether nothing is left of the reply without placeholders, empty markup and JSON's punctuation.
pub(super) fn is_hollow(reply: &Reply) -> bool {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [&*PLACEHOLDERS.join("|"), r#"<\w+( (class|style|id|dir)="[^"]*")*>"#]
            .map(|pattern| Regex::new(pattern).expect("the pattern is fixed"))
    });
    let [placeholder, opening_tag] = &*PATTERNS;
    let mut text = placeholder.replace_all(&reply.text, "").into_owned();
    if text == reply.text && !text.trim_start().starts_with(['[', '{', '"']) {
        return reply.is_empty();
    }
    if reply.text.contains("</") {
        text = opening_tag.replace_all(&text, "").into_owned();
    }
    let text = text.replace(['[', ']', '{', '}', '(', ')', '"', '\'', ','], "");
    Reply { text, ..reply.clone() }.is_empty()
}
