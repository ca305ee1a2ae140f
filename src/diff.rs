//! The difference between two lists of words or sentences.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

/// A stretch of each list. Either may be empty.
pub(crate) struct Step {
    pub differs: bool,
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Both lists from start to end, in steps that are shared and that differ by turns.
pub(crate) fn steps(old: &[&str], new: &[&str]) -> Vec<Step> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let wide = |range: Range<u32>| range.start as usize..range.end as usize;
    let diff = Diff::compute(Algorithm::Histogram, &input);
    let changes = diff.hunks().map(|hunk| (wide(hunk.before), wide(hunk.after)));
    let (mut steps, mut from) = (Vec::new(), (0, 0));
    for (old, new) in changes.chain([(old.len()..old.len(), new.len()..new.len())]) {
        steps.push(Step { differs: false, old: from.0..old.start, new: from.1..new.start });
        from = (old.end, new.end);
        steps.push(Step { differs: true, old, new });
    }
    steps.retain(|step| !step.old.is_empty() || !step.new.is_empty());
    steps
}

/// Whether each stretch of two texts differs, and what each has there. Words are never split.
pub(crate) fn by_word<'t>(old: &'t str, new: &'t str) -> Vec<(bool, String, String)> {
    let words = |text: &'t str| {
        let starts = Vec::from_iter(text.char_indices());
        let runs = starts.chunk_by(|a, b| a.1.is_whitespace() == b.1.is_whitespace());
        let bounds = Vec::from_iter(runs.map(|run| run[0].0).chain([text.len()]));
        Vec::from_iter(bounds.windows(2).map(|it| &text[it[0]..it[1]]))
    };
    let (old, new) = (words(old), words(new));
    let texts = |step: Step| (step.differs, old[step.old].concat(), new[step.new].concat());
    steps(&old, &new).into_iter().map(texts).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stretches_make_up_both_texts() {
        let stretch = |differs, old: &str, new: &str| (differs, old.to_owned(), new.to_owned());
        assert_eq!(
            by_word("red door\nkey", "blå door\nkey now"),
            [
                stretch(true, "red", "blå"),
                stretch(false, " door\nkey", " door\nkey"),
                stretch(true, "", " now")
            ]
        );
        assert_eq!(by_word("", ""), []);
    }
}
