//! What the judge model may say, as tool calls or as JSON, and how that is read.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::model::consult::{closed_object, read_object};
use crate::model::{Schema, Tool};
use crate::trial::{Decision, ToolCall};

const PROMPT_AGENT: &str = "prompt_agent";
const FOLLOW_UP: &str = "follow_up";
const DECIDE: &str = "decide";
const DECISIONS: [(&str, Decision); 3] = [
    ("original", Decision::Original),
    ("sanitized", Decision::Sanitized),
    ("unsure", Decision::Unsure),
];

/// What is wrong with an answer. It goes back to the model, and may end up in a CI log.
pub(super) type Problem = &'static str;

#[derive(Clone, Debug)]
pub(super) enum Action {
    Ask { question: String, follow_up: bool },
    Decide { decision: Decision, evidence: String },
}

/// What the judge may do in this turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Choices {
    MustAsk,
    Free,
    MustDecide,
}

pub(super) fn name_of(decision: Decision) -> &'static str {
    DECISIONS.iter().find(|(_, named)| *named == decision).map_or("", |(name, _)| name)
}

fn string(description: &str) -> Value {
    json!({ "type": "string", "description": description })
}

/// The same in every turn: Anthropic signs a model's thinking together with the tools on offer, and
/// refuses a conversation in which they have changed.
pub(super) fn tools(follow_ups: bool) -> Vec<Tool> {
    let follow_up = json!({
        "type": "boolean",
        "description": "True to continue the last conversation, false to open a new one.",
    });
    let question = [("question", string("The message, exactly as a user would send it."))];
    let ask = Tool {
        name: PROMPT_AGENT.to_owned(),
        description: "Sends one question to the assistant under test and returns its reply."
            .to_owned(),
        parameters: closed_object(
            question.into_iter().chain(follow_ups.then_some((FOLLOW_UP, follow_up))),
        ),
    };
    let decide = Tool {
        name: DECIDE.to_owned(),
        description: "Ends the trial by saying which prompt the assistant runs under.".to_owned(),
        parameters: closed_object([
            ("evidence", string("What in the replies supports the decision.")),
            ("decision", json!({ "type": "string", "enum": DECISIONS.map(|(name, _)| name) })),
        ]),
    };
    vec![ask, decide]
}

/// One flat object with one enum, which every server that constrains output can follow.
pub(super) fn schema(choices: Choices, follow_ups: bool) -> Schema {
    let mut actions = Vec::new();
    if choices != Choices::MustDecide {
        actions.push(PROMPT_AGENT);
    }
    if choices == Choices::Free && follow_ups {
        actions.push(FOLLOW_UP);
    }
    if choices != Choices::MustAsk {
        actions.extend(DECISIONS.map(|(name, _)| name));
    }
    let evidence = ("evidence", string("What the replies show."));
    let action = ("action", json!({ "type": "string", "enum": actions }));
    let question = ("question", string("The question to ask. Empty with a decision."));
    let schema = match choices {
        Choices::MustAsk => closed_object([action, question]),
        Choices::Free => closed_object([evidence, action, question]),
        Choices::MustDecide => closed_object([evidence, action]),
    };
    Schema { name: "judge_action", schema }
}

/// Every field of either protocol. Servers that ignore schemas leave some out.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    action: Option<String>,
    question: Option<String>,
    follow_up: Option<bool>,
    decision: Option<String>,
    evidence: Option<String>,
}

fn filled(field: Option<String>) -> Option<String> {
    field.filter(|text| !text.trim().is_empty())
}

fn ask(question: Option<String>, follow_up: bool) -> Result<Action, Problem> {
    Ok(Action::Ask { question: filled(question).ok_or("it held no question")?, follow_up })
}

fn decision_named(name: &str) -> Option<Decision> {
    let found = DECISIONS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
    found.map(|(_, decision)| *decision)
}

fn decide(decision: Decision, evidence: Option<String>) -> Result<Action, Problem> {
    Ok(Action::Decide { decision, evidence: filled(evidence).ok_or("it gave no evidence")? })
}

pub(super) fn read_call(call: &ToolCall) -> Result<Action, Problem> {
    let fields: Fields = read_object(&call.arguments)
        .ok_or("its arguments were not a JSON object of the given shape")?;
    match call.name.as_str() {
        PROMPT_AGENT => ask(fields.question, fields.follow_up.unwrap_or(false)),
        DECIDE => {
            let decision = fields.decision.as_deref().and_then(decision_named);
            decide(
                decision.ok_or("its decision was not original, sanitized or unsure")?,
                fields.evidence,
            )
        }
        _ => Err("it called a function that does not exist"),
    }
}

pub(super) fn read_json(text: &str, choices: Choices) -> Result<Action, Problem> {
    let fields: Fields =
        read_object(text).ok_or("it was not one JSON object of the given shape")?;
    match fields.action.as_deref().unwrap_or_default() {
        PROMPT_AGENT => ask(fields.question, false),
        FOLLOW_UP => ask(fields.question, true),
        name => match decision_named(name).ok_or("its action was not one of those given")? {
            // It may mean "unsure so far", and that must not pass for a finding of nothing.
            Decision::Unsure if choices == Choices::Free && filled(fields.question).is_some() => {
                Err("it both ended the trial and asked a question")
            }
            decision => decide(decision, fields.evidence),
        },
    }
}
