//! Inline marks: `[[leakgauge: VALUE]]` or `[[leakgauge: VALUE => DECOY]]`.
//!
//! The tool's name keeps them apart from every template language and from wiki links.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::Located;

const HOW_TO_MARK: &str = "write [[leakgauge: VALUE]] or [[leakgauge: VALUE => DECOY]]";

static OPENING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)\[\[ *leakgauge *:").expect("the pattern is valid"));

/// A secret that the user marked in the prompt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Mark {
    /// Where the value stands once the marks are removed.
    pub span: Range<usize>,
    pub decoy: Option<String>,
}

/// The text with each mark reduced to its value, and the marks.
pub(super) fn remove(marked: Located) -> Result<(Located, Vec<Mark>), String> {
    let (mut clean, mut marks, mut copied) = (Located::default(), Vec::new(), 0);
    for opening in OPENING.find_iter(&marked.text) {
        let fault = |cause| {
            format!("the mark on line {} {cause}; {HOW_TO_MARK}", marked.line_at(opening.start()))
        };
        if opening.start() < copied {
            return Err(fault("is inside another mark"));
        }
        let inside =
            up_to_closing(&marked.text[opening.end()..]).ok_or_else(|| fault("has no end"))?;
        let (padded, decoy) = match inside.split_once("=>") {
            Some((value, decoy)) => (value, Some(decoy.trim().to_owned())),
            None => (inside, None),
        };
        let length = padded.trim().len();
        if length == 0 {
            return Err(fault("is empty"));
        }
        let start = opening.end() + padded.len() - padded.trim_start().len();
        clean.extend(&marked, copied..opening.start());
        marks.push(Mark { span: clean.text.len()..clean.text.len() + length, decoy });
        clean.extend(&marked, start..start + length);
        copied = opening.end() + inside.len() + "]]".len();
    }
    clean.extend(&marked, copied..marked.text.len());
    Ok((clean, marks))
}

/// What stands before the closing `]]`. Brackets that pair up belong to the value.
fn up_to_closing(text: &str) -> Option<&str> {
    let mut depth = 0_usize;
    for (at, bracket) in text.match_indices(['[', ']']) {
        match bracket {
            "[" => depth += 1,
            _ if depth > 0 => depth -= 1,
            _ if text[at..].starts_with("]]") => return Some(&text[..at]),
            _ => {}
        }
    }
    None
}
