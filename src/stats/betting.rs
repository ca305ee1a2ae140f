//! A lower bound on the mean of rounds that score 1, 0 or −1, valid however often it is looked at.
//!
//! A gambler bets that the mean is above m. If it is not, his wealth is a nonnegative
//! supermartingale, and by Ville's inequality it ever reaches 2/level with probability at most
//! level/2. Averaging over fixed stakes keeps that true, and makes wealth depend on the counts
//! alone. These are the betting confidence sequences of Waudby-Smith and Ramdas (2024).

/// The stakes are the midpoints of this many equal parts of 0 to 1.
const STAKES: usize = 20;

/// Rounds that scored 1, 0 and −1.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Scores {
    pub wins: u32,
    pub ties: u32,
    pub losses: u32,
}

impl Scores {
    /// The upper bound is minus the lower bound of these.
    pub fn negated(self) -> Self {
        Self { wins: self.losses, ties: self.ties, losses: self.wins }
    }

    /// Whether a mean of `mean` or less is ruled out at the two-sided `level`.
    pub fn rules_out(self, mean: f64, level: f64) -> bool {
        self.ln_wealth(mean).is_some_and(|wealth| suffices(&wealth, 1.0, level))
    }

    /// The largest mean that is ruled out, or −1. The search tries the `landmarks` first, so the
    /// bound reaches one exactly when [`Scores::rules_out`] holds there, whatever the rounding.
    pub fn lower_bound(self, level: f64, landmarks: [f64; 2]) -> f64 {
        let (mut ruled_out, mut possible) = (-1.0, 1.0);
        let mut landmarks = landmarks.into_iter();
        while possible - ruled_out > 1e-10 {
            let landmark = landmarks.find(|mean| ruled_out < *mean && *mean < possible);
            let mean = landmark.unwrap_or((ruled_out + possible) / 2.0);
            if self.rules_out(mean, level) {
                ruled_out = mean;
            } else {
                possible = mean;
            }
        }
        ruled_out
    }

    /// How many more rounds in the same proportions would rule out `mean`, if `limit` would.
    pub fn rounds_to_rule_out(self, mean: f64, level: f64, limit: u32) -> Option<u32> {
        let wealth = self.ln_wealth(mean)?;
        let enough = |more: u32| suffices(&wealth, 1.0 + f64::from(more) / self.rounds(), level);
        if !enough(limit) {
            return None;
        }
        // Wealth starts at 1 and is convex in the number of rounds, so it crosses the bar once.
        let (mut fewest, mut most) = (0, limit);
        while fewest < most {
            let middle = fewest.midpoint(most);
            if enough(middle) {
                most = middle;
            } else {
                fewest = middle + 1;
            }
        }
        Some(most)
    }

    fn rounds(self) -> f64 {
        f64::from(self.wins) + f64::from(self.ties) + f64::from(self.losses)
    }

    /// The log of each stake's wealth. None unless the scores average above `mean`, since no
    /// stake has then gained.
    fn ln_wealth(self, mean: f64) -> Option<[f64; STAKES]> {
        let [wins, ties, losses] = [self.wins, self.ties, self.losses].map(f64::from);
        (wins - losses > mean * self.rounds()).then(|| {
            std::array::from_fn(|index| {
                let stake = (index as f64 + 0.5) / STAKES as f64;
                let (kept, payout) = (1.0 - stake, stake / (mean + 1.0));
                wins * (kept + 2.0 * payout).ln() + ties * (kept + payout).ln() + losses * kept.ln()
            })
        })
    }
}

/// Whether the average wealth reaches 2/`level` when every count is multiplied by `scale`.
fn suffices(ln_wealth: &[f64; STAKES], scale: f64, level: f64) -> bool {
    // An overflow to infinity gives the right answer too.
    let total: f64 = ln_wealth.iter().map(|ln| (ln * scale).exp()).sum();
    total / STAKES as f64 >= 2.0 / level
}
