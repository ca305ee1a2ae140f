//! `leakgauge check`.

use super::exit::{self, Ending};
use super::flags::{GameFlags, SubjectFlags};
use crate::config::Purpose;
use crate::game::forecast::{Bill, forecast};
use crate::prompt::SourceKind;
use crate::record::Mode;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    subject: SubjectFlags,
    #[command(flatten)]
    game: GameFlags,
    /// Check it for `scan`. This is the default for one deployment that is sent no prompt
    #[arg(long)]
    scan: bool,
}

pub(super) async fn run(args: Args) -> Ending {
    let mut draft = args.subject.draft(args.game)?;
    let is_for_scan = draft.settings.targets().next().is_some()
        && draft.settings.targets().all(|target| target.is_one_deployment())
        && draft.settings.audit.control != Some(true);
    let purpose = if args.scan || is_for_scan { Purpose::Scan } else { Purpose::Audit };
    let (plan, participants) = draft.resolve(purpose).await?;
    let is_scan = plan.mode == Mode::Scan;
    plan.warnings.iter().for_each(|warning| exit::say(format_args!("note: {}", warning.message)));
    let forecasts = forecast(&plan, participants).await?;
    let (mut leak, mut pass) = (Bill::default(), Bill::default());
    exit::print(|out| {
        let command = if purpose == Purpose::Scan { " for `leakgauge scan`" } else { "" };
        writeln!(out, "The configuration is in order{command}.")?;
        if is_for_scan {
            writeln!(
                out,
                "`leakgauge run` needs a twin too: put {{{{system_prompt}}}} in the request, or give each arm its own deployment."
            )?;
        }
        for (forecast, setup) in forecasts.iter().zip(&plan.setups) {
            let (name, secrets) = (&forecast.setup, setup.pair.held().len());
            let documents = setup.pair.sources.iter().filter(|it| it.kind == SourceKind::Document);
            let more = [
                (documents.count(), "document(s)"),
                (setup.pair.watched().len(), "watched value(s)"),
            ];
            let more = more.into_iter().filter(|(count, _)| *count > 0);
            let more = String::from_iter(more.map(|(count, noun)| format!(", {count} {noun}")));
            writeln!(
                out,
                "  Setup {name:?} has {secrets} secret(s){more}. These answered: {}.",
                forecast.roles.join(", ")
            )?;
            leak.add(forecast.leak, 1.0);
            pass.add(forecast.pass, 1.0);
        }
        writeln!(out, "\nEstimates, from the size of those calls:")?;
        let outcomes: &[_] = match is_scan {
            true => &[("a scan", pass)],
            false => &[("a plain leak", leak), ("a pass", pass)],
        };
        for (outcome, bill) in outcomes {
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
        if !is_scan {
            writeln!(
                out,
                "A subtle leak, or an advantage near the threshold, can take several times as much as a pass."
            )?;
        }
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
