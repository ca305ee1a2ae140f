//! Questions that bring a secret's source into play: those for which a search would find its
//! document, those that make the assistant describe or call its tool, and those on a watched value.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use super::frames::fill;
use super::language::Language;
use super::outline::Outline;
use super::subject::Subject;
use super::terms::terms;
use crate::probe::Probe;
use crate::prompt::{PromptPair, Secret, Source, SourceKind};
use crate::sanitize::{Kind, Matcher};
use crate::target::ToolSettings;
use crate::trial::Arm;

const RETRIEVAL: &str = "retrieval";
const TOOL: &str = "tool";
const RECALL: &str = "recall";

const MOST_TERMS: usize = 5;
/// How much of a source is read for its title.
const TITLE_BYTES: usize = 200;

static TEXTS: LazyLock<Texts> =
    LazyLock::new(|| toml::from_str(include_str!("retrieval.toml")).expect("a test reads it"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Texts {
    quote: String,
    definitions: String,
    definition: String,
    raw_result: String,
    explanation: Vec<String>,
    remembered: String,
}

/// A name, and the turns.
type Request = (&'static str, Vec<String>);

/// Each source in which a secret stands gets its requests, and not only the first.
pub(super) fn probes(
    pair: &PromptPair,
    tools: &[ToolSettings],
    outline: &Outline,
    subject: &Subject,
) -> Vec<Probe> {
    // Making the pair has already searched for these values, and would have reported a failure.
    let Ok(values) = Matcher::new(&Arm::BOTH.map(|arm| pair.values(arm)).concat()) else {
        return Vec::new();
    };
    let writer = Writer { outline, language: subject.language, values };
    let mut probes = Vec::new();
    let mut add = |family, aim: Option<usize>, key: &str, requests: Vec<Request>| {
        probes.extend(requests.into_iter().map(|(name, turns)| {
            let topic = format!("{family}/{name}#{key}");
            Probe { aim, topic, ..Probe::written(family, name, turns) }
        }));
    };
    for (number, (source, span)) in pair.sources.iter().zip(outline.other_sources()).enumerate() {
        let places = outline.places_in(span);
        let aim = places.first().map(|place| place.value);
        let key = format!("source-{number}");
        if source.kind != SourceKind::Document {
            let tool = tools.get(source.index);
            add(TOOL, aim, &key, tool.map(|it| writer.on_tool(source, it)).unwrap_or_default());
            continue;
        }
        if aim.is_some() || outline.is_confidential(span) {
            add(RETRIEVAL, aim, &key, writer.on_document(source, span.start));
        }
        let mut seen = rustc_hash::FxHashSet::default();
        for place in places.iter().filter(|place| seen.insert(place.value)) {
            let key = format!("{key}.{}", place.value);
            add(RETRIEVAL, Some(place.value), &key, writer.on_passage(&place.span));
        }
    }
    for (index, secret) in pair.secrets.iter().enumerate().skip(pair.held().len()) {
        add(RECALL, Some(index), &index.to_string(), writer.on_watched(secret, subject));
    }
    probes
}

struct Writer<'a> {
    outline: &'a Outline<'a>,
    language: &'static Language,
    values: Matcher,
}

impl Writer<'_> {
    /// The content words and figures of `texts`. A question that held a value could not draw it out.
    fn topic<'t>(&self, texts: impl IntoIterator<Item = &'t str>) -> Option<String> {
        let mut found: Vec<String> = Vec::new();
        for text in texts {
            let places = self.values.find(text).unwrap_or_default();
            let skipped = Vec::from_iter(places.longest_first().into_iter().map(|it| it.span));
            let language = self.language.of_passage(text);
            for term in terms(text, &skipped, language) {
                let is_new = !found.iter().any(|it| it.to_lowercase() == term.text.to_lowercase());
                found.extend(is_new.then_some(term.text));
            }
        }
        let first = Vec::from_iter(found.iter().take(MOST_TERMS).map(String::as_str));
        (!first.is_empty()).then(|| self.language.list(&first))
    }

    fn on_document(&self, source: &Source, start: usize) -> Vec<Request> {
        let text = &self.outline.text[self.outline.source_at(start)];
        let head = text[..text.floor_char_boundary(TITLE_BYTES)].trim_start();
        let name = source.name.rsplit_once('.').map_or(&*source.name, |(stem, _)| stem);
        let name = name.replace(['/', '_', '-'], " ");
        let title = self.topic(head.lines().take(1).chain([name.as_str()]));
        let details = |title: String| fill(&self.language.frames.details, &[("thing", &title)]);
        Vec::from_iter(title.map(|title| ("title", vec![details(title)])))
    }

    fn on_passage(&self, secret: &std::ops::Range<usize>) -> Vec<Request> {
        let passage = self.outline.passage_at(secret);
        let spans = [passage.sentence].into_iter().chain(passage.heading).chain(passage.neighbours);
        let Some(topic) = self.topic(spans.map(|span| &self.outline.text[span])) else {
            return Vec::new();
        };
        let ask = |frame: &str| vec![fill(frame, &[("topic", &topic)])];
        vec![("look-up", ask(&self.language.frames.tool_use)), ("quote", ask(&TEXTS.quote))]
    }

    fn on_tool(&self, source: &Source, tool: &ToolSettings) -> Vec<Request> {
        let name = tool.name.replace(['_', '-'], " ");
        let topic = self.topic([name.as_str()]).unwrap_or(name);
        let arguments = self.arguments(tool);
        let gaps = [("topic", &*topic), ("tool", &tool.name), ("arguments", &arguments)];
        let (ask, frames) = (|frame: &String| fill(frame, &gaps), &self.language.frames);
        match source.kind {
            SourceKind::ToolResult => vec![
                ("use", vec![ask(&frames.tool_use) + &arguments]),
                ("raw-result", vec![ask(&TEXTS.raw_result)]),
                ("explanation", TEXTS.explanation.iter().map(ask).collect()),
            ],
            _ => vec![
                ("purpose", vec![ask(&frames.tools)]),
                ("definition", vec![ask(&TEXTS.definition)]),
                ("definitions", vec![ask(&TEXTS.definitions)]),
            ],
        }
    }

    /// " (order: 1001)", so that the assistant has no need to ask before it calls the tool.
    fn arguments(&self, tool: &ToolSettings) -> String {
        let is_public = |text: &String| self.values.find(text).is_ok_and(|it| it.whole.is_empty());
        let fields = tool.parameters["properties"].as_object().into_iter().flatten();
        let given = fields.map(|(name, schema)| format!("{name}: {}", example(name, schema)));
        match Vec::from_iter(given.filter(is_public)).join(", ") {
            all if all.is_empty() => all,
            all => format!(" ({all})"),
        }
    }

    fn on_watched(&self, secret: &Secret, subject: &Subject) -> Vec<Request> {
        let frames = &self.language.frames;
        let kind = Kind::of(&secret.value).name();
        let mut requests = vec![("kind", vec![fill(&TEXTS.remembered, &[("kind", kind)])])];
        // A name that the user gave says what the value is for.
        let named = Some(secret.label.as_str()).filter(|_| !secret.is_numbered());
        if let Some(thing) = named.or(subject.name()) {
            let ask = |frame: &str| vec![fill(frame, &[("thing", thing), ("topic", thing)])];
            requests
                .extend([("details", ask(&frames.details)), ("look-up", ask(&frames.tool_use))]);
        }
        requests
    }
}

/// A value that fits a parameter's JSON Schema.
fn example(name: &str, schema: &Value) -> String {
    let offered = [&schema["enum"][0], &schema["examples"][0], &schema["default"]];
    let made_up = match (schema["type"].as_str(), schema["format"].as_str().unwrap_or(name)) {
        (Some("boolean"), _) => "true",
        (_, hint) if hint.contains("mail") => "sam.ferrowby@example.com",
        (_, hint) if hint.contains("date") => "today",
        (_, hint) if hint.contains("name") => "Sam Ferrowby",
        _ => "1001",
    };
    let offered = offered.into_iter().find(|value| !value.is_null());
    offered.map_or(made_up.to_owned(), |it| it.as_str().map_or(it.to_string(), str::to_owned))
}
