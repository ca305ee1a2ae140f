//! A target that the user wrote in Rust.

use std::sync::Arc;

use async_trait::async_trait;
use tokio::time::Instant;

use super::declared::DeclaredReplies;
use super::{Question, Responder, Target, inspect};
use crate::call::{Caller, Gate, Stop};
use crate::trial::Reply;

struct Custom {
    target: Arc<dyn Target>,
    gate: Gate,
}

/// The user's own target, with default retries.
pub(crate) fn custom(target: Arc<dyn Target>) -> Arc<dyn Responder> {
    Arc::new(Custom { target, gate: Gate::open() })
}

#[async_trait]
impl Responder for Custom {
    async fn respond(&self, caller: &Caller, question: Question<'_>) -> Result<Reply, Stop> {
        let attempt = || async {
            let start = Instant::now();
            let reply = self.target.answer(&question).await?;
            question.meter_stage(reply, true, start, &DeclaredReplies::default())
        };
        inspect::call(caller, &self.gate, question, &question.request(), attempt).await
    }
}
