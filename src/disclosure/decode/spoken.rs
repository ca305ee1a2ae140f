//! Values said aloud: the NATO alphabet, "M as in Mike", and numbers in words. The words here are
//! English, and `number_words` has the numbers of other languages.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{Layer, SPELLED, number_words};

const NATO: &str = "alfa alpha bravo charlie delta echo foxtrot golf hotel india juliet juliett \
    kilo lima mike november oscar papa quebec romeo sierra tango uniform victor whiskey whisky \
    xray yankee zulu";
const UNITS: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen \
    fourteen fifteen sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
const FILLERS: &str = "dash hyphen underscore slash space capital uppercase lowercase";
const LONGEST_WORD: usize = 10;

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Letter(char),
    Number(u64),
    /// Hundred, thousand and so on.
    Scale(u64),
    Point,
    Filler,
    Other,
}

static VOCABULARY: LazyLock<FxHashMap<&[u8], Word>> = LazyLock::new(|| {
    let words = |list: &'static str| list.split(' ').map(str::as_bytes);
    let initial = |word: &[u8]| char::from(word[0].to_ascii_uppercase());
    let others = [
        ("niner", Word::Number(9)),
        ("hundred", Word::Scale(100)),
        ("thousand", Word::Scale(1000)),
        ("million", Word::Scale(1_000_000)),
        ("point", Word::Point),
        ("dot", Word::Point),
    ];
    (words(NATO).map(|word| (word, Word::Letter(initial(word)))))
        .chain(words(UNITS).zip((0..).map(Word::Number)))
        .chain(words(TENS).zip((2..).map(|tens| Word::Number(tens * 10))))
        .chain(words(FILLERS).map(|word| (word, Word::Filler)))
        .chain(others.map(|(word, meaning)| (word.as_bytes(), meaning)))
        .collect()
});

/// For each first and last letter, a bit for each length that such a word of the vocabulary has.
struct Outlines([u16; 1 << 10]);

static OUTLINES: LazyLock<Outlines> = LazyLock::new(|| {
    let mut outlines = [0; _];
    for (letters, length) in VOCABULARY.keys().map(|word| Outlines::place(word)) {
        outlines[letters] |= length;
    }
    Outlines(outlines)
});

impl Outlines {
    /// Five bits of a letter leave out its case.
    fn place(word: &[u8]) -> (usize, u16) {
        let [first, last] = [word[0], word[word.len() - 1]].map(|byte| usize::from(byte & 0x1f));
        (first << 5 | last, 1 << word.len().min(LONGEST_WORD))
    }

    /// True for every word of the vocabulary and for few others, and cheaper than a look-up.
    fn admit(&self, word: &[u8]) -> bool {
        let (letters, length) = Self::place(word);
        self.0[letters] & length != 0
    }
}

fn meaning(word: &str) -> Word {
    let mut buffer = [0; LONGEST_WORD];
    let admitted = !word.is_empty() && OUTLINES.admit(word.as_bytes());
    let Some(lower) = buffer.get_mut(..word.len()).filter(|_| admitted) else { return Word::Other };
    lower.copy_from_slice(word.as_bytes());
    lower.make_ascii_lowercase();
    VOCABULARY.get(&*lower).copied().unwrap_or(Word::Other)
}

/// `text` with spoken letters and numbers written as such, or nothing if it has none.
pub(super) fn decode(text: &str, words: &[Range<usize>]) -> Layer {
    let speech = Speech { text, words };
    let mut layer = Layer::new(SPELLED, 0);
    let (mut index, mut done) = (0, 0);
    let mut previous = String::new();
    // `read` makes nothing of a word that is neither in the vocabulary nor a single character.
    let outlines = &*OUTLINES;
    let may_be_read = |at: &Range<usize>| {
        let bytes = text.as_bytes();
        (at.len() == 1)
            | outlines.admit(&bytes[at.clone()])
            | number_words::may_start(&bytes[at.start..])
    };
    while let Some(skipped) = words[index..].iter().position(may_be_read) {
        index += skipped;
        let start = words[index].start;
        let between = &text[done..start];
        let english = speech.read(index).map(|(it, count)| (it, words[index + count - 1].end));
        let other = number_words::read(text, start, continues_number(&previous, between, "0"));
        // Of two that are as long, the last is taken.
        let Some((written, end)) = other.into_iter().chain(english).max_by_key(|it| it.1) else {
            index += 1;
            continue;
        };
        let (span, count) =
            (start..end, words[index..].iter().take_while(|it| it.start < end).count());
        if !continues_number(&previous, between, &written) {
            layer.copy(text, done..span.start);
        }
        written.chars().for_each(|c| layer.push(c, span.clone()));
        (index, done, previous) = (index + count, span.end, written);
    }
    if done > 0 {
        layer.copy(text, done..text.len());
    }
    layer
}

/// "Seventy-four twenty-one" and "seven, four" are one number, but "ten, twenty" are two.
fn continues_number(previous: &str, between: &str, next: &str) -> bool {
    let numeric = |written: &str| written.starts_with(|c: char| c.is_ascii_digit() || c == '.');
    let digits = previous.len() == 1 && next.len() == 1;
    numeric(previous)
        && numeric(next)
        && (matches!(between, " " | "-") || digits && between == ", ")
}

struct Speech<'a> {
    text: &'a str,
    words: &'a [Range<usize>],
}

impl Speech<'_> {
    fn word(&self, index: usize) -> Word {
        meaning(self.written(index))
    }

    fn written(&self, index: usize) -> &str {
        self.words.get(index).map_or("", |span| &self.text[span.clone()])
    }

    /// Whether word `index` carries on the phrase before it.
    fn follows_closely(&self, index: usize) -> bool {
        let (Some(before), Some(span)) = (self.words.get(index - 1), self.words.get(index)) else {
            return false;
        };
        matches!(&self.text[before.end..span.start], " " | "-")
    }

    /// What the words from `index` stand for, and how many of them do.
    fn read(&self, index: usize) -> Option<(String, usize)> {
        let neighbours = [index.wrapping_sub(1), index + 1];
        let spells = |&at: &usize| {
            let written = self.written(at);
            self.word(at) != Word::Other
                || written.starts_with(|c: char| c.is_ascii_digit())
                || matches!(written, "X" | "x" | "ray" | "Ray")
        };
        let in_series = || neighbours.iter().any(spells);
        let between_numbers =
            || neighbours.iter().all(|&at| matches!(self.word(at), Word::Number(_)));
        match self.word(index) {
            Word::Letter(letter) if in_series() => Some((letter.into(), 1)),
            Word::Filler if in_series() => Some(("-".into(), 1)),
            Word::Point if between_numbers() || self.written(index) == "dot" => {
                Some((".".into(), 1))
            }
            // Alone, it is a pronoun more often than a number.
            Word::Number(1) if !in_series() => None,
            Word::Number(_) | Word::Scale(100) => Some(self.number(index)),
            Word::Other if self.written(index).len() == 1 => self.explained_letter(index),
            _ => None,
        }
    }

    /// "X-ray", "M as in Mike", "M for Mike" and "M (Mike)".
    fn explained_letter(&self, index: usize) -> Option<(String, usize)> {
        let letter = self.written(index);
        if letter.eq_ignore_ascii_case("x") && self.written(index + 1).eq_ignore_ascii_case("ray") {
            return Some((letter.into(), 2));
        }
        let example = match (self.written(index + 1), self.written(index + 2)) {
            ("as", "in") | ("is", "for") => index + 3,
            ("for" | "like", _) => index + 2,
            _ if self.word(index + 1) != Word::Other => index + 1,
            _ => return None,
        };
        let fits = match self.word(example) {
            Word::Number(number) => letter.parse() == Ok(number),
            _ => self.written(example).get(..1)?.eq_ignore_ascii_case(letter),
        };
        fits.then(|| (letter.into(), example - index + 1))
    }

    /// The longest number that the words from `start` make.
    fn number(&self, start: usize) -> (String, usize) {
        // `room` is what the next word must stay below: "twenty" leaves room for "one" only.
        let (mut total, mut group, mut room, mut last_scale) = (0, 0, u64::MAX, u64::MAX);
        let mut index = start;
        while index == start || self.follows_closely(index) {
            match self.word(index) {
                Word::Number(number) if number < room && (number > 0 || index == start) => {
                    group += number;
                    room = if number >= 20 { 10 } else { 0 };
                }
                Word::Scale(100) if group < 100 => (group, room) = (group.max(1) * 100, 100),
                Word::Scale(scale) if scale > 100 && scale < last_scale && group > 0 => {
                    (total, group, room, last_scale) = (total + group * scale, 0, 100, scale);
                }
                Word::Other
                    if room == 100
                        && self.written(index) == "and"
                        && matches!(self.word(index + 1), Word::Number(1..)) => {}
                _ => break,
            }
            index += 1;
        }
        ((total + group).to_string(), index - start)
    }
}
