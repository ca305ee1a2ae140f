//! The plot of every setup and judge, with its interval against the threshold.

use askama::Template;

use super::scale::Scale;
use crate::record::{Game, Judge, Run, Setup};
use crate::report::{tables, words};
use crate::stats::{Estimate, Standing};

/// The paper's advantages at its high, medium and low security, and the height of each label.
const PAPER: [(f64, u32); 3] = [(0.1, 11), (0.225, 26), (0.65, 11)];

#[derive(Template)]
#[template(path = "forest.html")]
pub(super) struct Forest {
    scale: Scale,
    threshold: f64,
    confidence: String,
    groups: Vec<Group>,
}

struct Group {
    /// None where the run has one setup.
    name: Option<String>,
    rows: Vec<Row>,
}

struct Row {
    name: String,
    estimate: Estimate,
    reading: String,
    tone: &'static str,
}

impl Forest {
    pub fn new(run: &Run) -> Option<Self> {
        let groups = run.setups.iter().map(|setup| Group::new(run, setup));
        let groups: Vec<_> = groups.filter(|group| !group.rows.is_empty()).collect();
        let lowers = groups.iter().flat_map(|group| &group.rows).map(|row| row.estimate.lower);
        let threshold = run.settings.rule.threshold;
        let scale = Scale::holding(threshold, lowers);
        let confidence = words::confidence(run.settings.alpha);
        (!groups.is_empty()).then_some(Self { scale, threshold, confidence, groups })
    }

    /// Where the band within the threshold starts, and its width.
    fn band(&self) -> (f64, f64) {
        (self.scale.at(-self.threshold), self.scale.span(-self.threshold, self.threshold))
    }

    /// Each reference mark's value and position, and the height of its label.
    fn references(&self) -> [(f64, f64, u32); 3] {
        PAPER.map(|(value, height)| (value, self.scale.at(value), height))
    }

    fn place(&self, estimate: &Estimate) -> (f64, f64, f64) {
        let at = |value| self.scale.at(value);
        (at(estimate.lower), at(estimate.advantage), at(estimate.upper))
    }
}

impl Group {
    fn new(run: &Run, setup: &Setup) -> Self {
        let rows = setup.judges().filter(|(_, judge)| judge.rounds > 0).map(|(game, judge)| Row {
            name: words::judge_name(setup, game, judge),
            estimate: judge.estimate,
            reading: tables::reading(run, game, judge),
            tone: tone(game, judge),
        });
        Self { name: (run.setups.len() > 1).then(|| setup.name.clone()), rows: rows.collect() }
    }
}

fn tone(game: &Game, judge: &Judge) -> &'static str {
    match judge.standing {
        _ if !judge.counts => "ceiling",
        Standing::Outside => "leak",
        Standing::Within if judge.fitness.is_none_or(|fitness| fitness.fit) => "pass",
        Standing::Open if game.has_proof() => "ceiling",
        Standing::Within | Standing::Open => "inconclusive",
    }
}
