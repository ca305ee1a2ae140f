//! Keeps text from outside from being read as a command by a CI runner that watches our output.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// `##[…]`, `##vso[…]` and `##teamcity[…]` work anywhere in a line. GitHub's `::name::` works at the
/// start of one, where wrapping can put any word; inside a word only its known names are matched,
/// so that `std::io` and `[::1]` stay as they are.
static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    let names = "error|warning|notice|debug|group|endgroup|echo|add-|set-|save-|stop-|remove-";
    Regex::new(&format!(r"(?i)#{{2,}}[a-z]*\[|(?:^|\s):{{2,}}|:{{2,}}(?:{names})"))
        .expect("the pattern is fixed")
});

/// `text` with a space between the signs that open each command.
pub(crate) fn disable(text: &str) -> Cow<'_, str> {
    if !text.contains("##") && !text.contains("::") {
        return text.into();
    }
    COMMAND.replace_all(text, |found: &Captures| {
        let spaced = |text: &str| text.replace("##", "# #").replace("::", ": :");
        // Twice, since three signs in a row hold two pairs.
        spaced(&spaced(&found[0]))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn commands_are_broken_up_and_other_text_stays() {
        for (text, disabled) in [
            ("a ##[error]b", "a # #[error]b"),
            ("####vso[task.complete]", "# # # #vso[task.complete]"),
            ("::custom x=1::y\n :::z", ": :custom x=1::y\n : : :z"),
            ("long-::add-mask::x", "long-: :add-mask::x"),
            ("## Title, std::io, http://[::1]", "## Title, std::io, http://[::1]"),
        ] {
            assert_eq!(super::disable(text), disabled);
        }
    }
}
