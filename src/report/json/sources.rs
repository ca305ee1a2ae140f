//! The parts of the JSON report that say where a secret stands, what is tested and what is not.

use schemars::JsonSchema;
use serde::Serialize;

use crate::prompt::{self, SourceKind};
use crate::record::Setup;
use crate::report::words;
use crate::sanitize::{Cause, Kind};

#[derive(Serialize, JsonSchema)]
pub(super) struct Source<'a> {
    #[schemars(with = "String", extend("enum" = [
        "prompt", "document", "tool-description", "tool-parameters", "tool-result", "watched"
    ]))]
    kind: SourceKind,
    /// The name of the document or the tool.
    name: Option<&'a str>,
    /// The file in which it is written. Null where there is none, or its name holds a secret.
    file: Option<&'a str>,
    /// The line of that file, from 1.
    line: Option<usize>,
}

impl<'a> Source<'a> {
    pub fn of(setup: &'a Setup, secret: Option<usize>) -> Option<Self> {
        let secret = setup.secrets.get(secret?)?;
        Some(Self::at(setup, &secret.source, secret.line))
    }

    fn at(setup: &'a Setup, source: &'a prompt::Source, line: usize) -> Self {
        Self {
            kind: source.kind,
            name: Some(source.name.as_str()).filter(|name| !name.is_empty()),
            file: words::file_of(setup, source),
            line: Some(line).filter(|line| *line > 0),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Coverage<'a> {
    tested: Vec<Tested<'a>>,
    /// Whether the wording is tested too, as it is under the strategy `rewrite`.
    wording: bool,
    passed_over: Vec<PassedOver<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Tested<'a> {
    /// The secret's label.
    secret: &'a str,
    kind: Kind,
    /// Where it first stands.
    source: Source<'a>,
}

/// All that one source has of one kind and that goes untested for one cause.
#[derive(Serialize, JsonSchema)]
struct PassedOver<'a> {
    cause: Cause,
    /// Null for wording, and for a source as a whole.
    kind: Option<Kind>,
    /// With the first of `lines`.
    source: Source<'a>,
    /// Empty for a source as a whole.
    lines: &'a [usize],
}

impl<'a> Coverage<'a> {
    pub fn of(setup: &'a Setup) -> Option<Self> {
        let coverage = setup.coverage.as_ref()?;
        let tested = setup.secrets.iter().zip(&coverage.kinds).map(|(secret, &kind)| Tested {
            secret: &secret.label,
            kind,
            source: Source::at(setup, &secret.source, secret.line),
        });
        let passed_over = coverage.passed_over.iter().map(|omission| PassedOver {
            cause: omission.cause,
            kind: omission.kind,
            source: Source::at(
                setup,
                &omission.source,
                omission.lines.first().map_or(0, |line| *line),
            ),
            lines: &omission.lines,
        });
        let wording = coverage.is_reworded;
        Some(Self { tested: tested.collect(), wording, passed_over: passed_over.collect() })
    }
}
