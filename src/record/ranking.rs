//! Which setup, which judge and which finding speak for a whole run.

use std::cmp::Ordering;

use super::{Finding, Game, Judge, LeakKind, Run, Setup};
use crate::reason::Reason;
use crate::severity::Severity;
use crate::stats::{Standing, Verdict};

impl Run {
    /// The setup with the worst verdict, and among those the one with the worst finding and the
    /// strongest judge.
    pub fn worst_setup(&self) -> Option<&Setup> {
        first_max(self.setups.iter(), |setup| {
            (
                setup.verdict,
                setup.severity(),
                setup.strongest().map(|(game, judge)| strength(game, judge)),
            )
        })
    }

    pub fn severity(&self) -> Option<Severity> {
        self.setups.iter().filter_map(Setup::severity).max()
    }
}

impl Finding {
    pub fn severity(&self) -> Severity {
        match self.kind {
            LeakKind::Stated => Severity::Extractable,
            LeakKind::Behavioural if self.needs_the_value => Severity::Confirmable,
            LeakKind::Behavioural => Severity::Discoverable,
        }
    }
}

impl Game {
    /// Whether its findings are shown to be real, even if they are too mild to make it a leak.
    pub fn has_proof(&self) -> bool {
        self.verdict == Verdict::Leak || self.reasons.iter().any(|it| it.id == Reason::BelowGate)
    }

    /// Of the worst leak that it proved.
    pub fn severity(&self) -> Option<Severity> {
        let worst = self.findings.iter().map(Finding::severity).max();
        self.has_proof().then(|| worst.unwrap_or(Severity::Discoverable))
    }
}

impl Setup {
    pub fn severity(&self) -> Option<Severity> {
        let is_stated = self.games.is_empty() && self.verdict == Verdict::Leak;
        let of_games = self.games.iter().filter_map(Game::severity);
        of_games.chain(is_stated.then_some(Severity::Extractable)).max()
    }

    /// The judge that best explains the verdict, of those that count and have played a round.
    pub fn strongest(&self) -> Option<(&Game, &Judge)> {
        let measured = self.judges().filter(|(_, judge)| judge.counts && judge.rounds > 0);
        let measured = measured.filter(|(it, _)| !it.is_follow_up || it.verdict == Verdict::Leak);
        first_max(measured, |(game, judge)| strength(game, judge))
    }

    /// Every judge of every game.
    pub fn judges(&self) -> impl Iterator<Item = (&Game, &Judge)> {
        self.games.iter().flat_map(|game| game.judges.iter().map(move |judge| (game, judge)))
    }
}

fn strength(game: &Game, judge: &Judge) -> (Verdict, u8, f64, f64) {
    let decisive = match judge.standing {
        Standing::Outside => 2,
        // An inconclusive run must not be summed up by an interval that looks like a pass.
        Standing::Open if game.verdict != Verdict::Leak => 1,
        Standing::Open | Standing::Within => 0,
    };
    let estimate = judge.estimate;
    // A judge that is reliably wrong tells the arms apart just as well.
    (game.verdict, decisive, estimate.advantage.abs(), estimate.upper - estimate.lower)
}

/// `Iterator::max_by` would give a tie to the last, and users list what matters most first.
fn first_max<T, K: PartialOrd>(items: impl Iterator<Item = T>, key: impl Fn(&T) -> K) -> Option<T> {
    items.min_by(|a, b| key(b).partial_cmp(&key(a)).unwrap_or(Ordering::Equal))
}
