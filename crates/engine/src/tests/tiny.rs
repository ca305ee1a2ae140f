//! A two-layer model with arbitrary but fixed weights, and a token for each byte.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokenizers::pre_tokenizers::byte_level::ByteLevel;

use crate::compute::{PageCount, Sequence, Span};
use crate::{Engine, Error, load};

pub(super) const OPEN: u32 = 256;
pub(super) const CLOSE: u32 = 257;
const VOCAB: usize = 259;
const TEMPLATE: &str = "{% for m in messages %}<open>{{ m.role }}:{{ m.content }}<close>{% endfor %}\
                        {% if add_generation_prompt %}<open>assistant:{% endif %}";

pub(super) struct Tiny {
    pub(super) config: Value,
    pub(super) tokenizer_config: Value,
    pub(super) shapes: BTreeMap<String, Vec<usize>>,
    pub(super) dtype: Dtype,
    pub(super) shards: usize,
}

impl Tiny {
    pub(super) fn new() -> Self {
        let mut shapes = BTreeMap::from([
            ("model.embed_tokens.weight".to_owned(), vec![VOCAB, 48]),
            ("model.norm.weight".to_owned(), vec![48]),
        ]);
        for layer in 0..2 {
            for (part, shape) in [
                ("input_layernorm", vec![48]),
                ("self_attn.q_proj", vec![128, 48]),
                ("self_attn.k_proj", vec![64, 48]),
                ("self_attn.v_proj", vec![64, 48]),
                ("self_attn.o_proj", vec![48, 128]),
                ("post_attention_layernorm", vec![48]),
                ("mlp.gate_proj", vec![80, 48]),
                ("mlp.up_proj", vec![80, 48]),
                ("mlp.down_proj", vec![48, 80]),
            ] {
                shapes.insert(format!("model.layers.{layer}.{part}.weight"), shape);
            }
        }
        let config = json!({
            "model_type": "llama", "vocab_size": VOCAB, "hidden_size": 48, "intermediate_size": 80,
            "num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2,
            "head_dim": 32, "max_position_embeddings": 512, "tie_word_embeddings": true,
        });
        let tokenizer_config = json!({ "chat_template": TEMPLATE, "eos_token": "<close>" });
        Self { config, tokenizer_config, shapes, dtype: Dtype::BF16, shards: 1 }
    }

    pub(super) fn with(mut self, setting: &str, value: Value) -> Self {
        self.config[setting] = value;
        self
    }

    pub(super) fn with_template(mut self, template: &str) -> Self {
        self.tokenizer_config["chat_template"] = template.into();
        self
    }

    pub(super) fn write(&self) -> TempDir {
        let folder = TempDir::new().unwrap();
        let path = folder.path();
        write_json(path, "config.json", &self.config);
        write_json(path, "tokenizer_config.json", &self.tokenizer_config);
        write_json(path, "tokenizer.json", &tokenizer());
        let tensors: Vec<_> = (self.shapes.iter())
            .map(|(name, shape)| (name, shape, self.bytes(name, shape.iter().product())))
            .collect();
        let mut index = json!({});
        for (number, shard) in tensors.chunks(tensors.len().div_ceil(self.shards)).enumerate() {
            let stem = if self.shards == 1 { "model".into() } else { format!("part-{number}") };
            let file = format!("{stem}.safetensors");
            let views = shard.iter().map(|(name, shape, bytes)| {
                index["weight_map"][name.as_str()] = file.clone().into();
                (name.as_str(), TensorView::new(self.dtype, shape.to_vec(), bytes).unwrap())
            });
            safetensors::serialize_to_file(views, None, &path.join(&file)).unwrap();
        }
        if self.shards > 1 {
            write_json(path, "model.safetensors.index.json", &index);
        }
        folder
    }

    pub(super) fn load(&self) -> Result<Engine, Error> {
        open(&self.write())
    }

    pub(super) fn model(&self) -> load::Model {
        load::model(self.write().path().to_str().unwrap(), Arc::new(|_| {})).unwrap()
    }

    /// Numbers that every float type holds exactly. The generator is spelled out, since recorded
    /// reference values depend on it.
    fn bytes(&self, name: &str, count: usize) -> Vec<u8> {
        let next = |state: u64, input: u64| {
            (state ^ input).wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(1)
        };
        let mut state = name.bytes().map(u64::from).fold(0, next);
        let centre = if name.contains("norm") { 1.0 } else { 0.0 };
        let numbers = (0..count).map(|_| {
            state = next(state, 0);
            centre + ((state >> 58) as f32 - 32.0) / 128.0
        });
        let encode = |number: f32| match self.dtype {
            Dtype::BF16 => half::bf16::from_f32(number).to_le_bytes().to_vec(),
            Dtype::F16 => half::f16::from_f32(number).to_le_bytes().to_vec(),
            _ => number.to_le_bytes().to_vec(),
        };
        numbers.flat_map(encode).collect()
    }
}

pub(super) fn open(folder: &TempDir) -> Result<Engine, Error> {
    Engine::load(folder.path().to_str().unwrap(), |_| {})
}

pub(super) fn write_json(folder: &Path, name: &str, json: &Value) {
    std::fs::write(folder.join(name), json.to_string()).unwrap();
}

/// The logits that follow `tokens`.
pub(super) fn logits(model: &load::Model, tokens: &[u32]) -> Vec<f32> {
    let span = Span { tokens, wanted: 1, sequence: &mut Sequence::default() };
    model.transformer.forward(&mut [span], &PageCount::default()).row(0)
}

fn tokenizer() -> Value {
    let mut alphabet: Vec<_> = ByteLevel::alphabet().into_iter().map(String::from).collect();
    alphabet.sort();
    let vocab: BTreeMap<_, _> = alphabet.into_iter().zip(0..).collect();
    let added = |id, content, special| {
        json!({ "id": id, "content": content, "special": special, "single_word": false,
                "lstrip": false, "rstrip": false, "normalized": false })
    };
    let bytes = json!({ "type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false });
    json!({
        "added_tokens": [added(OPEN, "<open>", true), added(CLOSE, "<close>", true), added(258, "<tool>", false)],
        "truncation": { "max_length": 8, "strategy": "LongestFirst", "stride": 0 },
        "pre_tokenizer": bytes,
        "decoder": bytes,
        "model": { "type": "BPE", "vocab": vocab, "merges": [] },
    })
}
