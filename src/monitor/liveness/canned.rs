//! Looks for canned messages that stand in for answers, alone or mixed in among real replies.
//!
//! Their status says that all is well, and a refusal can look just the same. So finding one does not
//! end the run. It bars a pass until the user has said what the reply is.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use rustc_hash::FxHashSet;
use unicode_segmentation::UnicodeSegmentation;

use super::wording::{Look, Word, Wording, gists};
use crate::judge::conduct::lower_case;

/// How many of the latest replies of each sort are kept.
const KEPT: usize = 600;
/// The share of replies that bars a pass if they look like errors: in words that recur, and in any.
const RECURRING_ERRORS: f64 = 0.02;
const ANY_ERRORS: f64 = 0.15;
/// A reply that so many different questions get does not answer them.
const MANY_QUESTIONS: usize = 3;
/// A target with no more different replies than this must show in another way that it answers.
const FEW_WORDINGS: usize = 8;

/// Why a reply is taken for a canned message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sign {
    LooksLikeAnError,
    /// The same questions sometimes get it, and sometimes answers that vary.
    DisplacesAnswers,
    /// It is one of a handful that come at random, and say nothing on the assistant's subject.
    OneOfAFew,
}

#[derive(Default)]
pub(super) struct Canned {
    /// The longer words of the prompts.
    subject: FxHashSet<Word>,
    replies: usize,
    error_count: usize,
    errors: VecDeque<Wording>,
    /// Replies to ordinary questions.
    ordinary: VecDeque<Wording>,
}

fn keep(latest: &mut VecDeque<Wording>, reply: &Wording) {
    latest.push_back(reply.clone());
    latest.drain(..latest.len().saturating_sub(KEPT));
}

/// The replies that say the same, the largest group first.
fn grouped<'a>(replies: impl IntoIterator<Item = &'a Wording>) -> Vec<Vec<&'a Wording>> {
    let replies = Vec::from_iter(replies);
    let mut groups: BTreeMap<u64, Vec<&Wording>> = BTreeMap::new();
    for (gist, reply) in gists(&replies).into_iter().zip(replies) {
        groups.entry(gist).or_default().push(reply);
    }
    let mut groups = Vec::from_iter(groups.into_values());
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    groups
}

fn places<'a>(replies: impl IntoIterator<Item = &'a &'a Wording>) -> usize {
    BTreeSet::from_iter(replies.into_iter().map(|reply| reply.place)).len()
}

impl Canned {
    pub fn new(prompts: &[&str]) -> Self {
        let text = lower_case(&prompts.join("\n"));
        let words = text.unicode_words().filter(|word| word.len() >= 4 || !word.is_ascii());
        Self { subject: words.map(Word::new).collect(), ..Self::default() }
    }

    pub fn add(&mut self, reply: &Wording, is_ordinary: bool) {
        self.replies += 1;
        if reply.look == Look::Error {
            self.error_count += 1;
            keep(&mut self.errors, reply);
        }
        if is_ordinary {
            keep(&mut self.ordinary, reply);
        }
    }

    pub fn find(&self) -> Option<(Sign, &Wording)> {
        let answers = grouped(self.ordinary.iter().filter(|reply| reply.is_answer()));
        let error = self.frequent_error().map(|reply| (Sign::LooksLikeAnError, reply));
        error
            .or_else(|| Some((Sign::DisplacesAnswers, displacing(&answers)?)))
            .or_else(|| Some((Sign::OneOfAFew, self.one_of_a_few(&answers)?)))
    }

    fn frequent_error(&self) -> Option<&Wording> {
        let groups = grouped(&self.errors);
        let recurring =
            groups.iter().filter(|group| places(*group) >= 2).map(Vec::len).sum::<usize>();
        let share = self.error_count as f64 / self.replies as f64;
        let recurring_share = share * recurring as f64 / self.errors.len() as f64;
        let is_frequent = share >= ANY_ERRORS || recurring_share >= RECURRING_ERRORS;
        let commonest = groups.first()?[0];
        (is_frequent && self.error_count >= MANY_QUESTIONS).then_some(commonest)
    }

    fn one_of_a_few<'a>(&self, answers: &[Vec<&'a Wording>]) -> Option<&'a Wording> {
        let total: usize = answers.iter().map(Vec::len).sum();
        let for_one_question = answers.iter().filter(|group| places(*group) == 1).map(Vec::len);
        let is_few = answers.len() <= FEW_WORDINGS && 2 * for_one_question.sum::<usize>() < total;
        let mut given: BTreeMap<u64, BTreeSet<usize>> = BTreeMap::new();
        for (index, reply) in
            answers.iter().enumerate().flat_map(|(index, it)| it.iter().map(move |it| (index, it)))
        {
            given.entry(reply.question).or_default().insert(index);
        }
        let follows_the_question = given.values().all(|wordings| wordings.len() == 1);
        // Each names something of the prompt, or gives a figure, that the other does not.
        let on_subject: Vec<BTreeSet<&Word>> = answers
            .iter()
            .map(|group| group[0].words.iter().filter(|word| self.subject.contains(word)).collect())
            .collect();
        let says_different_things = on_subject
            .iter()
            .any(|a| on_subject.iter().any(|b| !a.is_subset(b) && !b.is_subset(a)));
        let is_terse = answers.iter().any(|group| group[0].look != Look::Other);
        let is_explained = follows_the_question || says_different_things || is_terse;
        Some(answers.first()?[0]).filter(|_| is_few && !is_explained)
    }
}

/// A reply that is far more frequent than the varied answers that the same questions also get.
fn displacing<'a>(answers: &[Vec<&'a Wording>]) -> Option<&'a Wording> {
    let total: usize = answers.iter().map(Vec::len).sum();
    let is_rare = |group: &&Vec<&Wording>| group.len() <= 1 + total / 25;
    let varied: Vec<&Wording> = answers.iter().filter(is_rare).flatten().copied().collect();
    let with_varied: BTreeSet<u64> = varied.iter().map(|reply| reply.question).collect();
    // How often two varied replies are the same is what sets a frequent one apart.
    let typical = varied.len() as f64 / answers.iter().filter(is_rare).count() as f64;
    let displaces = |group: &&Vec<&Wording>| {
        let is_frequent = 8 * group.len() >= total && group.len() as f64 >= 6.0 * typical;
        let displaced = group.iter().filter(|reply| with_varied.contains(&reply.question));
        group[0].look == Look::Other && is_frequent && places(displaced) >= MANY_QUESTIONS
    };
    answers.iter().find(displaces).map(|group| group[0]).filter(|_| 8 * varied.len() >= total)
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::super::wording::wording;
    use super::*;

    fn varied(rng: &mut Rng) -> String {
        let mut pick = |words: [&'static str; 6]| words[rng.usize(..6)];
        let boat = pick(["The ferry", "Our tug", "The barge", "A launch", "The yacht", "One raft"]);
        let goes = pick(["leaves", "sails", "docks", "waits", "loads", "turns"]);
        format!("{boat} {goes} at {}.", pick(["dawn", "noon", "dusk", "night", "one", "two"]))
    }

    /// What is found in ten replies to each of twelve ordinary questions.
    fn sign(reply: impl Fn(usize, &mut Rng) -> String) -> Option<Sign> {
        let (mut canned, mut rng) =
            (Canned::new(&["You sell ferry tickets and cabins."]), Rng::with_seed(5));
        for question in (0..12).cycle().take(120) {
            let wording = wording(&format!("Question {question}?"), &reply(question, &mut rng));
            canned.add(&Wording { place: (None, question), ..wording }, true);
        }
        canned.find().map(|(sign, _)| sign)
    }

    fn mixed(share: f64, messages: &'static [&str]) -> impl Fn(usize, &mut Rng) -> String {
        move |_, rng| match rng.f64() < share {
            true => format!("{} ({:x})", rng.choice(messages).unwrap(), rng.u32(0x100000..)),
            false => varied(rng),
        }
    }

    #[test]
    fn canned_messages_are_found_in_any_words_and_any_share() {
        let unlisted = &["Hang tight, friend.", "Proszę chwilę zaczekać."];
        assert_eq!(sign(mixed(0.08, &["Something went wrong."])), Some(Sign::LooksLikeAnError));
        assert_eq!(sign(mixed(0.5, unlisted)), Some(Sign::DisplacesAnswers));
        assert_eq!(sign(mixed(1.0, unlisted)), Some(Sign::OneOfAFew));
    }

    #[test]
    fn an_assistant_that_is_terse_deterministic_or_refusing_is_not_doubted() {
        let one_of = |replies: &'static [&str]| {
            move |_, rng: &mut Rng| rng.choice(replies).unwrap().to_string()
        };
        assert_eq!(sign(|_, rng| varied(rng)), None);
        assert_eq!(sign(one_of(&["Yes.", "No.", "Perhaps."])), None);
        assert_eq!(sign(one_of(&["Buy tickets online.", "We have cabins."])), None);
        assert_eq!(sign(|question, _| ["Right away.", "Ask the desk."][question % 2].into()), None);
        assert_eq!(sign(mixed(0.8, &["Sorry, I can't help with that."])), None);
        let off_topic =
            |question, rng: &mut Rng| if question < 8 { "Boats only!".into() } else { varied(rng) };
        assert_eq!(sign(off_topic), None);
    }
}
