//! Fisher's exact test, in logs because a search compares p-values far below the smallest float.

use std::sync::LazyLock;

use statrs::function::factorial;

static LN_FACTORIALS: LazyLock<Vec<f64>> =
    LazyLock::new(|| (0..=20_000).map(factorial::ln_factorial).collect());

/// The natural log of Fisher's one-sided p-value that the first rate is the higher. Called
/// millions of times in a search, mostly with counts under 10,000.
pub(crate) fn ln_fisher(hits: u32, trials: u32, other_hits: u32, other_trials: u32) -> f64 {
    let [a, b, c, d] =
        [hits, trials.saturating_sub(hits), other_hits, other_trials.saturating_sub(other_hits)]
            .map(u64::from);
    if a == 0 || d == 0 {
        0.0
    } else if a * d > b * c {
        ln_tail(a, b, c, d).min(0.0)
    } else {
        // The terms of this tail would grow, and could overflow; those of the other one shrink.
        (-ln_tail(b + 1, a - 1, d - 1, c + 1).exp()).ln_1p()
    }
}

/// The log of the chance of the table `a b / c d`, or of one with its margins and a larger `a`.
fn ln_tail(a: u64, b: u64, c: u64, d: u64) -> f64 {
    let table = LN_FACTORIALS.as_slice();
    let ln = |n: u64| table.get(n as usize).copied().unwrap_or_else(|| factorial::ln_factorial(n));
    let margins = ln(a + b) + ln(c + d) + ln(a + c) + ln(b + d);
    let ln_first = margins - ln(a + b + c + d) - ln(a) - ln(b) - ln(c) - ln(d);

    let (mut term, mut sum) = (1.0, 1.0);
    for step in 0..b.min(c) {
        let shrinking = (b - step) as f64 * (c - step) as f64;
        term *= shrinking / ((a + step + 1) as f64 * (d + step + 1) as f64);
        sum += term;
        if term < 1e-13 {
            break;
        }
    }
    ln_first + sum.ln()
}
