//! From the text of a prompt's file to the system prompt, with its placeholders filled.
//!
//! A structured file is never read as prose without an error or a warning: its escapes would garble
//! the twin.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Map;

use super::choose::{self};
use super::export::{Candidate, prompty};
use super::form::Form;
use super::strings::Strings;
use super::structured::Structured;
use super::template::{Defaults, Filler, Syntax};
use super::{Located, Reading, notices};
use crate::reason::Notice;

/// The path that takes a file as plain text.
const WHOLE_FILE: &str = "$";

static ESCAPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\\(?:[n"]|u[[:xdigit:]]{4})"#).expect("the pattern is valid"));

/// `origin` is the file's path, or empty for text that came from no file.
pub(super) fn system_prompt(
    source: &str,
    origin: &Path,
    reading: &Reading,
) -> Result<(Located, Vec<Notice>), String> {
    let mut filler = Filler::new(&reading.variables);
    let (text, mut notices) = match reading.path.as_deref().map(str::trim) {
        Some(WHOLE_FILE) => (whole(source, &mut filler)?, Vec::new()),
        Some(_) if source.trim().is_empty() => Default::default(),
        Some(path) => match Form::of(source, origin)? {
            Form::Named(file) | Form::Detected(file) => {
                join(&choose::at_path(&file, path)?, &file, &mut filler)?
            }
            Form::Broken(cause) => return Err(cause),
            Form::Prose | Form::Prompty => {
                return Err("a path to the prompt is given, but this file is not JSON, YAML or \
                            TOML; leave the path out, or give the file its proper extension"
                    .into());
            }
        },
        None => unaided(source, origin, &mut filler)?,
    };
    notices.extend(notices::about_gaps(filler.gaps));
    Ok((text, notices))
}

fn unaided(
    source: &str,
    origin: &Path,
    filler: &mut Filler,
) -> Result<(Located, Vec<Notice>), String> {
    let form = Form::of(source, origin)?;
    let refusal = match &form {
        Form::Prose => return Ok((whole(source, filler)?, Vec::new())),
        Form::Prompty => {
            let (text, unused) = prompty::read(source, origin, filler)?;
            return Ok((text, notices::about_unused(unused)));
        }
        Form::Named(file) | Form::Detected(file) => match choose::known(file)? {
            Some(candidate) => return join(&candidate, file, filler),
            // One quoted string. Without quotes, YAML would take any prose for a string.
            None if file.root.is_string()
                && source.trim_start().starts_with('"')
                && ESCAPE.is_match(source) =>
            {
                return join(&choose::plain(&file.root, [&file.root]), file, filler);
            }
            None => choose::unknown(file),
        },
        Form::Broken(cause) => cause.clone(),
    };
    // Without escapes, every value stands in the text as the model would read it.
    if matches!(form, Form::Named(_)) || ESCAPE.is_match(source) {
        return Err(refusal);
    }
    Ok((whole(source, filler)?, vec![notices::about_unknown_structure()]))
}

fn whole(source: &str, filler: &mut Filler) -> Result<Located, String> {
    let defaults = Defaults { values: &Map::new(), strings: &Strings::default() };
    filler.fill(&Located::plain(source), Syntax::Plain, defaults)
}

/// The system messages, filled, with an empty line between them.
fn join(
    candidate: &Candidate,
    file: &Structured,
    filler: &mut Filler,
) -> Result<(Located, Vec<Notice>), String> {
    let (mut text, strings) = (Located::default(), &file.strings);
    for part in candidate.system_parts() {
        let template = strings.locate(part.text());
        // The user's variables must not replace an example's own values.
        let (filler, values) = match part.example {
            Some(values) => (&mut Filler::new(&BTreeMap::new()), values),
            None => (&mut *filler, &candidate.defaults),
        };
        text.append_paragraph(&filler.fill(
            &template,
            part.syntax,
            Defaults { values, strings },
        )?);
    }
    Ok((text, notices::about_unused(candidate.unused)))
}
