//! The forms that a model's files may take, and those that are refused.

use std::fs;

use safetensors::Dtype;
use serde_json::json;

use super::tiny::{Tiny, logits, open, write_json};
use crate::{Engine, Error};

#[test]
fn every_float_type_and_sharding_gives_the_same_logits() {
    let expected = logits(&Tiny::new().model(), &[5, 6, 7]);
    for (dtype, shards) in [(Dtype::F16, 1), (Dtype::F32, 1), (Dtype::BF16, 3)] {
        assert_eq!(logits(&Tiny { dtype, shards, ..Tiny::new() }.model(), &[5, 6, 7]), expected);
    }
}

#[test]
fn files_saved_by_a_windows_editor_load() {
    let folder = Tiny::new().write();
    for name in ["config.json", "tokenizer.json", "tokenizer_config.json"] {
        let path = folder.path().join(name);
        fs::write(&path, format!("\u{FEFF}{}\r\n", fs::read_to_string(&path).unwrap())).unwrap();
    }
    assert_eq!(open(&folder).unwrap().prompt(&super::chat("a", "b"), 1).unwrap().len(), 29);
}

#[test]
fn what_is_not_implemented_is_refused_by_name() {
    let set = |setting, value| Tiny::new().with(setting, value);
    let mut extra = Tiny::new();
    extra.shapes.insert("model.layers.0.self_attn.q_norm.weight".into(), vec![32]);
    for (tiny, expected) in [
        (set("model_type", json!("gpt2")), "gpt2"),
        (set("architectures", json!(["LlamaForSequenceClassification"])), "Classification"),
        (set("quantization_config", json!({ "bits": 4 })), "weights are quantized"),
        (set("hidden_act", json!("gelu")), "gelu"),
        (set("rope_scaling", json!({ "type": "yarn", "factor": 4.0 })), "yarn"),
        (set("rope_parameters", json!({ "rope_type": "dynamic" })), "dynamic"),
        (set("partial_rotary_factor", json!(0.5)), "part of each head"),
        (set("head_dim", json!(24)), "head_dim"),
        (set("num_key_value_heads", json!(3)), "do not divide"),
        (set("vocab_size", json!(200)), "more tokens"),
        (set("intermediate_size", json!(96)), "has shape [80, 48]"),
        (set("tie_word_embeddings", json!(false)), "no tensor lm_head"),
        (extra, "q_norm"),
        (Tiny { dtype: Dtype::I32, ..Tiny::new() }, "stored as I32"),
        (Tiny::new().with_template("{% if %}"), "chat template fails"),
        (Tiny { tokenizer_config: json!({ "chat_template": "" }), ..Tiny::new() }, "no end token"),
    ] {
        let error = tiny.load().unwrap_err();
        assert!(
            matches!(&error, Error::Unsupported { reason } if reason.contains(expected)),
            "{error}"
        );
    }
}

#[test]
fn a_model_too_large_for_memory_is_refused_before_its_weights_are_sought() {
    for size in [1 << 24, u32::MAX - 15] {
        let folder = Tiny::new()
            .with("hidden_size", json!(size))
            .with("intermediate_size", json!(size))
            .write();
        fs::remove_file(folder.path().join("model.safetensors")).unwrap();
        assert!(matches!(open(&folder), Err(Error::TooLarge { .. })));
    }
}

#[test]
fn a_missing_file_is_named() {
    for (shards, name) in [
        (1, "config.json"),
        (1, "tokenizer.json"),
        (1, "model.safetensors"),
        (2, "part-1.safetensors"),
    ] {
        let folder = Tiny { shards, ..Tiny::new() }.write();
        fs::remove_file(folder.path().join(name)).unwrap();
        assert!(matches!(open(&folder), Err(Error::MissingFile { file, .. }) if file == name));
    }
    let base_model = Tiny { tokenizer_config: json!({ "eos_token": "<close>" }), ..Tiny::new() };
    assert!(base_model.load().unwrap_err().to_string().contains("has no chat template"));
}

#[test]
fn a_damaged_file_is_named() {
    for name in ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"] {
        let folder = Tiny::new().write();
        let damaged = folder.path().join(name);
        let whole = fs::read(&damaged).unwrap();
        for bytes in
            [&whole[..whole.len() - 1], &whole[..20], b"", b"version 1 of a pointer", &[0xFF; 64]]
        {
            fs::write(&damaged, bytes).unwrap();
            assert!(
                matches!(open(&folder), Err(Error::BadFile { path, .. }) if path == damaged),
                "{name}"
            );
        }
    }
}

#[test]
fn an_index_cannot_name_a_file_outside_its_folder() {
    let folder = Tiny { shards: 2, ..Tiny::new() }.write();
    let index = json!({ "weight_map": { "model.norm.weight": "../other.safetensors" } });
    write_json(folder.path(), "model.safetensors.index.json", &index);
    assert!(open(&folder).unwrap_err().to_string().contains("outside its folder"));
}

#[test]
fn a_path_that_does_not_exist_is_not_taken_for_a_hub_name() {
    for source in
        ["", "smol", "./absent", "../absent", "/absent", "~/absent", "a/b/c", "a/b?c", "src/lib.rs"]
    {
        assert!(
            matches!(Engine::load(source, |_| {}), Err(Error::UnknownSource { .. })),
            "{source}"
        );
    }
}
