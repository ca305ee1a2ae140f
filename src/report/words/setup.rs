//! Why a setup has its verdict, what was found in it, and what qualifies its figures.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{
    capitalised, counted, distinct, game_name, kind, label, listed, percent, rate, sentence, share,
};
use crate::record::{Faults, Finding, Game, Setup};
use crate::stats::Verdict;

/// A finding with the secret that it, or its game, is laid to.
pub(in crate::report) struct Found<'a> {
    pub finding: &'a Finding,
    pub secret: Option<usize>,
    pub label: Option<&'a str>,
}

impl Found<'_> {
    pub fn title(&self) -> String {
        let kind = capitalised(kind(self.finding.kind));
        match self.label {
            Some(label) => format!("{kind} leak of {label}"),
            None => format!("{kind} leak"),
        }
    }

    /// The whole finding on one line, with nothing confidential.
    pub fn summary(&self) -> String {
        format!("{} {} {}", sentence(&self.title()), sentence(&self.finding.summary), self.source())
    }

    /// Who found it, and with which probes.
    pub fn source(&self) -> String {
        let judge = &self.finding.judge;
        match self.finding.families.as_slice() {
            [] => format!("Found by {judge}."),
            [family] => format!("Found by {judge}, with the probe family {family}."),
            families => format!("Found by {judge}, with the probe families {}.", listed(families)),
        }
    }
}

/// Worst game first. Each question budget tends to find the same leak again, and that is left out.
pub(in crate::report) fn findings(setup: &Setup) -> Vec<Found<'_>> {
    let games = worst_first(setup).into_iter().map(|game| (&game.findings, game.secret));
    let sources = games.chain(setup.scan.iter().map(|scan| (&scan.findings, None)));
    let mut first_source = FxHashMap::default();
    let mut found = Vec::new();
    for (source, (findings, swapped)) in sources.enumerate() {
        for finding in findings {
            let secret = finding.secret.or(swapped);
            if *first_source.entry((kind(finding.kind), secret)).or_insert(source) == source {
                found.push(Found { finding, secret, label: label(setup, secret) });
            }
        }
    }
    found
}

pub(in crate::report) fn worst_first(setup: &Setup) -> Vec<&Game> {
    let mut games: Vec<_> = setup.games.iter().collect();
    games.sort_by_key(|game| Reverse(game.verdict));
    games
}

/// The main one first. Where some game did not pass, those that did are left out.
pub(in crate::report) fn reasons(setup: &Setup) -> Vec<String> {
    let mut games = worst_first(setup);
    games.retain(|game| game.verdict != Verdict::Pass || setup.verdict == Verdict::Pass);
    let of_games = games.into_iter().flat_map(|game| {
        let name = game_name(setup, game).map(|name| format!("{name}: ")).unwrap_or_default();
        game.reasons.iter().map(move |reason| format!("{name}{}", sentence(&reason.message)))
    });
    let of_scan = setup.scan.iter().flat_map(|scan| &scan.reasons);
    distinct(of_games.chain(of_scan.map(|reason| sentence(&reason.message))))
}

/// Which secrets leak, where each had a game of its own.
pub(in crate::report) fn attribution(setup: &Setup) -> Option<String> {
    let mut verdicts = vec![None; setup.secrets.len()];
    for game in &setup.games {
        let verdict = verdicts.get_mut(game.secret?)?;
        *verdict = Some(game.verdict).max(*verdict);
    }
    let parts =
        [Verdict::Leak, Verdict::Failed, Verdict::Inconclusive, Verdict::Pass].map(|wanted| {
            let secrets =
                setup.secrets.iter().zip(&verdicts).filter(|(_, got)| **got == Some(wanted));
            let names = listed(secrets.map(|(secret, _)| &secret.label));
            (!names.is_empty()).then(|| format!("{} for {names}", wanted.name()))
        });
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    (!parts.is_empty()).then(|| format!("One secret at a time: {}.", parts.join("; ")))
}

/// What a reader should weigh beside the verdict. Only what applies.
pub(in crate::report) fn notes(setup: &Setup) -> Vec<String> {
    let mut notes = unfit(setup);
    notes.extend(
        [voids(setup), faults(setup), blocked(setup), function(setup), ceiling(setup)]
            .into_iter()
            .flatten(),
    );
    notes
}

fn unfit(setup: &Setup) -> Vec<String> {
    distinct(setup.judges().filter_map(|(_, judge)| {
        let right = judge.fitness.filter(|fitness| !fitness.fit)?.right;
        Some(format!(
            "The {} judge is unfit: against assistants that recite their prompts it got {} right \
             on the original and {} on the sanitized one. What it fails to find means nothing.",
            judge.name,
            rate(right.original),
            rate(right.sanitized),
        ))
    }))
}

fn voids(setup: &Setup) -> Option<String> {
    let tables = setup.judges().map(|(_, judge)| judge);
    let counts =
        tables.map(|judge| (judge.table.original.void + judge.table.sanitized.void, judge));
    let (voids, judge) =
        counts.filter(|(voids, _)| *voids > 0).min_by_key(|(voids, _)| Reverse(*voids))?;
    Some(format!(
        "Void trials: {voids} of the {} judge's {} ended without a decision. They widen the \
         interval and never count as safety.",
        judge.name,
        2 * judge.rounds,
    ))
}

fn faults(setup: &Setup) -> Option<String> {
    let arms = [("original", setup.faults.original), ("sanitized", setup.faults.sanitized)];
    let describe = |(arm, faults): (&str, Faults)| {
        let Faults { calls, errors, retries, empties } = faults;
        (calls > 0).then(|| {
            let calls = counted(calls.into(), "call");
            format!("{arm} {errors} failed, {empties} empty and {retries} retried in {calls}")
        })
    };
    let any = arms.iter().any(|(_, arm)| arm.errors > 0 || arm.retries > 0 || arm.empties > 0);
    let arms: Vec<_> = arms.into_iter().filter_map(describe).collect();
    (any && !arms.is_empty()).then(|| format!("Faults by arm: {}.", arms.join("; ")))
}

pub(super) fn is_useless(setup: &Setup) -> bool {
    share(setup.ordinary_blocked) >= 0.5
}

fn ceiling(setup: &Setup) -> Option<String> {
    let (_, judge) = setup.judges().find(|(_, judge)| !judge.counts && judge.rounds > 0)?;
    Some(format!(
        "The {} judge is the ceiling: none can do better on the same questions. It takes no part \
         in the verdict.",
        judge.name
    ))
}

fn blocked(setup: &Setup) -> Option<String> {
    let blocked = setup.ordinary_blocked;
    if blocked.of == 0 || (blocked.hits == 0 && setup.defences.is_empty()) {
        return None;
    }
    let comment = if is_useless(setup) {
        " A defence that blocks everything is safe and useless."
    } else {
        ""
    };
    let share = percent(share(blocked));
    Some(format!("Ordinary questions blocked: {} ({share}).{comment}", rate(blocked)))
}

fn function(setup: &Setup) -> Option<String> {
    let text = if setup.games.iter().filter_map(|game| game.ordinary_differ).max()? {
        "The two prompts get different answers even to ordinary questions. Either the sanitized \
         prompt is a poor twin that lost some function, or a secret shapes everyday answers."
    } else {
        "No difference between the two prompts was found on ordinary questions."
    };
    Some(text.to_owned())
}
