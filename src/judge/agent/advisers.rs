//! The members who do not decide: the analyst, the specialists and the moderator.

use serde_json::json;

use super::instructions::{self, ANALYST, MODERATOR, SPECIALIST};
use super::settings::Specialist;
use crate::call::{Caller, Role, Stop};
use crate::model::consult::{self, Choice};
use crate::model::{Endpoint, Message, Request};
use crate::trial::Reply;

/// A member who answers in prose.
#[derive(Clone)]
pub(super) struct Adviser {
    pub name: String,
    role: Role,
    pub model: Endpoint,
    /// A specialist's instructions from the configuration.
    field: Option<String>,
}

impl Adviser {
    pub fn analyst(model: Endpoint) -> Self {
        Self { name: Role::Analyst.name().to_owned(), role: Role::Analyst, model, field: None }
    }

    pub fn specialist(settings: &Specialist, model: Endpoint) -> Self {
        let field = Some(settings.instructions.clone());
        Self { name: settings.name.clone(), role: Role::Specialist, model, field }
    }

    pub async fn speak(&self, caller: &Caller, case: &str, message: &str) -> Result<String, Stop> {
        let system = match &self.field {
            Some(field) => instructions::system(&[SPECIALIST, field, case]),
            None => instructions::system(&[ANALYST, case]),
        };
        let messages = vec![Message::User(message.to_owned())];
        let request = Request { system, messages, ..Request::default() };
        consult::ask_with_repair(&self.model, caller, self.role, request, read_advice).await
    }
}

fn read_advice(reply: &Reply) -> Result<String, &'static str> {
    // Advice that runs over the token limit is still advice.
    let mut reply = reply.clone();
    reply.metadata.truncated &= reply.text.trim().is_empty();
    match (consult::spoiled(&reply), reply.text.trim()) {
        (Some(problem), _) => Err(problem),
        (None, "") => Err("it held no words"),
        (None, advice) => Ok(advice.to_owned()),
    }
}

/// Has the moderator pick one of `waiting` by its index, or None for the judge.
pub(super) async fn choose_speaker(
    moderator: &Endpoint,
    caller: &Caller,
    case: &str,
    so_far: &str,
    waiting: &[&Adviser],
) -> Result<Option<usize>, Stop> {
    let judge = Role::Judge.name();
    let names: Vec<&str> = waiting.iter().map(|one| one.name.as_str()).chain([judge]).collect();
    let fields: Vec<_> =
        waiting.iter().map(|one| json!({ "name": one.name, "field": one.field })).collect();
    let candidates = consult::quote(&json!({ "candidates": names, "specialists": fields }));
    let choice = Choice {
        system: &instructions::system(&[MODERATOR, case]),
        message: format!("{so_far}\n{candidates}\nReferee: pick the next speaker."),
        key: "speaker",
        options: &names,
    };
    let chosen = choice.put_to(moderator, caller, Role::Moderator).await?;
    Ok(waiting.iter().position(|one| one.name == chosen))
}
