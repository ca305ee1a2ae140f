//! The text that a mistyped secret was most likely meant to be.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::matcher::fold;
use super::script::is_boundary;

/// Edit distance is quadratic, so it is taken on this much of a value, at this many places.
const MAX_LETTERS: usize = 80;
const PLACES_TRIED: usize = 12;
/// How many letters the edges of a place may move to meet the edges of words.
const SLACK: usize = 12;
const LEAST_LIKENESS: f64 = 0.5;

pub(super) fn nearest(text: &str, value: &str) -> Option<Range<usize>> {
    let value: String = fold(value).chars().take(MAX_LETTERS).collect();
    let length = value.chars().count();
    let letters: Vec<(usize, char)> = text.char_indices().chain([(text.len(), ' ')]).collect();
    let edges_around = |middle: usize| {
        let around = letters.iter().take(middle + SLACK + 1).skip(middle.saturating_sub(SLACK));
        around.map(|&(at, _)| at).filter(|&at| is_boundary(text, at))
    };
    likely_starts(&letters, &value)
        .into_iter()
        .flat_map(|place| {
            let ends = move |start| edges_around(place + length).map(move |end| start..end);
            edges_around(place).flat_map(ends)
        })
        .filter(|span| text.get(span.clone()).is_some_and(|near| near.trim() == near))
        .map(|span| {
            (strsim::normalized_damerau_levenshtein(&fold(&text[span.clone()]), &value), span)
        })
        .filter(|(likeness, _)| *likeness >= LEAST_LIKENESS)
        .min_by(|(one, _), (other, _)| other.total_cmp(one))
        .map(|(_, span)| span)
}

/// The windows of the value's length that hold most of its letter pairs.
fn likely_starts(letters: &[(usize, char)], value: &str) -> Vec<usize> {
    let pairs: FxHashSet<(char, char)> = value.chars().zip(value.chars().skip(1)).collect();
    let lower = |letter: char| letter.to_lowercase().next().unwrap_or(letter);
    let mut shared_before = vec![0];
    for (index, pair) in letters.windows(2).enumerate() {
        let is_shared = pairs.contains(&(lower(pair[0].1), lower(pair[1].1)));
        shared_before.push(shared_before[index] + usize::from(is_shared));
    }
    let (width, last) = (value.chars().count(), letters.len() - 1);
    let shared = |start: usize| shared_before[(start + width).min(last)] - shared_before[start];
    // Neighbouring windows are one place, so only the best of each stretch is kept.
    let best_of = |from: usize| (from..(from + SLACK).min(last)).max_by_key(|&start| shared(start));
    let mut starts: Vec<usize> = (0..last).step_by(SLACK).filter_map(best_of).collect();
    starts.sort_by_key(|&start| Reverse(shared(start)));
    starts.truncate(PLACES_TRIED);
    starts
}
