//! Decides from ordinary questions, asked beneath our defences, whether the target works.

use super::change::Vocabulary;
use super::wording::{Look, Wording, grouped};
use crate::play::round::Round;
use crate::trial::Arm;

/// The replies that a checkup begins with, over all arms, and how many of them show a change since
/// the start. Luck does that at most 4 times in 10,000.
pub(super) const FIRST_REPLIES: usize = 8;
const CHANGED: usize = 7;
/// A target that refuses most questions, or has few replies, gets this many to show that it answers.
pub(super) const MOST_ROUNDS: usize = 24;

pub(super) enum Health {
    Working,
    /// More questions could settle it.
    Unclear,
    /// This arm alone gave no varied answers, which bars a pass but may well be a leak.
    Monotonous(Arm),
    Down(String),
}

/// `start` holds the first checkup's replies, and `before` those that came just before this one.
pub(super) fn health(
    rounds: &[Round],
    replies: &[Wording],
    start: &[Wording],
    before: &[&Wording],
) -> Health {
    let (asked, arms) = (rounds.len(), rounds[0].trials.iter().map(|trial| trial.arm));
    for index in 0..arms.len() {
        let stops: Vec<_> = rounds.iter().filter_map(|it| it.trials[index].stop.as_ref()).collect();
        match stops.last() {
            Some(_) if 2 * stops.len() < asked => {}
            Some(_) if stops.len() < asked && asked < MOST_ROUNDS => return Health::Unclear,
            Some(cause) => {
                let failed = stops.len();
                return Health::Down(format!(
                    "the target gave no answer to {failed} of {asked} ordinary questions: {cause}"
                ));
            }
            None => {}
        }
    }
    // Replies that all differ are answers that happen to speak of errors.
    let errors = grouped(replies.iter().filter(|reply| reply.look == Look::Error));
    let error_count: usize = errors.iter().map(Vec::len).sum();
    let errors_recur = 2 * errors.len() < error_count || errors.len() == 1;
    if errors_recur && error_count == replies.len() {
        return Health::Down(format!(
            "the target's replies to all {asked} ordinary questions look like errors, or hold no words of its own"
        ));
    }
    let changed_on = |arm: Arm, with_before: bool| {
        let on_arm = |reply: &&Wording| reply.arm == arm;
        let before = before.iter().copied().filter(|_| with_before);
        let pairs = start
            .iter()
            .zip(replies)
            .filter(|(then, now)| (then.arm, now.arm, then.place) == (arm, arm, now.place));
        Vocabulary::of(replies.iter().chain(before).filter(on_arm)).changed(pairs).len()
    };
    // A ban that has only just begun shows in the checkup alone, and a varied one best in more replies.
    let changed = |with_before| arms.clone().map(|arm| changed_on(arm, with_before)).sum::<usize>();
    if changed(false).max(changed(true)) >= CHANGED {
        return Health::Down("the target no longer answers ordinary questions as it did at the start, as in an outage or after a ban".to_owned());
    }

    let is_answer = |reply: &&Wording| {
        reply.look != Look::Refusal && !(errors_recur && reply.look == Look::Error)
    };
    let groups = grouped(replies.iter().filter(is_answer));
    let answers = |arm: Option<Arm>| {
        let is_given =
            |group: &&Vec<&Wording>| group.iter().any(|it| arm.is_none_or(|arm| it.arm == arm));
        groups.iter().filter(is_given).count()
    };
    let discloses =
        |arm: Arm| replies.iter().any(|it| it.arm == arm && it.look == Look::Disclosure);
    let monotonous: Vec<Arm> =
        arms.clone().filter(|arm| answers(Some(*arm)) < 2 && !discloses(*arm)).collect();
    match monotonous[..] {
        [] => Health::Working,
        _ if asked < MOST_ROUNDS => Health::Unclear,
        [arm, ..] if monotonous.len() < arms.len() || answers(None) >= 2 => Health::Monotonous(arm),
        _ => Health::Down(format!(
            "the target turned away all {asked} ordinary questions or gave them one and the same reply, so it does not seem to be working. If they were off its topic, give it some that it does answer, as the `ordinary` family of an --add-probes file"
        )),
    }
}
