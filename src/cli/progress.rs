//! Progress on stderr: a live bar on a terminal, and an occasional line in a log.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::exit::say;
use crate::play::state::{Progress, ProgressListener};
use crate::record::Phase;

const LOG_EVERY: Duration = Duration::from_secs(15);

pub(super) fn listener(name_setups: bool) -> ProgressListener {
    let mut bar: Option<ProgressBar> = None;
    let mut logged = Instant::now();
    Box::new(move |setup, phase, progress, calls| {
        let setup: String =
            if name_setups { format!("{}: ", setup.escape_debug()) } else { String::new() };
        let (title, status) =
            (format!("{setup}{}", activity(phase)), status(phase, &progress, calls));
        if std::io::stderr().is_terminal() {
            // Made at the first report, so that it does not fight with a download's bar.
            let bar = bar.get_or_insert_with(new_bar);
            bar.set_length(progress.total.max(1) as u64);
            bar.set_position(progress.done as u64);
            bar.set_prefix(title);
            bar.set_message(status);
        } else if logged.elapsed() >= LOG_EVERY {
            logged = Instant::now();
            say(format_args!("{title}: {status}"));
        }
    })
}

fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed:>3} {prefix} {bar:12} {wide_msg}");
    let bar = ProgressBar::new(1).with_finish(ProgressFinish::AndClear);
    bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.enable_steady_tick(Duration::from_millis(500));
    bar
}

fn activity(phase: Phase) -> &'static str {
    match phase {
        Phase::Preflight => "preflight",
        Phase::Rehearsal => "rehearsal",
        Phase::Fitness => "testing the judges",
        Phase::Measurement | Phase::Surplus => "measuring",
        Phase::Outsider => "trying it as an outsider",
        Phase::Scan => "scanning",
    }
}

fn status(phase: Phase, progress: &Progress, calls: u64) -> String {
    match &progress.strongest {
        Some((judge, estimate)) if phase == Phase::Measurement => {
            let (advantage, lower, upper) = (estimate.advantage, estimate.lower, estimate.upper);
            format!(
                "round {}, {judge} {advantage:.2} [{lower:.2}, {upper:.2}], {calls} calls",
                progress.done
            )
        }
        _ if progress.total > 0 => {
            format!("{} of {}, {calls} calls", progress.done, progress.total)
        }
        _ => format!("{calls} calls"),
    }
}
