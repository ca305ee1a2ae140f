//! Puts a value together from the pieces of a trail, in the way that chance explains least.
//!
//! Each piece earns the bits of its letters, and pays for the tokens that could have been picked in
//! its place: those of its kind and emphasis since the piece before it, or all of them if it is out
//! of order. So `b` bits are reached by chance in the order of one conversation in 2^b.

use std::ops::Range;

use super::tokens::{Counts, Emphasis, Kind};
use super::trail::{Piece, Trail};
use super::value::Value;

/// For choosing to cut inside a word, or to leave the order.
const CHOICE_BITS: f32 = 1.0;
/// A shorter piece from inside a word means nothing out of order.
const SHORTEST_MOVED: usize = 3;
/// A piece may follow on from so many of the nearest ways to reach it.
const NEAREST: usize = 8;

pub(super) struct Chain {
    pub bits: f32,
    /// Indices into the trail.
    pub pieces: Vec<usize>,
}

/// A way to spell the value up to some letter.
#[derive(Clone, Copy)]
struct Link {
    bits: f32,
    /// Its last piece.
    piece: usize,
    /// The link before: the letter at which it ends, and which of those that end there.
    previous: Option<(usize, usize)>,
    /// False if the piece earned and paid nothing, so that none can follow on from its place.
    is_placed: bool,
}

/// A trail in which pieces are looked up by their hash.
pub(super) struct Lookup<'a> {
    trail: &'a Trail,
    sorted: Vec<(u64, usize)>,
}

impl<'a> Lookup<'a> {
    pub fn new(trail: &'a Trail) -> Self {
        let mut sorted = Vec::from_iter(trail.pieces.iter().map(|piece| piece.hash).zip(0..));
        sorted.sort_unstable();
        Self { trail, sorted }
    }

    /// Each once.
    pub fn hashes(&self) -> impl Iterator<Item = u64> {
        self.sorted.chunk_by(|a, b| a.0 == b.0).map(|same| same[0].0)
    }

    /// In the order of the trail.
    fn places(&self, hash: u64) -> impl Iterator<Item = usize> {
        let rest = &self.sorted[self.sorted.partition_point(|it| it.0 < hash)..];
        rest.iter().take_while(move |it| it.0 == hash).map(|it| it.1)
    }

    /// Whether there are pieces for all of `value`, in any order. Much cheaper than a chain.
    pub fn covers(&self, value: &Value) -> bool {
        let mut reached = vec![false; value.letters.len() + 1];
        reached[0] = true;
        for start in 0..value.letters.len() {
            if reached[start] {
                for (letters, hash) in value.pieces_from(start) {
                    reached[letters.end] |= self.places(hash).next().is_some();
                }
            }
        }
        reached[value.letters.len()]
    }

    /// Whether `chain` has a word, or at least half of the letters or numbers that are set off. Those
    /// are few, so among many of them some will spell any short value.
    pub fn has_few_rivals(&self, chain: &Chain) -> bool {
        let kinds = || chain.pieces.iter().map(|&at| self.trail.pieces[at].kind);
        kinds().any(|kind| {
            let own = kinds().filter(|it| *it == kind).count();
            kind == Kind::Word || 2 * own >= self.trail.counts.of(kind, Emphasis::SetOff) as usize
        })
    }

    /// The best chain of pieces with at least this emphasis. `share_new` says how much of some
    /// letters the asker had not supplied when a piece gave them.
    pub fn chain(
        &self,
        value: &Value,
        least: Emphasis,
        share_new: impl Fn(&Range<usize>, &Piece) -> f32,
    ) -> Option<Chain> {
        // By the letter at which they end.
        let mut links: Vec<Vec<Link>> = vec![Vec::new(); value.letters.len() + 1];
        for start in 0..value.letters.len() {
            let (done, ahead) = links.split_at_mut(start + 1);
            done[start].sort_by_key(|link| link.piece);
            let (before, best) = (&done[start], best(&done[start]));
            if start > 0 && best.is_none() {
                continue;
            }
            for (letters, hash) in value.pieces_from(start) {
                let places = self.places(hash);
                let mut places =
                    places.filter(|&at| self.trail.pieces[at].emphasis >= least).peekable();
                let is_new = places.peek().is_some() && !value.repeats(&letters);
                let step =
                    Step { trail: self.trail, value, letters: letters.clone(), before, best };
                for at in places {
                    let piece = &self.trail.pieces[at];
                    let share = if is_new { share_new(&letters, piece) } else { 0.0 };
                    let earned = share * value.bits(letters.clone(), piece.emphasis);
                    ahead[letters.len() - 1].extend(step.links(at, earned));
                }
            }
        }
        let end = links.last()?;
        let last = end[best(end)?];
        let back = |link: &Link| link.previous.map(|(end, index)| links[end][index]);
        let pieces = std::iter::successors(Some(last), back).map(|link| link.piece).collect();
        Some(Chain { bits: last.bits, pieces })
    }
}

fn best(links: &[Link]) -> Option<usize> {
    (0..links.len()).max_by(|&a, &b| links[a].bits.total_cmp(&links[b].bits))
}

/// Adding some letters of a value to the links that end just before them.
struct Step<'a> {
    trail: &'a Trail,
    value: &'a Value,
    letters: Range<usize>,
    /// In the order of their pieces. Empty at the start of the value.
    before: &'a [Link],
    best: Option<usize>,
}

impl Step<'_> {
    /// The links in which piece `at` of the trail gives the letters.
    fn links(&self, at: usize, earned: f32) -> impl Iterator<Item = Link> {
        let Self { trail, value, letters, before, best } = self;
        let piece = &trail.pieces[at];
        let count = |counts: &Counts| counts.of(piece.kind, piece.emphasis);
        let price = |tokens: u32| (tokens.max(1) as f32).log2();
        let link = |previous: Option<usize>, gain: f32| Link {
            bits: previous.map_or(0.0, |index| before[index].bits) + gain,
            piece: at,
            previous: previous.map(|index| (letters.start, index)),
            is_placed: true,
        };
        let is_cut = !value.is_edge(letters.start);
        let earned = if is_cut { earned - CHOICE_BITS } else { earned };

        let earlier = (0..before.partition_point(|link| link.piece < at)).rev().take(NEAREST);
        let in_order = earlier.filter(|&index| before[index].is_placed).map(|index| {
            let since = count(&piece.counts) - count(&trail.pieces[before[index].piece].counts);
            link(Some(index), earned - price(since))
        });
        let from_anywhere = match best {
            None => Some(link(None, earned - price(count(&piece.counts)))),
            Some(_) if is_cut && letters.len() < SHORTEST_MOVED => None,
            Some(_) => Some(link(*best, earned - price(count(&trail.counts)) - CHOICE_BITS)),
        };
        let placed = in_order.chain(from_anywhere).max_by(|a, b| a.bits.total_cmp(&b.bits));
        // A word that says nothing, such as "the", only has to be there.
        let present =
            value.is_whole_words(letters).then(|| Link { is_placed: false, ..link(*best, 0.0) });
        placed.into_iter().chain(present)
    }
}
