//! Tells what kind of file a prompt is in, by its extension and failing that by its text.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::choose::TAKE_IT_WHOLE;
use super::export::prompty;
use super::structured::{Language, Structured};

/// An object's first key, perhaps below a comment or the fence of a Markdown code block.
static OPENS_AS_JSON: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\A(?:\s*(?:```|//).*\n)*[\s\[]*\{\s*["'].*?["']\s*:"#)
        .expect("the pattern is valid")
});
static YAML_FIELD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\A[\s-]*[a-z_][\w-]*:(?:\s|\z)").expect("the pattern is valid"));

pub(super) enum Form<'a> {
    Prose,
    Prompty,
    /// Its extension says that it is structured.
    Named(Structured<'a>),
    /// Only its text does. It may be a prompt that is written as JSON or YAML.
    Detected(Structured<'a>),
    /// It looks structured and does not parse. Holds the message that says so.
    Broken(String),
}

impl<'a> Form<'a> {
    /// An error if the extension names a language in which the text is not valid.
    pub fn of(source: &'a str, file: &Path) -> Result<Self, String> {
        let parse = |language| {
            Structured::parse(source, language)
                .map_err(|cause| format!("{cause}; mend it, or, {TAKE_IT_WHOLE}"))
        };
        if source.trim().is_empty() {
            Ok(Self::Prose)
        } else if let Some(language) = Language::of_file(file) {
            parse(language).map(Self::Named)
        } else if prompty::is_one(source, file) {
            Ok(Self::Prompty)
        } else if let Some(structured) = Structured::detect(source) {
            Ok(Self::Detected(structured))
        } else {
            let parsed = resembled(source).map(parse);
            Ok(parsed
                .map_or(Self::Prose, |parsed| parsed.map_or_else(Self::Broken, Self::Detected)))
        }
    }
}

/// The language that `source` looks like, valid or not. It looks like YAML if it opens with a field
/// and most of its lines are fields.
fn resembled(source: &str) -> Option<Language> {
    if OPENS_AS_JSON.is_match(source) {
        return Some(Language::Json);
    }
    let lines = source.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("```"));
    let are_fields: Vec<bool> = lines.map(|line| YAML_FIELD.is_match(line)).collect();
    let fields = are_fields.iter().filter(|&&is_field| is_field).count();
    (fields > 3 && are_fields[0] && fields * 2 > are_fields.len()).then_some(Language::Yaml)
}
