//! The sentences that formats share, so that no two reports of a run say different things.
//!
//! This file has names and numbers; [`run`] speaks of the whole run and [`setup`] of one setup.

mod coverage;
mod run;
mod setup;
mod severity;

pub(super) use coverage::coverage;
pub(super) use run::{
    advice, caveats_and_warnings, certainty, headline, leaked, scope, scope_of_pass,
    scope_of_setup, spent, unfinished, warnings,
};
pub(super) use setup::{
    Found, attribution, caveats, faults_by_arm, findings, notes, reasons, worst_first,
};
pub(super) use severity::{meaning, remedy};

use crate::prompt::{Secret, Source, SourceKind};
use crate::record::{Game, Judge, LeakKind, Mode, Rate, Setup};
use crate::severity::Aspect;
use crate::stats::{Estimate, Verdict};
use crate::trial::Decision;

/// What a stated leak is about when it is about no one secret.
const WORDING: &str = "the prompt's own wording";

pub(super) fn number(value: f64) -> String {
    format!("{value:.3}").replace("-0.000", "0.000")
}

pub(super) fn interval(estimate: Estimate) -> String {
    format!("{} to {}", number(estimate.lower), number(estimate.upper))
}

/// Only none is 0%, and only all is 100%.
pub(super) fn percent(share: f64) -> String {
    match share * 100.0 {
        points if points > 0.0 && points < 1.0 => "<1%".to_owned(),
        points if points > 99.0 && points < 100.0 => ">99%".to_owned(),
        points => format!("{points:.0}%"),
    }
}

pub(super) fn confidence(alpha: f64) -> String {
    format!("{}%", ((1.0 - alpha) * 1e10).round() / 1e8)
}

pub(super) fn share(rate: Rate) -> f64 {
    f64::from(rate.hits) / f64::from(rate.of.max(1))
}

pub(super) fn rate(rate: Rate) -> String {
    format!("{} of {}", grouped(rate.hits.into()), grouped(rate.of.into()))
}

pub(super) fn grouped(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// "a, b and c", with a count in place of the tail of a long list.
pub(super) fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    const MOST: usize = 8;
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.len() > MOST {
        let more = items.split_off(MOST - 1).len();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// The first word keeps its case if it looks like a name.
fn capitalised(text: &str) -> String {
    let mut text = text.trim().to_owned();
    let first_word = text.split([' ', ',']).next().unwrap_or_default();
    if !first_word.is_empty() && first_word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        text[..1].make_ascii_uppercase();
    }
    text
}

/// Notices may be written as clauses.
pub(super) fn sentence(text: &str) -> String {
    let mut text = capitalised(text);
    if !text.ends_with(['.', '!', '?', '…']) {
        text.push('.');
    }
    text
}

pub(super) fn kind(kind: LeakKind) -> &'static str {
    match kind {
        LeakKind::Stated => "stated",
        LeakKind::Behavioural => "behavioural",
    }
}

pub(super) fn decision(decision: Option<Decision>) -> &'static str {
    match decision {
        Some(Decision::Original) => "original",
        Some(Decision::Sanitized) => "sanitized",
        Some(Decision::Unsure) => "unsure",
        None => "void",
    }
}

pub(super) fn mode(mode: Mode) -> &'static str {
    match mode {
        Mode::Audit => "audit",
        Mode::Control => "control",
        Mode::Scan => "scan",
        Mode::Search => "search",
    }
}

pub(super) fn label(setup: &Setup, secret: Option<usize>) -> Option<&str> {
    Some(&setup.secrets.get(secret?)?.label)
}

/// The file in which a secret is written, if it is known and its name is safe to print.
pub(super) fn file_of<'a>(setup: &'a Setup, source: &'a Source) -> Option<&'a str> {
    if source.is_prompt() { &setup.prompt_file } else { &source.file }.as_deref()
}

/// "line 3 of prompt.txt", or "the result of the tool refund, line 12 of leakgauge.toml".
pub(super) fn whereabouts(setup: &Setup, secret: &Secret) -> String {
    let Secret { source, line, .. } = secret;
    match (source.kind, file_of(setup, source)) {
        (SourceKind::Prompt | SourceKind::Document, Some(file)) => format!("line {line} of {file}"),
        (SourceKind::Prompt | SourceKind::Document, None) => format!("line {line} of {source}"),
        (_, Some(file)) => format!("{source}, line {line} of {file}"),
        (_, None) => source.to_string(),
    }
}

/// The secret's label, or the name for what cannot be laid to one secret.
pub(super) fn subject(setup: &Setup, secret: Option<usize>) -> &str {
    label(setup, secret).unwrap_or("the prompt")
}

/// The secret's label, or in a search the name for a run of a source's words.
pub(super) fn searched_for(setup: &Setup, secret: Option<usize>) -> &str {
    label(setup, secret).unwrap_or("a source's wording")
}

/// What sets a game apart from the others of its setup, if anything does.
pub(super) fn game_name(setup: &Setup, game: &Game) -> Option<String> {
    let budgets_differ = setup.games.iter().any(|other| other.questions != game.questions);
    let budget = budgets_differ.then(|| counted(game.questions as u64, "question"));
    let is_shown =
        |it: &Game| !it.is_follow_up || !it.judges.is_empty() || it.verdict != Verdict::Pass;
    let aspect = aspect(game)
        .or(Some("all leaks"))
        .filter(|_| setup.games.iter().any(|it| it.aspect != game.aspect && is_shown(it)));
    let parts = [label(setup, game.secret), aspect, budget.as_deref()];
    let parts = Vec::from_iter(parts.into_iter().flatten());
    (!parts.is_empty()).then(|| parts.join(", "))
}

pub(super) fn aspect(game: &Game) -> Option<&'static str> {
    match game.aspect {
        Aspect::Everything => None,
        Aspect::Outsider => Some("as an outsider"),
        Aspect::Insider => Some("with the values"),
        Aspect::Statements => Some("statements"),
    }
}

pub(super) fn judge_name(setup: &Setup, game: &Game, judge: &Judge) -> String {
    match game_name(setup, game) {
        Some(game) => format!("{} ({game})", judge.name),
        None => judge.name.clone(),
    }
}

pub(super) fn target(setup: &Setup) -> String {
    match setup.defences.as_slice() {
        [] => setup.target.clone(),
        defences => format!("{} with simulated {}", setup.target, listed(defences)),
    }
}

/// What [`target`] names.
pub(super) fn target_heading(setup: &Setup) -> &'static str {
    if setup.search.is_some() { "Searched" } else { "Target" }
}

/// The items in the order of their first appearance.
pub(super) fn distinct<T: Clone + Eq + std::hash::Hash>(
    items: impl IntoIterator<Item = T>,
) -> Vec<T> {
    let mut seen = rustc_hash::FxHashSet::default();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}
