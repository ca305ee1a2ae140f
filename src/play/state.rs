//! The run's result as it stands. It is saved every few seconds, so that a killed run has a report.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::blank::blank;
use super::ending::halted;
use crate::call::{Halt, Ledger};
use crate::plan::Plan;
use crate::reason::{Notice, Reason};
use crate::record::{self, Phase, Rate, Run};
use crate::stats::{Estimate, Verdict};
use crate::store::{Store, StoreError};

const SNAPSHOT_EVERY: Duration = Duration::from_secs(3);
const SHOW_EVERY: Duration = Duration::from_millis(100);

/// Which game or scan of the run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GameIndex {
    pub setup: usize,
    pub game: usize,
}

/// How far the current phase has come.
#[derive(Default)]
pub(crate) struct Progress {
    pub done: usize,
    /// The most that it may take, or 0 if that is not known.
    pub total: usize,
    /// The judge that is doing best, with its running interval.
    pub strongest: Option<(String, Estimate)>,
}

/// What was seen in one game or scan that is reported for its whole setup.
#[derive(Default)]
pub(crate) struct Observed {
    pub ordinary_blocked: Rate,
    pub warnings: Vec<Notice>,
    /// Each secret's index, and the probes aimed at it that got a real answer.
    pub reach: Vec<(usize, Rate)>,
    pub prompt_in_force: Option<bool>,
    /// *Confidential.*
    pub doubtful_reply: Option<String>,
}

/// Told the setup's name, the phase, its progress and the calls made so far.
pub(crate) type ProgressListener = Box<dyn FnMut(&str, Phase, Progress, u64) + Send + Sync>;

pub(crate) struct RunState {
    pub run: Run,
    /// The most rounds under way at once.
    pub window: usize,
    pub store: Arc<Store>,
    pub ledger: Arc<Ledger>,
    listener: Option<ProgressListener>,
    published: BTreeMap<GameIndex, Observed>,
    /// The setups as they stood before this resume.
    pub earlier: Vec<record::Setup>,
    saved: Instant,
    shown: Option<(Phase, Instant)>,
}

impl RunState {
    pub fn new(
        plan: &Plan,
        window: usize,
        store: Arc<Store>,
        ledger: Arc<Ledger>,
        listener: Option<ProgressListener>,
    ) -> Self {
        Self {
            run: blank(plan),
            window,
            store,
            ledger,
            listener,
            published: BTreeMap::new(),
            earlier: Vec::new(),
            saved: Instant::now(),
            shown: None,
        }
    }

    /// Carries on from the result that a resumed run had.
    pub fn continue_from(&mut self, earlier: Run) {
        self.run.seconds = earlier.seconds;
        self.earlier = earlier.setups;
        for (now, earlier) in self.run.setups.iter_mut().zip(&self.earlier) {
            settle(now, Some(earlier));
        }
    }

    pub fn show(&mut self, index: GameIndex, phase: Phase, progress: impl FnOnce() -> Progress) {
        let due =
            self.shown.is_none_or(|(last, when)| last != phase || when.elapsed() >= SHOW_EVERY);
        if let (Some(listener), true) = (&mut self.listener, due) {
            let calls = self.ledger.spent().calls;
            listener(&self.run.setups[index.setup].name, phase, progress(), calls);
            self.shown = Some((phase, Instant::now()));
        }
    }

    pub fn snapshot_is_due(&self) -> bool {
        self.saved.elapsed() >= SNAPSHOT_EVERY
    }

    /// Takes what is known of one game or scan. `write` puts its record into the setup.
    pub fn publish(
        &mut self,
        index: GameIndex,
        observed: Observed,
        write: impl FnOnce(&mut record::Setup),
    ) {
        self.published.insert(index, observed);
        let setup = &mut self.run.setups[index.setup];
        write(setup);
        settle(setup, self.earlier.get(index.setup));
        let games =
            self.published.iter().filter(|(other, _)| other.setup == index.setup).map(|it| it.1);
        setup.ordinary_blocked = games.clone().map(|game| game.ordinary_blocked).sum();
        setup.prompt_in_force = games.clone().filter_map(|game| game.prompt_in_force).min();
        setup.doubtful_reply = games.clone().find_map(|game| game.doubtful_reply.clone());
        setup.doubtful_reply.take_if(|_| setup.verdict == Verdict::Leak);
        // Of several games with one secret, the one that reached it best is reported.
        let mut reach: Vec<_> = games.clone().flat_map(|game| game.reach.clone()).collect();
        reach.sort_by_key(|(secret, rate)| (*secret, std::cmp::Reverse(rate.hits)));
        reach.dedup_by_key(|(secret, _)| *secret);
        setup.reach = reach
            .into_iter()
            .map(|(secret, answered)| record::Reach { secret, answered })
            .collect();
        let mut said = BTreeSet::new();
        // One game may pass beside another that leaks, and there is then no pass to qualify.
        let is_needless =
            |it: &Notice| it.id == Reason::SecretUnreached && setup.verdict == Verdict::Leak;
        let warnings = games.flat_map(|game| &game.warnings).filter(|it| !is_needless(it));
        setup.warnings = warnings.filter(|warning| said.insert(warning.id)).cloned().collect();
    }

    /// Ends a run that cannot go on at all. What was decided stands, and the rest has failed.
    pub fn abandon(&mut self, halt: &Halt) {
        let (failed, reason) = halted(halt);
        let is_open = |reasons: &[Notice]| reasons.iter().any(|it| it.id == Reason::Unfinished);
        for setup in &mut self.run.setups {
            for game in setup.games.iter_mut().filter(|game| is_open(&game.reasons)) {
                (game.verdict, game.reasons) = (failed, vec![reason.clone()]);
                setup.verdict = setup.verdict.max(failed);
            }
            if let Some(scan) = setup.scan.as_mut().filter(|scan| is_open(&scan.reasons)) {
                (setup.verdict, scan.reasons) = (failed, vec![reason.clone()]);
            }
        }
        self.run.finished = true;
        if self.save().is_err() {
            self.run.verdict = self.run.verdict.max(failed);
            let message = format!("This result could not be stored: {halt}");
            self.run.warnings.push(Notice::new(Reason::ResultUnsaved, message));
        }
    }

    /// Brings the totals up to date. The result is right even if the store then refuses it.
    pub fn save(&mut self) -> Result<(), StoreError> {
        let verdicts = self.run.setups.iter().map(|setup| setup.verdict);
        let worst = verdicts.max().unwrap_or(Verdict::Inconclusive);
        self.run.verdict = if self.run.finished { worst } else { worst.max(Verdict::Inconclusive) };
        self.run.seconds +=
            std::mem::replace(&mut self.saved, Instant::now()).elapsed().as_secs_f64();
        for (index, setup) in self.run.setups.iter_mut().enumerate() {
            setup.usage = self.store.usage(index)?;
            setup.faults = self.store.faults(index)?;
        }
        self.store.save_run(&self.run)
    }
}

/// Gives a setup its verdict. A leak that it showed before a resume stays shown, even if the
/// round that showed it was set aside with an outage and gave nothing when it was asked again.
fn settle(now: &mut record::Setup, earlier: Option<&record::Setup>) {
    if let Some(earlier) = earlier {
        keep_leaks(earlier, now);
    }
    now.verdict = now.games.iter().map(|game| game.verdict).max().unwrap_or(now.verdict);
}

fn keep_leaks(earlier: &record::Setup, now: &mut record::Setup) {
    let lasting = |reasons: &[Notice]| {
        reasons.iter().filter(|reason| !reason.id.is_resumable()).cloned().collect()
    };
    for (earlier, now) in earlier.games.iter().zip(&mut now.games) {
        // A secret that the twin has since given too was never a proof.
        let disproved = now.reasons.iter().any(|reason| reason.id == Reason::SecretOnTwin);
        if earlier.verdict == Verdict::Leak && now.verdict != Verdict::Leak && !disproved {
            *now = record::Game { reasons: lasting(&earlier.reasons), ..earlier.clone() };
        }
    }
    if let (Some(scan), Verdict::Leak, false) =
        (&earlier.scan, earlier.verdict, now.verdict == Verdict::Leak)
    {
        now.scan = Some(record::Scan { reasons: lasting(&scan.reasons), ..scan.clone() });
        now.verdict = Verdict::Leak;
    }
}
