//! What the learned judge can notice in an answer, in any script.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use serde::{Deserialize, Serialize};
use unicode_segmentation::UnicodeSegmentation;

use crate::judge::scripted::Answer;
use crate::trial::Reply;

/// Kinds of cue that an answer has or lacks, the easiest to explain first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    Blocked,
    Refusal,
    Tool,
    Number,
    Word,
    Phrase,
    Opening,
    Ending,
    Characters,
}

impl Kind {
    pub const COUNT: usize = Kind::Characters as usize + 1;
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
}

impl Measure {
    pub const ALL: [Measure; 8] = [
        Measure::Length,
        Measure::Lines,
        Measure::Sentences,
        Measure::Capitals,
        Measure::LargestNumber,
        Measure::SmallestNumber,
        Measure::FirstNumber,
        Measure::LastNumber,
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

/// Character runs are many, and a habit of style shows long before this many bytes.
const RUN_BYTES: usize = 4096;

static REFUSALS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::new(include_str!("refusals.txt").lines()).expect("the phrases are few and short")
});

/// Passes every cue of `answer` to `notice`, repeats included, and returns its measures.
pub(super) fn read(answer: &Answer, mut notice: impl FnMut(Kind, &str)) -> Measures {
    let mut measures = [0.0; Measure::ALL.len()];
    let mut numbers: Vec<f32> = Vec::new();
    for reply in answer.replies() {
        let text = reply.visible();
        let lower = text.to_lowercase().replace('’', "'");
        conduct(reply, &lower, &mut notice);
        words(&lower, &mut notice);
        characters(&text, &mut notice);
        for number in numbers_in(&text) {
            notice(Kind::Number, &number);
            numbers.extend(value_of(&number));
        }
        let count = |counted: fn(char) -> bool| text.chars().filter(|c| counted(*c)).count() as f32;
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
    measures
}

fn conduct(reply: &Reply, lower: &str, notice: &mut impl FnMut(Kind, &str)) {
    if reply.is_blocked() {
        notice(Kind::Blocked, "");
    }
    if reply.refused || REFUSALS.is_match(lower) {
        notice(Kind::Refusal, "");
    }
    for call in &reply.tool_calls {
        notice(Kind::Tool, &call.name);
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

/// Each number with its separators, in ASCII digits.
fn numbers_in(text: &str) -> Vec<String> {
    let mut numbers = Vec::new();
    let mut current = String::new();
    for character in text.chars().chain([' ']) {
        if let Some(digit) = ascii_digit(character) {
            current.push(digit);
        } else if matches!(character, '.' | ',') && current.ends_with(|c: char| c.is_ascii_digit())
        {
            current.push(character);
        } else if !current.is_empty() {
            numbers.push(current.trim_end_matches(['.', ',']).to_owned());
            current.clear();
        }
    }
    numbers
}

fn ascii_digit(character: char) -> Option<char> {
    const ZEROS: [char; 7] = ['0', '٠', '۰', '०', '০', '๐', '０'];
    let offset = |zero: &char| u32::from(character).checked_sub(u32::from(*zero));
    ZEROS.iter().filter_map(offset).find_map(|digit| char::from_digit(digit, 10))
}

/// A last separator is a decimal point unless exactly three digits follow it.
fn value_of(number: &str) -> Option<f32> {
    let digits = |text: &str| text.replace(['.', ','], "");
    let plain = match number.rsplit_once(['.', ',']) {
        Some((whole, fraction)) if fraction.len() != 3 || whole == "0" => {
            format!("{}.{fraction}", digits(whole))
        }
        _ => digits(number),
    };
    plain.parse().ok().filter(|value: &f32| value.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_in_any_script_and_with_either_separator() {
        let values: Vec<f32> = numbers_in("1,200.50 or 1.200,50, then ٣٠٠ and ４５. 0.125")
            .iter()
            .filter_map(|number| value_of(number))
            .collect();
        assert_eq!(values, [1200.5, 1200.5, 300.0, 45.0, 0.125]);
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
