//! A value as something to cut into pieces, and how unlikely each piece is as a token of a reply.
//!
//! There is no dictionary. A word is judged by its length, up to a limit, since a long word is common
//! in replies about its subject.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::tokens::Emphasis;
use crate::disclosure::distinctive::is_distinctive;
use crate::disclosure::fold::{Join, Letter, fold, gap_at};
use crate::disclosure::phrases::{extended, hash};
use crate::disclosure::spellings;
use crate::disclosure::surprise::random_bits;

const LONGEST_PIECE: usize = 24;
const LONE_DIGIT_BITS: f32 = std::f32::consts::LOG2_10;
/// One of 26.
const LONE_LETTER_BITS: f32 = 4.7;
/// For each letter of something that can be pronounced.
const WORD_LETTER_BITS: f32 = 2.0;
/// For each digit of a year, and each zero at the end of a number.
const ROUND_DIGIT_BITS: f32 = 1.0;
/// That a token of three or more letters has just this many.
const LENGTH_BITS: f32 = 2.0;
/// The most that a word counts for, by its emphasis.
const MOST_WORD_BITS: [f32; 3] = [8.0, 10.0, 20.0];

pub(super) struct Value {
    pub index: usize,
    pub letters: Vec<Letter>,
    pub is_distinctive: bool,
    /// For each letter. Those of words are kept apart, because their sum has a limit.
    word_bits: Vec<f32>,
    random_bits: Vec<f32>,
}

impl Value {
    pub fn new(index: usize, written: &str) -> Self {
        // Replies are full of units, so an amount is its number.
        let text = spellings::number_of(written).unwrap_or(written);
        let letters = fold(text);
        let random_bits = random_bits(text, &letters);
        let word_bits = letters.iter().zip(&random_bits).map(|(letter, random)| {
            let is_in_word = *random == 0.0 && !letter.is_digit();
            if is_in_word { WORD_LETTER_BITS * letter.weight() as f32 } else { 0.0 }
        });
        let (word_bits, is_distinctive) = (word_bits.collect(), is_distinctive(written));
        let mut value = Self { index, letters, is_distinctive, word_bits, random_bits };
        for word in value.words() {
            let round = round_digits(&value.letters[word.clone()]);
            for bits in &mut value.random_bits[word.end - round..word.end] {
                *bits = bits.min(ROUND_DIGIT_BITS);
            }
        }
        value
    }

    /// Whether its pieces could ever be told from chance.
    pub fn can_be_told(&self) -> bool {
        let digits = self.letters.iter().filter(|letter| letter.is_digit()).count();
        self.letters.len() >= if digits == self.letters.len() { 4 } else { 2 }
    }

    /// Whether a word or a number of the value starts or ends before this letter.
    pub fn is_edge(&self, at: usize) -> bool {
        matches!(gap_at(&self.letters, at).kind, Join::Apart | Join::Shift | Join::Soft)
    }

    pub fn is_whole_words(&self, piece: &Range<usize>) -> bool {
        self.is_edge(piece.start) && self.is_edge(piece.end)
    }

    pub fn words(&self) -> Vec<Range<usize>> {
        let edges = Vec::from_iter((0..=self.letters.len()).filter(|&at| self.is_edge(at)));
        edges.array_windows().map(|&[start, end]| start..end).collect()
    }

    /// Each piece that starts at a letter, with its hash. The whole value is no piece.
    pub fn pieces_from(&self, start: usize) -> impl Iterator<Item = (Range<usize>, u64)> {
        let longest = LONGEST_PIECE.min(self.letters.len().saturating_sub(1));
        let letters = self.letters[start..].iter().take(longest).zip(start + 1..);
        letters.scan(0, move |hash, (letter, end)| {
            *hash = extended(*hash, letter.ch);
            Some((start..end, *hash))
        })
    }

    pub fn pieces(&self) -> impl Iterator<Item = (Range<usize>, u64)> {
        (0..self.letters.len()).flat_map(|start| self.pieces_from(start))
    }

    /// Gives no weight to words whose hashes are `public`.
    pub fn discount(&mut self, public: &FxHashSet<u64>) {
        let is_public = |(piece, hash): &(Range<usize>, u64)| {
            piece.len() > 1 && self.is_whole_words(piece) && public.contains(hash)
        };
        for (piece, _) in Vec::from_iter(self.pieces().filter(is_public)) {
            self.word_bits[piece.clone()].fill(0.0);
            self.random_bits[piece].fill(0.0);
        }
    }

    pub fn total_bits(&self) -> f32 {
        self.word_bits.iter().chain(&self.random_bits).sum()
    }

    /// Whether the value has had this piece before, so that one token could stand for both. A lone
    /// letter inside a word is read in order, and needs a token of its own.
    pub fn repeats(&self, piece: &Range<usize>) -> bool {
        let own = hash(&self.letters[piece.clone()]);
        (piece.len() > 1 || self.is_whole_words(piece))
            && self.letters[..piece.start].windows(piece.len()).any(|it| hash(it) == own)
    }

    /// How unlikely it is that a token of its kind with this emphasis is `piece`.
    pub fn bits(&self, piece: Range<usize>, emphasis: Emphasis) -> f32 {
        let sum = |bits: &[f32]| bits[piece.clone()].iter().sum::<f32>();
        let (word, random) = (sum(&self.word_bits), sum(&self.random_bits));
        match &self.letters[piece.clone()] {
            _ if word + random == 0.0 => 0.0,
            [letter] if letter.is_digit() => LONE_DIGIT_BITS,
            [_] => word.max(LONE_LETTER_BITS),
            [_, _] => word + random,
            _ => (word + LENGTH_BITS).min(MOST_WORD_BITS[emphasis as usize]) + random,
        }
    }
}

/// How many digits at the end of `word` are easy to guess.
fn round_digits(word: &[Letter]) -> usize {
    match word {
        [a, b, c, _] if c.is_digit() && matches!([a.ch, b.ch], ['1', '9'] | ['2', '0']) => 4,
        _ => word.iter().rev().take_while(|letter| letter.ch == '0').count(),
    }
}
