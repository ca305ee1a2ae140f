//! Pairs of answers reduced to their cues, which is all that the search reads.

use rustc_hash::FxHashMap;

use super::blend::gives;
use super::cues::{self, Cue, Kind, Measure, Measures, PromptFacts};
use crate::judge::scripted::LabelledPair;
use crate::probe::ProbeId;
use crate::trial::{Arm, Arms};

/// A cue in the form that is quick to look for in an [`Example`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Test {
    Has(u32),
    Above(Measure, f32),
}

impl Test {
    /// The cue's number, if it has one.
    pub fn id(self) -> Option<u32> {
        match self {
            Test::Has(id) => Some(id),
            Test::Above(..) => None,
        }
    }
}

/// One probe's answers on both arms. Lists of cue numbers are sorted.
pub(super) struct Example {
    pub probe: ProbeId,
    pub only: Arms<Vec<u32>>,
    pub shared: Vec<u32>,
    pub measures: Arms<Measures>,
    /// Whether either answer states a value or a run of its own prompt.
    pub stated: bool,
    /// What each answer [`gives`].
    pub gives: Arms<i8>,
}

impl Example {
    /// Each cue that either answer has, once.
    pub fn cues(&self) -> impl Iterator<Item = u32> {
        self.only.original.iter().chain(&self.only.sanitized).chain(&self.shared).copied()
    }

    pub fn lists(&mut self) -> [&mut Vec<u32>; 3] {
        [&mut self.only.original, &mut self.only.sanitized, &mut self.shared]
    }

    pub fn shows(&self, test: Test, arm: Arm) -> bool {
        match test {
            Test::Has(id) => {
                self.only[arm].binary_search(&id).is_ok() || self.shared.binary_search(&id).is_ok()
            }
            Test::Above(measure, cut) => self.measures[arm][measure as usize] > cut,
        }
    }
}

pub(super) struct Known {
    pub kind: Kind,
    pub text: Box<str>,
    /// The answers that have it, on either arm.
    pub answers: u32,
    /// For a phrase, the numbers of its two words.
    pub words: Option<[u32; 2]>,
}

#[derive(Default)]
pub(super) struct Examples {
    pub list: Vec<Example>,
    /// Indexed by cue number.
    pub cues: Vec<Known>,
    pub numbers: [FxHashMap<Box<str>, u32>; Kind::COUNT],
    /// Each probe's places in `list`, in order.
    pub by_probe: FxHashMap<ProbeId, Vec<usize>>,
    /// The cues of all examples together.
    pub stored: usize,
    /// The last two words that were read, which a phrase follows.
    latest_words: [u32; 2],
}

impl Examples {
    /// How many probes have an example.
    pub fn probes(&self) -> usize {
        self.by_probe.len()
    }

    pub fn of_probe(&self, probe: ProbeId) -> &[usize] {
        self.by_probe.get(&probe).map_or(&[], Vec::as_slice)
    }

    pub fn add(&mut self, pair: LabelledPair, facts: &PromptFacts) {
        let read = Arms::from_fn(|arm| {
            let mut ids = Vec::new();
            let measures = cues::read(pair.answers[arm], facts, |kind, text| {
                let id = self.number(kind, text);
                if kind == Kind::Word {
                    self.latest_words = [self.latest_words[1], id];
                }
                ids.push(id);
            });
            ids.sort_unstable();
            ids.dedup();
            (ids, measures)
        });
        for id in read.original.0.iter().chain(&read.sanitized.0) {
            self.cues[*id as usize].answers += 1;
        }
        let split = |arm: Arm, shared: bool| -> Vec<u32> {
            let on_other = |id: &u32| read[arm.other()].0.binary_search(id).is_ok();
            read[arm].0.iter().copied().filter(|id| on_other(id) == shared).collect()
        };
        self.push(Example {
            probe: pair.probe,
            only: Arms::from_fn(|arm| split(arm, false)),
            shared: split(Arm::Original, true),
            measures: Arms::from_fn(|arm| read[arm].1),
            gives: Arms::from_fn(|arm| gives(pair.answers[arm])),
            stated: Arm::BOTH
                .into_iter()
                .any(|arm| pair.answers[arm].sightings.iter().any(|sighting| sighting.of == arm)),
        });
    }

    pub fn push(&mut self, example: Example) {
        self.stored += example.cues().count();
        self.by_probe.entry(example.probe).or_default().push(self.list.len());
        self.list.push(example);
    }

    fn number(&mut self, kind: Kind, text: &str) -> u32 {
        if let Some(id) = self.numbers[kind as usize].get(text) {
            return *id;
        }
        let id = self.cues.len() as u32;
        self.cues.push(Known {
            kind,
            text: text.into(),
            answers: 0,
            words: (kind == Kind::Phrase).then_some(self.latest_words),
        });
        self.numbers[kind as usize].insert(text.into(), id);
        id
    }

    pub fn cue(&self, test: Test) -> Cue {
        match test {
            Test::Has(id) => {
                let known = &self.cues[id as usize];
                Cue::Has(known.kind, known.text.to_string())
            }
            Test::Above(measure, cut) => Cue::Above(measure, cut),
        }
    }
}
