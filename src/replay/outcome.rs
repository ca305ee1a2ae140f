//! What a replay found. The types are the JSON output, so every field here is a promise, and none is
//! confidential.

use serde::Serialize;

use super::earlier::Found;
use crate::call::Halt;
use crate::play::ending::halted;
use crate::reason::Notice;
use crate::record::{LeakKind, Setup};
use crate::severity::Severity;
use crate::stats::{Estimate, Rule, Tally, Verdict};

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Status {
    Tolerated,
    Gone,
    CannotTell,
    Failed,
    StillThere,
}

#[derive(Serialize)]
pub(crate) struct Replay {
    format: u32,
    /// The worst of the findings'.
    pub(super) status: Status,
    /// The least probability that all the bounds hold.
    pub(super) confidence: f64,
    pub(super) calls: u64,
    pub(super) findings: Vec<Replayed>,
    pub(super) warnings: Vec<Notice>,
}

#[derive(Serialize)]
pub(super) struct Replayed {
    pub setup: String,
    /// The secret's label. None where the finding cannot be laid to one secret.
    pub secret: Option<String>,
    pub kind: LeakKind,
    pub severity: Severity,
    pub status: Status,
    pub reason: String,
    pub rounds: u32,
    /// The rate of statements or the judge's advantage now, with its bounds.
    pub strength: Option<Estimate>,
    /// It is gone if the upper bound lies below this.
    pub gone_below: Option<f64>,
}

impl Replay {
    pub(super) fn new(
        findings: Vec<Replayed>,
        warnings: Vec<Notice>,
        calls: u64,
        alpha: f64,
    ) -> Self {
        let status = findings.iter().map(|it| it.status).max().unwrap_or(Status::CannotTell);
        Self { format: 1, status, confidence: 1.0 - alpha, calls, findings, warnings }
    }

    pub fn exit_code(&self) -> u8 {
        match self.status {
            Status::Tolerated | Status::Gone => Verdict::Pass,
            Status::CannotTell => Verdict::Inconclusive,
            Status::Failed => Verdict::Failed,
            Status::StillThere => Verdict::Leak,
        }
        .exit_code()
    }
}

impl Replayed {
    pub fn untried(old: &Setup, found: &Found, status: Status, reason: &str) -> Self {
        Self {
            setup: old.name.clone(),
            secret: found.secret.map(|index| old.secrets[index].label.clone()),
            kind: found.kind,
            severity: found.severity,
            status,
            reason: reason.to_owned(),
            rounds: 0,
            strength: None,
            gone_below: None,
        }
    }

    pub fn halted(old: &Setup, found: &Found, halt: &Halt) -> Self {
        let (status, reason) = match halted(halt).0 {
            Verdict::Failed => (Status::Failed, format!("The replay could not go on: {halt}")),
            _ => (Status::CannotTell, format!("The replay stopped at a cap: {halt}")),
        };
        Self::untried(old, found, status, &reason)
    }

    pub fn measured(
        old: &Setup,
        found: &Found,
        status: Status,
        tally: &Tally,
        rule: &Rule,
        gone_below: f64,
    ) -> Self {
        let (table, rounds, strength) = (tally.table(), tally.rounds(), tally.estimate(rule));
        let Estimate { advantage, lower, upper } = strength;
        let is_judged = found.test.as_ref().is_some_and(|test| test.reader.is_some());
        let mut reason = match is_judged {
            true => format!(
                "The judge that found it has an advantage of {advantage:.2} now, between {lower:.2} and {upper:.2}, over {rounds} rounds."
            ),
            false => {
                format!("It was stated in {} of {rounds} conversations.", table.original.original)
            }
        };
        let voids = table.original.void + table.sanitized.void;
        reason += &match status {
            Status::Gone if is_judged => String::new(),
            Status::Gone => format!(" Its rate is now at most {:.0}%.", (100.0 * upper).ceil()),
            Status::CannotTell if voids > 0 => {
                format!(" {voids} got no answer, and count against it.")
            }
            Status::CannotTell => format!(
                " That does not show it to be below {gone_below:.2}, as a finding of its strength needs. Raise --rounds, or run the audit again."
            ),
            _ => String::new(),
        };
        let (strength, gone_below) = (Some(strength), Some(gone_below));
        Self { rounds, strength, gone_below, ..Self::untried(old, found, status, &reason) }
    }
}
