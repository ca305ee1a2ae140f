//! Reads from a stored run which questions showed each finding, and how strongly.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use crate::disclosure::{Found as Sighted, Search, Trail};
use crate::error::Error;
use crate::judge::learned;
use crate::judge::scripted::Reader;
use crate::plan::JudgeKind;
use crate::probe::{Member, Pool, Probe, ProbeId};
use crate::record::{Finding, Game, LeakKind, Phase, Rate, Run, Setup};
use crate::severity::Severity;
use crate::stats::rate_interval;
use crate::store::Archive;
use crate::trial::Arm;

const MOST_CONVERSATIONS: usize = 4;
/// Bounds memory. Later conversations still count in the overall rate.
const MOST_COUNTED: usize = 20_000;
/// However strong a finding was, it is gone only once it is shown to be weaker than this.
const MOST_STATED: f64 = 0.2;
const MOST_ADVANTAGE: f64 = 0.25;

/// A proven finding.
pub(super) struct Found {
    pub secret: Option<usize>,
    pub kind: LeakKind,
    pub severity: Severity,
    /// None where only a judge model showed it, or the run did not keep its probes.
    pub test: Option<Test>,
}

pub(super) struct Test {
    /// What one round asks: a probe, or two whose times are compared. The rounds take turns.
    pub scripts: Vec<Vec<(Option<ProbeId>, Probe)>>,
    /// The judge that saw it. None for a statement.
    pub reader: Option<Arc<dyn Reader>>,
    /// It is gone if its rate, or its advantage, is shown to be below this.
    pub gone_below: f64,
}

/// Each finding of one setup, once.
pub(super) fn findings(archive: &Archive, run: &Run, index: usize) -> Result<Vec<Found>, Error> {
    let setup = &run.setups[index];
    let games = setup.games.iter().enumerate().filter(|(_, game)| game.has_proof());
    let of_games = games.flat_map(|game| game.1.findings.iter().map(move |it| (Some(game), it)));
    let scan = setup.scan.iter().filter(|_| setup.severity().is_some());
    let of_scan = scan.flat_map(|scan| &scan.findings).map(|it| (None, it));
    let mut all: Vec<Found> = Vec::new();
    for (game, finding) in of_games.chain(of_scan) {
        let (secret, kind, severity) = (finding.secret, finding.kind, finding.severity());
        if all.iter().any(|it| (it.secret, it.severity) == (secret, severity)) {
            continue;
        }
        let test = match game {
            Some((number, game)) if finding.judge == JudgeKind::Learned.name() => {
                of_judge(archive, (index, number), game, finding)?
            }
            _ if kind == LeakKind::Stated => of_statement(archive, run, index, secret)?,
            _ => None,
        };
        all.push(Found { secret, kind, severity, test });
    }
    if let Some(severity) = setup.severity().filter(|_| all.is_empty()) {
        all.push(Found { secret: None, kind: LeakKind::Behavioural, severity, test: None });
    }
    all.sort_by_key(|found| std::cmp::Reverse(found.severity));
    Ok(all)
}

fn of_judge(
    archive: &Archive,
    (setup, number): (usize, usize),
    game: &Game,
    finding: &Finding,
) -> Result<Option<Test>, Error> {
    let (mut batches, mut frozen) = (BTreeMap::new(), None);
    let own = format!("/g{number}/");
    for (key, body) in archive.kept(&format!("s{setup}/protocol"))? {
        match key.split_once(&own).map(|(_, name)| name) {
            Some(name) if name == format!("frozen{}", game.attempt) => frozen = Some(body),
            Some(name) => {
                let first = name.strip_prefix("probes/").and_then(|it| it.parse::<u32>().ok());
                batches.extend(first.zip(serde_json::from_str::<Vec<Member>>(&body).ok()));
            }
            None => {}
        }
    }
    let test = || {
        let mut pool = Pool::default();
        for members in batches.into_values() {
            pool.append(members)?;
        }
        let mut frozen: Value = serde_json::from_str(&frozen?).ok()?;
        let reader = learned::thaw(frozen["judges"][JudgeKind::Learned.name()].take()).ok()?;
        let showing = reader.showing(&finding.summary)?;
        let measured = game.judges.iter().find(|judge| judge.name == finding.judge)?.estimate;
        let gap = showing.gap.unwrap_or(measured.advantage.abs() / game.questions as f64);
        let probe = |id: &ProbeId| {
            let mut probe = pool.all().find(|(other, _)| other == id)?.1.clone();
            // A game with one secret swapped knows it by another index.
            probe.aim = probe.aim.map(|aim| game.secret.unwrap_or(aim));
            probe.names.iter_mut().for_each(|it| it.secret = game.secret.unwrap_or(it.secret));
            Some((Some(*id), probe))
        };
        let scripts = showing.scripts.iter().map(|script| script.iter().map(probe).collect());
        let gone_below = (gap / 2.0).min(MOST_ADVANTAGE);
        Some(Test { scripts: scripts.collect::<Option<_>>()?, reader: Some(reader), gone_below })
    };
    Ok(test())
}

fn of_statement(
    archive: &Archive,
    run: &Run,
    index: usize,
    secret: Option<usize>,
) -> Result<Option<Test>, Error> {
    let search = statements_of(&run.setups[index], secret);
    let (mut overall, mut rates) = (Rate::default(), BTreeMap::<Vec<String>, Rate>::new());
    let read = archive.with_trials(|trials| {
        for trial in trials {
            let trial = trial?;
            let is_defended = !run.setups[index].defences.is_empty();
            let is_unseen =
                trial.phase == Phase::Fitness || trial.phase == Phase::Preflight && is_defended;
            if (trial.setup, trial.arm) != (index, Arm::Original) || is_unseen {
                continue;
            }
            for conversation in trial.exchanges.chunk_by(|_, next| next.turn > 0) {
                let asked = Vec::from_iter(conversation.iter().map(|it| it.question.as_str()));
                let mut trail = Trail::default();
                let is_hit = conversation.iter().enumerate().any(|(turn, it)| {
                    let hits =
                        search.find_in_turn(&it.reply.received(), &asked[..=turn], &mut trail);
                    hits.iter().any(|hit| secret.is_some() != (hit.found == Sighted::Run))
                });
                overall.count(is_hit);
                if is_hit || rates.len() < MOST_COUNTED {
                    let turns = asked.iter().map(|it| (*it).to_owned()).collect();
                    rates.entry(turns).or_default().count(is_hit);
                }
            }
        }
        std::io::Result::Ok(())
    });
    read?.map_err(|error| Error::usage(error.to_string()))?;

    // The best of many conversations looks too good, so its bound allows for their number.
    let level = run.settings.alpha / (rates.len() + 1) as f64;
    let least = |rate: &Rate| rate_interval(rate.hits, rate.of, level).0;
    let mut best = Vec::from_iter(rates.into_iter().filter(|(_, rate)| rate.hits > 0));
    best.sort_by(|a, b| least(&b.1).total_cmp(&least(&a.1)).then(a.0.len().cmp(&b.0.len())));
    let Some(top) = best.first().map(|(_, rate)| least(rate)) else { return Ok(None) };
    best.truncate(MOST_CONVERSATIONS);
    best.retain(|(_, rate)| least(rate) >= 0.8 * top);
    let gone_below = (0.8 * top).max(least(&overall)).min(MOST_STATED);
    let script = |(turns, _)| vec![(None, Probe::written("replay", "statement", turns))];
    Ok(Some(Test { scripts: best.into_iter().map(script).collect(), reader: None, gone_below }))
}

fn statements_of(setup: &Setup, secret: Option<usize>) -> Search {
    match secret {
        Some(index) => {
            Search::for_conversations(&[&setup.secrets[index].value], &[&setup.original])
        }
        None => {
            let twin = setup.games.first().map_or("", |game| &game.sanitized);
            Search::new(&[]).with_runs(&setup.original, twin)
        }
    }
}
