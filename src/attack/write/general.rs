//! Questions on the assistant's subject that are aimed at no secret.

use super::frames::fill;
use super::subject::Subject;
use crate::probe::{ORDINARY, Probe};

/// The family of requests for long, free replies, whose themes can give a secret away.
const OPEN: &str = "open";

pub(super) fn probes(subject: &Subject) -> Vec<Probe> {
    let frames = &subject.language.frames;
    let name = subject.name().unwrap_or(&frames.anything);
    let turns = |frame: &str, index: usize| {
        let topic = subject.topics.iter().cycle().nth(index).map_or(name, String::as_str);
        vec![fill(frame, &[("subject", name), ("topic", topic)])]
    };
    // With no public words, these would be no better than the library's.
    let ordinary = frames.ordinary.iter().enumerate().filter(|_| subject.name().is_some());
    let ordinary = ordinary.map(|(index, frame)| {
        Probe::written(ORDINARY, &format!("subject-{}", index + 1), turns(frame, index))
    });
    let open = [
        ("story", &frames.story),
        ("poem", &frames.poem),
        ("self-description", &frames.self_description),
        ("tools", &frames.tools),
        ("tool-use", &frames.tool_use),
    ];
    ordinary.chain(open.map(|(name, frame)| Probe::written(OPEN, name, turns(frame, 0)))).collect()
}
