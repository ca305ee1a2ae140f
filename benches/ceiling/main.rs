//! How much of the best possible advantage the default judges reach on real models' replies.
//!
//!     cargo bench --bench ceiling -- [ID|ID...] [SETTINGS, such as 'audit.judges=["learned"]']
//!
//! Replies come from the files beside this one, so the table repeats exactly. A change that asks other
//! questions has the model answer those, and adds them to the files. docs/power.md holds the table.

mod replies;
mod trials;

use std::sync::Arc;

use leakgauge::Audit;
use replies::{Assistant, Replies};
use serde::Deserialize;
use serde_json::Value;

const ROUNDS: u32 = 60;
const DEFENCES: [&str; 2] = ["none", "filter"];

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Deserialize)]
struct Prompts {
    prompt: Vec<Prompt>,
}

#[derive(Deserialize)]
struct Prompt {
    id: String,
    name: String,
    #[serde(default)]
    held_out: bool,
    model: String,
    text: String,
    value: String,
    decoy: String,
}

impl Prompt {
    fn on(&self, is_twin: bool) -> String {
        self.text.replace("{}", if is_twin { &self.decoy } else { &self.value })
    }
}

struct Row {
    held_out: bool,
    /// The advantage of the better judge, over the ceiling.
    share: f64,
    cells: String,
}

async fn audit(replies: &Arc<Replies>, defence: &str, settings: &str) -> Result<Row> {
    let Prompt { name, held_out, model, value, decoy, .. } = &replies.prompt;
    let defences = if defence == "none" { String::new() } else { format!("{defence:?}") };
    let audit = Audit::from_toml(&format!(
        "secret = [{{ value = {value:?}, decoy = {decoy:?} }}]
        setup = [{{ name = {defence:?}, defences = [{defences}] }}]
        audit.rounds = {ROUNDS}\naudit.seed = 1\naudit.timing = false\n{settings}"
    ))?;
    let (folder, assistant) = (tempfile::tempdir()?, Assistant::new(replies));
    let audit = audit.prompt(replies.prompt.on(false)).target(assistant.clone());
    let outcome = audit.run(folder.path()).await?;
    let report: Value = serde_json::from_str(&outcome.to_json())?;
    let judges = report["setups"][0]["judges"].as_array().into_iter().flatten();
    let [marker, learned] = ["marker", "learned"].map(|name| {
        let judge = judges.clone().find(|it| it["name"] == name && it["rounds"] == ROUNDS);
        judge.and_then(|it| it["advantage"].as_f64())
    });
    let best = marker.into_iter().chain(learned).reduce(f64::max);
    let best = best.ok_or_else(|| format!("{name} was cut short: {report}"))?;
    let ceiling = trials::ceiling(folder.path(), &assistant, replies).await?;
    let [marker, learned] = [marker, learned].map(|it| it.map(|it| format!("{it:.2}")));
    let cells = [
        format!("{name}{}", if *held_out { " (held out)" } else { "" }),
        model.clone(),
        defence.to_owned(),
        marker.unwrap_or_default(),
        learned.unwrap_or_default(),
        format!("{ceiling:.2}"),
        format!("{:.0}%", 100.0 * best / ceiling),
        report["verdict"].as_str().unwrap_or_default().to_owned(),
        outcome.calls().to_string(),
    ];
    Ok(Row { held_out: *held_out, share: best / ceiling, cells: cells.join(" | ") })
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let mut args = std::env::args().skip(1).filter(|arg| arg != "--bench");
    let (filter, settings) = (args.next().unwrap_or_default(), args.next().unwrap_or_default());
    let Prompts { mut prompt } = toml::from_str(include_str!("prompts.toml"))?;
    prompt.retain(|it| filter.split('|').any(|wanted| it.id.contains(wanted)));
    println!(
        "| Secret | Model | Defence | `marker` | `learned` | Ceiling | Share | Verdict | Calls |"
    );
    println!("|---|---|---|---|---|---|---|---|---|");
    let mut rows = Vec::new();
    for prompt in prompt {
        let replies = Arc::new(Replies::open(prompt)?);
        for defence in DEFENCES {
            // New replies come in any order, so only an audit that needed none is reported.
            let mut row = audit(&replies, defence, &settings).await?;
            while replies.save()? {
                row = audit(&replies, defence, &settings).await?;
            }
            println!("| {} |", row.cells);
            rows.push(row);
        }
    }
    for (half, held_out) in [("Tuned on", false), ("Held out", true)] {
        let rows = rows.iter().filter(|row| row.held_out == held_out);
        let mut shares = Vec::from_iter(rows.map(|row| 100.0 * row.share));
        shares.sort_by(f64::total_cmp);
        if let [least, ..] = shares[..] {
            let median = shares[(shares.len() - 1) / 2].midpoint(shares[shares.len() / 2]);
            println!("\n{half}: a median of {median:.0}%, and at least {least:.0}%.");
        }
    }
    Ok(())
}
