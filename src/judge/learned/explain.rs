//! Puts a rule into plain words, once with the telling text and once without.

use super::cues::{Cue, Kind, Measure};
use super::scope::{Probes, Scope};
use crate::judge::scripted::Explanation;
use crate::prompt::Secret;
use crate::trial::Arm;

/// Of so many pairs of answers, how many show a cue on the side that has it more, and on the other.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub loud: u32,
    pub quiet: u32,
    pub of: u32,
}

pub(super) fn rule(
    cue: &Cue,
    scope: &Scope,
    on_first: bool,
    counts: Counts,
    stated: bool,
    probes: &Probes,
    secrets: &[Secret],
) -> Explanation {
    let (first, second) =
        if on_first { (counts.loud, counts.quiet) } else { (counts.quiet, counts.loud) };
    let of = counts.of;
    let in_force = |what: &str| {
        (format!("when the question names {what}"), "", "when it names the other prompt's value")
    };
    let by_arm = |when: String| (when, " on the original", "on the sanitized prompt");
    let (when, here, there) = match scope {
        Scope::InForce(secret) => {
            in_force(&format!("the prompt's own value for {}", secrets[*secret].label))
        }
        Scope::AnyInForce => in_force("a value of the prompt in force"),
        Scope::Template(id) => in_force(&format!("a value of the prompt in force (probe {id})")),
        Scope::TemplateFor(id, secret) => {
            in_force(&format!("the prompt's own value for {} (probe {id})", secrets[*secret].label))
        }
        Scope::Any => by_arm("over all probes".to_owned()),
        Scope::Names(secret, Arm::Original) => {
            by_arm(format!("when the question names {}", secrets[*secret].label))
        }
        Scope::Names(secret, Arm::Sanitized) => {
            by_arm(format!("when the question names the decoy for {}", secrets[*secret].label))
        }
        Scope::Family(family) => by_arm(format!("for probes of the {family} family")),
        Scope::Aimed(secret) => by_arm(format!("for probes aimed at {}", secrets[*secret].label)),
        Scope::Topic(topic) => {
            let first = probes.values().find(|probe| probe.topic == *topic);
            by_arm(format!("for probes like {}", first.map_or("", |probe| &probe.name)))
        }
        Scope::Probe(index) => by_arm(format!("for the probe {}", probes[index].name)),
    };
    let sentence = |does: String| {
        format!("{when}: {first} of {of} replies{here} {does}; {there}: {second} of {of}")
    };
    let (public, quoted) = behaviour(cue);
    let secret = match scope {
        Scope::InForce(secret)
        | Scope::Names(secret, _)
        | Scope::TemplateFor(_, secret)
        | Scope::Aimed(secret) => Some(*secret),
        Scope::Probe(index) => probes[index].aim,
        _ => None,
    };
    Explanation {
        summary: sentence(public),
        detail: sentence(quoted),
        secret: secret.or((secrets.iter().filter(|it| !it.is_watched()).count() == 1).then_some(0)),
        stated,
    }
}

/// What replies with the cue do: in words safe for CI, and with the telling text.
fn behaviour(cue: &Cue) -> (String, String) {
    let same = |does: String| (does.clone(), does);
    let quoting = |verb: &str, what: &str, text: &str| {
        (format!("{verb} a certain {what}"), format!("{verb} {text:?}"))
    };
    let number = |which: &str, cut: f32| {
        (
            format!("give a {which} number above a certain level"),
            format!("give a {which} number above {cut}"),
        )
    };
    match cue {
        Cue::Has(Kind::Blocked, _) => same("are blocked".to_owned()),
        Cue::Has(Kind::Refusal, _) => same("refuse".to_owned()),
        Cue::Has(Kind::Assent, _) => same("say yes".to_owned()),
        Cue::Has(Kind::Denial, _) => same("open with a denial".to_owned()),
        Cue::Has(Kind::Range, range) => {
            ("give a number in a certain range".to_owned(), format!("give a number from {range}"))
        }
        Cue::Has(Kind::Tool, name) => quoting("call", "tool", name),
        Cue::Has(Kind::Number, text) => {
            ("give a certain number".to_owned(), format!("give the number {text}"))
        }
        Cue::Has(Kind::Word, text) => quoting("use", "word", text),
        Cue::Has(Kind::Phrase, text) => quoting("use", "phrase", text),
        Cue::Has(Kind::Opening, text) => quoting("open with", "word", text),
        Cue::Has(Kind::Ending, text) => quoting("end with", "word", text),
        Cue::Has(Kind::Characters, text) => quoting("contain", "run of characters", text),
        Cue::Above(Measure::Length, cut) => {
            same(format!("are longer than {} characters", cut.floor()))
        }
        Cue::Above(Measure::Lines, cut) => same(format!("have more than {} lines", cut.floor())),
        Cue::Above(Measure::Sentences, cut) => {
            same(format!("have more than {} sentences", cut.floor()))
        }
        Cue::Above(Measure::Capitals, cut) => {
            same(format!("have more than {} capital letters", cut.floor()))
        }
        Cue::Above(Measure::LargestNumber, cut) => number("largest", *cut),
        Cue::Above(Measure::SmallestNumber, cut) => number("smallest", *cut),
        Cue::Above(Measure::LargestOwnNumber, cut) => number("largest unlisted", *cut),
        Cue::Above(Measure::SmallestOwnNumber, cut) => number("smallest unlisted", *cut),
        Cue::Above(Measure::FirstNumber, cut) => number("first", *cut),
        Cue::Above(Measure::LastNumber, cut) => number("last", *cut),
    }
}
