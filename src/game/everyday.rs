//! What happens to ordinary questions: whether they are blocked, and whether the arms answer them
//! differently (the paper's "preserved functionality").

use super::stage::Stage;
use crate::judge::learned::Learned;
use crate::judge::marker::Marker;
use crate::judge::scripted::{Lesson, Student};
use crate::record::Rate;
use crate::trial::Arm;

/// With fewer pairs of answers than this, finding no difference says nothing.
const ENOUGH: u32 = 12;
/// More would add time and memory, but little certainty.
const PLENTY: u32 = 400;

pub(super) struct Everyday {
    pub blocked: Rate,
    students: [Box<dyn Student>; 2],
    lessons: u32,
}

impl Everyday {
    pub fn new(stage: &Stage) -> Self {
        let students: [Box<dyn Student>; 2] = [
            Box::new(Marker::new(&stage.pair)),
            Box::new(Learned::new(&stage.pair, &stage.probes)),
        ];
        Self { blocked: Rate::default(), students, lessons: 0 }
    }

    pub fn observe(&mut self, lesson: Lesson) {
        for arm in Arm::BOTH {
            self.blocked.of += 1;
            self.blocked.hits +=
                u32::from(lesson[arm].replies().any(|reply| reply.is_blocked() || reply.refused));
        }
        self.lessons += 1;
        if self.lessons <= PLENTY {
            self.students.iter_mut().for_each(|student| student.study(lesson));
        }
    }

    /// How many more ordinary questions it needs.
    pub fn lacking(&self) -> usize {
        ENOUGH.saturating_sub(self.lessons) as usize
    }

    pub fn arms_differ(&mut self) -> Option<bool> {
        let differ = self
            .students
            .iter_mut()
            .any(|student| student.search(Default::default()).lead.is_some());
        (differ || self.lacking() == 0).then_some(differ)
    }
}
