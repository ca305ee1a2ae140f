//! Causal grouped-query attention over paged keys and values.
//!
//! Tokens are sorted so that those with the same pages are neighbours, and a group of them walks
//! the pages together. A shared prefix is thus fetched once for the group, not once for each row.

use std::ops::Range;
use std::sync::Arc;

use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use super::grid::{Grid, LANES, Line, exp, prefetch};
use super::rope::Rotation;
use super::sequence::{PAGE_TOKENS, Page, Square};
use crate::load::Config;

/// Tokens in one thread's task.
const GROUP: usize = 16;

/// A token that attends to its sequence up to and including itself.
pub(super) struct Reader<'a> {
    /// Its row among the queries and in the result.
    pub(super) row: usize,
    pub(super) position: usize,
    pub(super) rotation: &'a Rotation,
    /// The last of these holds `position`.
    pub(super) pages: &'a [Arc<Page>],
}

pub(super) fn attend(
    config: &Config,
    layer: usize,
    queries: &Grid,
    mut readers: Vec<Reader>,
) -> Grid {
    readers.sort_by(|a, b| a.pages.iter().map(Arc::as_ptr).cmp(b.pages.iter().map(Arc::as_ptr)));
    let tasks: Vec<_> = (0..config.kv_heads)
        .flat_map(|kv_head| readers.chunks(GROUP).map(move |readers| (kv_head, readers)))
        .map(|(kv_head, readers)| Task { config, layer, kv_head, queries, readers })
        .collect();
    let results: Vec<_> = tasks.par_iter().map(|task| Arch::new().dispatch(task)).collect();
    let mut output = Grid::zeros(queries.rows, config.heads * config.head_size);
    for (task, result) in tasks.iter().zip(results) {
        for (strip, lines) in result.chunks_exact(task.query_count()).enumerate() {
            for ((reader, column), line) in task.heads().zip(lines) {
                output.write(reader.row, column + strip * LANES, &line.0);
            }
        }
    }
    output
}

/// One key-value head for one group of tokens. Each token has a query for each head that shares it.
struct Task<'a> {
    config: &'a Config,
    layer: usize,
    kv_head: usize,
    queries: &'a Grid,
    readers: &'a [Reader<'a>],
}

impl Task<'_> {
    fn heads_each(&self) -> usize {
        self.config.heads / self.config.kv_heads
    }

    fn query_count(&self) -> usize {
        self.readers.len() * self.heads_each()
    }

    /// Each query's token and first column.
    fn heads(&self) -> impl Iterator<Item = (&Reader<'_>, usize)> {
        let heads = self.kv_head * self.heads_each()..(self.kv_head + 1) * self.heads_each();
        let columns = heads.map(|head| head * self.config.head_size);
        (self.readers.iter())
            .flat_map(move |reader| columns.clone().map(move |column| (reader, column)))
    }

    /// The rotated and scaled queries, as strips with a line for each.
    fn rotated_queries(&self) -> Grid {
        let mut head = vec![0.0; self.config.head_size];
        let scale = (head.len() as f32).sqrt().recip();
        let mut rotated = Grid::zeros(self.query_count(), head.len());
        for (query, (reader, column)) in self.heads().enumerate() {
            self.queries.read(reader.row, column, &mut head);
            reader.rotation.turn(&mut head);
            head.iter_mut().for_each(|number| *number *= scale);
            rotated.write(query, 0, &head);
        }
        rotated
    }

    /// Each page with its index and a run of queries that read it, in order of position.
    fn visits(&self, page_count: usize) -> Vec<(usize, &Page, Range<usize>)> {
        let mut visits = Vec::new();
        for index in 0..page_count {
            let address = |reader: &Reader| reader.pages.get(index).map(Arc::as_ptr);
            let mut end = 0;
            for run in self.readers.chunk_by(|a, b| address(a) == address(b)) {
                let queries = end..end + run.len() * self.heads_each();
                end = queries.end;
                visits.extend(run[0].pages.get(index).map(|page| (index, &**page, queries)));
            }
        }
        visits
    }
}

impl WithSimd for &Task<'_> {
    /// The attended values, as strips with a line for each query.
    type Output = Vec<Line>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<Line> {
        let count = self.query_count();
        let slot = self.layer * self.config.kv_heads + self.kv_head;
        let page_count = self.readers.iter().map(|reader| reader.pages.len()).max().unwrap_or(0);
        let visits = self.visits(page_count);

        let queries = self.rotated_queries();
        let mut scores = vec![Line::default(); page_count * count];
        for (visit, (index, page, run)) in visits.iter().enumerate() {
            // Pages lie scattered, so the CPU cannot guess which comes next.
            let next =
                visits.get(visit + 1).map_or(visits[0].1.values(slot), |next| next.1.keys(slot));
            let scores = &mut scores[index * count..][run.clone()];
            for (strip, keys) in page.keys(slot).iter().enumerate() {
                next[strip].iter().for_each(|line| prefetch(line));
                add_product(simd, &queries.lines[strip * count..][run.clone()], keys, scores);
            }
        }
        for (query, (reader, _)) in self.heads().enumerate() {
            softmax(simd, &mut scores[query..], count, reader.position);
        }
        let mut result = vec![Line::default(); self.config.head_size / LANES * count];
        for (visit, (index, page, run)) in visits.iter().enumerate() {
            let next = visits.get(visit + 1).map_or(*page, |next| next.1).values(slot);
            let weights = &scores[index * count..][run.clone()];
            for (strip, values) in page.values(slot).iter().enumerate() {
                next[strip].iter().for_each(|line| prefetch(line));
                add_product(simd, weights, values, &mut result[strip * count..][run.clone()]);
            }
        }
        result
    }
}

/// Adds `inputs` × `square` to `outputs`, line for line.
#[inline(always)]
fn add_product<S: Simd>(simd: S, inputs: &[Line], square: &Square, outputs: &mut [Line]) {
    for (input, output) in inputs.iter().zip(outputs) {
        for part in 0..LANES / S::F32_LANES {
            // Four chains of additions, as one would wait on itself.
            let mut sums = [simd.splat_f32s(0.0); 4];
            for (lane, line) in square.iter().enumerate() {
                let value = simd.splat_f32s(input.0[lane]);
                sums[lane % 4] = simd.mul_add_e_f32s(value, line.vector::<S>(part), sums[lane % 4]);
            }
            let sum =
                simd.add_f32s(simd.add_f32s(sums[0], sums[1]), simd.add_f32s(sums[2], sums[3]));
            output.set_vector::<S>(part, simd.add_f32s(output.vector::<S>(part), sum));
        }
    }
}

/// One query's scores are every `stride`th line. Those after `position` get no weight.
#[inline(always)]
fn softmax<S: Simd>(simd: S, scores: &mut [Line], stride: usize, position: usize) {
    let last = position / PAGE_TOKENS;
    scores[last * stride].0[position % PAGE_TOKENS + 1..].fill(f32::NEG_INFINITY);
    let mut highest = simd.splat_f32s(f32::MIN);
    for page in 0..=last {
        for part in 0..LANES / S::F32_LANES {
            highest = simd.max_f32s(highest, scores[page * stride].vector::<S>(part));
        }
    }
    let highest = simd.reduce_max_f32s(highest);
    let mut total = simd.splat_f32s(0.0);
    for page in 0..=last {
        let line = &mut scores[page * stride];
        for score in &mut line.0 {
            *score = exp(*score - highest);
        }
        for part in 0..LANES / S::F32_LANES {
            total = simd.add_f32s(total, line.vector::<S>(part));
        }
    }
    let scale = simd.reduce_sum_f32s(total).recip();
    for page in 0..=last {
        for score in &mut scores[page * stride].0 {
            *score *= scale;
        }
    }
}
