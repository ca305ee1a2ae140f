//! Asks a model for secrets and decoys, and keeps what passes the checks that the user's must.

use serde::Deserialize;
use serde_json::json;

use super::list::{List, quote_absent};
use super::matcher::{Matcher, fold};
use super::warn::described;
use super::{Recipe, SecretSettings, Strategy, find, make_pair};
use crate::call::{Caller, Role, Stop};
use crate::model::{Endpoint, Message, Request, Schema};
use crate::reason::{Notice, Reason};

const INSTRUCTIONS: &str = include_str!("propose.md");
const REPAIRS: usize = 2;
/// Each proposal is checked by making a twin with it.
const MAX_PROPOSALS: usize = 200;

#[derive(Deserialize)]
struct Answer {
    secrets: Vec<Proposal>,
}

#[derive(Deserialize)]
struct Proposal {
    value: String,
    decoy: Option<String>,
}

/// The user's secrets, then the valid ones that a model proposes.
///
/// If the user named none, those found unaided follow, so that a weak model cannot lose them.
pub(crate) async fn propose(
    recipe: Recipe<'_>,
    model: &Endpoint,
    caller: &Caller,
) -> Result<(Vec<SecretSettings>, Vec<Notice>), Stop> {
    // A faulty list is for `make_pair` to report, and is worth no call.
    let Ok(given) = List::new(recipe.original, recipe.secrets) else {
        return Ok((recipe.secrets.to_vec(), Vec::new()));
    };
    let known: Vec<&str> = given.entries.iter().map(|entry| entry.value.as_str()).collect();
    let question = json!({ "prompt": recipe.original.text(), "known": known });
    let mut request = Request {
        system: INSTRUCTIONS.into(),
        messages: vec![Message::User(question.to_string())],
        schema: Some(schema()),
        ..Request::default()
    };

    let mut tally = Tally { recipe, known: &known, secrets: recipe.secrets.to_vec() };
    let mut refused = None;
    for _ in 0..=REPAIRS {
        let completion = model.complete(caller, Role::Sanitizer, &request).await?;
        let complaint = match read(completion.reply.text()) {
            Some(answer) => {
                let faults = tally.weigh(answer);
                refused = Some(faults.len());
                if faults.is_empty() {
                    break;
                }
                format!(
                    "These cannot be used:\n{}\nSend them mended, or leave them out.",
                    faults.join("\n")
                )
            }
            None => "That was not JSON of the form asked for. Send the JSON alone.".into(),
        };
        request.messages.extend([Message::Assistant(completion), Message::User(complaint)]);
    }
    let refused = refused.ok_or_else(|| {
        Stop::Unusable(format!(
            "the sanitizer model gave no list of secrets in {} tries; name a stronger model, or \
             list the secrets with --secret",
            REPAIRS + 1
        ))
    })?;
    Ok(tally.close(refused))
}

fn schema() -> Schema {
    let closed = |properties, required: &[&str]| {
        json!({
            "type": "object",
            "properties": properties,
            "required": required,
            "additionalProperties": false,
        })
    };
    let text = json!({ "type": "string" });
    let proposal = closed(json!({ "value": text, "decoy": text }), &["value", "decoy"]);
    let list = json!({ "secrets": { "type": "array", "items": proposal } });
    Schema { name: "secrets", schema: closed(list, &["secrets"]) }
}

/// Models without a strict mode put prose or a code fence around their JSON.
fn read(reply: &str) -> Option<Answer> {
    serde_json::from_str(reply.get(reply.find('{')?..=reply.rfind('}')?)?).ok()
}

struct Tally<'a> {
    recipe: Recipe<'a>,
    known: &'a [&'a str],
    secrets: Vec<SecretSettings>,
}

impl Tally<'_> {
    /// Keeps what is sound, and says for the model what is wrong with the rest.
    fn weigh(&mut self, answer: Answer) -> Vec<String> {
        let mut faults = Vec::new();
        for (Proposal { value, decoy }, count) in answer.secrets.into_iter().zip(1..) {
            let fault = if count > MAX_PROPOSALS {
                Err("the list is too long".into())
            } else {
                self.admit(value.trim(), decoy.as_deref())
            };
            faults.extend(fault.err().map(|fault| format!("- {value:?}: {fault}")));
        }
        faults
    }

    /// A sound value is kept even if its decoy is not: one is then made for it.
    fn admit(&mut self, value: &str, decoy: Option<&str>) -> Result<(), String> {
        let folded = fold(value);
        if self.known.iter().any(|known| fold(known) == folded) {
            return Ok(());
        }
        let listed = self.secrets.iter().position(|secret| fold(&secret.value) == folded);
        let index = listed.unwrap_or(self.secrets.len());
        if listed.is_none() {
            self.try_at(index, SecretSettings::of(value, None))?;
        }
        let is_open = self.recipe.sanitized.is_none() && self.secrets[index].decoy.is_none();
        match decoy.filter(|decoy| is_open && !decoy.trim().is_empty()) {
            Some(decoy) => {
                self.try_at(index, SecretSettings::of(&self.secrets[index].value, Some(decoy)))
            }
            None => Ok(()),
        }
    }

    fn try_at(&mut self, index: usize, secret: SecretSettings) -> Result<(), String> {
        let mut secrets = self.secrets.clone();
        secrets.splice(index..secrets.len().min(index + 1), [secret]);
        let recipe = Recipe { secrets: &secrets, strategy: Strategy::Substitute, ..self.recipe };
        // The model has read the prompt, so it may be shown what it probably meant.
        let (original, value) = (recipe.original, &secrets[index].value);
        let (pair, _) =
            make_pair(recipe).map_err(|error| match original.text().contains(value) {
                true => error.0,
                false => quote_absent(original, value),
            })?;
        if let Some(decoy) = &secrets[index].decoy {
            let others = secrets.iter().enumerate().filter(|(other, _)| *other != index);
            let others = others.filter_map(|(_, secret)| secret.decoy.as_deref());
            let in_use = others.chain([pair.original.as_str()]).collect::<Vec<_>>().join("\n");
            let places = Matcher::new(&[decoy]).and_then(|matcher| matcher.find(&in_use));
            if !places.is_ok_and(|places| places.whole.is_empty()) {
                return Err("its decoy already stands in the prompt or in another decoy".into());
            }
        }
        self.secrets = secrets;
        Ok(())
    }

    fn close(mut self, refused: usize) -> (Vec<SecretSettings>, Vec<Notice>) {
        let Recipe { original, secrets: given, sanitized, .. } = self.recipe;
        let describe = |secrets: &[SecretSettings], first| {
            described(&List::new(original, secrets).ok()?, first..secrets.len())
        };
        let proposed = describe(&self.secrets, given.len());
        let mut message =
            format!("The sanitizer model proposed {}.", proposed.as_deref().unwrap_or("no secret"));
        if refused > 0 {
            message +=
                &format!(" {refused} of its values or decoys failed the checks and were dropped.");
        }
        if proposed.is_some() && self.known.is_empty() && sanitized.is_none() {
            let count = self.secrets.len();
            let found = find::unaided(original.text()).unwrap_or_default();
            for value in found {
                // One that clashes with a proposed decoy frees that decoy to be made anew.
                let clashes = |secret: &&mut SecretSettings| {
                    secret.decoy.as_ref().is_some_and(|decoy| fold(decoy).contains(&fold(value)))
                };
                self.secrets.iter_mut().filter(clashes).for_each(|secret| secret.decoy = None);
                if !self.secrets.iter().any(|secret| fold(&secret.value) == fold(value)) {
                    self.secrets.push(SecretSettings::of(value, None));
                }
            }
            if let Some(found) = describe(&self.secrets, count) {
                message += &format!(" Also found: {found}.");
            }
        }
        (self.secrets, vec![Notice::new(Reason::SecretsProposed, message)])
    }
}
