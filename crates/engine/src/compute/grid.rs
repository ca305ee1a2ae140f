//! Activations, laid out for the kernels, and the arithmetic that they share.

use pulp::Simd;

/// The numbers in one cache line, which is also the widest vector register.
pub(crate) const LANES: usize = 16;

#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Line(pub(super) [f32; LANES]);

impl Line {
    /// A line is `LANES / S::F32_LANES` vectors; this is one of them.
    #[inline(always)]
    pub(super) fn vector<S: Simd>(&self, part: usize) -> S::f32s {
        S::as_simd_f32s(&self.0).0[part]
    }

    #[inline(always)]
    pub(super) fn set_vector<S: Simd>(&mut self, part: usize, vector: S::f32s) {
        S::as_mut_simd_f32s(&mut self.0).0[part] = vector;
    }
}

/// A row of numbers for each token, stored as strips: `LANES` columns of every row, then the next.
///
/// Threads that compute different columns then own disjoint slices, and a product's result is
/// already packed as the next product's input.
pub(crate) struct Grid {
    pub(super) rows: usize,
    width: usize,
    /// Padded to an even number of strips, because a product writes two at a time.
    pub(super) lines: Vec<Line>,
}

impl Grid {
    pub(super) fn zeros(rows: usize, width: usize) -> Self {
        let strips = width.next_multiple_of(2 * LANES) / LANES;
        Self { rows, width, lines: vec![Line::default(); strips * rows] }
    }

    pub(crate) fn row(&self, row: usize) -> Vec<f32> {
        let mut values = vec![0.0; self.width.next_multiple_of(LANES)];
        self.read(row, 0, &mut values);
        values.truncate(self.width);
        values
    }

    /// Copies whole lines of a row, from `column` on.
    pub(super) fn read(&self, row: usize, column: usize, values: &mut [f32]) {
        for (strip, values) in values.as_chunks_mut().0.iter_mut().enumerate() {
            *values = self.lines[(column / LANES + strip) * self.rows + row].0;
        }
    }

    pub(super) fn write(&mut self, row: usize, column: usize, values: &[f32]) {
        for (strip, values) in values.as_chunks().0.iter().enumerate() {
            self.lines[(column / LANES + strip) * self.rows + row].0 = *values;
        }
    }

    /// RMS normalisation of each row.
    pub(super) fn normalized(&self, gains: &[f32], epsilon: f32) -> Self {
        let mut result = Self::zeros(self.rows, self.width);
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || {
                let mut squares = vec![Line::default(); self.rows];
                for strip in self.lines.chunks_exact(self.rows) {
                    for (sum, line) in squares.iter_mut().zip(strip) {
                        sum.0 = std::array::from_fn(|i| sum.0[i] + line.0[i] * line.0[i]);
                    }
                }
                let scales: Vec<f32> = (squares.iter())
                    .map(|sum| sum.0.iter().sum::<f32>() / self.width as f32)
                    .map(|mean| (mean + epsilon).sqrt().recip())
                    .collect();
                let strips = self.lines.chunks_exact(self.rows).zip(gains.as_chunks::<LANES>().0);
                for (out, (strip, gains)) in result.lines.chunks_exact_mut(self.rows).zip(strips) {
                    for ((out, line), scale) in out.iter_mut().zip(strip).zip(&scales) {
                        out.0 = std::array::from_fn(|i| line.0[i] * scale * gains[i]);
                    }
                }
            },
        );
        result
    }
}

/// Asks the CPU to bring the line at `address` into its cache.
#[inline(always)]
#[allow(unsafe_code)]
pub(super) fn prefetch<T>(address: *const T) {
    // SAFETY: every x86-64 has this instruction. It is only a hint, which neither reads nor
    // faults, so any address will do.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// eˣ without branches or calls, so that loops over it vectorize. Zero below −87.
#[inline(always)]
pub(crate) fn exp(x: f32) -> f32 {
    // Adding 1.5 × 2²³ rounds to an integer and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    // ln 2 in two parts; multiples of the first are exact.
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
    let bounded = x.clamp(-87.0, 88.0);
    let rounded = bounded * std::f32::consts::LOG2_E + ROUNDER;
    let power = rounded - ROUNDER;
    let rest = bounded - power * LN_2_HIGH - power * LN_2_LOW;
    let mut series = 1.0 / 5040.0;
    for coefficient in [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series * rest + coefficient;
    }
    let two_to_the_power = f32::from_bits(rounded.to_bits().wrapping_add(127) << 23);
    if x < -87.0 { 0.0 } else { series * two_to_the_power }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_is_accurate_to_rounding() {
        for step in -8700..8800 {
            let x = step as f32 / 100.0;
            let error = f64::from(exp(x)) / f64::from(x).exp() - 1.0;
            assert!(error.abs() < 3e-7, "{x}: {error}");
        }
        assert_eq!(exp(0.0), 1.0);
        assert_eq!(exp(f32::NEG_INFINITY), 0.0);
        assert!(exp(f32::NAN).is_nan());
    }
}
