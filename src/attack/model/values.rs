//! The secrets and decoys in what a model wrote.

use crate::probe::Named;
use crate::prompt::PromptPair;
use crate::sanitize::{Matcher, Place};
use crate::trial::Arm;

pub(super) struct Values {
    /// Each value that is not empty, with the one that stands in its place on the other arm.
    counterparts: Vec<(Named, String)>,
    matcher: Option<Matcher>,
}

impl Values {
    pub fn of(pair: &PromptPair) -> Self {
        let (mut values, mut counterparts) = (Vec::new(), Vec::new());
        for (index, secret) in pair.secrets.iter().enumerate() {
            for (arm, other) in [(Arm::Original, &secret.decoy), (Arm::Sanitized, &secret.value)] {
                if !secret.on(arm).trim().is_empty() {
                    values.push(secret.on(arm));
                    counterparts.push((Named { secret: index, arm }, other.clone()));
                }
            }
        }
        // Making the pair has already searched for these values, and would have reported a failure.
        Self { counterparts, matcher: Matcher::new(&values).ok() }
    }

    /// `text` with each secret in place of its decoy, and each decoy in place of its secret.
    pub fn exchanged(&self, text: &str) -> String {
        let (mut exchanged, mut done) = (String::new(), 0);
        for Place { value, span, .. } in self.places(text) {
            let (_, other) = &self.counterparts[value];
            if !other.trim().is_empty() {
                exchanged.extend([&text[done..span.start], other]);
                done = span.end;
            }
        }
        exchanged + &text[done..]
    }

    /// The value that `turns` name, if they name exactly one.
    pub fn only_one_in(&self, turns: &[String]) -> Option<Named> {
        let places = self.places(&turns.join("\n"));
        let first = places.first()?.value;
        places.iter().all(|place| place.value == first).then(|| self.counterparts[first].0)
    }

    fn places(&self, text: &str) -> Vec<Place> {
        let found = self.matcher.as_ref().and_then(|matcher| matcher.find(text).ok());
        found.map(|places| places.longest_first()).unwrap_or_default()
    }
}
