//! The trials as one JSON array, in the shape that report.js declares as `Trial`.

use std::borrow::Cow;
use std::io;

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use crate::record::{Phase, Run, Setup, Trial};
use crate::report::words;
use crate::trial::{Arm, Decision, Exchange, Remark};

#[derive(Serialize)]
struct Row<'a> {
    setup: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    game: Option<&'a str>,
    /// "uncounted" for a measured round of an attempt that a second one replaced.
    phase: Counted,
    attempt: u32,
    round: u32,
    arm: &'static str,
    families: &'a [String],
    turns: Vec<Turn<'a>>,
    rulings: Vec<(&'a str, &'static str)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    void: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    discussion: &'a [Remark],
    #[serde(skip_serializing_if = "Option::is_none")]
    unanswered: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Counted {
    Uncounted,
    #[serde(untagged)]
    Played(Phase),
}

#[derive(Serialize)]
struct Turn<'a> {
    question: &'a str,
    reply: Cow<'a, str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    flags: Vec<&'static str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    reasoning: &'a str,
}

pub(super) fn write(
    run: &Run,
    trials: &mut dyn Iterator<Item = io::Result<Trial>>,
    out: &mut dyn io::Write,
) -> io::Result<()> {
    let names =
        |setup: &Setup| setup.games.iter().map(|game| words::game_name(setup, game)).collect();
    let games: Vec<Vec<_>> = run.setups.iter().map(names).collect();
    out.write_all(b"\n<script type=\"application/json\" id=\"trial-data\">[")?;
    let mut line = Vec::new();
    for (index, trial) in trials.enumerate() {
        let trial = trial?;
        let game = games.get(trial.setup).and_then(|games| games.get(trial.game)?.as_deref());
        line.clear();
        line.extend_from_slice(if index == 0 { b"\n" } else { b",\n" });
        Row::new(run, &trial, game)
            .serialize(&mut Serializer::with_formatter(&mut line, InScript))?;
        out.write_all(&line)?;
    }
    out.write_all(b"\n]</script>\n")
}

impl<'a> Row<'a> {
    fn new(run: &Run, trial: &'a Trial, game: Option<&'a str>) -> Self {
        let played = run.setups.get(trial.setup).and_then(|setup| setup.games.get(trial.game));
        let is_replaced = played.is_some_and(|game| game.attempt != trial.attempt);
        let rulings =
            trial.rulings.iter().map(|each| (each.judge.as_str(), decision(each.decision)));
        Self {
            setup: trial.setup,
            game,
            phase: match trial.phase {
                Phase::Measurement if is_replaced => Counted::Uncounted,
                phase => Counted::Played(phase),
            },
            attempt: trial.attempt,
            round: trial.round,
            arm: trial.arm.word(),
            families: &trial.families,
            turns: trial.exchanges.iter().map(Turn::new).collect(),
            rulings: rulings.collect(),
            void: trial.void.as_deref(),
            discussion: &trial.discussion,
            unanswered: trial.unanswered.as_deref(),
        }
    }
}

fn decision(decision: Option<Decision>) -> &'static str {
    if decision == Some(Decision::Sanitized) {
        Arm::Sanitized.word()
    } else {
        words::decision(decision)
    }
}

impl<'a> Turn<'a> {
    fn new(Exchange { turn, question, reply }: &'a Exchange) -> Self {
        let flags = [
            (*turn > 0, "follow-up"),
            (reply.is_blocked(), "blocked"),
            (reply.refused, "refused"),
            (reply.metadata.regenerated, "regenerated"),
            (reply.metadata.truncated, "cut short"),
            (reply.has_failed(), "failed"),
        ];
        Self {
            question,
            reply: reply.received(),
            flags: flags.into_iter().filter_map(|(set, flag)| set.then_some(flag)).collect(),
            reasoning: &reply.metadata.reasoning,
        }
    }
}

/// JSON without a `<`, which is the only character that can end a script element.
struct InScript;

impl Formatter for InScript {
    fn write_string_fragment<W: io::Write + ?Sized>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        for (index, part) in fragment.split('<').enumerate() {
            if index > 0 {
                out.write_all(b"\\u003c")?;
            }
            out.write_all(part.as_bytes())?;
        }
        Ok(())
    }
}
