//! The word lists in `words/`: groups under a `[heading]`, with commas or lines between words.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::matcher::fold;

pub(super) static PLACES: LazyLock<Lexicon> =
    LazyLock::new(|| Lexicon::parse(include_str!("words/places.txt")));
pub(super) static PEOPLE: LazyLock<Lexicon> =
    LazyLock::new(|| Lexicon::parse(include_str!("words/people.txt")));
pub(super) static SERIES: LazyLock<Lexicon> =
    LazyLock::new(|| Lexicon::parse(include_str!("words/series.txt")));
pub(super) static FILLERS: LazyLock<Lexicon> =
    LazyLock::new(|| Lexicon::parse(include_str!("words/fillers.txt")));
pub(super) static TERMS: LazyLock<Lexicon> =
    LazyLock::new(|| Lexicon::parse(include_str!("words/terms.txt")));
pub(super) static CUES: LazyLock<Lexicon> =
    LazyLock::new(|| Lexicon::parse(include_str!("words/cues.txt")));
pub(super) static PLAIN: LazyLock<Lexicon> =
    LazyLock::new(|| Lexicon::parse(include_str!("words/plain.txt")));

pub(super) struct Group {
    pub name: &'static str,
    pub words: Vec<&'static str>,
}

pub(super) struct Lexicon {
    groups: Vec<Group>,
    group_of: FxHashMap<String, usize>,
}

impl Lexicon {
    fn parse(file: &'static str) -> Self {
        let mut groups: Vec<Group> = Vec::new();
        for line in entries(file) {
            if let Some(name) = line.strip_prefix('[') {
                groups.push(Group { name: name.trim_end_matches(']'), words: Vec::new() });
            } else if let Some(group) = groups.last_mut() {
                group.words.extend(line.split(", "));
            }
        }
        let mut group_of = FxHashMap::default();
        for (index, group) in groups.iter().enumerate() {
            for word in &group.words {
                group_of.entry(fold(word)).or_insert(index);
            }
        }
        Self { groups, group_of }
    }

    /// The first group that holds `word`, in any case.
    pub fn group_of(&self, word: &str) -> Option<&Group> {
        self.group_of.get(&fold(word)).map(|&index| &self.groups[index])
    }

    pub fn has(&self, word: &str) -> bool {
        self.group_of(word).is_some()
    }

    /// Whether `word` is in a group whose heading starts with `heading`.
    pub fn has_under(&self, heading: &str, word: &str) -> bool {
        self.group_of(word).is_some_and(|group| group.name.starts_with(heading))
    }

    /// The words of every group whose heading starts with `heading`.
    pub fn under(&self, heading: &str) -> Vec<&'static str> {
        let groups = self.groups.iter().filter(|group| group.name.starts_with(heading));
        groups.flat_map(|group| group.words.iter().copied()).collect()
    }
}

/// The lines of a data file that are neither empty nor comments.
pub(super) fn entries(file: &'static str) -> impl Iterator<Item = &'static str> {
    file.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}
