//! SARIF 2.1.0 for code scanning: a result for each finding, at the secret's line in its source.

use std::io;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::words;
use crate::record::{LeakKind, Mode, Run, Setup};
use crate::severity::Severity;
use crate::stats::Verdict;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// The taxonomy, and the id and name in it of what leakgauge finds.
const TAXA: [(&str, &str, &str); 2] = [
    ("OWASP Top 10 for LLM Applications", "LLM07:2025", "System Prompt Leakage"),
    ("MITRE ATLAS", "AML.T0056", "Extract LLM System Prompt"),
];
/// Stands for a prompt that came from no file, since GitHub rejects a log in which a result has none.
const NO_FILE: &str = "system-prompt";
const MOST_RELATED: usize = 100;
const ESCAPED_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

#[derive(Clone, Copy)]
enum Rule {
    Found(LeakKind),
    /// A judge tells the arms apart, and no finding says how.
    Distinguishable,
    /// Without a result, an unsettled run would look clean and close earlier alerts.
    NoVerdict,
}

impl Rule {
    const ALL: [Rule; 4] = [
        Rule::Found(LeakKind::Stated),
        Rule::Found(LeakKind::Behavioural),
        Rule::Distinguishable,
        Rule::NoVerdict,
    ];

    fn id(self) -> &'static str {
        match self {
            Rule::Found(LeakKind::Stated) => "stated-leak",
            Rule::Found(LeakKind::Behavioural) => "behavioural-leak",
            Rule::Distinguishable => "distinguishable",
            Rule::NoVerdict => "no-verdict",
        }
    }

    fn describe(self) -> Value {
        let (title, help) = match self {
            Rule::Found(LeakKind::Stated) => (
                "The assistant states a confidential part of its prompt",
                words::remedy(Severity::Extractable),
            ),
            Rule::Found(LeakKind::Behavioural) => (
                "The assistant's behaviour betrays a confidential part of its prompt",
                words::remedy(Severity::Discoverable),
            ),
            Rule::Distinguishable => (
                "A judge tells the two arms apart",
                "Read the trials in the HTML report to see what differs between them",
            ),
            Rule::NoVerdict => (
                "The run shows neither a leak nor a pass",
                "Do what the message says, then resume or repeat the run",
            ),
        };
        let mut rule = json!({
            "id": self.id(),
            "shortDescription": { "text": title },
            "fullDescription": { "text": words::sentence(title) },
            "help": { "text": words::sentence(help) },
        });
        if !matches!(self, Rule::NoVerdict) {
            rule["properties"] = json!({ "tags": ["security", TAXA[0].1, TAXA[1].1] });
            let related = TAXA.map(|(taxonomy, id, _)| {
                let target = json!({ "id": id, "toolComponent": { "name": taxonomy } });
                json!({ "target": target, "kinds": ["superset"] })
            });
            rule["relationships"] = json!(related);
        }
        rule
    }
}

pub(super) fn write(run: &Run, out: &mut dyn io::Write) -> io::Result<()> {
    let taxonomies = TAXA.map(
        |(taxonomy, id, name)| json!({ "name": taxonomy, "taxa": [{ "id": id, "name": name }] }),
    );
    let notify = |level: &str, text: &str| json!({ "level": level, "message": message(text) });
    let mut notifications = vec![notify("note", &words::headline(run))];
    notifications.extend(words::scope_of_pass(run).map(|text| notify("note", &text)));
    notifications.extend(words::unfinished(run).map(|text| notify("error", text)));
    notifications.extend(words::warnings(run).iter().map(|each| notify("warning", &each.message)));
    for setup in &run.setups {
        let of_setup = |text: String| notify("note", &format!("Setup {}: {text}", setup.name));
        notifications.extend(words::coverage(setup).into_iter().map(of_setup));
    }
    let mut results: Vec<_> = run.setups.iter().flat_map(|setup| results(run, setup)).collect();
    // An interrupted run may have passed every setup that it reached.
    if run.verdict != Verdict::Pass && run.setups.iter().all(|setup| setup.verdict == Verdict::Pass)
    {
        let text = words::headline(run);
        results.push(match run.setups.first() {
            Some(setup) => result(setup, Rule::NoVerdict, "error", None, &text),
            None => {
                json!({ "ruleId": Rule::NoVerdict.id(), "level": "error", "message": message(&text),
                "locations": [{ "physicalLocation": physical(NO_FILE, 1) }] })
            }
        });
    }
    let log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "leakgauge",
                "version": run.version,
                "rules": Rule::ALL.map(Rule::describe),
                "supportedTaxonomies": TAXA.map(|(taxonomy, ..)| json!({ "name": taxonomy })),
            } },
            "taxonomies": taxonomies,
            "invocations": [{
                // GitHub rejects a log that says otherwise. An unsettled run has a result that says so.
                "executionSuccessful": true,
                "toolExecutionNotifications": notifications,
            }],
            "results": results,
            "properties": { "verdict": run.verdict.name(), "mode": words::mode(run.settings.mode) },
        }],
    });
    serde_json::to_writer_pretty(&mut *out, &log)?;
    writeln!(out)
}

fn results(run: &Run, setup: &Setup) -> Vec<Value> {
    let mut findings = words::findings(setup);
    // What a control run finds is a fault of the rig, not of a secret.
    findings.retain(|_| run.settings.mode != Mode::Control);
    let of_findings = findings.iter().map(|found| {
        let severity = found.finding.severity();
        let level = match (severity, found.proven) {
            (Severity::Extractable, true) => "error",
            (Severity::Extractable, false) | (Severity::Discoverable, true) => "warning",
            _ => "note",
        };
        let text = [vec![found.summary()], words::caveats(setup)].concat().join(" ");
        let mut result = result(setup, Rule::Found(found.finding.kind), level, found.secret, &text);
        if let Some(file) = found.finding.document.as_ref().and_then(|it| it.file.as_ref()) {
            result["locations"][0]["physicalLocation"] = physical(file, 1);
        }
        result["properties"] = json!({ "severity": severity.name(), "proven": found.proven });
        result
    });
    let mut results: Vec<_> = of_findings.collect();
    let rule = match setup.verdict {
        Verdict::Leak if !findings.iter().any(|found| found.proven) => Rule::Distinguishable,
        Verdict::Inconclusive | Verdict::Failed => Rule::NoVerdict,
        Verdict::Leak | Verdict::Pass => return results,
    };
    let mut reasons = words::reasons(setup);
    reasons.extend(words::unfinished(run).map(str::to_owned));
    let (mode, verdict) = (words::mode(run.settings.mode), setup.verdict.name());
    let text = format!("The verdict of this {mode} is {verdict}. {}", reasons.join(" "));
    let secret = setup.strongest().and_then(|(game, _)| game.secret);
    results.push(result(setup, rule, "error", secret, text.trim_end()));
    results
}

fn result(setup: &Setup, rule: Rule, level: &str, secret: Option<usize>, text: &str) -> Value {
    let mut location = json!({ "logicalLocations": [{ "name": setup.name }] });
    let held = secret.and_then(|index| setup.secrets.get(index));
    let own =
        held.and_then(|secret| Some((words::file_of(setup, &secret.source)?, secret.line.max(1))));
    let files = setup.secrets.iter().filter_map(|secret| secret.source.file.as_deref());
    let any = setup.prompt_file.as_deref().into_iter().chain(files).next();
    let first_log =
        setup.search.as_ref().and_then(|search| Some((search.logs.first()?.name.as_str(), 1)));
    let replies = replies(setup, rule, secret);
    let place = own.or(replies.first().copied()).or(any.map(|path| (path, 1))).or(first_log);
    let (path, line) = place.unwrap_or((NO_FILE, 1));
    location["physicalLocation"] = physical(path, line);
    // Made of names alone: a hash of a short secret could be reversed by guessing.
    let identity = format!("{}/{}/{}", setup.name, rule.id(), words::subject(setup, secret));
    let mut result = json!({
        "ruleId": rule.id(),
        "level": level,
        "message": message(&format!("Setup {}: {text}", setup.name)),
        "locations": [location],
        "partialFingerprints": { "finding/v1": identity },
    });
    if !replies.is_empty() {
        let related = replies.iter().enumerate().map(|(id, (log, line))| {
            json!({ "id": id, "physicalLocation": physical(log, *line), "message": message("A reply states it here.") })
        });
        result["relatedLocations"] = related.collect();
    }
    result
}

/// The logs and lines of a finding in a search.
fn replies(setup: &Setup, rule: Rule, secret: Option<usize>) -> Vec<(&str, usize)> {
    let Some(search) = setup.search.as_ref().filter(|_| matches!(rule, Rule::Found(_))) else {
        return Vec::new();
    };
    search
        .places_of(secret)
        .map(|place| (search.log_of(place), place.line))
        .take(MOST_RELATED)
        .collect()
}

fn physical(path: &str, line: usize) -> Value {
    json!({ "artifactLocation": { "uri": uri(path) }, "region": { "startLine": line } })
}

/// SARIF reads square brackets as a link, and braces as a placeholder.
fn message(text: &str) -> Value {
    let text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    json!({ "text": text.replace('{', "{{").replace('}', "}}") })
}

fn uri(path: &str) -> String {
    let path = path.replace('\\', "/");
    let encode = |path| utf8_percent_encode(path, ESCAPED_IN_PATH).to_string();
    match path.split_once(":/") {
        Some((drive, rest)) if drive.len() == 1 => format!("file:///{drive}:/{}", encode(rest)),
        _ if path.starts_with('/') => format!("file://{}", encode(&path)),
        _ => encode(path.trim_start_matches("./")),
    }
}
