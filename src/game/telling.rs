//! Whether a judge needed the exact value in the question to tell the arms apart.

use std::collections::BTreeMap;

use crate::stats::SignTest;

/// The chance of calling a leak discoverable on this evidence when it is only confirmable.
const LEVEL: f64 = 0.01;

/// Which arm a judge's evidence favoured, by what the question held.
#[derive(Default)]
pub(super) struct Telling {
    /// Questions that held a value too unlikely to guess.
    informed: SignTest,
    /// The others, by the secret that they were aimed at.
    uninformed: BTreeMap<Option<usize>, SignTest>,
}

impl Telling {
    /// `margin` is above 0 if the judge leaned to the original more on that arm than on the twin's.
    pub fn add(&mut self, is_informed: bool, aim: Option<usize>, margin: i32) {
        if is_informed { &mut self.informed } else { self.uninformed.entry(aim).or_default() }
            .add(margin);
    }

    /// Whether a leak of `secret`, or of no one secret, showed only to those who had the value.
    pub fn needs_the_value(&self, secret: Option<usize>) -> bool {
        let is_relevant = |aim: &Option<usize>| secret.is_none() || aim.is_none() || *aim == secret;
        let tests = self.uninformed.iter().filter(|(aim, _)| is_relevant(aim)).map(|it| it.1);
        let uninformed = tests.fold(SignTest::default(), |sum, test| SignTest {
            wins: sum.wins + test.wins,
            losses: sum.losses + test.losses,
        });
        self.informed.either_way().rejects(LEVEL) && !uninformed.either_way().rejects(LEVEL)
    }
}
