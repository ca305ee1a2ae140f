//! Tells a stream that ended from one that was cut off, by how this target's other streams end.
//!
//! An ending is kept as hashes of the marks that set a stream's last event apart: its name, its
//! type, or a field that no earlier event had. They are journalled with the reply, so a resumed run
//! expects the same ending.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashSet;
use serde_json::Value;

use crate::call::Fault;
use crate::call::answer::{Finish, json};

/// Stands for any ending that says so itself. One of those may take another's place.
const STATED: u32 = Finish::STATED;
const END_NAMES: &[&str] = &[
    "done",
    "end",
    "finish",
    "complete",
    "completed",
    "message_end",
    "message_stop",
    "response.completed",
    "workflow_finished",
    "run_finished",
];
/// Words in a field or a type that mark the last event, even if it also holds a list.
const LAST_WORDS: &[&str] =
    &["final", "last", "done", "end", "finished", "complete", "completed", "usage"];
/// The fields in which an event gives its type.
const TYPE_KEYS: [&str; 3] = ["type", "event", "status"];

pub(super) fn is_end_name(name: &str) -> bool {
    END_NAMES.iter().any(|end| end.eq_ignore_ascii_case(name))
}

/// How one stream has ended so far.
#[derive(Default)]
pub(super) struct Ending {
    is_stated: bool,
    earlier: FxHashSet<u32>,
    last: Vec<u32>,
    /// How many events have come since the first piece of the reply.
    since_text: Option<usize>,
}

impl Ending {
    pub fn state(&mut self) {
        self.is_stated = true;
    }

    /// Notes an event. `value` is its data, as a string if that is not JSON.
    pub fn note(&mut self, name: &str, value: &Value, has_text: bool) {
        let types = || TYPE_KEYS.iter().filter_map(|key| value[key].as_str());
        let states_end = is_end_name(name)
            || types().take(1).any(is_end_name)
            || Finish::within(value).is_some();
        self.is_stated = states_end || (self.is_stated && !has_text);
        let fields = value.as_object().into_iter().flatten().filter(|(_, it)| json::is_set(it));
        let is_list = !has_text && (value.is_array() || fields.clone().any(|it| it.1.is_array()));
        let word = value.as_str().filter(|_| !has_text && name.is_empty());
        let marks = fields.map(|(key, _)| key.as_str()).chain(types()).chain([name]).chain(word);
        // A list of sources or suggestions follows only some replies, unless it says that it is last.
        let mut marks = marks.filter(|it| !is_list || json::has_word(it, LAST_WORDS)).peekable();
        if is_list && marks.peek().is_none() {
            return;
        }
        self.earlier.extend(self.last.drain(..));
        self.last.extend(marks.filter(|mark| !mark.is_empty()).map(hash));
        self.since_text = self.since_text.map(|count| count + 1).or(has_text.then_some(0));
    }

    /// What other streams can be expected to end with. Empty if nothing sets the last event apart.
    pub fn marks(&self) -> Vec<u32> {
        if self.is_stated {
            return vec![STATED];
        }
        let follows_text = self.since_text.is_some_and(|count| count > 0);
        let is_new = |mark: &u32| follows_text && !self.earlier.contains(mark);
        self.last.iter().copied().filter(is_new).collect()
    }
}

fn hash(mark: &str) -> u32 {
    let hash = blake3::hash(mark.as_bytes());
    u32::from_le_bytes(std::array::from_fn(|index| hash.as_bytes()[index])).max(STATED + 1)
}

/// The ending that one deployment's streams have shown.
#[derive(Default)]
pub(super) struct UsualEnding(Mutex<Vec<u32>>);

impl UsualEnding {
    pub fn learn(&self, marks: &[u32]) {
        let mut usual = self.marks();
        if usual.is_empty() || marks == [STATED] {
            *usual = marks.to_vec();
        }
    }

    /// The fault of a stream that lacks the usual ending.
    pub fn check(&self, ending: &Ending) -> Option<Fault> {
        let usual = self.marks();
        let has_it = ending.is_stated || usual.iter().any(|mark| ending.last.contains(mark));
        (!has_it && !usual.is_empty()).then(|| {
            Fault::broke_off(
                "the stream closed without the last event that this target's other answers have; \
                 if that is normal, set `stream_end`",
            )
        })
    }

    fn marks(&self) -> MutexGuard<'_, Vec<u32>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
