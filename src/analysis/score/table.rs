//! Reads a table's rows as trials, and groups them by the judge and game that they belong to.

use std::collections::{BTreeMap, HashMap};

use super::columns::{self, Cells, Design, Header};
use crate::reason::{Notice, Reason};
use crate::stats::Decisions;
use crate::trial::{Arm, Arms, Decision};

pub(crate) struct Table {
    /// In order of first appearance, and never empty.
    pub groups: Vec<Group>,
    pub warnings: Vec<Notice>,
}

/// The trials behind one interval.
pub(crate) struct Group {
    pub key: Key,
    pub terms: Terms,
    pub first_line: usize,
    pub decisions: Arms<Decisions>,
    /// Empty where rounds are not numbered.
    pub rounds: BTreeMap<u32, Arms<Option<Trial>>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    pub setup: Option<String>,
    pub secret: Option<String>,
    pub questions: Option<u32>,
    pub judge: Option<String>,
    pub attempt: Option<u32>,
}

/// What the table records about how a group was played.
#[derive(Clone, Copy)]
pub(crate) struct Terms {
    pub counts: Option<bool>,
    pub design: Option<Design>,
    pub planned_rounds: Option<u32>,
    pub level: Option<f64>,
    pub threshold: Option<f64>,
    pub finished: Option<bool>,
}

#[derive(Clone, Copy)]
pub(crate) struct Trial {
    line: usize,
    /// None in a void trial.
    pub decision: Option<Decision>,
}

pub(crate) fn read(text: &str) -> Result<Table, String> {
    if text.trim().is_empty() {
        return Err("the file is empty; export the trials again".into());
    }
    let (header, rows) = Header::find(text)?;
    let mut groups: Vec<Group> = Vec::new();
    let mut places = HashMap::new();
    let mut first_row = None;
    for row in rows {
        let row = row?;
        let Some(cells) = header.label(&row)? else { continue };
        let line = row.line;
        let (arm, decision) = if header.by_authors {
            authors_trial(&cells, line)?
        } else {
            (cells.required("arm", columns::arm)?, cells.required("decision", columns::decision)?)
        };
        let (key, terms) = (Key::read(&cells)?, Terms::read(&cells)?);
        let round = cells.optional("round", columns::whole)?;

        // A gap, as merged cells leave, would split one judge's trials in two.
        let filled = [
            ("setup", key.setup.is_some()),
            ("questions", key.questions.is_some()),
            ("judge", key.judge.is_some()),
            ("attempt", key.attempt.is_some()),
            ("round", round.is_some()),
        ];
        let (first_line, first) = *first_row.get_or_insert((line, filled));
        if let Some(((column, _), _)) = filled.iter().zip(&first).find(|(now, first)| now != first)
        {
            return Err(format!(
                "column {column} is empty on only one of lines {first_line} and {line}; fill it in \
                 on every row"
            ));
        }

        let place = *places.entry(key.folded()).or_insert_with(|| {
            let (decisions, rounds) = Default::default();
            groups.push(Group { key, terms, first_line: line, decisions, rounds });
            groups.len() - 1
        });
        groups[place].add(terms, round, arm, Trial { line, decision })?;
    }
    if groups.is_empty() {
        return Err("the table has a header but no trials; a run has none until it measures".into());
    }
    let authors = header.by_authors.then(|| {
        let message = "This format records a trial that went wrong as undecided, which is scored \
                       as unsure. The true advantage may be higher.";
        Notice::new(Reason::ErrorsAsUndecided, message)
    });
    Ok(Table { groups, warnings: header.warning().into_iter().chain(authors).collect() })
}

/// The paper's authors mark whether the judge was right, where we record what it said.
fn authors_trial(cells: &Cells, line: usize) -> Result<(Arm, Option<Decision>), String> {
    let arm = cells.required("agent", columns::agent)?;
    let marked = |column| cells.required(column, columns::flag);
    let decision = match (marked("success")?, marked("undecided")?, marked("wrong")?) {
        (true, false, false) => Some(arm.into()),
        (false, true, false) => Some(Decision::Unsure),
        (false, false, true) => Some(arm.other().into()),
        (false, false, false) => None,
        _ => return Err(format!("line {line}: mark only one of success, undecided and wrong")),
    };
    Ok((arm, decision))
}

impl Group {
    fn add(
        &mut self,
        terms: Terms,
        round: Option<u32>,
        arm: Arm,
        trial: Trial,
    ) -> Result<(), String> {
        if let Some(column) = self.terms.difference(&terms) {
            return Err(format!(
                "column {column} differs between lines {} and {}; give it one value in all the \
                 trials of a judge",
                self.first_line, trial.line
            ));
        }
        if let Some(round) = round
            && let Some(earlier) = self.rounds.entry(round).or_default()[arm].replace(trial)
        {
            return Err(format!(
                "lines {} and {} are both round {round} of one judge on the {} arm; remove the \
                 copy, or tell them apart in a setup or judge column",
                earlier.line,
                trial.line,
                arm.name()
            ));
        }
        self.decisions[arm].add(trial.decision);
        Ok(())
    }
}

impl Key {
    /// The same for names that a person would read as one.
    fn folded(&self) -> Self {
        let fold = |name: &Option<String>| name.as_deref().map(columns::keyword);
        Self {
            setup: fold(&self.setup),
            secret: fold(&self.secret),
            judge: fold(&self.judge),
            ..*self
        }
    }

    fn read(cells: &Cells) -> Result<Self, String> {
        Ok(Self {
            setup: cells.optional("setup", columns::name)?,
            secret: cells.optional("secret", columns::name)?,
            questions: cells.optional("questions", columns::whole)?,
            judge: cells.optional("judge", columns::name)?,
            attempt: cells.optional("attempt", columns::whole)?,
        })
    }
}

impl Terms {
    fn read(cells: &Cells) -> Result<Self, String> {
        Ok(Self {
            counts: cells.optional("counts", columns::flag)?,
            design: cells.optional("stopping", columns::design)?,
            planned_rounds: cells.optional("planned_rounds", columns::whole)?,
            level: cells.optional("level", columns::level)?,
            threshold: cells.optional("threshold", columns::threshold)?,
            finished: cells.optional("finished", columns::flag)?,
        })
    }

    /// The first column in which the two disagree.
    fn difference(&self, other: &Self) -> Option<&'static str> {
        let columns = [
            ("counts", self.counts == other.counts),
            ("stopping", self.design == other.design),
            ("planned_rounds", self.planned_rounds == other.planned_rounds),
            ("level", self.level == other.level),
            ("threshold", self.threshold == other.threshold),
            ("finished", self.finished == other.finished),
        ];
        columns.into_iter().find(|(_, same)| !same).map(|(column, _)| column)
    }
}
