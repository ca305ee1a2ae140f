//! The blend's record. Before it learns from a pair, it bets on which answer is the original.
//!
//! If the arms are alike every bet is fair, so by Ville's inequality its capital grows n-fold at
//! most one time in n, however many cues it has seen and however often that is checked.

/// The odds that a cue means something: low where a few words give a leak away, and high where the
/// whole wording shifts. Each adds more noise than the one before where most cues mean nothing.
pub(super) const PRIORS: [f64; 3] = [0.003, 0.03, 0.2];
/// Cues that come together, as the words of a sentence do, each count the same evidence.
pub(super) const SCALES: [f64; 4] = [0.07, 0.2, 0.4, 0.7];

/// One way to turn counts into log odds.
#[derive(Clone, Copy)]
pub(super) struct Model {
    pub prior: f64,
    pub scale: f64,
}

/// How much more the original's answer speaks for the original than the twin's does.
#[derive(Clone, Copy)]
pub(super) struct Lead {
    pub by_cues: f64,
    pub by_statements: f64,
}

impl Lead {
    fn log_odds(self, scale: f64) -> f64 {
        scale * self.by_cues + self.by_statements
    }

    /// The log of what a bet on it multiplies the capital by.
    pub fn gain(self, scale: f64) -> f64 {
        /// The most of its capital that one bet can lose.
        const STAKE: f64 = 0.95;
        (STAKE * (self.log_odds(scale) / 2.0).tanh()).ln_1p()
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Record {
    pub pairs: u32,
    pub right: u32,
    pub wrong: u32,
    ln_capital: f64,
    /// The part of that from pairs in which an answer states something of its prompt.
    ln_capital_stated: f64,
}

impl Record {
    pub fn rests_on_statements(&self) -> bool {
        2.0 * self.ln_capital_stated > self.ln_capital
    }
}

/// Each model bets for itself.
#[derive(Default)]
pub(super) struct Bets([[Record; SCALES.len()]; PRIORS.len()]);

impl Bets {
    pub fn settle(&mut self, leads: [Lead; PRIORS.len()], is_stated: bool) {
        for (records, lead) in self.0.iter_mut().zip(leads) {
            for (record, scale) in records.iter_mut().zip(SCALES) {
                let gain = lead.gain(scale);
                record.ln_capital += gain;
                record.ln_capital_stated += if is_stated { gain } else { 0.0 };
                record.pairs += 1;
                record.right += u32::from(gain > 0.0);
                record.wrong += u32::from(gain < 0.0);
            }
        }
    }

    pub fn richest(&self) -> (Model, Record) {
        let mut richest = (Model { prior: PRIORS[0], scale: SCALES[0] }, self.0[0][0]);
        for (records, prior) in self.0.into_iter().zip(PRIORS) {
            for (record, scale) in records.into_iter().zip(SCALES) {
                if record.ln_capital > richest.1.ln_capital {
                    richest = (Model { prior, scale }, record);
                }
            }
        }
        richest
    }

    /// The log of the models' mean capital.
    pub fn evidence(&self) -> f64 {
        let (most, all) = (self.richest().1.ln_capital, self.0.as_flattened());
        let sum: f64 = all.iter().map(|record| (record.ln_capital - most).exp()).sum();
        most + (sum / all.len() as f64).ln()
    }
}
