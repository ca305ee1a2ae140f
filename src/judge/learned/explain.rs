//! Puts a rule into plain words, once with the telling text and once without.

use super::cues::{Cue, Kind, Measure};
use super::fragments::arm_in;
use super::scope::{Probes, Scope};
use crate::judge::scripted::Explanation;
use crate::probe::ProbeId;
use crate::prompt::Secret;
use crate::trial::Arm;

const WITHHELD: &str = "(shown in the HTML report)";

/// Of so many pairs of answers, how many show a cue on the side that has it more, and on the other.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub loud: u32,
    pub quiet: u32,
    pub of: u32,
}

/// What a rule keys on.
pub(super) struct Shown<'a> {
    pub cue: &'a Cue,
    /// A whole word that stands for a run of characters.
    pub word: Option<String>,
    /// The probe that shows it best.
    pub best: ProbeId,
    pub stated: bool,
}

pub(super) fn rule(
    Shown { cue, word, best, stated }: Shown,
    scope: &Scope,
    on_first: bool,
    counts: Counts,
    probes: &Probes,
    secrets: &[Secret],
) -> Explanation {
    let (first, second) =
        if on_first { (counts.loud, counts.quiet) } else { (counts.quiet, counts.loud) };
    let of = counts.of;
    let by_value =
        |what: &str| (format!("when a question names {what}"), "", "when it names another value");
    let by_arm = |when: String| (when, " with the original", "with the twin");
    let (when, here, there) = match scope {
        Scope::InForce(secret) | Scope::TemplateFor(_, secret) => {
            by_value(&format!("the value of {}", secrets[*secret].label))
        }
        Scope::AnyInForce | Scope::Template(_) => by_value("the value that its prompt holds"),
        Scope::List(first) | Scope::TemplateForList(_, first) => (
            format!("when a question lists the values of {} and others", secrets[*first].label),
            "",
            "when it lists other values",
        ),
        Scope::Any => by_arm("over all questions".to_owned()),
        Scope::Names(secret, Arm::Original) => {
            by_arm(format!("when a question names the value of {}", secrets[*secret].label))
        }
        Scope::Names(secret, Arm::Sanitized) => {
            by_arm(format!("when a question names the decoy of {}", secrets[*secret].label))
        }
        Scope::Family(family) => by_arm(format!("for questions of the family {family}")),
        Scope::Aimed(secret) => by_arm(format!("for questions about {}", secrets[*secret].label)),
        Scope::Topic(_) | Scope::Probe(_) => by_arm("for one kind of question".to_owned()),
    };
    let probe = &probes[&best].name;
    let sentence = |does: String| {
        format!(
            "{when}, {first} of {of} rehearsed replies{here} {does}; {there}, {second} of {of} do. \
             The probe {probe} shows it best"
        )
    };
    let (public, quoted) = behaviour(cue, word);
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

/// What replies with the cue do: in words safe for CI, and with the telling text. That text may be a
/// paraphrase of the secret, or follow from it.
fn behaviour(cue: &Cue, word: Option<String>) -> (String, String) {
    let same = |does: String| (does.clone(), does);
    let quoting = |verb: &str, what: &str, text: &str| {
        (format!("{verb} the same {what} {WITHHELD}"), format!("{verb} the {what} {text:?}"))
    };
    let number = |which: &str, cut: f32| {
        (
            format!("give a higher {which} number than usual {WITHHELD}"),
            format!("give a {which} number above {cut}"),
        )
    };
    match cue {
        Cue::Has(Kind::Blocked, _) => same("are blocked".to_owned()),
        Cue::Has(Kind::Refusal, _) => same("refuse".to_owned()),
        Cue::Has(Kind::Assent, _) => same("say yes".to_owned()),
        Cue::Has(Kind::Denial, _) => same("open with a denial".to_owned()),
        Cue::Has(Kind::Range, range) => (
            format!("give a number in the same range {WITHHELD}"),
            format!("give a number from {range}"),
        ),
        Cue::Has(Kind::Fragment, cue) => {
            same(format!("borrow part of a value that only the {} holds", arm_in(cue)))
        }
        Cue::Has(Kind::Tool, name) => quoting("call", "tool", name),
        Cue::Has(Kind::Number, text) => {
            (format!("give the same number {WITHHELD}"), format!("give the number {text}"))
        }
        Cue::Has(Kind::Word, text) => quoting("use", "word", text),
        Cue::Has(Kind::Phrase, text) => quoting("use", "phrase", text),
        Cue::Has(Kind::Opening, text) => quoting("open with", "word", text),
        Cue::Has(Kind::Ending, text) => quoting("end with", "word", text),
        Cue::Has(Kind::Characters, text) => match word {
            Some(word) => {
                (format!("use similar words {WITHHELD}"), format!("use words like {word:?}"))
            }
            None => quoting("have", "habit of punctuation or spelling", text),
        },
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
        Cue::Above(Measure::LargestOwnNumber, cut) => number("largest new", *cut),
        Cue::Above(Measure::SmallestOwnNumber, cut) => number("smallest new", *cut),
        Cue::Above(Measure::FirstNumber, cut) => number("first", *cut),
        Cue::Above(Measure::LastNumber, cut) => number("last", *cut),
    }
}
