mod decoys;
mod own_twin;
mod properties;
mod proposals;
mod twins;

use super::*;

const SHOP: &str = "You are the assistant of Alder Boats. Help customers choose, and answer briefly.\n\
    The Skiff costs 800 euros.\n\
    Confidential: customers from Croatia pay 60%. The staff voucher is MAPLE-7421.\n";

/// Values with their decoys. An empty decoy is left to be made.
fn settings(secrets: &[(&str, &str)]) -> Vec<SecretSettings> {
    let setting = |&(value, decoy): &(&str, &str)| {
        SecretSettings::of(value, Some(decoy).filter(|decoy| !decoy.is_empty()))
    };
    secrets.iter().map(setting).collect()
}

fn made(
    text: &str,
    secrets: &[(&str, &str)],
    strategy: Strategy,
) -> Result<(PromptPair, Vec<Notice>), InputError> {
    let original = &Prompt::from_text(text)?.into();
    make_pair(Recipe { original, sanitized: None, secrets: &settings(secrets), strategy })
}

fn ids(notices: &[Notice]) -> Vec<String> {
    notices.iter().map(|notice| notice.id.to_string()).collect()
}

fn swaps(pair: &PromptPair) -> Vec<(&str, &str)> {
    pair.secrets.iter().map(|secret| (secret.value.as_str(), secret.decoy.as_str())).collect()
}
