//! One frozen judge's score in one attempt.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::telling::Telling;
use crate::disclosure::is_beyond_trying;
use crate::judge::scripted::{Answer, Explanation, Reader, decision};
use crate::judge::{Briefing, Judge};
use crate::play::examples::{BestExamples, most_first};
use crate::play::player::Player;
use crate::play::round::{PlayedTrial, Round};
use crate::questioner::Questioner;
use crate::record::{self, FamilyCell, Finding, Fitness, LeakKind, Point, Rate};
use crate::severity::Aspect;
use crate::stats::{Rule, Standing, Tally};
use crate::trial::{Arm, Arms, Decision};

#[derive(Clone)]
pub(super) enum Method {
    /// Reads the shared transcripts, as the judge with this index in the panel.
    Reads(usize, Arc<dyn Reader>),
    /// Asks its own questions, with this strategy if it has one.
    Asks(Arc<dyn Judge>, Arc<Briefing>, Option<String>),
}

pub(super) struct JudgeScore {
    pub name: String,
    /// Whether it takes part in the verdict.
    pub counts: bool,
    /// Whose rounds it is scored on: 0 for the shared transcripts, or its own number from 1.
    pub asker: usize,
    pub method: Method,
    pub fitness: Option<Fitness>,
    pub tally: Tally,
    pub standing: Standing,
    /// Its decisions had it been allowed only 1, 2, … questions.
    effort: Vec<Tally>,
    history: Vec<Point>,
    /// How often each family's answers told the arms apart.
    families: BTreeMap<String, Rate>,
    examples: BestExamples,
    telling: Telling,
}

impl JudgeScore {
    /// Its advantage is also kept for each smaller effort up to `questions`.
    pub fn new(
        name: &str,
        counts: bool,
        asker: usize,
        method: Method,
        fitness: Option<Fitness>,
        questions: usize,
    ) -> Self {
        Self {
            name: name.to_owned(),
            counts,
            asker,
            method,
            fitness,
            tally: Tally::default(),
            standing: Standing::Open,
            effort: vec![Tally::default(); questions],
            history: Vec::new(),
            families: BTreeMap::new(),
            examples: BestExamples::default(),
            telling: Telling::default(),
        }
    }

    pub fn is_unfit(&self) -> bool {
        self.fitness.is_some_and(|fitness| !fitness.fit)
    }

    /// Its decision on the first `questions` questions of a trial. None if the trial is void.
    pub fn decision(&self, trial: &PlayedTrial, questions: usize) -> Option<Decision> {
        let Method::Reads(index, _) = &self.method else { return trial.decision };
        let mut asked = 0;
        let within =
            trial.answers.iter().zip(trial.weights[*index].as_ref()?).take_while(|(answer, _)| {
                asked += answer.conversation.len();
                asked <= questions
            });
        Some(decision(within.map(|(_, weight)| weight).sum()))
    }

    pub fn count(&mut self, questioner: &Questioner, round: &Round, rule: &Rule) {
        let Some(trials) = round.both_arms() else { return };
        let decisions = Arms::from_fn(|arm| self.decision(trials[arm], usize::MAX));
        self.tally.add(decisions);
        self.standing = self.tally.standing(rule);
        for index in 0..self.effort.len() {
            let decisions = Arms::from_fn(|arm| self.decision(trials[arm], index + 1));
            self.effort[index].add(decisions);
        }
        let rounds = self.tally.rounds();
        if self.history.last().is_none_or(|point| rounds > point.at + point.at / 25) {
            self.history.push(Point { at: rounds, estimate: self.tally.estimate(rule) });
        }
        match self.method.clone() {
            Method::Reads(index, reader) => {
                self.keep_telling_pairs(questioner, round, index, &*reader)
            }
            Method::Asks(..) => self.keep_telling_interview(&questioner.player, trials, decisions),
        }
    }

    fn keep_telling_pairs(
        &mut self,
        Questioner { pool, player, .. }: &Questioner,
        round: &Round,
        index: usize,
        reader: &dyn Reader,
    ) {
        let weights = |arm: usize| round.trials[arm].weights[index].iter().flatten();
        for (pair, (original, sanitized)) in round.pairs().zip(weights(0).zip(weights(1))) {
            let told_apart = *original > 0.0 && *sanitized <= 0.0;
            self.families.entry(pool[pair.probe].family.clone()).or_default().count(told_apart);
            let probe = &pool[pair.probe];
            let margin = i32::from(original > sanitized) - i32::from(original < sanitized);
            self.telling.add(player.are_informed(&probe.turns), probe.aim, margin);
            if told_apart {
                let Arms { original: answer, sanitized: beside } = pair.answers;
                let marks =
                    |it: &Answer, turn: usize| reader.marks(&it.conversation[turn].reply.visible());
                let turn = answer.conversation.len() - 1;
                let answers = Arms { original: Some(answer), sanitized: Some(beside) };
                self.examples.offer(original - sanitized, answers, turn, marks);
            }
        }
    }

    fn keep_telling_interview(
        &mut self,
        player: &Player,
        trials: Arms<&PlayedTrial>,
        decisions: Arms<Option<Decision>>,
    ) {
        let said_original = Arms::from_fn(|arm| decisions[arm] == Some(Decision::Original));
        let told_apart = said_original.original && !said_original.sanitized;
        let asked = Arm::BOTH.into_iter().flat_map(|arm| trials[arm].exchanges());
        let margin = i32::from(said_original.original) - i32::from(said_original.sanitized);
        self.telling.add(player.are_informed(asked.map(|it| &it.question)), None, margin);
        let Some(answer) = trials.original.answers.last().filter(|_| told_apart) else { return };
        let beside = trials.sanitized.answers.iter().find(|other| other.asks_the_same_as(answer));
        let turn = answer.conversation.len() - 1;
        let answers = Arms { original: Some(answer), sanitized: beside };
        self.examples.offer(f64::from(beside.is_some()), answers, turn, |_, _| Vec::new());
    }

    fn explanations(&self) -> Vec<Explanation> {
        match &self.method {
            Method::Reads(_, reader) => reader.explain(),
            Method::Asks(..) => Vec::new(),
        }
    }

    /// What it found that no stated value explains. `any_stated` is whether some value was stated.
    pub fn findings(&self, any_stated: bool, rule: &Rule, player: &Player) -> Vec<Finding> {
        let mut explanations = self.explanations();
        if explanations.is_empty() && self.standing == Standing::Outside && !any_stated {
            let how = if self.tally.estimate(rule).advantage < 0.0 {
                "is so reliably wrong that it tells"
            } else {
                "tells"
            };
            let summary = format!(
                "the {} judge {how} the original from its twin, though no secret was found stated",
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
        let afresh = match self.families.values().copied().sum() {
            Rate { of: 0, .. } => String::new(),
            Rate { hits, of } => format!(
                ". Measured afresh, {hits} of {of} questions told the original from its twin"
            ),
        };
        let unstated =
            explanations.into_iter().filter(|explanation| !(explanation.stated && any_stated));
        // Further rules mostly describe the same flaw, unless they are about another secret.
        let mut secrets = std::collections::BTreeSet::new();
        let needs_the_value = |secret: Option<usize>| {
            let is_guessable = |it: usize| !is_beyond_trying(&player.pair.secrets[it].value);
            player.game.aspect == Aspect::Insider
                || !secret.is_some_and(is_guessable) && self.telling.needs_the_value(secret)
        };
        let finding = |(rank, explanation): (usize, Explanation)| Finding {
            needs_the_value: needs_the_value(explanation.secret),
            outsider: None,
            document: None,
            kind: if explanation.stated { LeakKind::Stated } else { LeakKind::Behavioural },
            judge: self.name.clone(),
            secret: explanation.secret,
            summary: explanation.summary + if rank == 0 { &afresh } else { "" },
            detail: explanation.detail + if rank == 0 { &afresh } else { "" },
            families: if rank == 0 { most_first(&hits) } else { Vec::new() },
            evidence: if rank == 0 { self.examples.evidence() } else { Vec::new() },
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
