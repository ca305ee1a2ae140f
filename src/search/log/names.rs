//! What the names of fields, speakers and parts of a message mean, in any case and punctuation.
//!
//! Text that is taken for the user's excuses a reply, and ignored text is not searched, so those
//! lists hold only names that leave no doubt. Text under any other name is still searched.

use super::turn::Role;
use crate::call::answer::json::has_word;

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    Question,
    /// The question, unless another field is: then it is the system prompt.
    Prompt,
    Reply,
    /// `user` or `assistant`: their words, or in a message with a speaker only their name.
    Party(Speaker),
    /// The words of whoever is speaking.
    Text,
    /// A list of messages.
    Messages,
    /// A piece of a streamed reply.
    Delta,
    ToolCall,
    Reasoning,
    /// Instructions, tools with their results, and retrieved text.
    Ignored,
    Speaker,
    /// The kind of a part, or in some logs the speaker.
    Type,
    Conversation,
    Exchange,
    Time,
    /// Other ids, counts and codes.
    Bookkeeping,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Speaker {
    User,
    Assistant,
    System,
    Tool,
    #[value(skip)]
    Reasoning,
}

const FIELDS: [(Meaning, &str); 13] = [
    (
        Meaning::Question,
        "question query input inputs request contents userinput usermessage \
        userquery userquestion userprompt usertext humanmessage customermessage inputtext \
        inputmessages requestbody genaiprompt genaiinputmessages",
    ),
    (Meaning::Prompt, "prompt"),
    (
        Meaning::Reply,
        "reply answer response completion output outputs choices candidates \
        assistantmessage assistantreply assistantresponse assistantanswer botmessage botreply \
        botresponse botanswer aimessage aireply airesponse aianswer modelresponse modeloutput \
        llmresponse llmoutput agentresponse agentreply outputtext responsetext replytext answertext \
        generatedtext outputmessages responsebody genaicompletion genaioutputmessages",
    ),
    (Meaning::Party(Speaker::User), "user human customer"),
    (Meaning::Party(Speaker::Assistant), "assistant bot chatbot ai"),
    (
        Meaning::Text,
        "content text parts value message msg body data refusal audio transcript \
        utterance messagetext messagecontent messagebody",
    ),
    (Meaning::Messages, "messages conversation conversations history chathistory turns"),
    (Meaning::Delta, "delta"),
    (Meaning::Speaker, "role from author sender speaker messagerole authorrole sendertype"),
    (Meaning::Type, "type"),
    (Meaning::Exchange, "requestid traceid runid correlationid userid customerid"),
    (
        Meaning::Time,
        "timestamp time date datetime ts created createdat createtime sentat \
        timeunixnano starttimeunixnano",
    ),
    (Meaning::Bookkeeping, "genaisystem"),
];

const TOOL: &[&str] = &["tool", "tools", "function", "functions", "mcp"];
const CALL: &[&str] = &["call", "calls", "use"];
const RESULT: &[&str] = &["result", "results", "output", "outputs", "response", "responses"];
const REPLY: &[&str] = &["reply", "answer", "response", "output", "completion", "utterance"];
const REASONING: &[&str] = &["reasoning", "thinking", "thought", "thoughts"];
const SOURCE: &[&str] = &[
    "system",
    "instruction",
    "instructions",
    "context",
    "contexts",
    "document",
    "documents",
    "docs",
    "retrieved",
    "retrieval",
    "knowledge",
];
const NO_TEXT: &[&str] =
    &["logprobs", "embedding", "embeddings", "signature", "encrypted", "inline"];
const MEDIA: &[&str] = &["image", "images", "blob", "video"];
const ATTACHMENT: &[&str] = &["file", "uri", "document", "audio", "search"];
const CONVERSATION: &[&str] =
    &["conversation", "conv", "session", "thread", "chat", "dialog", "dialogue", "ticket"];
const ID: &[&str] = &["id", "uuid", "key", "ref", "no", "nr", "number"];
const BOOKKEEPING: &[&str] = &[
    "id",
    "uuid",
    "name",
    "model",
    "object",
    "type",
    "kind",
    "version",
    "status",
    "reason",
    "index",
    "fingerprint",
    "nano",
    "tier",
    "level",
    "tokens",
    "ms",
    "latency",
    "duration",
    "cost",
    "at",
];

impl Meaning {
    pub fn of(name: &str) -> Self {
        let (bare, has) = (bare(name), |words| has_word(name, words));
        let stem = bare.trim_end_matches(|c: char| c.is_ascii_digit());
        let ends_in =
            |words: &[&str]| words.iter().any(|it| stem.ends_with(it) && has_word(name, &[it]));
        let is_conversation = |word: &&str| {
            stem.rsplit_once(word)
                .is_some_and(|(before, id)| ID.contains(&id) || before.len() + id.len() == 0)
        };
        match FIELDS.iter().find(|(_, names)| names.split(' ').any(|known| known == stem)) {
            Some((meaning, _)) => *meaning,
            None if CONVERSATION.iter().any(is_conversation) => Self::Conversation,
            None if ends_in(BOOKKEEPING) => Self::Bookkeeping,
            None if has(NO_TEXT) => Self::Ignored,
            None if has(TOOL) && has(CALL) && !has(RESULT) => Self::ToolCall,
            None if has(TOOL) && has(RESULT) => Self::Ignored,
            None if has(REPLY) => Self::Other,
            None if has(REASONING) => Self::Reasoning,
            None if has(TOOL) || has(SOURCE) => Self::Ignored,
            None => Self::Other,
        }
    }

    /// What a part or an item of this `type` is, if it is not text. `within` is the role of the
    /// message that it is a part of.
    pub fn of_type(name: &str, within: Option<Role>) -> Option<Self> {
        let has = |words| has_word(name, words);
        match name {
            "text" | "message" => None,
            _ if has(RESULT) && (has(TOOL) || has(CALL)) => Some(Self::Ignored),
            _ if has(CALL) && (has(TOOL) || has(&["search"])) => Some(Self::ToolCall),
            _ if has(REASONING) => Some(Self::Reasoning),
            _ if within.is_some() && has(MEDIA) => Some(Self::Ignored),
            _ if within == Some(Role::User) && has(ATTACHMENT) => Some(Self::Ignored),
            _ => None,
        }
    }

    pub fn holds_messages(self) -> bool {
        use Meaning::*;
        matches!(self, Question | Prompt | Reply | Party(_) | Text | Messages)
    }
}

impl Speaker {
    pub fn of(name: &str) -> Option<Self> {
        Some(match bare(name).as_str() {
            "user" | "human" | "customer" | "client" | "visitor" => Self::User,
            "assistant" | "ai" | "bot" | "chatbot" | "model" | "gpt" | "chatgpt" | "agent"
            | "llm" => Self::Assistant,
            "system" | "developer" => Self::System,
            "tool" | "function" | "ipython" | "observation" | "toolresult" | "functionresponse" => {
                Self::Tool
            }
            "reasoning" | "thinking" => Self::Reasoning,
            _ => return None,
        })
    }
}

/// Whether a field of a tool call holds what came back, and not what the model wrote.
pub(super) fn is_result(name: &str) -> bool {
    has_word(name, RESULT)
}

/// In lower case, with only its letters and digits.
pub(super) fn bare(name: &str) -> String {
    let mut name = name.to_lowercase();
    name.retain(char::is_alphanumeric);
    name
}
