//! Tables with an entry for each byte, worked out at compile time. A look-up takes the place of
//! branches that would be mispredicted on ordinary text.

/// `table!(|byte| expression)` is the array of the expression's values, each a byte.
macro_rules! table {
    (|$byte:ident| $entry:expr) => {{
        let mut entries = [0u8; 256];
        let mut index = 0;
        while index < entries.len() {
            let $byte = index as u8;
            entries[index] = $entry;
            index += 1;
        }
        entries
    }};
}

pub(super) use table;
