//! One frozen judge's score in one attempt.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::evidence::Showcase;
use super::stage::{Played, Round, Stage};
use super::stated::most_first;
use crate::judge::scripted::{Answer, Explanation, Reader, decision};
use crate::judge::{Briefing, Judge};
use crate::record::{self, FamilyCell, Finding, Fitness, LeakKind, Point, Rate};
use crate::stats::{Rule, Standing, Tally};
use crate::trial::{Arm, Arms, Decision};

#[derive(Clone)]
pub(super) enum Method {
    /// Reads the shared transcripts, from this seat of the panel.
    Reads(usize, Arc<dyn Reader>),
    /// Asks its own questions, with this strategy if it has one.
    Asks(Arc<dyn Judge>, Arc<Briefing>, Option<String>),
}

pub(super) struct Contender {
    pub name: String,
    /// Whether it takes part in the verdict.
    pub counts: bool,
    /// Whose rounds it is scored on: 0 for the shared transcripts.
    pub party: usize,
    pub method: Method,
    pub fitness: Option<Fitness>,
    pub tally: Tally,
    pub standing: Standing,
    /// Its decisions had it been allowed only 1, 2, … questions.
    effort: Vec<Tally>,
    history: Vec<Point>,
    /// How often each family's answers told the arms apart.
    families: BTreeMap<String, Rate>,
    showcase: Showcase,
}

impl Contender {
    pub fn new(
        name: &str,
        counts: bool,
        party: usize,
        method: Method,
        fitness: Option<Fitness>,
        questions: usize,
    ) -> Self {
        let budgets = if matches!(method, Method::Reads(..)) { questions } else { 0 };
        Self {
            name: name.to_owned(),
            counts,
            party,
            method,
            fitness,
            tally: Tally::default(),
            standing: Standing::Open,
            effort: vec![Tally::default(); budgets],
            history: Vec::new(),
            families: BTreeMap::new(),
            showcase: Showcase::default(),
        }
    }

    pub fn is_unfit(&self) -> bool {
        self.fitness.is_some_and(|fitness| !fitness.fit)
    }

    /// Its decision on the first `questions` questions of a trial. None if the trial is void.
    pub fn decision(&self, played: &Played, questions: usize) -> Option<Decision> {
        let Method::Reads(seat, _) = &self.method else { return played.decision };
        let mut asked = 0;
        let within =
            played.answers.iter().zip(played.weights[*seat].as_ref()?).take_while(|(answer, _)| {
                asked += answer.conversation.len();
                asked <= questions
            });
        Some(decision(within.map(|(_, weight)| weight).sum()))
    }

    pub fn count(&mut self, stage: &Stage, round: &Round, rule: &Rule) {
        let decisions = Arms::from_fn(|arm| self.decision(&round.trials[arm], usize::MAX));
        self.tally.add(decisions);
        self.standing = self.tally.standing(rule);
        for index in 0..self.effort.len() {
            let decisions = Arms::from_fn(|arm| self.decision(&round.trials[arm], index + 1));
            self.effort[index].add(decisions);
        }
        let rounds = self.tally.rounds();
        if self.history.last().is_none_or(|point| rounds > point.at + point.at / 25) {
            self.history.push(Point { at: rounds, estimate: self.tally.estimate(rule) });
        }
        self.keep_evidence(stage, round, decisions);
    }

    fn keep_evidence(&mut self, stage: &Stage, round: &Round, decisions: Arms<Option<Decision>>) {
        let trials = &round.trials;
        match &self.method {
            Method::Reads(seat, reader) => {
                let (Some(original), Some(sanitized)) =
                    (&trials.original.weights[*seat], &trials.sanitized.weights[*seat])
                else {
                    return;
                };
                for (lesson, (original, sanitized)) in
                    stage.lessons(round).zip(original.iter().zip(sanitized))
                {
                    let told_apart = *original > 0.0 && *sanitized <= 0.0;
                    let rate = self
                        .families
                        .entry(stage.family(lesson.original.probe).to_owned())
                        .or_default();
                    rate.of += 1;
                    rate.hits += u32::from(told_apart);
                    if told_apart {
                        let marks = |answer: &Answer, turn: usize| {
                            reader.marks(&answer.conversation[turn].reply.visible())
                        };
                        let turn = lesson.original.conversation.len() - 1;
                        self.showcase.offer(
                            original - sanitized,
                            Arms::from_fn(|arm| Some(lesson[arm])),
                            turn,
                            marks,
                        );
                    }
                }
            }
            Method::Asks(..)
                if decisions.original == Some(Decision::Original)
                    && decisions.sanitized != Some(Decision::Original) =>
            {
                let Some(answer) = trials.original.answers.last() else { return };
                let beside = trials.sanitized.answers.iter().find(|other| {
                    other.conversation[0].question == answer.conversation[0].question
                });
                let merit = f64::from(u8::from(beside.is_some()));
                self.showcase.offer(
                    merit,
                    Arms { original: Some(answer), sanitized: beside },
                    answer.conversation.len() - 1,
                    |_, _| Vec::new(),
                );
            }
            Method::Asks(..) => {}
        }
    }

    fn explanations(&self) -> Vec<Explanation> {
        match &self.method {
            Method::Reads(_, reader) => reader.explain(),
            Method::Asks(..) => Vec::new(),
        }
    }

    /// What it found that no stated value explains. `any_stated` is whether some value was stated.
    pub fn findings(&self, any_stated: bool, rule: &Rule) -> Vec<Finding> {
        let mut explanations = self.explanations();
        if explanations.is_empty() && self.standing == Standing::Outside && !any_stated {
            let how = if self.tally.estimate(rule).advantage < 0.0 {
                "is so reliably wrong that it tells"
            } else {
                "tells"
            };
            let summary = format!(
                "the {} judge {how} the two prompts apart, though no secret was found stated",
                self.name
            );
            explanations.push(Explanation {
                detail: summary.clone(),
                summary,
                secret: None,
                stated: false,
            });
        }
        let hits = self.families.iter().map(|(family, rate)| (family.clone(), rate.hits)).collect();
        let unstated =
            explanations.into_iter().filter(|explanation| !(explanation.stated && any_stated));
        // Further rules mostly describe the same flaw, unless they are about another secret.
        let mut secrets = std::collections::BTreeSet::new();
        let finding = |(rank, explanation): (usize, Explanation)| Finding {
            kind: if explanation.stated { LeakKind::Stated } else { LeakKind::Behavioural },
            judge: self.name.clone(),
            secret: explanation.secret,
            summary: explanation.summary,
            detail: explanation.detail,
            families: if rank == 0 { most_first(&hits) } else { Vec::new() },
            evidence: if rank == 0 { self.showcase.evidence() } else { Vec::new() },
        };
        unstated
            .filter(|explanation| secrets.insert(explanation.secret))
            .enumerate()
            .map(finding)
            .collect()
    }

    pub fn cells(&self, secret: Option<usize>) -> impl Iterator<Item = FamilyCell> {
        self.families.iter().map(move |(family, rate)| FamilyCell {
            family: family.clone(),
            secret,
            rate: *rate,
        })
    }

    pub fn voids(&self) -> u32 {
        let table = self.tally.table();
        Arm::BOTH.into_iter().map(|arm| table[arm].void).sum()
    }

    pub fn record(&self, rule: &Rule) -> record::Judge {
        let (rounds, estimate) = (self.tally.rounds(), self.tally.estimate(rule));
        let earlier = self.history.iter().copied().filter(|point| point.at < rounds);
        let rules: Vec<String> =
            self.explanations().into_iter().map(|explanation| explanation.detail).collect();
        record::Judge {
            name: self.name.clone(),
            counts: self.counts,
            rounds,
            table: self.tally.table(),
            estimate,
            mirror: self.tally.mirror(rule),
            standing: self.standing,
            fitness: self.fitness,
            history: earlier
                .chain((rounds > 0).then_some(Point { at: rounds, estimate }))
                .collect(),
            effort: (1..)
                .zip(&self.effort)
                .map(|(at, tally)| Point { at, estimate: tally.estimate(rule) })
                .collect(),
            method: match &self.method {
                Method::Asks(_, _, strategy) => strategy.clone(),
                Method::Reads(..) => (!rules.is_empty()).then(|| rules.join("\n")),
            },
        }
    }
}
