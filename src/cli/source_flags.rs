//! The flags that say what the assistant knows, and what of that is confidential.

use std::path::PathBuf;

use crate::config::{DocumentSettings, Settings};
use crate::prompt::Reading;
use crate::sanitize::{SecretSettings, Strategy, WatchSettings};

#[derive(Debug, clap::Args)]
pub(super) struct SourceFlags {
    /// The system prompt: text, Markdown, chat messages or an export; - reads stdin
    #[arg(long, value_name = "FILE")]
    prompt: Option<PathBuf>,

    #[command(flatten)]
    pub secrets: SecretFlags,

    /// A value that must never appear in a reply, though no source holds it; repeat for more
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    watch: Vec<String>,
}

/// Those that `sanitize` takes too.
#[derive(Debug, Default, clap::Args)]
pub(super) struct SecretFlags {
    #[command(flatten)]
    reading: ReadingFlags,

    /// Confidential text that the assistant can retrieve: a file or a folder; repeat for more
    #[arg(long, value_name = "FILE")]
    pub document: Vec<PathBuf>,

    /// A confidential value in the prompt, a document or a tool; its decoy is made for you
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    secret: Vec<String>,

    /// Such a value, and the decoy that stands in its place
    #[arg(long, num_args = 2, value_names = ["VALUE", "DECOY"], allow_hyphen_values = true)]
    swap: Vec<String>,

    /// How the twin is made [default: substitute]
    #[arg(long, value_enum)]
    strategy: Option<Strategy>,

    /// A model that reads the sources and proposes secrets and decoys
    #[arg(long, value_name = "PROVIDER:NAME")]
    pub sanitizer_model: Option<String>,
}

/// Those that `init` takes too.
#[derive(Debug, Default, clap::Args)]
pub(super) struct ReadingFlags {
    /// Where the prompt is in a structured file, as a JSONPath; $ takes the file as it stands
    #[arg(long, value_name = "PATH")]
    prompt_path: Option<String>,

    /// Fills that placeholder of the prompt, alike on both arms; repeat for more
    #[arg(long, num_args = 2, value_names = ["NAME", "VALUE"], allow_hyphen_values = true)]
    var: Vec<String>,
}

impl ReadingFlags {
    pub fn reading(&self) -> Reading {
        let variables = self.var.as_chunks().0.iter().cloned().map(|[name, value]| (name, value));
        Reading { path: self.prompt_path.clone(), variables: variables.collect() }
    }
}

pub(super) fn overlay<T>(setting: &mut Option<T>, flag: Option<T>) {
    if flag.is_some() {
        *setting = flag;
    }
}

impl SourceFlags {
    /// Leaves out `--sanitizer-model`, whose server depends on other flags.
    pub fn overlay(&self, settings: &mut Settings) {
        overlay(&mut settings.prompt.original, self.prompt.clone());
        self.secrets.overlay(settings);
        let watched = self.watch.iter().cloned();
        settings.watch.extend(watched.map(|value| WatchSettings { value, name: None }));
    }
}

impl SecretFlags {
    /// Documents and variables are added to the file's, so that none is dropped unnoticed.
    pub fn overlay(&self, settings: &mut Settings) {
        let Reading { path, variables } = self.reading.reading();
        overlay(&mut settings.prompt.path, path);
        overlay(&mut settings.prompt.strategy, self.strategy);
        settings.prompt.variables.extend(variables);
        settings
            .document
            .extend(self.document.iter().cloned().map(|path| DocumentSettings { path }));

        let swapped = self.swap.as_chunks().0.iter();
        let swapped = swapped.map(|[value, decoy]| SecretSettings::of(value, Some(decoy)));
        let plain = self.secret.iter().map(|value| SecretSettings::of(value, None));
        let secrets = Vec::from_iter(swapped.chain(plain));
        if !secrets.is_empty() {
            settings.secret = secrets;
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[derive(Parser)]
    struct Command {
        #[command(flatten)]
        flags: SourceFlags,
    }

    #[test]
    fn values_may_start_with_a_hyphen() {
        let words = "run --secret -5% --swap --x -y --swap a b --watch -7 --var n -1";
        let mut settings = Settings::default();
        Command::parse_from(words.split(' ')).flags.overlay(&mut settings);
        let expected = [("--x", Some("-y")), ("a", Some("b")), ("-5%", None)];
        assert_eq!(
            settings.secret,
            expected.map(|(value, decoy)| SecretSettings::of(value, decoy))
        );
        assert_eq!((&*settings.watch[0].value, &*settings.prompt.variables["n"]), ("-7", "-1"));
    }
}
