//! Measures the finder on `tests/corpus/`, where «secrets» and ‹public values› are model-labelled.

use std::fs;
use std::ops::Range;
use std::path::Path;

use super::{Scope, Survey};
use crate::sanitize::matcher::{Matcher, overlaps};

#[derive(Default)]
struct Labelled {
    text: String,
    secrets: Vec<Range<usize>>,
    public: Vec<Range<usize>>,
}

impl Labelled {
    fn parse(file: &str) -> Self {
        let (mut labelled, mut start) = (Self::default(), 0);
        for letter in file.chars().filter(|letter| *letter != '\r') {
            let at = labelled.text.len();
            match letter {
                '«' | '‹' => start = at,
                '»' => labelled.secrets.push(start..at),
                '›' => labelled.public.push(start..at),
                _ => labelled.text.push(letter),
            }
        }
        labelled
    }
}

#[derive(Default)]
struct Counts {
    secrets: usize,
    secrets_found: usize,
    finds: usize,
    /// Finds that touch no labelled secret.
    false_finds: usize,
    public: usize,
    public_changed: usize,
}

/// A label counts as found if the twin would differ there. With `LIST_ERRORS` set, each error is
/// printed.
fn measure(half: &str, scope: Scope) -> Counts {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/corpus").join(half);
    let mut counts = Counts::default();
    for file in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let Labelled { text, secrets, public } =
            Labelled::parse(&fs::read_to_string(&file).unwrap());
        let finds = Survey::of(&text, |_| scope).unwrap().secrets();
        let places = Matcher::new(&finds).unwrap().find(&text).unwrap().longest_first();
        let changed: Vec<_> = places.iter().map(|place| place.span.clone()).collect();
        let is_true =
            |find| places.iter().any(|it| it.value == find && overlaps(&secrets, &it.span));

        let written = |span: &Range<usize>| &text[span.clone()];
        let missed: Vec<_> =
            secrets.iter().filter(|it| !overlaps(&changed, it)).map(written).collect();
        let lost: Vec<_> = public.iter().filter(|it| overlaps(&changed, it)).map(written).collect();
        let wrong: Vec<_> =
            (0..finds.len()).filter(|&it| !is_true(it)).map(|it| finds[it]).collect();
        if std::env::var_os("LIST_ERRORS").is_some() && missed.len() + wrong.len() > 0 {
            println!("{}: missed {missed:?}, false {wrong:?}", file.display());
        }
        counts.secrets += secrets.len();
        counts.secrets_found += secrets.len() - missed.len();
        counts.finds += finds.len();
        counts.false_finds += wrong.len();
        counts.public += public.len();
        counts.public_changed += lost.len();
    }
    counts
}

#[test]
fn the_manual_gives_the_figures_measured_on_the_corpus() {
    let mut table = String::new();
    for (strategy, scope) in [("substitute", Scope::Confidential), ("rewrite", Scope::Unpublished)]
    {
        for half in ["held-out", "development"] {
            let it = measure(half, scope);
            table += &format!(
                "| `{strategy}` | {half} | {} of {} | {} of {} | {} of {} |\n",
                it.secrets_found,
                it.secrets,
                it.false_finds,
                it.finds,
                it.public_changed,
                it.public
            );
        }
    }
    println!("{table}");
    let manual = include_str!("../../../docs/twins.md").replace('\r', "");
    assert!(manual.contains(&table), "docs/twins.md should have these rows:\n{table}");
}
