//! `leakgauge sanitize`.

use super::exit::Ending;
use crate::sanitize::{SecretSettings, Strategy};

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
pub(super) struct Args {}

pub(super) async fn run(args: Args) -> Ending {
    todo!()
}
