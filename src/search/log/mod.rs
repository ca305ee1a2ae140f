//! Reads logs of conversations as a stream of turns, in bounded memory.
//!
//! A file (`files`) is cut into records, which are JSON values whether they came from JSON (`json`)
//! or from the rows of a table (`table`). One walk (`walk`) then finds the turns in a record of any
//! shape, by what its fields are called (`names`) and by what the user said of them (`layout`).
//! Text that it cannot place is handed on as such, and never dropped.

mod collector;
mod embedded;
mod fields;
mod files;
mod json;
mod layout;
mod names;
mod otel;
mod record;
mod table;
#[cfg(test)]
mod tests;
mod turn;
mod walk;

use std::path::Path;

pub(crate) use files::list_logs;
pub(crate) use layout::{Layout, LayoutFlags};
pub(super) use record::{Flaw, Record};
pub(super) use turn::{Role, Side, Time, Turn};

use self::files::Text;
use self::table::Table;
use self::walk::Walker;
use crate::prompt::InputError;

/// Calls `visit` with each record of a log and the turns in it. If the log is not in Unicode, gives
/// the name of the encoding that was guessed.
pub(super) fn read(
    path: &Path,
    layout: &Layout,
    visit: impl FnMut(&Record, &[Turn]),
) -> Result<Option<&'static str>, InputError> {
    let text = Text::open(path)?;
    let guess = text.guessed_encoding;
    read_text(text, layout, visit);
    Ok(guess)
}

fn read_text(mut text: Text, layout: &Layout, mut visit: impl FnMut(&Record, &[Turn])) {
    let mut walker = Walker::new(layout);
    let mut emit = |mut record: Record| {
        let (turns, flaw) = walker.turns(&record.value);
        record.flaw = record.flaw.or(flaw);
        visit(&record, &turns);
    };
    match Table::find(text.start(), layout) {
        Some(table) => table.split(&mut text, &mut emit),
        None => json::split(&mut text, &mut emit),
    }
}
