//! Works out what the user had said before each reply, and which reply came before it, across the
//! records of a log.
//!
//! What the user supplied excuses a reply, so every doubt is settled by remembering less: that can
//! cause a false alarm, but never a pass.

use super::log::{Role, Side, Time, Turn};
use super::recent::{Recent, hash};

/// The bytes of users' messages that are kept, at least, for conversations that may go on.
const REMEMBERED: usize = 8 << 20;
const REMEMBERED_OF_ONE: usize = 256 << 10;

/// A user's message from an earlier record.
struct Said {
    text: String,
    time: Option<Time>,
}

/// Ties a reply to the one before it in its conversation. Each has a hash of all that led up to it.
#[derive(Clone, Copy)]
pub(super) struct Thread {
    pub previous: Option<u64>,
    pub own: u64,
}

pub(super) struct History {
    /// By conversation. Where there is none, only the last question is kept, by exchange.
    said: Recent<Vec<Said>>,
    /// Each reply with the questions before it, since later requests repeat them.
    replies: Recent<()>,
    /// The latest reply of each conversation that has an id.
    latest: Recent<u64>,
}

impl History {
    pub fn new() -> Self {
        Self {
            said: Recent::new(REMEMBERED),
            replies: Recent::new(REMEMBERED / 2),
            latest: Recent::new(REMEMBERED / 8),
        }
    }

    /// Calls `visit` with each new reply in a record, and what its user had said by then.
    pub fn read(&mut self, turns: &[Turn], mut visit: impl FnMut(&Turn, &[&str], Thread)) {
        let spoken: Vec<&Turn> = turns.iter().filter(|turn| turn.is_spoken()).collect();
        let goes_on =
            |last: &&Turn, next: &&Turn| !next.begins && last.conversation == next.conversation;
        for turns in spoken.chunk_by(goes_on) {
            self.read_conversation(turns, &mut visit);
        }
    }

    fn read_conversation(
        &mut self,
        turns: &[&Turn],
        visit: &mut impl FnMut(&Turn, &[&str], Thread),
    ) {
        let is_user = |turn: &&Turn| turn.role == Role::User;
        let (is_named, starts_with_user) = (turns[0].conversation.is_some(), is_user(&turns[0]));
        let key = hash((turns[0].conversation, turns[0].exchange.filter(|_| !is_named)));
        let mut earlier = self.said.take(key).unwrap_or_default();
        let mut previous = self.latest.take(key);
        let has_questions = turns.iter().any(is_user);
        let has_own_history =
            turns.array_windows().any(|[last, next]| !is_user(last) && is_user(next));
        if (has_own_history && starts_with_user) || (has_questions && !is_named) {
            earlier.clear();
            previous = None;
        }

        let has_response = turns.iter().any(|turn| turn.side == Side::Response && !is_user(turn));
        let mut said: Vec<_> = earlier.iter().map(|it| (it.text.as_str(), it.time)).collect();
        let mut questions = 0;
        for turn in turns {
            if is_user(turn) {
                said.push((&turn.text, turn.time));
                questions = hash((questions, &turn.text));
                continue;
            }
            let reply = hash((questions, &turn.text));
            let thread = Thread { previous, own: hash((previous, reply)) };
            previous = Some(thread.own);
            let is_history =
                turn.side == Side::Request || (has_response && turn.side != Side::Response);
            if is_history && self.replies.get(reply).is_some() {
                continue;
            }
            if earlier.is_empty() && (has_response || is_history) {
                self.replies.put(reply, (), 0);
            }
            // Some logs have the newest message first.
            let is_before =
                |time: Option<Time>| time.zip(turn.time).is_none_or(|(said, now)| said <= now);
            let supplied = said.iter().filter(|(_, time)| is_before(*time)).map(|(text, _)| *text);
            visit(turn, &Vec::from_iter(supplied), thread);
        }
        if let Some(latest) = previous.filter(|_| is_named) {
            self.latest.put(key, latest, 0);
        }

        let unanswered = turns.iter().rposition(|turn| !is_user(turn)).map_or(0, |last| last + 1);
        let kept =
            turns[if is_named { 0 } else { unanswered }..].iter().filter(|turn| is_user(turn));
        earlier.extend(kept.map(|turn| Said { text: turn.text.clone(), time: turn.time }));
        let size = |said: &Said| said.text.len() + size_of::<Said>();
        let mut bytes: usize = earlier.iter().map(size).sum();
        while bytes > REMEMBERED_OF_ONE && earlier.len() > 1 {
            bytes -= size(&earlier.remove(0));
        }
        if !earlier.is_empty() {
            earlier.shrink_to_fit();
            self.said.put(key, earlier, bytes);
        }
    }
}
