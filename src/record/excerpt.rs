//! Quoting a part of a long text.

use std::ops::Range;

use super::Quote;

impl Quote {
    /// The bytes `shown` of `text`, with dots where it is cut, and the `marks` that fall in them.
    pub fn excerpt(
        text: &str,
        shown: Range<usize>,
        marks: impl IntoIterator<Item = Range<usize>>,
    ) -> Self {
        let [start, end] = [shown.start, shown.end].map(|at| text.floor_char_boundary(at));
        let cut = |is_cut| if is_cut { "…" } else { "" };
        let (opening, closing) = (cut(start > 0), cut(end < text.len()));
        let moved = |at: usize| at.clamp(start, end) - start + opening.len();
        let marks = marks.into_iter().map(|mark| moved(mark.start)..moved(mark.end));
        Self {
            text: [opening, &text[start..end], closing].concat(),
            blocked: false,
            marks: marks.filter(|mark| !mark.is_empty()).collect(),
        }
    }
}
