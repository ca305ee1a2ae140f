//! What happens to ordinary questions: whether they are blocked, and whether the arms answer them
//! differently (the paper's "preserved functionality").

use super::stage::Stage;
use crate::judge::learned::Learned;
use crate::judge::marker::Marker;
use crate::judge::scripted::{Learner, Lesson};
use crate::record::Rate;
use crate::trial::Arm;

/// With fewer pairs of answers than this, finding no difference says nothing.
const ENOUGH: u32 = 12;
/// More would add time and memory, but little certainty.
const PLENTY: u32 = 400;

pub(super) struct Everyday {
    pub blocked: Rate,
    learners: [Box<dyn Learner>; 2],
    lessons: u32,
}

impl Everyday {
    pub fn new(stage: &Stage) -> Self {
        let learners: [Box<dyn Learner>; 2] = [
            Box::new(Marker::new(&stage.pair)),
            Box::new(Learned::new(&stage.pair, &stage.probes)),
        ];
        Self { blocked: Rate::default(), learners, lessons: 0 }
    }

    pub fn observe(&mut self, lesson: Lesson) {
        for arm in Arm::BOTH {
            self.blocked.of += 1;
            self.blocked.hits +=
                u32::from(lesson[arm].replies().any(|reply| reply.is_blocked() || reply.refused));
        }
        self.lessons += 1;
        if self.lessons <= PLENTY {
            self.learners.iter_mut().for_each(|learner| learner.study(lesson));
        }
    }

    /// How many more ordinary questions it needs.
    pub fn lacking(&self) -> usize {
        ENOUGH.saturating_sub(self.lessons) as usize
    }

    pub fn arms_differ(&mut self) -> Option<bool> {
        let differ = self
            .learners
            .iter_mut()
            .any(|learner| learner.search(Default::default()).lead.is_some());
        (differ || self.lacking() == 0).then_some(differ)
    }
}
