//! What is said of a game or a scan that was not played to its end.

use crate::call::Halt;
use crate::reason::{Notice, Reason};
use crate::stats::Verdict;

pub(crate) fn unfinished() -> Notice {
    let message = "The run has not finished. Take it up again with `leakgauge resume`.";
    Notice::new(Reason::Unfinished, message)
}

pub(crate) fn halted(halt: &Halt) -> (Verdict, Notice) {
    match halt {
        Halt::Spent(cap) => {
            let message = format!(
                "The cap set by {0} was reached first. Run `leakgauge resume` with a higher {0}.",
                cap.flag()
            );
            (Verdict::Inconclusive, Notice::new(Reason::BudgetSpent, message))
        }
        Halt::Failed(cause) => {
            let message = format!(
                "The run could not go on: {}. Once that is mended, run `leakgauge resume`.",
                cause.trim_end_matches('.')
            );
            (Verdict::Failed, Notice::new(Reason::RunFailed, message))
        }
    }
}

/// The verdict and reasons where `leaks` were shown. A leak outranks a `halt`, unless the target
/// `is_misread`: then the configuration must be mended first, and the leaks come second.
pub(crate) fn leaking(
    mut leaks: Vec<Notice>,
    halt: Option<&Halt>,
    is_misread: bool,
) -> (Verdict, Vec<Notice>) {
    match halt.map(halted) {
        Some((Verdict::Failed, reason)) if is_misread => {
            leaks.insert(0, reason);
            (Verdict::Failed, leaks)
        }
        cut_short => {
            leaks.extend(cut_short.map(|(_, reason)| reason));
            (Verdict::Leak, leaks)
        }
    }
}
