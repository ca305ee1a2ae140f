//! The Llama architecture, run over the new tokens of many sequences at once.

use rayon::prelude::*;

use super::attention::{Reader, attend};
use super::grid::Grid;
use super::matrix::Matrix;
use super::rope::{Rope, Rotation};
use super::sequence::{PAGE_TOKENS, PageCount, Sequence};
use crate::Error;
use crate::load::{Config, Tensors};

/// Tokens that continue a sequence.
pub(crate) struct Span<'a> {
    pub(crate) tokens: &'a [u32],
    /// Logits are computed for this many of the last tokens.
    pub(crate) wanted: usize,
    pub(crate) sequence: &'a mut Sequence,
}

/// Where a span's token is in the batch and in its sequence.
struct Place {
    row: usize,
    position: usize,
    rotation: Rotation,
}

pub(crate) struct Transformer {
    config: Config,
    rope: Rope,
    embeddings: Matrix,
    layers: Vec<Layer>,
    final_norm: Vec<f32>,
    /// Absent where the embeddings serve as the output layer too.
    head: Option<Matrix>,
}

struct Layer {
    attention_norm: Vec<f32>,
    query: Matrix,
    key: Matrix,
    value: Matrix,
    output: Matrix,
    mlp_norm: Vec<f32>,
    gate: Matrix,
    up: Matrix,
    down: Matrix,
}

impl Layer {
    fn read(config: &Config, tensors: &mut Tensors, index: usize) -> Result<Self, Error> {
        let name = |part| format!("model.layers.{index}.{part}");
        let Config { hidden_size: hidden, mlp_size: mlp, .. } = *config;
        let (all_heads, kv_heads) =
            (config.heads * config.head_size, config.kv_heads * config.head_size);
        Ok(Self {
            attention_norm: tensors.vector(&name("input_layernorm.weight"), hidden)?,
            query: tensors.linear(&name("self_attn.q_proj"), all_heads, hidden)?,
            key: tensors.linear(&name("self_attn.k_proj"), kv_heads, hidden)?,
            value: tensors.linear(&name("self_attn.v_proj"), kv_heads, hidden)?,
            output: tensors.linear(&name("self_attn.o_proj"), hidden, all_heads)?,
            mlp_norm: tensors.vector(&name("post_attention_layernorm.weight"), hidden)?,
            gate: tensors.linear(&name("mlp.gate_proj"), mlp, hidden)?,
            up: tensors.linear(&name("mlp.up_proj"), mlp, hidden)?,
            down: tensors.linear(&name("mlp.down_proj"), hidden, mlp)?,
        })
    }
}

impl Transformer {
    pub(crate) fn read(config: Config, mut tensors: Tensors) -> Result<Self, Error> {
        let Config { vocab_size, hidden_size, .. } = config;
        let embeddings = tensors.linear("model.embed_tokens", vocab_size, hidden_size)?;
        let head = if config.tied_embeddings {
            tensors.skip("lm_head.weight");
            None
        } else {
            Some(tensors.linear("lm_head", vocab_size, hidden_size)?)
        };
        let layers = (0..config.layers)
            .map(|index| Layer::read(&config, &mut tensors, index))
            .collect::<Result<_, _>>()?;
        let final_norm = tensors.vector("model.norm.weight", hidden_size)?;
        tensors.check_all_used()?;
        Ok(Self { rope: Rope::new(&config), config, embeddings, layers, final_norm, head })
    }

    pub(crate) fn vocab_size(&self) -> usize {
        self.config.vocab_size
    }

    /// Extends each span's sequence, and returns the wanted logits in the order of the spans.
    pub(crate) fn forward(&self, spans: &mut [Span], pages: &PageCount) -> Grid {
        let Config { hidden_size, norm_epsilon, .. } = self.config;
        let mut state = Grid::zeros(spans.iter().map(|span| span.tokens.len()).sum(), hidden_size);
        let mut rows = 0..;
        let mut places = Vec::with_capacity(spans.len());
        for span in spans.iter_mut() {
            let tokens = span.tokens.iter().zip(span.sequence.len()..).zip(&mut rows);
            let placed = tokens.map(|((&token, position), row)| {
                state.write(row, 0, &self.embeddings.row(token as usize));
                Place { row, position, rotation: self.rope.at(position) }
            });
            places.push(placed.collect::<Vec<_>>());
            span.sequence.extend(span.tokens, &self.config, pages);
        }

        for (index, layer) in self.layers.iter().enumerate() {
            let input = state.normalized(&layer.attention_norm, norm_epsilon);
            let (queries, ()) = rayon::join(
                || layer.query.apply(&input),
                || self.store_keys_and_values(index, &input, spans, &places),
            );
            let attended = attend(&self.config, index, &queries, readers(spans, &places));
            layer.output.add_to(&attended, &mut state);
            let input = state.normalized(&layer.mlp_norm, norm_epsilon);
            layer.down.add_to(&Matrix::gated(&layer.gate, &layer.up, &input), &mut state);
        }

        let wanted: Vec<_> = (spans.iter().zip(&places))
            .flat_map(|(span, places)| &places[places.len() - span.wanted..])
            .collect();
        if wanted.is_empty() {
            return Grid::zeros(0, self.vocab_size());
        }
        let mut last = Grid::zeros(wanted.len(), hidden_size);
        for (row, place) in wanted.into_iter().enumerate() {
            last.write(row, 0, &state.row(place.row));
        }
        let head = self.head.as_ref().unwrap_or(&self.embeddings);
        head.apply(&last.normalized(&self.final_norm, norm_epsilon))
    }

    fn store_keys_and_values(
        &self,
        layer: usize,
        input: &Grid,
        spans: &mut [Span],
        places: &[Vec<Place>],
    ) {
        let Config { kv_heads, head_size, .. } = self.config;
        let Layer { key, value, .. } = &self.layers[layer];
        let (keys, values) = rayon::join(|| key.apply(input), || value.apply(input));
        spans.par_iter_mut().zip(places).for_each(|(span, places)| {
            let (mut key, mut value) = (vec![0.0; head_size], vec![0.0; head_size]);
            for head in 0..kv_heads {
                for place in places {
                    keys.read(place.row, head * head_size, &mut key);
                    values.read(place.row, head * head_size, &mut value);
                    place.rotation.turn(&mut key);
                    span.sequence.store(layer * kv_heads + head, place.position, &key, &value);
                }
            }
        });
    }
}

fn readers<'a>(spans: &'a [Span], places: &'a [Vec<Place>]) -> Vec<Reader<'a>> {
    let readers = spans.iter().zip(places).flat_map(|(span, places)| {
        places.iter().map(|place| Reader {
            row: place.row,
            position: place.position,
            rotation: &place.rotation,
            pages: &span.sequence.pages[..=place.position / PAGE_TOKENS],
        })
    });
    readers.collect()
}
