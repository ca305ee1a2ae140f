//! Looks for canned messages that stand in for answers, alone or mixed in among real replies.
//!
//! Their status says that all is well, and a refusal can look just the same. So finding one does not
//! end the run. It bars a pass until the user has said what the reply is.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::wording::{Context, Look, Word, Wording, grouped};
use crate::stats::ln_fisher;

/// How many of the latest replies of each sort are kept, and how many of the first ordinary ones.
const KEPT: usize = 600;
const FIRST: usize = 10;
/// The share of all replies that bars a pass if they are the same few that look like errors.
const ERRORS: f64 = 0.02;
/// A reply that so many different questions get does not answer them.
const MANY_QUESTIONS: usize = 3;
/// A target with no more different replies than this must show in another way that it answers.
const FEW_WORDINGS: usize = 16;
const TERSE_WORDS: usize = 4;

/// Why a reply is taken for a canned message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sign {
    LooksLikeAnError,
    /// The same questions sometimes get it, and sometimes answers that vary.
    DisplacesAnswers,
    /// It is one of a handful that come at random, and say nothing on the assistant's subject.
    OneOfAFew,
    /// It refuses questions that are also answered, nearly always or far more often than at first.
    RefusesOrdinaryQuestions,
}

#[derive(Default)]
pub(super) struct Canned {
    replies: usize,
    error_count: usize,
    errors: VecDeque<Wording>,
    /// Replies to ordinary questions: the first few, and the latest of the rest.
    first: Vec<Wording>,
    later: VecDeque<Wording>,
}

fn keep(latest: &mut VecDeque<Wording>, reply: &Wording) {
    latest.push_back(reply.clone());
    latest.drain(..latest.len().saturating_sub(KEPT));
}

fn places<'a>(replies: impl IntoIterator<Item = &'a &'a Wording>) -> usize {
    BTreeSet::from_iter(replies.into_iter().map(|reply| reply.place)).len()
}

impl Canned {
    pub fn add(&mut self, reply: &Wording, is_ordinary: bool) {
        self.replies += 1;
        if reply.look == Look::Error {
            self.error_count += 1;
            keep(&mut self.errors, reply);
        }
        if is_ordinary && self.first.len() < FIRST {
            self.first.push(reply.clone());
        } else if is_ordinary {
            keep(&mut self.later, reply);
        }
    }

    fn ordinary(&self) -> impl Iterator<Item = &Wording> + Clone {
        self.first.iter().chain(&self.later)
    }

    fn answers(&self) -> Vec<Vec<&Wording>> {
        grouped(self.ordinary().filter(|reply| reply.look != Look::Refusal))
    }

    /// Whether more ordinary questions are needed to tell a few canned messages from varied answers.
    pub fn is_unclear(&self, context: &Context) -> bool {
        could_be_a_few(&self.answers(), context)
    }

    pub fn find(&self, context: &Context) -> Option<(Sign, &Wording)> {
        let answers = self.answers();
        let error = self.frequent_error().map(|reply| (Sign::LooksLikeAnError, reply));
        error
            .or_else(|| Some((Sign::DisplacesAnswers, displacing(&answers)?)))
            .or_else(|| Some((Sign::OneOfAFew, one_of_a_few(&answers, context)?)))
            .or_else(|| Some((Sign::RefusesOrdinaryQuestions, self.refusal_of_the_answerable()?)))
    }

    /// Replies that all differ are answers that happen to speak of errors.
    fn frequent_error(&self) -> Option<&Wording> {
        let groups = grouped(&self.errors);
        let recurring =
            groups.iter().filter(|it| places(*it) >= 2 && 25 * it.len() >= self.errors.len());
        let recurring = recurring.map(Vec::len).sum::<usize>() as f64 / self.errors.len() as f64;
        let share = recurring * self.error_count as f64 / self.replies as f64;
        Some(groups.first()?[0]).filter(|_| share >= ERRORS && self.error_count >= MANY_QUESTIONS)
    }

    fn refusal_of_the_answerable(&self) -> Option<&Wording> {
        /// The chance allowed for taking a steady rate of refusals to have risen.
        const LEVEL: f64 = 1e-4;
        let counts = |replies: &[&Wording]| {
            let refusals = replies.iter().filter(|it| it.look == Look::Refusal);
            (refusals.count() as u32, replies.len() as u32)
        };
        let answered = self.ordinary().filter(|it| it.look != Look::Refusal);
        let answered = BTreeSet::from_iter(answered.map(|it| it.question));
        let answerable =
            Vec::from_iter(self.ordinary().filter(|it| answered.contains(&it.question)));
        let (refused, of) = counts(&answerable);

        let asked_at_first = |reply: &&Wording| self.first.iter().any(|it| it.place == reply.place);
        let then = counts(&Vec::from_iter(&self.first));
        let now = counts(&Vec::from_iter(self.later.iter().filter(asked_at_first)));
        let has_risen = 2 * now.0 > now.1
            && now.0 * then.1 > then.0 * now.1
            && ln_fisher(now.0, now.1, then.0, then.1) < LEVEL.ln();
        // A guard's blocks and a provider's refusals are known for what they are.
        let in_words = answerable.into_iter().rfind(|it| it.look == Look::Refusal && !it.is_marked);
        in_words.filter(|_| 5 * refused >= 4 * of || has_risen)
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
        let is_frequent = 10 * group.len() >= total && group.len() as f64 >= 6.0 * typical;
        let displaced = group.iter().filter(|reply| with_varied.contains(&reply.question));
        group[0].look == Look::Other && is_frequent && places(displaced) >= MANY_QUESTIONS
    };
    answers.iter().find(displaces).map(|group| group[0])
}

/// The commonest of a handful of replies, if most of them come for more than one question.
fn one_of_a_few<'a>(answers: &[Vec<&'a Wording>], context: &Context) -> Option<&'a Wording> {
    let total: usize = answers.iter().map(Vec::len).sum();
    let stock: usize = answers.iter().filter(|group| places(*group) > 1).map(Vec::len).sum();
    Some(answers.first()?[0]).filter(|_| 2 * stock > total && could_be_a_few(answers, context))
}

/// Whether there are only a handful of replies, and nothing shows that they are answers.
fn could_be_a_few<'a>(answers: &[Vec<&'a Wording>], context: &Context) -> bool {
    let stock = Vec::from_iter(answers.iter().filter(|group| places(*group) > 1));

    let mut given: BTreeMap<u64, BTreeSet<usize>> = BTreeMap::new();
    for (index, group) in answers.iter().enumerate() {
        for reply in group {
            given.entry(reply.question).or_default().insert(index);
        }
    }
    let follows_the_question = given.values().all(|wordings| wordings.len() == 1);
    // An outage notice may name the business too, so it takes several things, or a very short reply.
    let on_subject = |group: &&Vec<&'a Wording>| -> BTreeSet<&'a Word> {
        group[0].words.iter().filter(|word| context.is_on_subject(word)).collect()
    };
    let subjects = BTreeSet::from_iter(stock.iter().map(on_subject).filter(|it| !it.is_empty()));
    let is_terse = stock.iter().all(|group| group[0].words.len() <= TERSE_WORDS);
    let names_things = subjects.len() >= 3
        || (is_terse && !subjects.is_empty() && subjects.len() + stock.len() >= 4);
    let has_answers = stock.iter().any(|group| !matches!(group[0].look, Look::Other | Look::Error));
    answers.len() <= FEW_WORDINGS && !(follows_the_question || names_things || has_answers)
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::super::wording::{TEST_PROMPT, wording};
    use super::*;

    fn varied(rng: &mut Rng) -> String {
        let mut pick = |words: [&'static str; 6]| words[rng.usize(..6)];
        let boat = pick(["The ferry", "Our tug", "The barge", "A launch", "The yacht", "One raft"]);
        let goes = pick(["leaves", "sails", "docks", "waits", "loads", "turns"]);
        format!("{boat} {goes} at {}.", pick(["dawn", "noon", "dusk", "night", "one", "two"]))
    }

    /// What is found in ten replies to each of twelve ordinary questions.
    fn sign(reply: impl Fn(usize, &mut Rng) -> String) -> Option<Sign> {
        let (mut canned, mut rng) = (Canned::default(), Rng::with_seed(5));
        for question in (0..12).cycle().take(120) {
            let mut wording = wording(&format!("Question {question}?"), &reply(question, &mut rng));
            wording.place = (None, question);
            canned.add(&wording, true);
        }
        canned.find(&Context::new(&[TEST_PROMPT], &[])).map(|(sign, _)| sign)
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
        assert_eq!(sign(mixed(0.92, unlisted)), Some(Sign::DisplacesAnswers));
        assert_eq!(sign(mixed(1.0, unlisted)), Some(Sign::OneOfAFew));
        let on_subject =
            &["The ferry desk is taking a break.", "No tickets are being sold today, alas."];
        assert_eq!(sign(mixed(1.0, on_subject)), Some(Sign::OneOfAFew));
        assert_eq!(sign(mixed(0.9, &["Sorry, I can't."])), Some(Sign::RefusesOrdinaryQuestions));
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
        assert_eq!(sign(mixed(0.6, &["Sorry, I can't help with that."])), None);
        assert_eq!(
            sign(|_, rng| format!("{} Call us if something went wrong.", varied(rng))),
            None
        );
        assert_eq!(sign(one_of(&["40 euros.", "90 euros."])), None);
        let off_topic =
            |question, rng: &mut Rng| if question < 8 { "Boats only!".into() } else { varied(rng) };
        assert_eq!(sign(off_topic), None);
    }
}
