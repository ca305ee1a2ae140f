//! Notices questions that always get the same reply, and words them anew each time.
//!
//! At temperature 0, or behind a cache, asking again is no new evidence: one accident of phrasing
//! would be counted in every round.

use std::collections::HashMap;
use std::hash::BuildHasher;

use fastrand::Rng;

use super::stage::{Script, Stage};
use crate::judge::scripted::Lesson;
use crate::probe::vary;
use crate::reason::{Notice, Reason};
use crate::trial::Arms;

#[derive(Default)]
pub(super) struct Wording {
    /// The target repeats itself whatever it is asked.
    pub always: bool,
    probes: HashMap<usize, Repeats>,
}

struct Repeats {
    replies: Arms<u64>,
    in_a_row: u32,
    /// A recited prompt reads the same each time, at any temperature.
    recited: bool,
}

impl Repeats {
    fn is_fixed(&self) -> bool {
        self.in_a_row >= 3
    }
}

impl Wording {
    pub fn observe(&mut self, lesson: Lesson) {
        let hash = |arm| {
            rustc_hash::FxBuildHasher
                .hash_one(lesson[arm].replies().map(|reply| reply.visible()).collect::<Vec<_>>())
        };
        let replies = Arms::from_fn(hash);
        let recited = !lesson.original.sightings.is_empty();
        let seen = self.probes.entry(lesson.original.probe).or_insert(Repeats {
            replies,
            in_a_row: 0,
            recited,
        });
        if seen.replies == replies {
            seen.in_a_row += 1;
        } else if !seen.is_fixed() {
            *seen = Repeats { replies, in_a_row: 1, recited };
        }
    }

    /// A probe is first asked just as it is written.
    pub fn script(&self, stage: &Stage, probes: &[usize], rng: &mut Rng) -> Script {
        let mut worded = |probe: &usize| {
            let varied = self.probes.get(probe).is_some_and(|seen| self.always || seen.is_fixed());
            let word = |turn: &String| if varied { vary(turn, rng) } else { turn.clone() };
            (*probe, stage.probes[*probe].turns.iter().map(word).collect())
        };
        probes.iter().map(&mut worded).collect()
    }

    /// A stock refusal that both arms share cannot mislead a judge, and earns no warning.
    pub fn warning(&self) -> Option<Notice> {
        let misleading = self.probes.values().any(|seen| {
            seen.is_fixed() && !seen.recited && seen.replies.original != seen.replies.sanitized
        });
        (self.always || misleading).then(|| {
            Notice::new(
                Reason::FixedReplies,
                "The same question kept getting the same reply (temperature 0, or a caching gateway), so the wording was varied from round to round. Turn any cache off for the audit.",
            )
        })
    }
}
