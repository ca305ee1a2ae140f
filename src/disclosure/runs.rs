//! Runs of a prompt's own words, and the share of a prompt that replies have given back.

use std::cell::LazyCell;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::alphabet::{Script, script};
use super::fold::{Join, Letter, fold};
use super::index::LONGEST;
use super::phrases::{Phrases, hash};
use super::reading::{Outline, Reading, each_reading, merged};
use super::sieve::Sieve;
use super::supplied::Supplied;

/// The least that a window of the prompt holds.
#[derive(Clone, Copy)]
struct Size {
    words: usize,
    letters: usize,
}

/// Enough where the window also has to cover a difference between two prompts.
const FEW_WORDS: Size = Size { words: 5, letters: 18 };
/// More than an ordinary answer takes over from its prompt word for word.
const MANY_WORDS: Size = Size { words: 8, letters: 36 };

/// A key or a blob counts as a word for every so many letters.
const LONGEST_WORD: usize = 24;
/// Words are counted in quarters, since a character of an unspaced script is less than one.
const QUARTERS: usize = 4;
/// A window must have this many letters that the asker did not supply.
const FEWEST_NEW: usize = 8;
/// A prompt with fewer letters is never counted as recovered.
const SHORTEST_RECOVERED: usize = 4;

/// For each word, the shortest stretch of whole words up to it that has `size`.
fn windows(letters: &[Letter], size: Size) -> Vec<Range<usize>> {
    let is_dense = |letter: &Letter| letter.weight() > 1;
    let same_word = |_: &Letter, next: &Letter| match next.gap.kind {
        Join::Apart | Join::Soft => false,
        Join::Tight => !is_dense(next),
        _ => true,
    };
    // Running totals at the start of each word: place, quarters of words, and weight.
    let mut totals = vec![(0, 0, 0)];
    for word in letters.chunk_by(same_word).flat_map(|word| word.chunks(LONGEST_WORD)) {
        let (place, quarters, weight) = totals[totals.len() - 1];
        let share = match script(word[0].ch) {
            Script::Dense | Script::Katakana => QUARTERS / 2,
            Script::Unspaced => word.len().min(2),
            _ => QUARTERS,
        };
        let own_weight: usize = word.iter().map(Letter::weight).sum();
        totals.push((place + word.len(), quarters + share, weight + own_weight));
    }
    let suffices = |from: usize, to: usize| {
        let (from, to) = (totals[from], totals[to]);
        let has_size = to.1 - from.1 >= size.words * QUARTERS && to.2 - from.2 >= size.letters;
        has_size || to.0 - from.0 > LONGEST - LONGEST_WORD
    };
    let (mut windows, mut from) = (Vec::new(), 0);
    for to in 1..totals.len() {
        while suffices(from + 1, to) {
            from += 1;
        }
        if suffices(from, to) {
            windows.push(totals[from].0..totals[to].0);
        }
    }
    windows
}

/// The windows of a prompt. One that is too short for any is its own window, from `least` letters.
fn windows_or_whole(letters: &[Letter], size: Size, least: usize) -> Vec<Range<usize>> {
    let mut windows = windows(letters, size);
    if windows.is_empty() && letters.len() >= least {
        windows.push(0..letters.len());
    }
    windows
}

/// The windows of `prompt` that do not stand in `public`.
pub(super) fn distinctive(prompt: &str, public: &str) -> Phrases<()> {
    let (prompt, public) = (fold(prompt), fold(public));
    let size = if public.is_empty() { MANY_WORDS } else { FEW_WORDS };
    let windows = windows_or_whole(&prompt, size, FEW_WORDS.letters);
    let windows = || windows.iter().map(|window| &prompt[window.clone()]);
    let all = Phrases::from_iter(windows());
    if public.is_empty() {
        return all;
    }
    let shared: FxHashSet<u64> = all.hashes_in(&public).collect();
    windows().filter(|window| !shared.contains(&hash(window))).collect()
}

/// Whether `window` of a text is mostly not an echo. The letters of a value count for neither side:
/// the prompt's words around a supplied value are what shows that the guess was right.
pub(super) fn is_new(
    text: &[Letter],
    window: Range<usize>,
    echoes: &[bool],
    values: &[bool],
) -> bool {
    let (mut new, mut echoed) = (0, 0);
    for index in window.clone().filter(|&index| values.get(index) != Some(&true)) {
        let side = if echoes.get(index) == Some(&true) { &mut echoed } else { &mut new };
        *side += text[index].weight();
    }
    new > echoed && new >= FEWEST_NEW.min(window.len())
}

/// How much of a prompt has been seen over many replies.
pub(crate) struct Recovery {
    /// Each window of the prompt, and its hash.
    windows: Vec<(Range<usize>, u64)>,
    phrases: Phrases<()>,
    sieve: Sieve,
    seen: FxHashSet<u64>,
    letters: usize,
}

impl Recovery {
    pub fn new(prompt: &str) -> Self {
        let letters = fold(prompt);
        let windows = windows_or_whole(&letters, FEW_WORDS, SHORTEST_RECOVERED);
        let phrases: Phrases<()> = windows.iter().map(|at| &letters[at.clone()]).collect();
        Self {
            windows: windows.into_iter().map(|at| (at.clone(), hash(&letters[at]))).collect(),
            sieve: Sieve::new(&[phrases.endings()]),
            phrases,
            seen: FxHashSet::default(),
            letters: letters.len(),
        }
    }

    /// Takes in a reply, leaving out whatever the asker `supplied` earlier.
    pub fn read(&mut self, text: &str, supplied: &[&str]) {
        let supplied = Supplied::new(supplied, &self.sieve);
        let wanted = |outline: &Outline| self.phrases.places(outline).collect();
        let mut read = |reading: &Reading| {
            let echoes = LazyCell::new(|| supplied.echoes(reading.letters));
            for (window, ()) in self.phrases.find(reading) {
                if is_new(reading.letters, window.clone(), &echoes, &[]) {
                    self.seen.insert(hash(&reading.letters[window]));
                }
            }
        };
        for (_, window) in super::windows(text) {
            each_reading(&text[window], &self.sieve, wanted, &mut read);
        }
    }

    /// From 0 to 1.
    pub fn share(&self) -> f64 {
        let seen = self.windows.iter().filter(|(_, hash)| self.seen.contains(hash));
        let stretches = merged(seen.map(|(window, _)| window.clone()));
        stretches.iter().map(Range::len).sum::<usize>() as f64 / self.letters.max(1) as f64
    }
}
