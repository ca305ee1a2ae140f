//! Splits delimited text into rows of cells.
//!
//! The csv crate will not do here. It reads a broken quote as a cell that swallows the rows after
//! it, and splits a quoted cell that follows a space; either would drop or shift rows unnoticed.

/// A row, with the line on which it starts.
pub(crate) struct Row<'a> {
    pub line: usize,
    /// Trimmed and without their outer quotes. Inner quotes are still doubled.
    pub cells: Vec<&'a str>,
}

/// A quoted cell that is not closed properly.
pub(crate) struct BrokenQuote {
    line: usize,
    /// The text ends inside the cell, so more text may still close it.
    pub is_open: bool,
}

impl From<BrokenQuote> for String {
    fn from(BrokenQuote { line, .. }: BrokenQuote) -> Self {
        format!(
            "line {line}: a quoted cell is not closed properly; check that the file is whole, and \
             double any quote inside a cell"
        )
    }
}

/// The rows of a text whose lines end in `\n`. It ends after an error.
pub(crate) struct Rows<'a> {
    rest: &'a str,
    line: usize,
    separator: char,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, first_line: usize, separator: char) -> Self {
        Self { rest: text, line: first_line, separator }
    }

    /// The text that has not been read yet, and the line on which it starts.
    pub fn rest(&self) -> (&'a str, usize) {
        (self.rest, self.line)
    }

    /// Takes one cell, up to the separator or line end after it.
    fn cell(&mut self) -> Result<&'a str, BrokenQuote> {
        let line = self.line;
        let broken = |is_open| BrokenQuote { line, is_open };
        let ends = [self.separator, '\n'];
        let is_padding = |c: char| c.is_whitespace() && !ends.contains(&c);
        let start = self.rest.trim_start_matches(is_padding);
        let Some(quoted) = start.strip_prefix('"') else {
            let (cell, rest) = start.split_at(start.find(ends).unwrap_or(start.len()));
            self.rest = rest;
            return Ok(cell.trim());
        };
        let mut close = quoted.find('"').ok_or(broken(true))?;
        while let Some(after_pair) = quoted[close..].strip_prefix("\"\"") {
            close += 2 + after_pair.find('"').ok_or(broken(true))?;
        }
        let cell = &quoted[..close];
        self.line += cell.matches('\n').count();
        self.rest = quoted[close + 1..].trim_start_matches(is_padding);
        let is_closed = self.rest.is_empty() || self.rest.starts_with(ends);
        is_closed.then(|| cell.trim()).ok_or(broken(false))
    }
}

impl<'a> Iterator for Rows<'a> {
    type Item = Result<Row<'a>, BrokenQuote>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.rest.is_empty() {
            return None;
        }
        let mut row = Row { line: self.line, cells: Vec::new() };
        loop {
            match self.cell() {
                Ok(cell) => row.cells.push(cell),
                Err(broken) => {
                    self.rest = "";
                    return Some(Err(broken));
                }
            }
            let mut rest = self.rest.chars();
            let end = rest.next();
            self.rest = rest.as_str();
            if end != Some(self.separator) {
                self.line += 1;
                return Some(Ok(row));
            }
        }
    }
}
