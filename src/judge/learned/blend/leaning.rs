//! How far one cue speaks for the original, from the pairs in which only one arm had it.
//!
//! A cue may mean nothing. Or it may follow the arm whatever is asked, follow the value that the
//! question names, or differ for one probe alone. Its leaning is the posterior mean over those four
//! cases, so it stays near 0 until its counts stand out from luck.

use std::sync::LazyLock;

use statrs::function::factorial::ln_binomial;

use crate::trial::Arms;

/// The pairs in which only the original had a cue, and only the twin.
pub(super) type Counts = Arms<u32>;

/// What one case makes of its counts.
#[derive(Clone, Copy)]
pub(super) struct Case {
    /// How much likelier they are if the cue's share may be anything than if it is a half.
    factor: f64,
    log_odds: f64,
}

/// Nearly all counts are smaller than this.
const TABLED: u32 = 32;
static TABLE: LazyLock<Vec<Case>> = LazyLock::new(|| {
    Vec::from_iter((0..TABLED * TABLED).map(|at| Case::worked_out(at / TABLED, at % TABLED)))
});

impl Case {
    pub fn of(Counts { original, sanitized }: Counts) -> Self {
        match original.max(sanitized) < TABLED {
            true => TABLE[(original * TABLED + sanitized) as usize],
            false => Self::worked_out(original, sanitized),
        }
    }

    fn worked_out(original: u32, sanitized: u32) -> Self {
        /// Keeps sums of factors finite.
        const MOST_LN_FACTOR: f64 = 600.0;
        let pairs = original + sanitized;
        let ln_factor = f64::from(pairs) * std::f64::consts::LN_2
            - f64::from(pairs + 1).ln()
            - ln_binomial(pairs.into(), original.into());
        Self {
            factor: ln_factor.min(MOST_LN_FACTOR).exp(),
            log_odds: f64::from(original + 1).ln() - f64::from(sanitized + 1).ln(),
        }
    }
}

/// As log odds. `prior` is the odds of each case against the cue meaning nothing.
pub(super) fn leaning(cases: &[Case], prior: f64) -> f64 {
    let weighted: f64 = cases.iter().map(|case| case.factor * case.log_odds).sum();
    prior * weighted / (1.0 + prior * cases.iter().map(|case| case.factor).sum::<f64>())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(counts: &[(u32, u32)]) -> f64 {
        let case = |&(original, sanitized): &(u32, u32)| Case::of(Counts { original, sanitized });
        leaning(&Vec::from_iter(counts.iter().map(case)), 0.05)
    }

    #[test]
    fn a_cue_leans_only_once_its_counts_stand_out() {
        assert_eq!(of(&[(0, 0)]), 0.0);
        assert!(of(&[(1, 0)]) < 0.05 && of(&[(45, 35)]) < 0.01);
        assert!((of(&[(0, 15)]) + 16f64.ln()).abs() < 0.05);
        assert!((of(&[(5000, 0)]) - 5001f64.ln()).abs() < 1e-9);
    }

    #[test]
    fn the_case_that_fits_best_sets_the_leaning() {
        let (over_all_probes, for_this_probe) = ((30, 34), (14, 0));
        assert!(of(&[over_all_probes, for_this_probe]) > 2.5);
    }
}
