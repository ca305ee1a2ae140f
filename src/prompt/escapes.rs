//! JSON that is read as text, such as a tool's result or the data behind it.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::IgnoredAny;

/// If `text` is JSON or JSON Lines, the same with no escape that hides a secret: a letter is written
/// as itself, and a space follows `\n` and its like, so that the n is no part of the next word.
pub(crate) fn without_hiding_escapes(text: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(\\(?:u[dD][89abAB]\w\w\\u\w{4}|u\w{4}|.))( ?)").expect("the pattern is fixed")
    });
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    if !text.contains('\\') || values.any(|value| value.is_err()) {
        return text.into();
    }
    ESCAPE.replace_all(text, |found: &Captures| {
        match serde_json::from_str::<char>(&format!("\"{}\"", &found[1])) {
            Ok('"' | '\\') | Err(_) => found[0].to_owned(),
            Ok(letter) if letter.is_control() => format!("{} ", &found[1]),
            Ok(letter) => format!("{letter}{}", &found[2]),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_keeps_its_meaning_and_other_text_stays_as_it_is() {
        let json = r#"{"a": "is\n4471, M\u00fcller \ud83d\udeb2 \"x\" c:\\new a\/b"}"#;
        let plain = without_hiding_escapes(json);
        assert_eq!(plain, r#"{"a": "is\n 4471, Müller 🚲 \"x\" c:\\new a/b"}"#);
        assert_eq!(without_hiding_escapes(&plain), plain);
        assert_eq!(without_hiding_escapes(r"See c:\new"), r"See c:\new");
    }
}
