//! How a command ends.

use std::io::{self, Write};

use clap::error::{ContextKind, ContextValue, ErrorKind};

pub(super) use crate::error::Error as Failure;
use crate::prompt::is_safe_to_show;
use crate::{ci_commands, terminal};

/// The exit code, or why the command could not do its job.
pub(super) type Ending = Result<u8, Failure>;

pub(super) const USAGE: u8 = 2;
pub(super) const INTERRUPTED: u8 = 130;

/// Writes to stdout, with styles only where they are wanted. A closed pipe ends quietly.
pub(super) fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    print_to(anstream::stdout().lock(), write)
}

/// The same for text that must arrive byte for byte.
pub(super) fn print_plain(
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Failure> {
    print_to(io::stdout().lock(), write)
}

fn print_to(
    out: impl Write,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Failure> {
    let mut out = io::BufWriter::new(out);
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::failed(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes a line to stderr. If that is closed there is nobody to tell, and the work goes on.
pub(super) fn say(line: impl std::fmt::Display) {
    let _ = writeln!(anstream::stderr(), "{}", ci_commands::disable(&line.to_string()));
}

/// Ends with help or a usage error. A stray argument is often a secret or the prompt's text, so it
/// is named in a pipe only if it looks like a flag or a file.
pub(super) fn refuse_arguments(mut error: clap::Error) -> ! {
    let place = match error.kind() {
        ErrorKind::UnknownArgument => ContextKind::InvalidArg,
        ErrorKind::InvalidSubcommand => ContextKind::InvalidSubcommand,
        _ => error.exit(),
    };
    let stray = error.get(place).map(ContextValue::to_string).unwrap_or_default();
    let is_short_flag = stray.len() == 2 && stray.starts_with('-');
    if !terminal::may_quote() && !is_short_flag && !is_safe_to_show(&stray) {
        error.insert(place, ContextValue::String("[not shown]".to_owned()));
        error.remove(ContextKind::Suggested);
    }
    error.exit()
}
