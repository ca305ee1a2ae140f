//! Seeded audits of judges whose true advantage equals the threshold, where both a leak and a pass
//! are wrong verdicts.

use super::{Rule, Standing, Stopping, Tally};
use crate::trial::{Arm, Arms, Decision};

const LEVEL: f64 = 0.05;
const THRESHOLD: f64 = 0.1;
const AUDITS: u32 = 300;

#[derive(Clone, Copy, Debug)]
struct Judge {
    /// The chance of "original" on each arm. Otherwise the judge is unsure.
    rates: Arms<f64>,
    voids: Voids,
}

/// Which trials lose their decision. The last two would bias a count that left them out.
#[derive(Clone, Copy, Debug)]
enum Voids {
    Never,
    AtRandom,
    HidingHits,
    HidingMisses,
}

impl Judge {
    fn decide(self, arm: Arm, rng: &mut fastrand::Rng) -> Option<Decision> {
        let hit = rng.f64() < self.rates[arm];
        let void_rate = match (self.voids, arm, hit) {
            (Voids::AtRandom, ..) => 0.01,
            (Voids::HidingHits, Arm::Original, true) => 0.5,
            (Voids::HidingMisses, Arm::Original, false) => 0.5,
            _ => 0.0,
        };
        (rng.f64() >= void_rate).then_some(if hit { Decision::Original } else { Decision::Unsure })
    }

    /// The shares of audits that end as a leak and as a pass, looking after every round.
    fn verdicts(self, stopping: Stopping, rounds: u32) -> [f64; 2] {
        let rule = Rule { stopping, level: LEVEL, threshold: THRESHOLD };
        let mut rng = fastrand::Rng::with_seed(2);
        let audit = |_| {
            let mut tally = Tally::default();
            (0..rounds).find_map(|_| {
                tally.add(Arms::from_fn(|arm| self.decide(arm, &mut rng)));
                Some(tally.standing(&rule)).filter(|standing| *standing != Standing::Open)
            })
        };
        let ends: Vec<_> = (0..AUDITS).map(audit).collect();
        [Standing::Outside, Standing::Within].map(|standing| {
            ends.iter().filter(|end| **end == Some(standing)).count() as f64 / f64::from(AUDITS)
        })
    }
}

fn judge(original: f64, sanitized: f64, voids: Voids) -> Judge {
    Judge { rates: Arms { original, sanitized }, voids }
}

fn assert_rarely_wrong(stopping: Stopping, rounds: u32) {
    for judge in [
        judge(0.1, 0.0, Voids::Never),
        judge(0.55, 0.45, Voids::Never),
        judge(0.1, 0.2, Voids::Never),
        judge(0.1, 0.0, Voids::AtRandom),
        judge(0.1, 0.0, Voids::HidingHits),
        judge(0.55, 0.45, Voids::HidingMisses),
    ] {
        let shares = judge.verdicts(stopping, rounds);
        assert!(shares.iter().all(|share| *share <= LEVEL), "{judge:?}: {shares:?}");
    }
}

#[test]
fn a_sequential_audit_is_wrong_no_more_often_than_its_level() {
    assert_rarely_wrong(Stopping::Sequential { max_rounds: 400 }, 400);
}

#[test]
fn a_fixed_size_audit_is_wrong_no_more_often_than_its_level() {
    for rounds in [40, 400] {
        assert_rarely_wrong(Stopping::Fixed { rounds }, rounds);
    }
}

#[test]
fn the_simulation_catches_peeking_at_a_fixed_size_interval() {
    let [leaks, _] = judge(0.55, 0.45, Voids::Never).verdicts(Stopping::Fixed { rounds: 1 }, 400);
    assert!(leaks > LEVEL, "{leaks}");
}

#[test]
fn a_sequential_audit_settles_judges_far_from_the_threshold() {
    let stopping = Stopping::Sequential { max_rounds: 400 };
    assert!(judge(0.4, 0.0, Voids::AtRandom).verdicts(stopping, 400)[0] > 0.99);
    assert!(judge(0.0, 0.0, Voids::AtRandom).verdicts(stopping, 400)[1] > 0.99);
}
