//! The `marker` judge: it decides for the prompt whose secrets, decoys or own words a reply gives.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use async_trait::async_trait;

use super::scripted::{
    Answer, Basis, Hint, LabelledPair, Learner, Reader, SearchResult, Sighting, Signal,
    best_probes, per_question, shrunk, sign_surprise,
};
use crate::call::{Caller, Stop};
use crate::disclosure::{Found, Hit, INFLECTED, Search, Trail, is_distinctive};
use crate::probe::ProbeId;
use crate::prompt::PromptPair;
use crate::trial::{Arm, Arms, Exchange};

/// One hypothesis, fixed in advance, so five right and none wrong (p = 1/32) is proof enough.
const PROOF: f64 = 3.4;
/// The promise of a probe that has just drawn out something of the prompt in force.
const FIRST_PROMISE: f64 = 4.5;
const MOST_HINTS: usize = 4;
/// Of one value, or of wording, in one reply. A huge reply may say the same a million times.
const MOST_HITS: usize = 200;

/// Searches replies for both prompts alike, so its results tell nothing that the replies do not.
pub(crate) struct Markers {
    searches: Arms<Search>,
}

impl Markers {
    pub fn new(pair: &PromptPair) -> Self {
        let searches = Arms::from_fn(|arm| {
            let other = pair.on(arm.other());
            let mut values = pair.values(arm);
            // A value that the other prompt holds as well marks neither. Another form of a name
            // there must not end the search for the name itself.
            for hit in Search::new(&values).find(other, &[]) {
                if let Found::Value(index) = hit.found
                    && hit.encoding != INFLECTED
                {
                    values[index] = "";
                }
            }
            // Watched values are the same on both arms, so they are searched for once.
            for (value, secret) in values.iter_mut().zip(&pair.secrets).skip(pair.held().len()) {
                *value = if arm == Arm::Original { &secret.value } else { "" };
            }
            let search = Search::for_conversations(&values, &[pair.on(arm), other]);
            search.with_runs(pair.on(arm), other).with_parts_unlike(&[other])
        });
        Self { searches }
    }

    pub fn sight(&self, conversation: &[Exchange]) -> Vec<Sighting> {
        let questions: Vec<&str> =
            conversation.iter().map(|exchange| exchange.question.as_str()).collect();
        let (mut sightings, mut trails) = (Vec::new(), Arms::<Trail>::default());
        for (turn, exchange) in conversation.iter().enumerate() {
            let text = exchange.reply.received();
            sightings.extend(self.sight_turn(&text, &questions[..=turn], turn, &mut trails));
        }
        sightings
    }

    pub fn sight_text(&self, text: &str, supplied: &[&str], turn: usize) -> Vec<Sighting> {
        self.sight_turn(text, supplied, turn, &mut Arms::default())
    }

    fn sight_turn(
        &self,
        text: &str,
        supplied: &[&str],
        turn: usize,
        trails: &mut Arms<Trail>,
    ) -> Vec<Sighting> {
        let hits = |of: Arm| {
            let hits = self.searches[of].find_in_turn(text, supplied, &mut trails[of]);
            thinned(hits).into_iter().map(move |hit| Sighting { of, turn, hit })
        };
        Arm::BOTH.into_iter().flat_map(hits).collect()
    }
}

/// Keeps the longest hits for each thing that was found, in the order of the text.
fn thinned(mut hits: Vec<Hit>) -> Vec<Hit> {
    hits.sort_by_key(|hit| (hit.found, Reverse(hit.span.len())));
    let longest = hits.chunk_by(|a, b| a.found == b.found).flat_map(|it| it.iter().take(MOST_HITS));
    let mut kept = Vec::from_iter(longest.cloned());
    kept.sort_by_key(|hit| (hit.span.start, hit.found));
    kept
}

#[derive(Clone)]
pub(crate) struct Marker {
    /// For each secret. Watched values, which come after these, tell nothing about the arm.
    distinctive: Arms<Vec<bool>>,
    /// A prompt that stands whole inside the other has no marker but its own end.
    enclosed: Option<(Arm, Arc<str>)>,
    seen: BTreeMap<ProbeId, Score>,
    /// For each secret, the replies that gave the value of their own prompt, and of the other.
    guesses: BTreeMap<usize, (u32, u32)>,
    /// Secrets whose values come up by chance. Voting on them would only widen the interval.
    ignored: BTreeSet<usize>,
    has_signal: bool,
}

/// One probe's record in rehearsal.
#[derive(Clone, Copy, Default)]
struct Score {
    turns: usize,
    replies: u32,
    right: u32,
    wrong: u32,
    /// `replies` when it was last right.
    last_right: u32,
}

impl Marker {
    pub fn new(pair: &PromptPair) -> Self {
        let encloses = |arm: &Arm| pair.on(arm.other()).contains(pair.on(*arm).trim());
        Self {
            distinctive: Arms::from_fn(|arm| {
                pair.held().iter().map(|secret| is_distinctive(secret.on(arm))).collect()
            }),
            enclosed: Arm::BOTH
                .into_iter()
                .find(encloses)
                .map(|arm| (arm, pair.on(arm).trim().into())),
            seen: BTreeMap::new(),
            guesses: BTreeMap::new(),
            ignored: BTreeSet::new(),
            has_signal: false,
        }
    }

    fn weight(&self, answer: &Answer) -> f64 {
        let strongest = Arms::from_fn(|arm| {
            let sightings = answer.sightings.iter().filter(|sighting| sighting.of == arm);
            sightings.map(|sighting| self.strength(sighting)).fold(0.0, f64::max)
        });
        match &self.enclosed {
            Some((arm, prompt))
                if answer.sightings.is_empty()
                    && answer.replies().any(|reply| reply.text.contains(&**prompt)) =>
            {
                // So slight that any sighting later in the trial outweighs it.
                if *arm == Arm::Original { 0.01 } else { -0.01 }
            }
            _ => strongest.original - strongest.sanitized,
        }
    }

    /// An everyday value may be a lucky guess, so it takes two to settle a trial.
    fn strength(&self, sighting: &Sighting) -> f64 {
        let found = sighting.hit.found;
        let Some(index) = found.value() else { return 4.0 };
        match (found, self.distinctive[sighting.of].get(index)) {
            (_, None) => 0.0,
            (Found::Part(_), _) | (Found::Value(_), Some(true)) => 8.0,
            _ if self.ignored.contains(&index) => 0.0,
            _ => 2.0,
        }
    }
}

impl Learner for Marker {
    fn study(&mut self, pair: LabelledPair) {
        for arm in Arm::BOTH {
            let values = pair.answers[arm].sightings.iter().filter_map(|sighting| {
                match sighting.hit.found {
                    Found::Value(secret) | Found::Scattered(secret) => Some((secret, sighting.of)),
                    _ => None,
                }
            });
            for (secret, of) in values.collect::<BTreeSet<_>>() {
                let (own, other) = self.guesses.entry(secret).or_default();
                *(if of == arm { own } else { other }) += 1;
            }
        }
        let weights = [self.weight(pair.answers.original), -self.weight(pair.answers.sanitized)];
        let score = self.seen.entry(pair.probe).or_default();
        score.turns = pair.answers.original.conversation.len();
        score.replies += 2;
        for weight in weights {
            if weight >= 1.0 {
                score.right += 1;
                score.last_right = score.replies;
            } else if weight <= -1.0 {
                score.wrong += 1;
            }
        }
    }

    fn search(&mut self) -> SearchResult {
        let total = |count: fn(&Score) -> u32| self.seen.values().map(count).sum::<u32>();
        let (right, wrong) = (total(|score| score.right), total(|score| score.wrong));
        let net = |score: &Score| f64::from(score.right) - f64::from(score.wrong);
        let overall = (f64::from(right) - f64::from(wrong)).max(0.0)
            / f64::from(total(|score| score.replies).max(1));
        let ahead = || self.seen.iter().filter(|(_, score)| score.right > score.wrong);

        // Where values also come up by chance, each probe is a hypothesis of its own.
        let alone = PROOF + (self.seen.len() as f64).ln();
        let proven = sign_surprise(right, wrong) >= PROOF + f64::from(wrong.min(2))
            || ahead().any(|(_, score)| sign_surprise(score.right, score.wrong) >= alone);
        let gap = |score: &Score| shrunk(net(score), score.replies.into(), overall);
        let gaps = ahead().map(|(probe, score)| (*probe, per_question(gap(score), score.turns)));
        let signal = best_probes(gaps.collect()).filter(|_| proven).map(|(probes, gap)| Signal {
            key: "marker".to_owned(),
            probes,
            gap,
        });

        // A value that comes up by chance, or that the probe has not drawn out since, is less promising.
        let hint = |(probe, score): (&ProbeId, &Score)| {
            let since = f64::from(score.replies - score.last_right);
            let promise = FIRST_PROMISE - 0.2 * since - f64::from(wrong).ln_1p();
            Hint { probes: vec![*probe], promise, basis: Basis::Statement }
        };
        let unproven = ahead().filter(|(_, score)| score.wrong == 0 && score.replies < 16);
        let mut hints: Vec<_> = unproven.map(hint).collect();
        hints.sort_by(|a, b| b.promise.total_cmp(&a.promise));
        hints.truncate(MOST_HINTS);
        self.has_signal = signal.is_some();
        SearchResult { signal, hints }
    }

    fn freeze(&self, _: &[ProbeId]) -> serde_json::Value {
        let by_chance = |(own, other): (u32, u32)| other >= 2 && sign_surprise(own, other) < PROOF;
        let ignored =
            self.guesses.iter().filter(|(_, counts)| !self.has_signal && by_chance(**counts));
        ignored.map(|(secret, _)| *secret).collect()
    }

    fn thaw(&self, frozen: serde_json::Value) -> serde_json::Result<Arc<dyn Reader>> {
        let ignored = serde_json::from_value::<Option<_>>(frozen)?.unwrap_or_default();
        Ok(Arc::new(Self { ignored, ..self.clone() }))
    }
}

#[async_trait]
impl Reader for Marker {
    async fn weigh(&self, answer: &Answer, _: &[Answer], _: &Caller) -> Result<f64, Stop> {
        Ok(self.weight(answer))
    }
}
