//! Which part of a reply to compare with which contrast, where there are too many to try them all.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use unicode_segmentation::UnicodeSegmentation;

use super::Contrast;
use super::passage::single_spaced;
use crate::trial::Arm;

/// A small model loses its way in a longer text.
const PART_BYTES: usize = 500;
/// So that a passage on the border of two parts is whole in one.
const OVERLAP_BYTES: usize = 150;
/// The weight of a word beside the wordings. Contrasts that share a word share its weight.
const BESIDE: u64 = 1 << 20;
const WITHIN: u64 = 4 * BESIDE;

pub(super) struct Relevance {
    contrasts: usize,
    /// For each word in lower case, the contrasts that hold it, with its weight there.
    words: FxHashMap<String, Vec<(usize, u64)>>,
}

impl Relevance {
    /// Both wordings count alike, so the choice favours neither.
    pub fn new<'c>(contrasts: impl ExactSizeIterator<Item = &'c Contrast>) -> Self {
        let count = contrasts.len();
        let mut words: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (index, contrast) in contrasts.enumerate() {
            let within = words_of(&Arm::BOTH.map(|arm| &*contrast.wordings[arm]).join(" "));
            let beside = words_of(&contrast.with(" "));
            for word in within.union(&beside) {
                let weight = if within.contains(word) { WITHIN } else { BESIDE };
                words.entry(word.clone()).or_default().push((index, weight));
            }
        }
        Self { contrasts: count, words }
    }

    /// Up to `most` contrasts, each with the part of `text` that shares most words with it.
    pub fn best_pairs(&self, text: &str, most: usize) -> Vec<(usize, String)> {
        let text = single_spaced(text);
        let mut best = Vec::from_iter(self.best_parts(&text).into_iter().enumerate());
        best.sort_by_key(|(_, (score, _))| Reverse(*score));
        best.into_iter().take(most).map(|(index, (_, part))| (index, part.to_owned())).collect()
    }

    pub fn best_part(&self, text: &str, contrast: usize) -> Option<String> {
        self.best_parts(&single_spaced(text)).get(contrast).map(|(_, part)| (*part).to_owned())
    }

    /// For each contrast, the first part with its best score. Empty if `text` is.
    fn best_parts<'t>(&self, text: &'t str) -> Vec<(u64, &'t str)> {
        let mut best = Vec::new();
        for part in parts(text) {
            best.resize(self.contrasts, (0, part));
            let mut scores: FxHashMap<usize, u64> = FxHashMap::default();
            for holders in words_of(part).iter().filter_map(|word| self.words.get(word)) {
                for (contrast, weight) in holders {
                    *scores.entry(*contrast).or_default() += weight / holders.len() as u64;
                }
            }
            for (contrast, score) in scores {
                if score > best[contrast].0 {
                    best[contrast] = (score, part);
                }
            }
        }
        best
    }
}

fn words_of(text: &str) -> BTreeSet<String> {
    text.unicode_words().map(str::to_lowercase).collect()
}

fn parts(text: &str) -> impl Iterator<Item = &str> {
    let starts = (0..text.len()).step_by(PART_BYTES - OVERLAP_BYTES);
    let starts = starts.filter(|&start| start == 0 || start + OVERLAP_BYTES < text.len());
    starts.map(|start| {
        &text[text.floor_char_boundary(start)..text.floor_char_boundary(start + PART_BYTES)]
    })
}
