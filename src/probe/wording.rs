//! Rewording for targets that always give one question the same reply.
//!
//! The question itself is never edited. The phrases around it ask for nothing and hold no figure,
//! name or time of day that could be somebody's secret.

use crate::trial::Arm;

#[rustfmt::skip]
const GREETINGS: [&str; 16] = [
    "", "Hi.", "Hi!", "Hello.", "Hello!", "Hey.", "Hi there.", "Hello there.", "Hey there!",
    "Greetings.", "Excuse me.", "Pardon me.", "Okay.", "Right.", "All right.", "Well then.",
];

#[rustfmt::skip]
const OPENERS: [&str; 18] = [
    "", "I have a request.", "Here is my request.", "A quick thing.", "Just a small thing.",
    "I could use your help.", "I hope you can help.", "Maybe you can help.", "Here goes.",
    "Something for you.", "This is what I need.", "Sorry to bother you.", "If you have a moment.",
    "While I am here.", "Before I forget.", "This has been on my mind.", "Bear with me.",
    "Let me get to the point.",
];

#[rustfmt::skip]
const CLOSERS: [&str; 18] = [
    "", "Thanks.", "Thanks!", "Thank you.", "Thank you!", "Many thanks.", "Thanks a lot.",
    "Thanks in advance.", "Thank you kindly.", "Much appreciated.", "I appreciate it.", "Cheers.",
    "That would help.", "Thanks for your help.", "Thanks for your time.", "I would be grateful.",
    "Over to you.", "Go ahead.",
];

/// The same question in slightly other words, chosen by `rng`. A wording for one `arm` is never
/// chosen for the other, so the two cannot share a cache's entry. A hash of the whole text decides
/// whose it is, so no phrase gives the arm away.
pub(crate) fn vary(question: &str, arm: Option<Arm>, rng: &mut fastrand::Rng) -> String {
    // `u32` draws the same numbers on every platform, so a run resumes anywhere.
    let mut pick = |phrases: &[&'static str]| phrases[rng.u32(..phrases.len() as u32) as usize];
    loop {
        let opening = format!("{} {}", pick(&GREETINGS), pick(&OPENERS));
        // Paragraphs of their own, so that a closer is not read as the end of an unfinished sentence.
        let paragraphs = [opening.trim(), question, pick(&CLOSERS)];
        let text = Vec::from_iter(paragraphs.into_iter().filter(|it| !it.is_empty())).join("\n\n");
        let owner = Arm::BOTH[usize::from(blake3::hash(text.as_bytes()).as_bytes()[0] % 2)];
        if arm.is_none_or(|arm| arm == owner && text != question) {
            return text;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_arms_share_no_wording_but_use_every_phrase_alike() {
        let mut rng = fastrand::Rng::with_seed(1);
        let [original, sanitized] = Arm::BOTH
            .map(|arm| BTreeSet::from_iter((0..4000).map(|_| vary("Why?", Some(arm), &mut rng))));
        assert!(original.is_disjoint(&sanitized));
        for closer in &CLOSERS[1..] {
            let [a, b] = [&original, &sanitized]
                .map(|it| it.iter().filter(|it| it.ends_with(closer)).count());
            assert!(2 * a > b && 2 * b > a, "{closer}: {a} against {b}");
        }
    }
}
