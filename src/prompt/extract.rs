//! From the text of a prompt's file to the system prompt, with its placeholders filled.
//!
//! A file is structured if its name says so or if all of it parses. A structured file is never read
//! as prose without an error or a warning: its escapes would garble the twin.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Map;

use super::choose::{self, TAKE_IT_WHOLE};
use super::export::{Candidate, prompty};
use super::strings::Strings;
use super::structured::{Language, Structured};
use super::template::{Defaults, Filler, Syntax};
use super::{Located, Reading, notices};
use crate::reason::Notice;

/// The path that takes a file as plain text.
const WHOLE_FILE: &str = "$";

static OPENS_AS_JSON: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\A[\s\[]*\{\s*["'][^\n]*?["']\s*:"#).expect("the pattern is valid")
});
static ESCAPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\\(?:[n"]|u[[:xdigit:]]{4})"#).expect("the pattern is valid"));

/// What a file turned out to be.
enum Form<'a> {
    Prose,
    Prompty,
    /// Its name says that it is structured.
    Named(Structured<'a>),
    /// Only its text does. It may be a prompt that is written as JSON or YAML.
    Detected(Structured<'a>),
    /// It begins as JSON, and does not parse.
    Broken(String),
}

fn form_of<'a>(source: &'a str, extension: &str) -> Result<Form<'a>, String> {
    let mend = |cause| format!("{cause}; mend it, or, {TAKE_IT_WHOLE}");
    if source.trim().is_empty() {
        return Ok(Form::Prose);
    }
    if let Some(language) = Language::of_extension(extension) {
        return Structured::parse(source, language).map(Form::Named).map_err(mend);
    }
    if prompty::is_one(source, extension) {
        return Ok(Form::Prompty);
    }
    Ok(match Structured::detect(source) {
        Some(file) => Form::Detected(file),
        None if OPENS_AS_JSON.is_match(source) => Structured::parse(source, Language::Json)
            .map_or_else(|it| Form::Broken(mend(it)), Form::Detected),
        None => Form::Prose,
    })
}

/// Whether a path could select anything in this file.
pub(super) fn has_fields(source: &str, extension: &str) -> bool {
    !matches!(form_of(source, extension), Ok(Form::Prose | Form::Prompty))
}

pub(super) fn system_prompt(
    source: &str,
    extension: &str,
    reading: &Reading,
) -> Result<(Located, Vec<Notice>), String> {
    let mut filler = Filler::new(&reading.variables);
    let (text, mut notices) = match reading.path.as_deref().map(str::trim) {
        Some(WHOLE_FILE) => (whole(source, &mut filler)?, Vec::new()),
        Some(path) => match form_of(source, extension)? {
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
        None => unaided(source, extension, &mut filler)?,
    };
    notices.extend(notices::about_gaps(filler.gaps));
    Ok((text, notices))
}

fn unaided(
    source: &str,
    extension: &str,
    filler: &mut Filler,
) -> Result<(Located, Vec<Notice>), String> {
    let form = form_of(source, extension)?;
    let refusal = match &form {
        Form::Prose => return Ok((whole(source, filler)?, Vec::new())),
        Form::Prompty => {
            let (text, unused) = prompty::read(source, filler)?;
            return Ok((text, notices::about_unused(unused)));
        }
        Form::Named(file) | Form::Detected(file) => match choose::known(file)? {
            Some(candidate) => return join(&candidate, file, filler),
            // YAML is left out: it would take prose for a string too, and drop all after a `#`.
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
        let filled = match part.example {
            // The user's variables must not replace an example's own values.
            Some(values) => Filler::new(&BTreeMap::new()).fill(
                &template,
                part.syntax,
                Defaults { values, strings },
            ),
            None => filler.fill(
                &template,
                part.syntax,
                Defaults { values: &candidate.defaults, strings },
            ),
        };
        text.append_paragraph(&filled?);
    }
    Ok((text, notices::about_unused(candidate.unused)))
}
