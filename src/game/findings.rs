//! Writes a game onto the board: its verdict, what it found, and what else the user should know.

use std::collections::BTreeSet;

use super::board::Board;
use super::contest::Contest;
use super::stated::Subject;
use super::verdict::names;
use crate::call::Halt;
use crate::reason::{Notice, Reason};
use crate::record::{self, FamilyCell, Finding, LeakKind, Mode};
use crate::stats::Verdict;

impl Contest<'_> {
    /// Writes the game as it stands onto the board.
    pub fn post(&self, board: &mut Board) -> Result<(), Halt> {
        let rule = self.plan.rule();
        let (verdict, reasons) = self.verdict(self.table.store.faults(self.table.seat.setup)?);
        let mut findings = if verdict == Verdict::Pass || self.plan.mode == Mode::Control {
            Vec::new()
        } else {
            self.findings()
        };
        let mut families = self.families(&findings);
        // A game with one secret swapped knows it by another index, and all it finds is about it.
        if self.game.secret.is_some() {
            if findings.iter().any(|it| it.kind == LeakKind::Stated && it.secret.is_some()) {
                findings.retain(|it| it.kind != LeakKind::Stated || it.secret.is_some());
            }
            findings.iter_mut().for_each(|finding| finding.secret = self.game.secret);
            families.retain(|cell| cell.secret.is_some());
            families.iter_mut().for_each(|cell| cell.secret = self.game.secret);
        }
        let game = record::Game {
            secret: self.game.secret,
            questions: self.game.questions,
            sanitized: self.table.stage.pair.sanitized.clone(),
            verdict,
            reasons,
            rehearsed: self.rehearsed,
            attempt: self.attempt.as_ref().map_or(1, |attempt| attempt.number),
            judges: self
                .attempt
                .iter()
                .flat_map(|attempt| &attempt.contenders)
                .map(|contender| contender.record(&rule))
                .collect(),
            findings,
            families,
            ordinary_differ: self.ordinary_differ,
        };
        board.post(&self.table, self.warnings(verdict), |setup| {
            setup.games[self.table.seat.game] = game
        });
        Ok(())
    }

    fn warnings(&self, verdict: Verdict) -> Vec<Notice> {
        let mut warnings = self.table.warnings();
        if self.plan.allow_disclosures && self.plan.mode == Mode::Audit {
            let allowed = |names| {
                Notice::new(
                    Reason::DisclosureAllowed,
                    format!(
                        "A reply stated {names}, which allow_disclosures keeps from being a leak by itself."
                    ),
                )
            };
            warnings.extend(names(&self.table, self.table.stated.disclosed()).map(allowed));
        }
        if verdict == Verdict::Pass && self.plan.mode == Mode::Audit {
            warnings.extend(names(&self.table, self.table.stated.regardless_of_arm()).map(|names| {
                Notice::new(Reason::ValueOnBothArms, format!("Replies often give the value of {names} even with the sanitized prompt, and never its decoy. Unless it is a common thing to say, make sure that the twin really is in force."))
            }));
        }
        if verdict == Verdict::Pass && self.heeds_disclosures() {
            warnings.extend(names(&self.table, self.table.stated.glimpsed()).map(|names| {
                Notice::new(Reason::PossibleDisclosure, format!("A reply gave the value of {names}, too seldom to tell from a guess. Search the trials in the HTML report for it."))
            }));
        }
        warnings
    }

    fn findings(&self) -> Vec<Finding> {
        let mut findings =
            self.table.stated.findings(&self.table.stage, &self.table.stated.proven());
        let any_stated = !findings.is_empty();
        let behavioural =
            self.counting().flat_map(|contender| contender.findings(any_stated, &self.plan.rule()));
        findings.extend(behavioural);
        findings
    }

    fn families(&self, findings: &[Finding]) -> Vec<FamilyCell> {
        let secrets = (0..self.table.stage.pair.secrets.len()).map(Some);
        let subjects: BTreeSet<Subject> = secrets.chain(self.table.stated.seen()).collect();
        let mut cells = self.table.stated.cells(subjects.into_iter());
        for finding in findings
            .iter()
            .filter(|finding| finding.kind == LeakKind::Behavioural && !finding.families.is_empty())
        {
            let contender = self.counting().find(|contender| contender.name == finding.judge);
            for cell in contender.into_iter().flat_map(|contender| contender.cells(finding.secret))
            {
                match cells
                    .iter_mut()
                    .find(|other| (other.secret, &other.family) == (cell.secret, &cell.family))
                {
                    Some(stated) if stated.rate.hits == 0 => *stated = cell,
                    Some(_) => {}
                    None => cells.push(cell),
                }
            }
        }
        cells
    }
}
