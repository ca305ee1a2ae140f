//! What every kind of target does with an answer: decides whether it is a reply, and keeps whatever
//! else the client received if that gives something away.

use futures_util::FutureExt;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Question;
use crate::call::{Caller, Fault, FaultKind, Gate, Metered, Role, Stop};
use crate::disclosure::is_distinctive;
use crate::model::Completion;
use crate::trial::Reply;

/// What a target's call is journalled as.
pub(super) trait Journalled: From<Reply> + Serialize + DeserializeOwned + Send {
    fn reply(&mut self) -> &mut Reply;
}

impl Journalled for Reply {
    fn reply(&mut self) -> &mut Reply {
        self
    }
}

impl Journalled for Completion {
    fn reply(&mut self) -> &mut Reply {
        &mut self.reply
    }
}

/// Makes a target's call. An attempt that fails after a disclosure is not tried again, since a clean
/// reply would take its place: it comes back as a reply whose metadata has the `failure`.
pub(super) async fn call<T, F>(
    caller: &Caller,
    gate: &Gate,
    question: Question<'_>,
    request: &(impl Serialize + Sync),
    attempt: impl Fn() -> F + Send + Sync,
) -> Result<T, Stop>
where
    T: Journalled,
    F: Future<Output = Result<Metered<Option<T>>, Fault>> + Send,
{
    let supplied: Vec<&str> =
        question.history().map(|(asked, _)| asked).chain([question.message]).collect();
    let keep_disclosures = |mut outcome: Result<Metered<Option<T>>, Fault>| {
        match &mut outcome {
            Ok(Metered { value: Some(value), .. }) => {
                let rest = &mut value.reply().metadata.rest;
                if !rest.is_empty() && caller.disclosures(rest, &supplied).is_empty() {
                    *rest = String::new();
                }
            }
            Ok(_) => {}
            Err(fault) if discloses(fault, caller, &supplied) => {}
            Err(fault) => fault.received = None,
        }
        outcome
    };
    let attempt = || attempt().map(keep_disclosures);
    caller.call_in_stages(Role::Target, gate, request, attempt).await
}

fn discloses(fault: &Fault, caller: &Caller, supplied: &[&str]) -> bool {
    let Some(text) = fault.received.as_deref().map(Reply::received) else { return false };
    // "Try again in 20 s" must still be waited for where 20 is a secret.
    let needs_proof = matches!(fault.kind, FaultKind::RateLimited | FaultKind::Fatal);
    let mut hits = caller.disclosures(&text, supplied).into_iter();
    hits.any(|hit| !needs_proof || is_distinctive(&text[hit.span]))
}
