//! One judge's rounds, and what they show under a rule.

use super::betting::Scores;
use super::fixed::{Sample, difference_bounds};
use super::{Decisions, Estimate, Rule, Standing, Stopping};
use crate::trial::{Arm, Arms, Decision};

/// How far ahead [`Tally::rounds_until`] looks.
const HORIZON: u32 = 100_000;

/// One judge's decisions, round by round. None is a void trial.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    table: Arms<Decisions>,
    /// For each arm, how often the judge named it in rounds with both decisions.
    named: Arms<Named>,
    /// Rounds with a void trial on either arm.
    void: u32,
}

/// Rounds by the trials in which the judge named one arm.
#[derive(Clone, Copy, Debug, Default)]
struct Named {
    only_rightly: u32,
    only_wrongly: u32,
    both: u32,
    neither: u32,
}

impl Tally {
    pub fn add(&mut self, round: Arms<Option<Decision>>) {
        for arm in Arm::BOTH {
            self.table[arm].add(round[arm]);
        }
        if round.original.is_none() || round.sanitized.is_none() {
            self.void += 1;
            return;
        }
        for side in Arm::BOTH {
            let named_on = |arm: Arm| round[arm] == Some(side.into());
            let named = &mut self.named[side];
            *match (named_on(side), named_on(side.other())) {
                (true, false) => &mut named.only_rightly,
                (false, true) => &mut named.only_wrongly,
                (true, true) => &mut named.both,
                (false, false) => &mut named.neither,
            } += 1;
        }
    }

    /// Void ones included.
    pub fn rounds(&self) -> u32 {
        self.table.original.trials()
    }

    pub fn table(&self) -> Arms<Decisions> {
        self.table
    }

    pub fn estimate(&self, rule: &Rule) -> Estimate {
        self.estimate_on(Arm::Original, rule)
    }

    /// The same statistic taken on "decided sanitized", positive for a judge that is right.
    pub fn mirror(&self, rule: &Rule) -> Estimate {
        self.estimate_on(Arm::Sanitized, rule)
    }

    /// Cheap enough to ask after every round: it solves for no bound.
    pub fn standing(&self, rule: &Rule) -> Standing {
        match rule.stopping {
            Stopping::Fixed { rounds } if self.rounds() < rounds => Standing::Open,
            Stopping::Fixed { .. } => {
                Standing::of(self.estimate(rule), self.mirror(rule), rule.threshold)
            }
            Stopping::Sequential { .. } => {
                let [within, outside] = landmarks(rule);
                let rule_out = |mean| move |scores: &Scores| scores.rules_out(mean, rule.level);
                let [original, sanitized] = Arm::BOTH.map(|side| self.scores(side));
                if original.iter().any(rule_out(outside)) {
                    Standing::Outside
                } else if original.iter().chain(&sanitized).all(rule_out(within)) {
                    Standing::Within
                } else {
                    Standing::Open
                }
            }
        }
    }

    /// How many more rounds like those so far would bring it to `goal`, if 100,000 would. At a
    /// fixed size it is the rounds still to play, whatever the goal.
    pub fn rounds_until(&self, goal: Standing, rule: &Rule) -> Option<u32> {
        if let Stopping::Fixed { rounds } = rule.stopping {
            return Some(rounds.saturating_sub(self.rounds()));
        }
        if self.rounds() == 0 {
            return None;
        }
        let [within, outside] = landmarks(rule);
        let until = |mean, scores: &Scores| scores.rounds_to_rule_out(mean, rule.level, HORIZON);
        let [original, sanitized] = Arm::BOTH.map(|side| self.scores(side));
        match goal {
            Standing::Outside => original.iter().filter_map(|scores| until(outside, scores)).min(),
            Standing::Within => (original.iter().chain(&sanitized))
                .try_fold(0, |most, scores| Some(most.max(until(within, scores)?))),
            Standing::Open => (self.standing(rule) == Standing::Open).then_some(0),
        }
    }

    fn estimate_on(&self, side: Arm, rule: &Rule) -> Estimate {
        let (lower, upper) = match rule.stopping {
            Stopping::Sequential { .. } => {
                let [lower, negated] =
                    self.scores(side).map(|scores| scores.lower_bound(rule.level, landmarks(rule)));
                (lower, -negated)
            }
            Stopping::Fixed { .. } => {
                let named = self.named[side];
                let [right, wrong] = [named.only_rightly, named.only_wrongly].map(|only| Sample {
                    hits: only + named.both,
                    doubtful: self.void,
                    trials: self.rounds(),
                });
                difference_bounds(right, wrong, rule.level)
            }
        };
        Estimate::new(&self.table, side, lower, upper)
    }

    /// The scores behind the lower bound and the negated upper one. A void round loses in both.
    fn scores(&self, side: Arm) -> [Scores; 2] {
        let Named { only_rightly, only_wrongly, both, neither } = self.named[side];
        let decided = Scores { wins: only_rightly, ties: both + neither, losses: only_wrongly };
        [decided, decided.negated()].map(|it| Scores { losses: it.losses + self.void, ..it })
    }
}

impl Rule {
    /// The rounds that a judge needs to reach `goal`: one that is always right for `Outside`, and one
    /// that abstains otherwise.
    pub fn least_rounds(&self, goal: Standing) -> u32 {
        let mut tally = Tally::default();
        let decision =
            |arm: Arm| if goal == Standing::Outside { arm.into() } else { Decision::Unsure };
        tally.add(Arms::from_fn(|arm| Some(decision(arm))));
        let most = self.stopping.most_rounds();
        tally.rounds_until(goal, self).map_or(most, |more| most.min(more + 1))
    }
}

/// What a lower bound must reach for its interval to be within the threshold, and to be outside it.
fn landmarks(rule: &Rule) -> [f64; 2] {
    [-rule.threshold, rule.threshold.next_up()]
}
