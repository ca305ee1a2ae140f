//! Weights, packed once, and their product with a batch of activations.
//!
//! A matrix is cut into panels of 32 outputs. A panel holds, for each input in turn, the 32 weights
//! that it feeds, so the kernel reads memory straight through. bf16 weights stay bf16 and are
//! widened in registers, which is exact and halves the traffic that limits small batches.

use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use super::grid::{Grid, LANES, Line, exp, prefetch};

const PANEL: usize = 2 * LANES;

/// A tensor's numbers in row-major order.
pub(crate) enum Values {
    Bf16(Vec<u16>),
    F32(Vec<f32>),
}

impl Values {
    pub(crate) fn into_f32(self) -> Vec<f32> {
        match self {
            Self::Bf16(bits) => bits.into_iter().map(|bits| widen(bits.into())).collect(),
            Self::F32(values) => values,
        }
    }
}

/// The low half of `bits`, read as bf16.
fn widen(bits: u32) -> f32 {
    f32::from_bits(bits << 16)
}

/// The weights from one input to the outputs of one panel.
trait Entry: Sync {
    /// One vector of the panel's first strip and the matching vector of its second.
    fn vectors<S: Simd>(&self, simd: S, part: usize) -> [S::f32s; 2];
}

/// The first strip is in the low halves and the second in the high halves.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Bf16Pairs([u32; LANES]);

impl Entry for Bf16Pairs {
    #[inline(always)]
    fn vectors<S: Simd>(&self, simd: S, part: usize) -> [S::f32s; 2] {
        let pairs = S::as_simd_u32s(&self.0).0[part];
        let low = simd.wrapping_dyn_shl_u32s(pairs, simd.splat_u32s(16));
        let high = simd.and_u32s(pairs, simd.splat_u32s(0xFFFF_0000));
        [simd.transmute_f32s_u32s(low), simd.transmute_f32s_u32s(high)]
    }
}

impl Entry for [Line; 2] {
    #[inline(always)]
    fn vectors<S: Simd>(&self, _: S, part: usize) -> [S::f32s; 2] {
        [self[0].vector::<S>(part), self[1].vector::<S>(part)]
    }
}

enum Entries {
    Bf16(Vec<Bf16Pairs>),
    F32(Vec<[Line; 2]>),
}

pub(crate) struct Matrix {
    entries: Entries,
    bias: Vec<f32>,
    inputs: usize,
    outputs: usize,
}

impl Matrix {
    /// `values` has a row for each output, and `inputs` is a multiple of `LANES`.
    pub(crate) fn pack(values: &Values, outputs: usize, inputs: usize) -> Self {
        let entries = match values {
            Values::Bf16(bits) => Entries::Bf16(pack(bits, outputs, inputs, |[low, high]| {
                Bf16Pairs(std::array::from_fn(|i| u32::from(low[i]) | u32::from(high[i]) << 16))
            })),
            Values::F32(values) => {
                Entries::F32(pack(values, outputs, inputs, |strips| strips.map(Line)))
            }
        };
        Self { entries, bias: Vec::new(), inputs, outputs }
    }

    /// `bias` has a number for each output, or none.
    pub(crate) fn with_bias(self, bias: Vec<f32>) -> Self {
        Self { bias, ..self }
    }

    /// The weights of one output: in an embedding table, one token's vector.
    pub(super) fn row(&self, output: usize) -> Vec<f32> {
        let panel = output / PANEL * self.inputs..(output / PANEL + 1) * self.inputs;
        let (strip, lane) = (output % PANEL / LANES, output % LANES);
        match &self.entries {
            Entries::Bf16(all) => {
                all[panel].iter().map(|e| widen(e.0[lane] >> (16 * strip))).collect()
            }
            Entries::F32(all) => all[panel].iter().map(|e| e[strip].0[lane]).collect(),
        }
    }

    pub(super) fn apply(&self, input: &Grid) -> Grid {
        let mut output = Grid::zeros(input.rows, self.outputs);
        self.add_to(input, &mut output);
        output
    }

    pub(super) fn add_to(&self, input: &Grid, output: &mut Grid) {
        let panels = output.lines.par_chunks_mut(2 * input.rows).enumerate();
        panels.for_each(|(panel, output)| self.add_panel(Arch::new(), panel, input, output));
    }

    /// silu(gate · input) × (up · input), a panel at a time while both are in the cache.
    pub(super) fn gated(gate: &Self, up: &Self, input: &Grid) -> Grid {
        let arch = Arch::new();
        let mut output = Grid::zeros(input.rows, up.outputs);
        output.lines.par_chunks_mut(2 * input.rows).enumerate().for_each(|(panel, output)| {
            let mut gates = vec![Line::default(); output.len()];
            gate.add_panel(arch, panel, input, &mut gates);
            up.add_panel(arch, panel, input, output);
            arch.dispatch(
                #[inline(always)]
                || {
                    for (line, gates) in output.iter_mut().zip(&gates) {
                        for (value, gate) in line.0.iter_mut().zip(gates.0) {
                            *value *= gate / (1.0 + exp(-gate));
                        }
                    }
                },
            );
        });
        output
    }

    fn add_panel(&self, arch: Arch, panel: usize, input: &Grid, output: &mut [Line]) {
        let biases = self.bias.chunks(LANES).skip(2 * panel);
        for (strip, biases) in output.chunks_exact_mut(input.rows).zip(biases) {
            for line in strip {
                line.0.iter_mut().zip(biases).for_each(|(value, bias)| *value += bias);
            }
        }
        let range = panel * self.inputs..(panel + 1) * self.inputs;
        match &self.entries {
            Entries::Bf16(all) => arch.dispatch(Product { panel: &all[range], input, output }),
            Entries::F32(all) => arch.dispatch(Product { panel: &all[range], input, output }),
        }
    }
}

fn pack<T: Copy + Default + Sync, E: Send>(
    values: &[T],
    outputs: usize,
    inputs: usize,
    entry: impl Fn([[T; LANES]; 2]) -> E + Sync,
) -> Vec<E> {
    (0..outputs.div_ceil(PANEL) * inputs)
        .into_par_iter()
        .map(|index| {
            let (first, input) = (index / inputs * PANEL, index % inputs);
            let weight = |output| values.get(output * inputs + input).copied().unwrap_or_default();
            entry([first, first + LANES].map(|first| std::array::from_fn(|i| weight(first + i))))
        })
        .collect()
}

/// Adds `input` × `panel` to the two strips in `output`.
struct Product<'a, E> {
    panel: &'a [E],
    input: &'a Grid,
    output: &'a mut [Line],
}

impl<E: Entry> WithSimd for Product<'_, E> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        // A tile's sums, two vectors for each row, must all stay in registers.
        let tallest = if S::REGISTER_COUNT >= 32 { 12 } else { 6 };
        let rows = self.input.rows;
        let tiles = rows.div_ceil(tallest);
        // The first tile would wait for memory and the rest not use it, so together they fetch
        // the next panel at an even pace.
        let mut ahead = Prefetch {
            address: self.panel.as_ptr_range().end.cast(),
            stride: size_of::<E>().div_ceil(tiles * LANES / S::F32_LANES),
        };
        for tile in 0..tiles {
            let first = rows * tile / tiles;
            macro_rules! with_height {
                ($($height:literal)*) => {
                    match rows * (tile + 1) / tiles - first {
                        $($height if $height <= tallest => self.tile::<S, $height>(simd, first, &mut ahead),)*
                        _ => unreachable!("tiles have 1 to {tallest} rows"),
                    }
                };
            }
            with_height!(1 2 3 4 5 6 7 8 9 10 11 12);
        }
    }
}

impl<E: Entry> Product<'_, E> {
    #[inline(always)]
    fn tile<S: Simd, const HEIGHT: usize>(&mut self, simd: S, first: usize, ahead: &mut Prefetch) {
        let rows = self.input.rows;
        let (left, right) = self.output.split_at_mut(rows);
        let (left, right) = (&mut left[first..][..HEIGHT], &mut right[first..][..HEIGHT]);
        for part in 0..LANES / S::F32_LANES {
            let mut sums = [[simd.splat_f32s(0.0); 2]; HEIGHT];
            for row in 0..HEIGHT {
                sums[row] = [left[row].vector::<S>(part), right[row].vector::<S>(part)];
            }
            let strips = self.input.lines.chunks_exact(rows);
            for (entries, strip) in self.panel.as_chunks::<LANES>().0.iter().zip(strips) {
                let lines = &strip[first..][..HEIGHT];
                for (lane, entry) in entries.iter().enumerate() {
                    ahead.step();
                    let weights = entry.vectors(simd, part);
                    for row in 0..HEIGHT {
                        let value = simd.splat_f32s(lines[row].0[lane]);
                        sums[row][0] = simd.mul_add_e_f32s(value, weights[0], sums[row][0]);
                        sums[row][1] = simd.mul_add_e_f32s(value, weights[1], sums[row][1]);
                    }
                }
            }
            for row in 0..HEIGHT {
                left[row].set_vector::<S>(part, sums[row][0]);
                right[row].set_vector::<S>(part, sums[row][1]);
            }
        }
    }
}

struct Prefetch {
    address: *const i8,
    stride: usize,
}

impl Prefetch {
    #[inline(always)]
    fn step(&mut self) {
        prefetch(self.address);
        self.address = self.address.wrapping_add(self.stride);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn instruction_sets() -> Vec<Arch> {
        let mut sets = vec![Arch::Scalar, Arch::new()];
        #[cfg(target_arch = "x86_64")]
        sets.extend(pulp::x86::V3::try_new().map(Arch::V3));
        sets.dedup_by_key(|set| std::mem::discriminant(set));
        sets
    }

    #[test]
    fn every_instruction_set_and_batch_size_gives_the_plain_product() {
        let (outputs, inputs) = (45, 48);
        // Small integers keep every sum exact.
        let mut random = fastrand::Rng::with_seed(2);
        let mut integers =
            |count| (0..count).map(|_| f32::from(random.i8(-9..9))).collect::<Vec<_>>();
        let (weights, bias) = (integers(outputs * inputs), integers(outputs));
        let bits = weights.iter().map(|weight| (weight.to_bits() >> 16) as u16).collect();
        for values in [Values::Bf16(bits), Values::F32(weights.clone())] {
            let matrix = Matrix::pack(&values, outputs, inputs).with_bias(bias.clone());
            assert_eq!((0..outputs).flat_map(|row| matrix.row(row)).collect::<Vec<_>>(), weights);
            for rows in 1..=26 {
                let mut input = Grid::zeros(rows, inputs);
                (0..rows).for_each(|row| input.write(row, 0, &integers(inputs)));
                for arch in instruction_sets() {
                    let mut output = Grid::zeros(rows, outputs);
                    for (panel, lines) in output.lines.chunks_mut(2 * rows).enumerate() {
                        matrix.add_panel(arch, panel, &input, lines);
                    }
                    for row in 0..rows {
                        let dot = |w: &[f32]| {
                            w.iter().zip(input.row(row)).map(|(w, x)| w * x).sum::<f32>()
                        };
                        let plain =
                            weights.chunks(inputs).zip(&bias).map(|(w, bias)| dot(w) + bias);
                        assert_eq!(
                            output.row(row),
                            plain.collect::<Vec<_>>(),
                            "{arch:?}, {rows} rows"
                        );
                    }
                }
            }
        }
    }
}
