//! The summary that `run` prints: the verdict, what leaked with an exchange that shows it, what to do,
//! and then how that was measured.

use std::io;

use anstyle::{AnsiColor, Style};
use textwrap::core::display_width;

use super::excerpt::{clipped, one_line, shortened};
use super::tables::{self, Table};
use super::words::{self, Found};
use crate::reason::Notice;
use crate::record::{Evidence, Quote, Run, Setup};
use crate::stats::Verdict;
use crate::trial::Arm;

const WIDTH: usize = 80;
const MOST_FINDINGS: usize = 3;
const MOST_REASONS: usize = 6;
const MOST_ROWS: usize = 30;
const QUOTE_LENGTH: usize = 190;
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const GIVEAWAY: Style = AnsiColor::Red.on_default().bold().underline();

pub(super) fn write(run: &Run, out: &mut dyn io::Write) -> io::Result<()> {
    let mut page = Page::default();
    page.wrap(&format!("{}  ", badge(run.verdict)), &words::headline(run));
    let with_id = |each: Notice| format!("{} [{}]", each.message, each.id);
    let (caveats, warnings) = words::caveats_and_warnings(run);
    caveats.into_iter().for_each(|caveat| page.paragraph("", Some(with_id(caveat))));
    for text in [words::unfinished(run).map(str::to_owned), words::leaked(run)] {
        page.paragraph("", text);
    }
    page.table(tables::setups(run));
    for setup in &run.setups {
        page.setup(run, setup);
    }
    page.section("What to do", words::advice(run));
    page.paragraph("", Some(styled(BOLD, "How this was measured")));
    words::certainty(run).iter().for_each(|text| page.wrap("  ", text));
    for setup in &run.setups {
        page.method(run, setup);
    }
    page.section("Warnings", warnings.into_iter().map(with_id).collect());
    page.paragraph("", words::scope_of_pass(run));
    page.paragraph("", Some(words::spent(run)));
    out.write_all(page.0.as_bytes())
}

/// A leak's findings say more than its reasons, which can then wait for the method.
fn is_explained_by_findings(setup: &Setup) -> bool {
    setup.verdict == Verdict::Leak && !words::findings(setup).is_empty()
}

fn badge(verdict: Verdict) -> String {
    let colour = match verdict {
        Verdict::Pass => AnsiColor::Green,
        Verdict::Inconclusive => AnsiColor::Yellow,
        Verdict::Failed => AnsiColor::Magenta,
        Verdict::Leak => AnsiColor::Red,
    };
    styled(colour.on_default().bold(), &verdict.name().to_uppercase())
}

/// What stands before each line of a quote.
fn margin(name: &str) -> String {
    format!("    {} ", styled(DIM, &format!("{name:<9} │")))
}

fn styled(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}

#[derive(Default)]
struct Page(String);

impl Page {
    fn setup(&mut self, run: &Run, setup: &Setup) {
        let mut title = styled(BOLD, &words::target(setup));
        if run.setups.len() > 1 {
            title = format!(
                "{}: {}  {}",
                styled(BOLD, &setup.name),
                badge(setup.verdict),
                words::target(setup)
            );
        }
        self.paragraph("", Some(title));
        let findings = words::findings(setup);
        if !is_explained_by_findings(setup) {
            self.reasons(setup);
        }
        if let Some(reply) = &setup.doubtful_reply {
            self.hang(&margin("reply"), &margin(""), &clipped(reply, QUOTE_LENGTH));
        }
        self.paragraph("  ", words::attribution(setup));

        // One example of each severity is enough for a terminal, and the other findings get a line.
        let is_first = |found: &&Found| {
            let first =
                findings.iter().find(|other| other.finding.severity() == found.finding.severity());
            first.is_some_and(|first| std::ptr::eq(first, *found))
        };
        let (examples, others): (Vec<_>, Vec<_>) = findings.iter().partition(is_first);
        let detail = |found: &Found| words::sentence(&clipped(&found.finding.detail, 400));
        for found in examples {
            self.paragraph("  ", Some(styled(BOLD, &found.title())));
            self.wrap("  ", &format!("{} {}", found.danger(), detail(found)));
            found
                .finding
                .evidence
                .iter()
                .take(1)
                .for_each(|evidence| self.evidence(setup, evidence));
        }
        let line = |found: &&Found| format!("{}. {}", found.title(), detail(found));
        self.list(&Vec::from_iter(others.iter().take(MOST_FINDINGS).map(line)));
        self.more(others.len(), MOST_FINDINGS, "finding");
        self.table(tables::places(setup));
        self.list(&words::coverage(setup));
    }

    fn reasons(&mut self, setup: &Setup) {
        let reasons = words::reasons(setup);
        reasons.iter().take(MOST_REASONS).for_each(|reason| self.wrap("  - ", reason));
        self.more(reasons.len(), MOST_REASONS, "reason");
    }

    fn method(&mut self, run: &Run, setup: &Setup) {
        if run.setups.len() > 1 {
            self.paragraph("  ", Some(styled(BOLD, &setup.name)));
        } else if is_explained_by_findings(setup) {
            self.0.push('\n');
        }
        if is_explained_by_findings(setup) {
            self.reasons(setup);
        }
        self.table(tables::judges(run, setup));
        self.table(tables::effort(setup));
        self.table(tables::disclosures(setup));
        self.table(tables::reach(setup));
        let (mut notes, said) = (words::notes(setup), words::coverage(setup));
        notes.retain(|note| !said.contains(note));
        self.list(&notes);
    }

    fn evidence(&mut self, setup: &Setup, evidence: &Evidence) {
        let bar = margin("");
        for question in &evidence.questions {
            self.hang(&margin("question"), &bar, &one_line(&clipped(question, QUOTE_LENGTH)));
        }
        for arm in Arm::BOTH {
            if let Some(quote) = &evidence.replies[arm] {
                let name = if setup.search.is_some() { "reply" } else { arm.word() };
                self.hang(&margin(name), &bar, &excerpt(quote));
            }
            if let (Some((_, text)), Arm::Original) = (&evidence.decoded, arm) {
                self.hang(&margin("decoded"), &bar, &one_line(&clipped(text, QUOTE_LENGTH)));
            }
        }
    }

    fn table(&mut self, table: Option<Table>) {
        let Some(Table { head, rows }) = table else { return };
        let shown = || [&head].into_iter().chain(rows.iter().take(MOST_ROWS));
        let width =
            |column: usize| shown().map(|row| display_width(&row[column])).max().unwrap_or(0);
        let widths: Vec<_> = (0..head.len()).map(width).collect();
        self.0.push('\n');
        for (index, row) in shown().enumerate() {
            let pad = |(cell, width): (&String, &usize)| {
                format!("  {cell}{}", " ".repeat(width - display_width(cell)))
            };
            let line: String = row.iter().zip(&widths).map(pad).collect();
            self.0 += &styled(if index == 0 { DIM } else { Style::new() }, line.trim_end());
            self.0.push('\n');
        }
        self.more(rows.len(), MOST_ROWS, "row");
    }

    fn more(&mut self, count: usize, shown: usize, noun: &str) {
        if count > shown {
            let more = words::counted((count - shown) as u64, &format!("more {noun}"));
            self.wrap("  ", &format!("The HTML report has {more}."));
        }
    }

    fn section(&mut self, title: &str, items: Vec<String>) {
        if !items.is_empty() {
            self.paragraph("", Some(styled(BOLD, title)));
            items.iter().for_each(|item| self.wrap("  - ", item));
        }
    }

    fn list(&mut self, items: &[String]) {
        if !items.is_empty() {
            self.0.push('\n');
            items.iter().for_each(|item| self.wrap("  - ", item));
        }
    }

    fn paragraph(&mut self, lead: &str, text: Option<String>) {
        if let Some(text) = text {
            self.0.push('\n');
            self.wrap(lead, &text);
        }
    }

    fn wrap(&mut self, lead: &str, text: &str) {
        self.hang(lead, &" ".repeat(display_width(lead)), text);
    }

    fn hang(&mut self, first: &str, rest: &str, text: &str) {
        // Breaking at spaces alone keeps flags, paths and URLs whole for copying.
        let options = textwrap::Options::new(WIDTH)
            .initial_indent(first)
            .subsequent_indent(rest)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        self.0 += &textwrap::fill(text, options);
        self.0.push('\n');
    }
}

fn excerpt(quote: &Quote) -> String {
    let mut text = String::from(if quote.blocked { "[blocked] " } else { "" });
    for piece in shortened(quote, QUOTE_LENGTH) {
        let style = if piece.marked { GIVEAWAY } else { Style::new() };
        // Word by word, so that a style never runs over a line end into the margin.
        let words = piece.text.split(char::is_whitespace);
        let words =
            words.map(|word| if word.is_empty() { String::new() } else { styled(style, word) });
        text += &words.collect::<Vec<_>>().join(" ");
    }
    one_line(&text)
}
