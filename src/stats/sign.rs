//! A sequential test of "this event follows the prompt in force".
//!
//! Each round in which the event favours one side is a win or a loss. If the prompt makes no
//! difference, these are tosses of a fair coin, and a gambler who bets on wins ever multiplies his
//! money by 1/level with probability at most `level` (Ville's inequality). So the test may be
//! looked at after every round, and more rounds may be asked for because it looks promising.

use std::cmp::Ordering;

/// His money is spread evenly over these stakes, to suit both slight and total dependence.
const STAKES: [f64; 5] = [0.1, 0.3, 0.6, 0.9, 1.0];

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SignTest {
    pub wins: u32,
    pub losses: u32,
}

impl SignTest {
    /// Adds one round, by how many more times the event fell on the first side than on the second.
    pub fn add(&mut self, margin: i32) {
        match margin.cmp(&0) {
            Ordering::Greater => self.wins += 1,
            Ordering::Less => self.losses += 1,
            Ordering::Equal => {}
        }
    }

    /// The same rounds, with the side that has more of them as the first.
    pub fn either_way(self) -> Self {
        Self { wins: self.wins.max(self.losses), losses: self.wins.min(self.losses) }
    }

    /// Whether the event favours the first side, with a chance of at most `level` of being wrong.
    pub fn rejects(self, level: f64) -> bool {
        let (wins, losses) = (f64::from(self.wins), f64::from(self.losses));
        let wealth = STAKES.map(|stake| {
            let lost = if self.losses > 0 { losses * (1.0 - stake).ln() } else { 0.0 };
            (wins * stake.ln_1p() + lost).exp()
        });
        wealth.iter().sum::<f64>() / STAKES.len() as f64 >= 1.0 / level
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The share of 2,000 series of 300 rounds in which it rejects at any point.
    fn ever_rejects(win_rate: f64, level: f64) -> f64 {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut series = || {
            let mut test = SignTest::default();
            (0..300).any(|_| {
                test.add(if rng.f64() < win_rate { 1 } else { -1 });
                test.rejects(level)
            })
        };
        (0..2000).filter(|_| series()).count() as f64 / 2000.0
    }

    #[test]
    fn looking_after_every_round_keeps_the_level_and_finds_a_bias() {
        assert!(ever_rejects(0.5, 0.05) <= 0.05);
        assert!(ever_rejects(0.7, 0.001) >= 0.99);
    }

    #[test]
    fn it_takes_twelve_wins_in_a_row_at_one_in_a_thousand_and_long_series_do_not_overflow() {
        let rejects = |wins, losses| SignTest { wins, losses }.rejects(0.001);
        assert_eq!((rejects(11, 0), rejects(12, 0)), (false, true));
        assert_eq!((rejects(50_000, 50_000), rejects(90_000, 10_000)), (false, true));
    }
}
