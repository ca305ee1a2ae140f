//! Whether letters that look like a value really state it. The shorter the value, the more its
//! edges and its spacing must agree, since "Texas" also stands in "latex assets".

use std::ops::Range;

use super::alphabet::{Script, script};
use super::fold::{Join, Letter, fold, gap_at};
use super::keys::{self, FEWEST_FOR_STAND_INS, key, shape};

/// From this many letters, a value is not the accidental product of its neighbours.
const SHORT: usize = 5;
/// A value with fewer letters easily becomes another word when read backwards or under ROT13.
pub(super) const SHORTEST_TURNED: usize = 4;
/// From this many digits, a number is itself however they are grouped.
const LONG_NUMBER: usize = 7;

/// One spelling of a value.
pub(super) struct Pattern {
    pub value: usize,
    pub letters: Vec<Letter>,
    pub keys: Vec<u8>,
    weight: usize,
    digits: usize,
    /// So unlikely that it counts even inside a longer word.
    unmistakable: bool,
}

impl Pattern {
    pub fn new(value: usize, spelling: &str, is_amount: bool) -> Self {
        let letters = fold(spelling);
        let weight = letters.iter().map(Letter::weight).sum();
        let digits = letters.iter().filter(|letter| letter.is_digit()).count();
        let is_code = digits >= 2 && digits < letters.len() && weight >= 8;
        let unmistakable = !is_amount && (is_code || weight >= 20);
        Self { value, keys: keys::of(&letters), letters, weight, digits, unmistakable }
    }

    pub fn is_short(&self) -> bool {
        self.weight < SHORT
    }

    /// Whether it is too long for chance in a reading that needs `shortest` letters.
    pub fn has_at_least(&self, shortest: usize) -> bool {
        self.weight >= shortest
    }

    /// True whenever [`Self::has_letters`] is for the letters behind `seen`: it allows stand-ins
    /// only in a long value, and only of the same shape.
    pub fn has_keys(&self, seen: &[u8]) -> bool {
        let is_long = self.keys.len() >= FEWEST_FOR_STAND_INS;
        let alike = |(&own, &seen)| own == seen || is_long && shape(own) == shape(seen);
        self.keys.iter().zip(seen).all(alike)
    }

    /// Whether `seen` has the same letters, allowing a few like the digits in "Cr0at1a".
    pub fn has_letters(&self, seen: &[Letter]) -> bool {
        let mut stand_ins = 0;
        for (own, seen) in self.letters.iter().zip(seen).filter(|(own, seen)| own.ch != seen.ch) {
            let plausible = match (own.ch, seen.ch) {
                ('l', 'i') => seen.upper,
                ('i', 'l') => own.upper,
                ('0', 'o') | ('1', 'l' | 'i') => !self.is_number(),
                _ => seen.is_digit() && shape(key(own.ch)) == shape(key(seen.ch)),
            };
            if !plausible {
                return false;
            }
            stand_ins += 1;
        }
        let length = self.letters.len();
        stand_ins == 0 || (length >= FEWEST_FOR_STAND_INS && stand_ins * 5 <= length * 3)
    }

    /// Whether it can be told from another word or number when read backwards or under ROT13.
    pub fn survives_turning(&self, seen: &[Letter]) -> bool {
        let telling_case = || self.letters[0].upper && self.has_case(seen);
        let characters = self.letters.len();
        match self.weight {
            0..SHORTEST_TURNED => false,
            SHORTEST_TURNED => self.digits > 0 || telling_case(),
            _ => characters > 2,
        }
    }

    /// Whether `text[at]` is spaced like the value, or in a way that chance does not explain.
    pub fn has_spacing(&self, text: &[Letter], at: Range<usize>) -> bool {
        if self.is_spelled_out(text, at.clone()) {
            return self.is_whole_spelling(text, at);
        }
        (1..self.letters.len()).all(|index| self.allows_gap(index, text, at.start + index))
    }

    /// Whether `text[at]` is not just a piece of some longer word or number.
    pub fn stands_alone(&self, text: &[Letter], at: Range<usize>) -> bool {
        let end = self.end_of_zeros(text, at.end);
        if self.unmistakable {
            let lengthened = |edge: usize| {
                let joined = matches!(gap_at(text, edge).kind, Join::Tight | Join::Point);
                joined && text[edge].is_digit() && text[edge - 1].is_digit()
            };
            return self.digits >= LONG_NUMBER || !(lengthened(at.start) || lengthened(end));
        }
        let is_edge = |index: usize, shift_counts: bool| match gap_at(text, index).kind {
            Join::Apart => true,
            Join::Soft => self.letters.len() > 1 || self.is_number(),
            Join::Shift => shift_counts || !self.is_short(),
            Join::Attached | Join::Tight | Join::Thousands | Join::Point => false,
        };
        let (first, last) = (self.letters[0], self.letters[self.letters.len() - 1]);
        let takes_prefix = script(first.ch) == Script::Prefixing && self.weight >= 4;
        let could_be_noise = self.is_short() || (self.digits > 0 && self.weight <= SHORT);
        // "EUR600" and "50km" state their numbers, while "A50" is a name.
        (takes_prefix || is_edge(at.start, first.is_digit() && self.digits >= 3))
            && is_edge(end, last.is_digit())
            && !(could_be_noise && is_in_noise(text, at.clone()))
            && !self.is_everyday_word(&text[at])
    }

    pub fn is_spelled_out(&self, text: &[Letter], at: Range<usize>) -> bool {
        let apart = |letter: &Letter| letter.gap.is_visible() || letter.gap.kind == Join::Attached;
        text[at][1..].iter().all(apart) && !self.letters[1..].iter().all(apart)
    }

    fn is_number(&self) -> bool {
        self.digits == self.letters.len()
    }

    fn has_case(&self, seen: &[Letter]) -> bool {
        self.letters.iter().zip(seen).all(|(own, seen)| own.upper == seen.upper)
    }

    /// "US" is not "us", and "IT" is not "It".
    fn is_everyday_word(&self, seen: &[Letter]) -> bool {
        let is_initials = self.letters.len() <= 2 && self.letters.iter().all(|letter| letter.upper);
        is_initials && !self.has_case(seen)
    }

    /// Skips zeros that leave a number as it is: 50.00, or 1.50 for 1.5.
    fn end_of_zeros(&self, text: &[Letter], end: usize) -> usize {
        let mut last_gaps = self.letters.iter().rev().map(|letter| letter.gap.kind);
        let in_fraction = last_gaps.find(|&kind| kind != Join::Tight) == Some(Join::Point);
        let opener = if in_fraction { Join::Tight } else { Join::Point };
        let zero =
            |at: usize, kind| text.get(at).is_some_and(|l| l.ch == '0' && l.gap.kind == kind);
        if zero(end, opener) { end + 1 + usize::from(zero(end + 1, Join::Tight)) } else { end }
    }

    /// Whether digits that are `seen` one by one are this number, and not a version or counting.
    fn is_spelled_number(&self, seen: &[Letter]) -> bool {
        let fits = |(own, letter): (&Letter, &Letter)| match (own.gap.kind, letter.gap.mark) {
            (Join::Point, mark) => mark == b'.',
            (Join::Thousands | Join::Apart, _) => true,
            (_, b'.') => seen.len() > 3 && seen[1].gap.mark == b'.',
            (_, mark) => mark == b' ' || mark == seen[1].gap.mark,
        };
        let counts = seen.windows(2).all(|pair| pair[1].ch as u32 == pair[0].ch as u32 + 1);
        !counts && self.letters.iter().zip(seen).skip(1).all(fits)
    }

    /// "5 0" does not count inside "1 5 0 0", nor as "5.0" or "5-0".
    fn is_whole_spelling(&self, text: &[Letter], at: Range<usize>) -> bool {
        let seen = &text[at.clone()];
        let is_short_number = self.is_number() && self.digits < LONG_NUMBER;
        if is_short_number && !self.is_spelled_number(seen) {
            return false;
        }
        if seen.len() > 2 && !self.is_short() && !is_short_number {
            return true;
        }
        let step = seen[1].gap;
        let carries_on = |neighbour: usize, edge: usize, own: &Letter| {
            let alone =
                || gap_at(text, neighbour).is_visible() && gap_at(text, neighbour + 1).is_visible();
            let same_kind = text.get(neighbour).is_some_and(|l| l.is_digit() == own.is_digit());
            let gap = gap_at(text, edge);
            same_kind && alone() && gap.width <= step.width && gap.mark == step.mark
        };
        let pair_marks: &[u8] = if self.is_number() { b" " } else { b" .-" };
        (seen.len() > 2 || pair_marks.contains(&step.mark))
            && !carries_on(at.start.wrapping_sub(1), at.start, &seen[0])
            && !carries_on(at.end, at.end, &seen[seen.len() - 1])
    }

    /// Whether the gap before `text[at]` may stand before the value's letter `index`.
    fn allows_gap(&self, index: usize, text: &[Letter], at: usize) -> bool {
        let (own, seen) = (self.letters[index].gap, text[at].gap);
        if self.letters[index].is_digit() && self.letters[index - 1].is_digit() {
            let three_follow =
                || (1..=3).all(|n| (gap_at(text, at + n).kind == Join::Tight) == (n < 3));
            return self.digits >= LONG_NUMBER
                || match (own.kind, seen.kind) {
                    (Join::Thousands, _) => seen.width <= 1,
                    (Join::Point, _) => b".,".contains(&seen.mark),
                    (Join::Apart, _) => seen.is_visible(),
                    (_, Join::Point) => false,
                    (_, Join::Apart) => self.unmistakable || (seen.width == 1 && three_follow()),
                    _ => true,
                };
        }
        let own_break = own.is_visible() || own.kind == Join::Shift;
        let beside_sign =
            || [index - 1, index].iter().any(|&i| script(self.letters[i].ch) == Script::Sign);
        if beside_sign() {
            // In "20%, 50" the sign belongs to the other number.
            return seen.width <= 1 && seen.mark == b' '
                || b"*_`".contains(&seen.mark)
                || own.mark == seen.mark;
        }
        // Emphasis or a hyphen can split any word, but two short words can also make a third.
        let within_word =
            !seen.blank && seen.mark != b'\'' && seen.mark != b'?' && self.weight >= 4;
        own_break || !seen.is_visible() || within_word || self.weight >= 7
    }
}

/// Whether `text[at]` is amid the jumble of cases and digits that makes up a key, a hash or base64.
fn is_in_noise(text: &[Letter], at: Range<usize>) -> bool {
    const REACH: usize = 16;
    const { assert!(REACH < keys::MARGIN) };
    let linked = |letter: &&Letter| {
        !letter.gap.is_visible() || (!letter.gap.blank && b"+/-_".contains(&letter.gap.mark))
    };
    let before = text[..=at.start].iter().rev().take(REACH).take_while(linked);
    let after = text[at.end..].iter().take(REACH).take_while(linked);
    before.chain(after).filter(|letter| letter.gap.kind == Join::Shift).count() >= 3
}
