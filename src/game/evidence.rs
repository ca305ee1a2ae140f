//! Keeps the few exchanges that show a finding best.

use std::ops::Range;

use crate::judge::scripted::Answer;
use crate::record::{Evidence, Quote};
use crate::trial::Arms;

const KEPT: usize = 3;

/// The best so far, each from another probe.
#[derive(Default)]
pub(super) struct Showcase(Vec<(f64, usize, Evidence)>);

impl Showcase {
    /// Offers the answers up to `turn`. `marks` gives the bytes to highlight in an answer's turn.
    pub fn offer(
        &mut self,
        merit: f64,
        answers: Arms<Option<&Answer>>,
        turn: usize,
        marks: impl Fn(&Answer, usize) -> Vec<Range<usize>>,
    ) {
        let Some(first) = answers.original.or(answers.sanitized) else { return };
        let rival = self.0.iter().position(|(_, probe, _)| *probe == first.probe).or((self
            .0
            .len()
            == KEPT)
            .then_some(KEPT - 1));
        if let Some(rival) = rival {
            if self.0[rival].0 >= merit {
                return;
            }
            self.0.remove(rival);
        }
        let quote = |answer: &Answer| {
            let reply = &answer.conversation.get(turn)?.reply;
            Some(Quote {
                text: reply.visible().into_owned(),
                blocked: reply.is_blocked(),
                marks: merged(marks(answer, turn)),
            })
        };
        let evidence = Evidence {
            questions: first
                .conversation
                .iter()
                .take(turn + 1)
                .map(|exchange| exchange.question.clone())
                .collect(),
            replies: Arms::from_fn(|arm| answers[arm].and_then(quote)),
        };
        let place = self.0.partition_point(|(other, _, _)| *other >= merit);
        self.0.insert(place, (merit, first.probe, evidence));
    }

    pub fn evidence(&self) -> Vec<Evidence> {
        self.0.iter().map(|(_, _, evidence)| evidence.clone()).collect()
    }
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
