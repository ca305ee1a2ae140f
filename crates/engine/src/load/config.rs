//! config.json, checked. A setting that the forward pass does not implement is refused here.

use std::num::NonZeroU32;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::Error;
use crate::compute::LANES;

pub(crate) struct Config {
    pub(crate) vocab_size: usize,
    pub(crate) hidden_size: usize,
    pub(crate) mlp_size: usize,
    pub(crate) layers: usize,
    pub(crate) heads: usize,
    pub(crate) kv_heads: usize,
    pub(crate) head_size: usize,
    pub(crate) context: usize,
    pub(crate) norm_epsilon: f32,
    pub(crate) rope_theta: f32,
    pub(crate) rope_scaling: RopeScaling,
    pub(crate) tied_embeddings: bool,
    pub(super) eos_token_id: Value,
    bytes_per_weight: u8,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(tag = "rope_type", rename_all = "lowercase")]
pub(crate) enum RopeScaling {
    #[serde(rename = "default")]
    None,
    Linear {
        factor: f32,
    },
    Llama3 {
        factor: f32,
        low_freq_factor: f32,
        high_freq_factor: f32,
        original_max_position_embeddings: f32,
    },
}

#[derive(Deserialize)]
struct Sizes {
    vocab_size: NonZeroU32,
    hidden_size: NonZeroU32,
    intermediate_size: NonZeroU32,
    num_hidden_layers: NonZeroU32,
    num_attention_heads: NonZeroU32,
    num_key_value_heads: Option<NonZeroU32>,
    head_dim: Option<NonZeroU32>,
    max_position_embeddings: NonZeroU32,
    rms_norm_eps: Option<f32>,
}

impl Config {
    pub(super) fn read(path: &Path) -> Result<Self, Error> {
        let json: Value = super::read_json(path)?;
        check_architecture(&json)?;
        let sizes = Sizes::deserialize(&json).map_err(|error| Error::bad_file(path, error))?;
        let size = |number: NonZeroU32| number.get() as usize;
        let (hidden_size, heads) = (size(sizes.hidden_size), size(sizes.num_attention_heads));
        // transformers 5 moved the rope settings and renamed `torch_dtype`.
        let rope = either(&json["rope_scaling"], &json["rope_parameters"]);
        let dtype = either(&json["dtype"], &json["torch_dtype"]);
        let config = Self {
            vocab_size: size(sizes.vocab_size),
            hidden_size,
            mlp_size: size(sizes.intermediate_size),
            layers: size(sizes.num_hidden_layers),
            heads,
            kv_heads: sizes.num_key_value_heads.map_or(heads, size),
            head_size: sizes.head_dim.map_or(hidden_size / heads, size),
            // Within one window, sliding attention is full attention.
            context: size(sizes.max_position_embeddings).min(window(&json).unwrap_or(usize::MAX)),
            norm_epsilon: sizes.rms_norm_eps.unwrap_or(1e-6),
            rope_theta: either(&rope["rope_theta"], &json["rope_theta"]).as_f64().unwrap_or(1e4)
                as f32,
            rope_scaling: rope_scaling(rope)?,
            tied_embeddings: json["tie_word_embeddings"] == true,
            eos_token_id: json["eos_token_id"].clone(),
            bytes_per_weight: if dtype == "float32" || dtype == "float16" { 4 } else { 2 },
        };
        if either(&rope["partial_rotary_factor"], &json["partial_rotary_factor"])
            .as_f64()
            .is_some_and(|part| part != 1.0)
        {
            return Err(Error::unsupported("it rotates only part of each head"));
        }
        config.check_sizes()?;
        Ok(config)
    }

    fn check_sizes(&self) -> Result<(), Error> {
        let widths = [
            ("hidden_size", self.hidden_size),
            ("intermediate_size", self.mlp_size),
            ("head_dim", self.head_size),
        ];
        for (name, width) in widths {
            if width == 0 || !width.is_multiple_of(LANES) {
                return Err(Error::unsupported(format!(
                    "its {name} is {width}, not a multiple of {LANES}"
                )));
            }
        }
        if !self.heads.is_multiple_of(self.kv_heads) {
            return Err(Error::unsupported("its key-value heads do not divide its heads"));
        }
        Ok(())
    }

    /// What the weights will take once loaded. In floating point, as the sizes may be absurd.
    pub(super) fn weight_bytes(&self) -> u64 {
        let attention = 2.0 * (self.heads + self.kv_heads) as f64 * self.head_size as f64;
        let layers = self.layers as f64 * (attention + 3.0 * self.mlp_size as f64);
        let tables = self.vocab_size as f64 * if self.tied_embeddings { 1.0 } else { 2.0 };
        ((layers + tables) * self.hidden_size as f64 * f64::from(self.bytes_per_weight)) as u64
    }
}

fn check_architecture(json: &Value) -> Result<(), Error> {
    let class = match json["model_type"].as_str() {
        Some("llama") => "LlamaForCausalLM",
        Some("mistral") => "MistralForCausalLM",
        Some("qwen2") => "Qwen2ForCausalLM",
        _ => return Err(Error::unsupported(format!("its model_type is {}", json["model_type"]))),
    };
    let named = &json["architectures"][0];
    if named.as_str().is_some_and(|named| !named.eq_ignore_ascii_case(class)) {
        return Err(Error::unsupported(format!("its architecture is {named}")));
    }
    if !json["quantization_config"].is_null() || !json["quantization"].is_null() {
        return Err(Error::unsupported("its weights are quantized"));
    }
    if !matches!(json["hidden_act"].as_str(), None | Some("silu" | "swish")) {
        return Err(Error::unsupported(format!("its activation is {}", json["hidden_act"])));
    }
    Ok(())
}

fn window(json: &Value) -> Option<usize> {
    let slides = json["model_type"] == "mistral" || json["use_sliding_window"] == true;
    match json.get("sliding_window") {
        _ if !slides => None,
        // The default in transformers. An explicit null means no window.
        None => Some(4096),
        Some(window) => window.as_u64().map(|window| window as usize),
    }
}

fn rope_scaling(rope: &Value) -> Result<RopeScaling, Error> {
    let mut settings = match rope {
        Value::Null => return Ok(RopeScaling::None),
        rope => rope.as_object().cloned().unwrap_or_default(),
    };
    let plain = Value::from("default");
    let kind = either(either(&rope["rope_type"], &rope["type"]), &plain);
    settings.insert("rope_type".into(), kind.clone());
    serde_json::from_value(settings.into())
        .map_err(|error| Error::unsupported(format!("its rope scaling is {kind} ({error})")))
}

fn either<'a>(first: &'a Value, second: &'a Value) -> &'a Value {
    if first.is_null() { second } else { first }
}
