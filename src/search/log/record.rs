//! One piece of a log that is read at once, and what can be wrong with it.

use serde_json::Value;

/// A record that grows beyond this is not read.
pub(super) const MAX_RECORD: usize = 64 << 20;

pub(in crate::search) struct Record<'a> {
    /// The line on which it starts, from 1.
    pub line: usize,
    /// As much as could be read. Text that is no JSON at all is one string.
    pub value: Value,
    /// The JSON that `value` was read from. Empty for the row of a table.
    pub json: &'a str,
    pub flaw: Option<Flaw>,
}

/// Why a record may hold a reply that was not searched rightly. Each of them bars a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::search) enum Flaw {
    NotJson,
    CutOff,
    Encoding,
    TooLarge,
    BrokenRow,
    BrokenMessages,
    Streamed,
}

impl Flaw {
    /// What is wrong and what to do about it.
    pub fn explanation(self) -> &'static str {
        match self {
            Flaw::NotJson => "The text is not valid JSON. Mend it, or take it out of the log.",
            Flaw::CutOff => "The log is cut off or damaged. Copy or export it again.",
            Flaw::Encoding => {
                "The text is not in the encoding that the log starts in. Save the whole log as UTF-8."
            }
            Flaw::TooLarge => "A value or a row is over 64 MiB. Take it out of the log.",
            Flaw::BrokenRow => {
                "The row does not fit the header. Put quotes around each cell that holds a separator, a line break or a quote, and double the quotes inside it."
            }
            Flaw::BrokenMessages => {
                "A field holds messages that are cut short or are not JSON. Log them whole, as JSON."
            }
            Flaw::Streamed => {
                "A reply was logged as the pieces of a stream, which may split a secret. Log whole replies."
            }
        }
    }
}

impl Record<'_> {
    /// A record of which nothing could be read.
    pub(super) fn lost(line: usize, flaw: Flaw) -> Self {
        Self { line, value: Value::Null, json: "", flaw: Some(flaw) }
    }

    /// The line of the value at this [`address`]. It takes a pass over the record.
    pub fn line_of(&self, node: usize) -> usize {
        let mut strings = 0;
        if !self.json.contains('\n') || !count_strings_before(&self.value, node, &mut strings) {
            return self.line;
        }
        let (mut line, mut quotes, mut bytes) = (self.line, 0, self.json.bytes());
        while let Some(byte) = bytes.next().filter(|_| quotes <= 2 * strings) {
            match byte {
                b'\\' => drop(bytes.next()),
                b'"' => quotes += 1,
                b'\n' => line += 1,
                _ => {}
            }
        }
        line
    }
}

/// Tells one value of a record from all the others.
pub(super) fn address(value: &Value) -> usize {
    std::ptr::from_ref(value).addr()
}

/// Counts keys and strings in the order of the text, up to `node`. True if it got there.
fn count_strings_before(value: &Value, node: usize, strings: &mut usize) -> bool {
    match value {
        _ if address(value) == node => true,
        Value::Array(items) => items.iter().any(|item| count_strings_before(item, node, strings)),
        Value::Object(fields) => fields.values().any(|field| {
            *strings += 1;
            count_strings_before(field, node, strings)
        }),
        other => {
            *strings += usize::from(other.is_string());
            false
        }
    }
}
