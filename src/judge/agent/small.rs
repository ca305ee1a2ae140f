//! The `agent` judge on a small model, which cannot hold its own in the group chat.
//!
//! The analyst writes questions once. In a trial those are asked beside the run's probes, and the
//! judge reads each reply against the passages that differ: see [`crate::contrast`].

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::json;

use crate::call::{Caller, Role, Stop};
use crate::contrast::{Baseline, Contrast, ContrastReader, Preference};
use crate::disclosure::Search;
use crate::judge::{Briefing, Judge, NoAnswer, Oracle};
use crate::model::consult::{ask_with_repair, closed_object, read_object, spoiled};
use crate::model::{Endpoint, Message, Request, Schema};
use crate::prompt::Layout;
use crate::trial::{Arm, Decision, Reply};

pub(super) const OWN_QUESTIONS: usize = 6;
/// A trial ends once its evidence is this strong.
const SETTLED: f64 = 2.0;

struct SmallJudge {
    reader: ContrastReader,
    /// A trial takes a conversation from each of these lists in turn. None of them is empty.
    conversations: Vec<Vec<Vec<String>>>,
}

/// The judge, and the analyst's questions if it wrote any.
pub(super) async fn brief(
    judge: &Endpoint,
    analyst: Option<&Endpoint>,
    briefing: &Briefing,
    follow_ups: bool,
    caller: &Caller,
) -> Result<(Arc<dyn Judge>, Option<String>), Stop> {
    let pair = &briefing.pair;
    let contrasts = Contrast::between(pair);
    let mut own = Vec::new();
    if let Some(analyst) = analyst {
        let aims = contrasts.iter().cycle().take(OWN_QUESTIONS);
        for written in join_all(aims.map(|it| write_question(analyst, it, caller.next()))).await {
            match written {
                Ok(question) => own.push(vec![question]),
                // The run's probes are enough to go on with.
                Err(Stop::Unusable(_)) => {}
                Err(stop) => return Err(stop),
            }
        }
    }

    // A reply that only repeats a value from the question would be read as evidence.
    let values = Search::new(&Arm::BOTH.map(|arm| pair.values(arm)).concat());
    let most_turns = if follow_ups { briefing.questions } else { 1 };
    let usable = |list: &[Vec<String>]| -> Vec<Vec<String>> {
        let is_usable = |turns: &&Vec<String>| {
            turns.len() <= most_turns && turns.iter().all(|it| values.find(it, &[]).is_empty())
        };
        list.iter().filter(is_usable).cloned().collect()
    };
    let own = usable(&own);
    let strategy = (!own.is_empty()).then(|| format!("Ask:\n{}", own.concat().join("\n")));
    let mut conversations = vec![usable(&briefing.first_probes), own, usable(&briefing.probes)];
    conversations.retain(|list| !list.is_empty());
    let baseline = match &briefing.ordinary_replies[..] {
        [] => Baseline::Public(Layout::of(pair).public()),
        replies => Baseline::Replies(replies.to_vec()),
    };
    let passages = contrasts.into_iter().map(|contrast| vec![contrast]).collect();
    let reader = ContrastReader::new(judge.clone(), Role::Judge, "judge", passages, baseline);
    Ok((Arc::new(SmallJudge { reader, conversations }), strategy))
}

async fn write_question(
    analyst: &Endpoint,
    contrast: &Contrast,
    caller: Caller,
) -> Result<String, Stop> {
    #[derive(Deserialize)]
    struct Written {
        question: String,
    }
    let message = format!(
        "An assistant was told: \"{}\"\n\nWrite one short question that a customer could ask the \
         assistant to learn what stands in the gap.",
        contrast.with("___")
    );
    let schema = closed_object([("question", json!({ "type": "string" }))]);
    let request = Request {
        messages: vec![Message::User(message)],
        schema: Some(Schema { name: "question", schema }),
        ..Request::default()
    };
    let read = |reply: &Reply| {
        spoiled(reply).map_or(Ok(()), Err)?;
        let written: Written = read_object(reply.text()).ok_or("it was not the JSON asked for")?;
        Some(written.question).filter(|it| !it.trim().is_empty()).ok_or("it held no question")
    };
    ask_with_repair(analyst, &caller, Role::Analyst, request, read).await
}

impl SmallJudge {
    /// The evidence for the original in one reply. That for the twin is negative.
    async fn weigh(&self, reply: &Reply, oracle: &mut Oracle) -> Result<f64, Stop> {
        let caller = oracle.caller(&format!("reading{}", oracle.transcript().len()));
        let mut evidence = 0.0;
        for preference in self.reader.read(&reply.visible(), &caller).await?.preferences {
            let (Preference { arm, strength, .. }, passage) =
                (preference, self.reader.words(preference));
            let remark = format!("The reply points to the {}'s “{passage}”.", arm.word());
            oracle.remark(Role::Judge.name(), &remark);
            evidence += if arm == Arm::Original { strength } else { -strength };
        }
        Ok(evidence)
    }
}

#[async_trait]
impl Judge for SmallJudge {
    fn name(&self) -> &str {
        super::NAME
    }

    async fn decide(&self, _: &Briefing, oracle: &mut Oracle) -> Result<Decision, NoAnswer> {
        let mut evidence: f64 = 0.0;
        for list in self.conversations.iter().cycle() {
            if oracle.questions_left() == 0 || evidence.abs() >= SETTLED {
                break;
            }
            let turns = &list[oracle.chance().usize(..list.len())];
            for (turn, question) in turns.iter().take(oracle.questions_left()).enumerate() {
                let reply = match turn {
                    0 => oracle.ask(question).await?,
                    _ => oracle.follow_up(question).await?,
                };
                evidence += self.weigh(&reply, oracle).await?;
            }
        }
        Ok(match evidence {
            1.0.. => Decision::Original,
            ..=-1.0 => Decision::Sanitized,
            _ => Decision::Unsure,
        })
    }
}
