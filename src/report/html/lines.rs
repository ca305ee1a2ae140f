//! Advantage with its interval, against rounds or against questions.

use askama::Template;

use super::scale::{Scale, Tick, percent};
use crate::record::{Game, Judge, Point, Setup};
use crate::report::words;

/// As many as report.css has colours for.
const COLOURS: usize = 4;

#[derive(Template)]
#[template(path = "lines.html")]
pub(super) struct Lines {
    title: String,
    unit: &'static str,
    scale: Scale,
    /// The top and the height of the band within the threshold.
    band: (f64, f64),
    zero: f64,
    ticks: Vec<Tick>,
    series: Vec<Series>,
}

struct Series {
    name: String,
    colour: usize,
    line: String,
    interval: String,
    dots: Vec<(f64, f64)>,
}

impl Lines {
    /// The interval narrowing, in the game that decided the setup.
    pub fn history(setup: &Setup, threshold: f64) -> Option<Self> {
        let (game, _) = setup.strongest()?;
        let series = game.judges.iter().map(|judge| (judge, judge.history.clone()));
        let title =
            titled("The interval, round by round", words::game_name(setup, game).as_deref());
        Self::new(title, "rounds", threshold, series.collect())
    }

    /// From transcript prefixes where a judge has them, and otherwise from each budget's game.
    pub fn effort(setup: &Setup, threshold: f64) -> Option<Self> {
        let secret = setup.strongest()?.0.secret;
        let mut games: Vec<&Game> =
            setup.games.iter().filter(|game| game.secret == secret).collect();
        games.sort_by_key(|game| game.questions);
        let by_budget = |name: &str| {
            let points = games.iter().filter_map(|game| {
                let judge =
                    game.judges.iter().find(|judge| judge.name == name && judge.rounds > 0)?;
                Some(Point { at: game.questions as u32, estimate: judge.estimate })
            });
            points.collect()
        };
        let widest = games.iter().rfind(|game| game.judges.iter().any(|judge| judge.rounds > 0))?;
        let series = widest.judges.iter().map(|judge| match judge.effort.as_slice() {
            [] => (judge, by_budget(&judge.name)),
            points => (judge, points.to_vec()),
        });
        let title = titled("Advantage against effort", words::label(setup, secret));
        Self::new(title, "questions a trial", threshold, series.collect())
    }

    fn new(
        title: String,
        unit: &'static str,
        threshold: f64,
        series: Vec<(&Judge, Vec<Point>)>,
    ) -> Option<Self> {
        let points = || series.iter().flat_map(|(_, points)| points);
        let first = points().map(|point| point.at).min()?;
        let last = points().map(|point| point.at).max().filter(|last| *last > first)?;
        let scale = Scale::holding(threshold, points().map(|point| point.estimate.lower));
        let across = |at: u32| percent(f64::from(at - first) / f64::from(last - first));
        let draw = |(index, (judge, points)): (usize, &(&Judge, Vec<Point>))| {
            let path = |value: fn(&Point) -> f64| {
                points.iter().map(move |point| (across(point.at), scale.down(value(point))))
            };
            let middle = path(|point| point.estimate.advantage);
            let outline =
                path(|point| point.estimate.upper).chain(path(|point| point.estimate.lower).rev());
            Series {
                name: judge.name.clone(),
                colour: index % COLOURS,
                line: joined(middle.clone()),
                interval: joined(outline),
                dots: middle.filter(|_| points.len() <= 10).collect(),
            }
        };
        let drawn = series.iter().enumerate().filter(|(_, (_, points))| !points.is_empty());
        let tick = |at: u32| Tick { at: across(at), label: at.to_string() };
        Some(Self {
            title,
            unit,
            scale,
            band: (scale.down(threshold), scale.span(-threshold, threshold)),
            zero: scale.down(0.0),
            ticks: round_numbers(first, last).map(tick).collect(),
            series: drawn.map(draw).collect(),
        })
    }
}

fn titled(title: &str, game: Option<&str>) -> String {
    game.map_or_else(|| title.to_owned(), |game| format!("{title} ({game})"))
}

fn joined(points: impl Iterator<Item = (f64, f64)>) -> String {
    points.map(|(x, y)| format!("{x},{y}")).collect::<Vec<_>>().join(" ")
}

/// At most six multiples of 1, 2 or 5 times a power of ten.
fn round_numbers(first: u32, last: u32) -> impl Iterator<Item = u32> {
    let mut steps = (0..9).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u32.pow(power)));
    let step = steps.find(|step| (last - first) / step < 6).unwrap_or(last);
    (first.next_multiple_of(step)..=last).step_by(step as usize)
}
