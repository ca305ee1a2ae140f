//! Text that remembers which lines of a file it came from.

use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub(super) struct Located {
    pub text: String,
    /// Each offset at which text from another line of the file begins, with that line. The offsets
    /// rise.
    lines: Vec<(usize, usize)>,
}

impl Located {
    /// A whole file.
    pub fn plain(text: &str) -> Self {
        let starts = text.match_indices('\n').map(|(at, _)| at + 1);
        Self { text: text.to_owned(), lines: [0].into_iter().chain(starts).zip(1..).collect() }
    }

    pub fn line_at(&self, offset: usize) -> usize {
        let begun = self.lines.partition_point(|&(start, _)| start <= offset);
        self.lines[..begun].last().map_or(1, |&(_, line)| line)
    }

    /// Appends text that was all written on one line.
    pub fn push(&mut self, text: &str, line: usize) {
        self.lines.push((self.text.len(), line));
        self.text.push_str(text);
    }

    /// Appends a piece of `other`.
    pub fn extend(&mut self, other: &Located, piece: Range<usize>) {
        let base = self.text.len();
        self.lines.push((base, other.line_at(piece.start)));
        let first = other.lines.partition_point(|&(start, _)| start <= piece.start);
        let inside = other.lines[first..].iter().take_while(|&&(start, _)| start < piece.end);
        self.lines.extend(inside.map(|&(start, line)| (base + start - piece.start, line)));
        self.text.push_str(&other.text[piece]);
    }

    pub fn append(&mut self, other: &Located) {
        self.extend(other, 0..other.text.len());
    }

    /// Appends `other` after an empty line.
    pub fn append_paragraph(&mut self, other: &Located) {
        if !self.text.is_empty() && !other.text.is_empty() {
            self.text.push_str(if self.text.ends_with('\n') { "\n" } else { "\n\n" });
        }
        self.append(other);
    }

    pub fn slice(&self, piece: Range<usize>) -> Self {
        let mut slice = Self::default();
        slice.extend(self, piece);
        slice
    }
}
