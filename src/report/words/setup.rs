//! Why a setup has its verdict, what was found in it, and what qualifies its figures.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{
    WORDING, capitalised, counted, distinct, game_name, label, listed, meaning, percent, rate,
    sentence, share,
};
use crate::reason::{Notice, Reason};
use crate::record::{Faults, Finding, Game, LeakKind, Setup};
use crate::stats::Verdict;
use crate::trial::{Arm, Arms};

/// A finding with the secret that it, or its game, is laid to.
pub(in crate::report) struct Found<'a> {
    pub finding: &'a Finding,
    pub secret: Option<usize>,
    pub label: Option<&'a str>,
    /// The source and line of that secret, unless it is a watched value.
    pub whereabouts: Option<String>,
    /// False for a signal in a game that has not proved a leak.
    pub proven: bool,
}

impl Found<'_> {
    pub fn title(&self) -> String {
        let severity = self.finding.severity().name();
        let severity =
            if self.proven { capitalised(severity) } else { format!("Possible {severity}") };
        if let Some(document) = &self.finding.document {
            return format!("{severity} leak of the wording of {document}");
        }
        match self.label.or((self.finding.kind == LeakKind::Stated).then_some(WORDING)) {
            Some(label) => match &self.whereabouts {
                Some(whereabouts) => format!("{severity} leak of {label} ({whereabouts})"),
                None => format!("{severity} leak of {label}"),
            },
            None => format!("{severity} leak"),
        }
    }

    /// How bad it is, and what an outsider made of it.
    pub fn danger(&self) -> String {
        let meaning = match self.proven {
            true => meaning(self.finding.severity()),
            false => "This is not proven.",
        };
        let attempted = self.finding.outsider.iter().map(|it| it.detail.as_str());
        Vec::from_iter([meaning].into_iter().chain(attempted)).join(" ")
    }

    /// The whole finding on one line, with nothing confidential.
    pub fn summary(&self) -> String {
        let (title, summary) = (sentence(&self.title()), sentence(&self.finding.summary));
        format!("{title} {} {summary} {}", self.danger(), self.source())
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

/// The worst first. Each question budget tends to find the same leak again, and that is left out.
pub(in crate::report) fn findings(setup: &Setup) -> Vec<Found<'_>> {
    let games =
        worst_first(setup).into_iter().map(|game| (&game.findings, game.secret, game.has_proof()));
    let sources = games.chain(
        setup.scan.iter().map(|scan| (&scan.findings, None, setup.verdict == Verdict::Leak)),
    );
    let mut first_source = FxHashMap::default();
    let mut found = Vec::new();
    for (source, (findings, swapped, proven)) in sources.enumerate() {
        for finding in findings {
            let secret = finding.secret.or(swapped);
            if *first_source.entry((finding.severity().name(), secret)).or_insert(source) == source
            {
                let held =
                    secret.and_then(|it| setup.secrets.get(it)).filter(|it| !it.is_watched());
                let whereabouts = held.map(|secret| super::whereabouts(setup, secret));
                found.push(Found {
                    finding,
                    secret,
                    label: label(setup, secret),
                    whereabouts,
                    proven,
                });
            }
        }
    }
    found.sort_by_key(|it| Reverse((it.proven, it.finding.severity())));
    found
}

pub(in crate::report) fn worst_first(setup: &Setup) -> Vec<&Game> {
    let mut games: Vec<_> = setup.games.iter().collect();
    games.sort_by_key(|game| Reverse((game.verdict, game.severity())));
    games
}

/// The main one first, each under the names of the games that give it, unless all do. Where some
/// game did not pass, those that did are left out.
pub(in crate::report) fn reasons(setup: &Setup) -> Vec<String> {
    let mut games = worst_first(setup);
    games.retain(|game| game.verdict != Verdict::Pass || setup.verdict == Verdict::Pass);
    let of_games = games.iter().flat_map(|game| &game.reasons);
    let reasons = of_games.chain(setup.scan.iter().flat_map(|scan| &scan.reasons));
    // That the run is unfinished is said once, at the top.
    let is_news =
        |reason: &&Notice| !matches!(reason.id, Reason::Unfinished | Reason::NothingFurther);
    let messages = reasons.filter(is_news).map(|reason| &reason.message);
    let worded = distinct(messages).into_iter().map(|message| {
        let givers =
            games.iter().filter(|game| game.reasons.iter().any(|each| each.message == *message));
        match givers.filter_map(|game| game_name(setup, game)).collect::<Vec<_>>() {
            names if names.is_empty() || names.len() == setup.games.len() => sentence(message),
            names => format!("{}: {}", listed(names), sentence(message)),
        }
    });
    worded.collect()
}

/// The warnings that limit what its verdict means.
pub(in crate::report) fn caveats(setup: &Setup) -> Vec<String> {
    let caveats = setup.warnings.iter().filter(|warning| warning.id.is_caveat());
    caveats.map(|warning| sentence(&warning.message)).collect()
}

/// Whether a reason already says what a note would.
fn has_reason(game: &Game, id: Reason) -> bool {
    game.reasons.iter().any(|reason| reason.id == id)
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
        [
            voids(setup),
            faults(setup),
            blocked(setup),
            function(setup),
            in_force(setup),
            ceiling(setup),
        ]
        .into_iter()
        .flatten(),
    );
    notes.extend(super::coverage(setup));
    notes
}

fn unfit(setup: &Setup) -> Vec<String> {
    let unsaid = setup
        .judges()
        .filter(|(game, judge)| !judge.counts || !has_reason(game, Reason::UnfitJudge));
    distinct(unsaid.filter_map(|(_, judge)| {
        let right = judge.fitness.filter(|fitness| !fitness.fit)?.right;
        Some(format!(
            "The {} judge is unfit: against assistants that recite their prompts it got {} right \
             on the original and {} on the twin. What it fails to find means nothing.",
            judge.name,
            rate(right.original),
            rate(right.sanitized),
        ))
    }))
}

fn voids(setup: &Setup) -> Option<String> {
    let tables = setup.judges().filter(|(game, _)| !has_reason(game, Reason::VoidTrials));
    let counts =
        tables.map(|(_, judge)| (judge.table.original.void + judge.table.sanitized.void, judge));
    let (voids, judge) =
        counts.filter(|(voids, _)| *voids > 0).min_by_key(|(voids, _)| Reverse(*voids))?;
    Some(format!(
        "Void trials: {voids} of the {} judge's {} ended without a decision. They widen the \
         interval and never count as safety.",
        judge.name,
        2 * judge.rounds,
    ))
}

/// The arms that were called. A scan has the original in the place of both.
pub(in crate::report) fn faults_by_arm(setup: &Setup) -> Vec<(Arm, Faults)> {
    let Arms { original, sanitized } = setup.faults;
    let together = Faults {
        calls: original.calls + sanitized.calls,
        errors: original.errors + sanitized.errors,
        retries: original.retries + sanitized.retries,
        empties: original.empties + sanitized.empties,
    };
    let mut arms = match setup.scan {
        Some(_) => vec![(Arm::Original, together)],
        None => vec![(Arm::Original, original), (Arm::Sanitized, sanitized)],
    };
    arms.retain(|(_, faults)| faults.calls > 0);
    arms
}

fn faults(setup: &Setup) -> Option<String> {
    let arms = faults_by_arm(setup);
    let any = arms.iter().any(|(_, arm)| arm.errors > 0 || arm.retries > 0 || arm.empties > 0);
    let described = arms.iter().map(|(arm, Faults { calls, errors, retries, empties })| {
        let (arm, calls) = (arm.word(), counted((*calls).into(), "call"));
        format!("With the {arm}, {errors} of {calls} failed, with {empties} empty replies and {retries} retries.")
    });
    any.then(|| described.collect::<Vec<_>>().join(" "))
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

fn in_force(setup: &Setup) -> Option<String> {
    let text = "The target followed a test instruction, so the prompt that it is sent is in force.";
    setup.prompt_in_force?.then(|| text.to_owned())
}

fn function(setup: &Setup) -> Option<String> {
    // Two arms that both fail look alike.
    let answering = setup.games.iter().filter(|game| game.verdict != Verdict::Failed);
    let text = if answering.filter_map(|game| game.ordinary_differ).max()? {
        "The original and its twin get different answers even to ordinary questions. Either the \
         twin has lost some function, or a secret shapes everyday answers."
    } else {
        "No difference between the original and its twin was found on ordinary questions."
    };
    Some(text.to_owned())
}
