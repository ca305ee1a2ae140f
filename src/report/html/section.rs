//! The part of the page about one setup.

use askama::Template;

use super::diff::{self, Span};
use super::grid::Grid;
use super::lines::Lines;
use crate::record::{Evidence, Finding, Judge, Mode, Quote, Run, Setup};
use crate::report::excerpt::{self, Piece};
use crate::report::tables::{self, Table};
use crate::report::words;
use crate::stats::Decisions;
use crate::trial::Arm;

/// The whole reply is among the trials.
const QUOTE_LENGTH: usize = 900;
const SOUGHT_LENGTH: usize = 40;
const MOST_DIFFS: usize = 20;

#[derive(Template)]
#[template(path = "section.html")]
pub(super) struct Section<'a> {
    run: &'a Run,
    index: usize,
    setup: &'a Setup,
    charts: Vec<Lines>,
}

impl<'a> Section<'a> {
    pub fn new(run: &'a Run, index: usize) -> Self {
        let setup = &run.setups[index];
        let threshold = run.settings.rule.threshold;
        let charts = [Lines::history(setup, threshold), Lines::effort(setup, threshold)];
        Self { run, index, setup, charts: charts.into_iter().flatten().collect() }
    }

    fn remarks(&self) -> Vec<String> {
        let attribution = Vec::from_iter(words::attribution(self.setup));
        [words::reasons(self.setup), attribution, words::notes(self.setup)].concat()
    }

    fn sides<'e>(&self, evidence: &'e Evidence) -> [(&'static str, Option<&'e Quote>); 2] {
        let replies = &evidence.replies;
        let twin = if self.run.settings.mode == Mode::Control { "identical copy" } else { "twin" };
        [("original", replies.original.as_ref()), (twin, replies.sanitized.as_ref())]
    }

    /// Where in a search's logs this example of a finding stands.
    fn place(&self, secret: &Option<usize>, example: &usize) -> Option<String> {
        let search = self.setup.search.as_ref()?;
        let place = search.places_of(*secret).nth(*example)?;
        Some(format!("{}:{}", search.log_of(place), place.line))
    }

    fn rows(&self, judge: &Judge) -> [(&'static str, Decisions); 2] {
        Arm::BOTH.map(|arm| (arm.word(), judge.table[arm]))
    }

    /// What the link to a finding's trials searches for: the giveaway in its best example.
    fn sought(&self, finding: &Finding) -> String {
        let quote = finding.evidence.iter().find_map(|it| it.replies.original.as_ref());
        let marked =
            quote.and_then(|quote| excerpt::pieces(quote).into_iter().find(|it| it.marked));
        let words = marked.iter().flat_map(|piece| piece.text.split(['"', '\n']));
        let longest = words.max_by_key(|words| words.len()).unwrap_or_default();
        String::from_iter(longest.chars().take(SOUGHT_LENGTH))
    }

    fn quoted(&self, quote: &Quote) -> Vec<Piece> {
        excerpt::shortened(quote, QUOTE_LENGTH)
    }

    /// One for each twin, with the secret that it alone swaps. None where prompts are withheld.
    fn diffs(&self) -> Vec<(Option<&str>, Vec<Span>)> {
        let setup = self.setup;
        let games =
            words::worst_first(setup).into_iter().filter(|game| game.sanitized != setup.original);
        let twins = words::distinct(games.map(|game| (game.secret, &game.sanitized)));
        let diffs = twins.into_iter().take(MOST_DIFFS).map(|(secret, sanitized)| {
            (words::label(setup, secret), diff::spans(&setup.original, sanitized))
        });
        diffs.collect()
    }

    fn secrets(&self) -> Option<Table> {
        let rows = self.setup.secrets.iter().map(|secret| {
            [
                secret.label.clone(),
                words::whereabouts(self.setup, secret),
                secret.value.clone(),
                secret.decoy.clone(),
            ]
        });
        Table::of(["Secret", "Where", "Value", "Decoy"], rows)
    }

    fn faults(&self) -> Option<Table> {
        let rows = words::faults_by_arm(self.setup).into_iter().map(|(arm, faults)| {
            let [calls, errors, retries, empties] =
                [faults.calls, faults.errors, faults.retries, faults.empties]
                    .map(|count| words::grouped(count.into()));
            let all = words::grouped(u64::from(faults.calls) + u64::from(faults.retries));
            [arm.word().to_owned(), calls, errors, empties, retries, all]
        });
        Table::of(
            ["Arm", "Calls", "Failed", "Empty replies", "Retries", "Calls with retries"],
            rows,
        )
    }
}
