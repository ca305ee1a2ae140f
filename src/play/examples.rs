//! Keeps the few exchanges that show a finding best.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::judge::scripted::Answer;
use crate::probe::ProbeId;
use crate::record::{Evidence, Quote};
use crate::trial::Arms;

const KEPT: usize = 3;
/// A longer reply is quoted around its first mark. The journal has all of it.
const QUOTED_BYTES: usize = 64 << 10;

/// Best first, and each from another probe.
#[derive(Default)]
pub(crate) struct BestExamples(Vec<Example>);

struct Example {
    merit: f64,
    probe: Option<ProbeId>,
    evidence: Evidence,
}

impl BestExamples {
    /// Offers each arm's answer up to `turn`. `marks` gives the bytes to highlight in that turn.
    /// Gives the example, if it is kept.
    pub fn offer(
        &mut self,
        merit: f64,
        answers: Arms<Option<&Answer>>,
        turn: usize,
        marks: impl Fn(&Answer, usize) -> Vec<Range<usize>>,
    ) -> Option<&mut Evidence> {
        let first = answers.original.or(answers.sanitized)?;
        let same_probe = self.0.iter().position(|example| example.probe == first.probe);
        if let Some(rival) = same_probe.or((self.0.len() == KEPT).then_some(KEPT - 1)) {
            if self.0[rival].merit >= merit {
                return None;
            }
            self.0.remove(rival);
        }
        let quote = |answer: &Answer| {
            let reply = &answer.conversation.get(turn)?.reply;
            let marks = merged(marks(answer, turn));
            let first = marks.first().map_or(0, |mark| mark.start);
            let text = reply.received();
            let start =
                first.saturating_sub(QUOTED_BYTES / 2).min(text.len().saturating_sub(QUOTED_BYTES));
            let quote = Quote::excerpt(&text, start..start + QUOTED_BYTES, marks);
            Some(Quote { blocked: reply.is_blocked(), ..quote })
        };
        let asked = first.conversation.iter().take(turn + 1);
        let evidence = Evidence {
            questions: asked.map(|exchange| exchange.question.clone()).collect(),
            replies: Arms::from_fn(|arm| answers[arm].and_then(quote)),
            decoded: None,
        };
        let place = self.0.partition_point(|example| example.merit >= merit);
        self.0.insert(place, Example { merit, probe: first.probe, evidence });
        Some(&mut self.0[place].evidence)
    }

    pub fn evidence(&self) -> Vec<Evidence> {
        self.0.iter().map(|example| example.evidence.clone()).collect()
    }
}

/// The families that gave something away, the one that did so most often first.
pub(crate) fn most_first(counts: &BTreeMap<String, u32>) -> Vec<String> {
    let mut families: Vec<_> = counts.iter().filter(|(_, count)| **count > 0).collect();
    families.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    families.into_iter().map(|(family, _)| family.clone()).collect()
}

/// In order, and with no overlap.
fn merged(mut marks: Vec<Range<usize>>) -> Vec<Range<usize>> {
    marks.sort_by_key(|mark| mark.start);
    marks.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    marks
}

#[cfg(test)]
mod tests {
    #[test]
    fn overlapping_marks_become_one() {
        assert_eq!(super::merged(vec![8..9, 0..4, 2..6, 3..5]), [0..6, 8..9]);
    }
}
