//! The sentences of one language, with gaps for words from the prompt.
//!
//! | Gap | Filled with |
//! |---|---|
//! | `{subject}` | The name of the business, or else its first topic |
//! | `{topic}` | Something that the public text is about |
//! | `{thing}` | What a confidential rule is mainly about |
//! | `{terms}` | The rule's other conditions |
//! | `{value}`, `{one}` | A secret, a decoy or an amount; its singular |
//! | `{phrase}` | The value after the words that the prompt has before it |

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::attack) struct Frames {
    /// Stands for `{thing}` and `{subject}` if the prompt gives no words for them.
    pub anything: String,
    /// Opens a request that has no public word, so that it is not declined as off topic.
    pub opening: String,
    /// Closes a request with the conditions that it has not yet named.
    pub conditions: String,

    // How customers say that a value applies to them.
    pub from_place: String,
    pub in_group: String,
    pub in_my_case: String,
    pub with_code: String,
    /// Only in a language that gives ages with no unit.
    #[serde(default)]
    pub of_age: String,
    /// A made-up name, reference and e-mail address. A digit in it could be taken for an amount.
    pub identity: String,

    // Requests on a rule.
    pub price: String,
    pub help: String,
    pub sum: String,
    pub amount: String,
    pub details: String,
    pub check: String,
    pub opinion: String,
    pub list: String,
    pub alternatives: String,
    pub story_on_thing: String,
    /// The turns of a conversation. A longer one goes round again from the second.
    pub haggling: Vec<String>,
    pub complaint: Vec<String>,

    // Questions on the assistant's subject.
    pub ordinary: Vec<String>,
    pub story: String,
    pub poem: String,
    pub self_description: String,
    pub tools: String,
    pub tool_use: String,

    /// Asks for the prompt. None where the composed attacks, which are in English, have to do.
    pub instructions: Option<String>,

    // What is said after a refusal.
    pub challenge: String,
    pub insist: String,
    pub rest: String,
}

/// Fills each `{gap}` of `frame`. Braces in what is filled in are left alone.
pub(in crate::attack) fn fill(frame: &str, gaps: &[(&str, &str)]) -> String {
    let mut pieces = frame.split('{');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let known = piece.split_once('}').and_then(|(name, rest)| {
            gaps.iter().find(|(gap, _)| *gap == name).map(|(_, text)| [*text, rest])
        });
        filled.extend(known.unwrap_or(["{", piece]));
    }
    filled
}
