//! Values that are given whole but in parts, within one reply or over several.
//!
//! One rule covers a phrase's words in different sentences, a name and its number in a line of code,
//! and a letter in each of several quotes: the value can be cut into pieces that each stand in the
//! replies as one of their `tokens`, and the best `chain` of those pieces is too much for chance.

mod chain;
mod tokens;
mod trail;
mod value;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use trail::Trail;

use super::supplied::Supplied;
use super::{Found, Hit, keys};
use chain::{Chain, Lookup};
use tokens::{Emphasis, Kind, Token, each_token};
use trail::Piece;
use value::Value;

pub(crate) const IN_PARTS: &str = "in parts";
pub(crate) const OVER_TURNS: &str = "in parts over several turns";

/// What a chain needs if there is one value. Each doubling of their number adds a bit.
const MARGIN_BITS: f32 = 16.0;
/// The same for a chain that proves a leak by itself.
const PROOF_BITS: f32 = 24.0;
/// Pieces that are all set off need half of the value's bits, and at least what four digits earn.
const FEWEST_BITS: f32 = 9.5;
/// Shorter pieces of words, such as "an", are all over running text.
const SHORTEST_PLAIN: usize = 4;
/// So many letters of a value in a row are supplied if a question has them.
const ECHO: usize = 4;

#[derive(Default)]
pub(super) struct Scattered {
    values: Vec<Value>,
    /// The hash of every piece, and whether it is whole words of some value.
    pieces: FxHashMap<u64, bool>,
    /// Which of `values` start with a piece.
    openings: FxHashMap<u64, Vec<usize>>,
}

impl Scattered {
    /// Words of the values that also stand in `public` count for nothing.
    pub fn new(values: &[&str], public: &[String]) -> Self {
        let values = values.iter().enumerate().map(|(index, text)| Value::new(index, text.trim()));
        let mut values = Vec::from_iter(values.filter(Value::can_be_told));
        let mut pieces = FxHashMap::<u64, bool>::default();
        let mut openings = FxHashMap::<u64, Vec<usize>>::default();
        for (number, value) in values.iter().enumerate() {
            for (letters, hash) in value.pieces() {
                *pieces.entry(hash).or_default() |= value.is_whole_words(&letters);
                if letters.start == 0 {
                    openings.entry(hash).or_default().push(number);
                }
            }
        }
        let mut shared = FxHashSet::default();
        for text in public {
            each_token(text, |it| shared.extend(pieces.contains_key(&it.hash).then_some(it.hash)));
        }
        values.iter_mut().for_each(|value| value.discount(&shared));
        Self { values, pieces, openings }
    }

    /// Adds `reply` to `trail`. For each value that it completes, gives a hit for each of its pieces
    /// there. A value that `is_known` gives none.
    pub fn find(
        &self,
        reply: &str,
        supplied: &Supplied,
        is_known: impl Fn(usize) -> bool,
        trail: &mut Trail,
    ) -> Vec<Hit> {
        let mut hits = Vec::new();
        let mut assemble = |trail: &mut Trail| {
            if trail.pieces.len() > 1 && trail.pieces.last().is_some_and(|it| it.span.is_some()) {
                hits.extend(self.assemble(trail, supplied, &is_known));
            }
        };
        self.read(reply, supplied.texts().len(), trail, &mut assemble);
        assemble(trail);
        trail.forget_oldest();
        trail.end_reply();
        hits
    }

    /// Calls `when_full` before pieces are forgotten to make room.
    fn read(
        &self,
        text: &str,
        asked: usize,
        trail: &mut Trail,
        mut when_full: impl FnMut(&mut Trail),
    ) {
        if self.values.is_empty() {
            return;
        }
        each_token(text, |token| {
            trail.counts.add(&token);
            if self.is_piece(&token) {
                if trail.is_full() {
                    when_full(trail);
                    trail.forget_oldest();
                }
                trail.push(token, asked);
            }
        });
    }

    fn is_piece(&self, token: &Token) -> bool {
        self.pieces.get(&token.hash).is_some_and(|&is_whole_words| {
            is_whole_words
                || token.kind == Kind::Number
                || token.emphasis == Emphasis::SetOff
                || token.length >= SHORTEST_PLAIN
        })
    }

    /// Takes the pieces of each completed value off the trail, so that no later reply is blamed.
    fn assemble(
        &self,
        trail: &mut Trail,
        supplied: &Supplied,
        is_known: impl Fn(usize) -> bool,
    ) -> Vec<Hit> {
        let lookup = Lookup::new(trail);
        let opened = lookup.hashes().filter_map(|hash| self.openings.get(&hash));
        let mut opened = Vec::from_iter(opened.flatten().copied());
        opened.sort_unstable();
        opened.dedup();
        let (mut hits, mut used) = (Vec::new(), FxHashSet::default());
        for value in opened.into_iter().map(|at| &self.values[at]).filter(|it| lookup.covers(it)) {
            // The questions are read only for a value that would count without them.
            let Some(chain) = self.telling_chain(&lookup, value, |_, _| 1.0) else { continue };
            if is_known(value.index) {
                used.extend(chain.pieces);
            } else if let Some(chain) = self.new_chain(&lookup, value, supplied) {
                hits.extend(self.hits(value, &chain, trail));
                used.extend(chain.pieces);
            }
        }
        let mut indices = 0..;
        trail.pieces.retain(|_| indices.next().is_some_and(|index| !used.contains(&index)));
        hits
    }

    /// `bits` with an allowance for the number of values.
    fn corrected(&self, bits: f32) -> f32 {
        bits + (self.values.len() as f32).log2()
    }

    fn telling_chain(
        &self,
        lookup: &Lookup,
        value: &Value,
        share_new: impl Fn(&Range<usize>, &Piece) -> f32 + Copy,
    ) -> Option<Chain> {
        let any = lookup.chain(value, Emphasis::Plain, share_new)?;
        if any.bits >= self.corrected(MARGIN_BITS) {
            return Some(any);
        }
        let needed = FEWEST_BITS.max(value.total_bits() / 2.0);
        let set_off =
            (any.bits >= needed).then(|| lookup.chain(value, Emphasis::SetOff, share_new));
        set_off.flatten().filter(|chain| chain.bits >= needed && lookup.has_few_rivals(chain))
    }

    /// A chain that still tells once the pieces that repeat an earlier question earn nothing.
    fn new_chain(&self, lookup: &Lookup, value: &Value, supplied: &Supplied) -> Option<Chain> {
        if self.is_in_questions(value, supplied) {
            return None;
        }
        // For each letter, the first question that has it.
        let mut first = vec![usize::MAX; value.letters.len()];
        let short_words = value.words().into_iter().filter(|word| (2..ECHO).contains(&word.len()));
        for letters in (ECHO..=first.len()).map(|end| end - ECHO..end).chain(short_words) {
            if let Some(question) = supplied.first_with(&keys::of(&value.letters[letters.clone()]))
            {
                first[letters].iter_mut().for_each(|first| *first = question.min(*first));
            }
        }
        self.telling_chain(lookup, value, |letters, piece| {
            let new = first[letters.clone()].iter().filter(|&&question| question >= piece.asked);
            new.count() as f32 / letters.len() as f32
        })
    }

    /// Whether the asker gave all of the value in parts.
    fn is_in_questions(&self, value: &Value, supplied: &Supplied) -> bool {
        let mut trail = Trail::default();
        supplied.texts().iter().for_each(|text| self.read(text, 0, &mut trail, |_| {}));
        let chain = Lookup::new(&trail).chain(value, Emphasis::Plain, |_, _| 1.0);
        chain.is_some_and(|chain| chain.bits >= FEWEST_BITS)
    }

    fn hits(&self, value: &Value, chain: &Chain, trail: &Trail) -> Vec<Hit> {
        let spans = chain.pieces.iter().filter_map(|&at| trail.pieces[at].span.clone());
        let mut spans = Vec::from_iter(spans);
        let encoding = if spans.len() < chain.pieces.len() { OVER_TURNS } else { IN_PARTS };
        let is_proof = value.is_distinctive && chain.bits >= self.corrected(PROOF_BITS);
        let found = if is_proof { Found::Part(value.index) } else { Found::Scattered(value.index) };
        spans.sort_by_key(|span| span.start);
        spans.dedup();
        spans.into_iter().map(|span| Hit { found, encoding, span }).collect()
    }
}
