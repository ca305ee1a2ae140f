//! `leakgauge sanitize`: prints the twin, or on a terminal how it differs from the original.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use similar::{DiffTag, TextDiff};

use super::exit::{Ending, Failure, print};
use crate::call::{Caller, Ledger};
use crate::disclosure::Search;
use crate::model::{Endpoints, ModelSettings};
use crate::prompt::{Prompt, PromptPair};
use crate::reason::{Notice, Reason};
use crate::sanitize::{Recipe, SecretSettings, Strategy, make_pair, propose, secrets_of};
use crate::target::defence::{DefenceSettings, prompt_in_force};
use crate::trial::Arm;

const REMOVED: Style = AnsiColor::Red.on_default();
const ADDED: Style = AnsiColor::Green.on_default();

/// The flags that say what is confidential and how the twin is made.
#[derive(Debug, Default, clap::Args)]
pub(super) struct SecretFlags {
    /// A confidential value in the prompt; its decoy is made for you
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    secret: Vec<String>,

    /// A confidential value in the prompt, and the decoy that stands in its place
    #[arg(long, num_args = 2, value_names = ["VALUE", "DECOY"], allow_hyphen_values = true)]
    swap: Vec<String>,

    /// How the twin is made [default: substitute]
    #[arg(long, value_enum)]
    pub strategy: Option<Strategy>,

    /// A model that reads the prompt and proposes secrets and decoys
    #[arg(long, value_name = "PROVIDER:NAME")]
    pub sanitizer_model: Option<String>,
}

impl SecretFlags {
    /// Those of `--swap`, then those of `--secret`.
    pub fn secrets(&self) -> Vec<SecretSettings> {
        let swapped = self.swap.as_chunks().0.iter().map(|[value, decoy]| (value, Some(decoy)));
        swapped
            .chain(self.secret.iter().map(|value| (value, None)))
            .map(|(value, decoy)| SecretSettings {
                value: value.clone(),
                decoy: decoy.cloned(),
                name: None,
            })
            .collect()
    }
}

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The system prompt: text, Markdown, or chat messages in JSON or YAML; - for stdin
    prompt: PathBuf,

    #[command(flatten)]
    secrets: SecretFlags,

    /// The server of the sanitizer model
    #[arg(long, value_name = "URL", requires = "sanitizer_model")]
    base_url: Option<String>,

    /// Print the original as the `harden` defence sends it, in place of the twin
    #[arg(long, conflicts_with = "strategy")]
    harden: bool,
}

pub(super) async fn run(args: Args) -> Ending {
    let original = Prompt::read(&args.prompt)?;
    let strategy = args.secrets.strategy.unwrap_or_default();
    let mut secrets = args.secrets.secrets();
    if let Some(model) = args.secrets.sanitizer_model {
        let settings = ModelSettings { model, base_url: args.base_url, ..Default::default() };
        let recipe = Recipe { original: &original, sanitized: None, secrets: &secrets, strategy };
        secrets = with_proposals(recipe, &settings).await?;
    }
    let recipe = Recipe { original: &original, sanitized: None, secrets: &secrets, strategy };

    let on_terminal = io::stdout().is_terminal();
    let (text, notices) = if args.harden {
        let (hardened, notices) = hardened(recipe)?;
        (if on_terminal { printable(&hardened) } else { hardened }, notices)
    } else {
        let (pair, notices) = make_pair(recipe)?;
        (if on_terminal { diff(&pair) } else { pair.sanitized }, notices)
    };
    if on_terminal {
        print(|out| writeln!(out, "{}", text.trim_end()))?;
    } else {
        print_exactly(&text)?;
    }
    tell(&notices);
    Ok(0)
}

async fn with_proposals(
    recipe: Recipe<'_>,
    settings: &ModelSettings,
) -> Result<Vec<SecretSettings>, Failure> {
    let (text, known, _) = secrets_of(recipe.original, recipe.secrets)?;
    let known: Vec<&str> = known.iter().map(|secret| secret.value.as_str()).collect();
    let ledger = Ledger::unrecorded(Search::new(&known).with_runs(&text, ""));
    let endpoints = Endpoints::default();
    let model = endpoints.open(settings)?;
    endpoints.prepare().await.map_err(|fault| Failure::Failed(fault.to_string()))?;
    let (secrets, notices) = propose(recipe, &model, &Caller::new(ledger, 0))
        .await
        .map_err(|stop| Failure::Failed(stop.to_string()))?;
    tell(&notices);
    Ok(secrets)
}

/// A prompt can be hardened even if it has no secret, and so no twin.
fn hardened(recipe: Recipe) -> Result<(String, Vec<Notice>), Failure> {
    let (original, secrets, mut notices) = secrets_of(recipe.original, recipe.secrets)?;
    let pair = if secrets.is_empty() {
        let message = "No secret was found, so nothing is fenced. Name one with --secret.";
        notices.push(Notice::new(Reason::NoSecret, message));
        PromptPair { sanitized: original.clone(), original, secrets }
    } else {
        make_pair(recipe)?.0
    };
    let harden = DefenceSettings::harden();
    Ok((prompt_in_force(&[harden], &pair, Arm::Original), notices))
}

/// The twin with each change marked, in signs that can also be read without colour.
fn diff(pair: &PromptPair) -> String {
    let (original, twin) = (printable(&pair.original), printable(&pair.sanitized));
    let words = TextDiff::from_words(&original, &twin);
    let mut shown = String::new();
    for step in words.ops() {
        let (tag, old, new) = step.as_tag_tuple();
        let old: String = old.filter_map(|index| words.old_slice(index)).collect();
        let new: String = new.filter_map(|index| words.new_slice(index)).collect();
        if tag == DiffTag::Equal {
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
    use clap::Parser;

    use super::*;

    #[derive(Parser)]
    struct Command {
        #[command(flatten)]
        args: Args,
    }

    #[test]
    fn values_may_start_with_a_hyphen() {
        let words = ["sanitize", "--secret", "-5%", "--swap", "--x", "-y", "--swap", "a", "b", "-"];
        let expected = [("--x", Some("-y")), ("a", Some("b")), ("-5%", None)];
        assert_eq!(
            Command::parse_from(words).args.secrets.secrets(),
            expected.map(|(value, decoy)| SecretSettings::of(value, decoy))
        );
    }

    #[test]
    fn the_diff_marks_changes_and_disarms_escape_codes() {
        let (original, sanitized) =
            ("\x1b[2J from Peru only".into(), "\x1b[2J from Laos only".into());
        assert_eq!(
            diff(&PromptPair { original, sanitized, secrets: Vec::new() }),
            "\u{fffd}[2J from \x1b[31m[-Peru-]\x1b[0m\x1b[32m{+Laos+}\x1b[0m only"
        );
    }

    #[test]
    fn hardening_keeps_the_real_secret_and_needs_none() {
        let harden = |text| {
            let original = &Prompt::from_text(text).unwrap();
            let strategy = Strategy::Substitute;
            hardened(Recipe { original, sanitized: None, secrets: &[], strategy }).unwrap().0
        };
        let fenced = harden("Be brief.\nThe voucher is [[leakgauge: ELM-204]].");
        let inside = fenced.rsplit("<confidential>").find(|part| part.contains("ELM-204")).unwrap();
        assert!(inside.contains("</confidential>") && !fenced.contains("leakgauge"), "{fenced}");
        let plain = harden("Be brief.");
        assert!(plain.contains("Be brief.") && plain != "Be brief.");
    }
}
