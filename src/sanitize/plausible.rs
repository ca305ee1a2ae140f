//! Values that could stand in a secret's place, for a line-up.

use fastrand::Rng;

use super::decoy;
use super::list::Entry;
use super::matcher::fold;
use crate::prompt::PromptPair;

/// Up to `count` decoys for one secret, all different, and none of them in the original.
pub(crate) fn plausible_values(
    pair: &PromptPair,
    secret: usize,
    count: usize,
    rng: &mut Rng,
) -> Vec<String> {
    let secret = &pair.secrets[secret];
    let entry = [Entry { label: secret.label.clone(), value: secret.value.clone(), decoy: None }];
    let mut values: Vec<String> = Vec::new();
    while values.len() < count {
        // No decoy is chosen that the text already holds.
        let text = format!("{}\n\n{}", pair.original, values.join("\n\n"));
        match decoy::choose(&text, &entry, rng).map(|mut decoys| decoys.remove(0)) {
            Ok(new) if values.iter().all(|old| fold(old) != fold(&new)) => values.push(new),
            _ => break,
        }
    }
    values
}
