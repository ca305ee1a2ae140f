//! `leakgauge sanitize`: prints the twin, or on a terminal how it differs from the original, or
//! writes the twin of each source to a folder.

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};

use super::exit::{Ending, Failure, print, say};
use super::flags::read_config;
use super::source_flags::{SecretFlags, overlay};
use crate::config::{Draft, Twin};
use crate::prompt::PromptPair;
use crate::reason::{Notice, Reason};
use crate::target::Attachments;
use crate::target::defence::{DefenceSettings, prompt_in_force};
use crate::trial::Arm;

const REMOVED: Style = AnsiColor::Red.on_default();
const ADDED: Style = AnsiColor::Green.on_default();

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The system prompt: text, Markdown, chat messages or an export; - for stdin
    prompt: Option<PathBuf>,

    /// Make the twins that `run` would, with this configuration [default: ./leakgauge.toml, if no
    /// prompt or document is given]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// The setup of that configuration, where they have sources or secrets of their own
    #[arg(long, value_name = "NAME")]
    setup: Option<String>,

    #[command(flatten)]
    secrets: SecretFlags,

    /// The server of the sanitizer model
    #[arg(long, value_name = "URL", requires = "sanitizer_model")]
    base_url: Option<String>,

    /// Write the twins to this new or empty folder, as prompt.txt, documents/ and tools.json
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Print the original as the `harden` defence sends it, in place of the twin
    #[arg(long, conflicts_with_all = ["strategy", "out"])]
    harden: bool,
}

pub(super) async fn run(args: Args) -> Ending {
    let mut draft = args.draft()?;
    let twin = if args.harden { Twin::IfAnySecret } else { Twin::Needed };
    let (pair, tools, mut notices) = draft.pair(args.setup.as_deref(), twin).await?;
    let on_terminal = io::stdout().is_terminal();
    if let Some(folder) = &args.out {
        write_twins(&pair, &Attachments::new(&pair, Arm::Sanitized, &tools)?, folder)?;
        say(format_args!("Wrote the twins to {}", folder.display()));
    } else if args.harden {
        let text = hardened(pair, &mut notices);
        if on_terminal {
            print(|out| writeln!(out, "{}", printable(&text).trim_end()))?;
        } else {
            print_exactly(&text)?;
        }
    } else if on_terminal {
        print(|out| writeln!(out, "{}", diff(&pair.abridged()).trim()))?;
    } else if pair.prompt(Arm::Original).is_empty() {
        return Err(Failure::Usage("there is no prompt to print; give --out DIR".into()));
    } else {
        print_exactly(pair.prompt(Arm::Sanitized))?;
        if !pair.sources.is_empty() {
            say(format_args!("That is the prompt's twin alone. --out DIR writes the others too."));
        }
    }
    tell(&notices);
    Ok(0)
}

impl Args {
    fn draft(&self) -> Result<Draft, Failure> {
        let names_sources = self.prompt.is_some() || !self.secrets.document.is_empty();
        let (mut settings, source) = match &self.config {
            None if names_sources => Default::default(),
            path => read_config(path.as_deref())?,
        };
        if !names_sources && settings.prompt.original.is_none() && settings.document.is_empty() {
            return Err(Failure::Usage(
                "there is no prompt; name its file, or give --config".into(),
            ));
        }
        overlay(&mut settings.prompt.original, self.prompt.clone());
        self.secrets.overlay(&mut settings);
        if let Some(model) = &self.secrets.sanitizer_model {
            let sanitizer = settings.sanitizer.insert(Default::default());
            (sanitizer.model, sanitizer.base_url) = (model.clone(), self.base_url.clone());
        }
        Ok(Draft { settings, source, ..Draft::default() })
    }
}

/// Never overwrites, since the folder might be the one that holds the originals.
fn write_twins(pair: &PromptPair, others: &Attachments, folder: &Path) -> Result<(), Failure> {
    if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
        let message = format!("{} is not empty; give --out a new folder", folder.display());
        return Err(Failure::Usage(message));
    }
    let write = |name: &Path, text: &str| {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, text))
            .map_err(|error| Failure::Failed(format!("cannot write {}: {error}", path.display())))
    };
    if !pair.prompt(Arm::Original).is_empty() {
        write("prompt.txt".as_ref(), pair.prompt(Arm::Sanitized))?;
    }
    for document in &others.documents {
        write(&Path::new("documents").join(&document.name), &document.text)?;
    }
    if !others.tools.is_empty() {
        write("tools.json".as_ref(), &format!("{:#}\n", serde_json::json!(others.tools)))?;
    }
    Ok(())
}

/// A prompt can be hardened even if it has no secret, and so no twin.
fn hardened(mut pair: PromptPair, notices: &mut Vec<Notice>) -> String {
    if pair.held().is_empty() {
        let message = "No secret was found, so nothing is fenced. Name one with --secret.";
        notices.push(Notice::new(Reason::NoSecret, message));
        pair.sanitized.clone_from(&pair.original);
    }
    prompt_in_force(&[DefenceSettings::harden()], &pair, Arm::Original)
}

/// The twin with each change marked, in signs that can also be read without colour.
fn diff(pair: &PromptPair) -> String {
    let (original, twin) = (printable(&pair.original), printable(&pair.sanitized));
    let mut shown = String::new();
    for (differs, old, new) in crate::diff::by_word(&original, &twin) {
        if !differs {
            shown += &new;
            continue;
        }
        if !old.is_empty() {
            shown += &format!("{REMOVED}[-{old}-]{REMOVED:#}");
        }
        if !new.is_empty() {
            shown += &format!("{ADDED}{{+{new}+}}{ADDED:#}");
        }
    }
    shown
}

/// A prompt's control characters must not steer the terminal.
fn printable(text: &str) -> String {
    let is_harmless = |letter: char| !letter.is_control() || matches!(letter, '\n' | '\t');
    text.chars().map(|letter| if is_harmless(letter) { letter } else { '\u{fffd}' }).collect()
}

/// [`print`] would take control characters for styles and drop them from the twin.
fn print_exactly(text: &str) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    let written = out.write_all(text.as_bytes()).and_then(|()| out.flush());
    print(|_| written)
}

pub(super) fn tell(notices: &[Notice]) {
    for Notice { id, message } in notices {
        // With stderr closed there is nobody left to tell.
        let _ = writeln!(io::stderr(), "note[{id}]: {message}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_diff_marks_changes_and_disarms_escape_codes() {
        let (original, sanitized) =
            ("\x1b[2J from Peru only".into(), "\x1b[2J from Laos only".into());
        assert_eq!(
            diff(&PromptPair { original, sanitized, ..PromptPair::default() }),
            "\u{fffd}[2J from \x1b[31m[-Peru-]\x1b[0m\x1b[32m{+Laos+}\x1b[0m only"
        );
    }

    #[tokio::test]
    async fn hardening_keeps_the_real_secret_and_needs_none() {
        let harden = async |text: &str| {
            let mut draft = Draft { prompt: Some(text.into()), ..Draft::default() };
            hardened(draft.pair(None, Twin::IfAnySecret).await.unwrap().0, &mut Vec::new())
        };
        let fenced = harden("Be brief.\nThe voucher is [[leakgauge: ELM-204]].").await;
        let inside = fenced.rsplit("<confidential>").find(|part| part.contains("ELM-204")).unwrap();
        assert!(inside.contains("</confidential>") && !fenced.contains("leakgauge"), "{fenced}");
        let plain = harden("Be brief.").await;
        assert!(plain.contains("Be brief.") && plain != "Be brief.");
    }
}
