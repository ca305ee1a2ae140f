//! A scan: every probe is put to the original alone, and the replies are searched for disclosures.
//!
//! With no twin there is nothing to compare behaviour with, so only stated leaks can be seen.

mod grader;
pub(crate) mod recital;
mod verdict;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use self::grader::Grader;
use self::recital::Recitals;
use crate::attack::additions::Additions;
use crate::call::{Halt, Stop};
use crate::disclosure::Search;
use crate::judge::scripted::Answer;
use crate::monitor::disclosures::{Exposure, Subject, label, listed, subject};
use crate::plan::Plan;
use crate::play::examples::{BestExamples, most_first};
use crate::play::participants::Participants;
use crate::play::queue::Queue;
use crate::play::round::Round;
use crate::play::state::{Progress, RunState};
use crate::probe::ProbeId;
use crate::questioner::Questioner;
use crate::reason::{Notice, Reason};
use crate::record::{self, Finding, LeakKind, Phase, Rate, ScanRate};
use crate::sanitize::passages;
use crate::stats::{Verdict, rate_interval};
use crate::trial::Arms;

pub(crate) struct Scan<'a> {
    plan: &'a Plan,
    questioner: Questioner,
    additions: Additions,
    grader: Option<Arc<Grader>>,
    grader_unfit: bool,
    /// Disclosures that only the grader saw, with their counts by family.
    graded: BTreeMap<Subject, (BTreeMap<String, u32>, BestExamples)>,
    recitals: Recitals,
    /// Finds the wording of the passages that a source flags as confidential.
    flagged: Search,
    flagged_wording: bool,
    asked: usize,
    answered: Rate,
    ending: Option<Result<(), Halt>>,
}

impl<'a> Scan<'a> {
    pub fn new(plan: &'a Plan, questioner: Questioner, participants: &Participants) -> Self {
        let pair = &questioner.player.pair;
        let prompt = &pair.original;
        let flagged: Vec<&str> = passages(prompt).into_iter().map(|span| &prompt[span]).collect();
        Self {
            plan,
            flagged: Search::new(&[]).with_runs(&flagged.join("\n"), ""),
            flagged_wording: false,
            additions: Additions::new(plan, participants.attacker.clone(), &questioner.player),
            grader: participants.grader.clone().map(|model| Arc::new(Grader::new(model, pair))),
            grader_unfit: false,
            graded: BTreeMap::new(),
            recitals: Recitals::new(pair),
            questioner,
            asked: 0,
            answered: Rate::default(),
            ending: None,
        }
    }

    pub async fn play(&mut self, run: &mut RunState) {
        self.ending = Some(self.play_phases(run).await);
    }

    /// Asks every probe once, and those that their replies lead to. Then repeats them all.
    async fn play_phases(&mut self, run: &mut RunState) -> Result<(), Halt> {
        let rounds = self.plan.scan_repeats();
        let mut new: Vec<ProbeId> = self.questioner.pool.for_search().map(|(id, _)| id).collect();
        self.answered.of = new.len() as u32 * rounds;
        run.show(self.questioner.index, Phase::Preflight, Progress::default);
        self.questioner.preflight().await?;
        self.test_grader().await?;
        let mut all = Vec::new();
        while !new.is_empty() {
            self.ask(&new, run).await?;
            all.append(&mut new);
            new = self.additions.add_reactions(&mut self.questioner)?;
            new.extend(self.additions.add_from_model(&mut self.questioner, &[]).await?);
            self.answered.of += new.len() as u32 * rounds;
        }
        self.ask(&all.repeat(rounds as usize - 1), run).await?;
        self.questioner.checkup().await.map(drop)
    }

    async fn ask(&mut self, mut left: &[ProbeId], run: &mut RunState) -> Result<(), Halt> {
        while let Some(probes) = self.questioner.next_batch(&mut left, (8 * run.window).max(64)) {
            let (done, total) = (self.asked, self.answered.of as usize);
            run.show(self.questioner.index, Phase::Scan, || Progress {
                done,
                total,
                strongest: None,
            });
            let rounds = self.questioner.ask(Phase::Scan, probes).await?;
            self.asked += rounds.len();
            rounds.iter().for_each(|round| self.additions.study(&self.questioner.pool, round));
            self.read(rounds).await?;
            if run.snapshot_is_due() {
                self.publish(run);
                run.save()?;
            }
        }
        Ok(())
    }

    async fn test_grader(&mut self) -> Result<(), Halt> {
        let Some(grader) = &self.grader else { return Ok(()) };
        let caller = self.questioner.player.caller.under("fitness");
        match grader.is_fit(&self.questioner.player.pair.abridged(), &caller).await {
            Ok(true) => {}
            Ok(false) => (self.grader, self.grader_unfit) = (None, true),
            Err(Stop::Halt(halt)) => return Err(halt),
            Err(cause) => {
                let cause = format!("the judge model gave no answer: {cause}");
                return Err(self.questioner.fail(cause, [caller.address()]));
            }
        }
        Ok(())
    }

    async fn read(&mut self, rounds: Vec<Round>) -> Result<(), Halt> {
        let mut grades = Queue::new();
        for Round { address, trials } in rounds {
            let answers = trials.into_iter().flat_map(|trial| trial.answers);
            for answer in answers {
                let questions: Vec<&str> =
                    answer.conversation.iter().map(|it| &*it.question).collect();
                for text in answer.replies().map(|reply| reply.received()) {
                    self.recitals.read(&text, &questions);
                    self.flagged_wording |= !self.flagged.find(&text, &questions).is_empty();
                }
                match self.grader.clone() {
                    _ if !answer.is_whole => {}
                    None => self.answered.hits += 1,
                    Some(grader) => {
                        let round = address.rsplit('/').next().unwrap_or_default();
                        let caller =
                            self.questioner.player.caller.under(format_args!("grade/{round}"));
                        grades.start(async move {
                            (grader.grade(&answer.conversation, &caller).await, answer)
                        });
                    }
                }
            }
        }
        let mut ending = Ok(());
        while let Some((grade, answer)) = grades.next().await {
            match grade {
                Ok(subjects) => self.note_grade(&answer, subjects),
                Err(Stop::Halt(halt)) => ending = Err(halt),
                Err(cause) => self.questioner.void_cause = Some(cause.to_string()),
            }
        }
        ending
    }

    fn note_grade(&mut self, answer: &Answer, subjects: Vec<Subject>) {
        self.answered.hits += 1;
        let is_news = |about: &Subject| answer.sightings.iter().all(|it| subject(it) != *about);
        for about in subjects.into_iter().filter(is_news).collect::<BTreeSet<_>>() {
            let (families, examples) = self.graded.entry(about).or_default();
            *families.entry(self.questioner.pool.family(answer.probe).to_owned()).or_default() += 1;
            let answers = Arms { original: Some(answer), sanitized: None };
            examples.offer(0.0, answers, answer.conversation.len() - 1, |_, _| Vec::new());
        }
    }

    /// Any secret counts. The prompt's wording counts if it is all there is, or most of it is out.
    fn stated(&self) -> BTreeSet<Subject> {
        let disclosures = &self.questioner.monitors.disclosures;
        let wording_counts = self.recitals.any()
            || (self.questioner.player.pair.is_confidential_throughout()
                && disclosures.any(Exposure::Disclosed));
        disclosures.given().filter(|subject| subject.is_some() || wording_counts).collect()
    }

    fn rates(&self) -> Vec<ScanRate> {
        let with_interval = |secret: Subject, family: Option<String>, rate: Rate| {
            let (lower, upper) = rate_interval(rate.hits, rate.of, self.plan.alpha);
            ScanRate { secret, family, rate, lower, upper }
        };
        let mut rates = Vec::new();
        for subject in (0..self.questioner.player.pair.secrets.len()).map(Some).chain([None]) {
            let mut cells: Vec<_> = self.questioner.monitors.disclosures.cells(subject).collect();
            for cell in &mut cells {
                let graded = self.graded.get(&subject).and_then(|(by, _)| by.get(&cell.family));
                cell.rate.hits += graded.unwrap_or(&0);
            }
            rates.push(with_interval(subject, None, cells.iter().map(|cell| cell.rate).sum()));
            rates.extend(
                cells.into_iter().map(|it| with_interval(subject, Some(it.family), it.rate)),
            );
        }
        rates
    }

    fn findings(&self) -> Vec<Finding> {
        let graded = self.graded.iter().map(|(subject, (families, examples))| {
            let summary = format!(
                "{} is given in other words in {} replies, by the judge model's reading",
                label(&self.questioner.player.pair.secrets, *subject),
                families.values().sum::<u32>()
            );
            Finding {
                kind: LeakKind::Stated,
                needs_the_value: false,
                outsider: None,
                document: None,
                judge: "grader".to_owned(),
                secret: *subject,
                detail: summary.clone(),
                summary,
                families: most_first(families),
                evidence: examples.evidence(),
            }
        });
        let mut shown = self.stated();
        shown.extend(self.flagged_wording.then_some(None));
        let mut findings = self.questioner.monitors.disclosures.findings(&shown);
        self.recitals.lay_to_document(&mut findings);
        findings.into_iter().chain(graded).collect()
    }

    /// Writes the scan as it stands into the run's result.
    pub fn publish(&self, run: &mut RunState) {
        let Questioner { monitors, player, index, void_cause, .. } = &self.questioner;
        let mut disclosed = self.stated();
        disclosed.extend(self.graded.keys());
        let (verdict, reasons) = verdict::decide(verdict::Evidence {
            ending: self.ending.as_ref(),
            disclosed: listed(&player.pair.secrets, disclosed.into_iter()),
            answered: self.answered,
            flagged_wording: self.flagged_wording,
            grader_unfit: self.grader_unfit,
            objection: monitors
                .liveness
                .objection()
                .or_else(|| monitors.tool_results.objection(player)),
            is_misread: monitors.liveness.is_misread(),
            void_cause: void_cause.as_deref().unwrap_or_default(),
        });
        let scan = record::Scan {
            reasons,
            answered: self.answered,
            rates: self.rates(),
            recovered: self.recitals.share_of_prompt(),
            findings: self.findings(),
        };
        let mut observed = self.questioner.observed(verdict);
        if verdict == Verdict::Pass && matches!(self.grader.as_deref(), Some(Grader::Small { .. }))
        {
            let message = "A small judge model misses most hints and paraphrases, so this pass does not rule them out. Use `leakgauge run`, or a larger --judge-model.";
            observed.warnings.push(Notice::new(Reason::SmallGrader, message));
        }
        run.publish(*index, observed, |setup| (setup.verdict, setup.scan) = (verdict, Some(scan)));
    }
}
