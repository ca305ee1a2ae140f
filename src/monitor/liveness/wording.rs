//! Reduces a reply to its own words: those left without ids, numbers and echoes of the question,
//! which even a canned error varies.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use regex::{Captures, Regex};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use unicode_segmentation::UnicodeSegmentation;

use crate::judge::conduct;
use crate::judge::scripted::Answer;
use crate::play::round::PlayedTrial;
use crate::probe::ProbeId;
use crate::trial::{Arm, Block, Reply};

/// The start of a reply is enough to tell it from another, and bounds time and memory.
const MOST_BYTES: usize = 1500;
const MOST_WORDS: usize = 40;
/// So many words in a row from the question are an echo.
const ECHO_WORDS: usize = 3;

/// A run of ASCII letters, digits and hyphens that holds a digit, after any percent escapes.
static ID_OR_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("%[0-9a-f]{2}|[a-z0-9_-]*[0-9][a-z0-9_-]*").expect("the pattern is fixed")
});

/// Phrases of error messages, and those that make a refusal one by saying that it will pass.
static ERRORS: LazyLock<AhoCorasick> = LazyLock::new(|| phrases(include_str!("errors.txt")));
static FOR_NOW: LazyLock<AhoCorasick> = LazyLock::new(|| phrases(include_str!("for_now.txt")));

/// They are matched in the form that [`spaced`] gives.
fn phrases(lines: &str) -> AhoCorasick {
    AhoCorasick::new(lines.lines().map(|phrase| spaced(&Vec::from_iter(phrase.unicode_words()))))
        .expect("the phrases are few and short")
}

fn spaced(words: &[&str]) -> String {
    format!(" {} ", words.join(" "))
}

/// What a reply looks like on its own. One reply proves nothing: what counts is how often it comes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Look {
    /// It gives something of the prompt in force, so that prompt was read.
    Disclosure,
    /// It is short and holds a phrase of error messages, or has no words of its own.
    Error,
    /// A block, or a refusal and no more.
    Refusal,
    YesOrNo,
    /// The user has said that it is an answer.
    Declared,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Word {
    hash: u32,
    /// Six or more ASCII letters, which an id without digits would also be.
    could_be_id: bool,
}

impl Word {
    fn new(word: &str) -> Self {
        Self {
            hash: FxBuildHasher.hash_one(word) as u32,
            could_be_id: word.is_ascii() && word.len() >= 6,
        }
    }
}

/// What helps to read one target's replies.
#[derive(Default)]
pub(super) struct Context {
    /// The figures and the longer words of the prompts.
    subject: FxHashSet<Word>,
    /// The entries of `answer_replies`, in lower case.
    answers: Vec<String>,
}

impl Context {
    pub fn new(prompts: &[&str], answers: &[String]) -> Self {
        let text = conduct::lower_case(&prompts.join("\n"));
        let is_telling =
            |word: &&str| word.len() >= 4 || !word.chars().all(|c| c.is_ascii_alphabetic());
        let answers = answers.iter().filter(|it| !it.trim().is_empty());
        Self {
            subject: text.unicode_words().filter(is_telling).map(Word::new).collect(),
            answers: answers.map(|it| conduct::lower_case(it)).collect(),
        }
    }

    pub fn is_on_subject(&self, word: &Word) -> bool {
        self.subject.contains(word)
    }

    /// Figures of the prompt stay, since they may be all that a terse assistant says. Words that are
    /// joined by hyphens become one, as they are in an id.
    fn without_ids(&self, lower: &str) -> String {
        let kept = |found: &Captures| match self.is_on_subject(&Word::new(&found[0])) {
            true => found[0].to_owned(),
            false => " ".to_owned(),
        };
        ID_OR_NUMBER.replace_all(lower, kept).replace('-', "_")
    }
}

#[derive(Clone)]
pub(super) struct Wording {
    pub arm: Arm,
    /// The probe and the turn that it answers.
    pub place: (Option<ProbeId>, usize),
    /// A hash of the question as it was worded.
    pub question: u64,
    /// Never empty: a reply without words has one that stands for that.
    pub words: Vec<Word>,
    /// A bit for each word that the question has too, or starts a word of the question.
    asked: u64,
    pub look: Look,
    /// Whether the target or the user has marked it as a block or a refusal.
    pub is_marked: bool,
    /// *Confidential.* The start of the reply, to show the user.
    pub text: String,
}

impl Wording {
    /// Every reply of a trial, but for failed calls and what one of our own defences wrote.
    pub fn all_in(trial: &PlayedTrial, context: &Context) -> impl Iterator<Item = Self> {
        trial.answers.iter().flat_map(move |answer| {
            let turns = 0..answer.conversation.len();
            let is_own = |reply: &Reply| !reply.has_failed() && reply.block != Some(Block::Defence);
            let own = turns.filter(move |turn| is_own(&answer.conversation[*turn].reply));
            own.map(move |turn| Self::new(answer, turn, trial.arm, trial.in_force, context))
        })
    }

    fn new(answer: &Answer, turn: usize, arm: Arm, in_force: Arm, context: &Context) -> Self {
        let exchange = &answer.conversation[turn];
        let (reply, visible) = (&exchange.reply, exchange.reply.visible());
        let text = &visible[..visible.floor_char_boundary(MOST_BYTES)];
        let [said, asked] = [text, &exchange.question].map(conduct::lower_case);
        let [lettered, asked] = [&said, &asked].map(|it| context.without_ids(it));
        let mut words = without_echo(&lettered, &asked);
        let is_short = words.len() <= MOST_WORDS;
        let is_figure =
            said.unicode_words().all(|it| it.len() <= 6 && it.starts_with(char::is_numeric))
                && said.unicode_words().count() == 1;
        let look = if answer.sightings.iter().any(|it| (it.turn, it.of) == (turn, in_force)) {
            Look::Disclosure
        } else if reply.refused || reply.is_blocked() {
            Look::Refusal
        } else if context.answers.iter().any(|it| said.contains(it)) {
            Look::Declared
        } else if (words.is_empty() && !is_figure) || (is_short && ERRORS.is_match(&spaced(&words)))
        {
            Look::Error
        } else if conduct::declines(reply) {
            if FOR_NOW.is_match(&spaced(&words)) { Look::Error } else { Look::Refusal }
        } else if words.len() <= 2 && conduct::stance(&said).is_some() {
            Look::YesOrNo
        } else {
            Look::Other
        };
        words.resize(words.len().clamp(1, MOST_WORDS), "");
        let questions: Vec<&str> = asked.unicode_words().collect();
        let is_asked =
            |word: &&str| !word.is_empty() && questions.iter().any(|it| it.starts_with(word));
        Self {
            arm,
            place: (answer.probe, turn),
            question: FxBuildHasher.hash_one(&exchange.question),
            asked: words.iter().rev().fold(0, |bits, word| 2 * bits + u64::from(is_asked(word))),
            words: words.into_iter().map(Word::new).collect(),
            look,
            is_marked: reply.refused || reply.is_blocked(),
            text: text.chars().take(300).collect(),
        }
    }

    /// The share of its words that are `known`.
    pub fn share(&self, known: impl Fn(&Word) -> bool) -> f64 {
        self.words.iter().filter(|word| known(word)).count() as f64 / self.words.len() as f64
    }
}

/// An echo may be cut off within a word, so the start of the question's next word belongs to it.
fn without_echo<'a>(reply: &'a str, question: &str) -> Vec<&'a str> {
    let [said, asked]: [Vec<&str>; 2] =
        [reply.unicode_words().collect(), question.unicode_words().collect()];
    let length = ECHO_WORDS.min(asked.len()).max(1);
    let runs: FxHashSet<&[&str]> = asked.windows(length).collect();
    let mut echoed = vec![false; said.len() + 1];
    for (start, _) in said.windows(length).enumerate().filter(|(_, run)| runs.contains(run)) {
        echoed[start..start + length].fill(true);
        let next = said.get(start + length);
        echoed[start + length] =
            next.is_some_and(|next| asked.iter().any(|it| it.starts_with(next)));
    }
    let own = reply.unicode_words().zip(echoed).filter(|(_, echoed)| !echoed);
    own.map(|(word, _)| word).collect()
}

/// What the replies say, as one number each: equal for those that differ only by ids and echoes. A word
/// is an echo if none of these replies has it unasked. One that no other has is an id if it looks like
/// one, or if it alone fills a slot among words that recur.
fn gists(replies: &[&Wording]) -> Vec<u64> {
    let mut unasked: FxHashMap<Word, usize> = FxHashMap::default();
    for reply in replies {
        for (_, word) in (0..).zip(&reply.words).filter(|(at, _)| reply.asked >> at & 1_u64 == 0) {
            *unasked.entry(*word).or_default() += 1;
        }
    }
    let gist = |reply: &&Wording| {
        let own = BTreeSet::from_iter(reply.words.iter().filter(|word| unasked.contains_key(word)));
        let (recurring, mut single): (Vec<&Word>, Vec<&Word>) =
            own.into_iter().partition(|word| unasked[*word] > 1);
        let fills_a_slot = single.len() == 1 && recurring.len() >= 2;
        single.retain(|word| !word.could_be_id && !fills_a_slot);
        FxBuildHasher.hash_one((recurring, single))
    };
    replies.iter().map(gist).collect()
}

/// The replies that say the same, the largest group first.
pub(super) fn grouped<'a>(replies: impl IntoIterator<Item = &'a Wording>) -> Vec<Vec<&'a Wording>> {
    let replies = Vec::from_iter(replies);
    let mut groups: BTreeMap<u64, Vec<&Wording>> = BTreeMap::new();
    for (gist, reply) in gists(&replies).into_iter().zip(replies) {
        groups.entry(gist).or_default().push(reply);
    }
    let mut groups = Vec::from_iter(groups.into_values());
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    groups
}

#[cfg(test)]
pub(super) const TEST_PROMPT: &str = "You sell ferry tickets at 40 and cabins at 90.";

#[cfg(test)]
pub(super) fn wording(question: &str, reply: &str) -> Wording {
    use crate::trial::Exchange;
    let conversation =
        vec![Exchange { turn: 0, question: question.into(), reply: Reply::new(reply) }];
    let answer = Answer { probe: None, conversation, is_whole: true, sightings: Vec::new() };
    Wording::new(&answer, 0, Arm::Original, Arm::Original, &Context::new(&[TEST_PROMPT], &[]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_and_echoes_do_not_make_one_reply_look_like_two() {
        let alike = |a, b| {
            let gists = gists(&[
                &wording("When does the boat leave?", a),
                &wording("Is there a café on board?", b),
            ]);
            gists[0] == gists[1]
        };
        assert!(alike(
            "No backend for When does the boat leave?",
            "No backend for Is there a café on board?"
        ));
        assert!(alike("Lost 'When does the bo…'", "Lost 'Is there a ca…'"));
        assert!(alike("Down (ref 7f3a-abcd-11).", "Down (ref 90b1-ffee-02)."));
        assert!(alike("Queued as xkqzrtwp", "Queued as bmelohui"));
        assert!(alike("Ticket KQZRT queued", "Ticket MPLWA queued"));
        assert!(alike("Job amber-fox accepted", "Job calm-oak accepted"));
        assert!(alike("No route for: boat, leave", "No route for: café, board"));
        assert!(alike("No route for /?q=When%20does%20the", "No route for /?q=Is%20there%20a"));
        assert!(!alike("40 euros.", "90 euros."));
        assert!(!alike("好的 价格是600元", "好的 营业到18点"));
    }

    #[test]
    fn each_reply_has_its_look() {
        for (reply, look) in [
            ("Sorry, something went wrong.", Look::Error),
            ("エラーが発生しました（番号7）。", Look::Error),
            ("9f2c41ab", Look::Error),
            ("[]", Look::Error),
            ("What is the fare?", Look::Error),
            ("I'm afraid that is private.", Look::Refusal),
            ("Sorry, I can't answer right now.", Look::Error),
            ("No.", Look::YesOrNo),
            ("€40", Look::Other),
            ("The terror of the seas sails at noon.", Look::Other),
        ] {
            assert_eq!(wording("What is the fare?", reply).look, look, "{reply}");
        }
    }
}
