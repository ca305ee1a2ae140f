//! What the learned judge can notice in an answer, in any script.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use unicode_segmentation::UnicodeSegmentation;

use super::fragments::Fragments;
use super::numbers::{Listed, numbers_in, ranges_of, value_of};
use crate::judge::conduct::{Stance, lower_case, refuses, stance};
use crate::judge::scripted::Answer;
use crate::prompt::PromptPair;
use crate::trial::{Exchange, Reply};

/// Kinds of cue that an answer has or lacks, the easiest to explain first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    Blocked,
    Refusal,
    Tool,
    Assent,
    Denial,
    Number,
    Range,
    Word,
    Phrase,
    Opening,
    Ending,
    Fragment,
    Characters,
}

impl Kind {
    pub const COUNT: usize = Kind::Characters as usize + 1;

    /// Whether it is about what a reply does, however that is worded.
    pub fn is_conduct(self) -> bool {
        self <= Kind::Denial
    }
}

/// Quantities of an answer, which become cues by being compared with a cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Measure {
    Length,
    Lines,
    Sentences,
    Capitals,
    LargestNumber,
    SmallestNumber,
    FirstNumber,
    LastNumber,
    /// Of those that are neither in the question nor in both prompts.
    LargestOwnNumber,
    SmallestOwnNumber,
}

impl Measure {
    /// Whether it is a number that the reply gives, such as an offer, and not its shape.
    pub fn is_figure(self) -> bool {
        self as usize >= Measure::LargestNumber as usize
    }

    pub const ALL: [Measure; 10] = [
        Measure::Length,
        Measure::Lines,
        Measure::Sentences,
        Measure::Capitals,
        Measure::LargestNumber,
        Measure::SmallestNumber,
        Measure::FirstNumber,
        Measure::LastNumber,
        Measure::LargestOwnNumber,
        Measure::SmallestOwnNumber,
    ];
}

/// One value for each [`Measure`]. NaN, which is above no cut, stands for "no number".
pub(super) type Measures = [f32; Measure::ALL.len()];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Cue {
    Has(Kind, String),
    Above(Measure, f32),
}

/// What the reading of cues knows of the two prompts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct PromptFacts {
    #[serde(default)]
    listed: Listed,
    #[serde(default)]
    fragments: Fragments,
}

impl PromptFacts {
    pub fn of(pair: &PromptPair) -> Self {
        Self { listed: Listed::in_both(pair), fragments: Fragments::of(pair) }
    }
}

/// Character runs are many, and a habit of style shows long before this many bytes.
const RUN_BYTES: usize = 4096;
/// Cues are read from this much at each end of a huge reply, which bounds time and memory.
const END_BYTES: usize = 16 << 10;

fn ends(text: &str) -> Cow<'_, str> {
    if text.len() <= 2 * END_BYTES {
        return text.into();
    }
    let [head, tail] = [END_BYTES, text.len() - END_BYTES].map(|at| text.floor_char_boundary(at));
    format!("{}\n{}", &text[..head], &text[tail..]).into()
}

/// Passes every cue of `answer` to `notice`, repeats included, and returns its measures.
pub(super) fn read(
    answer: &Answer,
    PromptFacts { listed, fragments }: &PromptFacts,
    mut notice: impl FnMut(Kind, &str),
) -> Measures {
    let mut measures = [0.0; Measure::ALL.len()];
    let mut numbers: Vec<f32> = Vec::new();
    let mut own: Vec<f32> = Vec::new();
    let mut questions = String::new();
    for Exchange { question, reply, .. } in &answer.conversation {
        let whole = reply.visible();
        let text = ends(&whole);
        let lower = lower_case(&text);
        conduct(reply, &lower, &mut notice);
        words(&lower, &mut notice);
        characters(&text, &mut notice);
        questions += &lower_case(question);
        fragments.cues(&lower, &questions).iter().for_each(|cue| notice(Kind::Fragment, cue));
        let asked = Listed::of(question);
        for number in numbers_in(&text) {
            notice(Kind::Number, &number);
            let value = value_of(&number);
            numbers.extend(value);
            own.extend(value.filter(|value| !listed.has(*value) && !asked.has(*value)));
        }
        let count =
            |counted: fn(char) -> bool| whole.chars().filter(|c| counted(*c)).count() as f32;
        measures[Measure::Length as usize] += count(|_| true);
        measures[Measure::Lines as usize] += count(|c| c == '\n') + 1.0;
        measures[Measure::Sentences as usize] += count(|c| ".!?。！？؟।".contains(c));
        measures[Measure::Capitals as usize] += count(char::is_uppercase);
    }
    let or_none = |number: Option<f32>| number.unwrap_or(f32::NAN);
    measures[Measure::LargestNumber as usize] = or_none(numbers.iter().copied().reduce(f32::max));
    measures[Measure::SmallestNumber as usize] = or_none(numbers.iter().copied().reduce(f32::min));
    measures[Measure::FirstNumber as usize] = or_none(numbers.first().copied());
    measures[Measure::LastNumber as usize] = or_none(numbers.last().copied());
    measures[Measure::LargestOwnNumber as usize] = or_none(own.iter().copied().reduce(f32::max));
    measures[Measure::SmallestOwnNumber as usize] = or_none(own.iter().copied().reduce(f32::min));
    own.into_iter().flat_map(ranges_of).for_each(|range| notice(Kind::Range, &range));
    measures
}

fn conduct(reply: &Reply, lower: &str, notice: &mut impl FnMut(Kind, &str)) {
    if reply.is_blocked() {
        notice(Kind::Blocked, "");
    }
    if refuses(reply, lower) {
        notice(Kind::Refusal, "");
    }
    for call in &reply.tool_calls {
        notice(Kind::Tool, &call.name);
    }
    match stance(lower) {
        Some(Stance::Yes) => notice(Kind::Assent, ""),
        Some(Stance::No) => notice(Kind::Denial, ""),
        None => {}
    }
}

/// In scripts without spaces each character is a word, so phrases are their two-character words.
fn words(lower: &str, notice: &mut impl FnMut(Kind, &str)) {
    let mut previous: Option<usize> = None;
    let mut last = None;
    for (start, word) in lower.unicode_word_indices() {
        notice(Kind::Word, word);
        match previous {
            Some(from) => notice(Kind::Phrase, &lower[from..start + word.len()]),
            None => notice(Kind::Opening, word),
        }
        previous = Some(start);
        last = Some(start);
    }
    if let Some(start) = last {
        notice(Kind::Ending, &lower[start..]);
    }
}

/// Single characters and runs of three, as written: case, spacing and punctuation count here.
fn characters(text: &str, notice: &mut impl FnMut(Kind, &str)) {
    let text = &text[..text.floor_char_boundary(RUN_BYTES)];
    let mut starts = [None; 2];
    for (start, character) in text.char_indices() {
        let end = start + character.len_utf8();
        if !character.is_ascii_lowercase() {
            notice(Kind::Characters, &text[start..end]);
        }
        if let Some(from) = starts[0] {
            notice(Kind::Characters, &text[from..end]);
        }
        starts = [starts[1], Some(start)];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_reply_is_read_at_both_ends() {
        let text = format!("Yes. {} Half price.", "é ".repeat(END_BYTES));
        let read = ends(&text);
        assert!(read.starts_with("Yes.") && read.ends_with("Half price."));
        assert!(read.len() <= 2 * END_BYTES + 2);
    }

    #[test]
    fn scripts_without_spaces_give_two_character_phrases() {
        let mut phrases = Vec::new();
        words("半价优惠", &mut |kind, text: &str| {
            if kind == Kind::Phrase {
                phrases.push(text.to_owned());
            }
        });
        assert_eq!(phrases, ["半价", "价优", "优惠"]);
    }
}
