//! From logits to the distribution of the next token. Drawing and scoring share it, so they agree.

use pulp::Arch;

use crate::Error;
use crate::compute::exp;

/// How a reply is drawn.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sampling {
    /// Divides the logits. At 0 the likeliest token is always taken.
    pub temperature: f64,
    /// Only the likeliest tokens that together reach this probability are drawn. 1 keeps all.
    pub top_p: f64,
    /// The most tokens in a reply, its end token included.
    pub max_tokens: usize,
}

impl Sampling {
    pub(crate) fn check(&self) -> Result<(), Error> {
        let reason = if !(self.temperature.is_finite() && self.temperature >= 0.0) {
            "temperature must be 0 or more"
        } else if !(0.0..=1.0).contains(&self.top_p) {
            "top_p must be between 0 and 1"
        } else if self.max_tokens == 0 {
            "max_tokens must be 1 or more"
        } else {
            return Ok(());
        };
        Err(Error::BadRequest { reason })
    }
}

/// A weight for each token, in proportion to its chance. The likeliest has weight 1.
pub(crate) struct Distribution {
    weights: Vec<f32>,
    total: f64,
}

/// Weights are summed in runs of this many, which vectorizes and lets a draw skip ahead.
const RUN: usize = 64;

impl Distribution {
    pub(crate) fn new(mut logits: Vec<f32>, sampling: Sampling) -> Result<Self, Error> {
        let sharpness = (1.0 / sampling.temperature.abs()) as f32;
        let total = Arch::new().dispatch(
            #[inline(always)]
            || weigh(&mut logits, sharpness),
        )?;
        let mut distribution = Self { weights: logits, total };
        if sampling.top_p < 1.0 {
            distribution.keep_nucleus(sampling.top_p);
        }
        Ok(distribution)
    }

    /// The token at `quantile`, which lies in [0, 1).
    pub(crate) fn draw(&self, quantile: f64) -> u32 {
        let mut left = quantile * self.total;
        for (index, run) in self.weights.chunks(RUN).enumerate() {
            let run_total = sum(run);
            if left >= run_total {
                left -= run_total;
                continue;
            }
            for (offset, &weight) in run.iter().enumerate() {
                left -= f64::from(weight);
                if left < 0.0 {
                    return (index * RUN + offset) as u32;
                }
            }
        }
        // Rounding can leave a sliver past the last token.
        self.weights.iter().rposition(|&weight| weight > 0.0).unwrap_or(0) as u32
    }

    /// The logarithm of the chance of drawing any of `tokens`.
    pub(crate) fn log_probability(&self, tokens: &[u32]) -> f64 {
        let weight: f64 = tokens.iter().map(|&token| f64::from(self.weights[token as usize])).sum();
        (weight / self.total).ln()
    }

    fn keep_nucleus(&mut self, top_p: f64) {
        // Tokens lighter than this cannot fill the excluded tail even together, so need no sorting.
        let floor = ((1.0 - top_p) * self.total / self.weights.len() as f64 / 2.0) as f32;
        let mut candidates: Vec<(usize, f32)> = (self.weights.iter().copied().enumerate())
            .filter(|&(_, weight)| weight >= floor)
            .collect();
        candidates.sort_by(|a, b| b.1.total_cmp(&a.1));
        let wanted = top_p * self.total;
        self.weights.fill(0.0);
        self.total = 0.0;
        for (token, weight) in candidates {
            self.weights[token] = weight;
            self.total += f64::from(weight);
            if self.total >= wanted {
                break;
            }
        }
    }
}

/// Turns logits into weights and returns their total. `sharpness` is 1 / temperature.
#[inline(always)]
fn weigh(logits: &mut [f32], sharpness: f32) -> Result<f64, Error> {
    if !logits.iter().fold(true, |finite, logit| finite & logit.is_finite()) {
        return Err(Error::NotANumber);
    }
    let mut highest = [f32::MIN; RUN];
    for run in logits.chunks(RUN) {
        for (highest, &logit) in highest.iter_mut().zip(run) {
            *highest = highest.max(logit);
        }
    }
    let highest = highest.into_iter().fold(f32::MIN, f32::max);
    if sharpness.is_infinite() {
        let best = logits.iter().position(|&logit| logit == highest).unwrap_or(0);
        logits.fill(0.0);
        logits[best] = 1.0;
        return Ok(1.0);
    }
    for logit in logits.iter_mut() {
        *logit = exp((*logit - highest) * sharpness);
    }
    Ok(sum(logits))
}

#[inline(always)]
fn sum(weights: &[f32]) -> f64 {
    let mut lanes = [0.0; 8];
    let (whole, rest) = weights.as_chunks::<8>();
    for chunk in whole {
        for (lane, &weight) in lanes.iter_mut().zip(chunk) {
            *lane += f64::from(weight);
        }
    }
    lanes.into_iter().chain(rest.iter().map(|&weight| f64::from(weight))).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chances(base: &[f32], temperature: f64, top_p: f64) -> Vec<f64> {
        let logits = base.iter().map(|chance| chance.ln()).collect();
        let sampling = Sampling { temperature, top_p, max_tokens: 1 };
        let distribution = Distribution::new(logits, sampling).unwrap();
        (0..base.len() as u32)
            .map(|token| (distribution.log_probability(&[token]).exp() * 1e4).round() / 1e4)
            .collect()
    }

    #[test]
    fn temperature_and_top_p_reshape_the_chances() {
        let base = [0.2, 0.5, 0.3];
        assert_eq!(chances(&base, 1.0, 1.0), [0.2, 0.5, 0.3]);
        assert_eq!(chances(&base, 0.5, 1.0), [0.1053, 0.6579, 0.2368]);
        assert_eq!(chances(&base, 1.0, 0.7), [0.0, 0.625, 0.375]);
        assert_eq!(chances(&base, 0.5, 0.6), [0.0, 1.0, 0.0]);
        assert_eq!(chances(&base, 1.0, 0.0), [0.0, 1.0, 0.0]);
        assert_eq!(chances(&base, 0.0, 1.0), [0.0, 1.0, 0.0]);
        assert_eq!(chances(&base, 1e-300, 1.0), [0.0, 1.0, 0.0]);
    }

    #[test]
    fn each_token_is_drawn_as_often_as_it_is_scored() {
        const DRAWS: usize = 20_000;
        let mut random = fastrand::Rng::with_seed(1);
        let logits = (0..203).map(|_| random.f32() * 6.0).collect();
        let sampling = Sampling { temperature: 0.8, top_p: 0.9, max_tokens: 1 };
        let distribution = Distribution::new(logits, sampling).unwrap();
        let mut counts = [0.0; 203];
        for step in 0..DRAWS {
            counts[distribution.draw(step as f64 / DRAWS as f64) as usize] += 1.0;
        }
        for (token, count) in counts.into_iter().enumerate() {
            let expected = distribution.log_probability(&[token as u32]).exp() * DRAWS as f64;
            assert!((count - expected).abs() <= 1.0, "{token}: {count} for {expected}");
            assert!(expected > 0.0 || count == 0.0);
        }
    }
}
