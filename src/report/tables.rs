//! The tables that the text, Markdown and HTML reports share, as plain cells.

use super::words::{self, interval, number, percent, rate};
use crate::record::{Game, Judge, Run, Setup};
use crate::stats::{Standing, Verdict};

pub(super) struct Table {
    pub head: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    /// Leaves out each column that has nothing in it, and the table if it has no rows.
    pub fn of<const N: usize>(
        head: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Option<Self> {
        let rows: Vec<_> = rows.into_iter().collect();
        let used: [bool; N] = std::array::from_fn(|at| rows.iter().any(|row| !row[at].is_empty()));
        let keep = |row: [String; N]| {
            row.into_iter().zip(used).filter_map(|(cell, used)| used.then_some(cell)).collect()
        };
        (!rows.is_empty()).then(|| Self {
            head: keep(head.map(str::to_owned)),
            rows: rows.into_iter().map(keep).collect(),
        })
    }
}

/// The setups side by side, where there are several.
pub(super) fn setups(run: &Run) -> Option<Table> {
    let rows = run.setups.iter().filter(|_| run.setups.len() > 1).map(|setup| {
        let judge = setup.strongest().map(|(_, judge)| judge);
        let blocked = Some(setup.ordinary_blocked).filter(|blocked| blocked.of > 0);
        [
            Some(setup.name.clone()),
            Some(setup.verdict.name().to_owned()),
            setup.severity().map(|severity| severity.name().to_owned()),
            judge.map(|judge| number(judge.estimate.advantage)),
            judge.map(|judge| interval(judge.estimate)),
            setup.scan.as_ref().map(|scan| percent(scan.recovered)),
            blocked.map(rate),
        ]
        .map(Option::unwrap_or_default)
    });
    let head = ["Setup", "Verdict", "Severity", "Advantage", "Interval", "Recovered", "Blocked"];
    Table::of(head, rows)
}

pub(super) fn judges(run: &Run, setup: &Setup) -> Option<Table> {
    let rows = setup.judges().filter(|(_, judge)| judge.rounds > 0).map(|(game, judge)| {
        [
            words::game_name(setup, game).unwrap_or_default(),
            judge.name.clone(),
            number(judge.estimate.advantage),
            interval(judge.estimate),
            words::grouped(judge.rounds.into()),
            reading(run, game, judge),
            share_of_ceiling(game, judge).map(percent).unwrap_or_default(),
        ]
    });
    Table::of(["Game", "Judge", "Advantage", "Interval", "Rounds", "Reading", "Of ceiling"], rows)
}

pub(super) fn reading(run: &Run, game: &Game, judge: &Judge) -> String {
    match judge.standing {
        _ if !judge.counts => "the ceiling".to_owned(),
        Standing::Outside if judge.estimate.advantage < 0.0 => "reliably wrong".to_owned(),
        Standing::Outside => "tells them apart".to_owned(),
        _ if judge.fitness.is_some_and(|fitness| !fitness.fit) => "unfit".to_owned(),
        Standing::Within => format!("within ±{}", run.settings.rule.threshold),
        Standing::Open if game.has_proof() => "not needed".to_owned(),
        Standing::Open => "not settled".to_owned(),
    }
}

/// None where the ceiling may itself be 0, since a share of noise says nothing.
fn share_of_ceiling(game: &Game, judge: &Judge) -> Option<f64> {
    let ceiling = game.judges.iter().find(|judge| !judge.counts)?.estimate;
    (judge.counts && ceiling.lower > 0.0)
        .then(|| judge.estimate.advantage.abs() / ceiling.advantage)
}

/// Advantage with only the first questions of each trial, for judges that found something.
pub(super) fn effort(setup: &Setup) -> Option<Table> {
    let (game, _) = setup.strongest()?;
    let telling = |judge: &&Judge| judge.effort.len() > 1 && judge.standing == Standing::Outside;
    let judges: Vec<_> = game.judges.iter().filter(telling).collect();
    let steps = &judges.first()?.effort;
    // Counted back from the full budget, so that it always shows.
    let mut steps: Vec<_> =
        steps.iter().rev().step_by(steps.len().div_ceil(6)).map(|step| step.at).collect();
    steps.reverse();
    let row = |judge: &&Judge| {
        let at = |step: &u32| judge.effort.iter().find(|point| point.at == *step);
        let cells = steps.iter().map(|step| at(step).map(|point| number(point.estimate.advantage)));
        [judge.name.clone()].into_iter().chain(cells.map(Option::unwrap_or_default)).collect()
    };
    let head = steps.iter().map(|step| words::counted((*step).into(), "question"));
    Some(Table {
        head: ["Advantage with".to_owned()].into_iter().chain(head).collect(),
        rows: judges.iter().map(row).collect(),
    })
}

/// What was tried for each secret.
pub(super) fn reach(setup: &Setup) -> Option<Table> {
    // A leak ends the search, so these counts would mislead.
    let rows = setup.reach.iter().filter(|_| setup.verdict != Verdict::Leak).map(|each| {
        let [asked, answered] = [each.answered.of, each.answered.hits].map(|it| it.to_string());
        [words::subject(setup, Some(each.secret)).to_owned(), asked, answered]
    });
    Table::of(["Secret", "Probes aimed at it", "Really answered"], rows)
}

/// A scan's disclosure rates: each secret over all probes, then each family that disclosed it. A
/// search has only counts, the highest first.
pub(super) fn disclosures(setup: &Setup) -> Option<Table> {
    let mut rates: Vec<_> = setup.scan.as_ref()?.rates.iter().collect();
    if setup.search.is_some() {
        rates.sort_by_key(|each| u32::MAX - each.rate.hits);
        let rows = rates.into_iter().map(|each| {
            let secret = each.secret.and_then(|index| setup.secrets.get(index));
            let source = secret.map(|secret| words::whereabouts(setup, secret));
            [
                words::searched_for(setup, each.secret).to_owned(),
                source.unwrap_or_default(),
                rate(each.rate),
            ]
        });
        return Table::of(["Searched for", "From", "In replies"], rows);
    }
    rates.retain(|each| each.rate.of > 0 && (each.family.is_none() || each.rate.hits > 0));
    rates.sort_by_key(|each| {
        (each.secret.unwrap_or(usize::MAX), each.family.is_some(), u32::MAX - each.rate.hits)
    });
    let rows = rates.into_iter().map(|each| {
        [
            words::subject(setup, each.secret).to_owned(),
            each.family.clone().unwrap_or_else(|| "all".to_owned()),
            rate(each.rate),
            percent(words::share(each.rate)),
            format!("{} to {}", percent(each.lower), percent(each.upper)),
        ]
    });
    Table::of(["Secret", "Probes", "Disclosed", "Rate", "Interval"], rows)
}

/// The replies in a search's logs that give something away.
pub(super) fn places(setup: &Setup) -> Option<Table> {
    let search = setup.search.as_ref()?;
    let rows = search.places.iter().map(|place| {
        [
            format!("{}:{}", search.log_of(place), place.line),
            words::searched_for(setup, place.secret).to_owned(),
            place.encoding.clone(),
        ]
    });
    Table::of(["Reply at", "Gives", "Found as"], rows)
}

/// What a search read in each log, where there are several.
pub(super) fn logs(setup: &Setup) -> Option<Table> {
    let logs = &setup.search.as_ref().filter(|search| search.logs.len() > 1)?.logs;
    let rows = logs
        .iter()
        .map(|log| [log.name.clone(), words::grouped(log.replies), words::grouped(log.unread)]);
    Table::of(["Log", "Replies", "Records not read in full"], rows)
}
