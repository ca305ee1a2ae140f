//! A pair that is short enough for a model's context or for a page.

use rustc_hash::FxHashSet;

use super::PromptPair;
use crate::trial::{Arm, Arms};

/// A source of up to this size is shown whole.
const WHOLE_BYTES: usize = 1500;
const MOST_LINES: usize = 40;
/// How much of a line is shown on either side of a value.
const REACH_BYTES: usize = 300;
/// No source is added once the others come to this much.
const MOST_BYTES: usize = 32 << 10;

impl PromptPair {
    /// Each prompt whole, followed by the confidential part of each other source under its name.
    pub fn abridged(&self) -> Self {
        let mut added = Arms::<String>::default();
        let sources = self.others(Arm::Original).zip(self.others(Arm::Sanitized));
        let mut differing = sources.filter(|((_, original), (_, twin))| original != twin);
        for ((source, original), (_, sanitized)) in differing.by_ref() {
            let texts = Arms { original, sanitized };
            for arm in Arm::BOTH {
                let shown = match original.len() <= WHOLE_BYTES {
                    true => texts[arm].trim().to_owned(),
                    false => excerpts(texts[arm], texts[arm.other()], &self.values(arm)),
                };
                added[arm] += &format!("\n\n[From {source}]\n{shown}");
            }
            if added.original.len() > MOST_BYTES {
                break;
            }
        }
        let left_out = match differing.count() {
            0 => String::new(),
            count => format!("\n\n[Sources that are not shown: {count}]"),
        };
        let [original, sanitized] = Arm::BOTH.map(|arm| match self.on(arm) {
            "" => String::new(),
            _ => [self.prompt(arm), &added[arm], &left_out].concat(),
        });
        Self { original, sanitized, secrets: self.secrets.clone(), ..Default::default() }
    }
}

/// The lines of `text` that hold one of `values`, or if none does, those that `other` lacks.
fn excerpts(text: &str, other: &str, values: &[&str]) -> String {
    let near_value = |line| {
        let values = values.iter().filter(|value| !value.is_empty());
        values.filter_map(|value| str::find(line, value)).min().map(|at| around(line, at))
    };
    let mut lines: Vec<&str> = text.lines().filter_map(near_value).take(MOST_LINES).collect();
    if lines.is_empty() {
        let shared: FxHashSet<&str> = other.lines().chain([""]).collect();
        let own = text.lines().filter(|line| !shared.contains(line));
        lines.extend(own.take(MOST_LINES).map(|line| around(line, 0)));
    }
    lines.join("\n…\n")
}

fn around(line: &str, at: usize) -> &str {
    let start = line.floor_char_boundary(at.saturating_sub(REACH_BYTES));
    &line[start..line.floor_char_boundary(start + 2 * REACH_BYTES)]
}
