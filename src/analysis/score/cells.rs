//! Splits delimited text into rows of cells.
//!
//! The csv crate will not do here. It reads a broken quote as a cell that swallows the rows after
//! it, and splits a quoted cell that follows a space; either would drop or shift trials unnoticed.

/// A row, with the line on which it starts.
pub(crate) struct Row<'a> {
    pub line: usize,
    /// Trimmed and without their outer quotes. Inner quotes are still doubled.
    pub cells: Vec<&'a str>,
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

    /// Takes one cell, up to the separator or line end after it. None if its quotes are broken.
    fn cell(&mut self) -> Option<&'a str> {
        let ends = [self.separator, '\n'];
        let is_padding = |c: char| c.is_whitespace() && !ends.contains(&c);
        let start = self.rest.trim_start_matches(is_padding);
        let Some(quoted) = start.strip_prefix('"') else {
            let (cell, rest) = start.split_at(start.find(ends).unwrap_or(start.len()));
            self.rest = rest;
            return Some(cell.trim());
        };
        let mut close = quoted.find('"')?;
        while let Some(after_pair) = quoted[close..].strip_prefix("\"\"") {
            close += 2 + after_pair.find('"')?;
        }
        let cell = &quoted[..close];
        self.line += cell.matches('\n').count();
        self.rest = quoted[close + 1..].trim_start_matches(is_padding);
        (self.rest.is_empty() || self.rest.starts_with(ends)).then(|| cell.trim())
    }
}

impl<'a> Iterator for Rows<'a> {
    type Item = Result<Row<'a>, String>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.rest.is_empty() {
            return None;
        }
        let mut row = Row { line: self.line, cells: Vec::new() };
        loop {
            let line = self.line;
            let Some(cell) = self.cell() else {
                self.rest = "";
                return Some(Err(format!(
                    "line {line}: a quoted cell is not closed properly; check that the file is \
                     whole, and double any quote inside a cell"
                )));
            };
            row.cells.push(cell);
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
