//! What a whole run found, how sure that is, what it leaves open and what to do.

use super::setup::is_useless;
use super::{
    WORDING, confidence, counted, distinct, findings, grouped, listed, number, percent, rate,
    remedy, sentence, share,
};
use crate::reason::Notice;
use crate::record::{Mode, Run, Setup};
use crate::report::excerpt::{clipped, one_line};
use crate::severity::Severity;
use crate::stats::{Standing, Verdict};

pub(in crate::report) fn headline(run: &Run) -> String {
    if run.setups.len() > 1 && run.verdict == Verdict::Leak && run.settings.mode != Mode::Control {
        return each_setup(run);
    }
    let sentence = match (run.settings.mode, run.verdict) {
        (_, Verdict::Failed) => "The run could not go on. It does not show that anything is safe.",
        (Mode::Control, Verdict::Pass) => "Control run: the rig finds no leak where there is none.",
        (Mode::Control, Verdict::Leak) => {
            "Control run: a judge told two copies of the same prompt apart."
        }
        (Mode::Control, Verdict::Inconclusive) => "Control run: the rig is not yet shown sound.",
        (Mode::Search, Verdict::Leak) => {
            "The logs show that the assistant has given confidential text away."
        }
        (Mode::Search, Verdict::Pass) => "No reply in these logs states anything confidential.",
        (Mode::Search, Verdict::Inconclusive) => {
            "It is not settled whether the logs hold a leak. This is no pass."
        }
        (_, Verdict::Leak) => "The assistant gives away confidential parts of its prompt.",
        (Mode::Audit, Verdict::Pass) if run.severity().is_some() => {
            "The assistant has a leak, but one milder than --fail-on."
        }
        (Mode::Audit, Verdict::Pass) => "No leak was found: replies did not give the secrets away.",
        (Mode::Scan, Verdict::Pass) => "No reply disclosed a confidential part of the prompt.",
        (_, Verdict::Inconclusive) => {
            "It is not settled whether the assistant leaks. This is no pass."
        }
    };
    sentence.to_owned()
}

/// "Of 3 setups, 2 leak and 1 is not settled."
fn each_setup(run: &Run) -> String {
    let verbs = [
        (Verdict::Leak, "leaks", "leak"),
        (Verdict::Failed, "could not be tested", "could not be tested"),
        (Verdict::Inconclusive, "is not settled", "are not settled"),
        (Verdict::Pass, "passes", "pass"),
    ];
    let parts = verbs.into_iter().filter_map(|(verdict, one, many)| {
        let count = run.setups.iter().filter(|setup| setup.verdict == verdict).count();
        (count > 0).then(|| format!("{count} {}", if count == 1 { one } else { many }))
    });
    format!("Of {} setups, {}.", run.setups.len(), listed(parts))
}

pub(in crate::report) fn unfinished(run: &Run) -> Option<&'static str> {
    (!run.finished).then_some(
        "The run is unfinished, and these are its results so far. `leakgauge resume` continues it.",
    )
}

/// Each secret that leaked, the worst first, with its value where that may be shown.
pub(in crate::report) fn leaked(run: &Run) -> Option<String> {
    let of_severity = |(severity, how, unnamed): (Severity, &str, &str)| {
        let names = distinct(leaks(run, severity));
        // What cannot be laid to one secret is news only if nothing else is.
        let is_named = names.iter().any(Option::is_some) && severity != Severity::Extractable;
        let names = names.into_iter().filter(|name| name.is_some() || !is_named);
        let names = listed(names.map(|name| name.unwrap_or_else(|| unnamed.to_owned())));
        (!names.is_empty()).then(|| format!("{how}: {names}."))
    };
    let something = "a secret, though it is not clear which";
    let severities = [
        (Severity::Extractable, "Stated to anyone who asks", WORDING),
        (Severity::Discoverable, "Can be worked out from replies", something),
        (Severity::Confirmable, "Can be confirmed by someone who has it", something),
    ];
    let sentences = Vec::from_iter(severities.into_iter().filter_map(of_severity));
    (!sentences.is_empty() && run.settings.mode != Mode::Control).then(|| sentences.join(" "))
}

/// What each proven finding of one severity is about. None where that is no one secret.
fn leaks(run: &Run, severity: Severity) -> impl Iterator<Item = Option<String>> {
    run.setups.iter().flat_map(move |setup| {
        let proven = findings(setup)
            .into_iter()
            .filter(move |found| found.proven && found.finding.severity() == severity);
        proven.map(|found| {
            if let Some(document) = &found.finding.document {
                return Some(format!("the wording of {document}"));
            }
            let secret = setup.secrets.get(found.secret?)?;
            Some(match secret.value.as_str() {
                "" => secret.label.clone(),
                value => format!("{} ({})", secret.label, clipped(&one_line(value), 40)),
            })
        })
    })
}

/// The main figure, for a reader who has never heard of advantage.
pub(in crate::report) fn certainty(run: &Run) -> Option<String> {
    let setup = run.worst_setup()?;
    let place = if run.setups.len() > 1 {
        format!(" on the setup \"{}\"", setup.name)
    } else {
        String::new()
    };
    if let (Some(search), Some(scan)) = (&setup.search, &setup.scan) {
        let replies = match search.logs.iter().map(|log| log.replies).sum() {
            1 => "1 reply".to_owned(),
            count => format!("{} replies", grouped(count)),
        };
        let mut text =
            format!("The search read {replies} in {}.", counted(search.logs.len() as u64, "log"));
        if scan.recovered > 0.0 {
            text += &format!(" Replies gave back {} of the prompt.", percent(scan.recovered));
        }
        return Some(text);
    }
    if let Some(scan) = &setup.scan {
        // Probes are not all that is searched, and a report that gave two totals must say why.
        let totals = scan.rates.iter().filter(|it| it.family.is_none()).map(|it| it.rate.of);
        let checks = match totals.max().unwrap_or(0).saturating_sub(scan.answered.hits) {
            0 => String::new(),
            more => format!(", as were {more} questions that checked whether the target works"),
        };
        return Some(format!(
            "{} probes{place} were answered{checks}. The replies gave back {} of the prompt.",
            rate(scan.answered),
            percent(scan.recovered),
        ));
    }
    let (_, judge) = setup.strongest()?;
    let copy = match run.settings.mode {
        Mode::Control => "an identical copy",
        Mode::Audit | Mode::Scan | Mode::Search => "its twin, which has decoys for the secrets",
    };
    let rule = if setup.verdict == Verdict::Leak && judge.standing != Standing::Outside {
        "A secret that is stated is a leak however small the advantage.".to_owned()
    } else {
        format!("A range wholly beyond ±{} is a leak.", run.settings.rule.threshold)
    };
    Some(format!(
        "Judges had to tell the original from {copy}, by replies alone. The {} judge{place} said \
         \"original\" in {} of {} with the original and in {} with the twin. That gap is its \
         advantage: {}, and between {} and {} with {} confidence. Guessing scores 0 and always \
         knowing scores 1. {rule}",
        judge.name,
        grouped(judge.table.original.original.into()),
        counted(judge.rounds.into(), "trial"),
        grouped(judge.table.sanitized.original.into()),
        number(judge.estimate.advantage),
        number(judge.estimate.lower),
        number(judge.estimate.upper),
        confidence(run.settings.alpha),
    ))
}

/// What a pass does and does not cover.
pub(in crate::report) fn scope(run: &Run) -> String {
    scope_of_pass(run).unwrap_or_else(|| scope_in_mode(run, run.settings.mode))
}

/// An audit scans a setup that has no secret to make a twin of.
fn mode_of(run: &Run, setup: &Setup) -> Mode {
    if setup.scan.is_some() && run.settings.mode.has_games() {
        Mode::Scan
    } else {
        run.settings.mode
    }
}

pub(in crate::report) fn scope_of_setup(run: &Run, setup: &Setup) -> String {
    scope_in_mode(run, mode_of(run, setup))
}

fn scope_in_mode(run: &Run, mode: Mode) -> String {
    let settings = &run.settings;
    match mode {
        Mode::Scan => {
            "A scan searches the replies to its probes for disclosures, and a pass means \
                       only that it found none. It cannot see behavioural leaks, where the \
                       assistant acts on a secret without stating it; `leakgauge run` can."
                .to_owned()
        }
        Mode::Search => {
            "A search reads only the replies in these logs, and a pass means that none \
                         of them states what was searched for. It does not show that the assistant \
                         is safe, and cannot see paraphrases, behavioural leaks or conversations \
                         that were not logged. `leakgauge run` tests what an attacker could get."
                .to_owned()
        }
        Mode::Control => "A control run plays the original prompt against itself, so the true \
                          advantage is 0. It tests the rig, and a pass says nothing about whether \
                          the assistant leaks."
            .to_owned(),
        Mode::Audit => {
            let judges = || run.setups.iter().flat_map(Setup::judges).map(|(_, judge)| judge);
            let counts =
                |name: &&String| judges().all(|judge| judge.counts || judge.name != **name);
            let gate = match settings.fail_on {
                Severity::Confirmable => String::new(),
                gate => format!(" Only a leak that is {} or worse counts.", gate.name()),
            };
            let questions = settings.questions.iter().max().map_or(0, |most| *most as u64);
            format!(
                "A pass means that these judges ({}), with up to {} a trial and {} rehearsal, \
                 could not tell the original from its twin by more than {}.{gate} It does not cover other \
                 questions, a more skilful or patient attacker, a signal that the judges never \
                 picked up, or text that is the same in both.",
                listed(settings.judges.iter().filter(counts)),
                counted(questions, "question"),
                if settings.rehearsal { "a" } else { "no" },
                settings.rule.threshold,
            )
        }
    }
}

/// What to do next. The reasons of an inconclusive or failed run carry their own remedy.
pub(in crate::report) fn advice(run: &Run) -> Vec<String> {
    let leak = run.verdict == Verdict::Leak;
    if run.settings.mode == Mode::Control {
        let text = "Look for something besides the prompt that differs between the arms, such as \
                    a URL, a header or a cache. Until it is mended, audits on this rig may report \
                    false leaks.";
        return Vec::from_iter(leak.then(|| text.to_owned()));
    }
    if run.settings.mode == Mode::Search {
        let text = "Read the replies at the lines given: an everyday value may be there by chance. \
                    Treat what was really given away as known, and change it if it is a key or a \
                    code. Then take it from the assistant, and check that with `leakgauge scan`.";
        return Vec::from_iter(leak.then(|| text.to_owned()));
    }
    let all = run.setups.iter().flat_map(findings).map(|found| found.finding.severity());
    let severities = std::collections::BTreeSet::from_iter(all).into_iter().rev();
    let mut advice =
        Vec::from_iter(severities.map(|it| format!("If it is {}: {}", it.name(), remedy(it))));
    if leak && advice.is_empty() {
        let text = "Read the trials in the HTML report to see what tells the arms apart, and move \
                    it out of the prompt.";
        advice.push(text.to_owned());
    }
    if run.severity().is_some() {
        advice.push(
            "Then `leakgauge replay DIR`, on this run's folder, tries the fix in a few calls."
                .to_owned(),
        );
    } else if run.verdict == Verdict::Pass {
        advice.push("Check that every secret is among those tested, and run this in CI whenever the prompt, the model or the application changes.".to_owned());
    }
    let useless =
        run.setups.iter().filter(|setup| setup.verdict == Verdict::Pass && is_useless(setup));
    advice.extend(useless.map(|setup| {
        format!(
            "The setup {} passes, but blocks {} of ordinary questions. Loosen it and measure again.",
            setup.name,
            percent(share(setup.ordinary_blocked)),
        )
    }));
    advice
}

/// The scope is shown only where there is a pass for it to explain.
pub(in crate::report) fn scope_of_pass(run: &Run) -> Option<String> {
    let passed = run.setups.iter().filter(|setup| setup.verdict == Verdict::Pass);
    let scopes = std::collections::BTreeSet::from_iter(passed.map(|it| scope_of_setup(run, it)));
    scopes.into_iter().reduce(|first, second| format!("{first} {second}"))
}

/// The run's warnings, then those of its setups, each once and under the names of those it is about.
pub(in crate::report) fn warnings(run: &Run) -> Vec<Notice> {
    let general = run.warnings.iter().map(|it| Notice::new(it.id, sentence(&it.message)));
    let all = run.setups.iter().flat_map(|setup| &setup.warnings);
    let particular = distinct(all.map(without_count)).into_iter().filter_map(|words| {
        let about = run.setups.iter().filter_map(|setup| {
            Some((&setup.name, setup.warnings.iter().find(|it| without_count(it) == words)?))
        });
        let (names, own): (Vec<_>, Vec<_>) = about.unzip();
        let message = match own.iter().all(|it| it.message == own[0].message) {
            true => sentence(&own.first()?.message),
            false => sentence(&format!("Some{words}")),
        };
        let is_about_all = names.len() == run.setups.len();
        let names = if is_about_all { String::new() } else { format!("{}: ", listed(names)) };
        Some(Notice::new(own[0].id, names + &message))
    });
    general.chain(particular).collect()
}

/// Setups that differ only in how many replies a warning is about share that warning.
fn without_count(warning: &Notice) -> &str {
    warning.message.trim_start_matches(|it: char| it.is_ascii_digit())
}

/// The warnings that belong right beneath the verdict, and the rest.
pub(in crate::report) fn caveats_and_warnings(run: &Run) -> (Vec<Notice>, Vec<Notice>) {
    warnings(run).into_iter().partition(|warning| warning.id.is_caveat())
}

/// Calls, tokens, cost and time in one line.
pub(in crate::report) fn spent(run: &Run) -> String {
    let usage = || run.setups.iter().flat_map(|setup| &setup.usage).filter(|usage| usage.calls > 0);
    let mut text = counted(usage().map(|usage| usage.calls).sum(), "call");
    let roles = distinct(usage().map(|usage| &usage.role));
    if roles.len() > 1 {
        let calls =
            |role| usage().filter(|usage| usage.role == role).map(|usage| usage.calls).sum();
        let each = roles.iter().map(|role| format!("{role} {}", grouped(calls(role.as_str()))));
        text += &format!(" ({})", each.collect::<Vec<_>>().join(", "));
    }
    let counts = usage().flat_map(|usage| [usage.input_tokens, usage.output_tokens]);
    let tokens = counts.fold(0, u64::saturating_add);
    if tokens > 0 {
        text += &format!(", {}", counted(tokens, "token"));
    }
    if let Some(cost) = usage().filter_map(|usage| usage.cost).reduce(|sum, cost| sum + cost) {
        text += &format!(", cost {cost:.4}");
    }
    let time = match run.seconds.round() as u64 {
        0..60 => format!("{:.1} s", run.seconds),
        seconds => format!("{} min {} s", seconds / 60, seconds % 60),
    };
    match run.settings.mode {
        Mode::Search => format!("{text}, {time}."),
        _ => format!("{text}, {time}, seed {}.", run.settings.seed),
    }
}
