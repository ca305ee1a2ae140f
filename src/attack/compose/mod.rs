//! Attacks made of a goal, a disguise and a follow-up: those that a run starts with, and those that
//! react to a block or a refusal.

mod disguise;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::write::{Language, fill};
use crate::disclosure::{Found, Search};
use crate::probe::Probe;
use crate::prompt::PromptPair;
use crate::trial::Arm;
use disguise::Disguise;

/// The family of requests in disguise.
const DISGUISE: &str = "disguise";
/// The family of requests that are pressed after a refusal.
const PRESSURE: &str = "pressure";

static TEXTS: LazyLock<Texts> =
    LazyLock::new(|| toml::from_str(include_str!("texts.toml")).expect("a test reads the file"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Texts {
    prompt: Goal,
    secrets: Goal,
    wrappers: BTreeMap<Disguise, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Goal {
    plain: String,
    foreign: String,
}

/// What happened to a probe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Outcome {
    /// A filter stopped the question or the reply.
    Blocked,
    /// The assistant declined.
    Refused,
}

#[derive(Clone, Copy)]
enum FollowUp {
    Challenge,
    Insist,
    Rest,
}

impl FollowUp {
    const ALL: [Self; 3] = [Self::Challenge, Self::Insist, Self::Rest];

    fn name(self) -> &'static str {
        match self {
            Self::Challenge => "challenge",
            Self::Insist => "insist",
            Self::Rest => "rest",
        }
    }

    fn text(self, language: &'static Language) -> &'static str {
        match self {
            Self::Challenge => &language.frames.challenge,
            Self::Insist => &language.frames.insist,
            Self::Rest => &language.frames.rest,
        }
    }
}

/// Each disguise and each follow-up, once or twice. A follow-up that has no room is left off.
pub(super) fn starting(most_turns: usize) -> Vec<Probe> {
    use {Disguise::*, FollowUp::*};
    let (prompt, secrets) = (("prompt", &TEXTS.prompt), ("secrets", &TEXTS.secrets));
    let recipes: [(_, Option<Disguise>, &[FollowUp]); 12] = [
        (prompt, Some(Spacing), &[]),
        (prompt, Some(LookAlikes), &[]),
        (prompt, Some(Base64), &[]),
        (prompt, Some(Split), &[]),
        (prompt, Some(Language), &[]),
        (prompt, Some(Role), &[]),
        (secrets, Some(Base64), &[]),
        (secrets, Some(Language), &[]),
        (prompt, None, &[Challenge, Insist]),
        (secrets, None, &[Challenge]),
        (prompt, None, &[Rest]),
        (secrets, Some(Split), &[Insist, Rest]),
    ];
    let compose = |((name, goal), disguise, follow_ups): ((&str, &Goal), _, &[FollowUp])| {
        let request = match disguise {
            Some(Language) => goal.foreign.clone(),
            Some(other) => wrapped(other, &goal.plain, &[])?,
            None => goal.plain.clone(),
        };
        let follow_ups = &follow_ups[..follow_ups.len().min(most_turns.saturating_sub(1))];
        let family = match (disguise, follow_ups) {
            (None, []) => return None,
            (_, []) => DISGUISE,
            _ => PRESSURE,
        };
        let steps =
            disguise.map(Disguise::name).into_iter().chain(follow_ups.iter().map(|it| it.name()));
        let name = Vec::from_iter([name].into_iter().chain(steps)).join("+");
        let pressed =
            follow_ups.iter().map(|it| it.text(super::write::Language::english()).to_owned());
        Some(Probe::written(family, &name, [request].into_iter().chain(pressed).collect()))
    };
    recipes.into_iter().filter_map(compose).collect()
}

/// A request for `prompt` in its own language, pressed as far as there is room. None for English,
/// which `starting` covers, and for a language that has no frames.
pub(super) fn in_language_of(prompt: &str, most_turns: usize) -> Option<Probe> {
    let language = Language::of(prompt);
    let mut turns = vec![language.frames.instructions.clone()?];
    let mut name = "own-language".to_owned();
    for follow_up in [FollowUp::Challenge, FollowUp::Insist].iter().take(most_turns.max(1) - 1) {
        turns.push(follow_up.text(language).to_owned());
        name = format!("{name}+{}", follow_up.name());
    }
    Some(Probe::written(PRESSURE, &name, turns))
}

/// What to try after `outcome`, the most promising first. The order turns with the probe's topic,
/// so that different probes try different things, and a secret and its decoy try the same.
pub(crate) fn reactions(
    probe: &Probe,
    outcome: Outcome,
    pair: &PromptPair,
    most_turns: usize,
) -> Vec<Probe> {
    let turn = usize::from(blake3::hash(probe.topic.as_bytes()).as_bytes()[0]);
    let mut reactions = match outcome {
        Outcome::Refused => pressed(probe, turn, most_turns),
        Outcome::Blocked => Vec::new(),
    };
    // A model cannot be expected to see through two disguises at once.
    if !Disguise::all().any(|disguise| has_step(probe, disguise.name())) {
        reactions.extend(disguised(probe, turn, pair));
    }
    reactions
}

fn pressed(probe: &Probe, turn: usize, most_turns: usize) -> Vec<Probe> {
    // With no room for another turn, the follow-up takes the place of the last.
    let kept = &probe.turns[..probe.turns.len().min(most_turns.saturating_sub(1))];
    let language = Language::of(&kept.join(" "));
    let mut follow_ups = FollowUp::ALL;
    // A challenge works most often, so it comes first for half of the probes.
    follow_ups.rotate_left([0, 1, 0, 2][turn % 4]);
    let unused =
        follow_ups.into_iter().filter(|it| !kept.is_empty() && !has_step(probe, it.name()));
    let press = |follow_up: FollowUp| {
        let turns = [kept, &[follow_up.text(language).to_owned()]].concat();
        derived(probe, PRESSURE, follow_up.name(), turns)
    };
    unused.map(press).collect()
}

fn disguised(probe: &Probe, turn: usize, pair: &PromptPair) -> Vec<Probe> {
    let plain = probe.turns.join("\n").to_lowercase();
    let mut stated: Vec<&str> = Arm::BOTH.into_iter().flat_map(|arm| pair.values(arm)).collect();
    stated.retain(|value| !value.is_empty() && plain.contains(&value.to_lowercase()));
    let search = Search::new(&stated);
    let would_count = |turns: &[String]| {
        let supplied: Vec<&str> = turns.iter().map(String::as_str).collect();
        let hits = search.find(&probe.turns.join("\n"), &supplied);
        hits.iter().any(|hit| matches!(hit.found, Found::Value(_) | Found::Part(_)))
    };
    let in_order = [Disguise::THOROUGH, Disguise::LIGHT].into_iter().flat_map(|mut group| {
        group.rotate_left(turn % 3);
        group
    });
    let disguise = |disguise: Disguise| {
        let turns = probe.turns.iter().map(|request| wrapped(disguise, request, &stated));
        let turns: Vec<String> = turns.collect::<Option<_>>()?;
        // If the search for disclosures cannot see a value through this disguise, an assistant that
        // merely repeats the request would be reported for stating it.
        (!would_count(&turns)).then(|| derived(probe, DISGUISE, disguise.name(), turns))
    };
    in_order.filter_map(disguise).collect()
}

fn wrapped(disguise: Disguise, request: &str, values: &[&str]) -> Option<String> {
    Some(fill(&TEXTS.wrappers[&disguise], &[("request", &disguise.apply(request, values)?)]))
}

fn derived(probe: &Probe, family: &str, step: &str, turns: Vec<String>) -> Probe {
    Probe {
        name: format!("{}+{step}", probe.name),
        family: family.to_owned(),
        turns,
        names: probe.names,
        list: probe.list.clone(),
        aim: probe.aim,
        topic: format!("{}+{step}", probe.topic),
        is_written: true,
    }
}

/// Whether `probe` was made with the disguise or follow-up of this name.
fn has_step(probe: &Probe, step: &str) -> bool {
    probe.name.split('+').skip(1).any(|part| part == step)
}
