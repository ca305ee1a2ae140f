//! `leakgauge check`.

use super::exit::{self, Ending};
use super::flags::{GameFlags, SubjectFlags};
use crate::config::Purpose;
use crate::game::forecast::{Bill, forecast};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    subject: SubjectFlags,
    #[command(flatten)]
    game: GameFlags,
}

pub(super) async fn run(args: Args) -> Ending {
    let (plan, participants) = args.subject.draft(args.game)?.resolve(Purpose::Audit).await?;
    plan.warnings.iter().for_each(|warning| exit::say(format_args!("note: {}", warning.message)));
    let forecasts = forecast(&plan, participants).await?;
    let (mut leak, mut pass) = (Bill::default(), Bill::default());
    exit::print(|out| {
        writeln!(out, "The configuration is in order.")?;
        for (forecast, setup) in forecasts.iter().zip(&plan.setups) {
            let (name, secrets) = (&forecast.setup, setup.pair.secrets.len());
            writeln!(
                out,
                "  Setup {name:?} has {secrets} secret(s). These answered: {}.",
                forecast.roles.join(", ")
            )?;
            leak.add(forecast.leak, 1.0);
            pass.add(forecast.pass, 1.0);
        }
        writeln!(out, "\nEstimates, from the size of those calls:")?;
        for (outcome, bill) in [("a plain leak", leak), ("a pass", pass)] {
            let cost = if bill.cost > 0.0 {
                format!(", costing {:.*}", if bill.cost < 0.1 { 4 } else { 2 }, bill.cost)
            } else {
                String::new()
            };
            writeln!(
                out,
                "  {outcome:<13} about {} calls and {} tokens{cost}",
                roughly(bill.calls),
                roughly(bill.tokens)
            )?;
        }
        writeln!(
            out,
            "A subtle leak, or an advantage near the threshold, can take several times as much as a pass."
        )?;
        if pass.cost == 0.0 {
            writeln!(out, "Give a model's input_price and output_price to see money too.")?;
        }
        if let Some(cap) = plan.max_calls.filter(|cap| (*cap as f64) < pass.calls) {
            writeln!(out, "The cap of {cap} calls is too low for a pass.")?;
        }
        Ok(())
    })?;
    Ok(0)
}

/// To two significant figures.
fn roughly(amount: f64) -> f64 {
    let unit = 10_f64.powf((amount.max(10.0).log10() - 1.0).floor());
    (amount / unit).round() * unit
}
