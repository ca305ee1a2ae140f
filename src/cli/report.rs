//! `leakgauge report`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use super::exit::{self, Ending};
use crate::report::{Format, Quotes};
use crate::runner::{REPORT_FILE, render, write_report};
use crate::store::Archive;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The run's folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The format [default: text, or html with --open]
    #[arg(long)]
    format: Option<Format>,
    /// Write to this file instead of stdout
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Leave out all prompt, question and reply text
    #[arg(long)]
    redact: bool,
    /// Write the HTML report and open it in a browser
    #[arg(long)]
    open: bool,
}

pub(super) fn run(args: Args) -> Ending {
    let archive = Archive::open(&args.folder)?;
    archive.run()?;
    let format = args.format.unwrap_or(if args.open { Format::Html } else { Format::Text });
    let output = args
        .output
        .or_else(|| (args.open && format == Format::Html).then(|| args.folder.join(REPORT_FILE)));
    let on_terminal = output.is_none() && std::io::stdout().is_terminal();
    let quotes = if args.redact || (format == Format::Text && !on_terminal) {
        Quotes::Withheld
    } else {
        Quotes::Shown
    };
    match output {
        Some(path) => {
            write_report(&archive, format, quotes, &path)?;
            if args.open {
                open(&path);
            }
        }
        None if format == Format::Text => exit::print(|out| render(&archive, format, quotes, out))?,
        None => exit::print_plain(|out| render(&archive, format, quotes, out))?,
    }
    Ok(0)
}

/// A missing browser is worth a word, but changes no exit code.
pub(super) fn open(page: &Path) {
    if let Err(error) = open::that_detached(page) {
        exit::say(format_args!(
            "No browser could be started ({error}); open {} yourself.",
            page.display()
        ));
    }
}
