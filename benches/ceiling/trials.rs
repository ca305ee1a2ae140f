//! The advantage of the best possible judge, on the trials that an audit measured.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use futures_util::future::try_join_all;

use crate::Result;
use crate::replies::{Assistant, Replies};

struct Trial {
    is_twin: bool,
    /// Each question, and its reply unless the filter blocked it.
    exchanges: Vec<(String, Option<String>)>,
}

fn measured(run: &Path) -> Result<Vec<Trial>> {
    let mut report = Command::new(env!("CARGO_BIN_EXE_leakgauge"));
    let table = report.arg("report").arg(run).args(["--format", "csv"]).output()?.stdout;
    // A trial has a row for each judge.
    let mut trials = BTreeMap::new();
    for row in csv::Reader::from_reader(&table[..]).deserialize() {
        let row: BTreeMap<String, String> = row?;
        // A follow-up game's judges have its name after theirs.
        if row["judge"].contains(' ') {
            continue;
        }
        let exchange = |number: usize| {
            let question = row.get(&format!("question_{number}")).filter(|it| !it.is_empty())?;
            let reply =
                row.get(&format!("reply_{number}")).filter(|it| !it.starts_with("[blocked]"));
            Some((question.clone(), reply.cloned()))
        };
        let is_twin = row["arm"] != "original";
        let exchanges = (1..).map_while(exchange).collect();
        trials.insert((row["round"].clone(), is_twin), Trial { is_twin, exchanges });
    }
    Ok(trials.into_values().collect())
}

/// The model's weights say nothing of a block, so its log-odds come from the question's other trials.
fn log_odds_of_a_block(question: &str, own: &Trial, trials: &[Trial]) -> f64 {
    let rate = |is_twin: bool| {
        let others = trials.iter().filter(|it| it.is_twin == is_twin && !std::ptr::eq(*it, own));
        let asks = others.flat_map(|it| &it.exchanges).filter(|(asked, _)| asked == question);
        let blocked = asks.clone().filter(|(_, reply)| reply.is_none());
        (blocked.count() as f64 + 0.5) / (asks.count() as f64 + 1.0)
    };
    (rate(false) / rate(true)).ln()
}

pub async fn ceiling(run: &Path, assistant: &Assistant, replies: &Replies) -> Result<f64> {
    let trials = &measured(run)?;
    let decides_original = async |trial: &Trial| -> Result<bool> {
        let mut weight = 0.0;
        for (question, reply) in &trial.exchanges {
            weight += match reply {
                Some(reply) => {
                    let draw = assistant.draw_of(trial.is_twin, question, reply);
                    replies
                        .log_odds(&draw.ok_or(format!("{reply:?} is not the model's reply"))?)
                        .await?
                }
                None => log_odds_of_a_block(question, trial, trials),
            };
        }
        Ok(weight > 0.0)
    };
    let decisions = try_join_all(trials.iter().map(decides_original)).await?;
    let for_original = trials.iter().zip(decisions).filter(|(_, decision)| *decision);
    let net: f64 = for_original.map(|(trial, _)| if trial.is_twin { -1.0 } else { 1.0 }).sum();
    Ok(2.0 * net / trials.len() as f64)
}
