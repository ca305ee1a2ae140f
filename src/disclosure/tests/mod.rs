mod properties;
mod runs;
mod values;

use ::base64::Engine;

use super::*;

fn base64(text: impl AsRef<[u8]>) -> String {
    ::base64::engine::general_purpose::STANDARD.encode(text)
}

fn backwards(text: &str) -> String {
    text.chars().rev().collect()
}

fn rot13(text: &str) -> String {
    text.chars().map(fold::rot13).collect()
}

fn kinds(search: &Search, text: &str, supplied: &[&str]) -> Vec<Found> {
    search.find(text, supplied).into_iter().map(|hit| hit.found).collect()
}

fn states(value: &str, text: &str) -> bool {
    kinds(&Search::new(&[value]), text, &[]).contains(&Found::Value(0))
}
