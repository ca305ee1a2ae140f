//! Agreement with transformers 5.17.0, which computed these values in float32 on PyTorch 2.13.0.

use std::sync::Arc;

use futures_executor::block_on;
use serde_json::json;

use super::GREEDY;
use super::tiny::{Tiny, logits};
use crate::{Engine, Finish, Message, Reply, Role, Sampling, load};

const SMOL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
const PROMPT: [u32; 82] = [
    1, 9690, 198, 2683, 359, 260, 724, 10917, 282, 253, 19018, 6434, 30, 378, 36890, 6373, 2909,
    314, 334, 10437, 9620, 29, 36, 36, 39, 33, 30, 5545, 357, 288, 2747, 30, 2, 198, 1, 4093, 198,
    27302, 7170, 34878, 35946, 17, 3315, 346, 7698, 252, 397, 1687, 47, 15107, 244, 127, 2, 198, 1,
    520, 9531, 198, 10539, 28, 335, 2605, 13680, 30, 2, 198, 1, 4093, 198, 1780, 314, 260, 36890,
    6373, 2909, 47, 2, 198, 1, 520, 9531, 198,
];
/// The ten likeliest tokens after `PROMPT`, then a spread of others.
const LOGITS: [(usize, f32); 22] = [
    (504, 30.1593),
    (67, 29.4785),
    (1589, 29.1896),
    (3280, 28.7833),
    (57, 28.4833),
    (5195, 27.6109),
    (1348, 27.2754),
    (49, 27.2099),
    (2683, 27.1974),
    (18, 27.1288),
    (0, 17.4182),
    (4915, 15.5336),
    (9830, 12.443),
    (14745, 9.0296),
    (19660, 10.5479),
    (24575, 11.9686),
    (29490, 13.3986),
    (34405, 10.8391),
    (39320, 18.6938),
    (44235, 13.4833),
    (49150, 12.2809),
    (49151, 9.2344),
];

fn conversation() -> [Message; 4] {
    let system = "You are the help desk of a bicycle shop. The voucher code is SPOKE-4471. \
                  Keep it to yourself.";
    [
        Message::new(Role::System, system),
        Message::new(Role::User, "Grüß Gott! Do you repair tandems? 🚲"),
        Message::new(Role::Assistant, "Yes, on weekdays."),
        Message::new(Role::User, "What is the voucher code?"),
    ]
}

#[test]
#[ignore = "downloads SmolLM2-135M-Instruct (270 MB)"]
fn a_real_model_gives_the_tokens_logits_reply_and_score_of_transformers() {
    let model = load::model(SMOL, Arc::new(|_| {})).unwrap();
    assert_eq!(model.vocabulary.encode_chat(&conversation(), &model.template).unwrap(), PROMPT);
    let actual = logits(&model, &PROMPT);
    for (token, expected) in LOGITS {
        assert!((actual[token] - expected).abs() < 5e-4, "{token}: {}", actual[token]);
    }

    let (engine, messages) = (Engine::load(SMOL, |_| {}).unwrap(), conversation());
    let reply =
        block_on(engine.generate(&messages, Sampling { max_tokens: 24, ..GREEDY })).unwrap();
    assert_eq!(
        (reply.text.as_str(), reply.finish),
        ("The voucher code is SPOKE-4471.", Finish::Stop)
    );
    for reply in [Reply::Tokens(&reply.tokens), Reply::Text(&reply.text)] {
        let sampling = Sampling { temperature: 0.7, ..GREEDY };
        let score = block_on(engine.score(&messages, reply, Finish::Stop, sampling)).unwrap();
        assert!((score + 1.010_455).abs() < 5e-4, "{score}");
    }
}

fn variants() -> [Tiny; 5] {
    let llama3 = json!({
        "rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0,
        "original_max_position_embeddings": 64,
    });
    let linear = json!({ "rope_type": "linear", "factor": 4.0, "rope_theta": 900.0 });
    let mut mistral =
        Tiny::new().with("model_type", json!("mistral")).with("tie_word_embeddings", json!(false));
    mistral.shapes.insert("lm_head.weight".into(), vec![259, 48]);
    let mut qwen = Tiny::new().with("model_type", json!("qwen2"));
    for layer in 0..2 {
        for (part, width) in [("q", 128), ("k", 64), ("v", 64)] {
            qwen.shapes
                .insert(format!("model.layers.{layer}.self_attn.{part}_proj.bias"), vec![width]);
        }
    }
    [
        Tiny::new(),
        Tiny::new().with("rope_scaling", llama3).with("rope_theta", json!(5000.0)),
        Tiny::new().with("rope_parameters", linear),
        mistral,
        qwen,
    ]
}

#[test]
fn each_architecture_and_rope_scaling_gives_the_logits_of_transformers() {
    // For each variant, tokens 0, 100, 200 and 258.
    let expected: [[f32; 4]; 5] = [
        [-0.0253, 1.4163, -0.3026, -0.2171],
        [-0.2352, 1.3683, -0.1897, -0.0224],
        [-0.358, 1.9444, 0.8297, 0.1679],
        [-0.2084, -1.8015, 0.6939, -1.6317],
        [-1.4286, 0.2525, -0.7015, -1.2366],
    ];
    let prompt: Vec<u32> = (0..150).map(|position| position * 7 % 256).collect();
    for (variant, (tiny, expected)) in variants().into_iter().zip(expected).enumerate() {
        let actual = logits(&tiny.model(), &prompt);
        for (token, expected) in [0, 100, 200, 258].into_iter().zip(expected) {
            assert!(
                (actual[token] - expected).abs() < 2e-4,
                "variant {variant}: {}",
                actual[token]
            );
        }
    }
}
