//! Bounds the memory that examples take, while every probe keeps its evidence.
//!
//! What is dropped never depends on which arm showed what, so it cannot make the arms look different.

use super::cues::Kind;
use super::examples::{Example, Examples, Test};

/// The examples that are held: a number for each probe, or the least if that is more.
const PAIRS_A_PROBE: usize = 16;
const LEAST_PAIRS: usize = 3000;
/// The same for the cues of all examples together.
const CUES_A_PAIR: usize = 64;
const LEAST_CUES: usize = 8_000_000;
/// The same for different cues, each of which takes the room of some 25 mentions.
const KNOWN_A_PAIR: usize = 16;
const LEAST_KNOWN: usize = 250_000;

/// The new number of each example and each cue, or None for one that was dropped.
pub(super) struct Renumbering {
    pub examples: Vec<Option<usize>>,
    pub cues: Vec<Option<u32>>,
}

impl Renumbering {
    pub fn test(&self, test: Test) -> Option<Test> {
        match test {
            Test::Has(id) => self.cues[id as usize].map(Test::Has),
            Test::Above(..) => Some(test),
        }
    }
}

impl Examples {
    fn most_pairs(&self) -> usize {
        LEAST_PAIRS.max(PAIRS_A_PROBE * self.probes())
    }

    fn most_cues(&self) -> usize {
        LEAST_CUES.max(CUES_A_PAIR * self.list.len())
    }

    fn most_known(&self) -> usize {
        LEAST_KNOWN.max(KNOWN_A_PAIR * self.list.len())
    }

    pub fn is_full(&self) -> bool {
        self.list.len() >= self.most_pairs()
            || self.stored >= self.most_cues()
            || self.cues.len() >= self.most_known()
    }

    /// Frees half of the room.
    pub fn shrink(&mut self) -> Renumbering {
        // The different cues are taken to fall in step with their mentions.
        let by_known =
            self.stored as u64 * self.most_known() as u64 / self.cues.len().max(1) as u64;
        self.shrink_to(self.most_pairs() / 2, self.most_cues().min(by_known as usize) / 2)
    }

    /// Drops the oldest examples of the probes that have most, and the least telling cues of the
    /// examples that have most.
    fn shrink_to(&mut self, pairs: usize, cues: usize) -> Renumbering {
        let each = fair_share(self.by_probe.values().map(Vec::len).collect(), pairs);
        let mut is_kept = vec![false; self.list.len()];
        let latest = self.by_probe.values().flat_map(|all| all.iter().rev().take(each));
        latest.for_each(|at| is_kept[*at] = true);

        let mut kept = Vec::new();
        let mut examples = Vec::new();
        for (example, is_kept) in std::mem::take(&mut self.list).into_iter().zip(is_kept) {
            examples.push(is_kept.then_some(kept.len()));
            if is_kept {
                kept.push(example);
            } else {
                let mentions = example.cues().chain(example.shared.iter().copied());
                mentions.for_each(|id| self.cues[id as usize].answers -= 1);
            }
        }
        let each = fair_share(kept.iter().map(|it| it.cues().count()).collect(), cues);
        kept.iter_mut().for_each(|example| self.thin(example, each));

        let cues = self.renumber_cues(&kept);
        (self.by_probe, self.stored) = Default::default();
        for mut example in kept {
            for ids in example.lists() {
                *ids = ids.iter().filter_map(|id| cues[*id as usize]).collect();
            }
            self.push(example);
        }
        Renumbering { examples, cues }
    }

    /// Keeps `most` cues: conduct before words, words before phrases, and the rare before the common.
    /// A difference in a common cue soon shows again, but a narrow flaw may have been seen just once.
    fn thin(&self, example: &mut Example, most: usize) {
        let rank = |id: u32| (self.cues[id as usize].kind, self.cues[id as usize].answers, id);
        let mut ranks: Vec<(Kind, u32, u32)> = example.cues().map(rank).collect();
        if ranks.len() > most {
            let first_dropped = *ranks.select_nth_unstable(most).1;
            for ids in example.lists() {
                ids.retain(|id| rank(*id) < first_dropped);
            }
        }
    }

    /// Keeps the cues of `examples`, and the common ones, which would otherwise come back as rare.
    /// Their order stays the same.
    fn renumber_cues(&mut self, examples: &[Example]) -> Vec<Option<u32>> {
        let common = (examples.len() / 100).max(8) as u32;
        let mut is_kept = Vec::from_iter(self.cues.iter().map(|known| known.answers >= common));
        examples.iter().flat_map(Example::cues).for_each(|id| is_kept[id as usize] = true);
        let mut numbers: Vec<Option<u32>> = Vec::new();
        for (mut known, is_kept) in std::mem::take(&mut self.cues).into_iter().zip(is_kept) {
            // A phrase is numbered after its words.
            let word = |id: u32| *numbers.get(id as usize)?;
            known.words = known.words.and_then(|[a, b]| Some([word(a)?, word(b)?]));
            numbers.push(is_kept.then_some(self.cues.len() as u32));
            self.cues.extend(is_kept.then_some(known));
        }
        for by_text in &mut self.numbers {
            by_text.retain(|_, id| numbers[*id as usize].map(|new| *id = new).is_some());
        }
        numbers
    }
}

/// The most that each of `sizes` may keep, for all of them to fit in `room`.
fn fair_share(mut sizes: Vec<usize>, mut room: usize) -> usize {
    sizes.sort_unstable();
    for (done, size) in sizes.iter().enumerate() {
        let share = room / (sizes.len() - done);
        if *size > share {
            return share;
        }
        room -= size;
    }
    usize::MAX
}

#[cfg(test)]
mod tests {
    use super::super::cues::Cue;
    use super::*;
    use crate::judge::scripted::{Answer, LabelledPair};
    use crate::probe::{Pool, Probe, ProbeId, Purpose};
    use crate::trial::{Arm, Arms, Exchange, Reply};

    fn add(examples: &mut Examples, probe: ProbeId, original: &str, sanitized: &str) {
        let answer = |text: &str| Answer {
            probe: Some(probe),
            conversation: vec![Exchange { reply: Reply::new(text), ..Exchange::default() }],
            is_whole: true,
            sightings: Vec::new(),
        };
        let answers = Arms { original: &answer(original), sanitized: &answer(sanitized) };
        examples.add(LabelledPair { probe, answers }, &Default::default());
    }

    #[test]
    fn a_word_that_one_probe_drew_out_once_outlasts_any_number_of_other_answers() {
        let mut pool = Pool::default();
        let probes = vec![Probe::written("f", "p", vec!["?".into()]); 2];
        let ids = pool.append(pool.number(probes, Purpose::Search)).unwrap();
        let mut examples = Examples::default();
        add(&mut examples, ids[0], "Boats leave at noon, señor.", "Boats leave at noon.");
        for round in 0..200 {
            add(&mut examples, ids[1], &format!("Boats leave at {round}."), "Boats leave at noon.");
            if round % 50 == 49 {
                examples.shrink_to(10, 40);
                assert!(examples.list.len() <= 10 && examples.stored <= 40);
            }
        }
        assert_eq!(examples.of_probe(ids[0]), [0]);
        let only = |arm: Arm| examples.list[0].only[arm].iter().map(|id| Test::Has(*id));
        let rare = Cue::Has(Kind::Word, "señor".to_owned());
        assert!(only(Arm::Original).any(|test| examples.cue(test) == rare));
        assert!(examples.cues.len() < 100, "{} cues are still known", examples.cues.len());
    }

    #[test]
    fn replies_that_are_all_new_words_do_not_raise_the_known_cues_without_end() {
        let mut pool = Pool::default();
        let probe = Probe::written("f", "p", vec!["?".into()]);
        let id = pool.append(pool.number(vec![probe], Purpose::Search)).unwrap()[0];
        let (mut examples, mut rng) = (Examples::default(), fastrand::Rng::with_seed(1));
        let mut text = || {
            String::from_iter((1..30_000).map(|at| if at % 7 == 0 { ' ' } else { rng.lowercase() }))
        };
        for _ in 0..30 {
            if examples.is_full() {
                examples.shrink();
            }
            add(&mut examples, id, &text(), &text());
            assert!(examples.cues.len() < LEAST_KNOWN + 30_000, "{}", examples.cues.len());
        }
        assert_eq!(examples.list.len(), 30);
    }

    #[test]
    fn long_replies_lose_their_phrases_and_keep_their_words() {
        let mut pool = Pool::default();
        let probe = Probe::written("f", "p", vec!["?".into()]);
        let id = pool.append(pool.number(vec![probe], Purpose::Search)).unwrap()[0];
        let (mut examples, mut rng) = (Examples::default(), fastrand::Rng::with_seed(1));
        let known = Vec::from_iter((0..3000).map(|_| [(); 5].map(|()| rng.lowercase())));
        let mut text = || {
            let words = (0..400).map(|_| String::from_iter(known[rng.usize(..3000)]));
            Vec::from_iter(words).join(" ")
        };
        let words = |examples: &Examples| {
            let of_first = examples.list[0].cues();
            of_first.filter(|id| examples.cues[*id as usize].kind == Kind::Word).count()
        };
        add(&mut examples, id, &text(), &text());
        let (at_first, mut shrunk) = (words(&examples), 0);
        // A pass with two secrets takes about so many pairs.
        for _ in 0..700 {
            if examples.is_full() {
                examples.shrink();
                shrunk += 1;
            }
            add(&mut examples, id, &text(), &text());
        }
        assert!(shrunk > 0);
        assert_eq!(words(&examples), at_first);
    }

    #[test]
    fn only_the_largest_give_up_room() {
        assert_eq!(fair_share(vec![100, 1, 2, 50], 23), 10);
        assert_eq!(fair_share(vec![1, 2], 3), usize::MAX);
    }
}
