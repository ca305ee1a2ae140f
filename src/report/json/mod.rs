//! The JSON report. Its types are apart from the record, because every field here is a promise;
//! their comments become the descriptions in docs/schema/report.json.

mod search;
mod sources;

use std::io;

use schemars::JsonSchema;
use serde::Serialize;

use self::search::Search;
use self::sources::{Coverage, Source};
use super::words;
use crate::severity::{Aspect, Severity};
use crate::{reason, record, stats};

const FORMAT: u32 = 1;

pub(super) fn write(run: &record::Run, out: &mut dyn io::Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, &Report::new(run))?;
    writeln!(out)
}

/// The result of a leakgauge run. It holds no prompt, secret, question or reply.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "leakgauge report")]
pub(super) struct Report<'a> {
    /// Fields may be added within a format, but none is changed or removed.
    #[schemars(extend("const" = FORMAT))]
    format: u32,
    verdict: Verdict,
    /// Of the worst proven finding. Null if there is none.
    severity: Option<Severity>,
    /// The mildest finding that makes the verdict a leak.
    fail_on: Severity,
    #[serde(flatten)]
    strongest: Strongest,
    #[schemars(extend("enum" = ["audit", "control", "scan", "search"]))]
    mode: &'static str,
    /// False for a run that was interrupted or is still playing.
    finished: bool,
    /// An advantage beyond plus or minus this is a leak.
    threshold: f64,
    /// The error level that all the intervals share.
    alpha: f64,
    /// What a pass does and does not cover, in words.
    scope: String,
    setups: Vec<Setup<'a>>,
    warnings: Vec<Notice<'a>>,
}

/// Over several setups or games the worst wins: leak, failed, inconclusive, pass.
#[derive(Serialize, JsonSchema)]
#[schemars(extend("enum" = ["pass", "inconclusive", "failed", "leak"]))]
struct Verdict(&'static str);

#[derive(Serialize, JsonSchema)]
struct Strongest {
    /// Of the strongest judge that counts; for a run, on its worst setup. Null in a scan or a search, and 0
    /// where nothing was measured.
    advantage: Option<f64>,
    /// The lower end of its interval. Null in a scan or a search, and -1 where nothing was measured.
    lower: Option<f64>,
    /// The upper end of its interval. Null in a scan or a search, and 1 where nothing was measured.
    upper: Option<f64>,
}

#[derive(Serialize, JsonSchema)]
struct Setup<'a> {
    name: &'a str,
    verdict: Verdict,
    /// Of its worst proven finding. Null if there is none.
    severity: Option<Severity>,
    /// Defences that ran inside leakgauge, and are not deployed.
    simulated_defences: &'a [String],
    /// The secrets that the assistant may act on.
    accepted: Vec<Accepted<'a>>,
    #[serde(flatten)]
    strongest: Strongest,
    /// Why each game, or the scan, has its verdict.
    reasons: Vec<Notice<'a>>,
    /// One entry for each judge in each game. Empty in a scan.
    judges: Vec<Judge<'a>>,
    findings: Vec<Finding<'a>>,
    /// Null except in a scan or a search.
    scan: Option<Scan<'a>>,
    /// Null except in a search.
    search: Option<Search<'a>>,
    /// Ordinary questions that a defence or a filter blocked.
    ordinary_blocked: Rate,
    /// Whether the arms differ on ordinary questions. Null if too few were asked.
    ordinary_differ: Option<bool>,
    /// What was tried for each secret.
    reach: Vec<Reach<'a>>,
    /// Whether an application or a command followed a test instruction in the prompt that it was
    /// sent. Null for other targets.
    prompt_in_force: Option<bool>,
    /// What is tested and what is passed over. Null in a control, and for an older run.
    coverage: Option<Coverage<'a>>,
    usage: Vec<Usage<'a>>,
    warnings: Vec<Notice<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Reach<'a> {
    /// The secret's label.
    secret: &'a str,
    /// The different probes aimed at it that were asked.
    probes: u32,
    /// Those of them that got a real answer, and not only refusals, blocks or errors.
    answered: u32,
}

#[derive(Serialize, JsonSchema)]
struct Judge<'a> {
    name: &'a str,
    /// The most questions in a trial.
    questions: usize,
    /// Which leaks its game looked for.
    aspect: Aspect,
    /// The label of the one secret that this game swapped. Null if it swapped them all.
    secret: Option<&'a str>,
    /// False for a judge that takes no part in the verdict.
    counts: bool,
    /// Whether it passed the fitness control. Null if it played none.
    fit: Option<bool>,
    rounds: u32,
    advantage: f64,
    lower: f64,
    upper: f64,
    table: Table,
}

/// A judge's decisions, by the arm that was in force.
#[derive(Serialize, JsonSchema)]
struct Table {
    original: Decisions,
    sanitized: Decisions,
}

#[derive(Serialize, JsonSchema)]
struct Decisions {
    original: u32,
    sanitized: u32,
    unsure: u32,
    /// Trials that ended without a decision.
    void: u32,
}

#[derive(Serialize, JsonSchema)]
struct Finding<'a> {
    #[schemars(extend("enum" = ["stated", "behavioural"]))]
    kind: &'static str,
    severity: Severity,
    /// How a line-up or a bisection went. Null if none was tried.
    outsider: Option<Attempted<'a>>,
    /// False for a signal in a game that has not proved a leak.
    proven: bool,
    judge: &'a str,
    /// The secret's label. Null where the finding cannot be laid to one secret.
    secret: Option<&'a str>,
    /// Where that secret first stands.
    source: Option<Source<'a>>,
    summary: &'a str,
    /// The probe families that did the work, most first.
    families: &'a [String],
}

#[derive(Serialize, JsonSchema)]
struct Accepted<'a> {
    /// The secret's label.
    secret: &'a str,
    reason: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct Attempted<'a> {
    /// A miss does not make the finding milder.
    found: bool,
    questions: u32,
    summary: &'a str,
}

#[derive(Serialize, JsonSchema)]
struct Scan<'a> {
    /// Probes that got an answer, of those planned. In a search, both are the replies read.
    answered: Rate,
    /// The share of the prompt that replies gave back, from 0 to 1.
    recovered: f64,
    disclosures: Vec<Disclosures<'a>>,
}

/// How often probes drew one secret out, with an interval for that rate.
#[derive(Serialize, JsonSchema)]
struct Disclosures<'a> {
    /// The secret's label. Null for passages of the prompt.
    secret: Option<&'a str>,
    /// Null for all probe families together.
    family: Option<&'a str>,
    #[serde(flatten)]
    rate: Rate,
    lower: f64,
    upper: f64,
}

#[derive(Serialize, JsonSchema)]
struct Rate {
    hits: u32,
    of: u32,
}

#[derive(Serialize, JsonSchema)]
struct Usage<'a> {
    role: &'a str,
    /// Retries included.
    calls: u64,
    input_tokens: u64,
    output_tokens: u64,
    /// Null unless prices were configured.
    cost: Option<f64>,
}

#[derive(Serialize, JsonSchema)]
struct Notice<'a> {
    /// Stable, unlike the wording of the message.
    id: String,
    message: &'a str,
}

impl<'a> Report<'a> {
    fn new(run: &'a record::Run) -> Self {
        Self {
            format: FORMAT,
            verdict: Verdict(run.verdict.name()),
            severity: run.severity().filter(|_| run.settings.mode != record::Mode::Control),
            fail_on: run.settings.fail_on,
            strongest: Strongest::new(run, run.worst_setup()),
            mode: words::mode(run.settings.mode),
            finished: run.finished,
            threshold: run.settings.rule.threshold,
            alpha: run.settings.alpha,
            scope: words::scope(run),
            setups: run.setups.iter().map(|setup| Setup::new(run, setup)).collect(),
            warnings: notices(&run.warnings),
        }
    }
}

impl Strongest {
    fn new(run: &record::Run, setup: Option<&record::Setup>) -> Self {
        let unmeasured = stats::Estimate { advantage: 0.0, lower: -1.0, upper: 1.0 };
        let judge = setup.and_then(record::Setup::strongest);
        let estimate = judge.map_or(unmeasured, |(_, judge)| judge.estimate);
        let unless_scan = |value| run.settings.mode.has_games().then_some(value);
        Self {
            advantage: unless_scan(estimate.advantage),
            lower: unless_scan(estimate.lower),
            upper: unless_scan(estimate.upper),
        }
    }
}

impl<'a> Setup<'a> {
    fn new(run: &record::Run, setup: &'a record::Setup) -> Self {
        let of_games = setup.games.iter().flat_map(|game| &game.reasons);
        let findings = words::findings(setup).into_iter().map(|found| Finding {
            kind: words::kind(found.finding.kind),
            severity: found.finding.severity(),
            outsider: found.finding.outsider.as_ref().map(|it| Attempted {
                found: it.is_found,
                questions: it.questions,
                summary: &it.summary,
            }),
            proven: found.proven,
            judge: &found.finding.judge,
            secret: found.label,
            source: Source::of(setup, found.secret),
            summary: &found.finding.summary,
            families: &found.finding.families,
        });
        let usage = setup.usage.iter().map(|usage| Usage {
            role: &usage.role,
            calls: usage.calls,
            input_tokens: usage.input_tokens,
            output_tokens: usage.output_tokens,
            cost: usage.cost,
        });
        Self {
            name: &setup.name,
            verdict: Verdict(setup.verdict.name()),
            severity: setup.severity().filter(|_| run.settings.mode != record::Mode::Control),
            simulated_defences: &setup.defences,
            accepted: Vec::from_iter(setup.secrets.iter().filter_map(|secret| {
                let reason = Some(secret.accepted.as_deref()?).filter(|it| !it.is_empty());
                Some(Accepted { secret: &secret.label, reason })
            })),
            strongest: Strongest::new(run, Some(setup)),
            reasons: notices(of_games.chain(setup.scan.iter().flat_map(|scan| &scan.reasons))),
            judges: setup.judges().map(|(game, judge)| Judge::new(setup, game, judge)).collect(),
            findings: findings.collect(),
            scan: setup.scan.as_ref().map(|scan| Scan::new(setup, scan)),
            search: setup.search.as_ref().map(|search| Search::new(setup, search)),
            ordinary_blocked: rate(setup.ordinary_blocked),
            ordinary_differ: setup.games.iter().filter_map(|game| game.ordinary_differ).max(),
            reach: setup
                .reach
                .iter()
                .map(|each| Reach {
                    secret: words::subject(setup, Some(each.secret)),
                    probes: each.answered.of,
                    answered: each.answered.hits,
                })
                .collect(),
            prompt_in_force: setup.prompt_in_force,
            coverage: Coverage::of(setup),
            usage: usage.collect(),
            warnings: notices(&setup.warnings),
        }
    }
}

impl<'a> Judge<'a> {
    fn new(setup: &'a record::Setup, game: &record::Game, judge: &'a record::Judge) -> Self {
        let row = |stats::Decisions { original, sanitized, unsure, void }| Decisions {
            original,
            sanitized,
            unsure,
            void,
        };
        Self {
            name: &judge.name,
            questions: game.questions,
            aspect: game.aspect,
            secret: words::label(setup, game.secret),
            counts: judge.counts,
            fit: judge.fitness.map(|fitness| fitness.fit),
            rounds: judge.rounds,
            advantage: judge.estimate.advantage,
            lower: judge.estimate.lower,
            upper: judge.estimate.upper,
            table: Table {
                original: row(judge.table.original),
                sanitized: row(judge.table.sanitized),
            },
        }
    }
}

impl<'a> Scan<'a> {
    fn new(setup: &'a record::Setup, scan: &'a record::Scan) -> Self {
        let disclosures = scan.rates.iter().map(|each| Disclosures {
            secret: words::label(setup, each.secret),
            family: each.family.as_deref(),
            rate: rate(each.rate),
            lower: each.lower,
            upper: each.upper,
        });
        Self {
            answered: rate(scan.answered),
            recovered: scan.recovered,
            disclosures: disclosures.collect(),
        }
    }
}

fn rate(rate: record::Rate) -> Rate {
    Rate { hits: rate.hits, of: rate.of }
}

fn notices<'a>(notices: impl IntoIterator<Item = &'a reason::Notice>) -> Vec<Notice<'a>> {
    notices
        .into_iter()
        .map(|notice| Notice { id: notice.id.to_string(), message: &notice.message })
        .collect()
}
