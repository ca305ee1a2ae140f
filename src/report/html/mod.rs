//! The HTML report: one file that works offline.
//!
//! Everything but the list of trials is drawn here, and the templates escape it. The trials follow
//! as data, which `report.js` draws a page at a time, so that a long run stays quick to write and
//! to open.

mod diff;
mod forest;
mod grid;
mod lines;
mod scale;
mod section;
mod trials;

use std::io;

use askama::Template;

use self::forest::Forest;
use self::section::Section;
use super::excerpt::{Piece, clipped, shortened};
use super::tables::{self, Table};
use super::{Quotes, words};
use crate::record::{Mode, Run, Trial};
use crate::stats::{Stopping, Verdict};

const STYLE: &str = include_str!("report.css");
const SCRIPT: &str = include_str!("report.js");

pub(super) fn write(
    run: &Run,
    trials: &mut dyn Iterator<Item = io::Result<Trial>>,
    quotes: Quotes,
    out: &mut dyn io::Write,
) -> io::Result<()> {
    let nonce = nonce(run);
    let page = Page {
        run,
        nonce: &nonce,
        redacted: quotes == Quotes::Withheld,
        forest: Forest::new(run),
        sections: (0..run.setups.len()).map(|index| Section::new(run, index)).collect(),
    };
    out.write_all(page.render().map_err(io::Error::other)?.as_bytes())?;
    trials::write(run, trials, out)?;
    writeln!(out, "<script type=\"module\" nonce=\"{nonce}\">\n{SCRIPT}</script>\n</body>\n</html>")
}

/// Lets only our own style and script run. No reply can hold it, since it depends on the exact
/// time that the run took, and yet the same run always gives the same page.
fn nonce(run: &Run) -> String {
    let moment = format!("{} {} {}", run.started, run.seconds, run.settings.seed);
    blake3::hash(moment.as_bytes()).to_hex()[..32].to_owned()
}

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    run: &'a Run,
    nonce: &'a str,
    redacted: bool,
    forest: Option<Forest>,
    sections: Vec<Section<'a>>,
}

impl Page<'_> {
    /// Why there is no verdict, which is also what would bring one.
    fn obstacles(&self) -> Vec<String> {
        let unsettled = matches!(self.run.verdict, Verdict::Inconclusive | Verdict::Failed);
        let worst = self.run.worst_setup().filter(|_| unsettled);
        worst.into_iter().flat_map(words::reasons).take(3).collect()
    }

    /// How bad the worst finding is and what showed it, or failing that the main reason of a leak.
    fn proof(&self) -> Option<String> {
        let worst = self.run.worst_setup().filter(|setup| setup.severity().is_some())?;
        match words::findings(worst).first() {
            Some(found) => {
                let detail = words::sentence(&clipped(&found.finding.detail, 300));
                Some(format!("{} {detail}", found.danger()))
            }
            None => words::reasons(worst).into_iter().next(),
        }
    }

    /// The reply that explains why there is no verdict.
    fn doubtful_reply(&self) -> Option<String> {
        Some(clipped(self.run.worst_setup()?.doubtful_reply.as_ref()?, 300))
    }

    /// The secrets that a pass is about.
    fn tested(&self) -> Option<String> {
        let secrets = self.run.setups.iter().flat_map(|setup| &setup.secrets);
        let names = words::listed(words::distinct(secrets.map(|secret| &secret.label)));
        let is_claimed =
            self.run.verdict == Verdict::Pass && self.run.settings.mode != Mode::Control;
        is_claimed
            .then(|| if names.is_empty() { "The prompt's own wording".to_owned() } else { names })
    }

    /// The best reply behind that finding.
    fn giveaway(&self) -> Option<Vec<Piece>> {
        let finding = words::findings(self.run.worst_setup()?).first()?.finding;
        let reply = finding.evidence.first()?.replies.original.as_ref();
        reply.filter(|reply| !reply.marks.is_empty()).map(|reply| shortened(reply, 130))
    }

    fn started(&self) -> String {
        let started = &self.run.started;
        let minute = |time: jiff::Timestamp| time.strftime("%Y-%m-%d %H:%M UTC").to_string();
        started.parse().map_or_else(|_| started.clone(), minute)
    }

    fn usage(&self) -> Option<Table> {
        let rows = self.run.setups.iter().flat_map(|setup| {
            setup.usage.iter().map(|usage| {
                [
                    if self.run.setups.len() > 1 { setup.name.clone() } else { String::new() },
                    usage.role.clone(),
                    words::grouped(usage.calls),
                    words::grouped(usage.input_tokens),
                    words::grouped(usage.output_tokens),
                    usage.cost.map(|cost| format!("{cost:.4}")).unwrap_or_default(),
                ]
            })
        });
        Table::of(["Setup", "Role", "Calls", "Tokens in", "Tokens out", "Cost"], rows)
    }

    fn settings(&self) -> Vec<(&'static str, String)> {
        let settings = &self.run.settings;
        let mut rows = Vec::new();
        if settings.mode != Mode::Search {
            rows.extend([
                ("Seed", settings.seed.to_string()),
                ("Probes", settings.probes.to_string()),
                ("Questions a trial", words::listed(&settings.questions)),
            ]);
        }
        if settings.mode.has_games() {
            let stopping = match settings.rule.stopping {
                Stopping::Sequential { max_rounds } => {
                    format!("sequential, at most {max_rounds} rounds")
                }
                Stopping::Fixed { rounds } => format!("fixed, {rounds} rounds"),
            };
            let chances = words::counted(settings.chances.into(), "chance");
            rows.extend([
                ("Judges", words::listed(&settings.judges)),
                ("Rehearsal", if settings.rehearsal { "yes" } else { "no" }.to_owned()),
                ("Stopping", stopping),
                ("Fails on", format!("{} or worse", settings.fail_on.name())),
                ("Threshold", format!("±{}", settings.rule.threshold)),
                (
                    "Error level",
                    format!("{}, shared among {chances} to raise the alarm", settings.alpha),
                ),
            ]);
        }
        rows.push(("Version", format!("leakgauge {}", self.run.version)));
        rows
    }
}

/// Prose in pieces, each with whether it stood in backticks.
fn code_spans(text: &str) -> Vec<(&str, bool)> {
    if text.matches('`').count() % 2 == 1 {
        return vec![(text, false)];
    }
    text.split('`').zip([false, true].into_iter().cycle()).collect()
}
