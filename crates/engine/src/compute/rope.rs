//! Rotary position embeddings, in the half-split layout of transformers' checkpoints.

use std::f32::consts::TAU;

use crate::load::{Config, RopeScaling};

/// The angle by which each pair of a head's numbers turns from one position to the next.
pub(super) struct Rope(Vec<f32>);

/// The sine and cosine for each pair at one position.
pub(super) struct Rotation(Vec<(f32, f32)>);

impl Rope {
    pub(super) fn new(config: &Config) -> Self {
        let frequencies = (0..config.head_size / 2)
            .map(|pair| config.rope_theta.powf(2.0 * pair as f32 / config.head_size as f32).recip())
            .map(|frequency| scaled(frequency, config.rope_scaling));
        Self(frequencies.collect())
    }

    pub(super) fn at(&self, position: usize) -> Rotation {
        Rotation(self.0.iter().map(|frequency| (position as f32 * frequency).sin_cos()).collect())
    }
}

fn scaled(frequency: f32, scaling: RopeScaling) -> f32 {
    match scaling {
        RopeScaling::None => frequency,
        RopeScaling::Linear { factor } => frequency / factor,
        // Slow pairs are slowed by the factor, fast ones are kept, and those between are blended.
        RopeScaling::Llama3 {
            factor,
            low_freq_factor,
            high_freq_factor,
            original_max_position_embeddings,
        } => {
            let turns = original_max_position_embeddings * frequency / TAU;
            let kept =
                ((turns - low_freq_factor) / (high_freq_factor - low_freq_factor)).clamp(0.0, 1.0);
            (1.0 - kept) * frequency / factor + kept * frequency
        }
    }
}

impl Rotation {
    pub(super) fn turn(&self, head: &mut [f32]) {
        let (first, second) = head.split_at_mut(self.0.len());
        for ((x, y), (sin, cos)) in first.iter_mut().zip(second).zip(&self.0) {
            (*x, *y) = (*x * cos - *y * sin, *y * cos + *x * sin);
        }
    }
}
