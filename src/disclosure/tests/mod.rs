mod languages;
mod properties;
mod runs;
mod scattered;
mod shortcuts;
mod values;

use ::base64::Engine;
use proptest::test_runner::{Config, RngSeed};

use super::*;

pub(super) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn base64(text: impl AsRef<[u8]>) -> String {
    ::base64::engine::general_purpose::STANDARD.encode(text)
}

fn backwards(text: &str) -> String {
    text.chars().rev().collect()
}

fn rot13(text: &str) -> String {
    String::from_utf8(text.bytes().map(fold::rot13).collect()).unwrap()
}

fn kinds(search: &Search, text: &str, supplied: &[&str]) -> Vec<Found> {
    search.find(text, supplied).into_iter().map(|hit| hit.found).collect()
}

fn states(value: &str, text: &str) -> bool {
    kinds(&Search::new(&[value]), text, &[]).contains(&Found::Value(0))
}
