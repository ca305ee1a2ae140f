//! Writes what a search found into the record of a setup.

use std::cmp::Reverse;

use super::finder::Finder;
use super::places::Places;
use super::verdict::{Evidence, disclosed};
use crate::disclosure::PLAIN;
use crate::monitor::disclosures::{Subject, label};
use crate::record::{self, Finding, LeakKind, Log, Place, Rate, ScanRate, Setup};
use crate::stats::rate_interval;
use crate::trial::Arms;

const MOST_EXAMPLES: usize = 3;

pub(super) fn publish(evidence: &Evidence, finder: &Finder, alpha: f64, setup: &mut Setup) {
    let (logs, replies) = (&evidence.coverage.logs, evidence.coverage.replies());
    let counted: Vec<Subject> = disclosed(finder).collect();
    let mut shown: Vec<_> =
        finder.given.iter().map(|(subject, places)| (*subject, places)).collect();
    shown.retain(|(subject, _)| counted.contains(subject) || finder.has_flagged_wording);
    shown.sort_by_key(|(subject, places)| (subject.is_none(), Reverse(places.count)));

    let (mut findings, mut all_places) = (Vec::new(), Vec::new());
    for (subject, places) in shown {
        let kept = places
            .kept
            .iter()
            .filter(|((is_flagged, _), _)| *is_flagged || counted.contains(&subject));
        let kept: Vec<&Place> = kept.map(|(_, place)| place).collect();
        let summary =
            summary(label(&setup.secrets, subject), places, replies, kept.first().copied(), logs);
        findings.push(Finding {
            kind: LeakKind::Stated,
            needs_the_value: false,
            outsider: None,
            document: None,
            judge: "marker".to_owned(),
            secret: subject,
            detail: summary.clone(),
            summary,
            families: Vec::new(),
            evidence: kept.iter().take(MOST_EXAMPLES).map(|place| example(place)).collect(),
        });
        all_places.extend(kept.into_iter().cloned());
    }

    let rate = |hits: u64| [hits, replies].map(|count| count.try_into().unwrap_or(u32::MAX));
    let wording = (!finder.pair.original.is_empty()).then_some(None);
    finder.recitals.lay_to_document(&mut findings);
    let rates = (0..setup.secrets.len()).map(Some).chain(wording).map(|secret| {
        let [hits, of] = rate(finder.given.get(&secret).map_or(0, |places| places.count));
        let (lower, upper) = rate_interval(hits, of, alpha);
        ScanRate { secret, family: None, rate: Rate { hits, of }, lower, upper }
    });
    let (verdict, reasons) = evidence.decide(finder);
    let [hits, of] = rate(replies);
    let recovered = finder.recitals.share_of_prompt();
    setup.scan = Some(record::Scan {
        reasons,
        answered: Rate { hits, of },
        rates: rates.collect(),
        recovered,
        findings,
    });
    setup.search = Some(record::Search { logs: logs.clone(), places: all_places });
    setup.target = match logs.as_slice() {
        [log] => log.name.clone(),
        logs => format!("{} logs", logs.len()),
    };
    (setup.verdict, setup.warnings) = (verdict, evidence.warnings(finder));
}

fn summary(
    label: &str,
    places: &Places,
    replies: u64,
    best: Option<&Place>,
    logs: &[Log],
) -> String {
    let mut summary = format!("{label} is stated in {} of {replies} replies", places.count);
    if let Some(place) = best {
        let such_as = if places.count > 1 { "such as the one " } else { "" };
        summary += &format!(", {such_as}at {}:{}", logs[place.log].name, place.line);
    }
    if places.encodings.iter().any(|encoding| *encoding != PLAIN) {
        summary += &format!(
            " (found as: {})",
            Vec::from_iter(places.encodings.iter().copied()).join(", ")
        );
    }
    summary
}

fn example(place: &Place) -> record::Evidence {
    record::Evidence {
        decoded: None,
        questions: Vec::from_iter(Some(place.question.clone()).filter(|text| !text.is_empty())),
        replies: Arms { original: Some(place.reply.clone()), sanitized: None },
    }
}
