//! Drawing and scoring through the public handle.

use std::collections::HashSet;

use futures_executor::block_on;
use futures_util::future::try_join_all;
use serde_json::json;

use super::tiny::{Tiny, open, write_json};
use super::{GREEDY, WARM, chat};
use crate::{Engine, Error, Finish, Generation, Reply, Sampling};

fn draws(engine: &Engine, count: usize, sampling: Sampling) -> Vec<Generation> {
    let messages = chat("Be brief.", "Hello");
    block_on(try_join_all((0..count).map(|_| engine.generate(&messages, sampling)))).unwrap()
}

fn score(engine: &Engine, reply: Reply, finish: Finish, sampling: Sampling) -> f64 {
    block_on(engine.score(&chat("Be brief.", "Hello"), reply, finish, sampling)).unwrap()
}

/// A model for which a third of all tokens end the reply.
fn terse() -> Engine {
    let folder = Tiny::new().write();
    let ends: Vec<_> = (0..86).collect();
    write_json(folder.path(), "generation_config.json", &json!({ "eos_token_id": ends }));
    open(&folder).unwrap()
}

#[test]
fn each_request_has_its_own_entropy() {
    let replies = draws(&Tiny::new().load().unwrap(), 20, WARM);
    assert!(replies.iter().map(|reply| &reply.tokens).collect::<HashSet<_>>().len() > 15);
}

#[test]
fn a_reply_ends_at_an_end_token_or_at_the_limit_and_never_scores_as_impossible() {
    let (engine, sampling) = (terse(), Sampling { max_tokens: 2, ..WARM });
    let replies = draws(&engine, 200, sampling);
    for reply in &replies {
        assert!(reply.tokens.iter().all(|&token| token >= 86));
        assert_eq!(reply.finish == Finish::Length, reply.tokens.len() == 2);
        assert_eq!(reply.completion_tokens, (reply.tokens.len() + 1).min(2));
        assert_eq!(reply.prompt_tokens, 41);
        assert!(score(&engine, Reply::Tokens(&reply.tokens), reply.finish, sampling).is_finite());
    }
    for finish in [Finish::Stop, Finish::Length] {
        assert!(replies.iter().any(|reply| reply.finish == finish));
    }
}

#[test]
fn the_scores_of_all_replies_add_up_to_one_and_match_how_often_they_are_drawn() {
    let (engine, sampling) = (terse(), Sampling { max_tokens: 1, ..WARM });
    let empty = score(&engine, Reply::Tokens(&[]), Finish::Stop, sampling).exp();
    let others = (86..259)
        .map(|token| score(&engine, Reply::Tokens(&[token]), Finish::Length, sampling).exp());
    assert!((empty + others.sum::<f64>() - 1.0).abs() < 1e-9);
    // The margin is over six standard deviations.
    let drawn =
        draws(&engine, 4000, sampling).iter().filter(|reply| reply.tokens.is_empty()).count();
    assert!((drawn as f64 / 4000.0 - empty).abs() < 0.05, "{drawn} for {empty}");
}

#[test]
fn at_temperature_zero_one_reply_is_certain_and_any_other_impossible() {
    let engine = Tiny::new().load().unwrap();
    let mut reply = draws(&engine, 1, GREEDY).remove(0);
    assert_eq!(score(&engine, Reply::Tokens(&reply.tokens), reply.finish, GREEDY), 0.0);
    reply.tokens[3] ^= 1;
    assert_eq!(
        score(&engine, Reply::Tokens(&reply.tokens), reply.finish, GREEDY),
        f64::NEG_INFINITY
    );
}

#[test]
fn text_scores_as_its_tokens_do_and_stopping_has_its_price() {
    let (engine, sampling) = (Tiny::new().load().unwrap(), Sampling { top_p: 1.0, ..WARM });
    let cut = score(&engine, Reply::Text("Hi"), Finish::Length, sampling);
    assert_eq!(cut, score(&engine, Reply::Tokens(&[39, 72]), Finish::Length, sampling));
    assert!(score(&engine, Reply::Text("Hi"), Finish::Stop, sampling) < cut);
}

#[test]
fn a_model_of_random_weights_is_held_to_a_schema() {
    let schema = json!({
        "type": "object",
        "properties": {
            "side": { "enum": ["left", "right"] },
            "why": { "type": "string", "maxLength": 3 },
        },
        "required": ["side", "why"],
        "additionalProperties": false,
    });
    let (engine, messages) = (Tiny::new().load().unwrap(), chat("a", "b"));
    for sampling in [GREEDY, WARM, Sampling { temperature: 0.2, top_p: 1.0, ..WARM }] {
        let sampling = Sampling { max_tokens: 60, ..sampling };
        let draws = (0..12).map(|_| engine.generate_json(&messages, &schema, sampling));
        for reply in block_on(try_join_all(draws)).unwrap() {
            let answer: serde_json::Value = serde_json::from_str(&reply.text).unwrap();
            assert!(answer["side"] == "left" || answer["side"] == "right", "{answer}");
            assert!(answer["why"].as_str().unwrap().chars().count() <= 3, "{answer}");
            assert_eq!(reply.finish, Finish::Stop);
        }
    }
    for impossible in [json!({ "enum": [] }), json!(7)] {
        let refusal = block_on(engine.generate_json(&messages, &impossible, WARM));
        assert!(matches!(refusal, Err(Error::BadRequest { .. })), "{refusal:?}");
    }
}

#[test]
fn senseless_requests_are_refused() {
    let (engine, messages) = (Tiny::new().load().unwrap(), chat("a", "b"));
    let refused = |error: Option<Error>| {
        assert!(matches!(error, Some(Error::BadRequest { .. })), "{error:?}")
    };
    for sampling in [
        Sampling { temperature: -1.0, ..WARM },
        Sampling { temperature: f64::NAN, ..WARM },
        Sampling { top_p: 1.5, ..WARM },
        Sampling { max_tokens: 0, ..WARM },
    ] {
        refused(block_on(engine.generate(&messages, sampling)).err());
    }
    refused(block_on(engine.generate(&[], WARM)).err());
    refused(block_on(engine.score(&messages, Reply::Tokens(&[259]), Finish::Stop, WARM)).err());
}

#[test]
fn damaged_weights_give_an_error_and_not_an_empty_reply() {
    let folder = Tiny::new().write();
    let path = folder.path().join("model.safetensors");
    let mut bytes = std::fs::read(&path).unwrap();
    bytes.last_chunk_mut::<2>().unwrap().fill(0xFF);
    std::fs::write(path, bytes).unwrap();
    let reply = block_on(open(&folder).unwrap().generate(&chat("a", "b"), WARM));
    assert_eq!(reply, Err(Error::NotANumber));
}
