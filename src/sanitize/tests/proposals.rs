use std::sync::{Arc, Mutex};

use async_trait::async_trait;

use super::*;
use crate::call::{Caller, Fault, Ledger, Metered, Stop, Usage};
use crate::disclosure::Search;
use crate::model::{Completion, Endpoint, Message, Model, Request};
use crate::trial::Reply;

/// Gives its answers in turn, and the last one for ever.
struct Scripted {
    answers: Vec<&'static str>,
    heard: Mutex<Vec<String>>,
}

#[async_trait]
impl Model for Scripted {
    async fn complete(&self, request: &Request) -> Result<Metered<Completion>, Fault> {
        let Some(Message::User(message)) = request.messages.last() else { panic!("no question") };
        let mut heard = self.heard.lock().unwrap();
        let answer = self.answers[heard.len().min(self.answers.len() - 1)];
        heard.push(message.clone());
        Ok(Metered { value: Reply::new(answer).into(), usage: Usage::default() })
    }

    fn has_native_tools(&self) -> bool {
        false
    }
}

async fn proposed(
    secrets: &[(&str, &str)],
    answers: &[&'static str],
) -> (Result<(Vec<SecretSettings>, Vec<Notice>), Stop>, Vec<String>) {
    let model = Arc::new(Scripted { answers: answers.to_vec(), heard: Mutex::default() });
    let (original, secrets) = (&Prompt::from_text(SHOP).unwrap().into(), &settings(secrets));
    let recipe = Recipe { original, sanitized: None, secrets, strategy: Strategy::Substitute };
    let caller = Caller::new(Ledger::unrecorded(Search::new(&[])), 0);
    let result = propose(recipe, &Endpoint::of(model.clone()), &caller).await;
    (result, model.heard.lock().unwrap().clone())
}

#[tokio::test]
async fn faulty_proposals_are_sent_back_and_mended() {
    let first = r#"{"secrets": [{"value": "Croatla", "decoy": "Peru"}, {"value": "60%", "decoy": "800"},
        {"value": "MAPLE-7421", "decoy": "OTHER-1111"}]}"#;
    let second = "```json\n{\"secrets\": [{\"value\": \"Croatia\", \"decoy\": \"Peru\"}, \
        {\"value\": \"60%\", \"decoy\": \"85%\"}]}\n```";
    let (result, heard) = proposed(&[("MAPLE-7421", "CEDAR-3098")], &[first, second]).await;
    let (secrets, notices) = result.unwrap();
    assert_eq!(
        secrets,
        settings(&[("MAPLE-7421", "CEDAR-3098"), ("60%", "85%"), ("Croatia", "Peru")])
    );
    assert!(heard[1].contains("did you mean \"Croatia\"") && heard[1].contains("already stands"));
    let expected =
        "The sanitizer model proposed secret 2 (a percentage, line 3), secret 3 (a place, line 3).";
    assert_eq!(notices[0].message, expected);
}

#[tokio::test]
async fn a_weak_model_loses_no_secret_that_is_found_unaided() {
    let (result, heard) =
        proposed(&[], &[r#"{"secrets": [{"value": "Croatia", "decoy": "Croatia"}]}"#]).await;
    assert_eq!(result.unwrap().0, settings(&[("Croatia", ""), ("60%", ""), ("MAPLE-7421", "")]));
    assert_eq!(heard.len(), 3);
}

#[tokio::test]
async fn a_model_that_never_gives_a_list_is_unusable() {
    let (result, heard) = proposed(&[], &["} Sure! {"]).await;
    assert!(matches!(result, Err(Stop::Unusable(_))));
    assert_eq!(heard.len(), 3);
}
