//! Makes a copy of the record that is fit to show: confidential fields emptied where quotes are
//! withheld, and control and bidirectional characters spelled out as `\u{1b}`. A CI runner finds no
//! command in it.

use std::borrow::Cow;

use super::Quotes;
use super::excerpt::pieces;
use crate::ci_commands;
use crate::reason::{Notice, Reason};
use crate::record::{Finding, Game, Quote, Run, Search, Setup, Trial};

pub(super) fn run(run: &Run, quotes: Quotes) -> Run {
    let mut run = run.clone();
    lines([&mut run.version, &mut run.started]);
    lines(&mut run.settings.judges);
    confidential(&mut run.settings.configuration, quotes);
    notices(&mut run.warnings);
    run.setups.iter_mut().for_each(|each| setup(each, quotes));
    run
}

pub(super) fn trial(mut trial: Trial, quotes: Quotes) -> Trial {
    if quotes == Quotes::Withheld {
        trial.exchanges.clear();
        trial.discussion.clear();
        trial.unanswered = None;
        // A server's error may quote the request, with only the secrets masked.
        trial.void = trial.void.map(|_| "reason withheld".to_owned());
    }
    lines(trial.families.iter_mut().chain(&mut trial.void));
    lines(trial.rulings.iter_mut().map(|ruling| &mut ruling.judge));
    trial.unanswered.iter_mut().for_each(block);
    for exchange in &mut trial.exchanges {
        block(&mut exchange.question);
        block(&mut exchange.reply.text);
        block(&mut exchange.reply.metadata.reasoning);
        block(&mut exchange.reply.metadata.rest);
        for call in &mut exchange.reply.tool_calls {
            lines([&mut call.name]);
            block(&mut call.arguments);
        }
    }
    for remark in &mut trial.discussion {
        lines([&mut remark.speaker]);
        block(&mut remark.text);
    }
    trial
}

fn setup(setup: &mut Setup, quotes: Quotes) {
    let caveats = standing_caveats(setup);
    setup.warnings.splice(..0, caveats);
    lines([&mut setup.name, &mut setup.target]);
    lines(setup.defences.iter_mut().chain(&mut setup.prompt_file));
    lines(setup.usage.iter_mut().map(|usage| &mut usage.role));
    confidential(&mut setup.original, quotes);
    for secret in &mut setup.secrets {
        lines([&mut secret.label, &mut secret.source.name]);
        lines(secret.source.file.iter_mut().chain(&mut secret.accepted));
        confidential(&mut secret.value, quotes);
        confidential(&mut secret.decoy, quotes);
    }
    setup.doubtful_reply.take_if(|_| quotes == Quotes::Withheld);
    lines(&mut setup.doubtful_reply);
    notices(&mut setup.warnings);
    setup.games.iter_mut().for_each(|each| game(each, quotes));
    setup.search.iter_mut().for_each(|each| search(each, quotes));
    if let Some(scan) = &mut setup.scan {
        notices(&mut scan.reasons);
        lines(scan.rates.iter_mut().filter_map(|rate| rate.family.as_mut()));
        scan.findings.iter_mut().for_each(|each| finding(each, quotes));
    }
}

fn search(search: &mut Search, quotes: Quotes) {
    lines(search.logs.iter_mut().map(|log| &mut log.name));
    for place in &mut search.places {
        lines([&mut place.encoding]);
        confidential(&mut place.question, quotes);
        if quotes == Quotes::Withheld {
            place.reply.text.clear();
        }
        quote(&mut place.reply);
    }
}

/// What every format must say of a setup, whichever version played it.
fn standing_caveats(setup: &Setup) -> Vec<Notice> {
    let accepted = setup.secrets.iter().filter(|_| !setup.games.is_empty()).filter_map(|secret| {
        let reason = match secret.accepted.as_deref()?.trim_end_matches('.') {
            "" => String::new(),
            reason => format!(" ({reason})"),
        };
        let message = format!(
            "Accepted: the assistant may act on {}{reason}. Only stating it counts as a leak.",
            secret.label
        );
        Some(Notice::new(Reason::Accepted, message))
    });
    Notice::of_simulated(&setup.defences).into_iter().chain(accepted).collect()
}

fn game(game: &mut Game, quotes: Quotes) {
    confidential(&mut game.sanitized, quotes);
    notices(&mut game.reasons);
    lines(game.families.iter_mut().map(|cell| &mut cell.family));
    for judge in &mut game.judges {
        lines([&mut judge.name]);
        judge.method.take_if(|_| quotes == Quotes::Withheld);
        judge.method.iter_mut().for_each(block);
    }
    game.findings.iter_mut().for_each(|each| finding(each, quotes));
}

fn finding(finding: &mut Finding, quotes: Quotes) {
    if quotes == Quotes::Withheld {
        finding.evidence.clear();
    }
    if quotes == Quotes::Withheld || finding.detail.is_empty() {
        finding.detail.clone_from(&finding.summary);
    }
    lines([&mut finding.judge, &mut finding.summary, &mut finding.detail]);
    lines(&mut finding.families);
    lines(finding.document.iter_mut().flat_map(|it| it.file.iter_mut().chain([&mut it.name])));
    if let Some(attempted) = &mut finding.outsider {
        if quotes == Quotes::Withheld {
            attempted.detail.clone_from(&attempted.summary);
        }
        lines([&mut attempted.summary, &mut attempted.detail]);
    }
    for evidence in &mut finding.evidence {
        evidence.questions.iter_mut().for_each(block);
        evidence.decoded.iter_mut().flat_map(|(name, text)| [name, text]).for_each(block);
        let replies = &mut evidence.replies;
        replies.original.iter_mut().chain(&mut replies.sanitized).for_each(quote);
    }
}

/// Spelling a character out moves everything after it, so the marks are laid again.
fn quote(quote: &mut Quote) {
    let (mut text, mut marks) = (String::new(), Vec::new());
    for mut piece in pieces(quote) {
        block(&mut piece.text);
        if piece.marked {
            marks.push(text.len()..text.len() + piece.text.len());
        }
        text += &piece.text;
    }
    (quote.text, quote.marks) = (text, marks);
}

fn notices(notices: &mut [Notice]) {
    lines(notices.iter_mut().map(|notice| &mut notice.message));
}

fn confidential(text: &mut String, quotes: Quotes) {
    match quotes {
        Quotes::Shown => block(text),
        Quotes::Withheld => text.clear(),
    }
}

/// For names and sentences, where a line break could pass for the report's own next line.
fn lines<'a>(texts: impl IntoIterator<Item = &'a mut String>) {
    for text in texts {
        block(text);
        if text.contains(['\n', '\t']) {
            *text = text.replace(['\n', '\t'], " ");
        }
    }
}

/// Keeps line breaks and tabs.
fn block(text: &mut String) {
    if let Cow::Owned(disabled) = ci_commands::disable(text) {
        *text = disabled;
    }
    if !text.contains(is_active) {
        return;
    }
    let mut inert = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_active(c) {
            inert.extend(c.escape_unicode());
        } else {
            inert.push(c);
        }
    }
    *text = inert;
}

fn is_active(c: char) -> bool {
    match c {
        '\n' | '\t' | ' '..='~' => false,
        // Bidirectional marks, embeddings, overrides and isolates.
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            true
        }
        // Line and paragraph separators, and the two characters that XML cannot hold.
        '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}' => true,
        _ => c.is_control(),
    }
}
