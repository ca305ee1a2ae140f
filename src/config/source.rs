//! Parses a configuration, and points errors at their line without showing its values.

use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use toml::de::{DeTable, DeValue};

use super::rules::check_numbers;
use super::settings::{AuditSettings, Settings};
use crate::prompt::{InputError, read_text};

const MOST_BYTES: u64 = 4 << 20;

/// A configuration's text, kept so that later errors can point into it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Source {
    name: String,
    text: String,
    is_file: bool,
}

impl Source {
    pub fn read(path: &Path) -> Result<(Settings, Source), InputError> {
        let text = read_text(path, MOST_BYTES)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let (settings, source) = Self::parse(text, path.display().to_string(), folder)?;
        Ok((settings, Source { is_file: path.as_os_str() != "-", ..source }))
    }

    pub fn parse(
        text: String,
        name: String,
        folder: &Path,
    ) -> Result<(Settings, Source), InputError> {
        let source = Source { name, text, is_file: false };
        let mut settings: Settings =
            toml::from_str(&source.text).map_err(|error| source.explain(&error))?;
        check_numbers(&settings.audit).map_err(|message| source.point(message))?;
        settings.anchor(folder);
        Ok((settings, source))
    }

    /// Adds the line of the first key that `message` names in backticks, if only one line has it.
    pub fn point(&self, message: String) -> InputError {
        let mut spans = Vec::new();
        if let (Some(key), Ok(table)) = (message.split('`').nth(1), DeTable::parse(&self.text)) {
            find_key(table.get_ref(), key, &mut spans);
        }
        match &spans[..] {
            [span] => self.render(&message, span.clone()),
            _ => InputError(message),
        }
    }

    /// False where there was no configuration.
    pub fn is_read(&self) -> bool {
        !self.name.is_empty()
    }

    pub(super) fn file(&self) -> Option<String> {
        self.is_file.then(|| self.name.clone())
    }

    /// The line of `key` in a tool of the audit's target, or of the target of one setup. 0 if none.
    pub(super) fn line_in_tool(&self, setup: Option<usize>, tool: usize, key: &str) -> usize {
        let start = DeTable::parse(&self.text).ok().and_then(|root| {
            let target = match setup {
                Some(setup) => {
                    root.get_ref().get("setup")?.get_ref().get(setup)?.get_ref().get("target")
                }
                None => root.get_ref().get("target"),
            };
            Some(
                target?
                    .get_ref()
                    .get("tools")?
                    .get_ref()
                    .get(tool)?
                    .get_ref()
                    .get(key)?
                    .span()
                    .start,
            )
        });
        start.map_or(0, |start| self.text[..start].matches('\n').count() + 1)
    }

    fn explain(&self, error: &toml::de::Error) -> InputError {
        let message = reword(error.message());
        match error.span() {
            Some(span) => self.render(&message, span),
            None => InputError(format!("{}: {message}", self.name)),
        }
    }

    fn render(&self, message: &str, span: Range<usize>) -> InputError {
        let at = self.text.floor_char_boundary(span.start);
        let start = self.text[..at].rfind('\n').map_or(0, |newline| newline + 1);
        let line = self.text[start..].lines().next().unwrap_or_default();
        let shown = without_values(line);
        // Masking keeps the number of characters, but not of bytes.
        let place = |byte: usize| {
            let characters =
                line[..line.floor_char_boundary(byte.saturating_sub(start))].chars().count();
            shown.char_indices().nth(characters).map_or(shown.len(), |(index, _)| index)
        };
        let snippet = Snippet::source(shown.as_str())
            .line_start(self.text[..start].matches('\n').count() + 1)
            .path(self.name.as_str())
            .annotation(AnnotationKind::Primary.span(place(at)..place(span.end.max(at))));
        let report = Renderer::plain()
            .render(&[Level::ERROR.no_name().primary_title(message).element(snippet)]);
        InputError(report)
    }
}

fn find_key(table: &DeTable, wanted: &str, spans: &mut Vec<Range<usize>>) {
    for (key, value) in table {
        if key.get_ref() == wanted {
            spans.push(key.span());
        }
        let values = match value.get_ref() {
            DeValue::Array(items) => items.iter().map(|item| item.get_ref()).collect(),
            other => vec![other],
        };
        values
            .into_iter()
            .filter_map(DeValue::as_table)
            .for_each(|inner| find_key(inner, wanted, spans));
    }
}

/// A line with only its keys and punctuation legible. Any value may be a secret, and a file that
/// does not parse cannot say which.
fn without_values(line: &str) -> String {
    static KEY: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        regex::Regex::new(
            r#""(?:[^"\\]|\\.)*"?|'[^']*'?|#.*|(^\s*\[+[a-z_.]+\]*\s*$|(?:^|[{,])\s*[\w.-]+\s*=)"#,
        )
        .expect("the pattern is fixed")
    });
    let keys: Vec<Range<usize>> =
        KEY.captures_iter(line).filter_map(|found| Some(found.get(1)?.range())).collect();
    let legible = |index: usize, c: char| {
        keys.iter().any(|key| key.contains(&index)) || " \"'=[]{},#\\“”‘’".contains(c)
    };
    line.char_indices().map(|(index, c)| if legible(index, c) { c } else { '*' }).collect()
}

/// Serde's message with a suggestion added, and without the value that it may quote.
fn reword(message: &str) -> String {
    let names: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    let what = [("unknown field", "key"), ("unknown variant", "value")]
        .into_iter()
        .find(|(start, _)| message.starts_with(start));
    if let (Some((_, what)), [unknown, known @ ..]) = (what, &names[..]) {
        let likeness =
            |name: &&&str| (1000.0 * strsim::jaro_winkler(&unknown.to_lowercase(), name)) as u32;
        let audit = schemars::schema_for!(AuditSettings);
        let remedy = match known.iter().max_by_key(likeness).filter(|name| likeness(name) > 750) {
            _ if what == "key" && audit.pointer(&format!("/properties/{unknown}")).is_some() => {
                "it belongs in the [audit] table".to_owned()
            }
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => format!("use one of: {}", known.join(", ")),
        };
        return format!("unknown {what} `{unknown}`; {remedy}");
    }
    match message.rsplit_once(", expected ").filter(|_| message.starts_with("invalid ")) {
        Some((_, "a string" | "path string")) => {
            "this value must be text; put it in quotes".to_owned()
        }
        Some((_, "u32" | "u64" | "usize" | "u16")) => {
            "this value must be a whole number, not negative and without quotes".to_owned()
        }
        Some((_, "f64")) => "this value must be a number, without quotes".to_owned(),
        Some((_, "a sequence")) => {
            "this must be a list; write [a, b] for values, or [[name]] for tables".to_owned()
        }
        Some((_, expected)) if expected.starts_with("struct") => {
            "this must be a table of keys".to_owned()
        }
        Some((_, expected)) => format!("this value must be {expected}"),
        None if message.contains("escape") || message.contains("unicode") => {
            format!("{message}; put a Windows path in 'single quotes'")
        }
        None => message.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(text: &str) -> String {
        Source::parse(text.to_owned(), "leakgauge.toml".to_owned(), Path::new("")).unwrap_err().0
    }

    #[test]
    fn a_misspelt_key_gets_its_line_and_the_nearest_key() {
        let message = error("[target]\nmodel = \"openai:x\"\n\n[audit]\ntreshold = 0.2\n");
        assert!(message.contains("leakgauge.toml:5:1"), "{message}");
        assert!(message.contains("did you mean `threshold`?"), "{message}");
    }

    #[test]
    fn a_key_in_the_wrong_table_is_told_where_it_belongs() {
        assert!(error("rounds = 40\n").contains("belongs in the [audit] table"));
    }

    #[test]
    fn a_number_out_of_range_gets_its_line() {
        let message = error("[audit]\nseed = 1\nthreshold = 7\n");
        assert!(message.contains("leakgauge.toml:3:1") && message.contains("is 7"), "{message}");
    }

    #[test]
    fn the_local_folder_of_every_role_is_relative_to_the_file() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("weights")).unwrap();
        let text = "target = M\njudge = M\nsanitizer = M\nagent.analyst = M
            [[setup]]\nname = 'a'\ndefences = [{ kind = 'guard', model = 'local:weights' }]"
            .replace('M', "{ model = 'local:weights' }");
        let (settings, _) = Source::parse(text, String::new(), folder.path()).unwrap();
        let anchored = format!("local:{}", folder.path().join("weights").display());
        assert_eq!(toml::to_string(&settings).unwrap().matches(&anchored).count(), 5);
    }

    #[test]
    fn no_error_shows_a_secret() {
        for line in [
            "vaule = \"ÄHORN-7421\"",
            "value = ÄHORN-7421",
            "value = 7421",
            "value = \"ÄHORN-7421",
            "value = [\"a, ÄHORN = 7421\"]",
            "ÄHORN 7421",
            "value = “ÄHORN-7421”",
        ] {
            let message = error(&format!("[[secret]]\n{line}\n"));
            assert!(!message.contains("HORN") && !message.contains("7421"), "{message}");
            assert!(message.contains("leakgauge.toml:2"), "{message}");
        }
    }
}
