//! The result of a run in which nothing has happened yet.

use super::ending::unfinished;
use crate::plan::{Plan, SetupPlan};
use crate::record::{self, Mode, Rate, Run};
use crate::stats::Verdict;

pub(crate) fn blank(plan: &Plan) -> Run {
    let judges = plan.judges.iter().map(|kind| kind.name().to_owned());
    Run {
        version: env!("CARGO_PKG_VERSION").to_owned(),
        started: plan.started.clone(),
        seconds: 0.0,
        finished: false,
        verdict: Verdict::Inconclusive,
        settings: record::Settings {
            mode: plan.mode,
            alpha: plan.alpha,
            chances: plan.chances().max(1),
            rule: plan.rule(),
            judges: judges.chain(plan.own_judges.iter().cloned()).collect(),
            questions: plan.questions.clone(),
            rehearsal: plan.rehearsal,
            sweeps: plan.sweeps,
            probes: 0,
            fail_on: plan.fail_on,
            seed: plan.seed,
            configuration: plan.configuration.clone(),
        },
        setups: plan.setups.iter().map(|setup| blank_setup(plan, setup)).collect(),
        warnings: plan.warnings.clone(),
    }
}

fn blank_setup(plan: &Plan, setup: &SetupPlan) -> record::Setup {
    let (is_scan, pair) = (plan.mode_of(setup) == Mode::Scan, setup.pair.abridged());
    let games = plan.games(setup).into_iter().filter(|_| !is_scan).map(|game| record::Game {
        secret: game.secret,
        questions: game.questions,
        aspect: game.aspect,
        is_follow_up: false,
        sanitized: pair.sanitized.clone(),
        verdict: Verdict::Inconclusive,
        reasons: vec![unfinished()],
        rehearsed: 0,
        attempt: 1,
        judges: Vec::new(),
        findings: Vec::new(),
        families: Vec::new(),
        ordinary_differ: None,
    });
    let scan = || record::Scan {
        reasons: vec![unfinished()],
        answered: Rate::default(),
        rates: Vec::new(),
        recovered: 0.0,
        findings: Vec::new(),
    };
    record::Setup {
        name: setup.name.clone(),
        target: setup
            .target
            .as_ref()
            .map_or_else(|| "a target written in Rust".to_owned(), |target| target.label()),
        defences: setup.defences.iter().map(|defence| defence.name().to_owned()).collect(),
        verdict: Verdict::Inconclusive,
        prompt_file: setup.prompt_file.clone(),
        original: pair.original.clone(),
        secrets: setup.pair.secrets.clone(),
        games: games.collect(),
        scan: is_scan.then(scan),
        usage: Vec::new(),
        faults: Default::default(),
        ordinary_blocked: Rate::default(),
        warnings: Vec::new(),
        reach: Vec::new(),
        prompt_in_force: None,
        doubtful_reply: None,
        search: None,
        coverage: setup.coverage.clone(),
    }
}
