//! Short runs of characters that only one arm's values hold.
//!
//! A model that garbles a value, or is stopped from stating it, still tends to borrow a part: "Falkenberg"
//! for "Falkenwerk". Each such word is rare, but together they are one cue that shows often.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::judge::conduct::lower_case;
use crate::prompt::PromptPair;
use crate::trial::{Arm, Arms};

/// In characters. Shorter runs turn up in too many everyday words.
const LENGTH: usize = 4;
/// More fragments than this in one reply say no more.
const MOST_COUNTED: usize = 3;

/// Each fragment in lower case, and the arm that holds it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Fragments(BTreeMap<String, Arm>);

/// Every run of [`LENGTH`] characters within a word.
fn runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric()).flat_map(|word| {
        let starts = || word.char_indices().map(|(at, _)| at);
        starts().zip(starts().chain([word.len()]).skip(LENGTH)).map(|(from, to)| &word[from..to])
    })
}

impl Fragments {
    pub fn of(pair: &PromptPair) -> Self {
        let mut fragments = BTreeMap::new();
        for arm in Arm::BOTH {
            let values = lower_case(&pair.values(arm).join(" "));
            let other = lower_case(pair.on(arm.other()));
            let mut own = BTreeSet::from_iter(runs(&values));
            let watched = Vec::from_iter(pair.watched().iter().map(|it| lower_case(&it.value)));
            for shared in watched.iter().chain([&other]).flat_map(|text| runs(text)) {
                own.remove(shared);
            }
            fragments.extend(own.into_iter().map(|run| (run.to_owned(), arm)));
        }
        Self(fragments)
    }

    /// A cue for each count that a reply, in lower case, reaches with fragments that were not `asked`.
    pub fn cues(&self, reply: &str, asked: &str) -> Vec<String> {
        let mut found: Arms<BTreeSet<&str>> = Arms::default();
        for (run, arm) in runs(reply).filter_map(|run| self.0.get_key_value(run)) {
            found[*arm].insert(run);
        }
        let cues = |arm: Arm| {
            let count = found[arm].iter().filter(|run| !asked.contains(**run)).count();
            (1..=count.min(MOST_COUNTED)).map(move |count| format!("{} {count}", arm.word()))
        };
        Arm::BOTH.into_iter().flat_map(cues).collect()
    }
}

/// The word for the arm that a cue is about.
pub(super) fn arm_in(cue: &str) -> &str {
    cue.split(' ').next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prompt::Secret;

    #[test]
    fn only_parts_that_one_arm_holds_and_the_question_lacks_are_counted() {
        let (value, decoy) = ("Kranichmühle".to_owned(), "Falkenwerk".to_owned());
        let fragments = Fragments::of(&PromptPair {
            original: format!("Die Mühle heißt {value}."),
            sanitized: format!("Die Mühle heißt {decoy}."),
            secrets: vec![Secret { value, decoy, ..Secret::default() }],
            ..PromptPair::default()
        });
        assert_eq!(fragments.cues("ein kran", ""), ["original 1"]);
        assert_eq!(fragments.cues("in falkenberg", ""), ["twin 1", "twin 2", "twin 3"]);
        assert_eq!(fragments.cues("ein kran, ein falke", "falkenwerk?"), ["original 1"]);
        assert_eq!(fragments.cues("die mühle", ""), [""; 0]);
    }
}
